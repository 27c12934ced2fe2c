//! What the solvers of the linear kernel need of its vectors, be they sparse or dense.

use crate::kernel::vector::{Vectors, add_to, dot_with, square, squared_distance, union};
use crate::{Control, Result, simd};

pub trait Features: Sync {
    fn count(&self) -> usize;

    fn width(&self) -> usize;

    fn dot(&self, item: usize, weights: &[f64]) -> f64;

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

    /// Overwrites `scores` with the dot products with a weight vector per class. They are all in
    /// `weights`, laid out as suits the vectors.
    fn class_scores(&self, item: usize, weights: &[f64], scores: &mut [f64]);

    /// [`Self::add`] for one class of so many.
    fn add_to_class(&self, item: usize, factor: f64, class_of: (usize, usize), weights: &mut [f64]);
}

/// Class weights go by feature and then by class, so that an entry meets one run of memory.
impl Features for Vectors {
    fn count(&self) -> usize {
        Vectors::count(self)
    }

    fn width(&self) -> usize {
        self.feature_count()
    }

    fn dot(&self, item: usize, weights: &[f64]) -> f64 {
        dot_with(weights, self.row(item))
    }

    fn add(&self, item: usize, factor: f64, weights: &mut [f64]) {
        add_to(weights, factor, self.row(item));
    }

    fn add_squares(&self, item: usize, sums: &mut [f64]) {
        self.row(item)
            .iter()
            .for_each(|&(id, value)| sums[id as usize] += value * value);
    }

    fn squared_length(&self, item: usize, rival: Option<usize>) -> f64 {
        rival.map_or_else(
            || square(self.row(item)),
            |rival| squared_distance(self.row(item), self.row(rival)),
        )
    }

    fn differences(
        &self,
        items: &[usize],
        rivals: &[usize],
        control: &Control,
    ) -> Result<Option<Vectors>> {
        let (mut differences, mut meter) = (Vectors::unnamed(self.width()), control.meter());
        for (&item, &rival) in items.iter().zip(rivals) {
            let pairs = union(self.row(item), self.row(rival));
            let unequal = pairs.filter(|(_, own, other)| own != other);
            differences
                .rows
                .push(unequal.map(|(id, own, other)| (id, own - other)));
            meter.spend(self.row(item).len() + self.row(rival).len())?;
            if differences.rows.items().len() > self.rows.items().len() {
                return Ok(None);
            }
        }
        Ok(Some(differences))
    }

    fn class_scores(&self, item: usize, weights: &[f64], scores: &mut [f64]) {
        let classes = scores.len();
        let rows = self
            .row(item)
            .iter()
            .map(|&(id, value)| (id as usize * classes, value));
        simd::fold_rows(
            scores,
            weights,
            rows,
            (0.0, |sum, value, weight| sum + value * weight),
        );
    }

    fn add_to_class(
        &self,
        item: usize,
        factor: f64,
        (class, classes): (usize, usize),
        weights: &mut [f64],
    ) {
        self.row(item)
            .iter()
            .for_each(|&(id, x)| weights[id as usize * classes + class] += factor * x);
    }
}

/// A row-major matrix, used where it lies. Its rows are not empty.
pub struct Dense<'a, T> {
    pub values: &'a [T],
    pub width: usize,
}

impl<T: Copy + Into<f64>> Dense<'_, T> {
    #[inline(always)]
    fn row(&self, item: usize) -> &[T] {
        &self.values[item * self.width..][..self.width]
    }

    #[inline(always)]
    fn update(&self, item: usize, targets: &mut [f64], term: impl Fn(f64) -> f64) {
        let pairs = targets.iter_mut().zip(self.row(item));
        simd::dispatch(
            #[inline(always)]
            || {
                for (target, &value) in pairs {
                    *target += term(value.into());
                }
            },
        );
    }
}

impl<T: Copy + Into<f64> + Sync> Features for Dense<'_, T> {
    fn count(&self) -> usize {
        self.values.len() / self.width
    }

    fn width(&self) -> usize {
        self.width
    }

    fn dot(&self, item: usize, weights: &[f64]) -> f64 {
        simd::sum_over(self.row(item), weights, |value, weight| {
            value.into() * weight
        })
    }

    fn add(&self, item: usize, factor: f64, weights: &mut [f64]) {
        self.update(item, weights, |value| factor * value);
    }

    fn add_squares(&self, item: usize, sums: &mut [f64]) {
        self.update(item, sums, |value| value * value);
    }

    fn squared_length(&self, item: usize, rival: Option<usize>) -> f64 {
        let share = f64::from(rival.is_some());
        let (own, other) = (self.row(item), self.row(rival.unwrap_or(item)));
        simd::sum_over(own, other, |own, other| {
            (own.into() - share * other.into()).powi(2)
        })
    }

    fn class_scores(&self, item: usize, weights: &[f64], scores: &mut [f64]) {
        for (score, weights) in scores.iter_mut().zip(weights.chunks(self.width)) {
            *score = self.dot(item, weights);
        }
    }

    fn add_to_class(
        &self,
        item: usize,
        factor: f64,
        (class, _): (usize, usize),
        weights: &mut [f64],
    ) {
        self.add(item, factor, &mut weights[class * self.width..]);
    }
}
