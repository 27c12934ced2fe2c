//! Lists a text's n-grams. Those with one start come from the shortest on, until the visitor
//! answers false: an n-gram that no training text held begins no longer one that some did.

use std::ops::Range;

use crate::text::Words;

pub const MAX_LENGTH: usize = 16;

/// Which n-grams count. A longest length of 0 leaves that kind out.
#[derive(Clone, Copy)]
pub struct Lengths {
    pub max_words: usize,
    pub min_characters: usize,
    pub max_characters: usize,
}

impl Lengths {
    /// Visits each n-gram that begins with the word `first`, with its number of words.
    #[inline(always)]
    pub(super) fn word_ngrams(
        self,
        words: &Words,
        first: usize,
        mut visit: impl FnMut(&[u8], usize) -> bool,
    ) {
        let mut lengths = 1..=self.max_words.min(words.count() - first);
        lengths.all(|length| visit(words.joined(first..first + length).as_bytes(), length));
    }

    /// Visits each n-gram of a padded word but the lone spaces, as its bytes and its characters.
    #[inline(always)]
    pub(super) fn character_ngrams(
        self,
        padded: &str,
        mut visit: impl FnMut(Range<usize>, Range<usize>) -> bool,
    ) {
        for (first, (start, _)) in padded.char_indices().enumerate() {
            let rest = &padded[start..];
            let ends = rest.char_indices().map(|(at, last)| at + last.len_utf8());
            for (length, end) in (1..=self.max_characters).zip(ends) {
                let ngram = &rest.as_bytes()[..end];
                let counts = length >= self.min_characters && ngram != b" ";
                if counts && !visit(start..start + end, first..first + length) {
                    break;
                }
            }
        }
    }
}
