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
                (super::tune("SC", 0), super::tune("SB", 8) as usize * nodes),
            ),
            None => (
                Readout::Row { trees: trees.len() },
                (
                    trees.len() as u32 / super::tune("RC", 100),
                    super::tune("RB", 4) as usize * nodes,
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
    (nodes / super::tune("TD", 4096) as usize).clamp(2, 256) as u32
}
