//! Whole matrices, with their rows shared out among threads.

use std::sync::Arc;

use super::{Batch, Columns, diagonal};
use crate::{Control, Error, Result, simd};

/// A symmetric matrix is cut into this many panels of columns, and each row skips the panels to
/// the right of the diagonal. More panels skip more, but share fewer subtrees.
const PANELS: usize = 6;

/// Enough to reuse an index while it is in the processor's cache, few enough to balance threads.
/// A user's kernel gets more, since it keeps no index between calls, and it gets one thread.
pub(crate) fn rows_per_task(queries: &dyn Batch, control: &Control) -> usize {
    if !queries.calls_back() {
        return 16;
    }
    control.use_one_thread();
    512
}

/// Threads that write to one fresh huge page both wait for it to be zeroed, so in a large matrix
/// a task takes a few pages' worth of rows.
fn rows_per_matrix_task(queries: &dyn Batch, width: usize, control: &Control) -> usize {
    let rows = ((1 << 19) / width.max(1)).min(queries.count() / 48);
    rows.max(1)
        .next_multiple_of(rows_per_task(queries, control))
}

pub(crate) fn fill_finite(
    columns: &dyn Columns,
    queries: &dyn Batch,
    which: &[usize],
    rows: &mut [&mut [f64]],
    control: &Control,
) -> Result<()> {
    let step = rows_per_task(queries, control);
    for (which, rows) in which.chunks(step).zip(rows.chunks_mut(step)) {
        control.check()?;
        columns.fill(queries, which, rows, control)?;
        if let Some(row) = rows.iter().position(|row| !simd::all_finite(row)) {
            return Err(Error::Overflow(queries.numbers()[which[row]]));
        }
    }
    Ok(())
}

/// [`Columns::fill`] on all threads.
pub fn fill_rows(
    columns: &dyn Columns,
    queries: &dyn Batch,
    which: &[usize],
    rows: &mut [&mut [f64]],
    control: &Control,
) -> Result<()> {
    let step = rows_per_task(queries, control);
    let tasks = which.chunks(step).zip(rows.chunks_mut(step));
    control.map(tasks, |(which, rows)| {
        fill_finite(columns, queries, which, rows, control)
    })?;
    Ok(())
}

/// Fills the row-major `matrix` with a row for every query. Progress is counted in rows.
pub fn fill_matrix(
    columns: &dyn Columns,
    queries: &dyn Batch,
    matrix: &mut [f64],
    control: &Control,
) -> Result<()> {
    let width = columns.width();
    let step = rows_per_matrix_task(queries, width, control);
    if matrix.is_empty() {
        return Ok(());
    }
    let tasks = matrix.chunks_mut(step * width).enumerate();
    control.map(tasks, |(task, values)| {
        let mut rows: Vec<_> = values.chunks_exact_mut(width).collect();
        let which: Vec<_> = (task * step..).take(rows.len()).collect();
        fill_finite(columns, queries, &which, &mut rows, control)?;
        control.advance(rows.len());
        Ok(())
    })?;
    Ok(())
}

/// Computes the lower triangle and mirrors it. Progress is counted in rows.
pub fn fill_symmetric_matrix(
    batch: &Arc<dyn Batch>,
    matrix: &mut [f64],
    control: &Control,
) -> Result<()> {
    let count = batch.count();
    let step = rows_per_matrix_task(&**batch, count, control);
    if count == 0 {
        return Ok(());
    }
    let panel_width = count.div_ceil(PANELS).max(batch.min_panel_width());
    let panel_width = panel_width.next_multiple_of(step);
    let panels = control.map((0..count).step_by(panel_width), |start| {
        let range = start..count.min(start + panel_width);
        Ok((range.clone(), batch.values(range, control)?))
    })?;

    let tasks = matrix.chunks_mut(step * count).enumerate();
    control.map(tasks, |(task, values)| {
        let first = task * step;
        let which: Vec<_> = (first..).take(values.len() / count).collect();
        for (range, columns) in &panels[..=first / panel_width] {
            let rows = values.chunks_exact_mut(count);
            let mut parts: Vec<_> = rows.map(|row| &mut row[range.clone()]).collect();
            fill_finite(&**columns, &**batch, &which, &mut parts, control)?;
        }
        control.advance(which.len());
        Ok(())
    })?;
    // Rows and pairs add their terms in different orders, so their last digits can differ. A user's
    // function is spared a call per example.
    if !batch.calls_back() {
        for (example, value) in diagonal(&**batch, control)?.into_iter().enumerate() {
            matrix[example * (count + 1)] = value;
        }
    }
    mirror(matrix, count, control)
}

fn mirror(matrix: &mut [f64], count: usize, control: &Control) -> Result<()> {
    const TILE: usize = 64;
    let rows = matrix.chunks_exact_mut(count).enumerate();
    let (lower, mut upper): (Vec<_>, Vec<_>) = rows.map(|(i, row)| row.split_at_mut(i + 1)).unzip();
    control.map(upper.chunks_mut(TILE).enumerate(), |(band, targets)| {
        // Through a buffer, so that memory is read and written along its rows.
        let mut tile = [[0.0; TILE]; TILE];
        let first = band * TILE;
        for start in (first..count).step_by(TILE) {
            for (copy, source) in tile.iter_mut().zip(&lower[start..]) {
                let length = TILE.min(source.len() - first);
                copy[..length].copy_from_slice(&source[first..first + length]);
            }
            for (i, target) in (first..).zip(targets.iter_mut()) {
                let from = start.max(i + 1);
                for (value, copy) in target[from - i - 1..].iter_mut().zip(&tile[from - start..]) {
                    *value = copy[(i - first) % TILE];
                }
            }
        }
        Ok(())
    })?;
    Ok(())
}
