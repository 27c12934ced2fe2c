//! Similarity between words, and which labels of a batch are words.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::simd;
use crate::text::composed;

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

    /// `Σ weight · σ(word, other)` over each bag: a row per bag, with a column per other word.
    /// The others' vectors come from memory once for all the bags.
    pub(crate) fn affinities(&self, bags: &[&[(u32, f64)]], others: &[u32]) -> Vec<f64> {
        let mut values = vec![0.0; bags.len() * others.len()];
        if self.is_matrix {
            for (bag, row) in bags.iter().zip(values.chunks_mut(others.len().max(1))) {
                for &(word, weight) in *bag {
                    for (value, &other) in row.iter_mut().zip(others) {
                        *value += weight * self.row(word)[other as usize];
                    }
                }
            }
            return values;
        }
        let mut sums = vec![0.0; bags.len() * self.width];
        for (bag, sum) in bags.iter().zip(sums.chunks_mut(self.width.max(1))) {
            for &(word, weight) in *bag {
                simd::add_scaled(sum, weight, self.row(word));
            }
        }
        let mut products = vec![0.0; bags.len()];
        for (column, &other) in others.iter().enumerate() {
            if let Some(&next) = others.get(column + 1) {
                simd::prefetch(self.row(next));
            }
            products.fill(0.0);
            simd::add_products(&mut products, &sums, self.row(other));
            for (bag, &product) in products.iter().enumerate() {
                values[bag * others.len() + column] = product;
            }
        }
        values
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
            (composed(&label).as_bytes().into(), Word { index, class })
        });
        let words = words.collect();
        Self { table, words }
    }

    pub(crate) fn word(&self, label: &[u8]) -> Option<&Word> {
        self.words.get(label)
    }
}
