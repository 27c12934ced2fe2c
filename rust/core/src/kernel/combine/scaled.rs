//! `weight · s(x) · s(z) · K(x, z)`: scaling by a constant, and normalising.

use std::ops::Range;
use std::sync::Arc;

use crate::kernel::vector::Vectors;
use crate::kernel::{Batch, Coefficients, Columns, diagonal, same_kind};
use crate::{Control, Result, simd};

pub struct Rescaled {
    inner: Arc<dyn Batch>,
    weight: f64,
    scales: Vec<f64>,
    is_normalized: bool,
}

impl Rescaled {
    pub fn weighted(inner: Arc<dyn Batch>, weight: f64) -> Self {
        let scales = vec![1.0; inner.count()];
        Self {
            inner,
            weight,
            scales,
            is_normalized: false,
        }
    }

    pub fn normalized(inner: Arc<dyn Batch>, control: &Control) -> Result<Self> {
        let squares = diagonal(&*inner, control)?.into_iter();
        let scales = squares.map(|square| {
            if square > 0.0 {
                1.0 / square.sqrt()
            } else {
                0.0
            }
        });
        Ok(Self {
            scales: scales.collect(),
            weight: 1.0,
            is_normalized: true,
            inner,
        })
    }
}

impl Batch for Rescaled {
    fn numbers(&self) -> &[usize] {
        self.inner.numbers()
    }

    fn calls_back(&self) -> bool {
        self.inner.calls_back()
    }

    fn folds_cheaply(&self) -> bool {
        self.inner.folds_cheaply()
    }

    fn linear_vectors(&self, control: &Control) -> Result<Option<Arc<Vectors>>> {
        let factor_of = |example: usize| self.weight.sqrt() * self.scales[example];
        Ok(self
            .inner
            .linear_vectors(control)?
            .map(|inner| Arc::new(inner.scaled(factor_of))))
    }

    fn is_normalized(&self) -> bool {
        self.is_normalized
    }

    fn pair(&self, first: usize, second: usize, control: &Control) -> Result<f64> {
        if self.is_normalized && first == second {
            return Ok(f64::from(self.scales[first] > 0.0));
        }
        let value = self.inner.value(first, second, control)?;
        Ok(value * self.weight * self.scales[first] * self.scales[second])
    }

    fn columns(
        self: Arc<Self>,
        range: Range<usize>,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        Ok(Box::new(RescaledColumns {
            factors: self.scales[range.clone()]
                .iter()
                .map(|scale| scale * self.weight)
                .collect(),
            inner: self.inner.values(range, control)?,
        }))
    }

    fn fold(
        self: Arc<Self>,
        mut coefficients: Coefficients,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        for (example, scale) in self.scales.iter().enumerate() {
            let entries = coefficients.by_example.get_mut(example);
            entries
                .iter_mut()
                .for_each(|(_, coefficient)| *coefficient *= scale);
        }
        Ok(Box::new(RescaledColumns {
            factors: vec![self.weight; coefficients.outputs],
            inner: Arc::clone(&self.inner).fold(coefficients, control)?,
        }))
    }
}

struct RescaledColumns {
    inner: Box<dyn Columns>,
    factors: Vec<f64>,
}

impl Columns for RescaledColumns {
    fn width(&self) -> usize {
        self.factors.len()
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let queries: &Rescaled = same_kind(queries)?;
        self.inner.fill(&*queries.inner, which, rows, control)?;
        for (&query, row) in which.iter().zip(rows) {
            simd::multiply(row, queries.scales[query], &self.factors);
        }
        Ok(())
    }
}
