//! The n-grams that were counted, ready to turn any text into a vector.
//!
//! The columns of words come first, and then those of characters. A text has far more of the
//! second kind, so each kind is scaled to the same length.

use std::ops::Range;

use super::counter::Counted;
use super::listing::Lengths;
use crate::dictionary::{Dictionary, HEAD};
use crate::kernel::vector::{Counts, Entry};
use crate::lists::Lists;
use crate::text::{Words, word_spans};
use crate::vectorizer::weighting::{Columns, Weighting};
use crate::{Control, Error, Result, simd};

/// The n-grams of one kind. Their ids are their columns among that kind's.
struct Kind {
    ngrams: Dictionary,
    columns: Columns,
}

impl Kind {
    fn new(counted: &Counted, text_count: u64, weighting: Weighting) -> Result<Self> {
        let malformed = || Error::invalid("its n-grams are malformed");
        let mut rest = str::from_utf8(&counted.text).map_err(|_| malformed())?;
        let mut texts = Vec::new();
        for &length in &counted.lengths {
            let text;
            (text, rest) = rest
                .split_at_checked(length as usize)
                .ok_or_else(malformed)?;
            texts.push(text);
        }
        let is_possible = |&frequency: &u32| (1..=text_count).contains(&frequency.into());
        let frequencies = &counted.frequencies;
        if !rest.is_empty()
            || frequencies.len() != texts.len()
            || !frequencies.iter().all(is_possible)
        {
            return Err(malformed());
        }
        let columns = Columns::new(frequencies, text_count, weighting);
        let mut by_column = Lists::with_capacity(texts.len(), counted.text.len());
        for &piece in &columns.pieces {
            by_column.push(texts[piece as usize].as_bytes().iter().copied());
        }
        let ngrams = Dictionary::new(by_column)?.ok_or_else(malformed)?;
        Ok(Self { ngrams, columns })
    }

    fn text(&self, column: usize) -> &str {
        str::from_utf8(self.ngrams.string(column)).expect("checked in new")
    }

    /// Hands `found` the n-gram's column, and answers whether it has one.
    #[inline(always)]
    fn find(&self, ngram: &[u8], found: impl FnOnce(u32)) -> bool {
        self.ngrams.get(ngram).map(found).is_some()
    }

