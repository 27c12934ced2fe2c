//! Exact search among sparse vectors, which computes few of their dot products.
//!
//! The features that many vectors hold make most of the products, but under weights for rarity
//! little of their sum. So for a query q and a vector x, with R the rare features and F the others,
//!
//! q·x ≤ Σ_R |q_f| |x_f| + ‖q_F‖ ‖x_F‖.
//!
//! The sum over R comes from postings. Vectors are taken in the order of that bound. A closer one
//! then cuts F into blocks of 64 features with like values, and counts the features that both hold
//! at each one's greatest value in the block. Only what passes both is multiplied out. Bounds are
//! in low precision, always rounded up, and never reach a result.

use std::sync::Arc;

use super::sparse::{Entry, Vectors};
use crate::kernel::nearest::{Hit, Selection, by_rank};
use crate::lists::{Lists, for_each_unrolled};
use crate::simd;

/// A posting has 16 bits for its vector.
const MAX_VECTORS: usize = 1 << 16;
/// A feature is frequent if more than one in so many vectors holds it.
const FREQUENT: usize = 16;
/// Multiplying one pair out costs about as much as so many entries of a whole row.
const COST_OF_PRODUCT: usize = 16;
/// Between these, products of two values neither vanish nor overflow in 32 bits.
const LEAST: f64 = 1e-15;
const GREATEST: f64 = 1e15;
const RARE: u32 = u32::MAX;
const BLOCK: usize = u64::BITS as usize;

/// A vector's part of some frequent features.
#[derive(Clone, Copy, Default)]
struct Block {
    held: u64,
    greatest: f32,
}

/// Enters a value at its place among the frequent features, and returns its square.
fn enter(blocks: &mut [Block], place: u32, value: f64) -> f64 {
    let block = &mut blocks[place as usize / BLOCK];
    block.held |= 1 << (place as usize % BLOCK);
    block.greatest = block.greatest.max(magnitude(value) as f32);
    magnitude(value).powi(2)
}

pub struct Bounds {
    vectors: Arc<Vectors>,
    /// By rare feature. Each is a float a little above |x_f|, whose low bits are x's number.
    postings: Lists<u32>,
    /// By feature: its number among the frequent ones, or `RARE`.
    places: Vec<u32>,
    /// By vector: ‖x_F‖.
    norms: Vec<f32>,
    /// By vector.
    blocks: Vec<Block>,
    blocks_per_vector: usize,
}

/// The buffers of a few queries, and how many more products they may take.
pub struct Search<'a> {
    bounds: &'a Bounds,
    sums: Box<[f32; MAX_VECTORS]>,
    row: Vec<f64>,
    blocks: Vec<Block>,
    /// By feature, its place among `values`. Those that the query lacks have the first, a zero.
    slots: Vec<u32>,
    values: Vec<f64>,
    budget: usize,
}

fn magnitude(value: f64) -> f64 {
    value.abs().max(LEAST)
}

impl Bounds {
    /// None where bounds would be too loose to pay, as for dense vectors.
    pub fn new(vectors: &Arc<Vectors>) -> Option<Self> {
        let (count, entries) = (vectors.count(), vectors.rows.items());
        if count > MAX_VECTORS || entries.iter().any(|entry| entry.1.abs() > GREATEST) {
            return None;
        }
        let mut totals = vec![(0_u32, 0.0_f32); vectors.feature_count()];
        for &(id, value) in entries {
            let (holders, sum) = &mut totals[id as usize];
            (*holders, *sum) = (*holders + 1, *sum + value.abs() as f32);
        }
        let is_frequent = |id: &usize| totals[*id].0 as usize * FREQUENT > count;
        let mut frequent = Vec::from_iter((0..totals.len()).filter(is_frequent));
        let mean = |id: &usize| totals[*id].1 / totals[*id].0 as f32;
        frequent.sort_by(|a, b| mean(a).total_cmp(&mean(b)));
        let mut places = vec![RARE; totals.len()];
        (frequent.iter().zip(0..)).for_each(|(&id, place)| places[id] = place);
        let is_rare = |entry: &&Entry| places[entry.0 as usize] == RARE;
        let lead = |entry: &Entry| entry.1.powi(2) * if is_rare(&entry) { 1.0 } else { -1.0 };
        if entries.iter().map(lead).sum::<f64>() <= 0.0 {
            return None;
        }

        let blocks_per_vector = frequent.len().div_ceil(BLOCK);
        let (mut blocks, mut norms) = (vec![Block::default(); count * blocks_per_vector], vec![]);
        for vector in 0..count {
            let blocks = &mut blocks[vector * blocks_per_vector..];
            let frequent = vectors.row(vector).iter().filter(|entry| !is_rare(entry));
            let squares = frequent.map(|&(id, value)| enter(blocks, places[id as usize], value));
            norms.push(squares.sum::<f64>().sqrt() as f32);
        }
        let postings = (0..count).flat_map(|vector| {
            let rare = vectors.row(vector).iter().filter(is_rare);
            rare.map(move |&(id, value)| {
                let rounded_up = ((magnitude(value) as f32).to_bits() | 0xFFFF) + 1;
                (id as usize, rounded_up | vector as u32)
            })
        });
        Some(Self {
            vectors: Arc::clone(vectors),
            postings: Lists::bucket(places.len(), postings),
            places,
            norms,
            blocks,
            blocks_per_vector,
        })
    }

