//! From the fragments that a tree holds, or the n-grams of a text, to its row of the matrix.

use std::cmp::Reverse;

use super::piece::UNKNOWN;
use crate::lists::Lists;

#[derive(Clone, Copy)]
pub struct Weighting {
    /// Whether a fragment counts once in a tree, however often it occurs there.
    pub binary: bool,
    /// The exponent on the inverse document frequency.
    pub idf: f64,
}

/// SciPy's CSR format.
pub struct Matrix {
    pub starts: Vec<i64>,
    pub columns: Vec<i32>,
    pub values: Vec<f64>,
}

impl Default for Matrix {
    fn default() -> Self {
        Self {
            starts: vec![0],
            columns: Vec::new(),
            values: Vec::new(),
        }
    }
}

impl Matrix {
    pub(super) fn stacked(parts: Vec<Self>) -> Self {
        let mut parts = parts.into_iter();
        let mut matrix = parts.next().unwrap_or_default();
        parts.for_each(|part| matrix.append(part));
        matrix
    }

    pub(super) fn end_row(&mut self) {
        self.starts.push(self.values.len() as i64);
    }

    pub(super) fn append(&mut self, other: Self) {
        let offset = self.values.len() as i64;
        let ends = other.starts[1..].iter().map(|end| offset + end);
        self.starts.extend(ends);
        self.columns.extend(other.columns);
        self.values.extend(other.values);
    }
}

/// The most frequent fragments come first, so a solver finds their weights side by side.
pub(super) struct Columns {
    /// By column.
    pub pieces: Vec<u32>,
    /// By piece; UNKNOWN for one that is only a part of others.
    of_piece: Vec<u32>,
    /// By column.
    weights: Vec<f64>,
    pub binary: bool,
}

impl Columns {
    /// A piece's frequency is the number of trees that hold it, or 0 if it gets no column.
    pub fn new(frequencies: &[u32], tree_count: u64, weighting: Weighting) -> Self {
        let counted = (0..).zip(frequencies).filter(|&(_, &count)| count > 0);
        let mut order = Vec::from_iter(counted.map(|(piece, &count)| (Reverse(count), piece)));
        order.sort_by_key(|&(frequency, _)| frequency);
        let mut of_piece = vec![UNKNOWN; frequencies.len()];
        for (column, &(_, piece)) in (0..).zip(&order) {
            of_piece[piece as usize] = column;
        }
        let mut weights = Vec::with_capacity(order.len());
        for run in order.chunk_by(|a, b| a.0 == b.0) {
            let (Reverse(frequency), _) = run[0];
            let idf = 1.0 + ((tree_count as f64 + 1.0) / (f64::from(frequency) + 1.0)).ln();
            let weight = idf.powf(weighting.idf);
            weights.extend(run.iter().map(|_| weight));
        }
        Self {
            pieces: order.into_iter().map(|(_, piece)| piece).collect(),
            of_piece,
            weights,
            binary: weighting.binary,
        }
    }

    /// UNKNOWN if it has none.
    #[inline(always)]
    pub fn of(&self, piece: u32) -> u32 {
        *self.of_piece.get(piece as usize).unwrap_or(&UNKNOWN)
    }

    /// Adds the row of a tree with these occurrences of pieces. `columns` is a buffer.
    pub fn push_row(
        &self,
        pieces: impl Iterator<Item = u32>,
        columns: &mut Vec<u32>,
        matrix: &mut Matrix,
    ) {
        columns.clear();
        columns.extend(pieces.map(|piece| self.of(piece)));
        columns.retain(|&column| column != UNKNOWN);
        columns.sort_unstable();
        let (start, mut square) = (matrix.values.len(), 0.0);
        for run in columns.chunk_by(|a, b| a == b) {
            let value = self.value(run[0], run.len() as f64);
            matrix.columns.push(run[0] as i32);
            matrix.values.push(value);
            square += value * value;
        }
        let (row, length) = (&mut matrix.values[start..], f64::sqrt(square));
        row.iter_mut().for_each(|value| *value /= length);
        matrix.end_row();
    }

    /// Of a column that occurs so many times, before its row is scaled.
    #[inline(always)]
    pub fn value(&self, column: u32, count: f64) -> f64 {
        self.weights[column as usize] * if self.binary { 1.0 } else { count }
    }

    /// For pieces that have got new numbers. Where two got the same, the more frequent counts.
    pub fn renumber(&mut self, new_ids: &[u32]) {
        self.of_piece.fill(UNKNOWN);
        for (column, piece) in self.pieces.iter_mut().enumerate().rev() {
            *piece = new_ids[*piece as usize];
            self.of_piece[*piece as usize] = column as u32;
        }
    }

    /// `new_id` renumbers the pieces.
    pub fn rows(&self, trees: &Lists<u32>, new_id: impl Fn(u32) -> u32) -> Matrix {
        let (mut matrix, mut buffer) = (Matrix::default(), Vec::new());
        for tree in 0..trees.len() {
            let pieces = trees[tree].iter().map(|&piece| new_id(piece));
            self.push_row(pieces, &mut buffer, &mut matrix);
        }
        matrix
    }
}
