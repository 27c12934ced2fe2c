//! Kernel rows or scores against any number of trees, a block at a time.
//!
//! A query is swept against each block's index. Where that would overflow or take too much memory,
//! it is walked instead.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::batch::TreeBatch;
use super::corpus::Corpus;
use super::ids::TreeId;
use super::index::{Index, OutputBuffers, Outputs, RowSum, Sweep, SweptQuery, scatter};
use super::rule::{Rule, child_pairs};
use super::totals::Totals;
use super::trace::{self, Path};
use super::walk::walk_corpus;
use crate::kernel::{Batch, Coefficients, Columns, same_kind, sum_each_row};
use crate::number::Scaled;
use crate::{Control, Result, simd};

thread_local! {
    static SPARE_SWEEP: Cell<(Sweep, OutputBuffers)> = Cell::default();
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
            child_pairs(&*batch.rule),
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
            let plan = tuning.uncut_corpus(child_pairs(&**rule));
            Corpus::new(&rule.properties(), plan, &trees[block.trees.clone()])
        });
        let (mut totals, mut raw) = (Totals::default(), vec![Scaled::from(0.0); row.len()]);
        let tree = &queries.trees[query];
        walk_corpus(&*queries.rule, corpus, tree, control, |_, deltas| {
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

    /// Which tree of the block a query is, if it is one.
    fn place_in(&self, block: &Block, queries: &TreeBatch<R>, query: usize) -> Option<TreeId> {
        let is_own = std::ptr::eq(queries, &*self.batch) && block.trees.contains(&query);
        is_own.then(|| TreeId::new(query - block.trees.start))
    }

    /// `Σ factor · row` for one block. None if any of the queries must be walked.
    fn sum_block(
        &self,
        block: &Block,
        queries: &TreeBatch<R>,
        which: &[usize],
        factors: &[f64],
        control: &Control,
    ) -> Result<Option<RowSum>> {
        let Some(index) = &block.index else {
            return Ok(None);
        };
        let (properties, tuning) = (&queries.rule.properties(), &self.batch.tuning);
        let (mut sweep, mut recurrence) = (Sweep::default(), queries.rule.recurrence());
        let mut sum = RowSum::new(index);
        for (&query, factor) in which.iter().zip(factors) {
            control.check()?;
            let (tree, recurrence) = (&queries.trees[query], &mut recurrence);
            let swept = SweptQuery {
                tree,
                in_corpus: self.place_in(block, queries, query),
                properties,
                recurrence,
                tuning,
            };
            sum.weight = factor * queries.scales[query].to_f64();
            if !tuning.sweeps(queries.scales[query])
                || !sweep.run(swept, index, &mut sum, control)?
            {
                return Ok(None);
            }
        }
        Ok(Some(sum))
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
        let ((mut sweep, mut buffers), mut recurrence) =
            (SPARE_SWEEP.take(), queries.rule.recurrence());
        // Overwrites `sums`, and tells whether they can be used.
        let mut try_sweep =
            |sweep: &mut Sweep, block: &Block, query: usize, sums: &mut [f64]| -> Result<bool> {
                let Some(index) = &block.index else {
                    return Ok(false);
                };
                let (tree, recurrence) = (&queries.trees[query], &mut recurrence);
                let swept = SweptQuery {
                    tree,
                    in_corpus: self.place_in(block, queries, query),
                    properties,
                    recurrence,
                    tuning,
                };
                let mut outputs = Outputs::new(sums, &mut buffers);
                Ok(tuning.sweeps(queries.scales[query])
                    && sweep.run(swept, index, &mut outputs, control)?
                    && outputs.finish(index))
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
                        Some(index) if try_sweep(&mut sweep, block, query, row)? => {
                            simd::multiply(row, scale, &index.scales)
                        }
                        _ => self.walk(block, queries, query, row, control)?,
                    }
                    continue;
                };
                match &block.index {
                    Some(_) if try_sweep(&mut sweep, block, query, &mut block_scores)? => {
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
            SPARE_SWEEP.set((sweep, buffers));
        }
        Ok(())
    }

    fn sum_rows(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        factors: &[f64],
        control: &Control,
    ) -> Result<Vec<f64>> {
        if self.coefficients.is_none() {
            let queries: &TreeBatch<R> = same_kind(queries)?;
            self.batch.check_queries(
                self.range.clone(),
                self.max_nodes,
                queries,
                which,
                control,
            )?;
            let step = self.batch.tuning.rows_per_sum;
            let sum = |block: &Block| {
                let tasks = which.chunks(step).zip(factors.chunks(step));
                let parts = control.map(tasks, |(which, factors)| {
                    self.sum_block(block, queries, which, factors, control)
                })?;
                let parts: Option<Vec<_>> = parts.into_iter().collect();
                Ok(parts
                    .zip(block.index.as_ref())
                    .and_then(|(parts, index)| RowSum::finish(parts, index)))
            };
            let parts: Option<Vec<_>> = control.map(self.blocks.iter(), sum)?.into_iter().collect();
            if let Some(parts) = parts {
                trace::note(Path::RowSum);
                return Ok(parts.concat());
            }
        }
        sum_each_row(self, queries, which, factors, control)
    }
}
