//! The partial tree kernel (Moschitti 2006). For nodes with equal labels and children `c1`, `c2`:
//!
//! ```text
//! S(i,j) = Δ(c1_i, c2_j) · (μ + P(i−1, j−1))      P(i,j) = Σ_{u≤i, v≤j} λ^((i−u)+(j−v)) · S(u,v)
//! Δ      = μλ² + Σ S(i,j)
//! ```
//!
//! S(i,j) weighs the pairs of child subsequences that end at i and j. Under a cap on their length
//! it splits into one *layer* per length, each fed by the one before; without a cap a single layer
//! feeds itself. All terms are positive, so no digits are lost.

use super::PartialRule;
use super::links::{ANY_SLOT, Edge, Links, MAX_PAIRED_ARITY, Siblings};
use super::recurrence::{Deltas, QueryNode, Target};
use crate::Result;
use crate::control::Meter;
use crate::lists::for_each_unrolled;
use crate::number::Number;

pub struct Partial<'a, N> {
    lam: N,
    mu: N,
    /// Δ where no children match, for no, one and two leaves.
    unmatched: [N; 3],
    max_length: usize,
    target: Target<'a>,
}

/// The S of the query children so far that share one list of edges, decayed to the last of them.
struct Earlier {
    list: u32,
    slot: usize,
    /// Its layers in `State::sums`.
    start: usize,
    length: usize,
}

pub struct State<N> {
    earlier: Vec<Earlier>,
    sums: Vec<N>,
    /// P(i, ·) of the scanned nodes, by child and then by layer, for i = `last_slot`.
    prefixes: Vec<N>,
    last_slot: usize,
    /// By layer: P(i−1, j−1), and S(i, ·) decayed up to j.
    running: Vec<(N, N)>,
}

impl<N> Default for State<N> {
    fn default() -> Self {
        Self {
            earlier: Vec::new(),
            sums: Vec::new(),
            prefixes: Vec::new(),
            last_slot: 0,
            running: Vec::new(),
        }
    }
}

impl<N> State<N> {
    pub fn capacity(&self) -> usize {
        self.sums.capacity() + self.prefixes.capacity()
    }
}

impl<'a, N: Number> Partial<'a, N> {
    pub fn new(rule: &PartialRule, target: Target<'a>) -> Self {
        let (lam, mu) = (N::from(rule.lam), N::from(rule.mu));
        let leaf_factors = [1.0, rule.leaf_weight.sqrt(), rule.leaf_weight];
        Self {
            lam,
            mu,
            unmatched: leaf_factors.map(|factor| mu * lam * lam * N::from(factor)),
            max_length: rule.max_length.unwrap_or(usize::MAX),
            target,
        }
    }

    /// The number of layers, if the cap can be passed with subsequences this long.
    #[inline(always)]
    fn cap(&self, longest: usize) -> Option<usize> {
        (longest > self.max_length).then_some(self.max_length)
    }

    #[inline(always)]
    pub fn open(&self, node: QueryNode, values: &mut Vec<N>, state: &mut State<N>) {
        let groups = self.target.groups;
        let own_leaf = usize::from(node.arity == 0);
        values.resize(groups.leaves(node.key).len(), self.unmatched[own_leaf + 1]);
        values.resize(groups.all(node.key).len(), self.unmatched[own_leaf]);
        state.earlier.clear();
        state.sums.clear();
        state.prefixes.clear();
        state.last_slot = usize::MAX - 1;
    }

    #[inline(always)]
    pub fn absorb(
        &self,
        node: QueryNode,
        values: &mut [N],
        state: &mut State<N>,
        slot: usize,
        child: Deltas<N>,
    ) -> usize {
        let linked = match self.target.links {
            Some(links) => self.absorb_linked(links, node, values, state, slot, child),
            None => 0,
        };
        linked + self.absorb_scanned(node, values, state, slot, child)
    }

