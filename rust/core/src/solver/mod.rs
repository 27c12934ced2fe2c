//! The SVM solver. It sees kernel rows, and knows nothing of the examples behind them.

mod balance;
mod cache;
mod conjugate;
mod dense;
mod descent;
mod features;
mod gram;
mod joint;
mod linear;
mod newton;
mod products;
mod progress;
mod sharing;
mod shrinking;
mod smo;
mod sparse;
#[cfg(test)]
mod tests;
mod uncached;

use std::hint::select_unpredictable;

pub use cache::RowCache;
pub use dense::Dense;
pub use features::Features;
pub use gram::{Gram, Precomputed, Sums};
pub(crate) use joint::descend as descend_joint;
pub use joint::{JointProblem, JointSolution, Slack, solve_joint};
pub use linear::Linear;
pub use products::Products;
pub use progress::PROGRESS_UNITS;
pub use sharing::solve_all;
pub use shrinking::solve;
pub use sparse::Csr;

/// The dual of an SVM, in signed coefficients `β = y·α`:
///
/// ```text
/// maximise  Σ target_v·β_v − ½ ‖Σ β_v·x_v‖² − ½ Σ ridge_v·β_v²
/// subject to  lower_v ≤ β_v ≤ upper_v  and, with an intercept,  Σ β_v = total
/// ```
///
/// `x_v` is an item, or in ranking an item minus its rival. The hinge loss has a box and no ridge;
/// the squared hinge has a ridge and a half-open box. All slices have one entry per variable, and
/// every box holds 0.
pub struct Problem<'a> {
    pub items: &'a [usize],
    pub rivals: Option<&'a [usize]>,
    pub target: &'a [f64],
    pub lower: &'a [f64],
    pub upper: &'a [f64],
    pub ridge: &'a [f64],
    pub has_intercept: bool,
    /// 0, but for the one-class problem.
    pub total: f64,
    /// Coefficients within the bounds to begin from, such as those of a similar problem. They need
    /// not add up to the total. None is all zeros.
    pub start: Option<&'a [f64]>,
    /// Further items whose outputs are wanted, such as those that a fold holds out.
    pub watched: &'a [usize],
    /// If the start solved this problem with other costs, that solution's outputs.
    pub start_outputs: Option<&'a [f64]>,
}

impl Problem<'_> {
    /// A linear function at `x_v`, given its value at any item.
    #[inline(always)]
    fn output(&self, v: usize, at: impl Fn(usize) -> f64) -> f64 {
        match self.rivals {
            Some(rivals) => at(self.items[v]) - at(rivals[v]),
            None => at(self.items[v]),
        }
    }

    /// Hands out `amount · x_v` as amounts of items.
    #[inline(always)]
    fn spread(&self, v: usize, amount: f64, mut add: impl FnMut(usize, f64)) {
        add(self.items[v], amount);
        if let Some(rivals) = self.rivals {
            add(rivals[v], -amount);
        }
    }

    /// The highest gradient that can rise, and the lowest that can fall.
    fn extremes(&self, coefficients: &[f64], gradient: &[f64]) -> (f64, f64) {
        let bound = if self.has_intercept {
            f64::INFINITY
        } else {
            0.0
        };
        let (mut highest, mut lowest) = (-bound, bound);
        let bounds = self.lower.iter().zip(self.upper);
        for ((&gradient, beta), (lower, upper)) in gradient.iter().zip(coefficients).zip(bounds) {
            // Which variables are at their bounds is too irregular for branches.
            let rising = select_unpredictable(beta < upper, gradient, f64::NEG_INFINITY);
            let falling = select_unpredictable(beta > lower, gradient, f64::INFINITY);
            highest = if rising > highest { rising } else { highest };
            lowest = if falling < lowest { falling } else { lowest };
        }
        (highest, lowest)
    }

    /// The items that [`Solution::outputs`] are of.
    fn reported_items(&self) -> impl Iterator<Item = usize> {
        let trained = if self.watched.is_empty() {
            &[]
        } else {
            self.items
        };
        trained.iter().chain(self.watched).copied()
    }

    fn distinct_items(&self, count: usize) -> Vec<usize> {
        let mut is_used = vec![false; count];
        (0..self.items.len()).for_each(|v| self.spread(v, 0.0, |item, _| is_used[item] = true));
        self.watched.iter().for_each(|&item| is_used[item] = true);
        (0..count).filter(|&item| is_used[item]).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Stopping {
    /// The largest violation of the optimality conditions that may remain.
    pub tolerance: f64,
    pub max_iterations: u64,
}

impl Stopping {
    /// For a head start, which must leave steps for the solver proper.
    fn halved(self) -> Self {
        let max_iterations = self.max_iterations / 2;
        Self {
            max_iterations,
            ..self
        }
    }
}

pub struct Solution {
    pub coefficients: Vec<f64>,
    pub intercept: f64,
    /// If any items are watched: `K·β` at the variables' items, and then at those.
    pub outputs: Vec<f64>,
    pub iterations: u64,
    pub converged: bool,
}
