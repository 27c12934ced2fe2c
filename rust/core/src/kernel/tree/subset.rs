//! Collins & Duffy (2002): equal productions give `Δ = λ · Π_j (1 + Δ(c1_j, c2_j))`.
//! The shallow kernel (Moschitti et al. 2007) subtracts λ from that, except at preterminals.

use super::links::Edge;
use super::recurrence::{Deltas, QueryNode, Target};
use crate::lists::for_each_unrolled;
use crate::number::Number;

pub struct Subset<'a, N> {
    lam: N,
    /// Δ where no children match, except at preterminals.
    unmatched: N,
    subtracted: N,
    target: Target<'a>,
}

impl<'a, N: Number> Subset<'a, N> {
    pub fn new(lam: f64, is_shallow: bool, target: Target<'a>) -> Self {
        let subtracted = if is_shallow { lam } else { 0.0 };
        Self {
            lam: N::from(lam),
            unmatched: N::from(lam - subtracted),
            subtracted: N::from(subtracted),
            target,
        }
    }

    #[inline(always)]
    fn unmatched(&self, node: QueryNode) -> N {
        match node.arity == 1 && node.inner_nodes == 1 {
            true => self.lam,
            false => self.unmatched,
        }
    }

    #[inline(always)]
    pub fn open(&self, node: QueryNode, values: &mut Vec<N>) {
        values.resize(self.target.groups.all(node.key).len(), self.unmatched(node));
    }

    #[inline(always)]
    pub fn absorb(
        &self,
        node: QueryNode,
        values: &mut [N],
        slot: usize,
        child: Deltas<N>,
    ) -> usize {
        let Target { groups, links, .. } = self.target;
        // Equal leaves may count towards K, but never towards their parents' Δ.
        if !groups.leaves(child.key).is_empty() {
            return 0;
        }
        let Some(links) = links else {
            for (value, other) in values.iter_mut().zip(groups.all(node.key)) {
                let other_child = groups.children(other)[slot];
                if other_child.key == child.key {
                    let delta = child.values[other_child.place as usize];
                    *value = extended(*value, self.subtracted, delta);
                }
            }
            return values.len();
        };
        let Some((_, edges)) = links.edges.get((node.key, slot as u32, child.key)) else {
            return 0;
        };
        extend_along(edges, self.subtracted, child.values, values);
        edges.len()
    }

    #[inline(always)]
    pub fn pair(&self, node: QueryNode, mut children: impl FnMut(usize, usize) -> N) -> N {
        (0..node.arity).fold(self.unmatched(node), |value, slot| {
            extended(value, self.subtracted, children(slot, slot))
        })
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
