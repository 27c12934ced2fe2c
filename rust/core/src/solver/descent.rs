//! A head start for linear problems, by dual coordinate descent.

use super::{Problem, Stopping};
use crate::solver::Features;
use crate::{Control, Result};

/// Descent gives way to the general solver after the work of this many passes over all variables.
pub(super) const MAX_PASSES: usize = 200;

/// Dual coordinate descent with shrinking (Hsieh et al. 2008), to a feasible point near the
/// optimum. Returns it with the number of steps taken.
///
/// One coordinate alone cannot keep `Σβ = 0`, so that constraint enters as an augmented
/// Lagrangian, `−b·Σβ − ½ρ(Σβ)²`. Unlike a constant feature, this leaves the intercept b free.
pub(super) fn descend(
    vectors: &dyn Features,
    problem: &Problem,
    stopping: Stopping,
    control: &Control,
) -> Result<(Vec<f64>, u64)> {
    let count = problem.items.len();
    let square_of =
        |v: usize| vectors.squared_length(problem.items[v], problem.rivals.map(|rivals| rivals[v]));
    let squares: Vec<f64> = (0..count).map(square_of).collect();
    let penalty =
        f64::from(problem.has_intercept) * 0.1 * squares.iter().sum::<f64>() / count as f64;

    let mut beta = vec![0.0; count];
    let mut weights = vec![0.0; vectors.width()];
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
            let output =
                problem.output(v, |item| vectors.dot(item, &weights)) + problem.ridge[v] * beta[v];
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
            let newton = beta[v]
                + gradient / (squares[v] + problem.ridge[v] + penalty).max(f64::MIN_POSITIVE);
            let value = newton.max(problem.lower[v]).min(problem.upper[v]);
            let change = value - std::mem::replace(&mut beta[v], value);
            problem.spread(v, change, |item, share| {
                vectors.add(item, share, &mut weights)
            });
            total += change;
            steps += 1;
            true
        });
        intercept += penalty * total;
        last_violation = violation.max((penalty * total).abs());
        let is_calm = last_violation < 0.25 * stopping.tolerance;
        if is_calm && is_whole {
            break;
        }
        // With every variable at a bound, shrinking can leave none while the intercept still moves.
        if is_calm || active.is_empty() {
            (active, last_violation) = ((0..count).collect(), f64::INFINITY);
        }
    }
    balance(&mut beta, problem);
    Ok((beta, steps))
}

/// Makes `Σβ` 0 by shrinking coefficients of the sign in excess: the free ones if they suffice.
pub(super) fn balance(beta: &mut [f64], problem: &Problem) {
    if !problem.has_intercept {
        return;
    }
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
