//! The solver's outer loop: shrink the problem to its worst violators, run SMO on those, then
//! bring the whole gradient up to date.
//!
//! SMO steps then touch a matrix that fits the processor's cache, and kernel rows are asked for in
//! batches, which threads can share. Optimality is always judged on the whole problem.

use hashbrown::HashMap;

use super::balance::balance;
use super::descent::descend;
use super::gram::{MAX_ACTIVE, Sums};
use super::newton::newton;
use super::products::ascend;
use super::progress::Progress;
use super::smo::Subproblem;
use super::{Features, Gram, Problem, Solution, Stopping};
use crate::{Control, Error, Result, simd};

struct State<'a> {
    problem: &'a Problem<'a>,
    coefficients: Vec<f64>,
    /// `K·β`, by item.
    outputs: Vec<f64>,
    used_items: Vec<usize>,
    gradient: Vec<f64>,
}

pub fn solve(
    gram: &mut dyn Gram,
    problem: &Problem,
    stopping: Stopping,
    control: &Control,
) -> Result<Solution> {
    Solver::start(gram, problem, stopping, control)?.finish(gram)
}

/// One problem between two rounds.
pub(super) struct Solver<'a> {
    state: State<'a>,
    stopping: Stopping,
    control: &'a Control<'a>,
    progress: Progress<'a>,
    iterations: u64,
    /// The largest violation of the optimality conditions.
    gap: f64,
    /// The variables of the next round, the newest first. Empty when there is no next round.
    active: Vec<usize>,
}

impl<'a> Solver<'a> {
    pub fn start(
        gram: &mut dyn Gram,
        problem: &'a Problem,
        stopping: Stopping,
        control: &'a Control,
    ) -> Result<Self> {
        let mut state = State {
            problem,
            coefficients: vec![0.0; problem.items.len()],
            outputs: vec![0.0; gram.count()],
            used_items: problem.distinct_items(gram.count()),
            gradient: problem.target.to_vec(),
        };
        let mut iterations = 0;
        let mut start = problem.start.map(<[f64]>::to_vec);
        if let Some(outputs) = problem.start_outputs {
            state.coefficients = start.take().expect("outputs come with their start");
            for (item, &output) in problem.reported_items().zip(outputs) {
                state.outputs[item] = output;
            }
            state.update(&[], &[], gram, control)?;
        }
        if let Some(vectors) = gram.vectors().filter(|_| problem.items.len() > MAX_ACTIVE) {
            let nearer;
            (nearer, iterations) = head_start(vectors, problem, stopping.halved(), control)?;
            start = Some(nearer);
        }
        if let Some(mut start) = start {
            balance(&mut start, problem);
            state.update(&Vec::from_iter(state.variables()), &start, gram, control)?;
        }
        if let Some(products) = gram.products().filter(|_| problem.items.len() > MAX_ACTIVE) {
            let mut nearer;
            let point = (state.coefficients.clone(), state.gradient.clone());
            let matrix = (products, gram.count());
            (nearer, iterations) = ascend(matrix, problem, point, stopping.halved(), control)?;
            balance(&mut nearer, problem);
            state.update(&Vec::from_iter(state.variables()), &nearer, gram, control)?;
        }

        let (highest, lowest) = state.extremes();
        let gap = highest - lowest;
        let progress = Progress::new(control, gap, stopping.tolerance);
        let mut solver = Self {
            state,
            stopping,
            control,
            progress,
            iterations,
            gap,
            active: Vec::new(),
        };
        solver.plan_round(gram.round_size());
        Ok(solver)
    }

    /// The items whose rows the next round reads.
    pub fn wanted_items(&self) -> Vec<usize> {
        let mut items = Vec::new();
        for &v in &self.active {
            self.state
                .problem
                .spread(v, 0.0, |item, _| items.push(item));
        }
        items
    }

