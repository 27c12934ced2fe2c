//! Sequences bound to a window kernel, with their rows and scores.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::diagonals::Diagonals;
use super::index::Index;
use super::neighbours::ShortWords;
use super::rows::RawRows;
use super::rule::{Window, WindowRule};
use super::substitutions::Substitutions;
use super::table::Table;
use crate::kernel::{Batch, Coefficients, Columns, expansion, same_kind};
use crate::lists::Lists;
use crate::{Control, Result, simd};

const SEQUENCES_PER_TASK: usize = 64;
/// Past so many symbols, a sequence meets itself through an index.
const LONG: usize = 4000;
/// The tables of a model's outputs may take 256 MB together.
const MAX_TABLE_NUMBERS: usize = 1 << 25;
/// A model with fewer windows than one per so many words is scored by rows.
const WORDS_PER_WINDOW: usize = 1024;
/// Rows cost the square of the windows, and tables their size. Training breaks even at this ratio.
const PAIRS_PER_WORD: f64 = 80_000.0;

enum Examples {
    Sequences(Lists<u8>),
    /// These serve as queries only.
    Substitutions(Substitutions),
}

pub struct WindowBatch {
    pub(super) rule: Arc<WindowRule>,
    examples: Examples,
    /// `1/√K(x, x)` if the kernel is normalised, else 1.
    pub(super) scales: Vec<f64>,
    numbers: Vec<usize>,
    whole_index: OnceLock<Index>,
    short_words: OnceLock<ShortWords>,
}

impl WindowBatch {
    /// `symbols` holds the sequences end to end.
    pub fn new(
        rule: Arc<WindowRule>,
        mut symbols: &[u8],
        lengths: &[usize],
        numbers: Vec<usize>,
        control: &Control,
    ) -> Result<Self> {
        let mut sequences = Lists::with_capacity(lengths.len(), symbols.len());
        for &length in lengths {
            sequences.push(
                symbols
                    .split_off(..length)
                    .expect("they add up")
                    .iter()
                    .copied(),
            );
        }
        Self::scaled(rule, Examples::Sequences(sequences), numbers, control)
    }

    /// Each change is a position of the original and a new symbol for it.
    pub fn of_substitutions(
        rule: Arc<WindowRule>,
        original: Vec<u8>,
        changes: Vec<(usize, u8)>,
        numbers: Vec<usize>,
        control: &Control,
    ) -> Result<Self> {
        let examples = Examples::Substitutions(Substitutions { original, changes });
        Self::scaled(rule, examples, numbers, control)
    }

    fn scaled(
        rule: Arc<WindowRule>,
        examples: Examples,
        numbers: Vec<usize>,
        control: &Control,
    ) -> Result<Self> {
        let mut batch = Self {
            scales: vec![1.0; numbers.len()],
            whole_index: OnceLock::new(),
            short_words: OnceLock::new(),
            rule,
            examples,
            numbers,
        };
        if batch.rule.normalize {
            let scale = |square: f64| {
                if square > 0.0 {
                    square.sqrt().recip()
                } else {
                    0.0
                }
            };
            batch.scales = batch
                .self_kernels(control)?
                .into_iter()
                .map(scale)
                .collect();
        }
        Ok(batch)
    }

    fn self_kernels(&self, control: &Control) -> Result<Vec<f64>> {
        if let Examples::Substitutions(substitutions) = &self.examples {
            return substitutions.self_kernels(&self.rule, control);
        }
        let all = Vec::from_iter(0..self.count());
        let parts = control.map(all.chunks(SEQUENCES_PER_TASK), |examples| {
            let (mut diagonals, mut meter) = (Diagonals::default(), control.meter());
            let each = examples.iter().map(|&example| {
                let symbols = self.symbols(example);
                meter.spend(symbols.len().pow(2) / 32)?;
                match symbols.len() > LONG {
                    true => self.raw_pair(example, example, control),
                    false => Ok(diagonals.self_kernel(&self.rule, symbols)),
                }
            });
            each.collect::<Result<Vec<_>>>()
        })?;
        Ok(parts.concat())
    }

    /// Of a substitution, the original's.
    pub(super) fn symbols(&self, example: usize) -> &[u8] {
        match &self.examples {
            Examples::Sequences(sequences) => &sequences[example],
            Examples::Substitutions(substitutions) => &substitutions.original,
        }
    }

    fn bag(&self, example: usize) -> Vec<Window> {
        let Examples::Substitutions(Substitutions { original, changes }) = &self.examples else {
            return self.rule.bag(self.symbols(example));
        };
        let (mut symbols, (position, symbol)) = (original.clone(), changes[example]);
        symbols[position] = symbol;
        self.rule.bag(&symbols)
    }

    fn raw_pair(&self, first: usize, second: usize, control: &Control) -> Result<f64> {
        let (bag, index) = (self.bag(first), self.index(second..second + 1, control)?);
        let affinities = index.affinities(&self.rule, &bag, &[1.0], control)?;
        Ok(simd::sum_over(&bag, &affinities, |window, affinity| {
            window.weight * affinity
        }))
    }

    fn index(&self, range: Range<usize>, control: &Control) -> Result<Index> {
        Index::new(&self.rule, range.map(|example| self.bag(example)), control)
    }

    pub(super) fn whole_index(&self, control: &Control) -> Result<&Index> {
        // Built before it is locked, so that no thread waits and no fork finds it locked.
        if self.whole_index.get().is_none() {
            let _ = self.whole_index.set(self.index(0..self.count(), control)?);
        }
        Ok(self.whole_index.get().expect("it has been set"))
    }

