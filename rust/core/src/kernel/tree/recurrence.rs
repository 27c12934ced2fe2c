//! How a query node's Δ follows from those of its children, under any rule.

use super::Rule;
use super::groups::Groups;
use super::links::Links;
use super::partial::Partial;
pub use super::partial::State;
use super::smoothing::Smoothing;
use super::subset::Subset;
use crate::Result;
use crate::control::Meter;
use crate::number::Number;

/// One query node's Δ with every node of its group.
#[derive(Clone, Copy)]
pub struct Deltas<'a, N> {
    pub key: u32,
    pub values: &'a [N],
}

#[derive(Clone, Copy)]
pub struct QueryNode {
    pub key: u32,
    pub arity: usize,
    /// In its subtree, itself included.
    pub inner_nodes: usize,
}

/// The side that queries are compared with.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub groups: &'a Groups,
    pub links: Option<&'a Links>,
    pub smoothing: Option<&'a Smoothing>,
}

pub enum Recurrence<'a, N> {
    /// Vishwanathan & Smola (2002): equal subtrees give `Δ = λ^(inner nodes)`.
    Subtree {
        lam: N,
        groups: &'a Groups,
    },
    Subset(Subset<'a, N>),
    Partial(Partial<'a, N>),
}

impl<'a, N: Number> Recurrence<'a, N> {
    pub fn new(rule: &Rule, target: Target<'a>) -> Self {
        match *rule {
            Rule::Subtree { lam } => Self::Subtree {
                lam: N::from(lam),
                groups: target.groups,
            },
            Rule::Subset { lam, .. } | Rule::Semantic { lam, .. } => {
                Self::Subset(Subset::new(lam, false, target))
            }
            Rule::Shallow { lam, .. } => Self::Subset(Subset::new(lam, true, target)),
            Rule::Partial(ref rule) => Self::Partial(Partial::new(rule, target)),
        }
    }

    /// Overwrites `values` with each Δ as it is if no children match.
    #[inline(always)]
    pub fn open(&self, node: QueryNode, values: &mut Vec<N>, state: &mut State<N>) {
        values.clear();
        match self {
            Self::Subtree { lam, groups } => {
                values.resize(groups.all(node.key).len(), lam.power(node.inner_nodes));
            }
            Self::Subset(subset) => subset.open(node, values),
            Self::Partial(partial) => partial.open(node, values, state),
        }
    }

    /// Takes in the child in `slot`; children come left to right. Returns the steps it took.
    #[inline(always)]
    pub fn absorb(
        &self,
        node: QueryNode,
        values: &mut [N],
        state: &mut State<N>,
        slot: usize,
        child: Deltas<N>,
    ) -> usize {
        match self {
            Self::Subtree { .. } => 0,
            Self::Subset(subset) => subset.absorb(node, values, slot, child),
            Self::Partial(partial) => partial.absorb(node, values, state, slot, child),
        }
    }

    /// Δ with one node of its key. It asks for Δ of their children by slots, in ascending order.
    #[inline(always)]
    pub fn pair(
        &self,
        (node, other_arity): (QueryNode, usize),
        state: &mut State<N>,
        meter: &mut Meter,
        children: impl FnMut(usize, usize) -> N,
    ) -> Result<N> {
        meter.spend(node.arity + 1)?;
        match self {
            Self::Subtree { lam, .. } => Ok(lam.power(node.inner_nodes)),
            Self::Subset(subset) => Ok(subset.pair(node, children)),
            Self::Partial(partial) => partial.pair((node, other_arity), state, meter, children),
        }
    }
}