    /// Runs rounds to the end, or until one wants a row that is not at hand.
    pub fn advance(&mut self, gram: &mut dyn Gram, has_row: impl Fn(usize) -> bool) -> Result<()> {
        let (problem, control, stopping) = (self.state.problem, self.control, self.stopping);
        let mut subproblem = Subproblem::default();
        while !self.active.is_empty() && self.wanted_items().into_iter().all(&has_row) {
            control.check()?;
            // So that their kernel values are read in the order in which they lie.
            let mut active = self.active.clone();
            active.sort_unstable();
            self.state
                .extract(&active, gram, &mut subproblem, control)?;
            // Solving a part exactly is wasted while the rest is far from its optimum.
            let is_whole = active.len() == problem.items.len();
            let rough = if is_whole { 0.0 } else { 0.1 * self.gap };
            let local = Stopping {
                tolerance: stopping.tolerance.max(rough),
                max_iterations: (stopping.max_iterations - self.iterations).min(100_000),
            };
            self.iterations += match problem.has_intercept {
                true => subproblem.optimise(local, control)?,
                false => optimise_by_turns(&mut subproblem, local, control)?,
            };
            match self
                .state
                .update(&active, &subproblem.coefficients, gram, control)?
            {
                true => self.plan_round(gram.round_size()),
                false => self.active.clear(),
            }
        }
        Ok(())
    }

    fn plan_round(&mut self, size: usize) {
        let (highest, lowest) = self.state.extremes();
        self.gap = highest - lowest;
        self.progress.report(self.gap);
        let goes_on =
            self.gap >= self.stopping.tolerance && self.iterations < self.stopping.max_iterations;
        self.active = match goes_on {
            true => self
                .state
                .choose_active(&self.active, size, (highest, lowest)),
            false => Vec::new(),
        };
    }

    /// Runs the rounds that are left.
    pub fn finish(mut self, gram: &mut dyn Gram) -> Result<Solution> {
        self.advance(gram, |_| true)?;
        self.progress.finish();
        let (state, problem) = (&self.state, self.state.problem);
        let (highest, lowest) = state.extremes();
        Ok(Solution {
            intercept: if problem.has_intercept {
                state.intercept(highest, lowest)
            } else {
                0.0
            },
            outputs: problem
                .reported_items()
                .map(|item| state.outputs[item])
                .collect(),
            coefficients: self.state.coefficients,
            iterations: self.iterations,
            converged: self.gap < self.stopping.tolerance,
        })
    }
}

/// SMO, with turns of conjugate gradients where it is slow. Returns the steps taken.
fn optimise_by_turns(
    subproblem: &mut Subproblem,
    stopping: Stopping,
    control: &Control,
) -> Result<u64> {
    // The two turns take about equally long.
    const SMO_STEPS: u64 = 1024;
    const CONJUGATE_STEPS: u64 = 64;
    let mut left = stopping.max_iterations;
    while left > 0 {
        let max_iterations = left.min(SMO_STEPS);
        let steps = subproblem.optimise(
            Stopping {
                max_iterations,
                ..stopping
            },
            control,
        )?;
        left -= steps;
        if steps < SMO_STEPS {
            break;
        }
        left -= subproblem.conjugate_gradients(stopping.tolerance, left.min(CONJUGATE_STEPS));
    }
    Ok(stopping.max_iterations - left)
}

/// A point near the optimum of a linear problem, and the steps it took.
fn head_start(
    vectors: &dyn Features,
    problem: &Problem,
    stopping: Stopping,
    control: &Control,
) -> Result<(Vec<f64>, u64)> {
    if let Some(rivals) = problem.rivals
        && let Some(differences) = vectors.differences(problem.items, rivals, control)?
    {
        let plain = Problem {
            items: &Vec::from_iter(0..rivals.len()),
            rivals: None,
            ..*problem
        };
        return head_start(&differences, &plain, stopping, control);
    }
    let is_squared =
        |v: usize| problem.ridge[v] > 0.0 && (problem.upper[v] - problem.lower[v]).is_infinite();
    let count = problem.items.len();
    match (0..count).all(is_squared) && count > vectors.width() {
        true => newton(vectors, problem, stopping, control),
        false => descend(vectors, problem, stopping, control),
    }
}

pub(super) fn diverged() -> Error {
    Error::invalid(
        "the solver diverged: the kernel is not positive semi-definite, or its values are too large",
    )
}

/// Items in order of first appearance, each once.
#[derive(Default)]
struct DistinctItems {
    items: Vec<usize>,
    indices: HashMap<usize, usize>,
}

