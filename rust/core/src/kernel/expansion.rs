//! Weighted sums of kernel values, which is what every kernel learner ends as.

use std::sync::Arc;

use super::{Batch, Columns, RowBuffer};
use crate::lists::Lists;
use crate::{Control, Result, simd};

/// Each support example's non-zero `(output, coefficient)` pairs.
#[derive(Clone)]
pub struct Coefficients {
    pub(crate) outputs: usize,
    pub(crate) by_example: Lists<(usize, f64)>,
}

impl Coefficients {
    pub fn new(
        outputs: usize,
        examples: impl Iterator<Item = impl Iterator<Item = (usize, f64)>>,
    ) -> Self {
        let mut by_example = Lists::default();
        for entries in examples {
            by_example.push(entries.filter(|&(_, coefficient)| coefficient != 0.0));
        }
        Self {
            outputs,
            by_example,
        }
    }

    /// A row per output, if there are so few that vector arithmetic beats skipping the zeros.
    fn dense(&self) -> Option<Vec<f64>> {
        let examples = self.by_example.len();
        if self.outputs * examples > 6 * self.by_example.items().len() {
            return None;
        }
        let mut matrix = vec![0.0; self.outputs * examples];
        for example in 0..examples {
            for &(output, coefficient) in &self.by_example[example] {
                matrix[output * examples + example] = coefficient;
            }
        }
        Some(matrix)
    }

    /// Adds the share of the examples from `first` on, whose kernel values are `row`.
    pub(crate) fn add_scores(&self, first: usize, row: &[f64], scores: &mut [f64]) {
        for (example, value) in (first..).zip(row) {
            for &(output, coefficient) in &self.by_example[example] {
                scores[output] += coefficient * value;
            }
        }
    }
}

/// Folding copies each of an example's features to each of its outputs. Beyond this many outputs
/// per example, as with all pairs of hundreds of classes, that would take gigabytes.
const MAX_FOLDED_OUTPUTS: usize = 128;

/// A column per output, folded where that pays.
pub fn scorer(
    batch: Arc<dyn Batch>,
    coefficients: Coefficients,
    control: &Control,
) -> Result<Box<dyn Columns>> {
    if coefficients.by_example.items().len() > MAX_FOLDED_OUTPUTS * batch.count() {
        return from_rows(batch, coefficients, control);
    }
    batch.fold(coefficients, control)
}

/// The scorer that suits any kernel: a kernel row, then its product with the coefficients.
pub(super) fn from_rows<B: Batch + ?Sized>(
    batch: Arc<B>,
    coefficients: Coefficients,
    control: &Control,
) -> Result<Box<dyn Columns>> {
    let all = 0..batch.count();
    Ok(Box::new(RowScorer {
        support: batch.columns(all, control)?,
        dense: coefficients.dense(),
        coefficients,
    }))
}

struct RowScorer {
    support: Box<dyn Columns>,
    coefficients: Coefficients,
    dense: Option<Vec<f64>>,
}

impl Columns for RowScorer {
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
        let kernel = RowBuffer::filled_by(&*self.support, queries, which, control)?;
        for (scores, values) in rows.iter_mut().zip(kernel.rows()) {
            scores.fill(0.0);
            match &self.dense {
                Some(matrix) => simd::add_products(scores, matrix, values),
                None => self.coefficients.add_scores(0, values, scores),
            }
        }
        Ok(())
    }
}
