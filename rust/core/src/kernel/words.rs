//! Similarity between words, and which labels of a batch are words.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::simd;

/// A row per word: unit vectors, or the similarities themselves.
pub struct WordTable {
    pub values: Vec<f64>,
    pub width: usize,
    pub is_matrix: bool,
}

impl WordTable {
    fn row(&self, word: u32) -> &[f64] {
        &self.values[word as usize * self.width..][..self.width]
    }

    #[inline]
    pub(crate) fn similarity(&self, word: u32, other: u32) -> f64 {
        match self.is_matrix {
            true => self.row(word)[other as usize],
            false => simd::dot(self.row(other), self.row(word)),
        }
    }

    /// `Σ weight · σ(word, ·)` over the bag, as a function of the other word.
    pub(crate) fn affinity<'a>(&'a self, bag: &'a [(u32, f64)]) -> impl Fn(u32) -> f64 + 'a {
        let mut sum = Vec::new();
        if !self.is_matrix {
            sum.resize(self.width, 0.0);
            for &(word, weight) in bag {
                simd::add_scaled(&mut sum, weight, self.row(word));
            }
        }
        move |other| {
            if self.is_matrix {
                return bag
                    .iter()
                    .map(|&(word, weight)| weight * self.row(word)[other as usize])
                    .sum();
            }
            simd::dot(self.row(other), &sum)
        }
    }
}

pub struct Word {
    /// Its row in the table.
    pub index: u32,
    /// Only words of one class are comparable. Begins with 0xFF, so it equals no label.
    pub class: Box<[u8]>,
}

pub struct Lexicon {
    pub(crate) table: Arc<WordTable>,
    words: HashMap<Box<[u8]>, Word>,
}

impl Lexicon {
    /// From each label that is a known word, with that word's index and group.
    pub fn new(table: Arc<WordTable>, labels: impl Iterator<Item = (String, u32, String)>) -> Self {
        let words = labels.map(|(label, index, group)| {
            let class = [b"\xff", group.as_bytes()].concat().into();
            (label.into_bytes().into(), Word { index, class })
        });
        let words = words.collect();
        Self { table, words }
    }

    pub(crate) fn word(&self, label: &[u8]) -> Option<&Word> {
        self.words.get(label)
    }
}
