//! Kernels on vectors. Dense, sparse and named features all take one path.

mod batch;
mod index;
mod sparse;
mod text;

pub use batch::{Rule, VectorBatch};
pub(crate) use index::DotIndex;
pub use sparse::{Entry, Vectors, add_to, dot_with};
pub(crate) use sparse::{square, squared_distance, union};
pub use text::parse_vector;
