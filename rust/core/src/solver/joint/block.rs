//! One example's variables, solved exactly while all others stay fixed.
//!
//! With `α_k = −β_k` for the wrong classes, and q the example's self-kernel, the optimum is
//! `α_k = clip(u_k − t)`, where `u_k` is `1/q` times the margin that class k would lack without
//! this example. The level t is `Σα`, unless one slack per example caps that sum at the cost.

use super::Slack;

#[derive(Clone, Copy)]
pub struct Block {
    pub class: usize,
    pub cost: f64,
    pub slack: Slack,
}

/// Reusable buffers.
#[derive(Default)]
pub struct Scratch {
    wishes: Vec<(usize, f64)>,
    kinks: Vec<f64>,
    /// `(class, change of β)` from the last solve.
    pub changes: Vec<(usize, f64)>,
}

impl Block {
    fn rivals(self, scores: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        let lacking = scores
            .iter()
            .map(move |score| 1.0 - scores[self.class] + score);
        lacking
            .enumerate()
            .filter(move |&(class, _)| class != self.class)
    }

    /// How far the example is from the optimality conditions. If it has no coefficients and
    /// meets its margins, minus the room it has to spare.
    pub fn violation(self, scores: &[f64], beta: &[f64]) -> f64 {
        let (mut highest, mut lowest) = (f64::NEG_INFINITY, f64::INFINITY);
        for (class, gradient) in self.rivals(scores) {
            if self.slack == Slack::Max || -beta[class] < self.cost {
                highest = highest.max(gradient);
            }
            if beta[class] < 0.0 {
                lowest = lowest.min(gradient);
            }
        }
        match self.slack {
            _ if lowest == f64::INFINITY => highest,
            Slack::PerClass => highest.max(-lowest),
            Slack::Max if beta[self.class] < self.cost => highest.max(0.0) - lowest.min(0.0),
            Slack::Max => highest.max(0.0) - lowest,
        }
    }

    pub fn solve(self, own: f64, scores: &[f64], beta: &mut [f64], scratch: &mut Scratch) {
        let Scratch {
            wishes,
            kinks,
            changes,
        } = scratch;
        wishes.clear();
        wishes.extend(self.rivals(scores).filter_map(|(class, gradient)| {
            let wish = gradient / own + beta[self.class] - beta[class];
            (wish > 0.0 || beta[class] != 0.0).then_some((class, wish))
        }));
        let cap = if self.slack == Slack::PerClass {
            self.cost
        } else {
            f64::INFINITY
        };
        let alpha = |wish: f64, level: f64| (wish - level).max(0.0).min(cap);
        let sum_at = |level| {
            wishes
                .iter()
                .map(|&(_, wish)| alpha(wish, level))
                .sum::<f64>()
        };
        kinks.clear();
        kinks.push(0.0);
        kinks.extend(
            wishes
                .iter()
                .flat_map(|&(_, wish)| [wish, wish - cap])
                .filter(|&kink| kink > 0.0),
        );
        kinks.sort_unstable_by(f64::total_cmp);

        let mut level = root(kinks, |level| sum_at(level) - level);
        let is_capped = self.slack == Slack::Max && level >= self.cost;
        if is_capped {
            level = root(kinks, |level| sum_at(level) - self.cost);
        }
        let total = if is_capped { self.cost } else { sum_at(level) };
        changes.clear();
        let values = wishes
            .iter()
            .map(|&(class, wish)| (class, -alpha(wish, level)));
        for (class, value) in values.chain([(self.class, total)]) {
            if value != beta[class] {
                changes.push((class, value - std::mem::replace(&mut beta[class], value)));
            }
        }
    }
}

/// Where a falling function that is linear between the sorted `kinks` reaches 0.
fn root(kinks: &[f64], function: impl Fn(f64) -> f64) -> f64 {
    let after = kinks
        .partition_point(|&kink| function(kink) > 0.0)
        .min(kinks.len() - 1);
    if after == 0 {
        return kinks[0];
    }
    let (left, right) = (kinks[after - 1], kinks[after]);
    let (above, below) = (function(left), function(right));
    left + (right - left) * above / (above - below)
}
