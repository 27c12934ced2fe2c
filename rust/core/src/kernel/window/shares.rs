//! Taking a score apart. The term of each pair of windows is shared equally among the positions at
//! which they match, as in gkmexplain (Shrikumar et al. 2019). If none match, all positions share it.
//!
//! A *hypothetical* share is what a position would get if it held another symbol, from the pairs that
//! count as it is. So it is that symbol's share among the words with one mismatch fewer.

use std::sync::{Arc, OnceLock};

use super::batch::WindowBatch;
use super::neighbours::ShortWords;
use super::rule::{Window, WindowRule};
use super::table::Table;
use crate::kernel::Batch;
use crate::{Control, Result};

/// It bounds the memory that a long sequence takes.
const WORDS_AT_ONCE: usize = 4096;

/// `Σ coefficient · K(·, example)`
pub struct WindowModel {
    batch: Arc<WindowBatch>,
    coefficients: Vec<f64>,
    /// The sum of the examples, where words are so short that tables pay even for one sequence.
    short_sum: Option<Vec<Window>>,
    tables: Option<ShareTables>,
    hypothetical_tables: OnceLock<ShareTables>,
}

/// A position of the word u gets `Σ g(m)` over the words that match u there, with `g = h / matches`.
/// No one table holds that for all positions, but it is the difference of two that do not depend
/// on the position.
struct ShareTables {
    /// Under f, where `f(m) = g(m) + f(m + 1)`. With m' mismatches at the other positions, each word
    /// adds `f(m' + 1)`, and those that match here add `g(m')` more.
    with: Table,
    /// Under e, where `e(m) + (alphabet − 1)·e(m + 1) = f(m + 1)`. Summed over the symbols at the
    /// position, each word adds `f(m' + 1)`.
    without: Table,
}

impl WindowModel {
    /// Tables take time to build, and then make each explanation quick.
    pub fn new(
        batch: Arc<WindowBatch>,
        coefficients: Vec<f64>,
        is_kept: bool,
        control: &Control,
    ) -> Result<Self> {
        let mut model = Self {
            batch,
            coefficients,
            short_sum: None,
            tables: None,
            hypothetical_tables: OnceLock::new(),
        };
        let rule = &model.batch.rule;
        let size = ShortWords::table_size(rule);
        if let Some(size) = size.filter(|&size| size <= model.batch.symbol_count()) {
            let words = model.batch.short_words(control)?;
            model.short_sum = Some(words.sum(size, &model.factors()).collect());
        }
        let repays = is_kept || model.short_sum.is_some();
        if repays && rule.radius() < rule.length && model.batch.pays_tables(2) {
            model.tables = Some(model.share_tables(&rule.by_mismatches, control)?);
        }
        Ok(model)
    }

    fn share_tables(&self, h: &[f64], control: &Control) -> Result<ShareTables> {
        let rule = &*self.batch.rule;
        let (mut f, mut e) = (vec![0.0; h.len() + 1], vec![0.0; h.len() + 1]);
        for m in (0..h.len()).rev() {
            f[m] = h[m] / (rule.length - m) as f64 + f[m + 1];
            e[m] = f[m + 1] - (rule.alphabet - 1) as f64 * e[m + 1];
        }
        let weights = self.word_weights(control)?;
        Ok(ShareTables {
            with: weights.copied()?.convolved(rule, &f, control)?,
            without: weights.convolved(rule, &e, control)?,
        })
    }

    fn word_weights(&self, control: &Control) -> Result<Table> {
        if let Some(windows) = &self.short_sum {
            return Table::new(&self.batch.rule, windows.iter().copied(), control);
        }
        let coefficients = self.coefficients.iter().copied().enumerate();
        self.batch.word_weights(coefficients, control)
    }

    fn factors(&self) -> Vec<f64> {
        let each = self.coefficients.iter().zip(&self.batch.scales);
        each.map(|(coefficient, scale)| coefficient * scale)
            .collect()
    }

