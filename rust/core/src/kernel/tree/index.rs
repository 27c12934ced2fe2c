//! All that is prepared of a block of trees before the first query.

use std::ops::Range;

use super::corpus::Corpus;
use super::crown::{Crown, crowns};
use super::memo::Memo;
use super::readout::Readout;
use super::{Rule, TreeBatch};
use crate::kernel::Coefficients;
use crate::tree::Tree;
use crate::{Control, Result};

/// A key is rare if at most one node in this many has it.
const NODES_PER_RARE_KEY: usize = 4096;
/// For rows, the memo takes the skeletons that occur at least once in this many trees.
const TREES_PER_MEMOISED: usize = 100;
/// The memo's numbers per node of the corpus.
const MEMO_FOR_ROWS: usize = 4;
const MEMO_FOR_SCORES: usize = 8;

pub struct Index {
    pub corpus: Corpus,
    pub readout: Readout,
    pub memo: Memo,
    pub crowns: Vec<Crown>,
    pub scales: Vec<f64>,
    pub largest_group: usize,
}

impl Index {
    /// It gives scores if there are `coefficients`, else rows. The scales must suit `f64`.
    pub fn new(
        batch: &TreeBatch,
        range: Range<usize>,
        coefficients: Option<&Coefficients>,
        control: &Control,
    ) -> Result<Self> {
        let (rule, trees) = (&batch.rule, &batch.trees[range.clone()]);
        let scales = Vec::from_iter(
            batch.scales[range.clone()]
                .iter()
                .map(|scale| scale.to_f64()),
        );
        let nodes = trees.iter().map(Tree::node_count).sum();
        let corpus = Corpus::new(rule, trees, max_rare(rule, nodes));
        // A model serves many more queries than a matrix does, so it prepares more.
        let (readout, memo_limits) = match coefficients {
            Some(coefficients) => (
                Readout::scores(&corpus, coefficients, range.start, &scales),
                (0, MEMO_FOR_SCORES * nodes),
            ),
            None => (
                Readout::Row { trees: trees.len() },
                (
                    (trees.len() / TREES_PER_MEMOISED) as u32,
                    MEMO_FOR_ROWS * nodes,
                ),
            ),
        };
        let groups = &corpus.groups;
        let sizes = (0..groups.key_count() as u32).map(|key| groups.all(key).len());
        Ok(Self {
            largest_group: sizes.max().unwrap_or(0),
            memo: Memo::new(rule, (&corpus, &readout), memo_limits, control)?,
            crowns: crowns(rule, &corpus, &readout),
            corpus,
            readout,
            scales,
        })
    }
}

/// Cutting more keys shortens every vector, but makes more exceptions.
fn max_rare(rule: &Rule, nodes: usize) -> u32 {
    if rule.lexicon().is_some() || matches!(rule, Rule::Subtree { .. }) {
        return 0;
    }
    (nodes / NODES_PER_RARE_KEY).clamp(2, 256) as u32
}
