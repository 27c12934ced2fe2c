//! What makes two texts or words the same, for every kernel and tagger.

mod composition;
pub(crate) mod conventions;
mod marks;
mod texts;
mod words;

pub(crate) use composition::origins;
pub use composition::{composed, composed_bytes};
pub use marks::{Mark, without_tags};
pub use texts::Texts;
pub use words::{Words, word_spans};
