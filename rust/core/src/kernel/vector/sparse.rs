//! Sparse vectors whose features are known by name.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use crate::dictionary::Dictionary;
use crate::interner::Interner;
use crate::kernel::Coefficients;
use crate::lists::Lists;
use crate::text::composed_bytes;
use crate::{Control, Result};

/// A feature's id among its own `Vectors`, and its value.
pub type Entry = (u32, f64);

/// A matrix's column numbers serve as ids unless they are this many times more than its entries.
const MAX_COLUMNS_PER_ENTRY: usize = 16;

/// Ids are dense and private to one set of vectors; two sets meet through the names. A column of a
/// matrix is named by the byte 0xFF, which no text holds, and its number.
#[derive(Default)]
pub struct Vectors {
    /// Empty where the ids are the numbers of columns.
    pub(crate) names: Interner<u8>,
    pub(crate) unnamed_count: usize,
    /// Sorted by id, without zeros.
    pub(crate) rows: Lists<Entry>,
    dictionary: OnceLock<Dictionary>,
}

/// What a matrix's columns stand for.
#[derive(Clone, Copy)]
pub enum Header<'a> {
    Names(&'a [Vec<u8>]),
    /// Their own numbers, below this width.
    Numbers(usize),
}

fn name_of_column(column: usize) -> Vec<u8> {
    [b"\xff", column.to_string().as_bytes()].concat()
}

fn column_of_name(name: &[u8]) -> Option<u32> {
    str::from_utf8(name.strip_prefix(b"\xff")?)
        .ok()?
        .parse()
        .ok()
}

impl Vectors {
    pub fn from_csr(
        starts: &[usize],
        columns: &[usize],
        values: &[f64],
        header: Header,
        control: &Control,
    ) -> Result<Self> {
        let mut vectors = Self {
            rows: Lists::with_capacity(starts.len(), values.len()),
            ..Self::default()
        };
        if let Header::Numbers(width) = header
            && width <= (MAX_COLUMNS_PER_ENTRY * values.len()).min(u32::MAX as usize)
        {
            vectors.unnamed_count = width;
        }
        let (mut ids, mut entries, mut meter) = (HashMap::new(), Vec::new(), control.meter());
        for bounds in starts.windows(2) {
            let span = bounds[0]..bounds[1];
            let given = columns[span.clone()].iter().zip(&values[span]);
            if vectors.unnamed_count > 0 {
                entries.extend(given.map(|(&column, &value)| (column as u32, value)));
            } else {
                entries.extend(given.map(|(&column, &value)| {
                    let id = ids.entry(column).or_insert_with(|| match header {
                        Header::Names(names) => {
                            vectors.names.intern(&composed_bytes(&names[column]))
                        }
                        Header::Numbers(_) => vectors.names.intern(&name_of_column(column)),
                    });
                    (*id, value)
                }));
            }
            meter.spend(entries.len() + 1)?;
            vectors.push(&mut entries);
        }
        Ok(vectors)
    }

    /// For ids that are the numbers of columns, or that never meet another set's.
    pub(crate) fn unnamed(feature_count: usize) -> Self {
        Self {
            unnamed_count: feature_count,
            ..Self::default()
        }
    }

    /// Each example's vectors end to end.
    pub(crate) fn side_by_side(count: usize, parts: &[Arc<Self>]) -> Self {
        let entries = parts.iter().map(|part| part.rows.items().len()).sum();
        let mut rows = Lists::with_capacity(count, entries);
        for example in 0..count {
            let mut first = 0;
            rows.push(parts.iter().flat_map(|part| {
                let offset = first;
                first += part.feature_count() as u32;
                part.row(example)
                    .iter()
                    .map(move |&(id, value)| (offset + id, value))
            }));
        }
        Self {
            rows,
            ..Self::unnamed(parts.iter().map(|part| part.feature_count()).sum())
        }
    }

    /// Each vector times its factor.
    pub(crate) fn scaled(&self, factor_of: impl Fn(usize) -> f64) -> Self {
        let mut rows = self.rows.clone();
        for example in 0..self.count() {
            let factor = factor_of(example);
            rows.get_mut(example)
                .iter_mut()
                .for_each(|entry| entry.1 *= factor);
        }
        Self {
            rows,
            ..Self::unnamed(self.feature_count())
        }
    }

    /// Adds a vector and empties `entries`. Repeated features are added up.
    pub(crate) fn push(&mut self, entries: &mut Vec<Entry>) {
        if entries.is_sorted_by(|a, b| a.0 < b.0) && entries.iter().all(|entry| entry.1 != 0.0) {
            return self.rows.push(entries.drain(..));
        }
        entries.sort_by_key(|&(id, _)| id);
        let runs = entries.chunk_by(|a, b| a.0 == b.0);
        let sums = runs.map(|run| (run[0].0, run.iter().map(|entry| entry.1).sum()));
        self.rows.push(sums.filter(|&(_, value)| value != 0.0));
        entries.clear();
    }

    pub fn count(&self) -> usize {
        self.rows.len()
    }

