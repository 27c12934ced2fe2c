//! The two things that solvers ask of a kernel matrix.

use super::Features;
use super::products::Products;
use crate::{Control, Result, simd};

/// The numbers in a cache line.
const BAND: usize = 8;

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

    /// Calls `visit(k, rows of items[k..])` with one run of rows after another.
    fn visit(
        &mut self,
        items: &[usize],
        control: &Control,
        visit: impl FnMut(usize, &[&[f64]]),
    ) -> Result<()>;
}

impl<R: Rows> Gram for R {
    fn count(&self) -> usize {
        self.row_count()
    }

    fn products(&self) -> Option<&dyn Products> {
        self.cheap_products()
    }

    fn lower_triangle(
        &mut self,
        items: &[usize],
        matrix: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        self.visit(items, control, |first, rows| {
            for (k, row) in (first..).zip(rows) {
                for (value, &item) in matrix[k * items.len()..].iter_mut().zip(&items[..=k]) {
                    *value = row[item];
                }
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
        self.visit(items, control, |first, rows| match sums.wanted {
            // Picking values from a row only pays for a small part of it.
            Some(wanted) if wanted.len() < sums.values.len() / BAND => {
                for (factor, row) in factors[first..].iter().zip(rows) {
                    sums.add_each(|item| factor * row[item]);
                }
            }
            _ => simd::add_scaled_rows(sums.values, &factors[first..], rows),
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
        mut visit: impl FnMut(usize, &[&[f64]]),
    ) -> Result<()> {
        let row = |item: &usize| &self.values[item * self.count..][..self.count];
        visit(0, &Vec::from_iter(items.iter().map(row)));
        Ok(())
    }
}
