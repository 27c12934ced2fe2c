//! What makes two texts or words the same, for every kernel and tagger.

mod composition;
mod words;

pub use composition::{composed, composed_bytes};
pub use words::{Words, word_spans};
