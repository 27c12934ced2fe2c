//! Dot products of a few queries with many vectors.
//!
//! Features that many vectors have are stored densely, in panels that stay in the processor's
//! cache while the queries pass over them. The rare ones are in an inverted index.

use std::ops::Range;

use super::sparse::{Entry, add_to};
use crate::lists::Lists;
use crate::{Control, Result, simd};

/// The vectors in a panel: as many sums as fit the vector registers.
const PANEL: usize = 32;

/// A dense entry costs about an eighth of an indexed one.
const MIN_DENSITY: f64 = 0.125;

pub struct DotIndex {
    pub count: usize,
    /// By feature: its place in a panel, if it is dense.
    dense_slots: Vec<Option<u32>>,
    dense_count: usize,
    /// By panel, then by slot.
    panels: Vec<[f64; PANEL]>,
    /// By feature: `(vector, value)`.
    postings: Lists<Entry>,
}

impl DotIndex {
    pub fn new(rows: &Lists<Entry>, range: Range<usize>, feature_count: usize) -> Self {
        let count = range.len();
        let entries = range.enumerate().flat_map(|(vector, row)| {
            rows[row]
                .iter()
                .map(move |&(id, value)| (id as usize, (vector as u32, value)))
        });
        let mut frequencies = vec![0_usize; feature_count];
        entries.clone().for_each(|(id, _)| frequencies[id] += 1);
        let threshold = MIN_DENSITY * count.next_multiple_of(PANEL) as f64;
        let mut slots = 0..;
        let dense_slots: Vec<Option<u32>> = frequencies
            .iter()
            .map(|&frequency| {
                (frequency as f64 > threshold)
                    .then(|| slots.next())
                    .flatten()
            })
            .collect();

        let dense_count = slots.start as usize;
        let mut panels = vec![[0.0; PANEL]; count.div_ceil(PANEL) * dense_count];
        entries.clone().for_each(|(id, (vector, value))| {
            if let Some(slot) = dense_slots[id] {
                let vector = vector as usize;
                panels[vector / PANEL * dense_count + slot as usize][vector % PANEL] = value;
            }
        });
        let rare = entries.filter(|&(id, _)| dense_slots[id].is_none());
        Self {
            postings: Lists::bucket(feature_count, rare),
            count,
            dense_slots,
            dense_count,
            panels,
        }
    }

    pub fn fill(
        &self,
        queries: &Lists<Entry>,
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let mut dense_parts = Lists::default();
        for query in 0..queries.len() {
            let entries = queries[query].iter();
            dense_parts.push(
                entries.filter_map(|&(id, value)| Some((self.dense_slots[id as usize]?, value))),
            );
        }
        let mut meter = control.meter();
        for (number, start) in (0..self.count).step_by(PANEL).enumerate() {
            let panel = &self.panels[number * self.dense_count..][..self.dense_count];
            simd::dispatch(
                #[inline(always)]
                || {
                    for (query, row) in rows.iter_mut().enumerate() {
                        let sums = panel_products(panel, &dense_parts[query]);
                        match row[start..].first_chunk_mut() {
                            Some(whole) => *whole = sums,
                            None => row[start..].copy_from_slice(&sums[..self.count - start]),
                        }
                    }
                },
            );
            meter.spend(dense_parts.items().len())?;
        }
        for (query, row) in rows.iter_mut().enumerate() {
            for &(id, value) in &queries[query] {
                let postings = &self.postings[id as usize];
                add_to(row, value, postings);
                meter.spend(postings.len())?;
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn panel_products(panel: &[[f64; PANEL]], query: &[Entry]) -> [f64; PANEL] {
    let mut sums = [0.0; PANEL];
    for &(slot, value) in query {
        let column = &panel[slot as usize];
        for lane in 0..PANEL {
            sums[lane] += value * column[lane];
        }
    }
    sums
}
