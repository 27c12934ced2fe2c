//! The linear kernel needs no rows: a weight vector stands for any sum of them.

use super::Gram;
use super::gram::Sums;
use crate::solver::Features;
use crate::{Control, Result};

pub struct Linear<'a> {
    vectors: &'a dyn Features,
    /// All zeros between calls.
    scratch: Vec<f64>,
}

impl<'a> Linear<'a> {
    pub fn new(vectors: &'a dyn Features) -> Self {
        let scratch = vec![0.0; vectors.width()];
        Self { vectors, scratch }
    }
}

impl Gram for Linear<'_> {
    fn count(&self) -> usize {
        self.vectors.count()
    }

    fn vectors(&self) -> Option<&dyn Features> {
        Some(self.vectors)
    }

    fn lower_triangle(
        &mut self,
        items: &[usize],
        matrix: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        for (k, &item) in items.iter().enumerate() {
            control.check()?;
            self.vectors.add(item, 1.0, &mut self.scratch);
            for (value, &other) in matrix[k * items.len()..].iter_mut().zip(&items[..=k]) {
                *value = self.vectors.dot(other, &self.scratch);
            }
            self.vectors.add(item, -1.0, &mut self.scratch);
        }
        Ok(())
    }

    fn add_rows(
        &mut self,
        items: &[usize],
        factors: &[f64],
        mut sums: Sums,
        control: &Control,
    ) -> Result<()> {
        control.check()?;
        for (&item, &factor) in items.iter().zip(factors) {
            self.vectors.add(item, factor, &mut self.scratch);
        }
        sums.add_each(|item| self.vectors.dot(item, &self.scratch));
        self.scratch.fill(0.0);
        Ok(())
    }
}
