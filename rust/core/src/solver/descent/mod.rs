//! A head start for linear problems, by dual coordinate descent (Hsieh et al. 2008).
//!
//! Most examples end far from the margin. So each round reads all vectors once, to choose a
//! working set, and takes its many steps on that set alone.

mod working_set;

use super::{Features, Problem, Stopping};
use crate::{Control, Result};
use working_set::WorkingSet;

/// Descent gives way to the general solver after the work of this many passes over all variables.
pub(super) const MAX_PASSES: usize = 200;
/// With more features than this, the free variables can far outnumber those of the general
/// solver's rounds. It is slow then, so descent goes on for longer.
const WIDE: usize = 4096;
const MAX_PASSES_IF_WIDE: usize = 2000;
/// How many variables at least may join a working set from each of the two bounds.
const MIN_NEWCOMERS: usize = 512;

/// The point that descent has reached.
///
/// One coordinate alone cannot keep `Σβ = total`, so that constraint enters as an augmented
/// Lagrangian, `−b·excess − ½ρ·excess²`. Unlike a constant feature, it leaves the intercept b free.
struct Point {
    beta: Vec<f64>,
    intercept: f64,
    /// `Σβ − total`
    excess: f64,
    steps: u64,
    visits_left: usize,
    random: fastrand::Rng,
}

/// Returns a point near the optimum, and the number of steps taken.
pub(super) fn descend(
    vectors: &dyn Features,
    problem: &Problem,
    stopping: Stopping,
    control: &Control,
) -> Result<(Vec<f64>, u64)> {
    let count = problem.items.len();
    let beta = problem.start.map_or_else(|| vec![0.0; count], Vec::from);
    let passes = match vectors.width() > WIDE {
        true => MAX_PASSES_IF_WIDE,
        false => MAX_PASSES,
    };
    let mut point = Point {
        excess: beta.iter().sum::<f64>() - problem.total,
        beta,
        intercept: 0.0,
        steps: 0,
        visits_left: passes * count,
        random: fastrand::Rng::with_seed(0),
    };
    // The stopping rule adds up the worst violations of two sides.
    let goal = 0.4 * stopping.tolerance;
    let mut gradients = Gradients::new(vectors, problem);
    gradients.update(&point, f64::INFINITY, control)?;
    if problem.has_intercept {
        point.guess_intercept(problem, &gradients.values);
    }
    let mut are_all_current = true;
    while !point.is_spent(stopping) {
        let choice = point.choose(problem, &gradients.values);
        let is_calm = choice.worst < goal;
        if is_calm && are_all_current {
            break;
        }
        if !is_calm {
            // Solving a part exactly is wasted while variables are still waiting to join it.
            let share = if choice.is_whole { 0.05 } else { 0.5 };
            let tolerance = (share * choice.worst).max(0.7 * goal);
            WorkingSet::new(
                vectors,
                problem,
                choice.variables,
                &gradients.values,
                &point.beta,
                control,
            )?
            .optimise(
                &mut point,
                Stopping {
                    tolerance,
                    ..stopping
                },
                control,
            )?;
        }
        // Variables far from leaving their bounds are looked at again only at the end.
        are_all_current = is_calm || choice.worst > 1.0;
        let slack = if are_all_current {
            f64::INFINITY
        } else {
            2.0 * choice.worst
        };
        gradients.update(&point, slack, control)?;
        point.visits_left = point.visits_left.saturating_sub(count);
    }
    Ok((point.beta, point.steps))
}

/// Each variable's gradient, leaving the intercept out.
struct Gradients<'a> {
    vectors: &'a dyn Features,
    problem: &'a Problem<'a>,
    values: Vec<f64>,
    weights: Vec<f64>,
    /// The coefficients that the weights stand for.
    beta: Vec<f64>,
}

impl<'a> Gradients<'a> {
    fn new(vectors: &'a dyn Features, problem: &'a Problem) -> Self {
        Self {
            vectors,
            problem,
            values: problem.target.to_vec(),
            weights: vec![0.0; vectors.width()],
            beta: vec![0.0; problem.items.len()],
        }
    }