    /// The score of the batch's first example: by position, and by the start of a window.
    pub fn shares(&self, query: &WindowBatch, control: &Control) -> Result<(Vec<f64>, Vec<f64>)> {
        let (rule, symbols) = (&*self.batch.rule, query.symbols(0));
        let mut by_position = vec![0.0; symbols.len()];
        let mut by_window = vec![0.0; rule.window_count(symbols)];
        let of_words = |words: &[Window]| self.shares_of_words(words, control);
        for_each_window(query, 0, of_words, |start, factor, shares| {
            for (sum, share) in by_position[start..].iter_mut().zip(shares) {
                *sum += factor * share;
                by_window[start] += factor * share;
            }
        })?;
        Ok((by_position, by_window))
    }

    /// For all the queries end to end: a row per position, with a column per symbol.
    pub fn hypothetical_shares(
        &self,
        queries: &WindowBatch,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let rule = &*self.batch.rule;
        // What is built on demand is built here, once for all threads, and before it is locked.
        if self.tables.is_none() {
            self.batch.whole_index(control)?;
        } else if self.hypothetical_tables.get().is_none() {
            let tables = self.share_tables(&rule.by_mismatches[..rule.radius()], control)?;
            let _ = self.hypothetical_tables.set(tables);
        }
        let each = control.map_items(queries.count(), |example| {
            let mut sums = vec![0.0; queries.symbols(example).len() * rule.alphabet];
            let of_words = |words: &[Window]| self.hypothetical_shares_of_words(words, control);
            for_each_window(queries, example, of_words, |start, factor, shares| {
                for (sum, share) in sums[start * rule.alphabet..].iter_mut().zip(shares) {
                    *sum += factor * share;
                }
            })?;
            Ok(sums)
        })?;
        Ok(each.concat())
    }

    /// A row for each position of each word, with a column per symbol.
    fn hypothetical_shares_of_words(
        &self,
        words: &[Window],
        control: &Control,
    ) -> Result<Vec<f64>> {
        control.check()?;
        let rule = &*self.batch.rule;
        let place = |row: usize, at: usize| (row * rule.length + at) * rule.alphabet;
        let mut shares = vec![0.0; place(words.len(), 0)];
        if let Some(ShareTables { with, without }) = self.hypothetical_tables.get() {
            for (row, &Window { word, .. }) in words.iter().enumerate() {
                for at in 0..rule.length {
                    let rest = without.sum_along(rule, word, at);
                    let cells = &mut shares[place(row, at)..][..rule.alphabet];
                    for (symbol, share) in cells.iter_mut().enumerate() {
                        *share = with.get(rule, rule.replaced(word, at, symbol)) - rest;
                    }
                }
            }
        } else {
            let (factors, index) = (self.factors(), self.batch.whole_index(control)?);
            index.for_each_hit(rule, words, control, |row, entry, differences| {
                if let Some(fewer) = (differences.count_ones() as usize).checked_sub(1) {
                    let weight = factors[entry.example as usize] * f64::from(entry.weight);
                    let each = weight * rule.by_mismatches[fewer] / (rule.length - fewer) as f64;
                    for at in 0..rule.length {
                        shares[place(row, at) + rule.symbol(entry.word, at)] += each;
                    }
                }
            })?;
        }
        // The symbols that are there get their real shares instead.
        let real = self.shares_of_words(words, control)?;
        for (row, (window, real)) in words.iter().zip(real.chunks(rule.length)).enumerate() {
            for (at, &share) in real.iter().enumerate() {
                shares[place(row, at) + rule.symbol(window.word, at)] = share;
            }
        }
        Ok(shares)
    }

    /// A row for each word, with a column per position.
    fn shares_of_words(&self, words: &[Window], control: &Control) -> Result<Vec<f64>> {
        let rule = &*self.batch.rule;
        if let Some(ShareTables { with, without }) = &self.tables {
            let mut shares = Vec::with_capacity(words.len() * rule.length);
            for &Window { word, .. } in words {
                let whole = with.get(rule, word);
                shares.extend((0..rule.length).map(|at| whole - without.sum_along(rule, word, at)));
            }
            return Ok(shares);
        }
        let (mut shares, factors) = (vec![0.0; words.len() * rule.length], self.factors());
        let index = self.batch.whole_index(control)?;
        index.for_each_hit(rule, words, control, |query, entry, differences| {
            let mismatches = differences.count_ones() as usize;
            let term = factors[entry.example as usize]
                * f64::from(entry.weight)
                * rule.by_mismatches[mismatches];
            let left_out = if mismatches < rule.length {
                differences
            } else {
                0
            };
            let each = term / (rule.length - left_out.count_ones() as usize) as f64;
            for (at, share) in shares[query * rule.length..][..rule.length]
                .iter_mut()
                .enumerate()
            {
                *share += each * f64::from(rule.symbol(left_out, at) == 0);
            }
        })?;
        Ok(shares)
    }

