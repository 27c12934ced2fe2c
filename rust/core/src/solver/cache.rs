//! Kernel rows computed on demand and kept within a memory budget, least recently used first out.
//!
//! Supplying and reading that memory is much of a fit. So where the solver can bear an error of
//! 2⁻³¹, cosines are kept as 32-bit integers.

use std::cell::Cell;
use std::cmp::Reverse;
use std::sync::Arc;

use super::gram::{HeldRows, Rows, Uncached, Value, Values};
use super::products::Products;
use crate::kernel::{Batch, Coefficients, Columns, fill_finite, fill_rows, rows_per_task};
use crate::pages::Pages;
use crate::{Control, Result, simd};

thread_local! {
    static SPARE_ROWS: Cell<Vec<f64>> = Cell::default();
}

pub struct RowCache {
    batch: Arc<dyn Batch>,
    columns: Box<dyn Columns>,
    /// `capacity` frames, each holding one row.
    memory: Pages,
    capacity: usize,
    /// Whether the rows that it holds are rounded, and whether the next ones are to be.
    is_rounded: bool,
    may_round: bool,
    folds_cheaply: bool,
    /// By item, the frame that holds its row.
    frames: Vec<Option<usize>>,
    last_use: Vec<u64>,
    /// The items whose rows are cached.
    held: Vec<usize>,
    free_frames: Vec<usize>,
    clock: u64,
}

impl RowCache {
    /// Holds one row even if that is over budget.
    pub fn new(batch: Arc<dyn Batch>, bytes: usize, control: &Control) -> Result<Self> {
        let count = batch.count();
        let row_bytes = count.max(1) * size_of::<f64>();
        let capacity = (bytes / row_bytes).min(count).max(1);
        let memory = Pages::zeros(capacity * count, "cache_size")?;
        Ok(Self {
            columns: Arc::clone(&batch).columns(0..count, control)?,
            folds_cheaply: batch.folds_cheaply(),
            batch,
            memory,
            capacity,
            is_rounded: false,
            may_round: false,
            frames: vec![None; count],
            last_use: vec![0; count],
            held: Vec::new(),
            free_frames: (0..capacity).rev().collect(),
            clock: 0,
        })
    }

    fn held_rows(&self) -> HeldRows<'_> {
        HeldRows {
            frames: &self.frames,
            memory: &self.memory,
            is_rounded: self.is_rounded,
        }
    }

    /// Forgets all rows, if they are not of the kind that is wanted now.
    fn adapt(&mut self) {
        if self.is_rounded != self.may_round {
            let count = self.frames.len();
            let rows_per_exact_row = if self.may_round { 2 } else { 1 };
            self.capacity = (self.memory.len() / count.max(1) * rows_per_exact_row)
                .min(count)
                .max(1);
            self.is_rounded = self.may_round;
            self.free_frames = (0..self.capacity).rev().collect();
            self.held
                .drain(..)
                .for_each(|item| self.frames[item] = None);
        }
    }

    /// Computes the rows of `items`, into the free frames from `first` on. Returns false if a value
    /// is too large to round, as under a kernel that is not positive semi-definite.
    fn compute(&mut self, items: &[usize], first: usize, control: &Control) -> Result<bool> {
        let (columns, batch, count) = (&*self.columns, &*self.batch, self.frames.len());
        let frames = &self.free_frames[first..];
        if !self.is_rounded {
            let mut rows = pick(&mut self.memory, count, frames);
            return fill_rows(columns, batch, items, &mut rows, control).map(|()| true);
        }
        let mut rows = pick(
            bytemuck::cast_slice_mut::<_, i32>(&mut self.memory),
            count,
            frames,
        );
        let step = rows_per_task(batch, control);
        let fits = control.map(
            items.chunks(step).zip(rows.chunks_mut(step)),
            |(items, rows)| {
                let mut exact = SPARE_ROWS.take();
                exact.resize(exact.len().max(items.len() * count), 0.0);
                let mut exact_rows =
                    Vec::from_iter(exact.chunks_exact_mut(count).take(items.len()));
                fill_finite(columns, batch, items, &mut exact_rows, control)?;
                let fits = rows
                    .iter_mut()
                    .zip(exact_rows)
                    .all(|(row, exact)| simd::round(row, i32::UNIT.recip(), exact));
                SPARE_ROWS.set(exact);
                Ok(fits)
            },
        )?;
        Ok(!fits.contains(&false))
    }

    /// Brings in the rows of `items`, which fit the cache, computing the missing ones together.
    /// Returns false if they cannot be rounded.
    fn load(&mut self, items: &[usize], control: &Control) -> Result<bool> {
        self.clock += 1;
        let mut missing = Vec::new();
        for &item in items {
            if self.frames[item].is_none() && self.last_use[item] != self.clock {
                missing.push(item);
            }
            self.last_use[item] = self.clock;
        }
        if missing.is_empty() {
            return Ok(true);
        }

        let kept = self.capacity - missing.len();
        if kept < self.held.len() {
            self.held
                .select_nth_unstable_by_key(kept, |&item| Reverse(self.last_use[item]));
            let evicted = self.held.drain(kept..);
            self.free_frames
                .extend(evicted.filter_map(|item| self.frames[item].take()));
        }
        let first_taken = self.free_frames.len() - missing.len();
        let fits = self.compute(&missing, first_taken, control)?;
        for (&item, frame) in missing.iter().zip(self.free_frames.drain(first_taken..)) {
            self.frames[item] = Some(frame);
        }
        self.held.append(&mut missing);
        Ok(fits)
    }
}

