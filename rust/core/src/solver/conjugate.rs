//! Conjugate gradients on the free variables of a small problem without an intercept.
//!
//! Preferences that contradict each other (a over b, b over c, c over a) must all rise together, up
//! to about C. SMO moves two at a time, and each of its steps undoes another.

use super::smo::Subproblem;
use crate::simd;

impl Subproblem {
    /// Returns the steps taken. It starts afresh whenever a variable reaches its bound.
    pub fn conjugate_gradients(&mut self, tolerance: f64, max_steps: u64) -> u64 {
        let count = self.coefficients.len();
        let (mut direction, mut change) = (vec![0.0; count], vec![0.0; count]);
        let mut last_square = f64::INFINITY;
        for step in 0..max_steps {
            let beta = &self.coefficients;
            let is_free = |&v: &usize| self.lower[v] < beta[v] && beta[v] < self.upper[v];
            let free = Vec::from_iter((0..count).filter(is_free));
            if free
                .iter()
                .all(|&v| self.gradient[v].abs() < 0.25 * tolerance)
            {
                return step;
            }
            let square: f64 = free.iter().map(|&v| self.gradient[v].powi(2)).sum();
            change.fill(0.0);
            for &v in &free {
                direction[v] = self.gradient[v] + square / last_square * direction[v];
                simd::add_scaled(
                    &mut change,
                    direction[v],
                    &self.matrix[v * count..][..count],
                );
            }
            let along =
                |values: &[f64]| free.iter().map(|&v| direction[v] * values[v]).sum::<f64>();
            let bound = |v: usize| {
                if direction[v] > 0.0 {
                    self.upper[v]
                } else {
                    self.lower[v]
                }
            };
            let room = |v: usize| ((bound(v) - beta[v]) / direction[v]).abs();
            let newton = along(&self.gradient) / along(&change).max(0.0);
            let length = free.iter().map(|&v| room(v)).fold(newton, f64::min);
            if !(length > 0.0 && length.is_finite()) {
                return step;
            }
            let moved = |v: usize| {
                if room(v) <= length {
                    bound(v)
                } else {
                    beta[v] + length * direction[v]
                }
            };
            for (v, value) in Vec::from_iter(free.iter().map(|&v| (v, moved(v)))) {
                self.coefficients[v] = value;
            }
            simd::add_scaled(&mut self.gradient, -length, &change);
            last_square = if length < newton {
                f64::INFINITY
            } else {
                square
            };
        }
        max_steps
    }
}
