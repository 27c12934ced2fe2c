//! A head start for kernels whose product `K·β` costs far less than the rows that it sums.
//!
//! It is projected gradient ascent, which alone would crawl: a family of near copies, such as a
//! repeat in DNA, gives K an eigenvalue in the thousands. So a few products first find a low-rank
//! part `U·Uᵀ` of K. Each step then maximises the objective with `U·Uᵀ + σ·I` in place of K, where
//! σ is the curvature that U missed along the last step.

use super::{Problem, Stopping};
use crate::simd::{self, dot};
use crate::{Control, Result};

const RANK: usize = 24;
/// About as much work as all the rows. The general solver then finishes.
const MAX_STEPS: u64 = 1000;
/// A step may lower the objective, but not below its least value of so many steps.
const MEMORY: usize = 10;
const MAX_NEWTON_STEPS: usize = 30;

pub trait Products {
    /// `K·weights`, both by item.
    fn times(&self, weights: &[f64], control: &Control) -> Result<Vec<f64>>;
}

/// Moves feasible coefficients, with this gradient, towards the optimum. Returns them and the steps.
pub(super) fn ascend(
    (products, count): (&dyn Products, usize),
    problem: &Problem,
    (mut beta, mut gradient): (Vec<f64>, Vec<f64>),
    stopping: Stopping,
    control: &Control,
) -> Result<(Vec<f64>, u64)> {
    let variables = 0..beta.len();
    let times = |direction: &[f64]| {
        let mut weights = vec![0.0; count];
        for (v, &amount) in direction.iter().enumerate() {
            problem.spread(v, amount, |item, share| weights[item] += share);
        }
        let outputs = products.times(&weights, control)?;
        Ok(Vec::from_iter(
            variables
                .clone()
                .map(|v| problem.output(v, |item| outputs[item])),
        ))
    };
    let mut model = Model::new(problem, times)?;
    let (mut objectives, most) = (vec![0.0_f64], stopping.max_iterations.min(MAX_STEPS));
    for steps in 0..most {
        let (highest, lowest) = problem.extremes(&beta, &gradient);
        if highest - lowest < stopping.tolerance {
            return Ok((beta, steps));
        }
        let mut next = model.maximise(&beta, &gradient);
        let step = Vec::from_iter(next.iter().zip(&beta).map(|(new, old)| new - old));
        let mut change = times(&step)?;
        model.correct(&step, &change);
        variables
            .clone()
            .for_each(|v| change[v] += problem.ridge[v] * step[v]);
        let (slope, curvature) = (dot(&gradient, &step), dot(&step, &change));
        if slope.is_nan() || slope <= 0.0 {
            return Ok((beta, steps));
        }
        let now = objectives[objectives.len() - 1];
        let floor = objectives
            .iter()
            .rev()
            .take(MEMORY)
            .fold(now, |a, &b| a.min(b));
        let mut length = 1.0;
        if now + 0.9999 * slope - 0.5 * curvature < floor {
            length = slope / curvature;
            next.clone_from(&beta);
            simd::add_scaled(&mut next, length, &step);
        }
        beta = next;
        simd::add_scaled(&mut gradient, -length, &change);
        objectives.push(now + length * (slope - 0.5 * length * curvature));
    }
    Ok((beta, most))
}

/// `K ≈ U·Uᵀ + σ·I`
struct Model<'a> {
    problem: &'a Problem<'a>,
    /// U's columns. With an intercept a column of ones comes last, for the constraint on the sum.
    columns: Vec<Vec<f64>>,
    rank: usize,
    sigma: f64,
}

impl<'a> Model<'a> {
    /// Cholesky's factorisation, with Lanczos's vectors for pivots. So `K − U·Uᵀ` stays positive.
    fn new(problem: &'a Problem, times: impl Fn(&[f64]) -> Result<Vec<f64>>) -> Result<Self> {
        let count = problem.items.len();
        let (mut columns, mut pivots) = (Vec::<Vec<f64>>::new(), Vec::<Vec<f64>>::new());
        // Not all ones, which the two variables of an item in regression could cancel.
        let mut pivot = Vec::from_iter((0..count).map(|v| 1.0 + 0.1 * (v as f64).sin()));
        let mut sigma = 1.0;
        while columns.len() < RANK {
            let length = dot(&pivot, &pivot).sqrt();
            pivot.iter_mut().for_each(|value| *value /= length);
            let mut next = times(&pivot)?;
            let mut column = next.clone();
            for earlier in &columns {
                simd::add_scaled(&mut column, -dot(earlier, &pivot), earlier);
            }
            let curvature = dot(&pivot, &column);
            if curvature.is_nan() || curvature <= 1e-9 * dot(&next, &next).sqrt() {
                break;
            }
            sigma = curvature;
            column
                .iter_mut()
                .for_each(|value| *value /= curvature.sqrt());
            columns.push(column);
            pivots.push(pivot);
            for earlier in pivots.iter().chain(&pivots) {
                let overlap = dot(earlier, &next);
                simd::add_scaled(&mut next, -overlap, earlier);
            }
            pivot = next;
        }
        let rank = columns.len();
        columns.extend(problem.has_intercept.then(|| vec![1.0; count]));
        Ok(Self {
            problem,
            columns,
            rank,
            sigma,
        })
    }