    pub fn feature_count(&self) -> usize {
        self.names.len() + self.unnamed_count
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[Entry] {
        &self.rows[row]
    }

    /// Scales each vector to length 1.
    pub(super) fn normalize(&mut self) {
        for row in 0..self.count() {
            let entries = self.rows.get_mut(row);
            // In two steps, so that squares neither overflow nor vanish.
            let largest = entries
                .iter()
                .fold(0.0, |max, entry| entry.1.abs().max(max));
            entries.iter_mut().for_each(|entry| entry.1 /= largest);
            let length = square(entries).sqrt();
            entries.iter_mut().for_each(|entry| entry.1 /= length);
        }
    }

    /// The names again, for those who look many up. Threads may race to build it, but none waits.
    pub(crate) fn dictionary(&self) -> Result<&Dictionary> {
        if let Some(dictionary) = self.dictionary.get() {
            return Ok(dictionary);
        }
        let dictionary = Dictionary::new(self.names.slices().clone())?.expect("distinct names");
        Ok(self.dictionary.get_or_init(|| dictionary))
    }

    /// Our id for a column of a matrix.
    #[inline]
    pub(crate) fn id_of(&self, column: u32) -> Option<u32> {
        match self.unnamed_count {
            0 => self.names.get(&name_of_column(column as usize)),
            count => ((column as usize) < count).then_some(column),
        }
    }

    /// The entries of one of `other`'s vectors in our ids; None for a feature that we lack.
    pub(crate) fn translate(
        &self,
        other: &Self,
        row: usize,
    ) -> impl Iterator<Item = (Option<u32>, f64)> {
        let is_same = std::ptr::eq(self, other);
        let is_ours = |column: &u32| (*column as usize) < self.unnamed_count;
        let name = |id: u32| other.names.slice(id as usize);
        other.row(row).iter().map(move |&(id, value)| {
            let id = match (self.unnamed_count > 0, other.unnamed_count > 0) {
                _ if is_same => Some(id),
                (_, true) => self.id_of(id),
                (true, false) => column_of_name(name(id)).filter(is_ours),
                (false, false) => self.names.get(name(id)),
            };
            (id, value)
        })
    }

    /// One weighted sum of the vectors per output.
    pub(crate) fn collapse(
        &self,
        coefficients: &Coefficients,
        control: &Control,
    ) -> Result<Lists<Entry>> {
        let entries = (0..self.count()).flat_map(|example| {
            let outputs = coefficients.by_example[example].iter();
            outputs.map(move |&(output, coefficient)| (output, (example, coefficient)))
        });
        let by_output = Lists::bucket(coefficients.outputs, entries);
        let (mut sums, mut weights) = (Lists::default(), vec![0.0; self.feature_count()]);
        let mut meter = control.meter();
        for output in 0..coefficients.outputs {
            meter.spend(weights.len())?;
            for &(example, coefficient) in &by_output[output] {
                add_to(&mut weights, coefficient, self.row(example));
                meter.spend(self.row(example).len())?;
            }
            let taken = (0..).zip(weights.iter_mut().map(std::mem::take));
            sums.push(taken.filter(|&(_, weight)| weight != 0.0));
        }
        Ok(sums)
    }
}

#[inline]
pub fn dot_with(dense: &[f64], entries: &[Entry]) -> f64 {
    // Four sums, so that additions do not wait for each other.
    let term = |&(id, value): &Entry| dense[id as usize] * value;
    let (chunks, rest) = entries.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for chunk in chunks {
        (0..4).for_each(|lane| sums[lane] += term(&chunk[lane]));
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3]) + rest.iter().map(term).sum::<f64>()
}

#[inline]
pub fn add_to(dense: &mut [f64], factor: f64, entries: &[Entry]) {
    for &(id, value) in entries {
        dense[id as usize] += factor * value;
    }
}

pub(super) fn square(entries: &[Entry]) -> f64 {
    entries
        .iter()
        .fold(0.0, |sum, (_, value)| sum + value * value)
}

pub(super) fn squared_distance(a: &[Entry], b: &[Entry]) -> f64 {
    sum_over_union(a, b, |x, z| (x - z) * (x - z))
}

/// Sums `term(a_f, b_f)` over the features of either of two sorted vectors.
pub(super) fn sum_over_union(a: &[Entry], b: &[Entry], term: impl Fn(f64, f64) -> f64) -> f64 {
    let pairs = union(a.iter().copied(), b.iter().copied());
    pairs.fold(0.0, |sum, (_, x, z)| sum + term(x, z))
}

/// Each feature of either of two sorted vectors, with its value in both.
#[inline]
pub(crate) fn union(
    a: impl Iterator<Item = Entry>,
    b: impl Iterator<Item = Entry>,
) -> impl Iterator<Item = (u32, f64, f64)> {
    let (mut a, mut b) = (a.peekable(), b.peekable());
    std::iter::from_fn(move || {
        let id = a
            .peek()
            .into_iter()
            .chain(b.peek())
            .map(|entry| entry.0)
            .min()?;
        let value = |entry: Option<Entry>| entry.map_or(0.0, |(_, value)| value);
        let is_next = |entry: &Entry| entry.0 == id;
        Some((id, value(a.next_if(is_next)), value(b.next_if(is_next))))
    })
}
