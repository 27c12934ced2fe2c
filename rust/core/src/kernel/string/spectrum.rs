//! The spectrum kernel (Leslie et al. 2002): the linear kernel on counts of n-grams.

use std::ops::RangeInclusive;

use super::Sequences;
use crate::interner::Interner;
use crate::kernel::vector::{Counts, Rule, Source, VectorBatch, Vectors, Visit};
use crate::text::{Texts, Words};
use crate::{Control, Error, Result};

/// An n-gram's name is its text, so very many long ones would fill the memory.
const MAX_NAME_BYTES: f64 = 1e9;

/// Follows each symbol in an n-gram's name.
const END: u8 = 0xFF;

pub fn spectrum(
    sequences: &Sequences,
    lengths: RangeInclusive<usize>,
    normalize: bool,
    numbers: Vec<usize>,
    control: &Control,
) -> Result<VectorBatch> {
    let vectors = count_ngrams(sequences, &lengths, &numbers, control)?;
    Ok(VectorBatch::new(
        Rule::Linear { normalize },
        vectors,
        None,
        numbers,
    ))
}

fn count_ngrams(
    sequences: &Sequences,
    lengths: &RangeInclusive<usize>,
    numbers: &[usize],
    control: &Control,
) -> Result<Vectors> {
    let mut vectors = Vectors::default();
    let (mut text, mut starts, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    let (mut meter, mut name_bytes) = (control.meter(), 0);
    for (example, number) in numbers.iter().enumerate() {
        text.clear();
        starts.clear();
        starts.push(0);
        for &id in &sequences.ids[example] {
            text.extend_from_slice(sequences.symbols.slice(id as usize));
            text.push(END);
            starts.push(text.len());
        }

        for length in fitting_lengths(lengths, &starts, *number)? {
            for bounds in starts.windows(length + 1) {
                let name = &text[bounds[0]..bounds[length]];
                let known = vectors.names.len();
                entries.push((vectors.names.intern(name), 1.0));
                name_bytes += (vectors.names.len() - known) * name.len();
                if name_bytes as f64 > MAX_NAME_BYTES {
                    return Err(Error::invalid(format!(
                        "the distinct n-grams up to example {number} pass the limit of 1 GB; \
                         choose a smaller length"
                    )));
                }
                meter.spend(name.len())?;
            }
        }
        vectors.push(&mut entries);
    }
    Ok(vectors)
}

/// Those that an example has, whose symbols have these bounds. Refuses it if it has too many.
fn fitting_lengths(
    lengths: &RangeInclusive<usize>,
    starts: &[usize],
    number: usize,
) -> Result<RangeInclusive<usize>> {
    let count = starts.len() - 1;
    let lengths = *lengths.start()..=count.min(*lengths.end());
    let symbols = lengths.clone().map(|n| n as f64 * (count - n + 1) as f64);
    if symbols.sum::<f64>() * starts[count] as f64 > MAX_NAME_BYTES * count as f64 {
        return Err(Error::invalid(format!(
            "example {number}: its n-grams pass the limit of 1 GB; choose a smaller length"
        )));
    }
    Ok(lengths)
}

/// Texts that stand for the counts of their runs of words.
pub struct WordSpectrum {
    pub texts: Texts,
    pub lengths: RangeInclusive<usize>,
}

impl Source for WordSpectrum {
    fn width(&self) -> Option<usize> {
        None
    }

    fn write(&self, which: &[usize], numbers: &[usize], control: &Control) -> Result<Vectors> {
        let (mut sequences, mut meter) = (Sequences::default(), control.meter());
        for text in which.iter().map(|&at| self.texts.get(at)) {
            sequences.push_words(text);
            meter.spend(text.len())?;
        }
        let numbers = Vec::from_iter(which.iter().map(|&at| numbers[at]));
        count_ngrams(&sequences, &self.lengths, &numbers, control)
    }

    fn look_up(
        &self,
        which: &[usize],
        numbers: &[usize],
        known: &Vectors,
        visit: Visit,
        control: &Control,
    ) -> Result<()> {
        let (mut words, mut meter) = (Words::default(), control.meter());
        let (mut names, mut found, mut entries) = (Vec::new(), Vec::new(), Vec::new());
        let (dictionary, mut counts) = (known.dictionary()?, Counts::new(known.feature_count()));
        // An n-gram that has no weight still adds to the vector's length.
        let (mut unknown, mut unknown_counts) = (Interner::with_capacity(24), Vec::new());
        for &example in which {
            words.read(self.texts.get(example));
            let (line, starts) = words.line();
            names.clear();
            names.extend(
                line[1..]
                    .iter()
                    .map(|&byte| if byte == b' ' { END } else { byte }),
            );
            for length in fitting_lengths(&self.lengths, starts, numbers[example])? {
                let span = |first: usize| starts[first]..starts[first + length];
                dictionary.get_all(&names, starts.len() - length, span, |first, id| match id {
                    Some(id) => found.push(id),
                    None => {
                        match unknown_counts.get_mut(unknown.intern(&names[span(first)]) as usize) {
                            Some(count) => *count += 1.0,
                            None => unknown_counts.push(1.0),
                        }
                    }
                });
                meter.spend(names.len() * length)?;
            }
            counts.add(&found);
            entries.extend(counts.drain().map(|(id, count)| (id, f64::from(count))));
            let all = entries
                .iter()
                .map(|entry| entry.1)
                .chain(unknown_counts.drain(..));
            let square = all.map(|count| count * count).sum();
            visit(&entries, square);
            found.clear();
            entries.clear();
            unknown.clear();
        }
        counts.recycle();
        Ok(())
    }
}
