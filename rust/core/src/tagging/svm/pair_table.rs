//! Scores under the degree-2 kernel without a loop over the support vectors.
//!
//! That kernel is linear in features and pairs of features (see `quadratic.rs`). So each pair in the
//! support vectors gets a weight per output, and a token's score adds up the weights of its pairs.

use hashbrown::HashMap;

use super::quadratic::{PAIR_WEIGHT, SINGLE_WEIGHT};
use crate::kernel::Coefficients;
use crate::lists::Lists;
use crate::tagging::features::UNKNOWN;
use crate::{Control, Result, simd};

/// A bucket with this `end` has its weights in `dense`, not in `entries`.
const DENSE: u32 = u32::MAX;

#[derive(Default)]
pub struct Scratch {
    probes: Vec<Probe>,
    dense_starts: Vec<usize>,
    sums: Vec<f64>,
}

/// A lookup under way.
#[derive(Clone, Copy, Default)]
struct Probe {
    key: u64,
    index: usize,
    bucket: Bucket,
}

/// A pair of features, and where its weights are.
#[derive(Clone, Copy, Default)]
struct Bucket {
    /// 0 if the bucket is empty.
    key: u64,
    start: u32,
    end: u32,
}

/// A hash table with open addressing. A library's table would not let `add_scores` split a lookup
/// into steps.
pub struct PairTable {
    buckets: Vec<Bucket>,
    /// `(output, weight)`
    entries: Vec<(u32, f64)>,
    /// A weight per output, for the pairs that have many.
    dense: Vec<f64>,
    /// Eight bits per bucket, set by the hashes of the keys: most absent pairs stop here.
    filter: Vec<u8>,
}

fn key_of(first: u32, second: u32) -> u64 {
    u64::from(first.wrapping_add(1)) << 32 | u64::from(second)
}

impl PairTable {
    pub fn new(
        features: &[u32],
        width: usize,
        coefficients: &Coefficients,
        control: &Control,
    ) -> Result<Self> {
        let examples = || features.chunks(width).enumerate();
        let (mut filled, mut entries, mut dense) = (Vec::new(), Vec::new(), Vec::new());
        // A pair that one example alone has shares that example's entries.
        let mut own_spans = Vec::new();
        for (example, _) in examples() {
            let start = entries.len() as u32;
            let of_example = coefficients.by_example[example].iter();
            entries.extend(
                of_example.map(|&(output, coefficient)| (output as u32, PAIR_WEIGHT * coefficient)),
            );
            own_spans.push((start, entries.len() as u32));
        }
        let mut sums = vec![0.0; coefficients.outputs];
        for (a, b) in (0..width).flat_map(|b| (0..=b).map(move |a| (a, b))) {
            control.check()?;
            let (mut groups_by_key, mut keys) = (HashMap::new(), Vec::new());
            let grouped: Vec<_> = examples()
                .map(|(example, of_token)| {
                    let key = key_of(of_token[a], of_token[b]);
                    let group = groups_by_key.entry(key).or_insert_with(|| {
                        keys.push(key);
                        keys.len() - 1
                    });
                    (*group, example)
                })
                .collect();
            let groups = Lists::bucket(keys.len(), grouped.iter().copied());
            for (group, key) in keys.into_iter().enumerate() {
                let (start, end) = match groups[group] {
                    [example] if a != b => own_spans[example],
                    ref group => {
                        let weight = if a == b { SINGLE_WEIGHT } else { PAIR_WEIGHT };
                        group.iter().for_each(|&example| {
                            coefficients.add_scores(example, &[weight], &mut sums)
                        });
                        let filled = sums.iter().filter(|&&sum| sum != 0.0).count();
                        let taken = sums.iter_mut().map(std::mem::take);
                        if filled > 2 && 5 * filled > coefficients.outputs {
                            let start = dense.len() as u32;
                            dense.extend(taken);
                            (start, DENSE)
                        } else {
                            let start = entries.len() as u32;
                            entries.extend((0..).zip(taken).filter(|&(_, sum)| sum != 0.0));
                            (start, entries.len() as u32)
                        }
                    }
                };
                filled.push(Bucket { key, start, end });
            }
        }

        let size = (2 * filled.len() + 2).next_power_of_two();
        let mut table = Self {
            buckets: vec![Bucket::default(); size],
            filter: vec![0; size],
            entries,
            dense,
        };
        let mut meter = control.meter();
        for bucket in filled {
            meter.spend(4)?;
            let (mut index, bit) = table.home(bucket.key);
            table.filter[index] |= bit;
            while table.buckets[index].key != 0 {
                index = table.next(index);
            }
            table.buckets[index] = bucket;
        }
        Ok(table)
    }

