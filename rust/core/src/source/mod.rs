//! Programs as normalised syntax trees. `docs/source-code.md` defines them.
//!
//! A parser's nodes become a [`Syntax`] for each file, and those become the [`Nodes`] that an index
//! keeps. Saved indices hold these labels, so none may change.

mod contexts;
mod grammar;
mod literals;
mod matches;
mod names;
mod nodes;
mod syntax;
mod units;

pub use grammar::{Grammar, Language, Parsed};
pub use matches::Match;
pub use nodes::Nodes;
pub use syntax::Syntax;
pub use units::Unit;
