//! The subsequence kernel up to length 2: symbols, and pairs of symbols weighted by their spans.

use std::ops::Range;

use super::SubsequenceBatch;
use crate::Result;
use crate::control::Meter;
use crate::kernel::explicit::{EMPTY, FeatureIds, MAX_GROWTH, SAFE_DECAYS, WrittenOut};

impl WrittenOut for SubsequenceBatch {
    fn has_few_features(&self, examples: Range<usize>) -> bool {
        let lengths = examples.map(|example| self.ids(example).len());
        let alphabet = self.sequences.symbols.len();
        let features = lengths
            .clone()
            .map(|n| (n * n / 2).min(alphabet * alphabet));
        self.rule.max_length <= 2
            && SAFE_DECAYS.contains(&self.rule.lam)
            && features.sum::<usize>() <= MAX_GROWTH * lengths.sum::<usize>()
    }

    fn expand(
        &self,
        example: usize,
        mut lookup: impl FeatureIds,
        meter: &mut Meter,
        mut sink: impl FnMut(u32, f64),
    ) -> Result<()> {
        let (rule, unit) = (self.rule, self.rule.lam * self.scales[example].to_f64());
        // The feature of each symbol so far, with the sum of λ^distance over its occurrences.
        let mut earlier: Vec<(u32, f64)> = Vec::new();
        for &id in self.ids(example) {
            meter.spend(earlier.len() + 1)?;
            earlier.iter_mut().for_each(|(_, sum)| *sum *= rule.lam);
            let symbol = lookup.symbol(self.sequences.symbols.slice(id as usize));
            let Some((symbol, alone)) =
                symbol.and_then(|symbol| Some((symbol, lookup.feature(EMPTY, symbol)?)))
            else {
                continue;
            };
            if rule.min_length == 1 {
                sink(alone, unit);
            }
            for &(first, sum) in &earlier {
                if let Some(pair) = lookup.feature(first, symbol) {
                    sink(pair, unit * sum);
                }
            }
            match earlier.iter_mut().find(|(other, _)| *other == alone) {
                Some((_, sum)) => *sum += 1.0,
                None if rule.max_length == 2 => earlier.push((alone, 1.0)),
                None => {}
            }
        }
        Ok(())
    }
}
