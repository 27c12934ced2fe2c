//! Kernel rows or scores against any number of trees, a block at a time.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::corpus::Corpus;
use super::index::Index;
use super::pair::admit;
use super::readout::scatter;
use super::sweep::Sweep;
use super::totals::Totals;
use super::walk::walk_corpus;
use super::{PartialRule, Rule, TreeBatch};
use crate::kernel::{Batch, Coefficients, Columns, same_kind};
use crate::number::Scaled;
use crate::tree::Tree;
use crate::{Control, Result, simd};

/// Bounds the scratch space of a thread. Larger blocks share more subtrees.
const NODES_PER_BLOCK: usize = 1 << 18;

thread_local! {
    /// Growing a sweep's buffers costs as much as scoring a tree.
    static SPARE_SWEEP: Cell<Sweep> = Cell::default();
}

struct Block {
    /// In the batch.
    trees: Range<usize>,
    /// None if the trees' norms are too extreme for `f64`; such trees get blocks of their own.
    index: Option<Index>,
    /// With nothing cut, for the queries that the index cannot serve.
    whole: OnceLock<Corpus>,
}

pub struct TreeColumns {
    batch: Arc<TreeBatch>,
    blocks: Vec<Block>,
    range: Range<usize>,
    /// With these it gives scores.
    coefficients: Option<Coefficients>,
    largest_tree: usize,
}

impl TreeColumns {
    pub fn new(
        batch: Arc<TreeBatch>,
        range: Range<usize>,
        coefficients: Option<Coefficients>,
        control: &Control,
    ) -> Result<Self> {
        let ranges = cut_into_blocks(&batch, range.clone()).into_iter();
        let blocks = control.map(ranges, |trees| {
            let index = || Index::new(&batch, trees.clone(), coefficients.as_ref(), control);
            Ok(Block {
                index: batch.scales[trees.start]
                    .is_moderate()
                    .then(index)
                    .transpose()?,
                whole: OnceLock::new(),
                trees,
            })
        })?;
        let sizes = batch.trees[range.clone()].iter().map(Tree::node_count);
        Ok(Self {
            largest_tree: sizes.max().unwrap_or(0),
            batch,
            blocks,
            range,
            coefficients,
        })
    }

    /// A query's values with one block, in bounded memory and with numbers that cannot overflow.
    fn fill_slowly(
        &self,
        block: &Block,
        (queries, query): (&TreeBatch, usize),
        row: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        let trees = &self.batch.trees[block.trees.clone()];
        let corpus = block
            .whole
            .get_or_init(|| Corpus::new(&self.batch.rule, trees, 0));
        let (mut totals, mut raw) = (Totals::default(), vec![Scaled::from(0.0); row.len()]);
        let tree = &queries.trees[query];
        walk_corpus((&queries.rule, corpus), tree, control, |_, deltas| {
            totals.add(deltas)
        })?;
        for deltas in totals.iter() {
            scatter(
                &corpus.occurrences[deltas.key as usize],
                deltas.values,
                &mut raw,
            );
        }
        let scales = &self.batch.scales[block.trees.clone()];
        for ((value, raw), &scale) in row.iter_mut().zip(raw).zip(scales) {
            *value = (raw * scale * queries.scales[query]).to_f64();
        }
        Ok(())
    }
}

impl Block {
    /// Overwrites `sums` and gives the block's scales, unless the index cannot serve the query.
    fn sweep(
        &self,
        sweep: &mut Sweep,
        (queries, query): (&TreeBatch, usize),
        sums: &mut [f64],
        control: &Control,
    ) -> Result<Option<&[f64]>> {
        let Some(index) = &self.index else {
            return Ok(None);
        };
        let is_served = queries.scales[query].is_moderate()
            && sweep.run((&queries.rule, index), &queries.trees[query], sums, control)?
            && simd::all_finite(sums);
        Ok(is_served.then_some(&index.scales))
    }
}

fn cut_into_blocks(batch: &TreeBatch, range: Range<usize>) -> Vec<Range<usize>> {
    let mut blocks: Vec<Range<usize>> = Vec::new();
    let mut nodes = 0;
    for tree in range {
        let is_alike =
            |other: usize| batch.scales[other].is_moderate() == batch.scales[tree].is_moderate();
        match blocks.last_mut() {
            Some(block) if nodes < NODES_PER_BLOCK && is_alike(block.start) => block.end += 1,
            _ => {
                blocks.push(tree..tree + 1);
                nodes = 0;
            }
        }
        nodes += weight(&batch.rule, &batch.trees[tree]);
    }
    blocks
}

/// A tree's share of a block: its nodes, and more if a query needs many numbers for each.
fn weight(rule: &Rule, tree: &Tree) -> usize {
    const NUMBERS_PER_NODE: usize = 32;
    let layered = match *rule {
        Rule::Partial(PartialRule {
            max_length: Some(cap @ 17..),
            ..
        }) => {
            let arities = (0..tree.node_count()).map(|node| tree.children(node).count());
            cap * arities.filter(|&arity| arity > cap).sum::<usize>()
        }
        _ => 0,
    };
    tree.node_count() + layered / NUMBERS_PER_NODE
}

impl Columns for TreeColumns {
    fn width(&self) -> usize {
        self.coefficients
            .as_ref()
            .map_or(self.range.len(), |own| own.outputs)
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let queries: &TreeBatch = same_kind(queries)?;
        for &query in which {
            let others = self.range.clone().map(|column| self.batch.numbered(column));
            admit(queries.numbered(query), others, self.largest_tree, control)?;
        }
        let (mut sweep, mut share) = (SPARE_SWEEP.take(), Vec::new());
        if let Some(coefficients) = &self.coefficients {
            share.resize(coefficients.outputs, 0.0);
            rows.iter_mut().for_each(|scores| scores.fill(0.0));
        }
        for block in &self.blocks {
            control.check()?;
            for (&query, row) in which.iter().zip(rows.iter_mut()) {
                let (own, scale) = ((queries, query), queries.scales[query].to_f64());
                let Some(coefficients) = &self.coefficients else {
                    let row = &mut row[block.trees.start - self.range.start..][..block.trees.len()];
                    match block.sweep(&mut sweep, own, row, control)? {
                        Some(scales) => simd::multiply(row, scale, scales),
                        None => self.fill_slowly(block, own, row, control)?,
                    }
                    continue;
                };
                if block.sweep(&mut sweep, own, &mut share, control)?.is_some() {
                    simd::add_scaled(row, scale, &share);
                    continue;
                }
                let mut values = vec![0.0; block.trees.len()];
                self.fill_slowly(block, own, &mut values, control)?;
                coefficients.add_scores(block.trees.start, &values, row);
            }
        }
        if sweep.is_small() {
            SPARE_SWEEP.set(sweep);
        }
        Ok(())
    }
}
