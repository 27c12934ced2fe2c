//! The two things that solvers ask of a kernel matrix.

use crate::kernel::vector::Vectors;
use crate::{Control, Result, simd};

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
        sums: &mut [f64],
        control: &Control,
    ) -> Result<()>;

    /// The vectors whose dot products K is, where they are at hand.
    fn vectors(&self) -> Option<&Vectors> {
        None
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
        for k in 0..count {
            for other in k + 1..count {
                matrix[k * count + other] = matrix[other * count + k];
            }
        }
        Ok(())
    }
}

/// A kernel matrix that is read by whole rows.
pub trait Rows {
    fn row_count(&self) -> usize;

    /// Calls `visit(k, row of items[k])` for each `k` in order.
    fn visit(
        &mut self,
        items: &[usize],
        control: &Control,
        visit: impl FnMut(usize, &[f64]),
    ) -> Result<()>;
}

impl<R: Rows> Gram for R {
    fn count(&self) -> usize {
        self.row_count()
    }

    fn lower_triangle(
        &mut self,
        items: &[usize],
        matrix: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        self.visit(items, control, |k, row| {
            for (value, &item) in matrix[k * items.len()..].iter_mut().zip(&items[..=k]) {
                *value = row[item];
            }
        })
    }

    fn add_rows(
        &mut self,
        items: &[usize],
        factors: &[f64],
        sums: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        self.visit(items, control, |k, row| {
            simd::add_scaled(sums, factors[k], row)
        })
    }
}

/// A row-major matrix that is all there already.
pub struct Precomputed<'a> {
    pub values: &'a [f64],
    pub count: usize,
}

impl Rows for Precomputed<'_> {
    fn row_count(&self) -> usize {
        self.count
    }

    fn visit(
        &mut self,
        items: &[usize],
        _: &Control,
        mut visit: impl FnMut(usize, &[f64]),
    ) -> Result<()> {
        for (k, item) in items.iter().enumerate() {
            visit(k, &self.values[item * self.count..][..self.count]);
        }
        Ok(())
    }
}
