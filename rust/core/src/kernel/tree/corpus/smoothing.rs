//! The factor σ of the kernels that compare words by similarity.
//!
//! Comparable words share a key, so the recurrences need not know of them. A finished Δ vector is
//! multiplied by σ, which is computed once for each distinct word of the group.
//! A corpus also keeps the similarities of its own words, since most come up in many queries.

use std::sync::OnceLock;

use hashbrown::HashMap;

use super::groups::Groups;
use super::keys::KeyWord;
use crate::kernel::tree::ids::Key;
use crate::kernel::words::Lexicon;
use crate::lists::Lists;
use crate::number::Number;

#[derive(Default)]
pub struct Smoothing {
    /// By key, the distinct words of its group.
    words: Lists<KeyWord>,
    /// By key, which of those each member has.
    word_of_member: Lists<u32>,
    /// Where a word is among those of its key, and which block has its similarities.
    kept: HashMap<(Key, KeyWord), (usize, usize)>,
    /// Each has a row of σ for a few words of one key, and is filled when first needed.
    blocks: Vec<OnceLock<Vec<f64>>>,
}

/// The other words' vectors come from memory once for this many.
const WORDS_PER_BLOCK: usize = 30;

/// Rows of σ for words of the queries at hand, which the corpus does not keep.
pub type Guests = HashMap<(Key, KeyWord), Vec<f64>>;

/// Enough for a task's queries if they are sentences. Further words are computed one by one.
const MAX_GUESTS: usize = 256;

impl Smoothing {
    /// `words` go by the numbers that the nodes came with. None if there are none.
    /// It keeps up to `max_kept` similarities.
    pub fn new(groups: &Groups, words: &[Option<KeyWord>], max_kept: usize) -> Option<Self> {
        if words.is_empty() {
            return None;
        }
        let (mut smoothing, mut distinct) = (Self::default(), Vec::new());
        for key in groups.keys() {
            let mut seen = HashMap::new();
            let known_words = groups
                .nodes(key)
                .iter()
                .filter_map(|&node| words[node as usize]);
            smoothing.word_of_member.push(known_words.map(|word| {
                *seen.entry(word).or_insert_with(|| {
                    distinct.push(word);
                    distinct.len() as u32 - 1
                })
            }));
            smoothing.words.push(distinct.drain(..));
        }
        if max_kept > 0 {
            smoothing.plan_blocks(groups, max_kept);
        }
        Some(smoothing)
    }

    /// Where not all fit, the earliest words of each key do, which tend to be the frequent ones.
    fn plan_blocks(&mut self, groups: &Groups, max_kept: usize) {
        let all: usize = groups
            .keys()
            .map(|key| self.words[key.index()].len().pow(2))
            .sum();
        let share = (max_kept as f64 / all as f64).min(1.0);
        for key in groups.keys() {
            let words = &self.words[key.index()];
            for (place, &word) in words
                .iter()
                .enumerate()
                .take((share * words.len() as f64) as usize)
            {
                if place % WORDS_PER_BLOCK == 0 {
                    self.blocks.push(OnceLock::new());
                }
                self.kept
                    .insert((key, word), (place, self.blocks.len() - 1));
            }
        }
    }

    /// The similarities of these queries' words that it does not keep, computed together.
    pub fn guests(&self, lexicon: &Lexicon, words: impl Iterator<Item = (Key, KeyWord)>) -> Guests {
        let mut by_key: HashMap<Key, Vec<KeyWord>> = HashMap::new();
        let unkept = words.filter(|word| !self.kept.contains_key(word));
        for (key, word) in unkept.take(MAX_GUESTS) {
            let words = by_key.entry(key).or_default();
            if !words.contains(&word) {
                words.push(word);
            }
        }
        let mut guests = Guests::default();
        for (key, words) in by_key {
            let others = &self.words[key.index()];
            let values = similarities(lexicon, &words, others);
            let rows = values.chunks(others.len().max(1)).map(<[f64]>::to_vec);
            guests.extend(words.into_iter().map(|word| (key, word)).zip(rows));
        }
        guests
    }

    /// Multiplies the vector of a query node with this key and word.
    #[inline(never)]
    pub fn apply<N: Number>(
        &self,
        lexicon: &Lexicon,
        (key, word): (Key, KeyWord),
        guests: &Guests,
        values: &mut [N],
    ) {
        let others = &self.words[key.index()];
        let factors = match (self.kept.get(&(key, word)), guests.get(&(key, word))) {
            (None, None) => &similarities(lexicon, &[word], others)[..],
            (None, Some(row)) => row,
            (Some(&(place, block)), _) => {
                let (block, row) = (&self.blocks[block], place % WORDS_PER_BLOCK);
                // Filled before it is locked, so that no thread waits and no fork finds it locked.
                if block.get().is_none() {
                    let block_words =
                        &others[place - row..others.len().min(place - row + WORDS_PER_BLOCK)];
                    let _ = block.set(similarities(lexicon, block_words, others));
                }
                &block.get().expect("it has been set")[row * others.len()..]
            }
        };
        for (value, &other) in values.iter_mut().zip(&self.word_of_member[key.index()]) {
            *value = *value * N::from(factors[other as usize]);
        }
    }
}

/// A row for each of the words, with a column for each of the others.
fn similarities(lexicon: &Lexicon, words: &[KeyWord], others: &[KeyWord]) -> Vec<f64> {
    let entries = Vec::from_iter(words.iter().map(|word| word.row.map(|row| (row, 1.0))));
    let bags = Vec::from_iter(entries.iter().map(Option::as_slice));
    // A word without a vector borrows the first, and is set right below.
    let rows = Vec::from_iter(others.iter().map(|other| other.row.unwrap_or(0)));
    let mut values = lexicon.table.affinities(&bags, &rows);
    for (word, row) in words.iter().zip(values.chunks_mut(others.len().max(1))) {
        for (other, value) in others.iter().zip(row) {
            if other.label == word.label || other.row.is_none() {
                *value = f64::from(other.label == word.label);
            }
        }
    }
    values
}
