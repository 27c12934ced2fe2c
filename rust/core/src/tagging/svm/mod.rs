//! The SVM tagger: a polynomial kernel on a token's features, and a beam search over its scores.

mod beam;
mod pair_table;
mod polynomial;
mod quadratic;

pub use beam::{Beam, Decisions};
pub use polynomial::{PolynomialScorer, Support};
pub use quadratic::Quadratic;
