//! Kernels, all through one operation: one query against many examples at once.

pub mod combine;
mod expansion;
mod explicit;
pub mod fragments;
pub mod lexical;
mod matrix;
mod nearest;
mod rounding;
pub mod string;
pub mod tree;
pub mod vector;
pub mod window;
pub mod words;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

pub use expansion::{Coefficients, scorer};
pub(crate) use matrix::{fill_finite, rows_per_task};
pub use matrix::{fill_matrix, fill_rows, fill_symmetric_matrix};
pub use nearest::{Neighbours, Selection, Shortcut};

use crate::{Control, Error, Result, simd};

/// The most steps that one pair of examples may take.
const MAX_STEPS: f64 = 1e10;

/// A kernel bound to some examples.
pub trait Batch: Any + Send + Sync {
    /// What error messages call each example.
    fn numbers(&self) -> &[usize];

    fn count(&self) -> usize {
        self.numbers().len()
    }

    /// Whether it runs a user's code, which is then called from one thread, with many rows.
    fn calls_back(&self) -> bool {
        false
    }

    /// Whether its values are cosines, from −1 to 1.
    fn is_normalized(&self) -> bool {
        false
    }

    /// Fewer columns than this would not repay what a query costs regardless of their number.
    fn min_panel_width(&self) -> usize {
        512
    }

    /// Whether it takes less time to fold and score all its examples a few hundred times than to
    /// compute their rows once.
    fn folds_cheaply(&self) -> bool {
        false
    }

    /// Whether a solver does better with [`Columns::sum_rows`] and [`Self::subset`] than with a cache
    /// that holds this share of the rows.
    fn sums_rows_cheaply(&self, _cached_share: f64) -> bool {
        false
    }

    /// Some of its examples. Only a batch that sums rows cheaply needs to have this.
    fn subset(&self, _examples: &[usize]) -> Option<Arc<dyn Batch>> {
        None
    }

    /// The vectors whose dot products the kernel is, where they are at hand or cheap to make.
    fn linear_vectors(&self, _: &Control) -> Result<Option<Arc<vector::Vectors>>> {
        Ok(None)
    }

    fn pair(&self, first: usize, second: usize, control: &Control) -> Result<f64>;

    /// Indexes some of the examples, to give a column each.
    fn columns(self: Arc<Self>, range: Range<usize>, control: &Control)
    -> Result<Box<dyn Columns>>;

    /// None unless it can find a query's nearest examples without the query's whole row.
    fn shortcut(self: Arc<Self>, _: &Control) -> Result<Option<Box<dyn Shortcut>>> {
        Ok(None)
    }

    /// Gives a column per output: `Σ_i coefficients[i][output] · K(query, example i)`.
    fn fold(
        self: Arc<Self>,
        coefficients: Coefficients,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        expansion::from_rows(self, coefficients, control)
    }

    /// None unless its features are tree fragments.
    fn fragments(self: Arc<Self>, _: &Control) -> Result<Option<Box<dyn fragments::Fragments>>> {
        Ok(None)
    }
}

/// Gives any query a row of numbers: its kernel values, or its scores.
pub trait Columns: Send + Sync {
    fn width(&self) -> usize;

    /// Overwrites `rows[k]` with the row of example `which[k]` of `queries`, a batch of the same
    /// kernel. A value that overflows may be left infinite or NaN: callers refuse those.
    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()>;

    /// `Σ factors[k] · row of example which[k]`
    fn sum_rows(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        factors: &[f64],
        control: &Control,
    ) -> Result<Vec<f64>> {
        sum_each_row(self, queries, which, factors, control)
    }
}

fn sum_each_row(
    columns: &(impl Columns + ?Sized),
    queries: &dyn Batch,
    which: &[usize],
    factors: &[f64],
    control: &Control,
) -> Result<Vec<f64>> {
    let (mut sums, mut row) = (vec![0.0; columns.width()], vec![0.0; columns.width()]);
    for (&query, &factor) in which.iter().zip(factors) {
        columns.fill(queries, &[query], &mut [&mut row], control)?;
        if !simd::all_finite(&row) {
            return Err(Error::Overflow(queries.numbers()[query]));
        }
        simd::add_scaled(&mut sums, factor, &row);
    }
    Ok(sums)
}

/// One value, refusing a value that is not finite.
pub fn pair(batch: &dyn Batch, first: usize, second: usize, control: &Control) -> Result<f64> {
    let value = Some(batch.value(first, second, control)?).filter(|value| value.is_finite());
    value.ok_or(Error::Overflow(batch.numbers()[first]))
}

pub fn diagonal(batch: &dyn Batch, control: &Control) -> Result<Vec<f64>> {
    if batch.calls_back() {
        control.use_one_thread();
    }
    let value = |example| pair(batch, example, example, control);
    // The first goes alone, so that what a batch prepares on demand is not prepared on each thread.
    let first = (batch.count() > 0).then(|| value(0)).transpose()?;
    let rest = control.map_items(batch.count().saturating_sub(1), |at| value(at + 1))?;
    Ok(first.into_iter().chain(rest).collect())
}

pub fn same_kind<B: Any>(queries: &dyn Batch) -> Result<&B> {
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
