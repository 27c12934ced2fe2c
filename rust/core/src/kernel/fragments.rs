//! A tree kernel is a dot product over fragments. This is the interface for taking it apart.

use super::Batch;
use crate::tree::Tree;
use crate::{Control, Result};

/// Support trees, indexed once for any coefficients on them. Of `queries`, only the first is read.
pub trait Fragments: Send + Sync {
    /// Splits `Σ_i coefficients[i] · K(query, tree i)` by the query's node at which the fragments
    /// are rooted. The nodes are in preorder.
    fn node_scores(
        &self,
        queries: &dyn Batch,
        coefficients: &[f64],
        control: &Control,
    ) -> Result<Vec<f64>>;

    /// The fragments with the largest shares of that sum. Without a query, those with the largest
    /// weights in the model, `Σ_i coefficients[i] · φ(tree i)`.
    fn heaviest(
        &self,
        queries: Option<&dyn Batch>,
        coefficients: &[f64],
        wanted: Wanted,
        control: &Control,
    ) -> Result<Found<Tree>>;
}

#[derive(Clone, Copy)]
pub struct Wanted {
    pub count: usize,
    pub sign: Sign,
    /// The search gives up after so many.
    pub max_steps: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Positive,
    Negative,
    Either,
}

pub struct Found<F> {
    /// With their weights, the heaviest first.
    pub fragments: Vec<(F, f64)>,
    /// False if the search gave up: the weights are exact, but heavier fragments may exist.
    pub is_complete: bool,
}
