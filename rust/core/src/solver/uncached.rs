//! A kernel matrix whose rows are never made. It suits a corpus of which a cache would hold little.
//!
//! A round of the solver needs only the matrix of its own few examples, and one sum of their rows.

use std::sync::Arc;

use super::gram::{Gram, Sums, Uncached};
use crate::kernel::fill_rows;
use crate::{Control, Result, simd};

impl Gram for Uncached<'_> {
    fn count(&self) -> usize {
        self.batch.count()
    }

    /// Each round reads out the whole corpus once, so fewer and larger rounds pay.
    fn round_size(&self) -> usize {
        1024
    }

    fn lower_triangle(
        &mut self,
        items: &[usize],
        matrix: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        let subset = self.batch.subset(items).expect("it sums rows cheaply");
        let (columns, all) = (
            Arc::clone(&subset).columns(0..items.len(), control)?,
            Vec::from_iter(0..items.len()),
        );
        let mut rows = Vec::from_iter(matrix.chunks_mut(items.len().max(1)));
        fill_rows(&*columns, &*subset, &all, &mut rows, control)
    }

    fn add_rows(
        &mut self,
        items: &[usize],
        factors: &[f64],
        sums: Sums,
        control: &Control,
    ) -> Result<()> {
        let sum = self
            .columns
            .sum_rows(&**self.batch, items, factors, control)?;
        simd::add_scaled(sums.values, 1.0, &sum);
        Ok(())
    }
}
