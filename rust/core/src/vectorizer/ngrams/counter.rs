//! Counts in how many texts each n-gram occurs. The threads' counts are merged in the texts'
//! order, so the result does not depend on the threads.

use super::TEXTS_PER_TASK;
use super::listing::Lengths;
use crate::interner::Interner;
use crate::text::Words;
use crate::{Control, Error, Result};

/// Merged before the next are counted, so that few tasks' tables are held at once.
const TASKS_PER_ROUND: usize = 64;
/// The columns of both kinds together are numbered by an `i32`.
const MAX_NGRAMS: usize = 1_000_000_000;

/// The n-grams of one kind, as flat arrays for a model file.
#[derive(Default)]
pub struct Counted {
    pub text: Vec<u8>,
    /// In bytes.
    pub lengths: Vec<u32>,
    /// The number of texts that hold each.
    pub frequencies: Vec<u32>,
}

#[derive(Default)]
struct Tally {
    ngrams: Interner<u8>,
    frequencies: Vec<u32>,
    last_seen_in: Vec<usize>,
}

impl Tally {
    /// `source` numbers the text or the task, which adds to each n-gram only once.
    #[inline(always)]
    fn add(&mut self, ngram: &[u8], source: usize, frequency: u32) {
        let id = self.ngrams.intern(ngram) as usize;
        if id == self.frequencies.len() {
            self.frequencies.push(frequency);
            self.last_seen_in.push(source);
        } else if std::mem::replace(&mut self.last_seen_in[id], source) != source {
            self.frequencies[id] = self.frequencies[id].saturating_add(frequency);
        }
    }

    fn entries(&self) -> impl Iterator<Item = (&[u8], u32)> {
        let frequencies = self.frequencies.iter().enumerate();
        frequencies.map(|(id, &frequency)| (self.ngrams.slice(id), frequency))
    }

    fn pruned(self, min_count: u64) -> Counted {
        let mut counted = Counted::default();
        for (ngram, frequency) in self.entries() {
            if u64::from(frequency) >= min_count {
                counted.text.extend(ngram);
                counted.lengths.push(ngram.len() as u32);
                counted.frequencies.push(frequency);
            }
        }
        counted
    }
}

/// The n-grams of words, and those of characters, that at least `min_count` texts hold.
pub fn count(
    texts: &[&str],
    lengths: Lengths,
    min_count: u64,
    control: &Control,
) -> Result<[Counted; 2]> {
    let (mut wholes, mut task) = (<[Tally; 2]>::default(), 0);
    for round in texts.chunks(TASKS_PER_ROUND * TEXTS_PER_TASK) {
        let tasks = round.chunks(TEXTS_PER_TASK);
        for shares in control.map(tasks, |texts| tallies_of(texts, lengths, control))? {
            control.check()?;
            task += 1;
            for (whole, share) in wholes.iter_mut().zip(&shares) {
                for (ngram, frequency) in share.entries() {
                    whole.add(ngram, task, frequency);
                }
                if whole.frequencies.len() > MAX_NGRAMS {
                    return Err(Error::invalid(
                        "the texts pass the limit of a billion distinct n-grams: use shorter ones",
                    ));
                }
            }
        }
    }
    Ok(wholes.map(|whole| whole.pruned(min_count)))
}

fn tallies_of(texts: &[&str], lengths: Lengths, control: &Control) -> Result<[Tally; 2]> {
    let [mut of_words, mut of_characters] = <[Tally; 2]>::default();
    let (mut words, mut meter) = (Words::default(), control.meter());
    for (number, text) in texts.iter().enumerate() {
        words.read(text);
        for word in 0..words.count() {
            lengths.word_ngrams(&words, word, |ngram, _| {
                of_words.add(ngram, number, 1);
                true
            });
            let padded = words.padded(word);
            lengths.character_ngrams(padded, |bytes, _| {
                of_characters.add(&padded.as_bytes()[bytes], number, 1);
                true
            });
            meter.spend(padded.len())?;
        }
    }
    Ok([of_words, of_characters])
}
