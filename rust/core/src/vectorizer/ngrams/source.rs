//! Texts that stand for their vectors until those are needed.

use std::sync::Arc;

use super::TEXTS_PER_TASK;
use super::vocabulary::Vocabulary;
use crate::kernel::vector::{Source, Vectors, Visit};
use crate::lists::Lists;
use crate::text::Texts;
use crate::vectorizer::weighting::Matrix;
use crate::{Control, Result};

pub struct NgramTexts {
    pub vocabulary: Arc<Vocabulary>,
    pub texts: Texts,
}

impl NgramTexts {
    pub fn matrix(&self, control: &Control) -> Result<Matrix> {
        let all = Vec::from_iter(0..self.texts.count());
        let parts = control.map(all.chunks(TEXTS_PER_TASK), |which| {
            let (rows, mut matrix) = (self.rows(which, control)?, Matrix::default());
            for row in 0..rows.len() {
                let entries = rows[row].iter();
                (matrix.columns).extend(entries.clone().map(|entry| entry.0 as i32));
                matrix.values.extend(entries.map(|entry| entry.1));
                matrix.end_row();
            }
            Ok(matrix)
        })?;
        Ok(Matrix::stacked(parts))
    }

    fn rows(&self, which: &[usize], control: &Control) -> Result<Lists<(u32, f64)>> {
        let (texts, mut rows) = (which.iter().map(|&at| self.texts.get(at)), Lists::default());
        self.vocabulary.vectors(texts, control, |entries| {
            entries.sort_unstable_by_key(|entry| entry.0);
            rows.push(entries.iter().copied());
        })?;
        Ok(rows)
    }
}

impl Source for NgramTexts {
    fn width(&self) -> Option<usize> {
        Some(self.vocabulary.width())
    }

    fn write(&self, which: &[usize], _: &[usize], control: &Control) -> Result<Vectors> {
        let mut vectors = Vectors::unnamed(self.vocabulary.width());
        let tasks = which.chunks(TEXTS_PER_TASK);
        for rows in control.map(tasks, |which| self.rows(which, control))? {
            (0..rows.len()).for_each(|row| vectors.rows.push(rows[row].iter().copied()));
        }
        Ok(vectors)
    }

    fn look_up(
        &self,
        which: &[usize],
        _: &[usize],
        known: &Vectors,
        visit: Visit,
        control: &Control,
    ) -> Result<()> {
        let texts = which.iter().map(|&at| self.texts.get(at));
        self.vocabulary.vectors(texts, control, |entries| {
            if known.unnamed_count < self.vocabulary.width() {
                entries.retain_mut(|entry| known.id_of(entry.0).map(|id| entry.0 = id).is_some());
            }
            visit(entries, 1.0);
        })
    }
}
