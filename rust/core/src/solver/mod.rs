//! The SVM solver. It sees kernel rows, and knows nothing of the examples behind them.

mod cache;
mod gram;
mod linear;
mod shrinking;
mod smo;

pub use cache::RowCache;
pub use gram::{Gram, Precomputed};
pub use linear::Linear;
pub use shrinking::{PROGRESS_UNITS, solve};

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
