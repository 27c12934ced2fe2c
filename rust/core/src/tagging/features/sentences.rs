//! Sentences of tokens, each token a row of text cells, in NFC.

use std::ops::Range;

use crate::text::composed;
use crate::{Control, Result};

pub struct Sentences {
    width: usize,
    text: String,
    cell_starts: Vec<usize>,
    /// In tokens.
    starts: Vec<usize>,
}

impl Sentences {
    pub fn new(width: usize) -> Self {
        Self {
            width,
            text: String::new(),
            cell_starts: vec![0],
            starts: vec![0],
        }
    }

    /// Each token must push `width` cells.
    pub fn push_cell(&mut self, cell: &str) {
        self.text.push_str(&composed(cell));
        self.cell_starts.push(self.text.len());
    }

    pub fn end_sentence(&mut self) {
        self.starts.push((self.cell_starts.len() - 1) / self.width);
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn starts(&self) -> &[usize] {
        &self.starts
    }

    pub fn tokens(&self, sentence: usize) -> Range<usize> {
        self.starts[sentence]..self.starts[sentence + 1]
    }

    pub fn cells(&self, token: usize) -> impl ExactSizeIterator<Item = &str> {
        (0..self.width).map(move |column| self.cell(token, column))
    }

    pub fn cell(&self, token: usize, column: usize) -> &str {
        let cell = token * self.width + column;
        &self.text[self.cell_starts[cell]..self.cell_starts[cell + 1]]
    }

    /// Runs `work` on every sentence's tokens, with scratch space that a task's sentences share.
    pub(crate) fn map<S: Default, R: Send>(
        &self,
        control: &Control,
        work: impl Fn(&mut S, Range<usize>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        const SENTENCES_PER_TASK: usize = 32;
        let parts = control.map((0..self.count()).step_by(SENTENCES_PER_TASK), |first| {
            let mut scratch = S::default();
            let sentences = (first..self.count()).take(SENTENCES_PER_TASK);
            sentences
                .map(|sentence| {
                    control
                        .check()
                        .and_then(|()| work(&mut scratch, self.tokens(sentence)))
                })
                .collect::<Result<Vec<_>>>()
        })?;
        Ok(parts.into_iter().flatten().collect())
    }
}
