//! The factor σ(n1, n2) of the kernels that compare words by similarity.
//!
//! Comparable words share a key, so the recurrences need not know of them: a finished Δ vector is
//! multiplied by σ, which is computed once per distinct word of the group.

use hashbrown::HashMap;

use super::groups::Groups;
use crate::kernel::words::WordTable;
use crate::lists::Lists;
use crate::number::Number;

/// What σ needs to know of a node whose key stands for a class of words.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub struct Tag {
    pub label: u32,
    /// None if the node matches its own label only.
    pub word: Option<u32>,
}

#[derive(Default)]
pub struct Smoothing {
    /// By key.
    distinct: Lists<Tag>,
    /// By key: each node's place among its group's distinct tags.
    places: Lists<u32>,
}

impl Smoothing {
    /// `tags` are by the nodes' original numbers, and empty if the rule has no words.
    pub fn new(groups: &Groups, tags: &[Option<Tag>]) -> Option<Self> {
        if tags.is_empty() {
            return None;
        }
        let mut smoothing = Self::default();
        let mut distinct = Vec::new();
        for key in 0..groups.key_count() as u32 {
            let mut seen = HashMap::new();
            let own_tags = groups
                .members(key)
                .iter()
                .filter_map(|&node| tags[node as usize]);
            smoothing.places.push(own_tags.map(|tag| {
                *seen.entry(tag).or_insert_with(|| {
                    distinct.push(tag);
                    distinct.len() as u32 - 1
                })
            }));
            smoothing.distinct.push(distinct.drain(..));
        }
        Some(smoothing)
    }

    #[inline(never)]
    pub fn apply<N: Number>(&self, table: &WordTable, key: u32, own: Tag, values: &mut [N]) {
        let bag = own.word.map(|word| (word, 1.0));
        let affinity = table.affinity(bag.as_slice());
        let factors = self.distinct[key as usize]
            .iter()
            .map(|other| match other.word {
                _ if other.label == own.label => 1.0,
                Some(word) => affinity(word),
                None => 0.0,
            });
        let factors: Vec<_> = factors.map(N::from).collect();
        for (value, &place) in values.iter_mut().zip(&self.places[key as usize]) {
            *value = *value * factors[place as usize];
        }
    }
}