    /// Skips the variables that pressed against their bounds by more than `slack`.
    fn update(&mut self, point: &Point, slack: f64, control: &Control) -> Result<()> {
        let (vectors, problem, mut meter) = (self.vectors, self.problem, control.meter());
        if point.steps == 0 && problem.start.is_none() {
            return Ok(());
        }
        for (v, (&new, old)) in point.beta.iter().zip(&mut self.beta).enumerate() {
            if new != *old {
                let add = |item, share| vectors.add(item, share, &mut self.weights);
                problem.spread(v, new - std::mem::replace(old, new), add);
                meter.spend(64)?;
            }
        }
        for (v, gradient) in self.values.iter_mut().enumerate() {
            if point.violation(problem, v, *gradient) >= -slack {
                let output = problem.output(v, |item| vectors.dot(item, &self.weights));
                *gradient = problem.target[v] - output - problem.ridge[v] * point.beta[v];
                meter.spend(64)?;
            }
        }
        Ok(())
    }
}

struct Choice {
    variables: Vec<usize>,
    /// The largest violation of any variable.
    worst: f64,
    /// Whether every violator is among the variables.
    is_whole: bool,
}

impl Point {
    /// For a warm start: the mean gradient of the free variables.
    fn guess_intercept(&mut self, problem: &Problem, gradients: &[f64]) {
        let is_free =
            |&v: &usize| problem.lower[v] < self.beta[v] && self.beta[v] < problem.upper[v];
        let free = (0..gradients.len()).filter(is_free);
        let (sum, count) = free.fold((0.0, 0), |(sum, count), v| (sum + gradients[v], count + 1));
        self.intercept = sum / f64::from(count.max(1));
    }

    fn is_spent(&self, stopping: Stopping) -> bool {
        self.visits_left == 0 || self.steps >= stopping.max_iterations
    }

    /// How fast the objective rises as the variable moves. Below 0, it presses against its bound.
    #[inline(always)]
    fn violation(&self, problem: &Problem, v: usize, gradient: f64) -> f64 {
        let slope = gradient - self.intercept;
        match self.beta[v] {
            beta if beta == problem.lower[v] => slope,
            beta if beta == problem.upper[v] => -slope,
            _ => slope.abs(),
        }
    }

    /// The free variables, and those most eager to leave each bound.
    fn choose(&mut self, problem: &Problem, gradients: &[f64]) -> Choice {
        let violations = (0..)
            .zip(gradients)
            .map(|(v, &gradient)| (self.violation(problem, v, gradient), v));
        let worst = violations
            .clone()
            .fold(0.0, |worst, entry| entry.0.max(worst));
        let (mut variables, mut rising, mut falling) = (Vec::new(), Vec::new(), Vec::new());
        // Those that are nearly violators may become ones during the round.
        for (violation, v) in violations.filter(|entry| entry.0 > -worst) {
            match self.beta[v] {
                beta if beta == problem.lower[v] => rising.push((violation, v)),
                beta if beta == problem.upper[v] => falling.push((violation, v)),
                _ => variables.push(v),
            }
        }
        let newcomers = MIN_NEWCOMERS.max(self.beta.iter().filter(|&&beta| beta != 0.0).count());
        let mut is_whole = true;
        for mut side in [rising, falling] {
            if side.len() > newcomers {
                if self.steps == 0 {
                    // All are equal then, and the examples may be sorted by their class.
                    self.random.shuffle(&mut side);
                }
                side.select_nth_unstable_by(newcomers, |a, b| b.0.total_cmp(&a.0));
                is_whole &= side[newcomers].0 <= 0.0;
                side.truncate(newcomers);
            }
            variables.extend(side.into_iter().map(|(_, v)| v));
        }
        variables.sort_unstable();
        Choice {
            variables,
            worst,
            is_whole,
        }
    }
}
