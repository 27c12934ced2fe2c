//! PTK's recurrence: a sum over all pairs of subsequences of the two nodes' children `a` and `b`.
//!
//! ```text
//! S(i,j) = Δ(a_i, b_j) · (μ + P(i−1, j−1))      P(i,j) = Σ_{u≤i, v≤j} λ^((i−u)+(j−v)) · S(u,v)
//! Δ      = μλ² + Σ S(i,j)
//! ```
//!
//! S(i,j) weighs the pairs of subsequences that end with children i and j, and P decays the earlier
//! ones by the gaps. Under `max_length`, S splits into one *layer* per length, each fed by the one
//! before. Without it, a single layer feeds itself. All terms are positive, so no digits are lost.
//!
//! Most cells of S are 0, since most children differ. For narrow members of a group the links list
//! the other cells. Wide members would need too many links, and are *scanned*, a row at a time.

use super::linked::Linked;
use super::{Child, QueryNode, Recurrence, Target};
use crate::Result;
use crate::control::Meter;
use crate::kernel::tree::corpus::Groups;
use crate::kernel::tree::ids::Outline;
use crate::kernel::tree::parameters::Parameters;
use crate::kernel::tree::properties::ChildPairs;
use crate::number::Number;

#[derive(Clone, Copy)]
pub struct Decays {
    /// Per skipped child.
    pub lam: f64,
    /// Per node.
    pub mu: f64,
    /// On a match of two leaves. Its root applies where a leaf meets an inner node.
    pub leaf_weight: f64,
}

impl Decays {
    pub fn new(parameters: &Parameters) -> Result<Self> {
        Ok(Self {
            lam: parameters.number("lam")?,
            mu: parameters.number("mu")?,
            leaf_weight: parameters.number("leaf_weight")?,
        })
    }
}

#[derive(Clone)]
pub struct Subsequences<N> {
    formula: Formula<N>,
    linked: Linked<N>,
    scanned: Scanned<N>,
}

#[derive(Clone, Copy)]
struct Formula<N> {
    lam: N,
    mu: N,
    /// Δ if no children match, by how many of the two nodes are leaves.
    unmatched: [N; 3],
    max_length: Option<usize>,
}

impl<N: Number> Subsequences<N> {
    pub fn new(decays: Decays, max_length: Option<usize>) -> Self {
        let (lam, mu) = (N::from(decays.lam), N::from(decays.mu));
        let leaf_factors = [1.0, decays.leaf_weight.sqrt(), decays.leaf_weight];
        let unmatched = leaf_factors.map(|factor| mu * lam * lam * N::from(factor));
        Self {
            formula: Formula {
                lam,
                mu,
                unmatched,
                max_length,
            },
            linked: Linked::new(lam, mu, max_length),
            scanned: Scanned {
                prefixes: Vec::new(),
                next_position: 0,
                running: Vec::new(),
            },
        }
    }
}

impl<N: Number> Recurrence<N> for Subsequences<N> {
    fn child_pairs(&self) -> ChildPairs {
        let max_length = self.formula.max_length;
        ChildPairs::Subsequences { max_length }
    }

    #[inline(always)]
    fn pair(
        &mut self,
        node: QueryNode,
        other: Outline,
        child_delta: impl Fn(usize, usize) -> N,
        meter: &mut Meter,
    ) -> Result<N> {
        let other_arity = other.arity();
        meter.spend(node.arity + 1)?;
        let (
            formula,
            Scanned {
                prefixes, running, ..
            },
        ) = (&self.formula, &mut self.scanned);
        let leaves = usize::from(node.arity == 0) + usize::from(other_arity == 0);
        let layers = formula.layers(node.arity.min(other_arity));
        prefixes.clear();
        prefixes.resize(other_arity * layers.unwrap_or(1), N::from(0.0));
        let mut total = formula.unmatched[leaves];
        for i in 0..node.arity {
            meter.spend(prefixes.len())?;
            let deltas = (0..other_arity).map(|j| child_delta(i, j));
            total = total + formula.scan_row(deltas, prefixes, N::from(1.0), layers, running);
        }
        Ok(total)
    }

    #[inline(always)]
    fn open(&mut self, Target { groups, .. }: Target, node: QueryNode, values: &mut Vec<N>) {
        let unmatched = &self.formula.unmatched[usize::from(node.arity == 0)..];
        values.resize(groups.leaves(node.key).len(), unmatched[1]);
        values.resize(groups.all(node.key).len(), unmatched[0]);
        self.linked.clear();
        self.scanned.prefixes.clear();
        // Before the first child that is absorbed, P is 0 and needs no decay.
        self.scanned.next_position = usize::MAX;
    }

