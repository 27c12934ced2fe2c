//! Trees bound to a tree kernel.

use std::ops::Range;
use std::sync::Arc;

use super::Rule;
use super::columns::TreeColumns;
use super::pair::{Numbered, PairEvaluator};
use crate::kernel::explicit::WrittenOut;
use crate::kernel::vector::Vectors;
use crate::kernel::{Batch, Coefficients, Columns, expansion};
use crate::number::Scaled;
use crate::tree::Tree;
use crate::{Control, Result};

/// Folding costs a weight per node and output. Beyond this, rows and sparse coefficients win.
const MAX_FOLDED_OUTPUTS: usize = 16;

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
                    let tree = Numbered {
                        rule: &rule,
                        tree: &trees[index],
                        number: numbers[index],
                    };
                    *scale = evaluator.value(tree, tree, control)?.inverse_root();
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
        Numbered {
            rule: &self.rule,
            tree: &self.trees[index],
            number: self.numbers[index],
        }
    }
}

impl Batch for TreeBatch {
    fn numbers(&self) -> &[usize] {
        &self.numbers
    }

    fn is_normalized(&self) -> bool {
        self.normalize
    }

    fn pair(&self, first: usize, second: usize, control: &Control) -> Result<f64> {
        if self.normalize && first == second && self.scales[first].is_finite() {
            return Ok(f64::from(!self.scales[first].is_zero()));
        }
        let trees = (self.numbered(first), self.numbered(second));
        let raw = PairEvaluator::default().value(trees.0, trees.1, control)?;
        Ok((raw * self.scales[first] * self.scales[second]).to_f64())
    }

    fn linear_vectors(&self, control: &Control) -> Result<Option<Arc<Vectors>>> {
        self.explicit_vectors(control)
    }

    fn columns(
        self: Arc<Self>,
        range: Range<usize>,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        Ok(Box::new(TreeColumns::new(self, range, None, control)?))
    }

    fn fold(
        self: Arc<Self>,
        coefficients: Coefficients,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        if let Some(scorer) =
            self.explicit_columns(0..self.count(), Some(&coefficients), control)?
        {
            return Ok(scorer);
        }
        if coefficients.outputs > MAX_FOLDED_OUTPUTS {
            return expansion::from_rows(self, coefficients, control);
        }
        let all = 0..self.count();
        Ok(Box::new(TreeColumns::new(
            self,
            all,
            Some(coefficients),
            control,
        )?))
    }
}
