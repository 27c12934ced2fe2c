//! The linear kernel on the rows of a dense matrix.

use super::Features;
use crate::simd;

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
        let (row, other) = (self.row(item), self.row(rival.unwrap_or(item)));
        simd::sum_over(row, other, |value, other| {
            (value.into() - share * other.into()).powi(2)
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
