//! Counts the features of one example at a time, with no sorting and no hashing.

use std::cell::Cell;

use crate::simd;

/// So many counts are fetched from memory together.
const AT_ONCE: usize = 256;
/// A thread keeps a table of up to so many features for its next call.
const MAX_SPARE_FEATURES: usize = 1 << 23;

thread_local! {
    static SPARE: Cell<Counts> = Cell::default();
}

#[derive(Default)]
pub struct Counts {
    by_feature: Vec<u32>,
    /// Those whose count is not 0, in order of first appearance.
    features: Vec<u32>,
}

impl Counts {
    pub fn new(feature_count: usize) -> Self {
        let mut counts = SPARE.take();
        if counts.by_feature.len() < feature_count {
            counts.by_feature = vec![0; feature_count];
        }
        counts
    }

    /// Leaves the table to this thread's next call, since zeroing one costs more than a short text.
    pub fn recycle(self) {
        let size = self.by_feature.len().max(self.features.capacity());
        if self.features.is_empty() && size <= MAX_SPARE_FEATURES {
            SPARE.set(self);
        }
    }

    pub fn add(&mut self, features: &[u32]) {
        let mut distinct = self.features.len();
        self.features.extend(features);
        let (listed, by_feature) = (&mut self.features[..], &mut self.by_feature[..]);
        for features in features.chunks(AT_ONCE) {
            for &feature in features {
                simd::prefetch_one(by_feature.as_ptr().wrapping_add(feature as usize));
            }
            // Without a branch, since no processor could predict which are new.
            for &feature in features {
                let count = &mut by_feature[feature as usize];
                listed[distinct] = feature;
                distinct += usize::from(*count == 0);
                *count = count.saturating_add(1);
            }
        }
        self.features.truncate(distinct);
    }

    pub fn distinct(&self) -> &[u32] {
        &self.features
    }

    /// Each feature with its count. Use it to its end, which leaves the table empty.
    #[inline]
    pub fn drain(&mut self) -> impl Iterator<Item = (u32, u32)> {
        let by_feature = &mut self.by_feature[..];
        let features = self.features.drain(..);
        features.map(|feature| (feature, std::mem::take(&mut by_feature[feature as usize])))
    }
}
