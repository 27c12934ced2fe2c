//! The multiclass SVM as one problem, with `w_k = Σ_i β_ik · x_i`:
//!
//! ```text
//! minimise  ½ Σ_k ‖w_k‖² + Σ cost_i · ξ    subject to  w_{y_i}·x_i − w_k·x_i ≥ 1 − ξ  for k ≠ y_i
//! ```
//!
//! There is a slack per example and class (Weston & Watkins 1999), or per example (Crammer & Singer
//! 2001). The dual is solved an example at a time, in the same rounds as the binary problem.

mod block;
mod damping;
mod descent;
mod subproblem;
mod trade;

use block::Block;
pub use descent::descend;
use subproblem::Subproblem;

use super::descent::MAX_PASSES;
use super::gram::MAX_ACTIVE;
use super::gram::Sums;
use super::progress::Progress;
use super::shrinking::diverged;
use super::{Gram, Stopping};
use crate::{Control, Result, simd};

#[derive(Clone, Copy, PartialEq)]
pub enum Slack {
    PerClass,
    Max,
}

pub struct JointProblem<'a> {
    /// By item, each below `class_count`.
    pub classes: &'a [usize],
    pub class_count: usize,
    pub costs: &'a [f64],
    pub slack: Slack,
    /// Added to every kernel value: the square of a constant feature that stands for the bias.
    pub offset: f64,
    /// Feasible coefficients to begin from, by item and then by class. None is all zeros.
    pub start: Option<&'a [f64]>,
}

impl JointProblem<'_> {
    fn block(&self, item: usize) -> Block {
        Block {
            class: self.classes[item],
            cost: self.costs[item],
            slack: self.slack,
        }
    }
}

pub struct JointSolution {
    /// By item, then by class.
    pub coefficients: Vec<f64>,
    /// By class, then by item. Descent alone leaves them out.
    pub scores: Vec<f64>,
    pub iterations: u64,
    pub converged: bool,
}

struct State<'a> {
    problem: &'a JointProblem<'a>,
    /// By item, then by class.
    beta: Vec<f64>,
    /// By class, then by item.
    scores: Vec<f64>,
}

pub fn solve_joint(
    gram: &mut dyn Gram,
    problem: &JointProblem,
    stopping: Stopping,
    control: &Control,
) -> Result<JointSolution> {
    let count = gram.count();
    let zeros = vec![0.0; count * problem.class_count];
    let mut state = State {
        problem,
        beta: zeros.clone(),
        scores: zeros,
    };
    let mut iterations = 0;
    let mut progress = Progress::new(control, 1.0, stopping.tolerance);
    let pays = |width: usize| count > MAX_ACTIVE && width * problem.class_count <= MAX_WEIGHTS;
    if let Some(vectors) = gram.vectors().filter(|vectors| pays(vectors.width())) {
        // Tighter, since the weights still move during the pass that checks them.
        let tolerance = 0.5 * stopping.tolerance;
        let start = descend(
            vectors,
            &[],
            problem,
            Stopping {
                tolerance,
                ..stopping.halved()
            },
            MAX_PASSES,
            control,
        )?;
        iterations = start.iterations;
        state.update(
            &Vec::from_iter(0..count),
            &start.coefficients,
            gram,
            control,
        )?;
    } else if let Some(start) = problem.start {
        state.update(&Vec::from_iter(0..count), start, gram, control)?;
    }

    let (mut active, mut matrix) = (Vec::new(), Vec::new());
    let converged = loop {
        control.check()?;
        let mut violators = state.violators(stopping.tolerance);
        let Some(&(_, gap)) = violators.first() else {
            break true;
        };
        if iterations >= stopping.max_iterations {
            break false;
        }
        progress.report(gap);
        // As in the binary problem, examples of the last round stay, against zigzag.
        active.retain(|&item| state.beta_of(item).iter().any(|&beta| beta != 0.0));
        violators.truncate(MAX_ACTIVE - active.len().min(MAX_ACTIVE / 2));
        let mut chosen: Vec<_> = violators.iter().map(|&(item, _)| item).collect();
        active.retain(|item| !chosen.contains(item));
        chosen.append(&mut active);
        chosen.truncate(MAX_ACTIVE);
        active = chosen;

        gram.submatrix(&active, &mut matrix, control)?;
        matrix.iter_mut().for_each(|value| *value += problem.offset);
        let local = Stopping {
            tolerance: stopping.tolerance.max(0.1 * gap),
            max_iterations: (stopping.max_iterations - iterations).min(20_000),
        };
        let mut subproblem = state.subproblem(&active, &matrix);
        iterations += subproblem.optimise(local, control)?;
        if !state.update(&active, &subproblem.beta, gram, control)? {
            break false;
        }
    };
    progress.finish();
    Ok(JointSolution {
        coefficients: state.beta,
        scores: state.scores,
        iterations,
        converged,
    })
}

