//! Tagging: features from templates, and the two kinds of tagger that run per token.

mod beam;
mod features;
mod lattice;
mod pair_table;
mod perceptron;
mod polynomial;
mod quadratic;
mod sentences;

pub use beam::{Beam, Decisions};
pub use features::{Atom, Encoder, Templates};
pub use lattice::Lattice;
pub use perceptron::Perceptron;
pub use polynomial::{PolynomialScorer, Support};
pub use quadratic::Quadratic;
pub use sentences::{Sentences, Transform, View};

/// The id of a value or feature that training never saw.
const UNKNOWN: u32 = u32::MAX;

/// A sentence's tags, and for each the lead of its score over the next best.
#[derive(Default)]
pub struct Tagged {
    pub tags: Vec<u32>,
    pub margins: Vec<f64>,
}
