//! Copies of one sequence that each differ from it in one symbol.
//!
//! Such a copy is the sequence plus a change: minus the few windows that held the old symbol, and
//! plus those that hold the new one. The kernel is linear in the windows, so only the change is new.

use super::index::Index;
use super::rule::{Window, WindowRule};
use crate::{Control, Result, simd};

const SUBSTITUTIONS_PER_TASK: usize = 256;

pub struct Substitutions {
    pub original: Vec<u8>,
    /// Each is a position and its new symbol.
    pub changes: Vec<(usize, u8)>,
}

impl Substitutions {
    /// The windows to add to the original's. Those that go have negative weights.
    pub fn change(&self, rule: &WindowRule, example: usize) -> Vec<Window> {
        let (position, symbol) = self.changes[example];
        let first = (position + 1).saturating_sub(rule.length);
        let old = &self.original[first..self.original.len().min(position + rule.length)];
        let mut new = old.to_vec();
        new[position - first] = symbol;
        let count = rule.window_count(&self.original);
        let signed = |sign: f64| {
            move |(start, Window { word, .. })| Window {
                word,
                weight: sign * rule.weight(first + start, count),
            }
        };
        let added = rule.windows(&new).map(signed(1.0));
        added.chain(rule.windows(old).map(signed(-1.0))).collect()
    }

    /// `K(x + change, x + change) = K(x, x) + 2·K(change, x) + K(change, change)`
    pub fn self_kernels(&self, rule: &WindowRule, control: &Control) -> Result<Vec<f64>> {
        let bag = rule.bag(&self.original);
        let index = Index::new(rule, [bag.clone()].into_iter(), control)?;
        let weighted = |windows: &[Window], affinities: &[f64]| {
            simd::sum_over(windows, affinities, |window, affinity| {
                window.weight * affinity
            })
        };
        let original = weighted(&bag, &index.affinities(rule, &bag, &[1.0], control)?);
        let all = Vec::from_iter(0..self.changes.len());
        let parts = control.map(all.chunks(SUBSTITUTIONS_PER_TASK), |examples| {
            let changes =
                Vec::from_iter(examples.iter().map(|&example| self.change(rule, example)));
            let affinities = index.affinities(rule, &changes.concat(), &[1.0], control)?;
            let mut rest = &affinities[..];
            Ok(Vec::from_iter(changes.iter().map(|change| {
                let of_change = rest.split_off(..change.len()).expect("one for each window");
                let value =
                    original + 2.0 * weighted(change, of_change) + rule.product(change, change);
                // If no window is left, the terms cancel, but for rounding.
                value * f64::from(value.abs() > 1e-12 * original)
            })))
        })?;
        Ok(parts.concat())
    }
}
