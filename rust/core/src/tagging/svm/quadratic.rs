//! The kernel `(x·z + 1)²` on binary features, written out for training. With c shared features it
//! is `1 + 3·c + 2·C(c, 2)`: a constant, each feature with weight √3, and each pair with √2.

use hashbrown::HashMap;

use crate::kernel::vector::Vectors;
use crate::solver::{self, JointProblem, JointSolution, Linear, Problem, Solution, Stopping};
use crate::{Control, Result};

pub(super) const SINGLE_WEIGHT: f64 = 3.0;
pub(super) const PAIR_WEIGHT: f64 = 2.0;

/// The kernel is the dot product of `shared`, plus `private` on the diagonal.
pub struct Quadratic {
    shared: Vectors,
    /// By token. Most pairs occur in one token only, so they only add to that token's kernel value
    /// with itself, and need no weights.
    private: Vec<f64>,
}

impl Quadratic {
    /// `features` are by token and template, and no feature belongs to two templates.
    pub fn new(features: &[u32], width: usize, control: &Control) -> Result<Self> {
        const PRIVATE: u32 = u32::MAX;
        let count = features.len() / width;
        // A single feature is its pair with itself.
        let pairs: Vec<_> = (0..width)
            .flat_map(|b| (0..=b).map(move |a| (a, b)))
            .collect();
        let mut private = vec![0.0; count];
        let mut columns = Vec::new();
        let mut first_ids = vec![1];
        let weight = |(a, b)| if a == b { SINGLE_WEIGHT } else { PAIR_WEIGHT };

        // A pair of templates at a time, which keeps each table small.
        let mut firsts = HashMap::new();
        for &(a, b) in &pairs {
            control.check()?;
            firsts.clear();
            let (mut ids, mut next) = (vec![PRIVATE; count], 0);
            for (token, of_token) in features.chunks(width).enumerate() {
                let first = *firsts
                    .entry((of_token[a], of_token[b]))
                    .or_insert(token as u32) as usize;
                if first != token {
                    if ids[first] == PRIVATE {
                        (ids[first], next) = (next, next + 1);
                    }
                    ids[token] = ids[first];
                }
            }
            first_ids.push(first_ids[columns.len()] + next);
            columns.push(ids);
        }

        let mut shared = Vectors::unnamed(first_ids[pairs.len()] as usize);
        let mut meter = control.meter();
        for (token, private) in private.iter_mut().enumerate() {
            meter.spend(pairs.len())?;
            let entries = (0..pairs.len()).filter_map(|pair| match columns[pair][token] {
                PRIVATE => {
                    *private += weight(pairs[pair]);
                    None
                }
                id => Some((first_ids[pair] + id, weight(pairs[pair]).sqrt())),
            });
            shared.rows.push([(0, 1.0)].into_iter().chain(entries));
        }
        Ok(Self { shared, private })
    }

    /// To the solver, an addition to the kernel's diagonal is a ridge.
    pub fn solve(
        &self,
        problem: &Problem,
        stopping: Stopping,
        control: &Control,
    ) -> Result<Solution> {
        let variables = problem.items.iter().zip(problem.ridge);
        let ridge = Vec::from_iter(variables.map(|(&item, ridge)| ridge + self.private[item]));
        let problem = Problem {
            ridge: &ridge,
            ..*problem
        };
        solver::solve(&mut Linear::new(&self.shared), &problem, stopping, control)
    }

    /// Coordinate descent all the way, since the general joint solver takes no diagonal.
    pub fn solve_joint(
        &self,
        problem: &JointProblem,
        stopping: Stopping,
        control: &Control,
    ) -> Result<JointSolution> {
        let solution = solver::descend_joint(
            &self.shared,
            &self.private,
            problem,
            stopping,
            usize::MAX,
            control,
        );
        control.advance(solver::PROGRESS_UNITS);
        solution
    }
}
