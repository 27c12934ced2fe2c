//! Trees as sparse vectors of their small fragments. `docs/fragments.md` defines them.
//!
//! A fragment is never spelled out to be counted. It is a [`Piece`] that joins two smaller
//! fragments, so three numbers identify it exactly, whatever its size.
//!
//! [`ngrams`] does the like for texts, with the same weighting.

mod counter;
mod enumeration;
pub mod ngrams;
mod piece;
mod spelling;
mod table;
mod vocabulary;
mod weighting;

pub use counter::Counter;
pub(crate) use enumeration::Enumeration;
pub(crate) use piece::Join;
pub use piece::MAX_DEPTH;
pub use vocabulary::{Counts, TreeSource, Vocabulary};
pub use weighting::{Matrix, Weighting};
