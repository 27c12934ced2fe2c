//! Tagging: features from templates, and the parts of the taggers that run per token.

mod beam;
mod features;
mod lattice;
mod ngrams;
mod pair_table;
mod paths;
mod perceptron;
mod polynomial;
mod quadratic;
mod sentences;
mod transducer;

pub use beam::{Beam, Decisions};
pub use features::{Atom, Encoder, Templates};
use lattice::Lattice;
pub use paths::Path;
pub use perceptron::Perceptron;
pub use polynomial::{PolynomialScorer, Support};
pub use quadratic::Quadratic;
pub use sentences::{Sentences, Transform, View};
pub use transducer::{PairCounts, Token, Transducer};

/// The id of a value or feature that training never saw.
const UNKNOWN: u32 = u32::MAX;

/// The tags that a search may hold for one sentence. They take up to 32 bytes each.
const MAX_SEARCH: usize = 8_000_000;

fn check_search(tags: usize, setting: &str) -> crate::Result<()> {
    if tags <= MAX_SEARCH {
        return Ok(());
    }
    Err(crate::Error::invalid(format!(
        "one sentence's search passes the limit of {MAX_SEARCH} tags; lower {setting}"
    )))
}

/// A sentence's tags, and for each the lead of its score over the next best.
#[derive(Default)]
pub struct Tagged {
    pub tags: Vec<u32>,
    pub margins: Vec<f64>,
}