    /// The first bucket to try, and the key's bit in that bucket's filter.
    fn home(&self, key: u64) -> (usize, u8) {
        let mixed = (key ^ key >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let bits = mixed >> (61 - self.buckets.len().trailing_zeros());
        ((bits >> 3) as usize, 1 << (bits & 7))
    }

    fn next(&self, index: usize) -> usize {
        (index + 1) & (self.buckets.len() - 1)
    }

    /// Adds the weights of the pairs that have a feature in `features[from..]`.
    ///
    /// Most of the time goes to cache misses. So each step runs for all pairs before the next step
    /// begins, and without branches, which lets the processor wait for many loads at once.
    pub fn add_scores(
        &self,
        features: &[u32],
        from: usize,
        scores: &mut [f64],
        scratch: &mut Scratch,
    ) {
        let Scratch {
            probes,
            dense_starts,
            sums,
        } = scratch;
        let most = features.len() * (features.len() + 1) / 2;
        probes.resize(probes.len().max(most), Default::default());
        let mut count = 0;
        for (b, &second) in features
            .iter()
            .enumerate()
            .skip(from)
            .filter(|&(_, &id)| id != UNKNOWN)
        {
            for &first in &features[..=b] {
                let key = key_of(first, second);
                let (index, bit) = self.home(key);
                (probes[count].key, probes[count].index) = (key, index);
                count += usize::from((self.filter[index] & bit != 0) & (first != UNKNOWN));
            }
        }
        let probes = &mut probes[..count];
        probes
            .iter_mut()
            .for_each(|probe| probe.bucket = self.buckets[probe.index]);

        dense_starts.resize(count, 0);
        let (mut dense_count, mut sparse_count) = (0, 0);
        for probe in 0..count {
            let Probe {
                key,
                mut index,
                mut bucket,
            } = probes[probe];
            while bucket.key != key && bucket.key != 0 {
                index = self.next(index);
                bucket = self.buckets[index];
            }
            (dense_starts[dense_count], probes[sparse_count].bucket) =
                (bucket.start as usize, bucket);
            dense_count += usize::from(bucket.end == DENSE);
            sparse_count += usize::from(bucket.end != DENSE);
        }
        let spans = probes[..sparse_count]
            .iter()
            .map(|Probe { bucket, .. }| bucket.start as usize..bucket.end as usize);
        // These loads only fetch the entries ahead of the last loop, whose branches would stall.
        let firsts = spans
            .clone()
            .filter_map(|span| self.entries.get(span.start));
        std::hint::black_box(firsts.fold(0, |any, entry| any ^ entry.0));

        sums.resize(scores.len(), 0.0);
        let rows = dense_starts[..dense_count]
            .iter()
            .map(|&start| (start, 1.0));
        simd::fold_rows(
            sums,
            &self.dense,
            rows,
            (0.0, |sum, _, weight| sum + weight),
        );
        simd::add_scaled(scores, 1.0, sums);
        for span in spans {
            for &(output, weight) in &self.entries[span] {
                scores[output as usize] += weight;
            }
        }
    }
}
