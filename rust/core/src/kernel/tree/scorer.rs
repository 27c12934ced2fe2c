//! Scores without kernel rows: coefficients and norms are folded into the distinct nodes, so a
//! score is the dot product of a query's Δ totals with the nodes' weights.

use super::columns::{Block, TreeColumns};
use super::corpus::{Matcher, Totals};
use crate::kernel::{Batch, Coefficients, Columns};
use crate::{Control, Result, simd};

/// Folding costs a weight per node and output. Beyond this, rows and sparse coefficients win.
pub const MAX_FOLDED_OUTPUTS: usize = 16;

pub struct FoldedScorer {
    support: TreeColumns,
    coefficients: Coefficients,
    /// Per block that `f64` can hold: by group, then by output, then by place.
    weights: Vec<Option<Vec<f64>>>,
}

impl FoldedScorer {
    pub fn new(
        support: TreeColumns,
        coefficients: Coefficients,
        control: &Control,
    ) -> Result<Self> {
        let weights = control.map(support.blocks.iter(), |block| {
            Ok(fold(block, &coefficients))
        })?;
        Ok(Self {
            support,
            coefficients,
            weights,
        })
    }
}

fn fold(block: &Block, coefficients: &Coefficients) -> Option<Vec<f64>> {
    let scales = block.scales.as_ref()?;
    let (groups, outputs) = (&block.corpus.groups, coefficients.outputs);
    let mut weights = vec![0.0; groups.node_count() * outputs];
    for key in 0..groups.key_count() {
        let nodes = groups.all(key as u32);
        let weights = &mut weights[nodes.start * outputs..];
        for found in &block.corpus.occurrences[key] {
            let tree = found.tree as usize;
            for &(output, coefficient) in &coefficients.by_example[block.trees.start + tree] {
                weights[output * nodes.len() + found.place as usize] += coefficient * scales[tree];
            }
        }
    }
    Some(weights)
}

fn weigh(block: &Block, weights: &[f64], totals: &Totals<f64>, scores: &mut [f64]) {
    scores.fill(0.0);
    simd::dispatch(
        #[inline(always)]
        || {
            for deltas in totals.iter() {
                let start = block.corpus.groups.all(deltas.key).start * scores.len();
                let by_output = weights[start..].chunks_exact(deltas.values.len());
                for (score, weights) in scores.iter_mut().zip(by_output) {
                    *score += simd::dot(deltas.values, weights);
                }
            }
        },
    );
}

impl Columns for FoldedScorer {
    fn width(&self) -> usize {
        self.coefficients.outputs
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let support = &self.support;
        let queries = support.admit(queries, which)?;
        let mut matcher = Matcher::<f64>::new();
        let mut share = vec![0.0; self.width()];
        rows.iter_mut().for_each(|scores| scores.fill(0.0));
        for (block, weights) in support.blocks.iter().zip(&self.weights) {
            control.check()?;
            for (&query, scores) in which.iter().zip(rows.iter_mut()) {
                let own_scale = queries.scales[query];
                if let Some(weights) = weights.as_ref().filter(|_| own_scale.is_moderate()) {
                    let tree = &queries.trees[query];
                    let totals =
                        matcher.totals(&support.batch.rule, &block.corpus, tree, control)?;
                    weigh(block, weights, totals, &mut share);
                    if simd::all_finite(&share) {
                        simd::add_scaled(scores, own_scale.to_f64(), &share);
                        continue;
                    }
                }
                let mut row = vec![0.0; block.trees.len()];
                support.fill_slowly(block, queries, query, &mut row, control)?;
                self.coefficients
                    .add_scores(block.trees.start, &row, scores);
            }
        }
        Ok(())
    }
}
