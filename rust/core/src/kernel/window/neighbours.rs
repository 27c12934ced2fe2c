//! Rows for short words, of which nearly every example holds one that is near any other.
//!
//! Each query adds h to the neighbours of its words, in a table of all words. Its kernel value with
//! an example is then a look-up per window. Queries lie side by side, so one look-up serves many.

use super::rule::{Window, WindowRule};
use crate::lists::Lists;
use crate::{Control, Result, simd};

/// The table of 16 queries then takes 8 MB.
const MAX_WORD_BITS: usize = 16;

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Lanes<const LANES: usize>([f64; LANES]);

/// Each example's words with their weights, which are whole numbers.
///
/// Of a word's two strands it has the lesser, which halves what the cache must hold of a table.
pub struct ShortWords(Lists<(u16, i32)>);

impl ShortWords {
    /// That of a table of all words, if they are short.
    pub fn table_size(rule: &WindowRule) -> Option<usize> {
        (rule.bits * rule.length <= MAX_WORD_BITS).then(|| 1 << (rule.bits * rule.length))
    }

    pub fn new(
        rule: &WindowRule,
        bags: impl Iterator<Item = Vec<Window>>,
        control: &Control,
    ) -> Result<Self> {
        let (mut examples, mut meter) = (Lists::default(), control.meter());
        for bag in bags {
            meter.spend(bag.len())?;
            examples.push(bag.into_iter().map(|window| {
                let least = rule.strands(window).fold(u64::MAX, |a, b| a.min(b.word));
                (least as u16, window.weight as i32)
            }));
        }
        Ok(Self(examples))
    }

    /// `Σ factor · example`, with each word once.
    pub fn sum(&self, size: usize, factors: &[f64]) -> impl Iterator<Item = Window> + use<> {
        let mut sums = vec![0.0; size];
        for (example, factor) in factors.iter().enumerate() {
            for &(word, weight) in &self.0[example] {
                sums[usize::from(word)] += factor * f64::from(weight);
            }
        }
        let windows = (0..)
            .zip(sums)
            .map(|(word, weight)| Window { word, weight });
        windows.filter(|window| window.weight != 0.0)
    }
}

pub struct Neighbours {
    size: usize,
    /// What a word is XORed with to give a neighbour, and h for the two.
    changes: Vec<(usize, f64)>,
    examples: ShortWords,
}

impl Neighbours {
    /// None unless it is quicker than an index, for queries that are as long as these examples.
    pub fn new(
        rule: &WindowRule,
        bags: impl ExactSizeIterator<Item = Vec<Window>>,
        window_count: usize,
        control: &Control,
    ) -> Result<Option<Self>> {
        let Some(size) = ShortWords::table_size(rule) else {
            return Ok(None);
        };
        let changes = Vec::from_iter((0..size).filter_map(|change| {
            let mismatches = rule.differences(change as u64, 0).count_ones() as usize;
            Some((change, *rule.by_mismatches.get(mismatches)?))
        }));
        // Both costs are a query's, in about nanoseconds.
        let (windows, strands) = (window_count as f64, 1.0 + f64::from(rule.both_strands));
        let reached = windows / bags.len().max(1) as f64 * strands * changes.len() as f64;
        let index_cost = 4.0 * windows * reached / size as f64;
        if 2.0 * reached + 0.3 * (windows + size as f64) >= index_cost {
            return Ok(None);
        }
        let examples = ShortWords::new(rule, bags, control)?;
        Ok(Some(Self {
            size,
            changes,
            examples,
        }))
    }

    /// Adds each query's raw kernel values to its row.
    pub fn add(
        &self,
        rule: &WindowRule,
        queries: &[Vec<Window>],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let mut groups = queries.chunks(16).zip(rows.chunks_mut(16));
        groups.try_for_each(|(queries, rows)| match queries.len() {
            ..=4 => self.add_side_by_side::<4>(rule, queries, rows, control),
            _ => self.add_side_by_side::<16>(rule, queries, rows, control),
        })
    }

    fn add_side_by_side<const LANES: usize>(
        &self,
        rule: &WindowRule,
        queries: &[Vec<Window>],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let (mut table, mut meter) = (vec![Lanes([0.0; LANES]); self.size], control.meter());
        for (lane, bag) in queries.iter().enumerate() {
            for window in bag.iter().flat_map(|&window| rule.strands(window)) {
                meter.spend(self.changes.len())?;
                for &(change, value) in &self.changes {
                    table[window.word as usize ^ change].0[lane] += window.weight * value;
                }
            }
        }
        for example in 0..self.examples.0.len() {
            let (words, table) = (&self.examples.0[example], &table[..]);
            meter.spend(words.len())?;
            let sums = simd::dispatch(
                #[inline(always)]
                || {
                    let mut sums = [0.0; LANES];
                    for &(word, weight) in words {
                        let (values, weight) = (&table[usize::from(word)].0, f64::from(weight));
                        (0..LANES).for_each(|lane| sums[lane] += weight * values[lane]);
                    }
                    sums
                },
            );
            for (row, sum) in rows.iter_mut().zip(sums) {
                row[example] += sum;
            }
        }
        Ok(())
    }
}
