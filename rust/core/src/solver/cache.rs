//! Kernel rows computed on demand and kept within a memory budget, least recently used first out.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Gram;
use crate::kernel::{Batch, Columns, fill_rows};
use crate::{Control, Result};

struct Row {
    values: Vec<f64>,
    last_use: u64,
}

pub struct RowCache {
    batch: Arc<dyn Batch>,
    columns: Box<dyn Columns>,
    rows: Vec<Option<Row>>,
    items_by_last_use: BTreeMap<u64, usize>,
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
            rows: (0..count).map(|_| None).collect(),
            items_by_last_use: BTreeMap::new(),
            clock: 0,
            capacity: (bytes / size_of::<f64>() / count.max(1)).max(1),
        })
    }

    fn take(&mut self, item: usize) -> Option<Vec<f64>> {
        let row = self.rows[item].take()?;
        self.items_by_last_use.remove(&row.last_use);
        Some(row.values)
    }

    fn put(&mut self, item: usize, values: Vec<f64>) {
        self.clock += 1;
        let last_use = self.clock;
        self.items_by_last_use.insert(last_use, item);
        self.rows[item] = Some(Row { values, last_use });
    }

    /// Brings in the rows of `items`, which fit the cache, computing the missing ones together.
    fn load(&mut self, items: &[usize], control: &Control) -> Result<()> {
        let mut missing = Vec::new();
        for &item in items {
            match self.take(item) {
                Some(values) => self.put(item, values),
                None => missing.push(item),
            }
        }
        missing.sort_unstable();
        missing.dedup();

        let excess = (self.items_by_last_use.len() + missing.len()).saturating_sub(self.capacity);
        let oldest: Vec<_> = self
            .items_by_last_use
            .values()
            .take(excess)
            .copied()
            .collect();
        let mut buffers: Vec<_> = oldest.iter().filter_map(|&item| self.take(item)).collect();
        buffers.resize_with(missing.len(), || vec![0.0; self.rows.len()]);

        let mut rows: Vec<_> = buffers.iter_mut().map(Vec::as_mut_slice).collect();
        fill_rows(&*self.columns, &*self.batch, &missing, &mut rows, control)?;
        for (item, values) in missing.into_iter().zip(buffers) {
            self.put(item, values);
        }
        Ok(())
    }
}

impl Gram for RowCache {
    fn count(&self) -> usize {
        self.rows.len()
    }

    /// The order never depends on what is cached, so neither does the solver's rounding.
    fn visit_rows(
        &mut self,
        items: &[usize],
        control: &Control,
        visit: &mut dyn FnMut(usize, &[f64]),
    ) -> Result<()> {
        let mut visited = 0;
        for chunk in items.chunks(self.capacity) {
            self.load(chunk, control)?;
            for &item in chunk {
                let row = self.rows[item].as_ref().expect("just loaded");
                visit(visited, &row.values);
                visited += 1;
            }
        }
        Ok(())
    }
}
