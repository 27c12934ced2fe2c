//! The operations that every kernel has, each handed to the path that the plan picks.

use std::ops::Range;
use std::sync::Arc;

use super::batch::TreeBatch;
use super::columns::TreeColumns;
use super::fragments::TreeFragments;
use super::rule::Rule;
use super::trace::{self, Path};
use crate::kernel::explicit::WrittenOut;
use crate::kernel::fragments::Fragments;
use crate::kernel::vector::Vectors;
use crate::kernel::{Batch, Coefficients, Columns, expansion};
use crate::{Control, Result};

impl<R: Rule> Batch for TreeBatch<R> {
    fn numbers(&self) -> &[usize] {
        &self.numbers
    }

    fn is_normalized(&self) -> bool {
        self.normalize
    }

    fn pair(&self, first: usize, second: usize, control: &Control) -> Result<f64> {
        self.pair_value(first, second, control)
    }

    fn sums_rows_cheaply(&self, cached_share: f64) -> bool {
        self.tuning.sums_rows(self.count(), cached_share)
    }

    fn subset(&self, examples: &[usize]) -> Option<Arc<dyn Batch>> {
        Some(Arc::new(Self {
            rule: Arc::clone(&self.rule),
            trees: examples
                .iter()
                .map(|&example| self.trees[example].clone())
                .collect(),
            numbers: examples
                .iter()
                .map(|&example| self.numbers[example])
                .collect(),
            scales: examples
                .iter()
                .map(|&example| self.scales[example])
                .collect(),
            ..*self
        }))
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
        let all = 0..self.count();
        if let Some(scorer) = self.explicit_columns(all.clone(), Some(&coefficients), control)? {
            trace::note(Path::WrittenOut);
            return Ok(scorer);
        }
        if !self
            .tuning
            .folds(coefficients.by_example.items().len(), self.count())
        {
            trace::note(Path::ByRows);
            return expansion::from_rows(self, coefficients, control);
        }
        trace::note(Path::Folded);
        Ok(Box::new(TreeColumns::new(
            self,
            all,
            Some(coefficients),
            control,
        )?))
    }

    fn fragments(self: Arc<Self>, control: &Control) -> Result<Option<Box<dyn Fragments>>> {
        Ok(Some(Box::new(TreeFragments::new(self, control)?)))
    }
}
