//! The two things that solvers ask of a kernel matrix.

use std::sync::Arc;

use super::Features;
use super::products::Products;
use crate::kernel::{Batch, Columns};
use crate::{Control, Result, simd};

/// The numbers in a cache line.
const BAND: usize = 8;

/// The size of a subproblem. Its matrix takes 512 kB.
pub(super) const MAX_ACTIVE: usize = 256;

/// A sum per item.
pub struct Sums<'a> {
    pub values: &'a mut [f64],
    /// If given, only these need to be kept up to date.
    pub wanted: Option<&'a [usize]>,
}

impl Sums<'_> {
    fn add_rows<V: Value>(
        &mut self,
        factors: &[f64],
        rows: &[&[V]],
        control: &Control,
    ) -> Result<()> {
        let factors = Vec::from_iter(factors[..rows.len()].iter().map(|factor| factor * V::UNIT));
        // Picking values from a row only pays for a small part of it.
        if self
            .wanted
            .is_some_and(|wanted| wanted.len() < self.values.len() / BAND)
        {
            for (factor, row) in factors.iter().zip(rows) {
                self.add_each(|item| factor * row[item].into());
            }
            return Ok(());
        }
        let tasks = control
            .threads()
            .min(self.values.len() * rows.len() / VALUES_PER_THREAD)
            .max(1);
        let width = self.values.len().div_ceil(tasks).max(1);
        control.map(self.values.chunks_mut(width).enumerate(), |(task, sums)| {
            let parts = Vec::from_iter(rows.iter().map(|row| &row[task * width..]));
            simd::add_scaled_rows(sums, &factors, &parts);
            Ok(())
        })?;
        Ok(())
    }

    pub(super) fn add_each(&mut self, term: impl Fn(usize) -> f64) {
        match self.wanted {
            Some(wanted) => wanted
                .iter()
                .for_each(|&item| self.values[item] += term(item)),
            None => (0..)
                .zip(&mut *self.values)
                .for_each(|(item, sum)| *sum += term(item)),
        }
    }
}

/// Reading fewer takes no longer than starting a thread.
const VALUES_PER_THREAD: usize = 1 << 18;

/// A kernel value, as a multiple of a unit.
pub(super) trait Value: Copy + Into<f64> + Sync {
    const UNIT: f64;
}

impl Value for f64 {
    const UNIT: f64 = 1.0;
}

/// For cosines.
impl Value for i32 {
    const UNIT: f64 = 1.0 / (1 << 30) as f64;
}

/// Some rows of a kernel matrix.
pub enum Values<'a> {
    Exact(&'a [&'a [f64]]),
    Rounded(&'a [&'a [i32]]),
}

/// A kernel's examples and their index, without any rows.
#[derive(Clone, Copy)]
pub struct Uncached<'a> {
    pub batch: &'a Arc<dyn Batch>,
    pub columns: &'a dyn Columns,
}

pub trait Gram {
    fn count(&self) -> usize;

    /// Overwrites the entries on and below the diagonal of the row-major `K[items, items]`.
    fn lower_triangle(
        &mut self,
        items: &[usize],
        matrix: &mut [f64],
        control: &Control,
    ) -> Result<()>;

    /// `sums += Σ_k factors[k] · K[items[k], ·]`
    fn add_rows(
        &mut self,
        items: &[usize],
        factors: &[f64],
        sums: Sums,
        control: &Control,
    ) -> Result<()>;

    /// The vectors whose dot products K is, where they are at hand.
    fn vectors(&self) -> Option<&dyn Features> {
        None
    }

    /// How many variables a round of the solver takes.
    fn round_size(&self) -> usize {
        MAX_ACTIVE
    }

    /// Lets each value be off by this much from now on. Returns by how much they will be at most.
    fn allow_error(&mut self, _error: f64) -> f64 {
        0.0
    }

    /// The same matrix, where it is better not to keep its rows.
    fn uncached(&self) -> Option<Uncached<'_>> {
        None
    }

    /// Where all rows can be kept: computes those of `items`, and gives all that are there so far.
    fn hold(&mut self, _items: &[usize], _: &Control) -> Result<Option<HeldRows<'_>>> {
        Ok(None)
    }

    /// Where a product with K costs far less than its rows.
    fn products(&self) -> Option<&dyn Products> {
        None
    }

    /// `Σ_k factors[k] · K[items[k], ·]`
    fn combine_rows(
        &mut self,
        items: &[usize],
        factors: &[f64],
        control: &Control,
    ) -> Result<Vec<f64>> {
        let mut values = vec![0.0; self.count()];
        let sums = Sums {
            values: &mut values,
            wanted: None,
        };
        self.add_rows(items, factors, sums, control)?;
        Ok(values)
    }

    fn submatrix(
        &mut self,
        items: &[usize],
        matrix: &mut Vec<f64>,
        control: &Control,
    ) -> Result<()> {
        let count = items.len();
        matrix.resize(count * count, 0.0);
        self.lower_triangle(items, matrix, control)?;
        // In bands, so that the columns being read stay in the processor's cache.
        for band in (0..count).step_by(BAND) {
            let end = count.min(band + BAND);
            for other in band..count {
                for k in band..end.min(other) {
                    matrix[k * count + other] = matrix[other * count + k];
                }
            }
        }
        Ok(())
    }
}