    /// From a step and its product with K.
    fn correct(&mut self, step: &[f64], product: &[f64]) {
        let known: f64 = self.columns[..self.rank]
            .iter()
            .map(|column| dot(column, step).powi(2))
            .sum();
        let missed = (dot(step, product) - known) / dot(step, step);
        self.sigma = missed.max(0.01 * self.sigma);
    }

    /// The best coefficients under the model. Given the few numbers `w = Uᵀ·step` and the intercept,
    /// each variable is on its own, so Newton's method has only those to find.
    fn maximise(&self, beta: &[f64], gradient: &[f64]) -> Vec<f64> {
        let Problem {
            lower,
            upper,
            ridge,
            ..
        } = self.problem;
        let (variables, width) = (0..beta.len(), self.columns.len());
        let softness = Vec::from_iter(ridge.iter().map(|ridge| 1.0 / (self.sigma + ridge)));
        let moved = |v: usize, pull: f64| (beta[v] + pull * softness[v]).clamp(lower[v], upper[v]);
        let (mut w, mut pulls) = (vec![0.0; width], gradient.to_vec());
        // The intercept's entry of w is not penalised.
        let penalty = |k: usize| f64::from(k < self.rank);
        for _ in 0..MAX_NEWTON_STEPS {
            let step = Vec::from_iter(variables.clone().map(|v| moved(v, pulls[v]) - beta[v]));
            let residual = |k: usize| dot(&self.columns[k], &step) - penalty(k) * w[k];
            let mut direction = Vec::from_iter((0..width).map(residual));
            if dot(&direction, &direction) <= 1e-18 * dot(&step, &step) {
                break;
            }
            let is_free = |v: usize| {
                let value = moved(v, pulls[v]);
                lower[v] < value && value < upper[v]
            };
            let free = Vec::from_iter(
                variables
                    .clone()
                    .map(|v| softness[v] * f64::from(is_free(v))),
            );
            let hessian = self.columns.iter().enumerate().map(|(k, column)| {
                let mut scaled = column.clone();
                simd::multiply(&mut scaled, 1.0, &free);
                let mut row =
                    Vec::from_iter(self.columns[..=k].iter().map(|column| dot(column, &scaled)));
                // Without any free variable, the intercept moves as if there were one.
                row[k] = (row[k] + penalty(k)).max(softness[0]);
                row
            });
            solve_positive(hessian.collect(), &mut direction);
            let mut shifts = vec![0.0; beta.len()];
            for (column, &amount) in self.columns.iter().zip(&direction) {
                simd::add_scaled(&mut shifts, amount, column);
            }
            let length = zero_of_falling(|t| {
                let term = |v: usize| shifts[v] * (moved(v, pulls[v] - t * shifts[v]) - beta[v]);
                let penalties = (0..self.rank).map(|k| direction[k] * (w[k] + t * direction[k]));
                variables.clone().map(term).sum::<f64>() - penalties.sum::<f64>()
            });
            simd::add_scaled(&mut w, length, &direction);
            simd::add_scaled(&mut pulls, -length, &shifts);
        }
        variables.map(|v| moved(v, pulls[v])).collect()
    }
}

/// Roughly, for a function that is positive at 0. It is exactly 1 if that is near enough.
fn zero_of_falling(function: impl Fn(f64) -> f64) -> f64 {
    let (near, mut t, mut below, mut above) = (0.01 * function(0.0), 1.0, 0.0, f64::INFINITY);
    for _ in 0..40 {
        match function(t) {
            value if value > near => below = t,
            value if value < -near => above = t,
            _ => break,
        }
        t = (4.0 * t).min(0.5 * (below + above));
    }
    t
}

/// Overwrites `values` with `A⁻¹·values`, given the rows of A up to the diagonal.
fn solve_positive(mut rows: Vec<Vec<f64>>, values: &mut [f64]) {
    for i in 0..rows.len() {
        for j in 0..=i {
            let rest = rows[i][j] - dot(&rows[i][..j], &rows[j][..j]);
            rows[i][j] = match j < i {
                true => rest / rows[j][j],
                false => rest.max(1e-12 * rows[i][i]).sqrt(),
            };
        }
        values[i] = (values[i] - dot(&rows[i][..i], &values[..i])) / rows[i][i];
    }
    for i in (0..rows.len()).rev() {
        let later: f64 = (i + 1..rows.len()).map(|j| rows[j][i] * values[j]).sum();
        values[i] = (values[i] - later) / rows[i][i];
    }
}
