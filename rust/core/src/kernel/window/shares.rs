//! Taking a score apart. The term of each pair of windows is shared equally among the positions at
//! which they match, as in gkmexplain (Shrikumar et al. 2019). If none match, all positions share it.

use std::sync::Arc;

use super::batch::WindowBatch;
use super::rule::{Window, WindowRule};
use super::table::Table;
use crate::{Control, Result};

/// `Σ coefficient · K(·, example)`
pub struct WindowModel {
    batch: Arc<WindowBatch>,
    coefficients: Vec<f64>,
    tables: Option<ShareTables>,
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
            tables: None,
        };
        let rule = &model.batch.rule;
        if is_kept && rule.radius() < rule.length && model.batch.pays_tables(2) {
            let (mut f, mut e) = (vec![0.0; rule.radius() + 2], vec![0.0; rule.radius() + 2]);
            for m in (0..=rule.radius()).rev() {
                f[m] = rule.by_mismatches[m] / (rule.length - m) as f64 + f[m + 1];
                e[m] = f[m + 1] - (rule.alphabet - 1) as f64 * e[m + 1];
            }
            let (with, without) = (model.table(&f, control)?, model.table(&e, control)?);
            model.tables = Some(ShareTables { with, without });
        }
        Ok(model)
    }

    fn table(&self, by_mismatches: &[f64], control: &Control) -> Result<Table> {
        let coefficients = self.coefficients.iter().copied().enumerate();
        self.batch.table(by_mismatches, coefficients, control)
    }

    fn factors(&self) -> Vec<f64> {
        let each = self.coefficients.iter().zip(&self.batch.scales);
        each.map(|(coefficient, scale)| coefficient * scale)
            .collect()
    }

    /// The score of the batch's first example: by position, and by the start of a window.
    pub fn shares(&self, query: &WindowBatch, control: &Control) -> Result<(Vec<f64>, Vec<f64>)> {
        let (rule, symbols) = (&*self.batch.rule, query.symbols(0));
        let windows = Vec::from_iter(rule.windows(symbols));
        // Equal words have equal shares, and a long sequence may repeat one many times.
        let mut words = Vec::from_iter(windows.iter().map(|&(_, window)| window));
        words.sort_unstable_by_key(|window| window.word);
        words.dedup_by_key(|window| window.word);
        let shares = self.shares_of_words(&words, control)?;
        let mut by_position = vec![0.0; symbols.len()];
        let mut by_window = vec![0.0; rule.window_count(symbols)];
        for (start, window) in windows {
            let row = words.partition_point(|listed| listed.word < window.word);
            for (at, share) in (start..).zip(&shares[row * rule.length..][..rule.length]) {
                by_position[at] += query.scales[0] * window.weight * share;
                by_window[start] += query.scales[0] * window.weight * share;
            }
        }
        Ok((by_position, by_window))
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
            let table = self.table(&rule.by_mismatches, control)?;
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
