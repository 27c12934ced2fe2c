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
pub struct Subset<'a, N> {
    lam: N,
    target: Target<'a>,
}

impl<'a, N: Number> Subset<'a, N> {
    pub fn new(lam: f64, target: Target<'a>) -> Self {
        let lam = N::from(lam);
        Self { lam, target }
    }
}

impl<N: Number> Recurrence<N> for Subset<'_, N> {
    type State = ();

    #[inline(always)]
    fn open(&self, node: QueryNode, values: &mut Vec<N>, _: &mut ()) {
        values.resize(self.target.groups.all(node.key).len(), self.lam);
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
        let Target { groups, links } = self.target;
        // Equal leaves may count towards K, but never towards their parents' Δ.
        if !groups.leaves(child.key).is_empty() {
            return 0;
        }
        let Some(links) = links else {
            for (value, other) in values.iter_mut().zip(groups.all(node.key)) {
                let other_child = groups.children(other)[slot];
                if other_child.key == child.key {
                    *value = extended(*value, child.values[other_child.place as usize]);
                }
            }
            return values.len();
        };
        let Some((_, edges)) = links.edges.get((node.key, slot as u32, child.key)) else {
            return 0;
        };
        extend_along(edges, child.values, values);
        edges.len()
    }
}

#[inline(always)]
fn extended<N: Number>(value: N, child: N) -> N {
    value * (N::from(1.0) + child)
}

#[inline(never)]
fn extend_along<N: Number>(edges: &[Edge], children: &[N], values: &mut [N]) {
    for_each_unrolled(edges, |edge| {
        let value = &mut values[edge.parent as usize];
        *value = extended(*value, children[edge.child as usize]);
    });
}
