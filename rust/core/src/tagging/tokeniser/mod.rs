//! From text as people type it to tokens like those of the training data.
//!
//! A *word* is what white space separates. `cuts` splits one into tokens. Then each token gets its
//! usual case, and marks that the training data lacks are left out.

mod characters;
mod cuts;

use std::borrow::Cow;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use characters::is_abbreviation;
pub(super) use characters::is_space;
pub use characters::{inner_marks, is_mark, is_unspaced, joints};

use super::features::Sentences;
use crate::text::{Texts, composed, origins};
use crate::{Control, Result};

/// What a token is in a script without spaces.
#[derive(Clone, Copy)]
pub enum Unspaced {
    Runs,
    Words,
    Characters,
}

/// How the training data was tokenised.
pub struct Habits {
    /// The most common first. Without words and marks, every token stays as it was typed.
    pub words: Vec<String>,
    pub marks: Vec<String>,
    pub final_marks: Vec<String>,
    /// The token before a mark, and the mark.
    pub slot_marks: Vec<(String, String)>,
    pub inner_marks: Vec<char>,
    pub is_cased: bool,
    pub unspaced: Unspaced,
    /// As [`joints`] gives them.
    pub joints: Vec<[char; 2]>,
    pub prefixes: Vec<String>,
    pub suffixes: Vec<String>,
}

pub struct Tokeniser {
    words: HashSet<String>,
    by_lower: HashMap<String, String>,
    /// No text of more bytes is a known word, in any case.
    longest: usize,
    marks: HashSet<String>,
    final_marks: HashSet<String>,
    /// By mark, the tokens that it follows.
    slot_marks: HashMap<String, HashSet<String>>,
    inner_marks: Vec<char>,
    is_cased: bool,
    unspaced: Unspaced,
    joints: HashSet<[char; 2]>,
    prefixes: HashSet<String>,
    suffixes: HashSet<String>,
}

/// A token, the word that it came from, and its characters within that word.
pub struct Piece<'a> {
    pub text: Cow<'a, str>,
    pub word: usize,
    pub characters: Range<usize>,
}

impl Tokeniser {
    pub fn new(habits: Habits) -> Self {
        let words = Vec::from_iter(habits.words.iter().map(|word| composed(word).into_owned()));
        let with_lower = |word: &String| (word.to_lowercase(), word.clone());
        let mut slot_marks = HashMap::<_, HashSet<_>>::new();
        for (before, mark) in habits.slot_marks {
            slot_marks.entry(mark).or_default().insert(before);
        }
        Self {
            by_lower: words.iter().rev().map(with_lower).collect(),
            longest: 4 * words.iter().map(String::len).max().unwrap_or(0),
            words: HashSet::from_iter(words),
            marks: HashSet::from_iter(habits.marks),
            final_marks: HashSet::from_iter(habits.final_marks),
            slot_marks,
            inner_marks: habits.inner_marks,
            is_cased: habits.is_cased,
            unspaced: habits.unspaced,
            joints: HashSet::from_iter(habits.joints),
            prefixes: HashSet::from_iter(habits.prefixes),
            suffixes: HashSet::from_iter(habits.suffixes),
        }
    }

    /// Whether training had this word, in any case.
    pub fn knows(&self, word: &str) -> bool {
        word.len() <= self.longest
            && (self.words.contains(word) || self.by_lower.contains_key(&word.to_lowercase()))
    }

    fn is_plain(&self) -> bool {
        self.words.is_empty() && self.marks.is_empty()
    }

    /// The texts' tokens, and where each starts and stops among the characters as they were typed.
    pub fn read(&self, texts: &Texts, control: &Control) -> Result<(Sentences, Vec<[usize; 2]>)> {
        let (mut sentences, mut offsets) = (Sentences::new(1), Vec::new());
        let (mut starts, mut meter) = (Vec::new(), control.meter());
        for typed in (0..texts.count()).map(|text| texts.get(text)) {
            meter.spend(16 * typed.len())?;
            let text = composed(typed);
            let (mut words, mut start) = (Vec::new(), 0);
            starts.clear();
            for word in text.split(is_space) {
                if !word.is_empty() {
                    words.push(word);
                    starts.push(start);
                }
                start += word.chars().count() + 1;
            }
            let origins = (text != typed).then(|| origins(typed));
            for piece in self.pieces(&words, true) {
                let start = starts[piece.word] + piece.characters.start;
                let end = start + piece.characters.len();
                sentences.push_cell(&piece.text);
                offsets.push(match &origins {
                    Some(origins) => [origins[start].start, origins[end - 1].end],
                    None => [start, end],
                });
            }
            sentences.end_sentence();
        }
        Ok((sentences, offsets))
    }

    /// The words are in NFC. Unless `is_text`, they were given as tokens.
    pub fn pieces<'a>(&'a self, words: &[&'a str], is_text: bool) -> Vec<Piece<'a>> {
        let has = |case: fn(char) -> bool| words.iter().any(|word| word.contains(case));
        let has_case = self.is_cased && has(char::is_lowercase) == has(char::is_uppercase);
        let (mut pieces, mut tokens) = (Vec::with_capacity(words.len()), Vec::new());
        for (number, &word) in words.iter().enumerate() {
            let mut start = 0;
            let mut push = |text: Cow<'a, str>, typed: &str| {
                let characters = start..start + typed.chars().count();
                start = characters.end;
                pieces.push(Piece {
                    text,
                    word: number,
                    characters,
                });
            };
            let keeps_case = has_case && number > 0;
            if word.is_empty() || self.words.contains(word) {
                push(word.into(), word);
            } else if word.contains('’') && !self.knows(word) {
                let (plain, mut tokens) = (word.replace('’', "'"), Vec::new());
                self.cut(&plain, is_text, &mut tokens);
                for token in tokens {
                    push(self.usual(token, keeps_case).into_owned().into(), token);
                }
            } else {
                self.cut(word, is_text, &mut tokens);
                for token in tokens.drain(..) {
                    push(self.usual(token, keeps_case), token);
                }
            }
        }
        if !self.is_plain() {
            self.drop_unusual_marks(&mut pieces);
        }
        pieces
    }

    fn usual<'a>(&'a self, token: &'a str, keeps_case: bool) -> Cow<'a, str> {
        // "p.m." may be "pm".
        let lacks_points = is_abbreviation(token) && !self.knows(token);
        if !lacks_points && (keeps_case || self.words.contains(token)) {
            return token.into();
        }
        let lower = token.to_lowercase();
        let known = match lacks_points {
            true => self.by_lower.get(&lower.replace('.', "")),
            false => self.by_lower.get(&lower),
        };
        match known {
            Some(word) => word.into(),
            None if self.is_cased => token.into(),
            None => lower.into(),
        }
    }

    /// Unless there is nothing else.
    fn drop_unusual_marks(&self, pieces: &mut Vec<Piece>) {
        let Some(last_word) = pieces.iter().rposition(|piece| !is_mark(&piece.text)) else {
            return;
        };
        let mut kept = 0;
        for at in 0..pieces.len() {
            let token = &*pieces[at].text;
            let usual = match at < last_word {
                true => &self.marks,
                false => &self.final_marks,
            };
            let follows = |tokens: &HashSet<String>| {
                let before = pieces[..kept].last().map_or("", |piece| &piece.text);
                tokens.contains(&before.to_lowercase())
            };
            if !is_mark(token)
                || usual.contains(token)
                || self.slot_marks.get(token).is_some_and(follows)
            {
                pieces.swap(kept, at);
                kept += 1;
            }
        }
        pieces.truncate(kept);
    }
}
