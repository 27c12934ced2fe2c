//! Kernels on sequences of symbols, which are characters or tokens.

mod pairs;
mod shares;
mod spectrum;
mod subsequence;

pub use shares::position_shares;
pub use spectrum::spectrum;
pub use subsequence::{SubsequenceBatch, SubsequenceRule};

use crate::interner::Interner;
use crate::lists::Lists;

#[derive(Default)]
pub struct Sequences {
    symbols: Interner<u8>,
    ids: Lists<u32>,
}

impl Sequences {
    /// Symbols are equal if their bytes are. None may hold the byte 0xFF.
    pub fn push<'a>(&mut self, symbols: impl Iterator<Item = &'a [u8]>) {
        self.ids
            .push(symbols.map(|symbol| self.symbols.intern(symbol)));
    }

    pub fn push_characters(&mut self, text: &str) {
        self.push(text.split_inclusive(|_| true).map(str::as_bytes));
    }
}
