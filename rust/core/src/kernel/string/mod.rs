//! Kernels on sequences of symbols, which are characters or tokens.

mod pairs;
mod shares;
mod spectrum;
mod subsequence;

pub use shares::position_shares;
pub use spectrum::{WordSpectrum, spectrum};
pub use subsequence::{SubsequenceBatch, SubsequenceRule};

use crate::interner::Interner;
use crate::lists::Lists;
use crate::text::{Words, composed, composed_bytes};

#[derive(Default)]
pub struct Sequences {
    symbols: Interner<u8>,
    ids: Lists<u32>,
    words: Words,
}

impl Sequences {
    /// Tokens are equal if their bytes are, in NFC. None may hold the byte 0xFF.
    pub fn push<'a>(&mut self, tokens: impl Iterator<Item = &'a [u8]>) {
        let ids = tokens.map(|token| self.symbols.intern(&composed_bytes(token)));
        self.ids.push(ids);
    }

    pub fn push_characters(&mut self, text: &str) {
        let text = composed(text);
        let characters = text.split_inclusive(|_| true).map(str::as_bytes);
        self.ids
            .push(characters.map(|character| self.symbols.intern(character)));
    }

    pub fn push_words(&mut self, text: &str) {
        self.words.read(text);
        let words = self.words.iter().map(str::as_bytes);
        self.ids.push(words.map(|word| self.symbols.intern(word)));
    }
}
