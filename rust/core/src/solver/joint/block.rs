//! Solves for one example's coefficients exactly, while those of all other examples stay fixed.
//!
//! Write `α_k = −β_k` for each wrong class k. Let `u_k` be the margin that class k would lack
//! without this example, divided by the example's kernel value with itself.
//! The optimum is `α_k = u_k − t`, clipped to its bounds, for the one level t at which
//! `Σα = t`. With one slack per example, t rises further if that is needed to keep `Σα ≤ cost`.
//! `Σα` is piecewise linear in t, so t is found among the sorted breakpoints.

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
    /// `(k, u_k)`
    unclipped: Vec<(usize, f64)>,
    breakpoints: Vec<f64>,
    /// `(class, change of β)` from the last solve.
    pub changes: Vec<(usize, f64)>,
}

impl Block {
    /// Each wrong class, with how far the right one is from leading it by 1.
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

    pub fn solve(self, self_kernel: f64, scores: &[f64], beta: &mut [f64], scratch: &mut Scratch) {
        let Scratch {
            unclipped,
            breakpoints,
            changes,
        } = scratch;
        unclipped.clear();
        unclipped.extend(self.rivals(scores).filter_map(|(class, gradient)| {
            let u = gradient / self_kernel + beta[self.class] - beta[class];
            (u > 0.0 || beta[class] != 0.0).then_some((class, u))
        }));
        let cap = if self.slack == Slack::PerClass {
            self.cost
        } else {
            f64::INFINITY
        };
        let alpha = |u: f64, level: f64| (u - level).max(0.0).min(cap);
        let sum_at = |level| unclipped.iter().map(|&(_, u)| alpha(u, level)).sum::<f64>();
        breakpoints.clear();
        breakpoints.push(0.0);
        breakpoints.extend(
            unclipped
                .iter()
                .flat_map(|&(_, u)| [u, u - cap])
                .filter(|&breakpoint| breakpoint > 0.0),
        );
        breakpoints.sort_unstable_by(f64::total_cmp);

        let mut level = root(breakpoints, |level| sum_at(level) - level);
        let is_capped = self.slack == Slack::Max && level >= self.cost;
        if is_capped {
            level = root(breakpoints, |level| sum_at(level) - self.cost);
        }
        let total = if is_capped { self.cost } else { sum_at(level) };
        changes.clear();
        let values = unclipped
            .iter()
            .map(|&(class, u)| (class, -alpha(u, level)));
        for (class, value) in values.chain([(self.class, total)]) {
            if value != beta[class] {
                changes.push((class, value - std::mem::replace(&mut beta[class], value)));
            }
        }
    }
}

/// Where a falling function that is linear between the sorted `breakpoints` reaches 0.
fn root(breakpoints: &[f64], function: impl Fn(f64) -> f64) -> f64 {
    let after = breakpoints
        .partition_point(|&breakpoint| function(breakpoint) > 0.0)
        .min(breakpoints.len() - 1);
    if after == 0 {
        return breakpoints[0];
    }
    let (left, right) = (breakpoints[after - 1], breakpoints[after]);
    let (above, below) = (function(left), function(right));
    left + (right - left) * above / (above - below)
}
