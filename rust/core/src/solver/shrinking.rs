//! The solver's outer loop: shrink the problem to its worst violators, run SMO on those, then
//! bring the whole gradient up to date.
//!
//! SMO steps then touch a matrix that fits the processor's cache, and kernel rows are asked for in
//! batches, which threads can share. Optimality is always judged on the whole problem.

use super::linear::descend;
use super::smo::Subproblem;
use super::{Gram, Problem, Solution, Stopping};
use crate::{Control, Error, Result, simd};

/// The progress that solving one problem reports.
pub const PROGRESS_UNITS: usize = 1000;

/// The size of a subproblem. Its matrix takes 512 kB.
const MAX_ACTIVE: usize = 256;

struct State<'a> {
    problem: &'a Problem<'a>,
    coefficients: Vec<f64>,
    /// `K·β`, by item.
    outputs: Vec<f64>,
    gradient: Vec<f64>,
}

pub fn solve(
    gram: &mut dyn Gram,
    problem: &Problem,
    stopping: Stopping,
    control: &Control,
) -> Result<Solution> {
    let mut state = State {
        problem,
        coefficients: vec![0.0; problem.items.len()],
        outputs: vec![0.0; gram.count()],
        gradient: problem.target.to_vec(),
    };
    let mut subproblem = Subproblem::default();
    let mut active = Vec::new();
    let (mut iterations, mut progress) = (0, 0);
    if let Some(vectors) = gram.vectors().filter(|_| problem.items.len() > MAX_ACTIVE) {
        let max_iterations = stopping.max_iterations / 2;
        let start;
        (start, iterations) = descend(
            vectors,
            problem,
            Stopping {
                max_iterations,
                ..stopping
            },
            control,
        )?;
        state.update(&Vec::from_iter(state.variables()), &start, gram, control)?;
    }
    let (mut highest, mut lowest) = state.extremes();
    let first_gap = highest - lowest;

    while highest - lowest >= stopping.tolerance && iterations < stopping.max_iterations {
        control.check()?;
        let gap = highest - lowest;
        active = state.choose_active(&active, highest, lowest);
        state.extract(&active, gram, &mut subproblem, control)?;
        // Solving a part exactly is wasted while the rest is far from its optimum.
        let is_whole = active.len() == problem.items.len();
        let rough = if is_whole { 0.0 } else { 0.1 * gap };
        let local = Stopping {
            tolerance: stopping.tolerance.max(rough),
            max_iterations: (stopping.max_iterations - iterations).min(100_000),
        };
        iterations += subproblem.optimise(local, control)?;
        if !state.update(&active, &subproblem.coefficients, gram, control)? {
            break;
        }
        (highest, lowest) = state.extremes();

        // The gap shrinks about geometrically.
        let share = (first_gap / gap).ln() / (first_gap / stopping.tolerance).ln();
        let reached = ((share * PROGRESS_UNITS as f64) as usize).clamp(progress, PROGRESS_UNITS);
        control.advance(reached - progress);
        progress = reached;
    }
    control.advance(PROGRESS_UNITS - progress);
    Ok(Solution {
        intercept: state.intercept(highest, lowest),
        coefficients: state.coefficients,
        iterations,
        converged: highest - lowest < stopping.tolerance,
    })
}