    /// Adds an entry for each column, `offset` columns further on, and returns their squares' sum.
    #[inline]
    fn weigh(
        &self,
        counts: impl Iterator<Item = (u32, u32)>,
        offset: usize,
        entries: &mut Vec<Entry>,
    ) -> f64 {
        let start = entries.len();
        entries.extend(counts.map(|(column, count)| {
            (
                offset as u32 + column,
                self.columns.value(column, count.into()),
            )
        }));
        entries[start..].iter().map(|entry| entry.1 * entry.1).sum()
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

impl Vocabulary {
    /// The counts may come from a file.
    pub fn new(
        [words, characters]: &[Counted; 2],
        text_count: u64,
        lengths: Lengths,
        weighting: Weighting,
    ) -> Result<Self> {
        let kind = |counted| Kind::new(counted, text_count, weighting);
        let mut vocabulary = Self {
            lengths,
            words: kind(words)?,
            characters: kind(characters)?,
            spellings: Lists::default(),
        };
        let (mut columns, mut spans) = (Vec::new(), Vec::new());
        for column in 0..vocabulary.words.ngrams.len() {
            let text = vocabulary.words.text(column);
            if !text.contains(' ') {
                let line = format!(" {text} {:HEAD$}", "");
                vocabulary.list_characters(&line[..text.len() + 2], 0, &mut spans);
                vocabulary.spell(line.as_bytes(), &mut spans, &mut columns);
            }
            vocabulary.spellings.push(columns.drain(..));
        }
        Ok(vocabulary)
    }

    pub fn width(&self) -> usize {
        self.words.ngrams.len() + self.characters.ngrams.len()
    }

    /// Visits the entries of each text's vector, which are in no order.
    pub(super) fn vectors<'a>(
        &self,
        texts: impl Iterator<Item = &'a str>,
        control: &Control,
        mut visit: impl FnMut(&mut Vec<Entry>),
    ) -> Result<()> {
        let offset = self.words.ngrams.len();
        let mut counts = Counts::new(offset.max(self.characters.ngrams.len()));
        let (mut words, mut meter) = (Words::default(), control.meter());
        let (mut singles, mut runs, mut spelled) = (Vec::new(), Vec::new(), Vec::new());
        let (mut known_words, mut unknown_words) = (Vec::new(), Vec::new());
        let (mut spans, mut entries) = (Vec::new(), Vec::new());
        for text in texts {
            words.read(text);
            let (line, spaces) = words.line();
            for length in 1..=self.lengths.max_words.min(words.count()) {
                let span = |first: usize| spaces[first] + 1..spaces[first + length];
                let columns = if length == 1 { &mut singles } else { &mut runs };
                let count = spaces.len() - length;
                self.words
                    .ngrams
                    .get_all(line, count, span, |word, column| match column {
                        Some(column) => columns.push(column),
                        None if length == 1 => unknown_words.push(word),
                        None => {}
                    });
                meter.spend(line.len())?;
            }
            if self.lengths.max_words == 0 {
                unknown_words.extend(0..words.count());
            }
            for word in unknown_words.drain(..) {
                self.list_characters(words.padded(word), spaces[word], &mut spans);
                meter.spend(spans.len())?;
                self.spell(line, &mut spans, &mut spelled);
            }
            counts.add(&singles);
            for &column in counts.distinct() {
                simd::prefetch_one(self.spellings[column as usize].as_ptr());
            }
            known_words.extend(counts.drain());
            counts.add(&runs);
            let of_words = self
                .words
                .weigh(known_words.iter().copied(), 0, &mut entries)
                + self.words.weigh(counts.drain(), 0, &mut entries);
            let word_entries = entries.len();

            for (column, count) in known_words.drain(..) {
                let times = if self.characters.columns.binary {
                    1
                } else {
                    count
                };
                (0..times).for_each(|_| spelled.extend(&self.spellings[column as usize]));
            }
            counts.add(&spelled);
            let of_characters = self.characters.weigh(counts.drain(), offset, &mut entries);

            let share = if of_words > 0.0 && of_characters > 0.0 {
                0.5
            } else {
                1.0
            };
            let (first, second) = entries.split_at_mut(word_entries);
            for (entries, square) in [(first, of_words), (second, of_characters)] {
                let scale = (share / square).sqrt();
                entries.iter_mut().for_each(|entry| entry.1 *= scale);
            }
            visit(&mut entries);
            entries.clear();
            for columns in [&mut singles, &mut runs, &mut spelled] {
                columns.clear();
            }
        }
        counts.recycle();
        Ok(())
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
            self.lengths.character_ngrams(padded, |bytes, place| {
                let span = match is_aligned {
                    true => unpadded(place.start)..unpadded(place.end),
                    false => whole.clone(),
                };
                self.characters.find(&padded.as_bytes()[bytes], |column| {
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

    /// Adds the spans of the n-grams of a padded word that starts at this byte of its line.
    fn list_characters(&self, padded: &str, start: usize, spans: &mut Vec<Range<usize>>) {
        self.lengths.character_ngrams(padded, |bytes, _| {
            spans.push(start + bytes.start..start + bytes.end);
            true
        });
    }

    /// Adds the columns of those n-grams of characters, and empties `spans`.
    fn spell(&self, line: &[u8], spans: &mut Vec<Range<usize>>, columns: &mut Vec<u32>) {
        let (ngrams, span) = (&self.characters.ngrams, |at: usize| spans[at].clone());
        ngrams.get_all(line, spans.len(), span, |_, column| columns.extend(column));
        spans.clear();
    }
}
