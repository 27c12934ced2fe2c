//! PTK's recurrence for the members that have links. `subsequence.rs` defines its S and P.
//!
//! S of a query's child has a cell per edge: first those of the single edges, then those of the runs.

use super::{Child, QueryNode};
use crate::kernel::tree::corpus::{EdgeList, Edges, MAX_PAIRED_ARITY, SiblingLinks, Siblings};
use crate::kernel::tree::trace::{self, Path};
use crate::lists::for_each_unrolled;
use crate::number::Number;
use crate::simd;

#[derive(Clone)]
pub struct Linked<N> {
    lam: N,
    mu: N,
    max_length: Option<usize>,
    earlier: Vec<Earlier>,
    /// S of the query's children so far, up to `used`. What lies past that is stale.
    cells: Vec<N>,
    used: usize,
}

/// Earlier children with one key share a list of edges, so their S are kept as one decayed sum.
#[derive(Clone)]
struct Earlier {
    list: EdgeList,
    /// Of the last of those children.
    position: usize,
    /// Where its layers start in [`Linked::cells`].
    start: usize,
    edge_count: usize,
    single_count: usize,
}

impl<N: Number> Linked<N> {
    pub fn new(lam: N, mu: N, max_length: Option<usize>) -> Self {
        Self {
            lam,
            mu,
            max_length,
            earlier: Vec::new(),
            cells: Vec::new(),
            used: 0,
        }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.earlier.clear();
        self.used = 0;
    }

    /// Computes only the cells of S that can be other than 0, for all members at once.
    #[inline(always)]
    pub fn absorb(
        &mut self,
        links: &SiblingLinks,
        node: QueryNode,
        Child { position, deltas }: Child<N>,
        values: &mut [N],
    ) -> usize {
        let Some((list, edges)) = links.edges(node.key, deltas.key) else {
            return 0;
        };
        trace::note(Path::Links);
        let (zero, mu, is_last) = (N::from(0.0), self.mu, position + 1 == node.arity);
        let layers = self
            .max_length
            .filter(|&most| node.arity.min(MAX_PAIRED_ARITY) > most);
        let (start, edge_count) = (self.used, edges.count());
        let end = start + edge_count * layers.unwrap_or(1);
        self.cells.resize(end.max(self.cells.len()), zero);
        let (old_cells, cells) = self.cells[..end].split_at_mut(start);
        let mut steps = cells.len() + self.earlier.len();

        // The new cells start as μ, take in P from the earlier children, and are then times Δ.
        cells[edge_count..].fill(zero);
        let mut is_started = false;
        for earlier in &self.earlier {
            let Some(siblings) = links.siblings(earlier.list, list) else {
                continue;
            };
            if !std::mem::replace(&mut is_started, true) {
                cells[..edge_count].fill(mu);
            }
            let mut decays = [self.lam.power(position - 1 - earlier.position); MAX_PAIRED_ARITY];
            for gap in 1..MAX_PAIRED_ARITY {
                decays[gap] = decays[gap - 1] * self.lam;
            }
            let sources = old_cells[earlier.start..].chunks_exact(earlier.edge_count);
            let targets = cells
                .chunks_exact_mut(edge_count)
                .skip(usize::from(layers.is_some()));
            for (target, source) in targets.zip(sources) {
                let (source, target) = (
                    source.split_at(earlier.single_count),
                    target.split_at_mut(edges.single.len()),
                );
                steps += add_earlier(siblings, &decays, source, target);
            }
        }
        match (is_started, is_last) {
            (false, false) => {
                finish_layer::<N, false, true>(edges, mu, deltas.values, cells, values)
            }
            (false, true) => {
                finish_layer::<N, false, false>(edges, mu, deltas.values, cells, values)
            }
            (true, _) => {
                for layer in cells.chunks_exact_mut(edge_count) {
                    match is_last {
                        false => {
                            finish_layer::<N, true, true>(edges, mu, deltas.values, layer, values)
                        }
                        true => {
                            finish_layer::<N, true, false>(edges, mu, deltas.values, layer, values)
                        }
                    }
                }
            }
        }

        if is_last {
            return steps;
        }
        if let Some(earlier) = self.earlier.iter_mut().find(|other| other.list == list) {
            let decay = self.lam.power(position - earlier.position);
            for (old, &new) in old_cells[earlier.start..].iter_mut().zip(&*cells) {
                *old = *old * decay + new;
            }
            earlier.position = position;
        } else {
            let single_count = edges.single.len();
            self.earlier.push(Earlier {
                list,
                position,
                start,
                edge_count,
                single_count,
            });
            self.used = end;
        }
        steps
    }
}

