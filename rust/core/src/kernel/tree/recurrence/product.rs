//! `Δ = λ · Π_j (1 + Δ(child j, child j))`, the recurrence of SST and its relatives.
//!
//! A vector starts at λ everywhere. Each child then multiplies the entries of those members that
//! have a child with its key in the same position. The links list just those.

use super::{Child, QueryNode, Recurrence, Target};
use crate::Result;
use crate::control::Meter;
use crate::kernel::tree::corpus::Edge;
use crate::kernel::tree::ids::Outline;
use crate::kernel::tree::properties::ChildPairs;
use crate::kernel::tree::trace::{self, Path};
use crate::lists::for_each_unrolled;
use crate::number::Number;

#[derive(Clone)]
pub struct Product<N> {
    lam: N,
    /// What is taken off the product, except at preterminals.
    subtracted: N,
    /// `lam − subtracted`
    unmatched: N,
}

impl<N: Number> Product<N> {
    pub fn new(lam: f64) -> Self {
        Self::subtracting(lam, 0.0)
    }

    /// Subtracts λ, the weight of the production alone, except at preterminals. So only fragments
    /// that reach a word are left. The key must tell preterminals from other nodes.
    pub fn reaching_words(lam: f64) -> Self {
        Self::subtracting(lam, lam)
    }

    fn subtracting(lam: f64, subtracted: f64) -> Self {
        Self {
            lam: N::from(lam),
            subtracted: N::from(subtracted),
            unmatched: N::from(lam - subtracted),
        }
    }

    /// Δ if no children match.
    #[inline(always)]
    fn start(&self, node: QueryNode) -> N {
        if node.outline().is_preterminal() {
            self.lam
        } else {
            self.unmatched
        }
    }
}

impl<N: Number> Recurrence<N> for Product<N> {
    fn child_pairs(&self) -> ChildPairs {
        ChildPairs::SamePosition
    }

    #[inline(always)]
    fn pair(
        &mut self,
        node: QueryNode,
        other: Outline,
        child_delta: impl Fn(usize, usize) -> N,
        meter: &mut Meter,
    ) -> Result<N> {
        meter.spend(node.arity + 1)?;
        let positions = 0..node.arity.min(other.arity());
        Ok(positions.fold(self.start(node), |value, position| {
            multiplied(value, self.subtracted, child_delta(position, position))
        }))
    }

    #[inline(always)]
    fn open(&mut self, target: Target, node: QueryNode, values: &mut Vec<N>) {
        values.resize(target.groups.all(node.key).len(), self.start(node));
    }

    #[inline(always)]
    fn absorb(
        &mut self,
        Target { groups, links, .. }: Target,
        node: QueryNode,
        Child { position, deltas }: Child<N>,
        values: &mut [N],
    ) -> usize {
        if let Some(links) = links {
            trace::note(Path::Links);
            let Some(edges) = links.edges_at(node.key, position, deltas.key) else {
                return 0;
            };
            multiply_along(edges, self.subtracted, deltas.values, values);
            return edges.len();
        }
        for (value, other) in values.iter_mut().zip(groups.all(node.key)) {
            if let Some(other_child) = groups.children(other).get(position)
                && other_child.key == Some(deltas.key)
            {
                let delta = deltas.values[other_child.member.index()];
                *value = multiplied(*value, self.subtracted, delta);
            }
        }
        values.len()
    }
}

/// `(value + subtracted) · (1 + child) − subtracted`, in a form that loses no digits.
#[inline(always)]
fn multiplied<N: Number>(value: N, subtracted: N, child: N) -> N {
    value + child * (value + subtracted)
}

/// Not inlined, so that its slices stay in registers.
#[inline(never)]
fn multiply_along<N: Number>(edges: &[Edge], subtracted: N, children: &[N], values: &mut [N]) {
    for_each_unrolled(edges, |edge| {
        let value = &mut values[edge.parent.index()];
        *value = multiplied(*value, subtracted, children[edge.child.index()]);
    });
}
