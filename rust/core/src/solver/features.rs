//! What the solvers of the linear kernel need of its vectors, be they sparse or dense.

use crate::kernel::vector::Vectors;
use crate::{Control, Result};

pub trait Features: Sync {
    fn count(&self) -> usize;

    fn width(&self) -> usize;

    fn dot(&self, item: usize, weights: &[f64]) -> f64;

    /// Says that the item will be read soon.
    fn prefetch(&self, _: usize) {}

    /// `weights += factor · item`
    fn add(&self, item: usize, factor: f64, weights: &mut [f64]);

    /// Adds the square of each of the item's entries to that feature's sum.
    fn add_squares(&self, item: usize, sums: &mut [f64]);

    /// Of an item, or of an item minus its rival.
    fn squared_length(&self, item: usize, rival: Option<usize>) -> f64;

    /// Each item minus its rival, written out, if so much cancels that they take no more memory.
    fn differences(&self, _: &[usize], _: &[usize], _: &Control) -> Result<Option<Vectors>> {
        Ok(None)
    }

    /// A copy of these items that is quicker to read, if there is one worth its memory.
    fn extract(&self, _: &[usize], _: &Control) -> Result<Option<Extract>> {
        Ok(None)
    }

    /// Overwrites `scores` with the dot products with a weight vector per class. They are all in
    /// `weights`, laid out as suits the vectors.
    fn class_scores(&self, item: usize, weights: &[f64], scores: &mut [f64]);

    /// [`Self::add`] for one class of so many.
    fn add_to_class(&self, item: usize, factor: f64, class_of: (usize, usize), weights: &mut [f64]);
}

/// Some sparse vectors side by side, with only the features that two or more of them have.
pub struct Extract {
    pub starts: Vec<usize>,
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
    pub width: usize,
    /// By vector, the squared length of the features left out. They only add to its product with
    /// itself.
    pub private: Vec<f64>,
}
