//! Kernels, all through one operation: one query against many examples at once.

mod expansion;
mod matrix;
pub mod tree;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

pub use expansion::Coefficients;
pub use matrix::{fill_matrix, fill_rows, fill_symmetric_matrix};

use crate::{Control, Error, Result};

/// The most steps that one pair of examples may take.
const MAX_STEPS: f64 = 1e10;

/// A kernel bound to some examples.
pub trait Batch: Any + Send + Sync {
    fn count(&self) -> usize;

    fn pair(&self, first: usize, second: usize, control: &Control) -> Result<f64>;

    /// Indexes some of the examples, to give a column each.
    fn columns(self: Arc<Self>, range: Range<usize>, control: &Control)
    -> Result<Box<dyn Columns>>;

    /// Gives a column per output: `Σ_i coefficients[i][output] · K(query, example i)`.
    fn fold(
        self: Arc<Self>,
        coefficients: Coefficients,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        let count = self.count();
        Ok(expansion::from_rows(
            self.columns(0..count, control)?,
            coefficients,
        ))
    }
}

/// Gives any query a row of numbers: its kernel values, or its scores.
pub trait Columns: Send + Sync {
    fn width(&self) -> usize;

    /// Overwrites `rows[k]` with the row of example `which[k]` of `queries`, a batch of the same
    /// kernel. A row depends on its own query alone.
    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()>;
}

pub fn diagonal(batch: &dyn Batch, control: &Control) -> Result<Vec<f64>> {
    control.map_items(batch.count(), |example| {
        batch.pair(example, example, control)
    })
}

fn same_kind<B: Batch>(queries: &dyn Batch) -> Result<&B> {
    let batch = (queries as &dyn Any).downcast_ref();
    batch.ok_or_else(|| Error::invalid("the two batches belong to different kernels"))
}

/// Refuses a pair of examples, given by their numbers, that would take too long.
fn check_steps(steps: f64, first: usize, second: usize) -> Result<()> {
    if steps <= MAX_STEPS {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "example {first} against example {second} takes {steps:.2e} steps; \
         the limit for one pair is 1e10 steps"
    )))
}

/// Space for rows that a caller works on further.
struct RowBuffer {
    values: Vec<f64>,
    count: usize,
    width: usize,
}

impl RowBuffer {
    fn filled_by(
        columns: &dyn Columns,
        queries: &dyn Batch,
        which: &[usize],
        control: &Control,
    ) -> Result<Self> {
        let (count, width) = (which.len(), columns.width());
        let mut values = vec![0.0; count * width];
        if width > 0 {
            let mut rows: Vec<_> = values.chunks_exact_mut(width).collect();
            columns.fill(queries, which, &mut rows, control)?;
        }
        Ok(Self {
            values,
            count,
            width,
        })
    }

    fn rows(&self) -> impl Iterator<Item = &[f64]> {
        (0..self.count).map(|row| &self.values[row * self.width..][..self.width])
    }
}
