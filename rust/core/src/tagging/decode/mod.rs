//! From scores to tags: the best tag sequence of a sentence, or the n best.

mod lattice;
mod paths;
mod pruning;
#[cfg(test)]
mod tests;

pub(super) use lattice::Lattice;
pub use paths::Path;
pub(super) use paths::{End, best_paths};
pub use pruning::Pruning;

use crate::{Error, Result};

/// A sentence's tags, and for each the lead of its score over the next best.
#[derive(Default)]
pub struct Tagged {
    pub tags: Vec<u32>,
    pub margins: Vec<f64>,
}

/// What is added to the tags' scores: one row for all tokens, or a row for each.
#[derive(Clone, Copy)]
pub struct Bonuses<'a> {
    pub values: &'a [f64],
    pub tag_count: usize,
}

impl<'a> Bonuses<'a> {
    pub(super) fn at(self, token: usize) -> &'a [f64] {
        let row = token * self.tag_count..(token + 1) * self.tag_count;
        self.values.get(row).unwrap_or(self.values)
    }
}

/// The tags that a search may hold for one sentence. They take up to 32 bytes each.
const MAX_SEARCH: usize = 8_000_000;

pub(super) fn check_search(tags: usize, setting: &str) -> Result<()> {
    if tags <= MAX_SEARCH {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "one sentence's search passes the limit of {MAX_SEARCH} tags; lower {setting}"
    )))
}

/// The `(choice, score)` with the highest score. Among equals it is the first.
pub(super) fn top(scores: impl Iterator<Item = (usize, f64)>) -> (usize, f64) {
    scores.fold((0, f64::NEG_INFINITY), |top, other| {
        if other.1 > top.1 { other } else { top }
    })
}
