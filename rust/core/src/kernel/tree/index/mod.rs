//! The quick path to rows and scores: `build` prepares a block of trees once, and `sweep` runs each
//! query against it.

mod build;
mod exceptions;
mod memo;
mod readout;
mod roots;
mod sweep;

pub use build::Index;
pub use readout::scatter;
pub use sweep::{Sweep, SweptQuery};
