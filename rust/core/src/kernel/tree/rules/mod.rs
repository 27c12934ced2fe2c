//! The tree kernels, one a file. `docs/kernels.md` has their definitions.

mod partial;
mod semantic;
mod shallow;
mod smoothed;
mod subset;
mod subtree;

use super::rule::Rule;
use crate::{Error, Result};

/// Work that can be done with any rule, once its type is known.
pub trait Job {
    type Output;

    fn run<R: Rule>(self) -> Result<Self::Output>;
}

/// `name` is the `_rule` of the kernel's Python class.
pub fn run_by_name<J: Job>(name: &str, job: J) -> Result<J::Output> {
    match name {
        "ptk" => job.run::<partial::Partial>(),
        "semantic" => job.run::<semantic::Semantic>(),
        "shallow" => job.run::<shallow::Shallow>(),
        "sptk" => job.run::<smoothed::Smoothed>(),
        "sst" => job.run::<subset::Subset>(),
        "st" => job.run::<subtree::Subtree>(),
        _ => Err(Error::invalid(format!(
            "no rule is named {name:?}: list it in rules/mod.rs, and build again"
        ))),
    }
}
