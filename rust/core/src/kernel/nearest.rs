//! The largest entries of each row of a kernel matrix, without the matrix.

use super::matrix::{fill_finite, rows_per_task};
use super::{Batch, Columns};
use crate::{Control, Result};

/// A column and its value.
pub type Hit = (usize, f64);

pub struct Selection<'a> {
    pub most: usize,
    /// The least value to keep.
    pub floor: f64,
    /// By query, how many of the first columns to look at.
    pub widths: &'a [usize],
}

/// For each query its hits, the largest first and among equals the earliest column.
pub fn nearest(
    columns: &dyn Columns,
    queries: &dyn Batch,
    selection: &Selection,
    control: &Control,
) -> Result<Vec<Vec<Hit>>> {
    let all = Vec::from_iter(0..queries.count());
    let width = columns.width();
    let parts = control.map(all.chunks(rows_per_task(queries, control)), |which| {
        let mut values = vec![0.0; which.len() * width];
        let mut rows = Vec::from_iter(values.chunks_exact_mut(width.max(1)));
        fill_finite(columns, queries, which, &mut rows, control)?;
        let select = |(&query, row): (&usize, &&mut [f64])| {
            largest(
                &row[..width.min(selection.widths[query])],
                selection.floor,
                selection.most,
            )
        };
        Ok(Vec::from_iter(which.iter().zip(&rows).map(select)))
    })?;
    Ok(parts.into_iter().flatten().collect())
}

fn largest(row: &[f64], mut floor: f64, most: usize) -> Vec<Hit> {
    let order = |a: &Hit, b: &Hit| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    let mut hits = Vec::new();
    for (column, &value) in row.iter().enumerate() {
        if value >= floor {
            // Adding 0 makes −0 into 0, which `total_cmp` would tell apart.
            hits.push((column, value + 0.0));
            if hits.len() > most.saturating_mul(2) {
                floor = hits.select_nth_unstable_by(most - 1, order).1.1.next_up();
                hits.truncate(most);
            }
        }
    }
    hits.sort_unstable_by(order);
    hits.truncate(most);
    hits
}
