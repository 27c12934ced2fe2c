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

/// Some distinct labels, each with its place among them.
#[derive(Default)]
struct Labels {
    count: usize,
    /// By class.
    words: HashMap<Box<[u8]>, PlacesAndRows>,
    others: HashMap<Box<[u8]>, usize>,
}

/// Of some words: their places among the labels, and their rows in the table.
type PlacesAndRows = (Vec<usize>, Vec<u32>);

impl LexicalBatch {
    fn label(&self, id: u32) -> &[u8] {
        self.bags.names.slice(id as usize)
    }

    fn labels(&self, ids: impl Iterator<Item = u32>) -> Labels {
        let mut labels = Labels::default();
        for id in ids {
            if let Some(word) = self.lexicon.word(self.label(id)) {
                let (places, rows) = labels.words.entry(word.class.clone()).or_default();
                places.push(labels.count);
                rows.push(word.index);
            } else {
                labels.others.insert(self.label(id).into(), labels.count);
            }
            labels.count += 1;
        }
        labels
    }

    /// For each of these bags x, `Σ x_u · σ(u, v)` for each label v.
    fn affinities(&self, which: &[usize], labels: &Labels) -> Vec<Vec<f64>> {
        let mut rows = vec![vec![0.0; labels.count]; which.len()];
        let mut classes: HashMap<&[u8], Vec<Vec<Entry>>> = HashMap::new();
        for (query, &bag) in which.iter().enumerate() {
            for &(id, weight) in self.bags.row(bag) {
                if let Some(word) = self.lexicon.word(self.label(id)) {
                    let class = classes.entry(&word.class);
                    let bags = class.or_insert_with(|| vec![Vec::new(); which.len()]);
                    bags[query].push((word.index, weight));
                } else if let Some(&place) = labels.others.get(self.label(id)) {
                    rows[query][place] = weight;
                }
            }
        }
        for (class, bags) in classes {
            let Some((places, words)) = labels.words.get(class) else {
                continue;
            };
            let bags = Vec::from_iter(bags.iter().map(Vec::as_slice));
            let values = self.lexicon.table.affinities(&bags, words);
            for (row, values) in rows.iter_mut().zip(values.chunks(words.len())) {
                for (&place, &value) in places.iter().zip(values) {
                    row[place] = value;
                }
            }
        }
        rows
    }

    /// Numbers the labels of some bags afresh, so that a query meets only those.
    fn indexed(&self, bags: &Lists<Entry>, range: Range<usize>) -> Box<dyn Columns> {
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
            labels: self.labels(ids.into_iter()),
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
        let labels = self.labels(bag.iter().map(|entry| entry.0));
        let affinities = self.affinities(&[first], &labels).concat();
        Ok(bag
            .iter()
            .zip(affinities)
            .fold(0.0, |sum, (entry, affinity)| sum + entry.1 * affinity))
    }

    fn columns(self: Arc<Self>, range: Range<usize>, _: &Control) -> Result<Box<dyn Columns>> {
        Ok(self.indexed(&self.bags.rows, range))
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
    labels: Labels,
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
        control.check()?;
        for (affinities, row) in queries.affinities(which, &self.labels).iter().zip(rows) {
            for (bag, value) in row.iter_mut().enumerate() {
                *value = dot_with(affinities, &self.bags[bag]);
            }
        }
        Ok(())
    }
}
