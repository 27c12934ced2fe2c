//! The lexical kernel: `Σ x_u · z_v · σ(u, v)` over two bags of words.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

use super::vector::{Entry, Vectors, dot_with};
use super::words::Lexicon;
use super::{Batch, Coefficients, Columns, same_kind};
use crate::lists::Lists;
use crate::{Control, Result};

pub struct LexicalBatch {
    /// Features are labels.
    pub bags: Vectors,
    pub lexicon: Arc<Lexicon>,
    pub numbers: Vec<usize>,
}

/// A query, ready to say `Σ x_u · σ(u, v)` for any label v.
#[derive(Default)]
struct Query<'a> {
    /// `(word, weight)` by class.
    words: HashMap<&'a [u8], Vec<Entry>>,
    others: HashMap<&'a [u8], f64>,
}

impl LexicalBatch {
    fn label(&self, id: u32) -> &[u8] {
        self.bags.names.slice(id as usize)
    }

    fn query(&self, example: usize) -> Query<'_> {
        let mut query = Query::default();
        for &(id, weight) in self.bags.row(example) {
            match self.lexicon.word(self.label(id)) {
                Some(word) => query
                    .words
                    .entry(&word.class)
                    .or_default()
                    .push((word.index, weight)),
                None => drop(query.others.insert(self.label(id), weight)),
            }
        }
        query
    }

    fn affinities(&self, query: &Query, ids: impl Iterator<Item = u32>) -> Vec<f64> {
        let table = &self.lexicon.table;
        let classes = query
            .words
            .iter()
            .map(|(&class, bag)| (class, table.affinity(bag)));
        let classes: HashMap<_, _> = classes.collect();
        ids.map(|id| match self.lexicon.word(self.label(id)) {
            Some(word) => classes
                .get(&*word.class)
                .map_or(0.0, |affinity| affinity(word.index)),
            None => query.others.get(self.label(id)).copied().unwrap_or(0.0),
        })
        .collect()
    }

    /// Numbers the labels of some bags afresh, so that a query meets only those.
    fn indexed(self: Arc<Self>, bags: &Lists<Entry>, range: Range<usize>) -> Box<dyn Columns> {
        let (mut new_ids, mut ids, mut renumbered) = (HashMap::new(), Vec::new(), Lists::default());
        for bag in range {
            renumbered.push(bags[bag].iter().map(|&(id, weight)| {
                let new_id = new_ids.entry(id).or_insert_with(|| {
                    ids.push(id);
                    ids.len() as u32 - 1
                });
                (*new_id, weight)
            }));
        }
        Box::new(LexicalColumns {
            batch: self,
            ids,
            bags: renumbered,
        })
    }
}

impl Batch for LexicalBatch {
    fn numbers(&self) -> &[usize] {
        &self.numbers
    }

    fn pair(&self, first: usize, second: usize, _: &Control) -> Result<f64> {
        let bag = self.bags.row(second);
        let affinities = self.affinities(&self.query(first), bag.iter().map(|entry| entry.0));
        Ok(bag
            .iter()
            .zip(affinities)
            .fold(0.0, |sum, (entry, affinity)| sum + entry.1 * affinity))
    }

    fn columns(self: Arc<Self>, range: Range<usize>, _: &Control) -> Result<Box<dyn Columns>> {
        Ok(Arc::clone(&self).indexed(&self.bags.rows, range))
    }

    fn fold(
        self: Arc<Self>,
        coefficients: Coefficients,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        let sums = self.bags.collapse(&coefficients, control)?;
        Ok(self.indexed(&sums, 0..coefficients.outputs))
    }
}

struct LexicalColumns {
    batch: Arc<LexicalBatch>,
    ids: Vec<u32>,
    bags: Lists<Entry>,
}

impl Columns for LexicalColumns {
    fn width(&self) -> usize {
        self.bags.len()
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let queries: &LexicalBatch = same_kind(queries)?;
        for (&query, row) in which.iter().zip(rows) {
            control.check()?;
            let affinities = self
                .batch
                .affinities(&queries.query(query), self.ids.iter().copied());
            for (bag, value) in row.iter_mut().enumerate() {
                *value = dot_with(&affinities, &self.bags[bag]);
            }
        }
        Ok(())
    }
}