/// A head start is not worth more memory than this many weights.
const MAX_WEIGHTS: usize = 1 << 28;

/// Stands in for a self-kernel of 0, whose example changes no score.
const MIN_SELF_KERNEL: f64 = 1e-9;

impl State<'_> {
    fn count(&self) -> usize {
        self.problem.classes.len()
    }

    fn beta_of(&self, item: usize) -> &[f64] {
        &self.beta[item * self.problem.class_count..][..self.problem.class_count]
    }

    /// The worst first.
    fn violators(&self, tolerance: f64) -> Vec<(usize, f64)> {
        let (mut violators, mut item_scores) = (Vec::new(), Vec::new());
        for item in (0..self.count()).filter(|&item| self.problem.costs[item] > 0.0) {
            item_scores.clear();
            item_scores.extend(self.scores[item..].iter().step_by(self.count()));
            let violation = self
                .problem
                .block(item)
                .violation(&item_scores, self.beta_of(item));
            if violation >= tolerance {
                violators.push((item, violation));
            }
        }
        violators.sort_by(|a, b| b.1.total_cmp(&a.1));
        violators
    }

    fn subproblem<'a>(&self, active: &[usize], matrix: &'a [f64]) -> Subproblem<'a> {
        let by_class = self.scores.chunks(self.count());
        Subproblem {
            blocks: Vec::from_iter(active.iter().map(|&item| self.problem.block(item))),
            class_count: self.problem.class_count,
            matrix: matrix.into(),
            damping: None,
            beta: Vec::from_iter(active.iter().flat_map(|&item| self.beta_of(item)).copied()),
            scores: Vec::from_iter(
                by_class.flat_map(|scores| active.iter().map(|&item| scores[item])),
            ),
        }
    }

    /// Takes on the active examples' new coefficients. Returns whether any has changed.
    fn update(
        &mut self,
        active: &[usize],
        beta: &[f64],
        gram: &mut dyn Gram,
        control: &Control,
    ) -> Result<bool> {
        let (count, classes) = (self.count(), self.problem.class_count);
        let mut has_changed = false;
        for (class, scores) in self.scores.chunks_mut(count).enumerate() {
            let (mut items, mut changes) = (Vec::new(), Vec::new());
            for (&item, &value) in active.iter().zip(beta[class..].iter().step_by(classes)) {
                let change =
                    value - std::mem::replace(&mut self.beta[item * classes + class], value);
                if change != 0.0 {
                    items.push(item);
                    changes.push(change);
                }
            }
            if !items.is_empty() {
                has_changed = true;
                let bias = self.problem.offset * changes.iter().sum::<f64>();
                scores.iter_mut().for_each(|score| *score += bias);
                gram.add_rows(
                    &items,
                    &changes,
                    Sums {
                        values: scores,
                        wanted: None,
                    },
                    control,
                )?;
            }
        }
        match simd::all_finite(&self.scores) {
            true => Ok(has_changed),
            false => Err(diverged()),
        }
    }
}