    pub fn search(&self, queries: usize) -> Search<'_> {
        let count = self.vectors.count();
        Search {
            bounds: self,
            sums: (vec![0.0; MAX_VECTORS].try_into()).expect("it has that length"),
            row: vec![0.0; count],
            blocks: vec![Block::default(); self.blocks_per_vector],
            slots: vec![0; self.places.len()],
            values: vec![0.0],
            budget: queries * count / COST_OF_PRODUCT,
        }
    }
}

impl Search<'_> {
    /// None if a whole row would cost less. `finish` rounds a product as that row would.
    pub fn hits(
        &mut self,
        entries: &[Entry],
        query: usize,
        selection: &Selection,
        finish: impl Fn(f64) -> f64,
    ) -> Option<Vec<Hit>> {
        let (floor, most) = (selection.floors[query], selection.most);
        let wants_many = floor <= 0.0 && most.saturating_mul(COST_OF_PRODUCT) > self.row.len();
        if wants_many || entries.iter().any(|entry| entry.1.abs() > GREATEST) {
            return None;
        }
        for &(id, value) in entries {
            self.slots[id as usize] = self.values.len() as u32;
            self.values.push(value);
        }
        let hits = self.best(entries, query, selection, finish);
        (entries.iter()).for_each(|&(id, _)| self.slots[id as usize] = 0);
        self.values.truncate(1);
        hits
    }

    fn best(
        &mut self,
        entries: &[Entry],
        query: usize,
        selection: &Selection,
        finish: impl Fn(f64) -> f64,
    ) -> Option<Vec<Hit>> {
        let (floor, most) = (selection.floors[query], selection.most);
        // It covers the rounding of each term and each addition.
        let slack = 1.0 + (entries.len() + 16) as f64 * f64::from(f32::EPSILON);
        self.fill_row(entries, slack);

        let mut hits: Vec<Hit> = Vec::new();
        let can_enter = |hits: &[Hit], hit: &Hit| {
            let last = hits.get(most - 1);
            hit.1 >= floor && last.is_none_or(|last| by_rank(hit, last).is_lt())
        };
        // A few of the most promising raise the floor for the rest.
        for wanted in [most.saturating_mul(3), usize::MAX] {
            let floor = hits.get(most - 1).map_or(floor, |last| last.1);
            let candidates = selection.largest(query, &self.row, floor, wanted);
            for candidate in &candidates {
                if !can_enter(&hits, candidate) {
                    return Some(hits);
                }
                let vector = candidate.0;
                self.row[vector] = f64::NAN; // So that it is not chosen again.
                if !can_enter(&hits, &(vector, self.closer_bound(vector) * slack)) {
                    continue;
                }
                self.budget = self.budget.checked_sub(1)?;
                let hit = (vector, finish(self.product(vector)) + 0.0);
                if can_enter(&hits, &hit) {
                    hits.insert(hits.partition_point(|old| by_rank(old, &hit).is_lt()), hit);
                    hits.truncate(most);
                }
            }
            if candidates.len() < wanted {
                break;
            }
        }
        Some(hits)
    }

    /// With the first bound of each vector.
    fn fill_row(&mut self, entries: &[Entry], slack: f64) {
        let (bounds, sums) = (self.bounds, &mut *self.sums);
        sums[..self.row.len()].fill(0.0);
        self.blocks.fill(Block::default());
        // All the lists are asked for before any is read, since most are in no cache.
        let (mut lists, mut square) = (Vec::with_capacity(entries.len()), 0.0);
        for &(id, value) in entries {
            match bounds.places[id as usize] {
                RARE => {
                    let postings = &bounds.postings[id as usize];
                    simd::prefetch_one(postings.as_ptr());
                    lists.push((magnitude(value) as f32, postings));
                }
                place => square += enter(&mut self.blocks, place, value),
            }
        }
        for (size, postings) in lists {
            for_each_unrolled(postings, |posting| {
                sums[posting as u16 as usize] += size * f32::from_bits(posting);
            });
        }
        let norm = square.sqrt() as f32;
        simd::dispatch(
            #[inline(always)]
            || {
                for ((bound, sum), other) in self.row.iter_mut().zip(&*sums).zip(&bounds.norms) {
                    *bound = f64::from(sum + norm * other) * slack;
                }
            },
        );
    }

    fn closer_bound(&self, vector: usize) -> f64 {
        let others = &self.bounds.blocks[vector * self.blocks.len()..];
        simd::dispatch(
            #[inline(always)]
            || {
                let mut sum = self.sums[vector];
                for (ours, theirs) in self.blocks.iter().zip(others) {
                    let shared = (ours.held & theirs.held).count_ones();
                    sum += shared as f32 * ours.greatest * theirs.greatest;
                }
                sum.into()
            },
        )
    }

    fn product(&self, vector: usize) -> f64 {
        let row = self.bounds.vectors.row(vector);
        simd::prefetch(row);
        let term = |&(id, value): &Entry| self.values[self.slots[id as usize] as usize] * value;
        row.iter().map(term).sum()
    }
}
