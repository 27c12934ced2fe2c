//! Scores and explanations from a table of fragments.

use std::cell::Cell;

use super::flat::FlatTree;
use super::listing::Listing;
use super::matching::{Hit, Index, Matcher};
use super::norm::{Definition, Pairs};
use super::scanning::Scanner;
use crate::kernel::tree::properties::Growth;
use crate::number::Scaled;
use crate::tree::{Parser, Tree};
use crate::{Control, Error, Result, simd};

const QUERIES_PER_TASK: usize = 256;
/// Up to so many outputs, a fragment's weights are added as one vector.
const LANES: usize = 8;
const MAX_PENDING_HITS: usize = 256;
/// Buffers that grew for a larger tree are not kept for the next call.
const MAX_SPARE_NODES: usize = 1 << 12;

thread_local! {
    static SPARE_BUFFERS: Cell<Option<Box<Buffers>>> = Cell::default();
}

#[derive(Clone, Copy)]
pub enum Query<'a> {
    Brackets(&'a str),
    Tree(&'a Tree),
}

impl Query<'_> {
    fn to_tree(self) -> Result<Tree> {
        match self {
            Self::Brackets(text) => Ok(Parser::default().parse(text)?),
            Self::Tree(tree) => Ok(tree.clone()),
        }
    }
}

#[derive(Default)]
struct Buffers {
    scanner: Scanner,
    tree: FlatTree,
    root_values: Vec<f64>,
    pairs: Pairs,
    matcher: Matcher,
    /// Fragments, with their values.
    hits: Vec<(usize, f64)>,
}

#[repr(align(64))]
struct Lanes([f64; LANES]);

enum Weights {
    /// The index has them.
    Single,
    Dense(Vec<Lanes>),
    /// As the listing has them.
    Sparse,
}

pub struct Table {
    definition: Definition,
    listing: Listing,
    index: Index,
    weights: Weights,
}

impl Table {
    pub fn new(definition: Definition, listing: Listing) -> Result<Self> {
        let index = Index::new(&definition, &listing);
        let rows = (0..listing.count()).map(|fragment| {
            let mut row = [0.0; LANES];
            for &(output, weight) in listing.weights_of(fragment) {
                row[output as usize] += weight;
            }
            Lanes(row)
        });
        Ok(Self {
            weights: match listing.outputs {
                1 => Weights::Single,
                2..=LANES => Weights::Dense(rows.collect()),
                _ => Weights::Sparse,
            },
            index: index.ok_or_else(|| Error::invalid("its table lists a fragment twice"))?,
            definition,
            listing,
        })
    }

    pub fn listing(&self) -> &Listing {
        &self.listing
    }

    /// A row of scores for each query. Errors number the queries from 0.
    pub fn scores(&self, queries: &[Query], control: &Control) -> Result<Vec<f64>> {
        let outputs = self.listing.outputs;
        let mut scores = vec![0.0; queries.len() * outputs];
        let tasks = scores.chunks_mut(QUERIES_PER_TASK * outputs.max(1));
        control.map(tasks.enumerate(), |(task, rows)| {
            let (mut buffers, mut meter) =
                (SPARE_BUFFERS.take().unwrap_or_default(), control.meter());
            for (number, row) in (task * QUERIES_PER_TASK..).zip(rows.chunks_mut(outputs)) {
                if let Some(Query::Brackets(next)) = queries.get(number + 1) {
                    simd::prefetch(next.as_bytes());
                }
                simd::dispatch(
                    #[inline(always)]
                    || self.score(&mut buffers, queries[number], number, row, control),
                )?;
                meter.spend(buffers.tree.nodes.len())?;
            }
            if buffers.tree.nodes.capacity() <= MAX_SPARE_NODES {
                SPARE_BUFFERS.set(Some(buffers));
            }
            Ok(())
        })?;
        Ok(scores)
    }

