//! The n-grams that were counted, ready to turn any text into a vector.
//!
//! The columns of words come first, and then those of characters. A text has far more of the
//! second kind, so each kind is scaled to the same length.

use std::ops::Range;

use super::TEXTS_PER_TASK;
use super::counter::Counted;
use super::listing::Lengths;
use crate::control::Meter;
use crate::interner::Interner;
use crate::lists::Lists;
use crate::text::{Words, word_spans};
use crate::vectorizer::weighting::{Columns, Matrix, Weighting};
use crate::{Control, Error, Result};

/// The n-grams of one kind. Their ids are their columns among that kind's.
struct Kind {
    ngrams: Interner<u8>,
    columns: Columns,
}

impl Kind {
    /// None if the arrays are malformed.
    fn new(counted: &Counted, text_count: u64, weighting: Weighting) -> Option<Self> {
        let (mut texts, mut rest) = (Vec::new(), str::from_utf8(&counted.text).ok()?);
        for &length in &counted.lengths {
            let text;
            (text, rest) = rest.split_at_checked(length as usize)?;
            texts.push(text);
        }
        let is_possible = |&frequency: &u32| (1..=text_count).contains(&frequency.into());
        let frequencies = &counted.frequencies;
        if !rest.is_empty() || frequencies.len() != texts.len() {
            return None;
        }
        let columns = Columns::new(frequencies, text_count, weighting);
        let mut ngrams = Interner::with_capacity(texts.len());
        for &piece in &columns.pieces {
            ngrams.intern(texts[piece as usize].as_bytes());
        }
        let is_sound = ngrams.len() == texts.len() && frequencies.iter().all(is_possible);
        is_sound.then_some(Self { ngrams, columns })
    }

    fn text(&self, column: usize) -> &str {
        str::from_utf8(self.ngrams.slice(column)).expect("checked in new")
    }

    /// Hands `found` the n-gram's column, and answers whether it has one.
    #[inline(always)]
    fn find(&self, ngram: &[u8], found: impl FnOnce(u32)) -> bool {
        self.ngrams.get(ngram).map(found).is_some()
    }
}

pub struct Occurrence {
    pub column: u32,
    /// In characters of the text as it was given.
    pub span: Range<usize>,
}

pub struct Vocabulary {
    lengths: Lengths,
    words: Kind,
    characters: Kind,
    /// By the column of a single word, those of its characters: a known word costs one look-up.
    spellings: Lists<u32>,
}

/// Reusable buffers.
#[derive(Default)]
struct Scratch {
    words: Words,
    of_words: Vec<u32>,
    of_characters: Vec<u32>,
}

impl Vocabulary {
    /// The counts may come from a file.
    pub fn new(
        [words, characters]: &[Counted; 2],
        text_count: u64,
        lengths: Lengths,
        weighting: Weighting,
    ) -> Result<Self> {
        let kind = |counted| {
            Kind::new(counted, text_count, weighting)
                .ok_or_else(|| Error::invalid("its n-grams are malformed"))
        };
        let mut vocabulary = Self {
            lengths,
            words: kind(words)?,
            characters: kind(characters)?,
            spellings: Lists::default(),
        };
        let mut columns = Vec::new();
        for column in 0..vocabulary.words.ngrams.len() {
            let text = vocabulary.words.text(column);
            if !text.contains(' ') {
                vocabulary.spell(&format!(" {text} "), &mut columns);
            }
            vocabulary.spellings.push(columns.drain(..));
        }
        Ok(vocabulary)
    }

    pub fn width(&self) -> usize {
        self.words.ngrams.len() + self.characters.ngrams.len()
    }

    pub fn transform(&self, texts: &[&str], control: &Control) -> Result<Matrix> {
        let parts = control.map(texts.chunks(TEXTS_PER_TASK), |texts| {
            let (mut matrix, mut scratch) = (Matrix::default(), Scratch::default());
            let mut meter = control.meter();
            for text in texts {
                self.find_columns(text, &mut scratch, &mut meter)?;
                self.push_row(&mut scratch, &mut matrix);
            }
            Ok(matrix)
        })?;
        Ok(Matrix::stacked(parts))
    }

    /// Each occurrence of a known n-gram.
    pub fn occurrences(&self, text: &str) -> Vec<Occurrence> {
        let (mut words, spans, mut found) = (Words::default(), word_spans(text), Vec::new());
        words.read(text);
        for (word, whole) in spans.iter().enumerate() {
            self.lengths.word_ngrams(&words, word, |ngram, length| {
                let span = whole.start..spans[word + length - 1].end;
                (self.words).find(ngram, |column| found.push(Occurrence { column, span }))
            });
            let padded = words.padded(word);
            // Composing, or lower case, may have changed the number of its characters.
            let is_aligned = padded.chars().count() == whole.len() + 2;
            let unpadded = |at: usize| whole.start + at.clamp(1, whole.len() + 1) - 1;
            self.lengths.character_ngrams(padded, |ngram, place| {
                let span = match is_aligned {
                    true => unpadded(place.start)..unpadded(place.end),
                    false => whole.clone(),
                };
                self.characters.find(ngram, |column| {
                    let column = column + self.words.ngrams.len() as u32;
                    found.push(Occurrence { column, span });
                })
            });
        }
        found
    }

    /// Words stand as they are. Characters have `…` where their word may go on, or else quotes.
    pub fn name(&self, column: usize) -> String {
        let Some(column) = column.checked_sub(self.words.ngrams.len()) else {
            return self.words.text(column).to_owned();
        };
        let text = self.characters.text(column);
        let (before, after) = match (text.starts_with(' '), text.ends_with(' ')) {
            (true, true) => ("\"", "\""),
            (true, false) => ("", "…"),
            (false, true) => ("…", ""),
            (false, false) => ("…", "…"),
        };
        [before, text.trim_matches(' '), after].concat()
    }

    /// Adds the columns of a padded word's characters.
    fn spell(&self, padded: &str, columns: &mut Vec<u32>) {
        self.lengths.character_ngrams(padded, |ngram, _| {
            self.characters.find(ngram, |column| columns.push(column))
        });
    }

    fn find_columns(&self, text: &str, scratch: &mut Scratch, meter: &mut Meter) -> Result<()> {
        let Scratch {
            words,
            of_words,
            of_characters,
        } = scratch;
        words.read(text);
        of_words.clear();
        of_characters.clear();
        for word in 0..words.count() {
            let shortest = of_words.len();
            self.lengths.word_ngrams(words, word, |ngram, _| {
                self.words.find(ngram, |column| of_words.push(column))
            });
            match of_words.get(shortest) {
                Some(&column) => of_characters.extend(&self.spellings[column as usize]),
                None => self.spell(words.padded(word), of_characters),
            }
            meter.spend(words.padded(word).len())?;
        }
        Ok(())
    }

    fn push_row(&self, scratch: &mut Scratch, matrix: &mut Matrix) {
        let has_both = !scratch.of_words.is_empty() && !scratch.of_characters.is_empty();
        let share = if has_both { 0.5 } else { 1.0 };
        let (words, characters) = (&self.words.columns, &self.characters.columns);
        words.push_entries(&mut scratch.of_words, 0, share, matrix);
        let offset = self.words.ngrams.len();
        characters.push_entries(&mut scratch.of_characters, offset, share, matrix);
        matrix.end_row();
    }
}
