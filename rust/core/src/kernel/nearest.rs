//! The largest entries of each row of a kernel matrix, without the matrix.

use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use super::matrix::{fill_finite, rows_per_task};
use super::{Batch, Columns};
use crate::{Control, Result};

/// A column and its value.
pub type Hit = (usize, f64);

pub struct Selection<'a> {
    pub most: usize,
    /// By query, the least value to keep.
    pub floors: &'a [f64],
    /// By query, how many of the first columns to look at.
    pub widths: &'a [usize],
    /// By query, and by column. A query does not find the columns of its own owner.
    pub owners: Option<(&'a [usize], &'a [usize])>,
}

/// Finds hits without computing whole rows.
pub trait Shortcut: Send + Sync {
    /// The hits of the first of these queries. It stops where whole rows would cost less.
    fn hits(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        selection: &Selection,
        control: &Control,
    ) -> Result<Vec<Vec<Hit>>>;
}

/// Some examples, indexed for search.
pub struct Neighbours {
    batch: Arc<dyn Batch>,
    shortcut: Option<Box<dyn Shortcut>>,
    /// With a shortcut, they are built only if a search needs them.
    columns: OnceLock<Box<dyn Columns>>,
}

impl Neighbours {
    pub fn new(batch: Arc<dyn Batch>, control: &Control) -> Result<Self> {
        let neighbours = Self {
            shortcut: Arc::clone(&batch).shortcut(control)?,
            columns: OnceLock::new(),
            batch,
        };
        if neighbours.shortcut.is_none() {
            neighbours.columns(control)?;
        }
        Ok(neighbours)
    }

    pub fn count(&self) -> usize {
        self.batch.count()
    }

    /// Threads may race to build them, but none waits.
    fn columns(&self, control: &Control) -> Result<&dyn Columns> {
        if let Some(columns) = self.columns.get() {
            return Ok(&**columns);
        }
        let columns = self.batch.values(0..self.count(), control)?;
        Ok(&**self.columns.get_or_init(|| columns))
    }

    /// For each query its hits, the largest first and among equals the earliest column.
    pub fn nearest(
        &self,
        queries: &dyn Batch,
        selection: &Selection,
        control: &Control,
    ) -> Result<Vec<Vec<Hit>>> {
        let all = Vec::from_iter(0..queries.count());
        let mut found = vec![None; all.len()];
        let step = rows_per_task(queries, control);
        if let Some(shortcut) = &self.shortcut {
            // Few tasks, since each has buffers as long as the features are many.
            let step = all.len().div_ceil(2 * control.threads()).max(step);
            control.map(
                all.chunks(step).zip(found.chunks_mut(step)),
                |(which, found)| {
                    let hits = shortcut.hits(queries, which, selection, control)?;
                    (found.iter_mut().zip(hits)).for_each(|(slot, hits)| *slot = Some(hits));
                    Ok(())
                },
            )?;
        }
        let left = Vec::from_iter(all.into_iter().filter(|&query| found[query].is_none()));
        if !left.is_empty() {
            let (columns, width) = (self.columns(control)?, self.count());
            let parts = control.map(left.chunks(step), |which| {
                let mut values = vec![0.0; which.len() * width];
                let mut rows = Vec::from_iter(values.chunks_exact_mut(width.max(1)));
                fill_finite(columns, queries, which, &mut rows, control)?;
                Ok(Vec::from_iter(which.iter().zip(&rows).map(
                    |(&query, row)| {
                        selection.largest(query, row, selection.floors[query], selection.most)
                    },
                )))
            })?;
            for (query, hits) in left.into_iter().zip(parts.into_iter().flatten()) {
                found[query] = Some(hits);
            }
        }
        Ok(found.into_iter().map(Option::unwrap_or_default).collect())
    }
}

/// The largest first, and among equals the earliest column.
pub(super) fn by_rank(a: &Hit, b: &Hit) -> Ordering {
    b.1.total_cmp(&a.1).then(a.0.cmp(&b.0))
}

impl Selection<'_> {
    /// The best values of a row, among the columns that this query may find.
    pub(super) fn largest(
        &self,
        query: usize,
        row: &[f64],
        mut floor: f64,
        most: usize,
    ) -> Vec<Hit> {
        const STRIDE: usize = 16;
        let is_allowed = |column: usize| {
            self.owners
                .is_none_or(|(of_queries, of_columns)| of_queries[query] != of_columns[column])
        };
        let (row, mut hits) = (&row[..row.len().min(self.widths[query])], Vec::new());
        for (start, values) in (0..).step_by(STRIDE).zip(row.chunks(STRIDE)) {
            // Without a branch, so that it vectorises.
            if !values.iter().fold(false, |any, &x| any | (x >= floor)) {
                continue;
            }
            for (column, &value) in (start..).zip(values) {
                if value >= floor && is_allowed(column) {
                    // Adding 0 makes −0 into 0, which `total_cmp` would tell apart.
                    hits.push((column, value + 0.0));
                    if hits.len() > most.saturating_mul(2) {
                        floor = hits.select_nth_unstable_by(most - 1, by_rank).1.1.next_up();
                        hits.truncate(most);
                    }
                }
            }
        }
        hits.sort_unstable_by(by_rank);
        hits.truncate(most);
        hits
    }
}
