//! From tokens to feature ids.
//!
//! The template "the previous word, lower-cased, and this word's shape" is a conjunction of two
//! *atoms*. Each atom reads a *view* (a column and its transforms) of a token near the current one.
//! A feature is a template together with the values that it found.

mod encoder;
mod sentences;
mod templates;
mod views;

pub use encoder::Encoder;
pub use sentences::Sentences;
pub(super) use templates::Values;
pub use templates::{Atom, Templates};
pub use views::{Transform, View};

/// The id of a value or feature that training never saw.
pub(super) const UNKNOWN: u32 = u32::MAX;
