//! Kernels on structured data and the solver that learns with them. `docs/design.md` is the map.

mod control;
mod dictionary;
pub mod drawing;
mod error;
pub mod formats;
mod interner;
pub mod kernel;
mod lists;
mod number;
mod pages;
pub mod pairs;
mod simd;
pub mod solver;
pub mod source;
pub mod tagging;
pub mod text;
pub mod tree;
pub mod vectorizer;

pub use control::Control;
pub use error::{Error, Result, SyntaxError};
pub use simd::instruction_set;