    /// The words whose weights, times `sign`, are largest; with 0, those that are in absolute value.
    /// Where a table of all words is too large, only the model's own words are tried.
    pub fn heaviest(
        &self,
        most: usize,
        sign: f64,
        control: &Control,
    ) -> Result<Vec<(Vec<u8>, f64)>> {
        let rule = &*self.batch.rule;
        if Table::size(rule).is_some() {
            let weights = self.word_weights(control)?;
            let table = weights.convolved(rule, &rule.by_mismatches, control)?;
            return Ok(best_words(rule, table.words(rule), most, sign));
        }
        let index = self.batch.whole_index(control)?;
        let indexed = index.entries().iter().map(|entry| entry.word);
        let mut words = Vec::from_iter(indexed.map(|word| Window { word, weight: 0.0 }));
        words.sort_unstable_by_key(|window| window.word);
        words.dedup_by_key(|window| window.word);
        let weights = index.affinities(rule, &words, &self.factors(), control)?;
        let weighted = words
            .iter()
            .zip(weights)
            .map(|(&window, weight)| Window { weight, ..window });
        Ok(best_words(rule, weighted, most, sign))
    }
}

/// Calls `visit(start, the window's factor, its word's numbers)`. `of_words` gives all words equally
/// many numbers. It is asked only for distinct ones, since a long sequence may repeat one many times.
fn for_each_window(
    queries: &WindowBatch,
    example: usize,
    of_words: impl Fn(&[Window]) -> Result<Vec<f64>>,
    mut visit: impl FnMut(usize, f64, &[f64]),
) -> Result<()> {
    let mut windows = Vec::from_iter(queries.rule.windows(queries.symbols(example)));
    windows.sort_by_key(|(_, window)| window.word);
    let equals = Vec::from_iter(windows.chunk_by(|a, b| a.1.word == b.1.word));
    for part in equals.chunks(WORDS_AT_ONCE) {
        let numbers = of_words(&Vec::from_iter(part.iter().map(|equal| equal[0].1)))?;
        for (equal, numbers) in part.iter().zip(numbers.chunks(numbers.len() / part.len())) {
            for (start, window) in *equal {
                visit(*start, queries.scales[example] * window.weight, numbers);
            }
        }
    }
    Ok(())
}

/// Of a word and its reverse complement, which weigh the same, only the first is listed.
fn best_words(
    rule: &WindowRule,
    words: impl Iterator<Item = Window>,
    most: usize,
    sign: f64,
) -> Vec<(Vec<u8>, f64)> {
    let size = |window: &Window| {
        if sign == 0.0 {
            window.weight.abs()
        } else {
            sign * window.weight
        }
    };
    let order = |a: &Window, b: &Window| size(b).total_cmp(&size(a)).then(a.word.cmp(&b.word));
    let (mut best, mut floor, mut largest) = (Vec::new(), 0.0, 0.0_f64);
    for window in words {
        largest = largest.max(window.weight.abs());
        if size(&window) > floor && rule.strands(window).all(|other| window.word <= other.word) {
            best.push(window);
            if best.len() > most.saturating_mul(2) {
                floor = size(best.select_nth_unstable_by(most - 1, order).1);
                best.truncate(most);
            }
        }
    }
    // A word that is near none of the model's gets only rounding from a table.
    best.retain(|window| size(window) > 1e-12 * largest);
    best.sort_unstable_by(order);
    let spelled = |word| {
        (0..rule.length)
            .map(|at| rule.symbol(word, at) as u8)
            .collect()
    };
    best.iter()
        .take(most)
        .map(|window| (spelled(window.word), window.weight))
        .collect()
}