impl DistinctItems {
    fn index_of(&mut self, item: usize) -> usize {
        *self.indices.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() - 1
        })
    }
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

    fn extremes(&self) -> (f64, f64) {
        self.problem.extremes(&self.coefficients, &self.gradient)
    }

    /// The worst violators on either side, then the free variables of the last round. Without
    /// those the rounds zigzag, and take up to ten times as long.
    fn choose_active(
        &self,
        previous: &[usize],
        size: usize,
        (highest, lowest): (f64, f64),
    ) -> Vec<usize> {
        if self.variables().len() <= size {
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
        let mut active = Vec::with_capacity(size);
        let mut is_active = vec![false; self.gradient.len()];
        let mut activate = |v: usize| {
            if active.len() < size && !std::mem::replace(&mut is_active[v], true) {
                active.push(v);
            }
        };
        let per_side = size / 2;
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
        let problem = self.problem;
        // Without an intercept, one more variable is free and has no effect, so that a step on a
        // pair with it moves one coordinate alone.
        let gather = |values: &[f64], spare: f64| {
            let spare = (!problem.has_intercept).then_some(spare);
            active.iter().map(|&v| values[v]).chain(spare).collect()
        };
        subproblem.coefficients = gather(&self.coefficients, 0.0);
        subproblem.gradient = gather(&self.gradient, 0.0);
        subproblem.lower = gather(problem.lower, f64::NEG_INFINITY);
        subproblem.upper = gather(problem.upper, f64::INFINITY);
        let (size, matrix) = (subproblem.coefficients.len(), &mut subproblem.matrix);

        if problem.rivals.is_none() && problem.has_intercept {
            let items: Vec<_> = active.iter().map(|&v| problem.items[v]).collect();
            gram.submatrix(&items, matrix, control)?;
        } else {
            let mut distinct = DistinctItems::default();
            let items: Vec<_> = active
                .iter()
                .map(|&v| distinct.index_of(problem.items[v]))
                .collect();
            let rivals = problem
                .rivals
                .map(|rivals| Vec::from_iter(active.iter().map(|&v| distinct.index_of(rivals[v]))));
            let local = Problem {
                items: &items,
                rivals: rivals.as_deref(),
                ..*problem
            };
            let (mut kernel, count) = (Vec::new(), distinct.items.len());
            gram.submatrix(&distinct.items, &mut kernel, control)?;
            *matrix = vec![0.0; size * size];
            for (u, row) in matrix.chunks_mut(size).take(active.len()).enumerate() {
                for (v, value) in row[..active.len()].iter_mut().enumerate() {
                    *value = local.output(u, |a| local.output(v, |b| kernel[a * count + b]));
                }
            }
        }
        for (k, &v) in active.iter().enumerate() {
            matrix[k * size + k] += problem.ridge[v];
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
        let (mut distinct, mut changes) = (DistinctItems::default(), Vec::new());
        for (&v, &value) in active.iter().zip(values) {
            if value != self.coefficients[v] {
                let change = value - std::mem::replace(&mut self.coefficients[v], value);
                problem.spread(v, change, |item, share| {
                    let index = distinct.index_of(item);
                    changes.resize(distinct.items.len(), 0.0);
                    changes[index] += share;
                });
            }
        }
        if let Some(products) = gram.products().filter(|_| changes.len() > MAX_ACTIVE) {
            let mut weights = vec![0.0; gram.count()];
            for (&item, &change) in distinct.items.iter().zip(&changes) {
                weights[item] = change;
            }
            simd::add_scaled(&mut self.outputs, 1.0, &products.times(&weights, control)?);
        } else {
            let sums = Sums {
                values: &mut self.outputs,
                wanted: Some(&self.used_items),
            };
            gram.add_rows(&distinct.items, &changes, sums, control)?;
        }
        for v in self.variables() {
            let output = problem.output(v, |item| self.outputs[item]);
            self.gradient[v] = problem.target[v] - output - problem.ridge[v] * self.coefficients[v];
        }
        match simd::all_finite(&self.gradient) {
            true => Ok(!changes.is_empty()),
            false => Err(diverged()),
        }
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