    /// Visits only the cells of S that the index lists, for all linked nodes at once.
    #[inline(always)]
    fn absorb_linked(
        &self,
        links: &Links,
        node: QueryNode,
        values: &mut [N],
        state: &mut State<N>,
        slot: usize,
        child: Deltas<N>,
    ) -> usize {
        let Some((list, edges)) = links.edges.get((node.key, ANY_SLOT, child.key)) else {
            return 0;
        };
        let cap = self.cap(node.arity.min(MAX_PAIRED_ARITY));
        if node.arity == 1 {
            add_alone(edges, self.mu, child.values, values);
            return edges.len();
        }
        let (start, length) = (state.sums.len(), edges.len());
        state.sums.resize(start + length, self.mu);
        state
            .sums
            .resize(start + length * cap.unwrap_or(1), N::from(0.0));
        let (old_sums, sums) = state.sums.split_at_mut(start);
        let mut steps = sums.len() + state.earlier.len();

        for earlier in &state.earlier {
            let Some((_, pairs)) = links.siblings.get((earlier.list, list)) else {
                continue;
            };
            let mut decays = [self.lam.power(slot - 1 - earlier.slot); MAX_PAIRED_ARITY];
            for gap in 1..MAX_PAIRED_ARITY {
                decays[gap] = decays[gap - 1] * self.lam;
            }
            let sources = old_sums[earlier.start..].chunks_exact(earlier.length);
            let targets = sums
                .chunks_exact_mut(length)
                .skip(usize::from(cap.is_some()));
            for (target, source) in targets.zip(sources) {
                add_earlier(pairs, &decays, source, target);
                steps += pairs.len();
            }
        }

        for layer in sums.chunks_exact_mut(length) {
            finish_layer(edges, child.values, layer, values);
        }

        if let Some(earlier) = state.earlier.iter_mut().find(|other| other.list == list) {
            let decay = self.lam.power(slot - earlier.slot);
            for (old, &new) in old_sums[earlier.start..].iter_mut().zip(&*sums) {
                *old = *old * decay + new;
            }
            earlier.slot = slot;
            state.sums.truncate(start);
        } else {
            state.earlier.push(Earlier {
                list,
                slot,
                start,
                length,
            });
        }
        steps
    }

    /// Computes a whole row of S for each node that the index leaves out.
    #[inline(always)]
    fn absorb_scanned(
        &self,
        node: QueryNode,
        values: &mut [N],
        state: &mut State<N>,
        slot: usize,
        child: Deltas<N>,
    ) -> usize {
        let groups = self.target.groups;
        let scanned = groups.scanned(node.key);
        if scanned.is_empty() {
            return 0;
        }
        let zero = N::from(0.0);
        // The cap matters only where both nodes have more children.
        let cap_of = |other: usize| self.cap(node.arity.min(groups.children(other).len()));
        let cells = match self.cap(node.arity) {
            None => groups.child_count(scanned.clone()),
            Some(_) => scanned
                .clone()
                .map(|other| groups.children(other).len() * cap_of(other).unwrap_or(1))
                .sum(),
        };
        state.prefixes.resize(cells, zero);
        // Query children without a key are not absorbed: their rows of S are 0.
        let skipped = self.lam.power(slot.saturating_sub(state.last_slot + 1));
        state.last_slot = slot;

        let mut unused = &mut state.prefixes[..];
        let first_place = values.len() - scanned.len();
        for (value, other) in values[first_place..].iter_mut().zip(scanned) {
            let deltas = groups.children(other).iter().map(|other_child| {
                match other_child.key == child.key {
                    true => child.values[other_child.place as usize],
                    false => zero,
                }
            });
            let (cap, own) = (cap_of(other), groups.children(other).len());
            let prefixes;
            (prefixes, unused) = unused.split_at_mut(own * cap.unwrap_or(1));
            *value = *value + self.scan(deltas, (prefixes, skipped), cap, &mut state.running);
        }
        cells
    }

