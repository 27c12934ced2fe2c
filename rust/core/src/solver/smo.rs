//! Sequential minimal optimisation of a small dense problem, with the second-order choice of
//! pairs of Fan, Chen & Lin (2005).
//!
//! With gradient g, the variables that can rise "up" and those that can fall "down", β is optimal
//! when `max_up g ≤ min_down g`. Each step raises `i = argmax_up g`, and lowers by as much the j
//! that gains most, `(g_i − g_j)² / (Q_ii + Q_jj − 2·Q_ij)`.

use super::Stopping;
use crate::{Control, Result, simd};

/// Stands in for a curvature that is not positive, as on an indefinite matrix.
const MIN_CURVATURE: f64 = 1e-12;

#[derive(Default)]
pub struct Subproblem {
    /// Q, row-major: kernel values plus the ridge.
    pub matrix: Vec<f64>,
    pub coefficients: Vec<f64>,
    pub gradient: Vec<f64>,
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
}

impl Subproblem {
    /// Returns the number of steps taken.
    pub fn optimise(&mut self, stopping: Stopping, control: &Control) -> Result<u64> {
        simd::dispatch(
            #[inline(always)]
            || self.run(stopping, control),
        )
    }

    #[inline(always)]
    fn run(&mut self, stopping: Stopping, control: &Control) -> Result<u64> {
        let count = self.coefficients.len();
        let row = |v: usize| &self.matrix[v * count..][..count];
        let diagonal: Vec<f64> = (0..count).map(|v| row(v)[v]).collect();
        let diagonal = &diagonal[..count];
        let (beta, gradient) = (&mut self.coefficients[..count], &mut self.gradient[..count]);
        let (lower, upper) = (&self.lower[..count], &self.upper[..count]);
        let merit = &mut vec![0.0; count][..count];
        let mut meter = control.meter();

        for step in 0..stopping.max_iterations {
            for v in 0..count {
                let value = gradient[v];
                merit[v] = if beta[v] < upper[v] {
                    value
                } else {
                    f64::NEG_INFINITY
                };
            }
            let (i, highest) = simd::arg_max(merit);
            let row_i = row(i);
            let curvature_with = |v: usize| {
                let curvature = diagonal[i] + diagonal[v] - 2.0 * row_i[v];
                if curvature > 0.0 {
                    curvature
                } else {
                    MIN_CURVATURE
                }
            };

            let mut is_violated = false;
            for v in 0..count {
                let slope = highest - gradient[v];
                let gain = slope * slope / curvature_with(v);
                let can_fall = beta[v] > lower[v];
                merit[v] = if can_fall & (slope > 0.0) { gain } else { -1.0 };
                is_violated |= can_fall & (slope >= stopping.tolerance);
            }
            if !is_violated {
                return Ok(step);
            }
            let (j, _) = simd::arg_max(merit);

            let (room_up, room_down) = (upper[i] - beta[i], beta[j] - lower[j]);
            let newton = (highest - gradient[j]) / curvature_with(j);
            let amount = newton.min(room_up).min(room_down);
            // Land exactly on a bound, or rounding would leave the variable free.
            beta[i] = if amount == room_up {
                upper[i]
            } else {
                beta[i] + amount
            };
            beta[j] = if amount == room_down {
                lower[j]
            } else {
                beta[j] - amount
            };
            let row_j = row(j);
            for v in 0..count {
                gradient[v] -= amount * (row_i[v] - row_j[v]);
            }
            meter.spend(count)?;
        }
        Ok(stopping.max_iterations)
    }
}
