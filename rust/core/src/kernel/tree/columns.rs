//! Kernel rows or scores against any number of trees, a block at a time.
//!
//! A query is swept against each block's index. Where that would overflow or take too much memory,
//! it is walked instead.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::batch::TreeBatch;
use super::corpus::Corpus;
use super::index::{Index, Sweep, SweptQuery, scatter};
use super::rule::{Rule, child_pairs};
use super::totals::Totals;
use super::trace::{self, Path};
use super::walk::walk_corpus;
use crate::kernel::{Batch, Coefficients, Columns, same_kind};
use crate::number::Scaled;
use crate::{Control, Result, simd};

thread_local! {
    static SPARE_SWEEP: Cell<Sweep> = Cell::default();
}

struct Block {
    /// In the batch.
    trees: Range<usize>,
    /// None if the trees need wide floats.
    index: Option<Index>,
    /// For the walk. Built when the first query needs it.
    uncut_corpus: OnceLock<Corpus>,
}

pub struct TreeColumns<R> {
    batch: Arc<TreeBatch<R>>,
    range: Range<usize>,
    blocks: Vec<Block>,
    /// With these it gives scores, and without them rows.
    coefficients: Option<Coefficients>,
    max_nodes: usize,
}

impl<R: Rule> TreeColumns<R> {
    pub fn new(
        batch: Arc<TreeBatch<R>>,
        range: Range<usize>,
        coefficients: Option<Coefficients>,
        control: &Control,
    ) -> Result<Self> {
        let (tuning, scales) = (&batch.tuning, &batch.scales);
        let ranges = tuning.blocks(
            child_pairs(&batch.rule),
            &batch.trees,
            scales,
            range.clone(),
        );
        if ranges.len() > 1 {
            trace::note(Path::Blocks);
        }
        let blocks = control.map(ranges.into_iter(), |trees| {
            let build = || Index::new(&batch, trees.clone(), coefficients.as_ref(), control);
            let index = tuning.sweeps(scales[trees.start]).then(build).transpose()?;
            Ok(Block {
                trees,
                index,
                uncut_corpus: OnceLock::new(),
            })
        })?;
        let max_nodes = batch.max_nodes(range.clone());
        Ok(Self {
            batch,
            range,
            blocks,
            coefficients,
            max_nodes,
        })
    }

    /// Overwrites `row` with a query's kernel values for one block.
    fn walk(
        &self,
        block: &Block,
        queries: &TreeBatch<R>,
        query: usize,
        row: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        let TreeBatch {
            rule,
            tuning,
            trees,
            scales,
            ..
        } = &*self.batch;
        let corpus = block.uncut_corpus.get_or_init(|| {
            let plan = tuning.uncut_corpus(child_pairs(rule));
            Corpus::new(&rule.properties(), plan, &trees[block.trees.clone()])
        });
        let (mut totals, mut raw) = (Totals::default(), vec![Scaled::from(0.0); row.len()]);
        let tree = &queries.trees[query];
        walk_corpus(&queries.rule, corpus, tree, control, |_, deltas| {
            totals.add(deltas)
        })?;
        for deltas in totals.iter() {
            scatter(corpus.occurrences(deltas.key), deltas.values, &mut raw);
        }
        for ((value, raw), &scale) in row.iter_mut().zip(raw).zip(&scales[block.trees.clone()]) {
            *value = (raw * scale * queries.scales[query]).to_f64();
        }
        Ok(())
    }
}

impl<R: Rule> Columns for TreeColumns<R> {
    fn width(&self) -> usize {
        self.coefficients
            .as_ref()
            .map_or(self.range.len(), |coefficients| coefficients.outputs)
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let queries: &TreeBatch<R> = same_kind(queries)?;
        self.batch
            .check_queries(self.range.clone(), self.max_nodes, queries, which, control)?;
        let (properties, tuning) = (&queries.rule.properties(), &self.batch.tuning);
        let (mut sweep, mut recurrence) = (SPARE_SWEEP.take(), queries.rule.recurrence());
        // Overwrites `sums`, and tells whether they can be used.
        let mut try_sweep =
            |sweep: &mut Sweep, index: &Index, query: usize, sums: &mut [f64]| -> Result<bool> {
                let (tree, recurrence) = (&queries.trees[query], &mut recurrence);
                Ok(tuning.sweeps(queries.scales[query])
                    && sweep.run(
                        SweptQuery {
                            tree,
                            properties,
                            recurrence,
                            tuning,
                        },
                        index,
                        sums,
                        control,
                    )?
                    && simd::all_finite(sums))
            };

        let mut block_scores = Vec::new();
        if let Some(coefficients) = &self.coefficients {
            block_scores.resize(coefficients.outputs, 0.0);
            rows.iter_mut().for_each(|scores| scores.fill(0.0));
        }
        for block in &self.blocks {
            control.check()?;
            if let Some(index) = &block.index {
                let trees = which.iter().map(|&query| &queries.trees[query]);
                sweep.expect(trees, properties, index);
            }
            for (&query, row) in which.iter().zip(rows.iter_mut()) {
                let scale = queries.scales[query].to_f64();
                let Some(coefficients) = &self.coefficients else {
                    let row = &mut row[block.trees.start - self.range.start..][..block.trees.len()];
                    match &block.index {
                        Some(index) if try_sweep(&mut sweep, index, query, row)? => {
                            simd::multiply(row, scale, &index.scales)
                        }
                        _ => self.walk(block, queries, query, row, control)?,
                    }
                    continue;
                };
                match &block.index {
                    Some(index) if try_sweep(&mut sweep, index, query, &mut block_scores)? => {
                        simd::add_scaled(row, scale, &block_scores);
                    }
                    _ => {
                        let mut values = vec![0.0; block.trees.len()];
                        self.walk(block, queries, query, &mut values, control)?;
                        coefficients.add_scores(block.trees.start, &values, row);
                    }
                }
            }
        }
        if sweep.capacity() <= tuning.max_spare_numbers {
            SPARE_SWEEP.set(sweep);
        }
        Ok(())
    }
}