    #[inline(always)]
    fn score(
        &self,
        buffers: &mut Buffers,
        query: Query,
        number: usize,
        row: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        let scale = self.read(buffers, query, number, control)?;
        match &self.weights {
            Weights::Single => {
                let mut sum = 0.0;
                self.find(
                    buffers,
                    control,
                    #[inline(always)]
                    |hit| sum += hit.value * hit.first_weight,
                )?;
                row[0] = sum;
            }
            Weights::Dense(weights) => {
                // Most weights are out of the cache, so they are asked for now and added later.
                let (mut sums, mut hits) = ([0.0; LANES], std::mem::take(&mut buffers.hits));
                self.find(
                    buffers,
                    control,
                    #[inline(always)]
                    |hit| {
                        simd::prefetch(&weights[hit.fragment].0);
                        hits.push((hit.fragment, hit.value));
                        if hits.len() == MAX_PENDING_HITS {
                            add_weights(&mut sums, weights, &mut hits);
                        }
                    },
                )?;
                add_weights(&mut sums, weights, &mut hits);
                buffers.hits = hits;
                row.copy_from_slice(&sums[..row.len()]);
            }
            Weights::Sparse => self.find(buffers, control, |hit| {
                if hit.value != 0.0 {
                    for &(output, weight) in self.listing.weights_of(hit.fragment) {
                        row[output as usize] += hit.value * weight;
                    }
                }
            })?,
        }
        rescale(row, scale, number)
    }

    /// Returns the query's scale.
    #[inline(always)]
    fn read(
        &self,
        buffers: &mut Buffers,
        query: Query,
        number: usize,
        control: &Control,
    ) -> Result<Scaled> {
        let tree = &mut buffers.tree;
        if !matches!(query, Query::Brackets(text) if buffers.scanner.scan(text, tree)) {
            tree.copy(&query.to_tree()?);
        }
        self.definition.link(tree);
        self.index.find_roots(tree, &mut buffers.matcher);
        self.definition.root_values(tree, &mut buffers.root_values);
        let (flat, whole) = ((&*tree, &buffers.root_values[..]), || query.to_tree());
        self.definition
            .scale(flat, &mut buffers.pairs, whole, number, control)
    }

    #[inline(always)]
    fn find(&self, buffers: &mut Buffers, control: &Control, sink: impl FnMut(Hit)) -> Result<()> {
        if self.listing.count() == 0 {
            return Ok(());
        }
        let (definition, index, meter) = (&self.definition, &self.index, &mut control.meter());
        let (matcher, tree) = (
            &mut buffers.matcher,
            (&buffers.tree, &buffers.root_values[..]),
        );
        match definition.weights.growth {
            Growth::AnyChildren { .. } => matcher.run::<true>(definition, index, tree, meter, sink),
            _ => matcher.run::<false>(definition, index, tree, meter, sink),
        }
    }

    /// Each fragment's weight for `Σ mixture[output] · score[output]`.
    pub fn mixed_weights(&self, mixture: &[f64]) -> Result<Vec<f64>> {
        if mixture.len() != self.listing.outputs {
            return Err(Error::invalid("expected a factor per output"));
        }
        let mixed = |fragment| {
            let weights = self.listing.weights_of(fragment).iter();
            weights.fold(0.0, |sum, &(output, weight)| {
                sum + weight * mixture[output as usize]
            })
        };
        Ok((0..self.listing.count()).map(mixed).collect())
    }

    /// Splits that sum for one tree: by the node at which fragments are rooted, and by fragment.
    pub fn shares(&self, tree: &Tree, mixture: &[f64], control: &Control) -> Result<[Vec<f64>; 2]> {
        let (weights, buffers) = (self.mixed_weights(mixture)?, &mut Buffers::default());
        let scale = self.read(buffers, Query::Tree(tree), 0, control)?;
        let (mut by_node, mut by_fragment) =
            (vec![0.0; tree.node_count()], vec![0.0; weights.len()]);
        self.find(buffers, control, |hit| {
            by_node[hit.node] += hit.value * weights[hit.fragment];
            by_fragment[hit.fragment] += hit.value * weights[hit.fragment];
        })?;
        rescale(&mut by_node, scale, 0)?;
        rescale(&mut by_fragment, scale, 0)?;
        Ok([by_node, by_fragment])
    }

    pub fn spell(&self, fragment: usize) -> Result<Tree> {
        if fragment >= self.listing.count() {
            return Err(Error::invalid("the table has no such fragment"));
        }
        self.listing.spell(fragment, self.definition.weights.growth)
    }
}

#[inline(always)]
fn add_weights(sums: &mut [f64; LANES], weights: &[Lanes], hits: &mut Vec<(usize, f64)>) {
    for &(fragment, value) in hits.iter() {
        let Lanes(weights) = &weights[fragment];
        (0..LANES).for_each(|lane| sums[lane] += value * weights[lane]);
    }
    hits.clear();
}

#[inline(always)]
fn rescale(values: &mut [f64], scale: Scaled, number: usize) -> Result<()> {
    let factor = scale.to_f64();
    values.iter_mut().for_each(|value| *value *= factor);
    match values.iter().all(|value| value.is_finite()) {
        true => Ok(()),
        false => Err(Error::Overflow(number)),
    }
}
