//! The linear kernel needs no rows: a weight vector stands for any sum of them.

use super::Gram;
use super::gram::Sums;
use crate::kernel::vector::{Vectors, add_to, dot_with};
use crate::{Control, Result};

pub struct Linear<'a> {
    vectors: &'a Vectors,
    /// All zeros between calls.
    scratch: Vec<f64>,
}

impl<'a> Linear<'a> {
    pub fn new(vectors: &'a Vectors) -> Self {
        let scratch = vec![0.0; vectors.feature_count()];
        Self { vectors, scratch }
    }

    fn clear(&mut self, items: &[usize]) {
        let entries = items.iter().flat_map(|&item| self.vectors.row(item));
        entries.for_each(|&(id, _)| self.scratch[id as usize] = 0.0);
    }
}

impl Gram for Linear<'_> {
    fn count(&self) -> usize {
        self.vectors.count()
    }

    fn vectors(&self) -> Option<&Vectors> {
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
            add_to(&mut self.scratch, 1.0, self.vectors.row(item));
            for (value, &other) in matrix[k * items.len()..].iter_mut().zip(&items[..=k]) {
                *value = dot_with(&self.scratch, self.vectors.row(other));
            }
            self.clear(&[item]);
        }
        Ok(())
    }

    fn add_rows(
        &mut self,
        items: &[usize],
        factors: &[f64],
        mut sums: Sums,
        _: &Control,
    ) -> Result<()> {
        for (&item, &factor) in items.iter().zip(factors) {
            add_to(&mut self.scratch, factor, self.vectors.row(item));
        }
        sums.add_each(|item| dot_with(&self.scratch, self.vectors.row(item)));
        self.clear(items);
        Ok(())
    }
}