    #[inline(always)]
    fn absorb(
        &mut self,
        target: Target,
        node: QueryNode,
        child: Child<N>,
        values: &mut [N],
    ) -> usize {
        let formula = &self.formula;
        let steps = match target.links {
            Some(links) => self.linked.absorb(&links.anywhere, node, child, values),
            None => 0,
        };
        steps
            + self
                .scanned
                .absorb(formula, target.groups, node, child, values)
    }
}

impl<N: Number> Formula<N> {
    /// How many layers S needs, if subsequences of `longest` children would pass `max_length`.
    #[inline(always)]
    fn layers(&self, longest: usize) -> Option<usize> {
        self.max_length.filter(|&max_length| longest > max_length)
    }

    /// The sum of row i of S, given `Δ(a_i, b_j)` for each j. `prefixes` holds P of an earlier row,
    /// which `decay` turns into P(i−1, ·), and is left holding P(i, ·).
    #[inline(always)]
    fn scan_row(
        &self,
        deltas: impl Iterator<Item = N>,
        prefixes: &mut [N],
        decay: N,
        layers: Option<usize>,
        running: &mut Vec<Running<N>>,
    ) -> N {
        let advance = |prefix: &mut N, running: &mut Running<N>, cell: N| {
            running.row = running.row * self.lam + cell;
            running.diagonal = *prefix * decay;
            *prefix = running.diagonal * self.lam + running.row;
        };
        let zero = N::from(0.0);
        let (mut total, mut start) = (
            zero,
            Running {
                diagonal: zero,
                row: zero,
            },
        );
        let Some(layers) = layers else {
            for (delta, prefix) in deltas.zip(prefixes) {
                let cell = delta * (self.mu + start.diagonal);
                advance(prefix, &mut start, cell);
                total = total + cell;
            }
            return total;
        };
        running.clear();
        running.resize(layers, start);
        for (delta, prefix) in deltas.zip(prefixes.chunks_exact_mut(layers)) {
            let mut shorter = self.mu;
            for (prefix, running) in prefix.iter_mut().zip(running.iter_mut()) {
                let cell = delta * std::mem::replace(&mut shorter, running.diagonal);
                advance(prefix, running, cell);
                total = total + cell;
            }
        }
        total
    }
}

/// What a scan carries from cell (i, j−1) to cell (i, j), in one layer.
#[derive(Clone, Copy)]
struct Running<N> {
    /// P(i−1, j−1)
    diagonal: N,
    /// The cells of row i so far, decayed.
    row: N,
}

/// The state for the members that the links leave out.
#[derive(Clone)]
struct Scanned<N> {
    /// P of the row before `next_position`: by member, then by its child, then by layer.
    prefixes: Vec<N>,
    next_position: usize,
    running: Vec<Running<N>>,
}

impl<N: Number> Scanned<N> {
    /// Computes a whole row of S for each of them.
    #[inline(always)]
    fn absorb(
        &mut self,
        formula: &Formula<N>,
        groups: &Groups,
        node: QueryNode,
        child: Child<N>,
        values: &mut [N],
    ) -> usize {
        let scanned = groups.scanned(node.key);
        if scanned.is_empty() {
            return 0;
        }
        let zero = N::from(0.0);
        let layers_of = |other: usize| formula.layers(node.arity.min(groups.children(other).len()));
        let cells_of = |other: usize| groups.children(other).len() * layers_of(other).unwrap_or(1);
        let cells = match formula.layers(node.arity) {
            None => groups.child_count(scanned.clone()),
            Some(_) => scanned.clone().map(cells_of).sum(),
        };
        self.prefixes.resize(cells, zero);
        // The children that were not absorbed have rows of 0, which only decay P.
        let decay = formula
            .lam
            .power(child.position.saturating_sub(self.next_position));
        self.next_position = child.position + 1;

        let mut unused = &mut self.prefixes[..];
        let first_scanned = values.len() - scanned.len();
        for (value, other) in values[first_scanned..].iter_mut().zip(scanned) {
            let deltas = groups.children(other).iter().map(|other_child| {
                match other_child.key == Some(child.deltas.key) {
                    true => child.deltas.values[other_child.member.index()],
                    false => zero,
                }
            });
            let prefixes;
            (prefixes, unused) = unused.split_at_mut(cells_of(other));
            let layers = layers_of(other);
            *value = *value + formula.scan_row(deltas, prefixes, decay, layers, &mut self.running);
        }
        cells
    }
}
