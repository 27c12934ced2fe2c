//! The linear kernel on sparse vectors: our own, or the rows of a caller's matrix.

use super::features::{Extract, Features};
use crate::kernel::vector::{Entry, Vectors, dot_with, union};
use crate::{Control, Result, simd};

/// An extract takes 12 bytes per entry, on each thread.
const MAX_EXTRACT_ENTRIES: usize = 1 << 24;

pub trait SparseRows: Sync {
    /// How many rows, columns and entries.
    fn shape(&self) -> (usize, usize, usize);

    /// In the order of their ids.
    fn entries(&self, item: usize) -> impl ExactSizeIterator<Item = Entry> + Clone;

    fn dot_with(&self, item: usize, weights: &[f64]) -> f64;

    fn prefetch_row(&self, item: usize);
}

impl SparseRows for Vectors {
    fn shape(&self) -> (usize, usize, usize) {
        (
            self.rows.len(),
            self.feature_count(),
            self.rows.items().len(),
        )
    }

    #[inline(always)]
    fn entries(&self, item: usize) -> impl ExactSizeIterator<Item = Entry> + Clone {
        self.row(item).iter().copied()
    }

    fn dot_with(&self, item: usize, weights: &[f64]) -> f64 {
        dot_with(weights, self.row(item))
    }

    fn prefetch_row(&self, item: usize) {
        simd::prefetch(self.row(item));
    }
}

/// A CSR matrix, used where it lies. Within a row the columns rise.
pub struct Csr<'a> {
    pub starts: &'a [usize],
    pub columns: &'a [u32],
    pub values: &'a [f64],
    pub width: usize,
}

impl Csr<'_> {
    #[inline(always)]
    fn row(&self, item: usize) -> (&[u32], &[f64]) {
        let span = self.starts[item]..self.starts[item + 1];
        (&self.columns[span.clone()], &self.values[span])
    }
}

impl Extract {
    pub fn rows(&self) -> Csr<'_> {
        Csr {
            starts: &self.starts,
            columns: &self.columns,
            values: &self.values,
            width: self.width,
        }
    }
}

impl SparseRows for Csr<'_> {
    fn shape(&self) -> (usize, usize, usize) {
        (self.starts.len() - 1, self.width, self.values.len())
    }

    #[inline(always)]
    fn entries(&self, item: usize) -> impl ExactSizeIterator<Item = Entry> + Clone {
        let (columns, values) = self.row(item);
        columns
            .iter()
            .zip(values)
            .map(|(&column, &value)| (column, value))
    }

    fn dot_with(&self, item: usize, weights: &[f64]) -> f64 {
        // Four sums, so that additions do not wait for each other.
        let term = |(&column, value): (&u32, &f64)| weights[column as usize] * value;
        let (columns, values) = self.row(item);
        let (columns, values) = (columns.as_chunks::<4>(), values.as_chunks::<4>());
        let mut sums = [0.0; 4];
        for (columns, values) in columns.0.iter().zip(values.0) {
            (0..4).for_each(|lane| sums[lane] += term((&columns[lane], &values[lane])));
        }
        let rest: f64 = columns.1.iter().zip(values.1).map(term).sum();
        (sums[0] + sums[1]) + (sums[2] + sums[3]) + rest
    }

    fn prefetch_row(&self, item: usize) {
        let (columns, values) = self.row(item);
        simd::prefetch(columns);
        simd::prefetch(values);
    }
}

/// Class weights go by feature and then by class, so that an entry meets one run of memory.
impl<S: SparseRows> Features for S {
    fn count(&self) -> usize {
        self.shape().0
    }

    fn width(&self) -> usize {
        self.shape().1
    }

    fn dot(&self, item: usize, weights: &[f64]) -> f64 {
        self.dot_with(item, weights)
    }

    fn prefetch(&self, item: usize) {
        self.prefetch_row(item);
    }

    fn add(&self, item: usize, factor: f64, weights: &mut [f64]) {
        self.add_to_class(item, factor, (0, 1), weights);
    }

    fn add_squares(&self, item: usize, sums: &mut [f64]) {
        self.entries(item)
            .for_each(|(id, value)| sums[id as usize] += value * value);
    }

    fn squared_length(&self, item: usize, rival: Option<usize>) -> f64 {
        let Some(rival) = rival else {
            return self.entries(item).map(|(_, value)| value * value).sum();
        };
        let pairs = union(self.entries(item), self.entries(rival));
        pairs.map(|(_, value, other)| (value - other).powi(2)).sum()
    }

    fn differences(
        &self,
        items: &[usize],
        rivals: &[usize],
        control: &Control,
    ) -> Result<Option<Vectors>> {
        let (_, width, entry_count) = self.shape();
        let (mut differences, mut meter) = (Vectors::unnamed(width), control.meter());
        for (&item, &rival) in items.iter().zip(rivals) {
            let (entries, other) = (self.entries(item), self.entries(rival));
            meter.spend(entries.len() + other.len())?;
            let unequal = union(entries, other).filter(|(_, value, other)| value != other);
            differences
                .rows
                .push(unequal.map(|(id, value, other)| (id, value - other)));
            if differences.rows.items().len() > entry_count {
                return Ok(None);
            }
        }
        Ok(Some(differences))
    }

    fn extract(&self, items: &[usize], control: &Control) -> Result<Option<Extract>> {
        let entry_count: usize = items.iter().map(|&item| self.entries(item).len()).sum();
        if entry_count > MAX_EXTRACT_ENTRIES {
            return Ok(None);
        }
        // Each feature's count at first, and then its new id plus 1, or 0 if it is private.
        let (mut ids, mut meter) = (vec![0_u32; self.width()], control.meter());
        for &item in items {
            self.entries(item).for_each(|(id, _)| ids[id as usize] += 1);
            meter.spend(64)?;
        }
        let mut width = 0;
        for id in &mut ids {
            let is_shared = u32::from(*id > 1);
            width += is_shared;
            *id = is_shared * width;
        }
        let mut extract = Extract {
            starts: vec![0],
            columns: Vec::with_capacity(entry_count),
            values: Vec::with_capacity(entry_count),
            width: width as usize,
            private: Vec::new(),
        };
        for &item in items {
            let mut private = 0.0;
            for (id, value) in self.entries(item) {
                match ids[id as usize].checked_sub(1) {
                    Some(column) => {
                        extract.columns.push(column);
                        extract.values.push(value);
                    }
                    None => private += value * value,
                }
            }
            extract.starts.push(extract.values.len());
            extract.private.push(private);
            meter.spend(64)?;
        }
        Ok(Some(extract))
    }

    fn class_scores(&self, item: usize, weights: &[f64], scores: &mut [f64]) {
        let classes = scores.len();
        let rows = self
            .entries(item)
            .map(|(id, value)| (id as usize * classes, value));
        simd::fold_rows(
            scores,
            weights,
            rows,
            (0.0, |sum, value, weight| sum + value * weight),
        );
    }

    #[inline(always)]
    fn add_to_class(
        &self,
        item: usize,
        factor: f64,
        (class, classes): (usize, usize),
        weights: &mut [f64],
    ) {
        self.entries(item)
            .for_each(|(id, x)| weights[id as usize * classes + class] += factor * x);
    }
}
