//! The joint problem on a few examples, whose kernel matrix is at hand.

use std::borrow::Cow;

use super::MIN_SELF_KERNEL;
use super::block::{Block, Scratch};
use super::damping::Damping;
use super::trade::{Trade, Trader};
use crate::lists::Lists;
use crate::solver::Stopping;
use crate::{Control, Result, simd};

/// Most subproblems are solved within this many sweeps, and need no trades.
const PLAIN_SWEEPS: usize = 4;
/// Two examples hold each other back only if their squared distance is below this share of a
/// self-kernel.
const NEAR: f64 = 0.1;

pub struct Subproblem<'a> {
    pub blocks: Vec<Block>,
    pub class_count: usize,
    /// Row-major.
    pub matrix: Cow<'a, [f64]>,
    pub damping: Option<Damping>,
    /// By example, then by class.
    pub beta: Vec<f64>,
    /// By class, then by example.
    pub scores: Vec<f64>,
}

impl Subproblem<'_> {
    /// Returns the steps taken.
    pub fn optimise(&mut self, stopping: Stopping, control: &Control) -> Result<u64> {
        let size = self.blocks.len();
        let squares = Vec::from_iter(self.matrix.iter().step_by(size + 1).copied());
        let means = self
            .matrix
            .chunks(size)
            .map(|row| row.iter().sum::<f64>() / size as f64);
        let Some(damping) = Damping::new(&squares, &Vec::from_iter(means), self.class_count) else {
            return self.sweep(stopping, control);
        };
        let whole = self.matrix.clone();
        for (row, held) in self.matrix.to_mut().chunks_mut(size).zip(&damping.held) {
            simd::add_scaled(row, -held, &damping.held);
        }
        self.damping = Some(damping);
        let tolerance = 0.25 * stopping.tolerance;
        let steps = self.sweep(
            Stopping {
                tolerance,
                ..stopping.halved()
            },
            control,
        )?;
        let damping = self.damping.take().expect("it was just set");
        for (scores, lag) in self.scores.chunks_mut(size).zip(damping.lags) {
            simd::add_scaled(scores, lag, &damping.held);
        }
        self.matrix = whole;
        let max_iterations = (stopping.max_iterations - steps).min(8 * size as u64);
        Ok(steps
            + self.sweep(
                Stopping {
                    max_iterations,
                    ..stopping
                },
                control,
            )?)
    }

    /// Sweeps over the examples in random order. Returns the steps taken.
    fn sweep(&mut self, stopping: Stopping, control: &Control) -> Result<u64> {
        let (size, classes) = (self.blocks.len(), self.class_count);
        let (mut scratch, mut scores) = (Scratch::default(), Vec::new());
        let (mut order, mut random) = (Vec::from_iter(0..size), fastrand::Rng::with_seed(0));
        let (mut steps, mut neighbours) = (0, None);
        for sweep in 0.. {
            control.check()?;
            let steps_before = steps;
            random.shuffle(&mut order);
            for &example in &order {
                let block = self.blocks[example];
                let beta = &mut self.beta[example * classes..][..classes];
                scores.clear();
                scores.extend(self.scores[example..].iter().step_by(size));
                if steps == stopping.max_iterations
                    || block.violation(&scores, beta) < stopping.tolerance
                {
                    continue;
                }
                let self_kernel = self.matrix[example * (size + 1)].max(MIN_SELF_KERNEL);
                block.solve(self_kernel, &scores, beta, &mut scratch);
                for &(class, change) in &scratch.changes {
                    self.update_scores(example, class, change);
                }
                if sweep >= PLAIN_SWEEPS {
                    self.trade(
                        example,
                        &neighbours.get_or_insert_with(|| self.neighbours())[example],
                    );
                }
                steps += 1;
            }
            let drift = self.damping.as_mut().map_or(0.0, |damping| {
                damping.release(|class, held, amount| {
                    simd::add_scaled(&mut self.scores[class * size..][..size], amount, held)
                })
            });
            // The lags alone may move the scores until some example needs a step.
            steps += u64::from(drift > 0.1 * stopping.tolerance && steps < stopping.max_iterations);
            if steps == steps_before {
                break;
            }
        }
        Ok(steps)
    }

    fn update_scores(&mut self, example: usize, class: usize, change: f64) {
        let size = self.blocks.len();
        let row = &self.matrix[example * size..][..size];
        simd::add_scaled(&mut self.scores[class * size..][..size], change, row);
        if let Some(damping) = &mut self.damping {
            damping.lags[class] += change * damping.held[example];
        }
    }

    /// By example, those near it, with their squared distances.
    fn neighbours(&self) -> Lists<(usize, f64)> {
        let (size, mut neighbours) = (self.blocks.len(), Lists::default());
        let squares = Vec::from_iter(self.matrix.iter().step_by(size + 1).copied());
        for (example, row) in self.matrix.chunks(size).enumerate() {
            let distances = (0..size)
                .map(|other| (other, squares[example] + squares[other] - 2.0 * row[other]));
            neighbours.push(distances.filter(|&(other, distance)| {
                other != example && distance <= NEAR * squares[example]
            }));
        }
        neighbours
    }

    /// Makes the trade with a near example that gains most, if any does.
    fn trade(&mut self, example: usize, neighbours: &[(usize, f64)]) {
        let trades = neighbours.iter().filter_map(|&(other, distance)| {
            let trade = Trade::best(self.trader(example), self.trader(other), distance)?;
            Some((other, trade))
        });
        let Some((other, trade)) = trades.max_by(|a, b| a.1.gain.total_cmp(&b.1.gain)) else {
            return;
        };
        for (k, trade) in [(example, trade), (other, trade.reversed())] {
            trade.apply(self.blocks[k], &mut self.beta[k * self.class_count..]);
            self.update_scores(k, trade.from, -trade.amount);
            self.update_scores(k, trade.to, trade.amount);
        }
    }

    fn trader(&self, example: usize) -> Trader<'_, impl Fn(usize) -> f64> {
        Trader {
            block: self.blocks[example],
            beta: &self.beta[example * self.class_count..][..self.class_count],
            score: move |class| self.scores[class * self.blocks.len() + example],
        }
    }
}
