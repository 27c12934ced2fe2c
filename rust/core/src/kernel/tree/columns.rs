//! Kernel rows against any number of trees, a block at a time.

use std::ops::Range;
use std::sync::Arc;

use super::TreeBatch;
use super::corpus::{Corpus, Matcher};
use super::pair::admit;
use crate::kernel::{Batch, Columns, same_kind};
use crate::number::Scaled;
use crate::{Control, Result, simd};

/// Bounds the scratch space of a thread. Larger blocks share more subtrees.
const NODES_PER_BLOCK: usize = 1 << 18;

pub struct Block {
    /// In the batch.
    pub trees: Range<usize>,
    pub corpus: Corpus,
    /// None if the trees' norms are too extreme for `f64`; such trees get blocks of their own.
    pub scales: Option<Vec<f64>>,
}

pub struct TreeColumns {
    pub batch: Arc<TreeBatch>,
    pub blocks: Vec<Block>,
    range: Range<usize>,
    largest_tree: usize,
}

impl TreeColumns {
    pub fn new(batch: Arc<TreeBatch>, range: Range<usize>, control: &Control) -> Result<Self> {
        let blocks = control.map(
            cut_into_blocks(&batch, range.clone()).into_iter(),
            |trees| {
                let scales = &batch.scales[trees.clone()];
                let is_moderate = scales[0].is_moderate();
                Ok(Block {
                    corpus: Corpus::new(&batch.rule, &batch.trees[trees.clone()]),
                    scales: is_moderate
                        .then(|| scales.iter().map(|scale| scale.to_f64()).collect()),
                    trees,
                })
            },
        )?;
        let sizes = batch.trees[range.clone()]
            .iter()
            .map(|tree| tree.node_count());
        Ok(Self {
            largest_tree: sizes.max().unwrap_or(0),
            batch,
            blocks,
            range,
        })
    }

    /// The queries as trees, once they are known to be within the limit on steps.
    pub fn admit<'a>(
        &self,
        queries: &'a dyn Batch,
        which: &[usize],
        control: &Control,
    ) -> Result<&'a TreeBatch> {
        let queries: &TreeBatch = same_kind(queries)?;
        for &query in which {
            let others = self.range.clone().map(|column| self.batch.numbered(column));
            admit(queries.numbered(query), others, self.largest_tree, control)?;
        }
        Ok(queries)
    }

    /// A query's values with one block, in the number type that cannot overflow.
    pub fn fill_slowly(
        &self,
        block: &Block,
        queries: &TreeBatch,
        query: usize,
        row: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        let mut raw = vec![Scaled::from(0.0); row.len()];
        Matcher::new().add_row(
            &queries.rule,
            &block.corpus,
            &queries.trees[query],
            &mut raw,
            control,
        )?;
        let scales = &self.batch.scales[block.trees.clone()];
        for ((value, raw), &scale) in row.iter_mut().zip(raw).zip(scales) {
            *value = (raw * scale * queries.scales[query]).to_f64();
        }
        Ok(())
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
        nodes += batch.trees[tree].node_count();
    }
    blocks
}

impl Columns for TreeColumns {
    fn width(&self) -> usize {
        self.range.len()
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let queries = self.admit(queries, which, control)?;
        let mut matcher = Matcher::<f64>::new();
        for block in &self.blocks {
            control.check()?;
            for (&query, row) in which.iter().zip(rows.iter_mut()) {
                let row = &mut row[block.trees.start - self.range.start..][..block.trees.len()];
                let own_scale = queries.scales[query];
                if let Some(scales) = block.scales.as_ref().filter(|_| own_scale.is_moderate()) {
                    let tree = &queries.trees[query];
                    row.fill(0.0);
                    matcher.add_row(&queries.rule, &block.corpus, tree, row, control)?;
                    simd::multiply(row, own_scale.to_f64(), scales);
                    if simd::all_finite(row) {
                        continue;
                    }
                }
                self.fill_slowly(block, queries, query, row, control)?;
            }
        }
        Ok(())
    }
}