impl State<'_> {
    fn variables(&self) -> std::ops::Range<usize> {
        0..self.coefficients.len()
    }

    fn can_rise(&self, v: usize) -> bool {
        self.coefficients[v] < self.problem.upper[v]
    }

    fn can_fall(&self, v: usize) -> bool {
        self.coefficients[v] > self.problem.lower[v]
    }

    /// The highest gradient that can rise, and the lowest that can fall.
    fn extremes(&self) -> (f64, f64) {
        let (mut highest, mut lowest) = (f64::NEG_INFINITY, f64::INFINITY);
        for (v, &gradient) in self.gradient.iter().enumerate() {
            if gradient > highest && self.can_rise(v) {
                highest = gradient;
            }
            if gradient < lowest && self.can_fall(v) {
                lowest = gradient;
            }
        }
        (highest, lowest)
    }

    /// The worst violators on either side, then the free variables of the last round. Without
    /// those the rounds zigzag, and take up to ten times as long.
    fn choose_active(&self, previous: &[usize], highest: f64, lowest: f64) -> Vec<usize> {
        if self.variables().len() <= MAX_ACTIVE {
            return self.variables().collect();
        }
        let (mut rising, mut falling) = (Vec::new(), Vec::new());
        for (v, &gradient) in self.gradient.iter().enumerate() {
            if gradient > lowest && self.can_rise(v) {
                rising.push((-gradient, v));
            }
            if gradient < highest && self.can_fall(v) {
                falling.push((gradient, v));
            }
        }
        let mut active = Vec::with_capacity(MAX_ACTIVE);
        let mut is_active = vec![false; self.gradient.len()];
        let mut activate = |v: usize| {
            if active.len() < MAX_ACTIVE && !std::mem::replace(&mut is_active[v], true) {
                active.push(v);
            }
        };
        let per_side = MAX_ACTIVE / 2;
        for side in [&mut rising, &mut falling] {
            let order =
                |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
            if side.len() > per_side {
                side.select_nth_unstable_by(per_side, order);
                side.truncate(per_side);
            }
            side.sort_unstable_by(order);
        }
        let fresh = per_side / 2;
        let ranked = |ranks: std::ops::Range<usize>| {
            let pairs = ranks.flat_map(|rank| [rising.get(rank), falling.get(rank)]);
            pairs.flatten().map(|&(_, v)| v)
        };
        ranked(0..fresh).for_each(&mut activate);
        let is_free = |&&v: &&usize| self.can_rise(v) && self.can_fall(v);
        previous.iter().filter(is_free).for_each(|&v| activate(v));
        ranked(fresh..per_side).for_each(&mut activate);
        active
    }

    fn extract(
        &self,
        active: &[usize],
        gram: &mut dyn Gram,
        subproblem: &mut Subproblem,
        control: &Control,
    ) -> Result<()> {
        let gather = |values: &[f64]| active.iter().map(|&v| values[v]).collect();
        subproblem.coefficients = gather(&self.coefficients);
        subproblem.gradient = gather(&self.gradient);
        subproblem.lower = gather(self.problem.lower);
        subproblem.upper = gather(self.problem.upper);
        let items: Vec<_> = active.iter().map(|&v| self.problem.items[v]).collect();
        gram.submatrix(&items, &mut subproblem.matrix, control)?;
        for (k, &v) in active.iter().enumerate() {
            subproblem.matrix[k * active.len() + k] += self.problem.ridge[v];
        }
        Ok(())
    }

    /// Takes on the active variables' new values. Returns whether any has changed.
    fn update(
        &mut self,
        active: &[usize],
        values: &[f64],
        gram: &mut dyn Gram,
        control: &Control,
    ) -> Result<bool> {
        let problem = self.problem;
        let (mut items, mut changes) = (Vec::new(), Vec::new());
        for (&v, &value) in active.iter().zip(values) {
            if value != self.coefficients[v] {
                items.push(problem.items[v]);
                changes.push(value - std::mem::replace(&mut self.coefficients[v], value));
            }
        }
        gram.add_rows(&items, &changes, &mut self.outputs, control)?;
        for v in self.variables() {
            let output = self.outputs[problem.items[v]] + problem.ridge[v] * self.coefficients[v];
            self.gradient[v] = problem.target[v] - output;
        }
        if !simd::all_finite(&self.gradient) {
            return Err(Error::invalid(
                "the solver diverged: the kernel is not positive semi-definite, \
                 or its values are too large",
            ));
        }
        Ok(!items.is_empty())
    }

    /// The gradient that all free variables share or, without any, the middle of its range.
    fn intercept(&self, highest: f64, lowest: f64) -> f64 {
        let free = self
            .variables()
            .filter(|&v| self.can_rise(v) && self.can_fall(v));
        let mut gradients: Vec<f64> = free.map(|v| self.gradient[v]).collect();
        if gradients.is_empty() {
            gradients.extend(
                [highest, lowest]
                    .into_iter()
                    .filter(|bound| bound.is_finite()),
            );
        }
        gradients.iter().sum::<f64>() / gradients.len().max(1) as f64
    }
}
