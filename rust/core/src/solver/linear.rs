//! The linear kernel needs no rows: a weight vector stands for any sum of them.

use super::{Gram, Problem, Stopping};
use crate::kernel::vector::{Vectors, add_to, dot_with};
use crate::{Control, Result};

/// Descent gives way to SMO after the work of this many passes over all variables.
const MAX_PASSES: usize = 200;

pub struct Linear<'a> {
    vectors: &'a Vectors,
    /// All zeros between calls.
    scratch: Vec<f64>,
}

impl<'a> Linear<'a> {
    pub fn new(vectors: &'a Vectors) -> Self {
        let scratch = vec![0.0; vectors.feature_count()];
        Self { vectors, scratch }
    }

    fn clear(&mut self, items: &[usize]) {
        let entries = items.iter().flat_map(|&item| self.vectors.row(item));
        entries.for_each(|&(id, _)| self.scratch[id as usize] = 0.0);
    }
}

impl Gram for Linear<'_> {
    fn count(&self) -> usize {
        self.vectors.count()
    }

    fn vectors(&self) -> Option<&Vectors> {
        Some(self.vectors)
    }

    fn lower_triangle(
        &mut self,
        items: &[usize],
        matrix: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        for (k, &item) in items.iter().enumerate() {
            control.check()?;
            add_to(&mut self.scratch, 1.0, self.vectors.row(item));
            for (value, &other) in matrix[k * items.len()..].iter_mut().zip(&items[..=k]) {
                *value = dot_with(&self.scratch, self.vectors.row(other));
            }
            self.clear(&[item]);
        }
        Ok(())
    }

    fn add_rows(
        &mut self,
        items: &[usize],
        factors: &[f64],
        sums: &mut [f64],
        _: &Control,
    ) -> Result<()> {
        for (&item, &factor) in items.iter().zip(factors) {
            add_to(&mut self.scratch, factor, self.vectors.row(item));
        }
        for (item, sum) in sums.iter_mut().enumerate() {
            *sum += dot_with(&self.scratch, self.vectors.row(item));
        }
        self.clear(items);
        Ok(())
    }
}

/// Dual coordinate descent with shrinking (Hsieh et al. 2008), to a feasible point near the
/// optimum. Returns it with the number of steps taken.
///
/// One coordinate alone cannot keep `Σβ = 0`, so that constraint enters as an augmented
/// Lagrangian, `−b·Σβ − ½ρ(Σβ)²`. Unlike a constant feature, this leaves the intercept b free.
pub(super) fn descend(
    vectors: &Vectors,
    problem: &Problem,
    stopping: Stopping,
    control: &Control,
) -> Result<(Vec<f64>, u64)> {
    let count = problem.items.len();
    let row = |v: usize| vectors.row(problem.items[v]);
    let squares: Vec<f64> = (0..count)
        .map(|v| row(v).iter().map(|(_, x)| x * x).sum())
        .collect();
    let penalty = (0.1 * squares.iter().sum::<f64>() / count as f64).max(f64::MIN_POSITIVE);

    let mut beta = vec![0.0; count];
    let mut weights = vec![0.0; vectors.feature_count()];
    let (mut intercept, mut total) = (0.0, 0.0);
    let mut active: Vec<usize> = (0..count).collect();
    let (mut random, mut meter) = (fastrand::Rng::with_seed(0), control.meter());
    let (mut visits, mut steps) = (0, 0);
    let mut last_violation = f64::INFINITY;
    while visits < MAX_PASSES * count && steps + active.len() as u64 <= stopping.max_iterations {
        random.shuffle(&mut active);
        let is_whole = active.len() == count;
        visits += active.len();
        meter.spend(16 * active.len())?;
        let mut violation: f64 = 0.0;
        active.retain(|&v| {
            let output = dot_with(&weights, row(v)) + problem.ridge[v] * beta[v];
            let gradient = problem.target[v] - output - intercept - penalty * total;
            let bound = if gradient > 0.0 {
                problem.upper[v]
            } else {
                problem.lower[v]
            };
            if beta[v] == bound {
                return gradient.abs() <= last_violation;
            }
            violation = violation.max(gradient.abs());
            let newton = beta[v] + gradient / (squares[v] + problem.ridge[v] + penalty);
            let value = newton.max(problem.lower[v]).min(problem.upper[v]);
            let change = value - std::mem::replace(&mut beta[v], value);
            add_to(&mut weights, change, row(v));
            total += change;
            steps += 1;
            true
        });
        intercept += penalty * total;
        last_violation = violation.max((penalty * total).abs());
        if last_violation < 0.25 * stopping.tolerance {
            if is_whole {
                break;
            }
            (active, last_violation) = ((0..count).collect(), f64::INFINITY);
        }
    }
    balance(&mut beta, problem);
    Ok((beta, steps))
}

/// Makes `Σβ` 0 by shrinking coefficients of the sign in excess: the free ones if they suffice.
fn balance(beta: &mut [f64], problem: &Problem) {
    for is_last_resort in [false, true] {
        let excess: f64 = beta.iter().sum();
        let gives = |v: usize, value: f64| {
            let is_free = problem.lower[v] < value && value < problem.upper[v];
            value * excess > 0.0 && (is_free || is_last_resort)
        };
        let givers: Vec<_> = (0..beta.len()).filter(|&v| gives(v, beta[v])).collect();
        let share = excess / givers.iter().map(|&v| beta[v]).sum::<f64>();
        givers
            .iter()
            .for_each(|&v| beta[v] *= (1.0 - share).max(0.0));
        if !givers.is_empty() && share <= 1.0 {
            return;
        }
    }
}
