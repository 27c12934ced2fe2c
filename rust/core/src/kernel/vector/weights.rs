//! A linear model's weights by feature, so that one trip to memory serves all its outputs.

use super::sparse::{Entry, add_to};
use crate::lists::Lists;
use crate::pages::Pages;
use crate::{Result, simd};

const LANES: usize = 4;

/// So many rows are fetched while those before them are added up.
const ROWS_AHEAD: usize = 16;

type Lanes = [f64; LANES];

/// Where a feature's weights are: a row of `dense`, or a span of `sparse`.
#[derive(Clone, Copy, Default)]
struct Place {
    start: u32,
    length: u32,
}

/// In place of a length.
const DENSE: u32 = u32::MAX;

pub struct Weights {
    pub outputs: usize,
    places: Vec<Place>,
    /// In groups of lanes.
    row_length: usize,
    dense: Pages,
    /// `(output, weight)`
    sparse: Vec<Entry>,
}

/// A vector's values with their places. It keeps its buffers from one vector to the next.
#[derive(Default)]
pub struct Terms {
    dense: Vec<(Place, f64)>,
    sparse: Vec<(Place, f64)>,
    sums: Vec<Lanes>,
}

impl Weights {
    /// None for so many outputs that queries had better share their trips to memory.
    pub fn new(by_output: &Lists<Entry>, feature_count: usize) -> Result<Option<Self>> {
        let outputs = by_output.len();
        if outputs > 256 || by_output.items().len() >= DENSE as usize {
            return Ok(None);
        }
        let mut places = vec![Place::default(); feature_count];
        for &(feature, _) in by_output.items() {
            places[feature as usize].length += 1;
        }
        let (row_length, mut rows, mut entries) = (outputs.div_ceil(LANES), 0, 0);
        for place in &mut places {
            // A row may take twice the memory of its entries.
            if place.length as usize >= row_length.max(1) {
                (place.start, place.length, rows) = (rows, DENSE, rows + 1);
            } else {
                (place.start, place.length, entries) = (entries, 0, entries + place.length);
            }
        }
        let mut dense = Pages::zeros(rows as usize * row_length * LANES, "the model")?;
        let mut sparse = vec![(0, 0.0); entries as usize];
        for output in 0..outputs {
            for &(feature, weight) in &by_output[output] {
                let Place { start, length } = &mut places[feature as usize];
                if *length == DENSE {
                    dense[*start as usize * row_length * LANES + output] = weight;
                } else {
                    sparse[(*start + *length) as usize] = (output as u32, weight);
                    *length += 1;
                }
            }
        }
        Ok(Some(Self {
            outputs,
            row_length,
            places,
            dense,
            sparse,
        }))
    }

    /// Overwrites `scores` with the vector's dot products.
    pub fn score(&self, vector: &[Entry], terms: &mut Terms, scores: &mut [f64]) {
        let (dense_count, sparse_count) = self.sort_out(vector, terms);
        let (dense, sparse) = (&terms.dense[..dense_count], &terms.sparse[..sparse_count]);
        let (rows, sums) = (self.dense.as_chunks().0, &mut terms.sums);
        let row = |place: Place| &rows[place.start as usize * self.row_length..][..self.row_length];
        let fetch = |terms: &[(Place, f64)]| {
            for &(place, _) in terms.iter().take(ROWS_AHEAD) {
                simd::prefetch(row(place));
            }
        };
        fetch(dense);
        for (place, _) in sparse {
            simd::prefetch_one(self.sparse.as_ptr().wrapping_add(place.start as usize));
        }
        sums.clear();
        sums.resize(self.row_length, [0.0; LANES]);
        simd::dispatch(
            #[inline(always)]
            || {
                let mut rest = dense;
                while !rest.is_empty() {
                    let terms;
                    (terms, rest) = rest.split_at(ROWS_AHEAD.min(rest.len()));
                    fetch(rest);
                    let mut done = 0;
                    while done < sums.len() {
                        done += match sums.len() - done {
                            1 => add_rows::<1>(terms, row, done, sums),
                            2 => add_rows::<2>(terms, row, done, sums),
                            3 => add_rows::<3>(terms, row, done, sums),
                            4..8 => add_rows::<4>(terms, row, done, sums),
                            _ => add_rows::<8>(terms, row, done, sums),
                        };
                    }
                }
            },
        );
        scores.copy_from_slice(&sums.as_flattened()[..self.outputs]);
        for &(Place { start, length }, value) in sparse {
            let weights = &self.sparse[start as usize..][..length as usize];
            add_to(scores, value, weights);
        }
    }

    /// Lists the dense terms and the sparse, and counts them.
    fn sort_out(
        &self,
        vector: &[Entry],
        Terms { dense, sparse, .. }: &mut Terms,
    ) -> (usize, usize) {
        // In two loops, so that the trips to memory wait for nothing, and overlap.
        dense.clear();
        dense.extend(
            vector
                .iter()
                .map(|&(feature, value)| (self.places[feature as usize], value)),
        );
        sparse.resize(sparse.len().max(vector.len()), Default::default());
        let (dense, sparse) = (&mut dense[..], &mut sparse[..]);
        let (mut dense_count, mut sparse_count) = (0, 0);
        for at in 0..dense.len() {
            let (place, value) = dense[at];
            (dense[dense_count], sparse[sparse_count]) = ((place, value), (place, value));
            dense_count += usize::from(place.length == DENSE);
            sparse_count += usize::from((1..DENSE).contains(&place.length));
        }
        (dense_count, sparse_count)
    }
}

/// Adds to the `N` groups of lanes from `first` on, which stay in registers, and returns `N`.
#[inline(always)]
fn add_rows<'a, const N: usize>(
    terms: &[(Place, f64)],
    row: impl Fn(Place) -> &'a [Lanes],
    first: usize,
    sums: &mut [Lanes],
) -> usize {
    let target: &mut [Lanes; N] = sums[first..].first_chunk_mut().expect("N are left");
    let mut sums = *target;
    for &(place, value) in terms {
        let weights = &row(place)[first..][..N];
        for group in 0..N {
            (0..LANES).for_each(|lane| sums[group][lane] += value * weights[group][lane]);
        }
    }
    // Keeps the sums whole, without which the compiler splits some off as scalars.
    *target = std::hint::black_box(sums);
    N
}
