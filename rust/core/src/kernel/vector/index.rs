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

/// All queries pass over this much before the next, so that it stays in the cache.
const SPAN_BYTES: usize = 1 << 17;

/// A dense entry costs about an eighth of an indexed one.
const MIN_DENSITY: f64 = 0.125;

/// One feature of a panel's vectors. Aligned, since a load across two cache lines costs double.
#[derive(Clone)]
#[repr(align(64))]
struct PanelColumn([f64; PANEL]);

pub struct DotIndex {
    pub count: usize,
    /// By feature: its number among the dense features, if it is one.
    dense_ids: Vec<Option<u32>>,
    dense_count: usize,
    /// By panel, then by dense feature.
    panels: Vec<PanelColumn>,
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
        let mut next_ids = 0..;
        let dense_ids: Vec<Option<u32>> = frequencies
            .iter()
            .map(|&frequency| {
                (frequency as f64 > threshold)
                    .then(|| next_ids.next())
                    .flatten()
            })
            .collect();

        let dense_count = next_ids.start as usize;
        let mut panels = vec![PanelColumn([0.0; PANEL]); count.div_ceil(PANEL) * dense_count];
        entries.clone().for_each(|(id, (vector, value))| {
            if let Some(dense_id) = dense_ids[id] {
                let vector = vector as usize;
                panels[vector / PANEL * dense_count + dense_id as usize].0[vector % PANEL] = value;
            }
        });
        let rare = entries.filter(|&(id, _)| dense_ids[id].is_none());
        Self {
            postings: Lists::bucket(feature_count, rare),
            count,
            dense_ids,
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
                entries.filter_map(|&(id, value)| Some((self.dense_ids[id as usize]?, value))),
            );
        }
        let mut meter = control.meter();
        let panels_per_span =
            (SPAN_BYTES / size_of::<PanelColumn>() / self.dense_count.max(1)).max(1);
        for first in (0..self.count.div_ceil(PANEL)).step_by(panels_per_span) {
            for (query, row) in rows.iter_mut().enumerate() {
                let query = &dense_parts[query];
                let targets = row[first * PANEL..].chunks_mut(PANEL).take(panels_per_span);
                simd::dispatch(
                    #[inline(always)]
                    || {
                        for (number, target) in (first..).zip(targets) {
                            let sums =
                                panel_products(&self.panels[number * self.dense_count..], query);
                            match target.first_chunk_mut() {
                                Some(whole) => *whole = sums,
                                None => target.copy_from_slice(&sums[..target.len()]),
                            }
                        }
                    },
                );
                meter.spend(query.len() * panels_per_span)?;
            }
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
fn panel_products(panel: &[PanelColumn], query: &[Entry]) -> [f64; PANEL] {
    let mut sums = [0.0; PANEL];
    for &(dense_id, value) in query {
        let column = &panel[dense_id as usize].0;
        for lane in 0..PANEL {
            sums[lane] += value * column[lane];
        }
    }
    // Keeps the sums whole in memory, without which the compiler splits some off as scalars.
    std::hint::black_box(sums)
}
