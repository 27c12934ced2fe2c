//! Adds up a query's Δ vectors by key. A query with five NPs then visits the NP group's
//! occurrences once, not five times.

use std::ops::Range;

use hashbrown::HashMap;

use super::ids::Key;
use super::recurrence::Deltas;
use crate::number::Number;
use crate::simd;

pub struct Totals<N> {
    /// Where each key's sum starts in `sums`.
    starts: HashMap<Key, usize>,
    /// The same in the order of arrival. The map's order varies, and would change the rounding.
    spans: Vec<(Key, Range<usize>)>,
    sums: Vec<N>,
}

impl<N> Default for Totals<N> {
    fn default() -> Self {
        Self {
            starts: HashMap::new(),
            spans: Vec::new(),
            sums: Vec::new(),
        }
    }
}

impl<N: Number> Totals<N> {
    pub fn clear(&mut self) {
        self.starts.clear();
        self.spans.clear();
        self.sums.clear();
    }

    #[inline(always)]
    pub fn add(&mut self, Deltas { key, values }: Deltas<N>) {
        let start = *self.starts.entry(key).or_insert(self.sums.len());
        if start == self.sums.len() {
            self.spans.push((key, start..start + values.len()));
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
        self.spans.iter().map(|(key, span)| Deltas {
            key: *key,
            values: &self.sums[span.clone()],
        })
    }
}

impl Totals<f64> {
    #[inline(always)]
    pub fn add_scaled(&mut self, factor: f64, Deltas { key, values }: Deltas<f64>) {
        let start = *self.starts.entry(key).or_insert(self.sums.len());
        if start == self.sums.len() {
            self.spans.push((key, start..start + values.len()));
            self.sums.resize(start + values.len(), 0.0);
        }
        simd::add_scaled(&mut self.sums[start..], factor, values);
    }
}
