//! The two things that solvers ask of a kernel matrix.

use super::Features;
use crate::{Control, Result, simd};

/// A sum per item.
pub struct Sums<'a> {
    pub values: &'a mut [f64],
    /// If given, only these need to be kept up to date.
    pub wanted: Option<&'a [usize]>,
}

impl Sums<'_> {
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
        mut sums: Sums,
        control: &Control,
    ) -> Result<()> {
        self.visit(items, control, |k, row| match sums.wanted {
            // Picking values from a row only pays for a small part of it.
            Some(wanted) if wanted.len() < row.len() / 8 => {
                sums.add_each(|item| factors[k] * row[item])
            }
            _ => simd::add_scaled(sums.values, factors[k], row),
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
