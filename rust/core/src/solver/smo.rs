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
        let (mut merit, mut slopes) = (vec![0.0; count], vec![0.0; count]);
        let mut meter = control.meter();

        for step in 0..stopping.max_iterations {
            let room = beta.iter().zip(upper);
            for ((merit, &gradient), (beta, upper)) in merit.iter_mut().zip(&*gradient).zip(room) {
                *merit = if beta < upper {
                    gradient
                } else {
                    f64::NEG_INFINITY
                };
            }
            let (i, highest) = simd::arg_max(&merit);
            let room = beta.iter().zip(lower);
            for ((slope, gradient), (beta, lower)) in slopes.iter_mut().zip(&*gradient).zip(room) {
                let difference = highest - gradient;
                *slope = if beta > lower { difference } else { 0.0 };
            }
            if simd::max(&slopes) < stopping.tolerance {
                return Ok(step);
            }
            let (row_i, diagonal_i) = (row(i), diagonal[i]);
            let entries = diagonal.iter().zip(row_i);
            for ((merit, slope), (&other, &shared)) in merit.iter_mut().zip(&slopes).zip(entries) {
                *merit = slope * slope.abs() / curvature(diagonal_i, other, shared);
            }
            let (j, _) = simd::arg_max(&merit);

            let (room_up, room_down) = (upper[i] - beta[i], beta[j] - lower[j]);
            let newton = slopes[j] / curvature(diagonal_i, diagonal[j], row_i[j]);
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
            for (gradient, (with_i, with_j)) in gradient.iter_mut().zip(row_i.iter().zip(row(j))) {
                *gradient -= amount * (with_i - with_j);
            }
            meter.spend(count)?;
        }
        Ok(stopping.max_iterations)
    }
}

#[inline(always)]
fn curvature(q_ii: f64, q_jj: f64, q_ij: f64) -> f64 {
    let curvature = q_ii + q_jj - 2.0 * q_ij;
    if curvature > 0.0 {
        curvature
    } else {
        MIN_CURVATURE
    }
}
