//! Kernels whose features are few enough to write out. A row then costs the features that two
//! examples share, a scorer is one weight vector per output, and training is linear.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

use super::vector::{DotIndex, Entry, Vectors};
use super::{Batch, Coefficients, Columns, same_kind};
use crate::control::Meter;
use crate::interner::Interner;
use crate::lists::Lists;
use crate::{Control, Result};

/// The most features per symbol or node at which writing them out pays, and fits the memory.
pub const MAX_GROWTH: usize = 40;

/// Decays in this range keep every feature's value, and every norm, well within `f64`.
pub const SAFE_DECAYS: std::ops::RangeInclusive<f64> = 1e-10..=1.0;

/// The prefix of a feature that is one symbol.
pub const EMPTY: u32 = u32::MAX;

/// A feature is a string of symbols: a shorter feature and one more.
#[derive(Default)]
pub struct Dictionary {
    symbols: Interner<u8>,
    features: HashMap<(u32, u32), u32>,
}

/// A mutable dictionary learns what it has not seen; a shared one answers None.
pub trait FeatureIds {
    fn symbol(&mut self, text: &[u8]) -> Option<u32>;
    fn feature(&mut self, prefix: u32, symbol: u32) -> Option<u32>;
}

impl FeatureIds for &mut Dictionary {
    fn symbol(&mut self, text: &[u8]) -> Option<u32> {
        Some(self.symbols.intern(text))
    }

    fn feature(&mut self, prefix: u32, symbol: u32) -> Option<u32> {
        let next = self.features.len() as u32;
        Some(*self.features.entry((prefix, symbol)).or_insert(next))
    }
}

impl FeatureIds for &Dictionary {
    fn symbol(&mut self, text: &[u8]) -> Option<u32> {
        self.symbols.get(text)
    }

    fn feature(&mut self, prefix: u32, symbol: u32) -> Option<u32> {
        self.features.get(&(prefix, symbol)).copied()
    }
}

pub trait WrittenOut: Batch + Sized {
    /// Whether its rule allows it, and these examples have few features.
    fn has_few_features(&self, examples: Range<usize>) -> bool;

    /// Hands `sink` the example's features. A feature's values add up.
    fn expand(
        &self,
        example: usize,
        lookup: impl FeatureIds,
        meter: &mut Meter,
        sink: impl FnMut(u32, f64),
    ) -> Result<()>;

    fn write_out(
        &self,
        examples: Range<usize>,
        control: &Control,
    ) -> Result<Option<(Dictionary, Vectors)>> {
        if !self.has_few_features(examples.clone()) {
            return Ok(None);
        }
        let (mut dictionary, mut vectors) = (Dictionary::default(), Vectors::default());
        let (mut sums, mut meter) = (Sums::default(), control.meter());
        for example in examples {
            self.expand(example, &mut dictionary, &mut meter, |id, value| {
                sums.add(id, value)
            })?;
            vectors.push(&mut sums.entries);
        }
        vectors.unnamed_count = dictionary.features.len();
        Ok(Some((dictionary, vectors)))
    }

    fn explicit_vectors(&self, control: &Control) -> Result<Option<Arc<Vectors>>> {
        let written = self.write_out(0..self.count(), control)?;
        Ok(written.map(|(_, vectors)| Arc::new(vectors)))
    }

    /// A column per example or, with coefficients, per output.
    fn explicit_columns(
        &self,
        examples: Range<usize>,
        coefficients: Option<&Coefficients>,
        control: &Control,
    ) -> Result<Option<Box<dyn Columns>>> {
        let Some((dictionary, vectors)) = self.write_out(examples, control)? else {
            return Ok(None);
        };
        let rows = match coefficients {
            Some(coefficients) => vectors.collapse(coefficients, control)?,
            None => vectors.rows,
        };
        let index = DotIndex::new(&rows, 0..rows.len(), dictionary.features.len());
        Ok(Some(Box::new(ExplicitColumns::<Self> {
            dictionary,
            index,
            kind: PhantomData,
        })))
    }
}

/// Keeps a long example's entries within its distinct features. Emptying `entries` resets it.
#[derive(Default)]
struct Sums {
    entries: Vec<Entry>,
    merged: usize,
}

impl Sums {
    #[inline]
    fn add(&mut self, id: u32, value: f64) {
        if self.entries.is_empty() {
            self.merged = 0;
        }
        self.entries.push((id, value));
        if self.entries.len() > 2 * self.merged + 4096 {
            let mut merged = Vectors::default();
            merged.push(&mut self.entries);
            self.entries.extend(merged.row(0));
            self.merged = self.entries.len();
        }
    }
}

struct ExplicitColumns<B> {
    dictionary: Dictionary,
    index: DotIndex,
    kind: PhantomData<B>,
}

impl<B: WrittenOut> Columns for ExplicitColumns<B> {
    fn width(&self) -> usize {
        self.index.count
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let queries: &B = same_kind(queries)?;
        let (mut vectors, mut sums, mut meter) =
            (Lists::default(), Sums::default(), control.meter());
        for &query in which {
            queries.expand(query, &self.dictionary, &mut meter, |id, value| {
                sums.add(id, value)
            })?;
            vectors.push(sums.entries.drain(..));
        }
        self.index.fill(&vectors, rows, control)
    }
}