// These two take most of the time. They are not inlined, so their slices stay in registers.

/// Adds an earlier child's share of P, and returns the steps that this took.
#[inline(never)]
fn add_earlier<N: Number>(
    siblings: &Siblings,
    decays: &[N; MAX_PAIRED_ARITY],
    (single_sources, run_sources): (&[N], &[N]),
    (single_targets, run_targets): (&mut [N], &mut [N]),
) -> usize {
    // The remainder changes no gap. It spares the check of the bounds.
    let decay_of = |gap: u8| decays[usize::from(gap) % MAX_PAIRED_ARITY];
    for_each_unrolled(&siblings.single, |pair| {
        let cell = &mut single_targets[pair.later as usize];
        *cell = *cell + decay_of(pair.gap) * single_sources[pair.earlier as usize];
    });
    let mut steps = siblings.single.len();
    simd::dispatch(
        #[inline(always)]
        || {
            for &(pair, length) in &siblings.runs {
                let (decay, sources) = (
                    decay_of(pair.gap),
                    &run_sources[pair.earlier as usize..][..length as usize],
                );
                for (cell, &source) in run_targets[pair.later as usize..].iter_mut().zip(sources) {
                    *cell = *cell + decay * source;
                }
                steps += sources.len();
            }
        },
    );
    steps
}

/// Turns `μ + P` into S, and adds it to Δ. The cells are read only if they hold any P, and
/// written only if a later child needs them.
#[inline(never)]
fn finish_layer<N: Number, const READ: bool, const WRITE: bool>(
    edges: &Edges,
    mu: N,
    children: &[N],
    cells: &mut [N],
    values: &mut [N],
) {
    let finish = |cell: &mut N, child: N, value: &mut N| {
        let product = if READ { *cell } else { mu } * child;
        if WRITE {
            *cell = product;
        }
        *value = *value + product;
    };
    let (single_cells, mut run_cells) = cells.split_at_mut(edges.single.len());
    let ((chunks, rest), (cell_chunks, other_cells)) = (
        edges.single.as_chunks::<4>(),
        single_cells.as_chunks_mut::<4>(),
    );
    for (edges, cells) in chunks.iter().zip(cell_chunks) {
        for (edge, cell) in edges.iter().zip(cells) {
            finish(
                cell,
                children[edge.child.index()],
                &mut values[edge.parent.index()],
            );
        }
    }
    for (edge, cell) in rest.iter().zip(other_cells) {
        finish(
            cell,
            children[edge.child.index()],
            &mut values[edge.parent.index()],
        );
    }

    let mut members = &edges.children[..];
    simd::dispatch(
        #[inline(always)]
        || {
            for &(parent, length) in &edges.runs {
                trace::note(Path::Runs);
                let length = length as usize;
                let (chunked, members_rest) = members
                    .split_off(..length)
                    .expect("a child per parent")
                    .as_chunks::<4>();
                let (cells, cells_rest) = run_cells
                    .split_off_mut(..length)
                    .expect("a cell per edge")
                    .as_chunks_mut::<4>();
                let (values, values_rest) = values[parent.index()..][..length].as_chunks_mut::<4>();
                for ((members, cells), values) in chunked.iter().zip(cells).zip(values) {
                    let (mut new_cells, mut new_values) = (*cells, *values);
                    let child = |lane: usize| children[members[lane].index()];
                    let deltas = [child(0), child(1), child(2), child(3)];
                    (0..4).for_each(|lane| {
                        finish(&mut new_cells[lane], deltas[lane], &mut new_values[lane])
                    });
                    if WRITE {
                        *cells = new_cells;
                    }
                    *values = new_values;
                }
                for ((member, cell), value) in members_rest.iter().zip(cells_rest).zip(values_rest)
                {
                    finish(cell, children[member.index()], value);
                }
            }
        },
    );
}