/// A kernel matrix that is read by whole rows.
pub trait Rows {
    fn row_count(&self) -> usize;

    fn cheap_products(&self) -> Option<&dyn Products> {
        None
    }

    fn cheap_sums(&self) -> Option<Uncached<'_>> {
        None
    }

    /// As [`Gram::hold`].
    fn hold_rows(&mut self, _items: &[usize], _: &Control) -> Result<Option<HeldRows<'_>>> {
        Ok(None)
    }

    /// As [`Gram::allow_error`].
    fn round_within(&mut self, _error: f64) -> f64 {
        0.0
    }

    /// Calls `visit(k, rows of items[k..])` with one run of rows after another.
    fn visit(
        &mut self,
        items: &[usize],
        control: &Control,
        visit: impl FnMut(usize, Values) -> Result<()>,
    ) -> Result<()>;
}

impl<R: Rows> Gram for R {
    fn count(&self) -> usize {
        self.row_count()
    }

    fn products(&self) -> Option<&dyn Products> {
        self.cheap_products()
    }

    fn uncached(&self) -> Option<Uncached<'_>> {
        self.cheap_sums()
    }

    fn hold(&mut self, items: &[usize], control: &Control) -> Result<Option<HeldRows<'_>>> {
        self.hold_rows(items, control)
    }

    fn allow_error(&mut self, error: f64) -> f64 {
        self.round_within(error)
    }

    fn lower_triangle(
        &mut self,
        items: &[usize],
        matrix: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        self.visit(items, control, |first, rows| match rows {
            Values::Exact(rows) => pick_triangle(rows, first, items, matrix, control),
            Values::Rounded(rows) => pick_triangle(rows, first, items, matrix, control),
        })
    }

    fn add_rows(
        &mut self,
        items: &[usize],
        factors: &[f64],
        mut sums: Sums,
        control: &Control,
    ) -> Result<()> {
        self.visit(items, control, |first, rows| match rows {
            Values::Exact(rows) => sums.add_rows(&factors[first..], rows, control),
            Values::Rounded(rows) => sums.add_rows(&factors[first..], rows, control),
        })
    }
}

/// Copies from the rows of `items[first..]` to the lower triangle of `K[items, items]`.
fn pick_triangle<V: Value>(
    rows: &[&[V]],
    first: usize,
    items: &[usize],
    matrix: &mut [f64],
    control: &Control,
) -> Result<()> {
    const ROWS_PER_TASK: usize = 96;
    let targets = matrix[first * items.len()..].chunks_mut(ROWS_PER_TASK * items.len().max(1));
    // The longest rows first, which balances the threads.
    control.map(
        rows.chunks(ROWS_PER_TASK).zip(targets).enumerate().rev(),
        |(task, (rows, targets))| {
            let each = rows.iter().zip(targets.chunks_mut(items.len()));
            for (k, (row, target)) in (first + task * ROWS_PER_TASK..).zip(each) {
                for (value, &item) in target.iter_mut().zip(&items[..=k]) {
                    *value = V::UNIT * row[item].into();
                }
            }
            Ok(())
        },
    )?;
    Ok(())
}

/// A row-major matrix that is all there already.
pub struct Precomputed<'a> {
    values: &'a [f64],
    frames: Vec<Option<usize>>,
}

impl<'a> Precomputed<'a> {
    pub fn new(values: &'a [f64], count: usize) -> Self {
        let frames = (0..count).map(Some).collect();
        Self { values, frames }
    }

    fn held(&self) -> HeldRows<'_> {
        HeldRows {
            frames: &self.frames,
            memory: self.values,
            is_rounded: false,
        }
    }
}

impl Rows for Precomputed<'_> {
    fn row_count(&self) -> usize {
        self.frames.len()
    }

    fn hold_rows(&mut self, _: &[usize], _: &Control) -> Result<Option<HeldRows<'_>>> {
        Ok(Some(self.held()))
    }

    fn visit(
        &mut self,
        items: &[usize],
        control: &Control,
        visit: impl FnMut(usize, Values) -> Result<()>,
    ) -> Result<()> {
        self.held().visit(items, control, visit)
    }
}

/// The rows that a cache holds now, for several threads to read.
#[derive(Clone, Copy)]
pub struct HeldRows<'a> {
    /// By item, the frame of `memory` that holds its row.
    pub(super) frames: &'a [Option<usize>],
    pub(super) memory: &'a [f64],
    pub(super) is_rounded: bool,
}

impl HeldRows<'_> {
    pub fn has_row(&self, item: usize) -> bool {
        self.frames[item].is_some()
    }
}

impl Rows for HeldRows<'_> {
    fn row_count(&self) -> usize {
        self.frames.len()
    }

    fn visit(
        &mut self,
        items: &[usize],
        _: &Control,
        mut visit: impl FnMut(usize, Values) -> Result<()>,
    ) -> Result<()> {
        let count = self.row_count();
        let start = |&item: &usize| self.frames[item].expect("the row is held") * count;
        let spans = items.iter().map(start).map(|start| start..start + count);
        if self.is_rounded {
            let values: &[i32] = bytemuck::cast_slice(self.memory);
            visit(
                0,
                Values::Rounded(&Vec::from_iter(spans.map(|span| &values[span]))),
            )
        } else {
            visit(
                0,
                Values::Exact(&Vec::from_iter(spans.map(|span| &self.memory[span]))),
            )
        }
    }
}
