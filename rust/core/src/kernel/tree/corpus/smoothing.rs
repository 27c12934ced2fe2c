//! The factor σ of the kernels that compare words by similarity.
//!
//! Comparable words share a key, so the recurrences need not know of them. A finished Δ vector is
//! multiplied by σ, which is computed once for each distinct word of the group.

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
}

impl Smoothing {
    /// `words` go by the numbers that the nodes came with. None if there are none.
    pub fn new(groups: &Groups, words: &[Option<KeyWord>]) -> Option<Self> {
        if words.is_empty() {
            return None;
        }
        let (mut smoothing, mut distinct) = (Self::default(), Vec::new());
        for key in groups.keys() {
            let mut seen = HashMap::new();
            let own = groups
                .nodes(key)
                .iter()
                .filter_map(|&node| words[node as usize]);
            smoothing.word_of_member.push(own.map(|word| {
                *seen.entry(word).or_insert_with(|| {
                    distinct.push(word);
                    distinct.len() as u32 - 1
                })
            }));
            smoothing.words.push(distinct.drain(..));
        }
        Some(smoothing)
    }

    /// Multiplies the vector of a query node with this key and word.
    #[inline(never)]
    pub fn apply<N: Number>(&self, lexicon: &Lexicon, key: Key, word: KeyWord, values: &mut [N]) {
        let bag = word.row.map(|row| (row, 1.0));
        let similarity = lexicon.table.affinity(bag.as_slice());
        let factors = self.words[key.index()].iter().map(|other| match other.row {
            _ if other.label == word.label => 1.0,
            Some(row) => similarity(row),
            None => 0.0,
        });
        let factors = Vec::from_iter(factors.map(N::from));
        for (value, &other) in values.iter_mut().zip(&self.word_of_member[key.index()]) {
            *value = *value * factors[other as usize];
        }
    }
}