fn pick<'a, V>(memory: &'a mut [V], length: usize, frames: &[usize]) -> Vec<&'a mut [V]> {
    let mut all_rows = Vec::from_iter(memory.chunks_exact_mut(length));
    frames
        .iter()
        .map(|&frame| std::mem::take(&mut all_rows[frame]))
        .collect()
}

impl Products for RowCache {
    fn times(&self, weights: &[f64], control: &Control) -> Result<Vec<f64>> {
        let coefficients =
            Coefficients::new(1, weights.iter().map(|&weight| [(0, weight)].into_iter()));
        let scorer = Arc::clone(&self.batch).fold(coefficients, control)?;
        let (mut sums, all) = (vec![0.0; weights.len()], Vec::from_iter(0..weights.len()));
        let mut rows = Vec::from_iter(sums.chunks_mut(1));
        fill_rows(&*scorer, &*self.batch, &all, &mut rows, control)?;
        Ok(sums)
    }
}

impl Rows for RowCache {
    fn cheap_sums(&self) -> Option<Uncached<'_>> {
        let exact_rows = self.memory.len() / self.row_count().max(1);
        let cached_share = exact_rows as f64 / self.row_count() as f64;
        self.batch
            .sums_rows_cheaply(cached_share)
            .then_some(Uncached {
                batch: &self.batch,
                columns: &*self.columns,
            })
    }

    fn round_within(&mut self, error: f64) -> f64 {
        self.may_round =
            self.batch.is_normalized() && !self.folds_cheaply && error >= i32::UNIT / 2.0;
        if self.may_round { i32::UNIT / 2.0 } else { 0.0 }
    }

    fn cheap_products(&self) -> Option<&dyn Products> {
        self.folds_cheaply.then_some(self)
    }

    fn row_count(&self) -> usize {
        self.frames.len()
    }

    fn hold_rows(&mut self, items: &[usize], control: &Control) -> Result<Option<HeldRows<'_>>> {
        self.adapt();
        if self.folds_cheaply || self.capacity < self.row_count() {
            return Ok(None);
        }
        if !self.load(items, control)? {
            self.may_round = false;
            return self.hold_rows(items, control);
        }
        Ok(Some(self.held_rows()))
    }

    /// The order never depends on what is cached, so neither does the solver's rounding.
    fn visit(
        &mut self,
        items: &[usize],
        control: &Control,
        mut visit: impl FnMut(usize, Values) -> Result<()>,
    ) -> Result<()> {
        let mut first = 0;
        while first < items.len() {
            self.adapt();
            let chunk = &items[first..items.len().min(first + self.capacity)];
            if !self.load(chunk, control)? {
                self.may_round = false;
                continue;
            }
            self.held_rows()
                .visit(chunk, control, |_, rows| visit(first, rows))?;
            first += chunk.len();
        }
        Ok(())
    }
}
