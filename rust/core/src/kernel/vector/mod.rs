//! Kernels on vectors. Dense, sparse and named features all take one path.

mod batch;
mod bounds;
mod counts;
mod index;
mod source;
mod sparse;
mod weights;

pub use batch::{PendingBatch, Rule, VectorBatch};
pub(crate) use counts::Counts;
pub(crate) use index::DotIndex;
pub use source::{Source, Visit};
pub(crate) use sparse::union;
pub use sparse::{Entry, Header, Vectors, add_to, dot_with};
