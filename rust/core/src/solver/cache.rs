//! Kernel rows computed on demand and kept within a memory budget, least recently used first out.

use std::cmp::Reverse;
use std::sync::Arc;

use super::gram::Rows;
use super::products::Products;
use crate::kernel::{Batch, Coefficients, Columns, fill_rows};
use crate::pages::Pages;
use crate::{Control, Result};

pub struct RowCache {
    batch: Arc<dyn Batch>,
    columns: Box<dyn Columns>,
    /// `capacity` frames, each holding one row.
    memory: Pages,
    capacity: usize,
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
            frames: vec![None; count],
            last_use: vec![0; count],
            held: Vec::new(),
            free_frames: (0..capacity).rev().collect(),
            clock: 0,
        })
    }

    /// Brings in the rows of `items`, which fit the cache, computing the missing ones together.
    fn load(&mut self, items: &[usize], control: &Control) -> Result<()> {
        self.clock += 1;
        let mut missing = Vec::new();
        for &item in items {
            if self.frames[item].is_none() && self.last_use[item] != self.clock {
                missing.push(item);
            }
            self.last_use[item] = self.clock;
        }
        if missing.is_empty() {
            return Ok(());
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
        let mut all_rows: Vec<_> = self.memory.chunks_exact_mut(self.frames.len()).collect();
        let taken = self.free_frames[first_taken..].iter();
        let mut rows: Vec<_> = taken
            .map(|&frame| std::mem::take(&mut all_rows[frame]))
            .collect();
        fill_rows(&*self.columns, &*self.batch, &missing, &mut rows, control)?;
        for (&item, frame) in missing.iter().zip(self.free_frames.drain(first_taken..)) {
            self.frames[item] = Some(frame);
        }
        self.held.append(&mut missing);
        Ok(())
    }
}

impl Products for RowCache {
    fn times(&self, weights: &[f64], control: &Control) -> Result<Vec<f64>> {
        let coefficients = Coefficients::new(1, weights.iter().map(|&own| [(0, own)].into_iter()));
        let scorer = Arc::clone(&self.batch).fold(coefficients, control)?;
        let (mut sums, all) = (vec![0.0; weights.len()], Vec::from_iter(0..weights.len()));
        let mut rows = Vec::from_iter(sums.chunks_mut(1));
        fill_rows(&*scorer, &*self.batch, &all, &mut rows, control)?;
        Ok(sums)
    }
}

impl Rows for RowCache {
    fn cheap_products(&self) -> Option<&dyn Products> {
        self.folds_cheaply.then_some(self)
    }

    fn row_count(&self) -> usize {
        self.frames.len()
    }

    /// The order never depends on what is cached, so neither does the solver's rounding.
    fn visit(
        &mut self,
        items: &[usize],
        control: &Control,
        mut visit: impl FnMut(usize, &[&[f64]]),
    ) -> Result<()> {
        let count = self.row_count();
        for (first, chunk) in (0..)
            .step_by(self.capacity)
            .zip(items.chunks(self.capacity))
        {
            self.load(chunk, control)?;
            let values: &[f64] = &self.memory;
            let row =
                |&item: &usize| &values[self.frames[item].expect("just loaded") * count..][..count];
            visit(first, &Vec::from_iter(chunk.iter().map(row)));
        }
        Ok(())
    }
}
