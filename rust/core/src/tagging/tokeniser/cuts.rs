//! Where one word is cut into tokens. Each step hands its parts, in order, to the next.

use std::iter::once;

use super::characters::{
    clitic_start, comes_off, inner_marks, is_abbreviation, is_alphanumeric, is_combining, is_digit,
    is_unspaced, joints,
};
use super::{Tokeniser, Unspaced};

/// No longer word is sought in text without spaces, and no longer affix.
const LONGEST_MATCH: usize = 24;

/// The parts of a word between some bytes, which ascend. None is empty.
fn parts(word: &str, cuts: impl IntoIterator<Item = usize>) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = cuts.into_iter().chain(once(word.len()));
    ends.map(move |end| &word[std::mem::replace(&mut start, end)..end])
        .filter(|part| !part.is_empty())
}

/// The bytes at which its characters begin, but for the first and for accents.
fn boundaries(word: &str) -> impl DoubleEndedIterator<Item = usize> {
    let starts = word.char_indices();
    starts.filter_map(|(at, character)| (at > 0 && !is_combining(character)).then_some(at))
}

impl Tokeniser {
    /// The tokens make up the whole word.
    pub(super) fn cut<'a>(&self, word: &'a str, is_text: bool, tokens: &mut Vec<&'a str>) {
        if self.marks.contains(word) || self.slot_marks.contains_key(word) {
            return tokens.push(word);
        }
        for run in parts(word, self.script_cuts(word, is_text)) {
            for bare in parts(run, self.edge_cuts(run)) {
                for part in parts(bare, self.joint_cuts(bare)) {
                    for stem in parts(part, self.affix_cuts(part)) {
                        tokens.extend(parts(stem, self.inner_cuts(stem)));
                    }
                }
            }
        }
    }

    /// Around each character of a script without spaces, or around the longest known words.
    fn script_cuts(&self, word: &str, is_text: bool) -> Vec<usize> {
        let by_words = match self.unspaced {
            _ if word.is_ascii() => return Vec::new(),
            Unspaced::Characters => false,
            Unspaced::Words if is_text => true,
            _ => return Vec::new(),
        };
        let (mut cuts, mut start, mut was_unspaced) = (Vec::new(), 0, false);
        while let Some(first) = word[start..].chars().next() {
            let rest = &word[start..];
            let mut ends = boundaries(rest).chain(once(rest.len())).peekable();
            let mut length = *ends.peek().unwrap_or(&rest.len());
            let mut stands_alone = is_unspaced(first);
            if stands_alone && by_words {
                let ends = ends.take(LONGEST_MATCH);
                match ends.filter(|&end| self.knows(&rest[..end])).last() {
                    Some(end) => length = end,
                    // Unknown characters stay together, as one unknown word.
                    None => stands_alone = !is_alphanumeric(first),
                }
            }
            if stands_alone {
                cuts.extend([start, start + length]);
            } else if is_unspaced(first) != was_unspaced {
                cuts.push(start);
            }
            (start, was_unspaced) = (start + length, is_unspaced(first));
        }
        cuts
    }

    /// Takes marks off both edges until a known word is left.
    fn edge_cuts(&self, word: &str) -> Vec<usize> {
        let (mut start, mut end, mut cuts) = (0, word.len(), Vec::new());
        loop {
            let rest = &word[start..end];
            let mut characters = rest.chars();
            let (Some(first), Some(last)) = (characters.next(), characters.next_back()) else {
                break;
            };
            let is_decimal = first == '.' && rest[1..].starts_with(is_digit);
            if comes_off(first) && !is_decimal && !self.knows(rest) {
                start += first.len_utf8();
                cuts.push(start);
            } else if comes_off(last) && !is_abbreviation(rest) && !self.knows(rest) {
                end -= last.len_utf8();
                cuts.push(end);
            } else {
                break;
            }
        }
        cuts.sort_unstable();
        cuts
    }

    fn joint_cuts(&self, word: &str) -> Vec<usize> {
        if self.joints.is_empty() || self.words.contains(word) {
            return Vec::new();
        }
        let learned = joints(word).filter(|(_, kinds)| self.joints.contains(kinds));
        learned.map(|(at, _)| at).collect()
    }

    /// After the longest prefix, and before the longest suffix of the rest.
    fn affix_cuts(&self, word: &str) -> Vec<usize> {
        if self.prefixes.is_empty() && self.suffixes.is_empty() || self.knows(word) {
            return Vec::new();
        }
        let heads = boundaries(word).take(LONGEST_MATCH);
        let prefix = heads
            .filter(|&at| self.prefixes.contains(&word[..at].to_lowercase()))
            .last();
        let tails = boundaries(word).rev().take(LONGEST_MATCH);
        let suffix = tails
            .filter(|&at| Some(at) > prefix && self.suffixes.contains(&word[at..].to_lowercase()))
            .last();
        prefix.into_iter().chain(suffix).collect()
    }

    fn inner_cuts(&self, word: &str) -> Vec<usize> {
        if self.is_plain() || word.chars().all(is_alphanumeric) || self.knows(word) {
            return Vec::new();
        }
        if let Some(start) = clitic_start(word).filter(|&start| self.knows(&word[start..])) {
            return vec![start];
        }
        let around = |(at, mark): (usize, char)| [at, at + mark.len_utf8()];
        let between_marks = parts(word, inner_marks(word).flat_map(around));
        let has_known_parts = between_marks.step_by(2).all(|part| self.knows(part));
        inner_marks(word)
            .filter(|(_, mark)| has_known_parts || !self.inner_marks.contains(mark))
            .flat_map(around)
            .collect()
    }
}