    /// The sum of one row of S. Moves `prefixes`, decayed by `skipped`, on to this row.
    #[inline(always)]
    fn scan(
        &self,
        deltas: impl Iterator<Item = N>,
        (prefixes, skipped): (&mut [N], N),
        cap: Option<usize>,
        running: &mut Vec<(N, N)>,
    ) -> N {
        let advance = |prefix: &mut N, (diagonal, along): &mut (N, N), sum: N| {
            *along = *along * self.lam + sum;
            *diagonal = *prefix * skipped;
            *prefix = *diagonal * self.lam + *along;
        };
        let zero = N::from(0.0);
        let mut total = zero;
        let Some(layers) = cap else {
            let mut running = (zero, zero);
            for (delta, prefix) in deltas.zip(prefixes) {
                let sum = delta * (self.mu + running.0);
                advance(prefix, &mut running, sum);
                total = total + sum;
            }
            return total;
        };
        running.clear();
        running.resize(layers, (zero, zero));
        for (delta, prefix) in deltas.zip(prefixes.chunks_exact_mut(layers)) {
            let mut shorter = self.mu;
            for (prefix, running) in prefix.iter_mut().zip(running.iter_mut()) {
                let sum = delta * std::mem::replace(&mut shorter, running.0);
                advance(prefix, running, sum);
                total = total + sum;
            }
        }
        total
    }

    #[inline(always)]
    pub fn pair(
        &self,
        (node, other_arity): (QueryNode, usize),
        state: &mut State<N>,
        meter: &mut Meter,
        mut children: impl FnMut(usize, usize) -> N,
    ) -> Result<N> {
        let mut total =
            self.unmatched[usize::from(node.arity == 0) + usize::from(other_arity == 0)];
        let cap = self.cap(node.arity.min(other_arity));
        state.prefixes.clear();
        state
            .prefixes
            .resize(other_arity * cap.unwrap_or(1), N::from(0.0));
        for slot in 0..node.arity {
            meter.spend(state.prefixes.len())?;
            let deltas = (0..other_arity).map(|other| children(slot, other));
            total = total
                + self.scan(
                    deltas,
                    (&mut state.prefixes, N::from(1.0)),
                    cap,
                    &mut state.running,
                );
        }
        Ok(total)
    }
}

// These loops index at random. Apart from their caller they keep their slices in registers.

/// S for an only child, which no later one needs.
#[inline(never)]
fn add_alone<N: Number>(edges: &[Edge], mu: N, children: &[N], values: &mut [N]) {
    for_each_unrolled(edges, |edge| {
        let value = &mut values[edge.parent as usize];
        *value = *value + mu * children[edge.child as usize];
    });
}

#[inline(never)]
fn add_earlier<N: Number>(
    pairs: &[Siblings],
    decays: &[N; MAX_PAIRED_ARITY],
    source: &[N],
    target: &mut [N],
) {
    for_each_unrolled(pairs, |pair| {
        let sum = &mut target[pair.later as usize];
        *sum =
            *sum + decays[usize::from(pair.gap) % MAX_PAIRED_ARITY] * source[pair.earlier as usize];
    });
}

/// Turns `μ + P` into S, and adds it to Δ.
#[inline(never)]
fn finish_layer<N: Number>(edges: &[Edge], children: &[N], sums: &mut [N], values: &mut [N]) {
    let mut finish = |(sum, edge): (&mut N, &Edge)| {
        *sum = *sum * children[edge.child as usize];
        let value = &mut values[edge.parent as usize];
        *value = *value + *sum;
    };
    let ((sums, other_sums), (edges, other_edges)) =
        (sums.as_chunks_mut::<4>(), edges.as_chunks::<4>());
    for (sums, edges) in sums.iter_mut().zip(edges) {
        sums.iter_mut().zip(edges).for_each(&mut finish);
    }
    other_sums.iter_mut().zip(other_edges).for_each(finish);
}
