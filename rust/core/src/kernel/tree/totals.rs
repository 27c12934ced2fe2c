//! The sums of a query's Δ vectors by key, so that each key's trees are visited once.

use hashbrown::HashMap;

use super::recurrence::Deltas;
use crate::number::Number;
use crate::simd;

pub struct Totals<N> {
    /// By key, where its sum starts.
    starts: HashMap<u32, usize>,
    /// Key, start and length in `sums`, in an order that the query alone decides.
    groups: Vec<(u32, usize, usize)>,
    sums: Vec<N>,
}

impl<N> Default for Totals<N> {
    fn default() -> Self {
        Self {
            starts: HashMap::new(),
            groups: Vec::new(),
            sums: Vec::new(),
        }
    }
}

impl<N: Number> Totals<N> {
    pub fn clear(&mut self) {
        self.starts.clear();
        self.groups.clear();
        self.sums.clear();
    }

    #[inline(always)]
    pub fn add(&mut self, Deltas { key, values }: Deltas<N>) {
        let start = *self.starts.entry(key).or_insert(self.sums.len());
        if start == self.sums.len() {
            self.groups.push((key, start, values.len()));
            return self.sums.extend_from_slice(values);
        }
        let pairs = self.sums[start..].iter_mut().zip(values);
        simd::dispatch(
            #[inline(always)]
            || {
                for (sum, &value) in pairs {
                    *sum = *sum + value;
                }
            },
        );
    }

    pub fn iter(&self) -> impl Iterator<Item = Deltas<'_, N>> {
        self.groups.iter().map(|&(key, start, length)| Deltas {
            key,
            values: &self.sums[start..start + length],
        })
    }
}
