//! The generative tagger: an n-gram model over (word, tag) pairs.

mod ngrams;
mod transducer;
mod trellis;

pub use transducer::{PairCounts, Sizes, Token, Transducer};
