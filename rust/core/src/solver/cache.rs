//! Kernel rows computed on demand and kept within a memory budget, least recently used first out.

use std::cmp::Reverse;
use std::sync::Arc;

use super::gram::Rows;
use crate::kernel::{Batch, Columns, fill_rows};
use crate::{Control, Result};

pub struct RowCache {
    batch: Arc<dyn Batch>,
    columns: Box<dyn Columns>,
    /// By item; empty unless held.
    rows: Vec<Vec<f64>>,
    last_use: Vec<u64>,
    held: Vec<usize>,
    clock: u64,
    capacity: usize,
}

impl RowCache {
    /// Holds one row even if that is over budget.
    pub fn new(batch: Arc<dyn Batch>, bytes: usize, control: &Control) -> Result<Self> {
        let count = batch.count();
        Ok(Self {
            columns: Arc::clone(&batch).columns(0..count, control)?,
            batch,
            rows: vec![Vec::new(); count],
            last_use: vec![0; count],
            held: Vec::new(),
            clock: 0,
            capacity: (bytes / size_of::<f64>() / count.max(1)).max(1),
        })
    }

    /// Brings in the rows of `items`, which fit the cache, computing the missing ones together.
    fn load(&mut self, items: &[usize], control: &Control) -> Result<()> {
        self.clock += 1;
        let mut missing = Vec::new();
        for &item in items {
            if self.rows[item].is_empty() && self.last_use[item] != self.clock {
                missing.push(item);
            }
            self.last_use[item] = self.clock;
        }

        let kept = self.held.len().min(self.capacity - missing.len());
        if kept < self.held.len() {
            self.held
                .select_nth_unstable_by_key(kept, |&item| Reverse(self.last_use[item]));
        }
        let evicted = self
            .held
            .drain(kept..)
            .map(|item| std::mem::take(&mut self.rows[item]));
        let mut buffers: Vec<_> = evicted.collect();
        buffers.resize_with(missing.len(), || vec![0.0; self.rows.len()]);

        let mut rows: Vec<_> = buffers.iter_mut().map(Vec::as_mut_slice).collect();
        fill_rows(&*self.columns, &*self.batch, &missing, &mut rows, control)?;
        for (&item, values) in missing.iter().zip(buffers) {
            self.rows[item] = values;
        }
        self.held.append(&mut missing);
        Ok(())
    }
}

impl Rows for RowCache {
    fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// The order never depends on what is cached, so neither does the solver's rounding.
    fn visit(
        &mut self,
        items: &[usize],
        control: &Control,
        mut visit: impl FnMut(usize, &[f64]),
    ) -> Result<()> {
        let mut visited = 0;
        for chunk in items.chunks(self.capacity) {
            self.load(chunk, control)?;
            for &item in chunk {
                visit(visited, &self.rows[item]);
                visited += 1;
            }
        }
        Ok(())
    }
}
