//! Named lists of words and phrases, and where a sentence holds their members.

use std::ops::Range;

use hashbrown::HashMap;

use super::features::{Sentences, Transform};
use super::tokeniser::is_space;
use crate::interner::Interner;
use crate::text::composed;

/// A trie over words. Node `n` is the word with the id `n` alone; longer phrases come after those.
pub struct Phrases {
    words: Interner<u8>,
    /// By node and next word.
    children: HashMap<(u32, u32), u32>,
    /// By node, the list that has its phrase.
    lists: Vec<Option<u32>>,
    /// By list, its name after each of [`PLACES`].
    marks: Vec<[String; 6]>,
}

/// As IOBES tags. A longer phrase is better evidence, so those of two words are marked apart.
const PLACES: [&str; 6] = ["S", "B2", "E2", "B", "I", "E"];

impl Phrases {
    /// Members are in lower case. Of two lists that have one, the earlier wins.
    pub fn new(lists: &[(String, Vec<String>)]) -> Self {
        let (mut words, mut members) = (Interner::default(), Vec::new());
        for (list, (_, phrases)) in (0..).zip(lists) {
            for phrase in phrases.iter().map(|phrase| composed(phrase)) {
                let parts = phrase.split(is_space).filter(|word| !word.is_empty());
                let ids = parts.map(|word| words.intern(word.as_bytes()));
                members.push((list, Vec::from_iter(ids)));
            }
        }
        let (mut children, mut owners) = (HashMap::new(), vec![None; words.len()]);
        for (list, ids) in members {
            let last = ids.into_iter().reduce(|node, word| {
                *children.entry((node, word)).or_insert_with(|| {
                    owners.push(None);
                    owners.len() as u32 - 1
                })
            });
            if let Some(node) = last {
                owners[node as usize].get_or_insert(list);
            }
        }
        let marks = |(name, _): &(String, _)| PLACES.map(|place| format!("{place} {name}"));
        Self {
            words,
            children,
            lists: owners,
            marks: lists.iter().map(marks).collect(),
        }
    }

    /// The list and the words of each member, from left to right and the longest first.
    pub fn find(&self, lower: &[impl AsRef<str>]) -> Vec<(usize, Range<usize>)> {
        let id_of = |word: &str| self.words.get(word.as_bytes());
        let ids = Vec::from_iter(lower.iter().map(|word| id_of(word.as_ref())));
        let (mut found, mut start) = (Vec::with_capacity(ids.len()), 0);
        while start < ids.len() {
            let (mut node, mut end, mut longest) = (ids[start], start + 1, None);
            while let Some(reached) = node {
                if let Some(list) = self.lists[reached as usize] {
                    longest = Some((list as usize, start..end));
                }
                let next = ids.get(end).copied().flatten();
                node = next.and_then(|word| self.children.get(&(reached, word)).copied());
                end += 1;
            }
            start = longest.as_ref().map_or(start + 1, |(_, words)| words.end);
            found.extend(longest);
        }
        found
    }

    /// Each word's list and its place in the phrase; empty for a word on no list.
    fn marks(&self, lower: &[String]) -> Vec<&str> {
        let mut cells = vec![""; lower.len()];
        for (list, words) in self.find(lower) {
            let [single, first_of_two, last_of_two, first, inner, last] = &self.marks[list];
            match &mut cells[words] {
                [only] => *only = single,
                [a, z] => (*a, *z) = (first_of_two, last_of_two),
                [a, between @ .., z] => {
                    between.fill(inner);
                    (*a, *z) = (first, last);
                }
                [] => {}
            }
        }
        cells
    }
}

/// The sentences with one more column for each entry of `columns`. Where an entry has several sets
/// of lists, the sentences take them in turn.
pub fn with_phrase_columns(sentences: &Sentences, columns: &[Vec<&Phrases>]) -> Sentences {
    let mut extended = Sentences::new(sentences.width() + columns.len());
    let mut lower = Vec::new();
    for sentence in 0..sentences.count() {
        let tokens = sentences.tokens(sentence);
        lower.resize(lower.len().max(tokens.len()), String::new());
        for (token, word) in tokens.clone().zip(&mut lower) {
            Transform::Lower.write(sentences.cell(token, 0), word);
        }
        let marks = Vec::from_iter(columns.iter().map(|turns| match turns.len() {
            0 => vec![""; tokens.len()],
            count => turns[sentence % count].marks(&lower[..tokens.len()]),
        }));
        for (at, token) in tokens.enumerate() {
            let cells = sentences.cells(token);
            for cell in cells.chain(marks.iter().map(|column| column[at])) {
                extended.push_cell(cell);
            }
        }
        extended.end_sentence();
    }
    extended
}
