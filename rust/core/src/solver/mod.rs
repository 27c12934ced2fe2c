//! The SVM solver. It sees kernel rows, and knows nothing of the examples behind them.

mod cache;
mod shrinking;
mod smo;

pub use cache::RowCache;
pub use shrinking::{PROGRESS_UNITS, solve};

use crate::{Control, Result};

/// A square kernel matrix, read by rows.
pub trait Gram {
    fn count(&self) -> usize;

    /// Calls `visit(k, row of items[k])` for each `k` in order.
    fn visit_rows(
        &mut self,
        items: &[usize],
        control: &Control,
        visit: &mut dyn FnMut(usize, &[f64]),
    ) -> Result<()>;
}

/// A row-major matrix that is all there already.
pub struct Precomputed<'a> {
    pub values: &'a [f64],
    pub count: usize,
}

impl Gram for Precomputed<'_> {
    fn count(&self) -> usize {
        self.count
    }

    fn visit_rows(
        &mut self,
        items: &[usize],
        _: &Control,
        visit: &mut dyn FnMut(usize, &[f64]),
    ) -> Result<()> {
        for (k, item) in items.iter().enumerate() {
            visit(k, &self.values[item * self.count..][..self.count]);
        }
        Ok(())
    }
}

/// The dual of an SVM, in signed coefficients `β = y·α`:
///
/// ```text
/// maximise  Σ target_v·β_v − ½ Σ β_u·β_v·K(item_u, item_v) − ½ Σ ridge_v·β_v²
/// subject to  lower_v ≤ β_v ≤ upper_v  and  Σ β_v = 0
/// ```
///
/// The hinge loss has a box and no ridge; the squared hinge has a ridge and a half-open box.
/// All slices have one entry per variable, and every box holds 0.
pub struct Problem<'a> {
    pub items: &'a [usize],
    pub target: &'a [f64],
    pub lower: &'a [f64],
    pub upper: &'a [f64],
    pub ridge: &'a [f64],
}

#[derive(Clone, Copy)]
pub struct Stopping {
    /// The largest violation of the optimality conditions that may remain.
    pub tolerance: f64,
    pub max_iterations: u64,
}

pub struct Solution {
    pub coefficients: Vec<f64>,
    pub intercept: f64,
    pub iterations: u64,
    pub converged: bool,
}
