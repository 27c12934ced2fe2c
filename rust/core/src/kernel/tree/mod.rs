//! Tree kernels: `K(T1, T2) = Σ Δ(n1, n2)` over all pairs of nodes.
//! `docs/design.md` explains the method on three small trees, and has a glossary.
//!
//! - What to compute: each file in `rules` defines one Δ, from `properties` and a `recurrence`.
//! - How to compute it: `plan` chooses between the `walk`, which always works, and the `index`,
//!   which is quick. Both compare a query with a `corpus`.
//! - For the rest of the crate: `batch`, `operations`, `columns`, `fragments` and `compiled`.

mod batch;
mod columns;
pub mod compiled;
mod corpus;
mod fragments;
mod ids;
mod index;
mod limits;
mod operations;
mod parameters;
mod plan;
mod properties;
mod recurrence;
mod rule;
mod rules;
#[cfg(test)]
mod tests;
mod totals;
mod trace;
mod walk;

use std::sync::Arc;

pub use parameters::{Parameter, Parameters};

use self::batch::TreeBatch;
use self::plan::Tuning;
use self::rule::{Rule, child_pairs};
use super::Batch;
use crate::tree::Tree;
use crate::{Control, Result};

/// Binds the rule of this name to some trees. `numbers` name them in error messages.
pub fn bind(
    rule: &str,
    parameters: &Parameters,
    trees: Vec<Tree>,
    numbers: Vec<usize>,
    control: &Control,
) -> Result<Arc<dyn Batch>> {
    rules::run_by_name(
        rule,
        Bind {
            parameters,
            trees,
            numbers,
            control,
        },
    )
}

struct Bind<'a> {
    parameters: &'a Parameters,
    trees: Vec<Tree>,
    numbers: Vec<usize>,
    control: &'a Control<'a>,
}

impl rules::Job for Bind<'_> {
    type Output = Arc<dyn Batch>;

    fn run<R: Rule>(self) -> Result<Self::Output> {
        let Self {
            parameters,
            trees,
            numbers,
            control,
        } = self;
        let (rule, normalize) = (R::new(parameters)?, parameters.flag("normalize")?);
        let tuning = Tuning::of(child_pairs(&rule));
        Ok(Arc::new(TreeBatch::new(
            rule, tuning, normalize, trees, numbers, control,
        )?))
    }
}
