//! Trees bound to a tree kernel.

use std::ops::Range;
use std::sync::Arc;

use super::Rule;
use super::columns::TreeColumns;
use super::pair::{Numbered, PairEvaluator};
use super::scorer::{FoldedScorer, MAX_FOLDED_OUTPUTS};
use crate::kernel::{Batch, Coefficients, Columns, expansion};
use crate::number::Scaled;
use crate::tree::Tree;
use crate::{Control, Error, Result};

pub struct TreeBatch {
    pub(super) rule: Rule,
    pub(super) trees: Vec<Tree>,
    numbers: Vec<usize>,
    normalize: bool,
    /// `1/√K(t, t)` if the kernel is normalised, else 1.
    pub(super) scales: Vec<Scaled>,
}

impl TreeBatch {
    /// `numbers` name the trees in error messages.
    pub fn new(
        rule: Rule,
        normalize: bool,
        trees: Vec<Tree>,
        numbers: Vec<usize>,
        control: &Control,
    ) -> Result<Self> {
        const TREES_PER_TASK: usize = 32;
        let mut scales = vec![Scaled::from(1.0); trees.len()];
        if normalize {
            let tasks = scales.chunks_mut(TREES_PER_TASK).enumerate();
            control.map(tasks, |(task, scales)| {
                let mut evaluator = PairEvaluator::default();
                for (index, scale) in (task * TREES_PER_TASK..).zip(scales) {
                    let tree = (&trees[index], numbers[index]);
                    *scale = evaluator.value(&rule, tree, tree, control)?.inverse_root();
                }
                Ok(())
            })?;
        }
        Ok(Self {
            rule,
            trees,
            numbers,
            normalize,
            scales,
        })
    }

    pub(super) fn numbered(&self, index: usize) -> Numbered<'_> {
        (&self.trees[index], self.numbers[index])
    }

    /// Leaves the slow number type, for a value of the given query.
    pub(super) fn narrow(&self, value: Scaled, query: usize) -> Result<f64> {
        let value = Some(value.to_f64()).filter(|value| value.is_finite());
        value.ok_or(Error::Overflow(self.numbers[query]))
    }
}

impl Batch for TreeBatch {
    fn count(&self) -> usize {
        self.trees.len()
    }

    fn pair(&self, first: usize, second: usize, control: &Control) -> Result<f64> {
        if self.normalize && first == second {
            return Ok(f64::from(!self.scales[first].is_zero()));
        }
        let trees = (self.numbered(first), self.numbered(second));
        let raw = PairEvaluator::default().value(&self.rule, trees.0, trees.1, control)?;
        self.narrow(raw * self.scales[first] * self.scales[second], first)
    }

    fn columns(
        self: Arc<Self>,
        range: Range<usize>,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        Ok(Box::new(TreeColumns::new(self, range, control)?))
    }

    fn fold(
        self: Arc<Self>,
        coefficients: Coefficients,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        let count = self.count();
        let support = TreeColumns::new(self, 0..count, control)?;
        if coefficients.outputs > MAX_FOLDED_OUTPUTS {
            return Ok(expansion::from_rows(Box::new(support), coefficients));
        }
        Ok(Box::new(FoldedScorer::new(support, coefficients, control)?))
    }
}
