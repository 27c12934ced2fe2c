//! A head start for linear problems with a squared loss and few features, where the dual is badly
//! conditioned: Newton's method on the primal (Keerthi & DeCoste 2005; Chapelle & Keerthi 2010).
//!
//! With outputs f, the best coefficients are `β = clip((target − f) / ridge)`, and the primal is
//! `½‖w‖² + ½ Σ ridge·β²`. Pairs cost little, since all products with vectors are per item.

use super::{Problem, Stopping};
use crate::solver::Features;
use crate::{Control, Result, simd, simd::dot};

/// How a product with H is shared out among threads, in variables.
const MAX_PARTS: usize = 32;
const MIN_PART: usize = 4096;
const MAX_STEPS: usize = 50;
const MAX_CONJUGATE_STEPS: usize = 200;

/// The map from a point, which is w followed by the intercept, to the variables' outputs.
struct Design<'a> {
    vectors: &'a dyn Features,
    problem: &'a Problem<'a>,
    items: Vec<usize>,
}

impl Design<'_> {
    fn outputs(&self, point: &[f64]) -> Vec<f64> {
        let mut by_item = vec![0.0; self.vectors.count()];
        for &item in &self.items {
            by_item[item] = self.vectors.dot(item, point);
        }
        let intercept = point[point.len() - 1];
        let variables = 0..self.problem.items.len();
        variables
            .map(|v| self.problem.output(v, |item| by_item[item]) + intercept)
            .collect()
    }

    /// The transposed map, plus the gradient of `½‖w‖²` at `point`.
    fn pull_back(&self, point: &[f64], slopes: &[f64]) -> Vec<f64> {
        let mut by_item = vec![0.0; self.vectors.count()];
        for (v, &slope) in slopes.iter().enumerate() {
            self.problem
                .spread(v, slope, |item, share| by_item[item] += share);
        }
        let mut result = point.to_vec();
        for &item in self.items.iter().filter(|&&item| by_item[item] != 0.0) {
            self.vectors.add(item, by_item[item], &mut result);
        }
        result[point.len() - 1] = if self.problem.has_intercept {
            slopes.iter().sum()
        } else {
            0.0
        };
        result
    }

    fn coefficients(&self, outputs: impl Iterator<Item = f64>) -> Vec<f64> {
        let Problem {
            target,
            ridge,
            lower,
            upper,
            ..
        } = self.problem;
        let best = |(v, output): (usize, f64)| {
            ((target[v] - output) / ridge[v])
                .max(lower[v])
                .min(upper[v])
        };
        outputs.enumerate().map(best).collect()
    }

    /// The inverse of roughly H's diagonal, which evens out the features' scales. The items'
    /// scales say nothing of their differences', so for pairs it is all ones.
    fn preconditioner(&self, squares: &[f64], curvatures: &[f64]) -> Vec<f64> {
        if self.problem.rivals.is_some() {
            return vec![1.0; squares.len()];
        }
        let mean = curvatures.iter().sum::<f64>() / self.items.len() as f64;
        squares
            .iter()
            .map(|square| 1.0 / (1.0 + mean * square))
            .collect()
    }

    /// Solves `H·step = −gradient` roughly, by conjugate gradients.
    fn newton_step(
        &self,
        beta: &[f64],
        gradient: &[f64],
        squares: &[f64],
        control: &Control,
    ) -> Result<Vec<f64>> {
        let ridges = beta.iter().zip(self.problem.ridge);
        let curvatures: Vec<_> = ridges
            .map(|(&beta, ridge)| f64::from(beta != 0.0) / ridge)
            .collect();
        let scales = self.preconditioner(squares, &curvatures);
        let scaled =
            |residual: &[f64]| Vec::from_iter(residual.iter().zip(&scales).map(|(r, s)| r * s));
        let mut step = vec![0.0; gradient.len()];
        let mut residual: Vec<_> = gradient.iter().map(|slope| -slope).collect();
        let mut direction = scaled(&residual);
        let mut size = dot(&residual, &direction);
        let goal = 1e-3 * size;
        for _ in 0..MAX_CONJUGATE_STEPS {
            control.check()?;
            let product = self.curved(&direction, &curvatures, control)?;
            let length = size / dot(&direction, &product);
            if size <= goal || !length.is_finite() {
                break;
            }
            simd::add_scaled(&mut step, length, &direction);
            simd::add_scaled(&mut residual, -length, &product);
            let mut next = scaled(&residual);
            let last_size = std::mem::replace(&mut size, dot(&residual, &next));
            simd::add_scaled(&mut next, size / last_size, &direction);
            direction = next;
        }
        Ok(step)
    }

    /// `H·direction`. Without pairs, a vector is read once, and only if its loss is not flat.
    fn curved(&self, direction: &[f64], curvatures: &[f64], control: &Control) -> Result<Vec<f64>> {
        if self.problem.rivals.is_some() {
            let mut slopes = self.outputs(direction);
            simd::multiply(&mut slopes, 1.0, curvatures);
            return Ok(self.pull_back(direction, &slopes));
        }
        let last = direction.len() - 1;
        // The same parts on any number of threads, so that the rounding is the same too.
        let length = curvatures.len().div_ceil(MAX_PARTS).max(MIN_PART);
        let tasks = self
            .problem
            .items
            .chunks(length)
            .zip(curvatures.chunks(length));
        let parts = control.map(tasks, |(items, curvatures)| {
            let mut part = vec![0.0; direction.len()];
            for (&item, curvature) in items.iter().zip(curvatures).filter(|pair| *pair.1 > 0.0) {
                let slope = curvature * (self.vectors.dot(item, direction) + direction[last]);
                self.vectors.add(item, slope, &mut part);
                part[last] += slope;
            }
            Ok(part)
        })?;
        let mut product = direction.to_vec();
        product[last] = 0.0;
        parts
            .iter()
            .for_each(|part| simd::add_scaled(&mut product, 1.0, part));
        product[last] *= f64::from(self.problem.has_intercept);
        Ok(product)
    }
}

