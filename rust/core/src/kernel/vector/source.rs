//! Examples whose vectors need not be written out to be scored.

use super::sparse::{Entry, Vectors};
use crate::{Control, Result};

/// Given a vector's entries, and the squared length of the whole vector.
pub type Visit<'a> = &'a mut dyn FnMut(&[Entry], f64);

pub trait Source: Send + Sync {
    /// None if the vectors have no fixed length.
    fn width(&self) -> Option<usize>;

    /// The vectors of some examples. `numbers` name all the examples in errors.
    fn write(&self, which: &[usize], numbers: &[usize], control: &Control) -> Result<Vectors>;

    /// Visits each of those vectors: only the features that `known` has, by its ids, in any order.
    fn look_up(
        &self,
        which: &[usize],
        numbers: &[usize],
        known: &Vectors,
        visit: Visit,
        control: &Control,
    ) -> Result<()>;
}
