//! The recurrences in which children match slot by slot.

use super::links::Edge;
use super::walk::{Deltas, QueryNode, Recurrence, Target};
use crate::lists::for_each_unrolled;
use crate::number::Number;

/// Vishwanathan & Smola (2002): equal subtrees give `Δ = λ^(inner nodes)`.
pub struct Subtree<'a, N> {
    lam: N,
    target: Target<'a>,
}

impl<'a, N: Number> Subtree<'a, N> {
    pub fn new(lam: f64, target: Target<'a>) -> Self {
        let lam = N::from(lam);
        Self { lam, target }
    }
}

impl<N: Number> Recurrence<N> for Subtree<'_, N> {
    type State = ();

    #[inline(always)]
    fn open(&self, node: QueryNode, values: &mut Vec<N>, _: &mut ()) {
        let count = self.target.groups.all(node.key).len();
        values.resize(count, self.lam.power(node.inner_nodes));
    }

    #[inline(always)]
    fn absorb(&self, _: QueryNode, _: &mut [N], _: &mut (), _: usize, _: Deltas<N>) -> usize {
        0
    }
}

/// Collins & Duffy (2002): equal productions give `Δ = λ · Π_j (1 + Δ(c1_j, c2_j))`.
/// The shallow kernel (Moschitti et al. 2007) subtracts λ from that, except at preterminals.
pub struct Subset<'a, N> {
    lam: N,
    is_shallow: bool,
    target: Target<'a>,
}

impl<'a, N: Number> Subset<'a, N> {
    pub fn new(lam: f64, is_shallow: bool, target: Target<'a>) -> Self {
        let lam = N::from(lam);
        Self {
            lam,
            is_shallow,
            target,
        }
    }
}

impl<N: Number> Recurrence<N> for Subset<'_, N> {
    type State = ();

    #[inline(always)]
    fn open(&self, node: QueryNode, values: &mut Vec<N>, _: &mut ()) {
        let is_preterminal = node.arity == 1 && node.inner_nodes == 1;
        let unmatched = if self.is_shallow && !is_preterminal {
            N::from(0.0)
        } else {
            self.lam
        };
        values.resize(self.target.groups.all(node.key).len(), unmatched);
    }

    #[inline(always)]
    fn absorb(
        &self,
        node: QueryNode,
        values: &mut [N],
        _: &mut (),
        slot: usize,
        child: Deltas<N>,
    ) -> usize {
        let Target { groups, links, .. } = self.target;
        let subtracted = if self.is_shallow {
            self.lam
        } else {
            N::from(0.0)
        };
        // Equal leaves may count towards K, but never towards their parents' Δ.
        if !groups.leaves(child.key).is_empty() {
            return 0;
        }
        let Some(links) = links else {
            for (value, other) in values.iter_mut().zip(groups.all(node.key)) {
                let other_child = groups.children(other)[slot];
                if other_child.key == child.key {
                    *value = extended(*value, subtracted, child.values[other_child.place as usize]);
                }
            }
            return values.len();
        };
        let Some((_, edges)) = links.edges.get((node.key, slot as u32, child.key)) else {
            return 0;
        };
        extend_along(edges, subtracted, child.values, values);
        edges.len()
    }
}

/// Multiplies `value + subtracted` by `1 + child`, without the subtraction that would lose digits.
#[inline(always)]
fn extended<N: Number>(value: N, subtracted: N, child: N) -> N {
    value + child * (value + subtracted)
}

#[inline(never)]
fn extend_along<N: Number>(edges: &[Edge], subtracted: N, children: &[N], values: &mut [N]) {
    for_each_unrolled(edges, |edge| {
        let value = &mut values[edge.parent as usize];
        *value = extended(*value, subtracted, children[edge.child as usize]);
    });
}