/// Returns coefficients near the optimum, and the number of steps taken.
pub(super) fn newton(
    vectors: &dyn Features,
    problem: &Problem,
    stopping: Stopping,
    control: &Control,
) -> Result<(Vec<f64>, u64)> {
    let items = problem.distinct_items(vectors.count());
    let design = Design {
        vectors,
        problem,
        items,
    };
    let width = vectors.width();
    let mut point = vec![0.0; width + 1];
    let mut squares = point.clone();
    design
        .items
        .iter()
        .for_each(|&item| vectors.add_squares(item, &mut squares));
    squares[width] = design.items.len() as f64;
    let objective = |point: &[f64], beta: &[f64]| {
        let losses = beta
            .iter()
            .zip(problem.ridge)
            .map(|(beta, ridge)| ridge * beta * beta);
        0.5 * (dot(&point[..width], &point[..width]) + losses.sum::<f64>())
    };
    let mut outputs = design.outputs(&point);
    let mut beta = design.coefficients(outputs.iter().copied());
    for steps in 0..stopping.max_iterations.min(MAX_STEPS as u64) {
        let gradient = design.pull_back(&point, &Vec::from_iter(beta.iter().map(|beta| -beta)));
        // The dual's outputs differ from the primal's by those of the gradient.
        if design
            .outputs(&gradient)
            .iter()
            .all(|error| error.abs() < 0.25 * stopping.tolerance)
        {
            return Ok((beta, steps));
        }
        let step = design.newton_step(&beta, &gradient, &squares, control)?;
        let (moves, before) = (design.outputs(&step), objective(&point, &beta));
        for length in (0..30).map(|halvings| 0.5_f64.powi(halvings)) {
            let mut trial = point.clone();
            simd::add_scaled(&mut trial, length, &step);
            let moved = outputs
                .iter()
                .zip(&moves)
                .map(|(output, by)| output + length * by);
            let trial_beta = design.coefficients(moved);
            // Near the optimum the gain is below the objective's rounding.
            if objective(&trial, &trial_beta) <= before * (1.0 + 1e-12) {
                simd::add_scaled(&mut outputs, length, &moves);
                (point, beta) = (trial, trial_beta);
                break;
            }
        }
    }
    // Away from the optimum, these coefficients can be far worse than none.
    super::descent::descend(vectors, problem, stopping, control)
}
