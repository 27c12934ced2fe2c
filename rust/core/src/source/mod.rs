//! Programs as normalised syntax trees. `docs/source-code.md` defines them.
//!
//! A parser's nodes become a [`Syntax`] for each file, and those become the [`Nodes`] that an index
//! keeps. If any tree changes, raise `NORMALISATION` in `grammars.py`: kept indices go by it.

mod brackets;
mod contexts;
mod decoding;
mod features;
mod grammar;
mod imports;
mod lexemes;
mod literals;
mod matches;
mod names;
mod nodes;
mod parsed;
mod parts;
mod preprocessor;
mod rewritten;
mod syntax;
mod tokens;
mod units;

pub use decoding::decoded;
pub use features::FeatureTable;
pub use grammar::{Grammar, Language};
pub use matches::Match;
pub use nodes::Nodes;
pub use parts::{Parts, Windows};
pub use syntax::Syntax;
pub use units::Unit;
