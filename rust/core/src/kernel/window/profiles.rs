//! The part of a row that comes from windows with at most two symbols in common.
//!
//! Such pairs are too many to visit. But for j matches up to 2, `h = a + b·j + c·C(j, 2)`. Summed over
//! all pairs of windows, that is a dot product of two *profiles*: the counts of each symbol at each
//! position of a window, and of each two symbols at each two positions. What is left of h is 0 for
//! those pairs, so an index finds the rest.

use super::rule::{Window, WindowRule};
use crate::{Control, Result, simd};

/// Enough for proteins, at any length.
const MAX_FEATURES: usize = 1 << 15;

pub struct Profiles {
    /// a, b and c.
    factors: [f64; 3],
    /// A row per feature, with a column per example.
    counts: Vec<u16>,
    width: usize,
}

impl Profiles {
    /// None if no such pair counts, or if the profiles are too large.
    pub fn new(
        rule: &WindowRule,
        bags: impl ExactSizeIterator<Item = Vec<Window>>,
        control: &Control,
    ) -> Result<Option<Self>> {
        let (length, width) = (rule.length, bags.len());
        if length < 3 || rule.radius() + 2 < length || feature_count(rule) > MAX_FEATURES {
            return Ok(None);
        }
        let [none, one, two] = [0, 1, 2]
            .map(|matches| (rule.by_mismatches.get(length - matches).copied()).unwrap_or(0.0));
        let (mut counts, mut meter) = (vec![0; feature_count(rule) * width], control.meter());
        for (example, bag) in bags.enumerate() {
            meter.spend(bag.len() * length * length)?;
            let windows = bag.into_iter().flat_map(|window| rule.strands(window));
            for (feature, count) in profile(rule, windows, [1.0; 3]).into_iter().enumerate() {
                let Ok(count) = u16::try_from(count as u64) else {
                    return Ok(None);
                };
                counts[feature * width + example] = count;
            }
        }
        let factors = [none, one - none, two - 2.0 * one + none];
        Ok(Some(Self {
            factors,
            counts,
            width,
        }))
    }

    /// What is left of h.
    pub fn rest(&self, rule: &WindowRule) -> Vec<f64> {
        let [a, b, c] = self.factors;
        let left = |mismatches: usize| {
            let j = (rule.length - mismatches) as f64;
            rule.by_mismatches[mismatches] - (a + b * j + c * j * (j - 1.0) / 2.0)
        };
        (0..=rule.length - 3).map(left).collect()
    }

    pub fn add(&self, rule: &WindowRule, query: &[Window], row: &mut [f64]) {
        let profile = profile(rule, query.iter().copied(), self.factors);
        let present = profile.into_iter().enumerate().filter(|pair| pair.1 != 0.0);
        let (factors, counts): (Vec<_>, Vec<_>) = present
            .map(|(feature, factor)| (factor, &self.counts[feature * self.width..][..self.width]))
            .unzip();
        simd::add_scaled_rows(row, &factors, &counts);
    }
}

fn feature_count(rule: &WindowRule) -> usize {
    let (length, symbols) = (rule.length, rule.alphabet);
    1 + length * symbols + length * (length - 1) / 2 * symbols * symbols
}

/// `factors` weigh the features of no position, of one and of two.
fn profile(
    rule: &WindowRule,
    windows: impl Iterator<Item = Window>,
    factors: [f64; 3],
) -> Vec<f64> {
    let (mut sums, symbols) = (vec![0.0; feature_count(rule)], rule.alphabet);
    for Window { word, weight } in windows {
        sums[0] += factors[0] * weight;
        let mut start = 1;
        for position in 0..rule.length {
            let symbol = rule.symbol(word, position);
            sums[start + symbol] += factors[1] * weight;
            start += symbols;
            for earlier in 0..position {
                sums[start + symbol * symbols + rule.symbol(word, earlier)] += factors[2] * weight;
                start += symbols * symbols;
            }
        }
    }
    sums
}
