//! Kernels on vectors. Dense, sparse and named features all take one path.

mod batch;
mod index;
mod sparse;

pub use batch::{Rule, VectorBatch};
pub(crate) use index::DotIndex;
pub(crate) use sparse::union;
pub use sparse::{Entry, Header, Vectors, add_to, dot_with};
