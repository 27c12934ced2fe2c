//! Makes coefficients that are nearly right add up to the problem's total.

use super::Problem;

/// Shrinks the coefficients of the sign in excess: the free ones if they suffice.
pub(super) fn balance(beta: &mut [f64], problem: &Problem) {
    if !problem.has_intercept {
        return;
    }
    for is_last_resort in [false, true] {
        let excess = beta.iter().sum::<f64>() - problem.total;
        if excess.abs() <= 1e-12 * problem.total {
            return;
        }
        // Where a total above 0 is missed, nothing can shrink, so coefficients grow instead.
        let goal = |v: usize| match problem.total > 0.0 && excess < 0.0 {
            true => problem.upper[v],
            false => 0.0,
        };
        let gives = |&v: &usize| {
            let is_free = problem.lower[v] < beta[v] && beta[v] < problem.upper[v];
            (beta[v] - goal(v)) * excess > 0.0 && (is_free || is_last_resort)
        };
        let givers = Vec::from_iter((0..beta.len()).filter(gives));
        let share = excess / givers.iter().map(|&v| beta[v] - goal(v)).sum::<f64>();
        for &v in &givers {
            beta[v] = goal(v) + (beta[v] - goal(v)) * (1.0 - share).max(0.0);
        }
        if !givers.is_empty() && share <= 1.0 {
            return;
        }
    }
}
