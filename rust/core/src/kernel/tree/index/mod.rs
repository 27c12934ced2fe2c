//! The quick path to rows and scores: `build` prepares a block of trees once, and `sweep` runs each
//! query against it.

mod build;
mod exceptions;
mod memo;
mod readout;
mod roots;
mod sinks;
mod sparse_weights;
mod sweep;

pub use build::Index;
pub use readout::scatter;
pub use sinks::{OutputBuffers, Outputs, RowSum};
pub use sweep::{Sweep, SweptQuery};
