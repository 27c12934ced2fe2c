//! `exp(−γ · d²)`, where `d² = K(x, x) + K(z, z) − 2·K(x, z)` is any kernel's squared distance.

use std::ops::Range;
use std::sync::Arc;

use crate::kernel::{Batch, Columns, diagonal, same_kind};
use crate::{Control, Result, simd};

pub struct Gaussian {
    inner: Arc<dyn Batch>,
    gamma: f64,
    self_kernels: Vec<f64>,
}

impl Gaussian {
    pub fn new(inner: Arc<dyn Batch>, gamma: f64, control: &Control) -> Result<Self> {
        let self_kernels = diagonal(&*inner, control)?;
        Ok(Self {
            inner,
            gamma,
            self_kernels,
        })
    }

    /// Turns one example's kernel values with some of ours into Gaussians.
    fn apply(&self, self_kernel: f64, others: Range<usize>, row: &mut [f64]) {
        for (value, other) in row.iter_mut().zip(&self.self_kernels[others]) {
            let square = (self_kernel - *value) + (other - *value);
            // Equal examples with large kernel values would differ by their rounding.
            let is_rounding = square <= 64.0 * f64::EPSILON * self_kernel;
            *value = if is_rounding {
                0.0
            } else {
                -self.gamma * square
            };
        }
        simd::exp_of_negatives(row);
    }
}

impl Batch for Gaussian {
    fn numbers(&self) -> &[usize] {
        self.inner.numbers()
    }

    fn calls_back(&self) -> bool {
        self.inner.calls_back()
    }

    fn is_normalized(&self) -> bool {
        true
    }

    fn min_panel_width(&self) -> usize {
        self.inner.min_panel_width()
    }

    fn pair(&self, first: usize, second: usize, control: &Control) -> Result<f64> {
        if first == second {
            return Ok(1.0);
        }
        let mut value = [self.inner.value(first, second, control)?];
        self.apply(self.self_kernels[first], second..second + 1, &mut value);
        Ok(value[0])
    }

    fn columns(
        self: Arc<Self>,
        range: Range<usize>,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        let inner = self.inner.values(range.clone(), control)?;
        Ok(Box::new(GaussianColumns {
            batch: self,
            range,
            inner,
        }))
    }
}

struct GaussianColumns {
    batch: Arc<Gaussian>,
    range: Range<usize>,
    inner: Box<dyn Columns>,
}

impl Columns for GaussianColumns {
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
        let queries: &Gaussian = same_kind(queries)?;
        self.inner.fill(&*queries.inner, which, rows, control)?;
        for (&query, row) in which.iter().zip(rows) {
            self.batch
                .apply(queries.self_kernels[query], self.range.clone(), row);
        }
        Ok(())
    }
}
