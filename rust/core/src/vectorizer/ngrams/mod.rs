//! Texts as sparse vectors of their n-grams: runs of words, and runs of characters within a word.
//!
//! An n-gram is known by its text, so two never collide. A word has a space on either side, which
//! tells its beginning and its end from its middle.

mod counter;
mod listing;
mod source;
mod vocabulary;

pub use counter::{Counted, count};
pub use listing::{Lengths, MAX_LENGTH};
pub use source::NgramTexts;
pub use vocabulary::{Occurrence, Vocabulary};

const TEXTS_PER_TASK: usize = 256;