    pub(super) fn short_words(&self, control: &Control) -> Result<&ShortWords> {
        if self.short_words.get().is_none() {
            let bags = (0..self.count()).map(|example| self.bag(example));
            let _ = self
                .short_words
                .set(ShortWords::new(&self.rule, bags, control)?);
        }
        Ok(self.short_words.get().expect("it has been set"))
    }

    pub(super) fn symbol_count(&self) -> usize {
        (0..self.count())
            .map(|example| self.symbols(example).len())
            .sum()
    }

    pub(super) fn pays_tables(&self, tables: usize) -> bool {
        Table::size(&self.rule).is_some_and(|size| {
            tables * size <= MAX_TABLE_NUMBERS && size <= WORDS_PER_WINDOW * self.symbol_count()
        })
    }

    /// `Σ coefficient · example`, with each example normalised.
    pub(super) fn word_weights(
        &self,
        coefficients: impl Iterator<Item = (usize, f64)>,
        control: &Control,
    ) -> Result<Table> {
        let windows = coefficients.flat_map(|(example, coefficient)| {
            let factor = coefficient * self.scales[example];
            let windows = self.rule.windows(self.symbols(example));
            windows.map(move |(_, Window { word, weight })| Window {
                word,
                weight: factor * weight,
            })
        });
        Table::new(&self.rule, windows, control)
    }

    /// Fills the rows of these queries, given how to `add` the raw values of their `windows`.
    fn fill_with(
        &self,
        which: &[usize],
        rows: &mut [&mut [f64]],
        windows: impl Fn(&[u8]) -> Vec<Window>,
        add: impl Fn(Vec<Vec<Window>>, &mut [&mut [f64]]) -> Result<()>,
    ) -> Result<()> {
        rows.iter_mut().for_each(|row| row.fill(0.0));
        match &self.examples {
            Examples::Sequences(all) => add(
                which
                    .iter()
                    .map(|&example| windows(&all[example]))
                    .collect(),
                rows,
            )?,
            Examples::Substitutions(substitutions) => {
                add(vec![windows(&substitutions.original)], &mut rows[..1])?;
                let (first, others) = rows.split_first_mut().expect("there are queries");
                others.iter_mut().for_each(|row| row.copy_from_slice(first));
                let changes = which
                    .iter()
                    .map(|&example| substitutions.change(&self.rule, example));
                add(changes.collect(), rows)?;
            }
        }
        for (row, &query) in rows.iter_mut().zip(which) {
            row.iter_mut()
                .for_each(|value| *value *= self.scales[query]);
        }
        Ok(())
    }
}

impl Batch for WindowBatch {
    fn numbers(&self) -> &[usize] {
        &self.numbers
    }

    fn is_normalized(&self) -> bool {
        self.rule.normalize
    }

    fn folds_cheaply(&self) -> bool {
        let pairs = (self.symbol_count() as f64).powi(2);
        Table::size(&self.rule).is_some_and(|size| pairs > PAIRS_PER_WORD * size as f64)
    }

    fn pair(&self, first: usize, second: usize, control: &Control) -> Result<f64> {
        if self.rule.normalize && first == second {
            return Ok(f64::from(self.scales[first] > 0.0));
        }
        Ok(self.raw_pair(first, second, control)? * self.scales[first] * self.scales[second])
    }

    fn columns(
        self: Arc<Self>,
        range: Range<usize>,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        let count = |example| self.rule.window_count(self.symbols(example));
        let bags = range.clone().map(|example| self.bag(example));
        Ok(Box::new(Rows {
            raw: RawRows::new(&self.rule, bags, range.clone().map(count).sum(), control)?,
            scales: self.scales[range].to_vec(),
        }))
    }

    fn fold(
        self: Arc<Self>,
        coefficients: Coefficients,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        if !self.pays_tables(coefficients.outputs) {
            return expansion::from_rows(self, coefficients, control);
        }
        let tables = (0..coefficients.outputs).map(|output| {
            let weighted_examples = (0..self.count()).filter_map(|example| {
                let mut entries = coefficients.by_example[example].iter();
                Some((example, entries.find(|entry| entry.0 == output)?.1))
            });
            let weights = self.word_weights(weighted_examples, control)?;
            weights.convolved(&self.rule, &self.rule.by_mismatches, control)
        });
        Ok(Box::new(Scores(tables.collect::<Result<_>>()?)))
    }
}

struct Rows {
    raw: RawRows,
    scales: Vec<f64>,
}

impl Columns for Rows {
    fn width(&self) -> usize {
        self.scales.len()
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let queries: &WindowBatch = same_kind(queries)?;
        let rule = &*queries.rule;
        queries.fill_with(
            which,
            rows,
            |symbols| rule.bag(symbols),
            |bags, rows| self.raw.add(rule, &bags, rows, control),
        )?;
        rows.iter_mut()
            .for_each(|row| simd::multiply(row, 1.0, &self.scales));
        Ok(())
    }
}

/// A table per output.
struct Scores(Vec<Table>);

impl Columns for Scores {
    fn width(&self) -> usize {
        self.0.len()
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        _: &Control,
    ) -> Result<()> {
        let queries: &WindowBatch = same_kind(queries)?;
        let windows = |symbols: &[u8]| {
            let mut all = Vec::with_capacity(symbols.len());
            queries
                .rule
                .windows(symbols)
                .for_each(|(_, window)| all.push(window));
            all
        };
        queries.fill_with(which, rows, windows, |bags, rows| {
            for (bag, scores) in bags.iter().zip(rows) {
                for (score, table) in scores.iter_mut().zip(&self.0) {
                    let terms = bag
                        .iter()
                        .map(|window| window.weight * table.get(&queries.rule, window.word));
                    *score += terms.sum::<f64>();
                }
            }
            Ok(())
        })
    }
}
