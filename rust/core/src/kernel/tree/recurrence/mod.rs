//! How the Δ of two nodes follows from the Δ of their children.
//!
//! The engine asks in two ways. [`Recurrence::pair`] gives one number. `open`, `absorb` and `close`
//! give a Δ vector: one query node against all the corpus's nodes with its key.
//! [`PairByPair`] makes both from a plain formula; the other two are fast forms of SST's and PTK's.

mod linked;
mod pair_by_pair;
mod product;
mod subsequence;

#[cfg_attr(not(test), allow(unused_imports, reason = "it is there for new rules"))]
pub use pair_by_pair::{Pair, PairByPair};
pub use product::Product;
pub use subsequence::{Decays, Subsequences};

use super::corpus::{Corpus, Groups, Links, Smoothing};
use super::ids::{Key, Outline};
use super::properties::ChildPairs;
use crate::Result;
use crate::control::Meter;
use crate::number::Number;

/// A value serves one query node at a time, and may keep what it needs from `open` to `close`.
pub trait Recurrence<N: Number>: Clone {
    fn child_pairs(&self) -> ChildPairs;

    /// Δ of the query node with one node of its key. `child_delta(i, j)` is that of their children.
    fn pair(
        &mut self,
        node: QueryNode,
        other: Outline,
        child_delta: impl Fn(usize, usize) -> N,
        meter: &mut Meter,
    ) -> Result<N>;

    /// Starts the node's Δ vector: fills the empty `values` with an entry per member of its group.
    fn open(&mut self, target: Target, node: QueryNode, values: &mut Vec<N>);

    /// Takes in one child's Δ vector, and returns the steps that this took. Children come left to
    /// right. Those that match nothing are left out.
    fn absorb(
        &mut self,
        target: Target,
        node: QueryNode,
        child: Child<N>,
        values: &mut [N],
    ) -> usize;

    /// Finishes the vector after the last child.
    #[inline(always)]
    fn close(&mut self, _: Target, _: QueryNode, _values: &mut [N], _: &mut Meter) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub struct QueryNode {
    pub key: Key,
    pub arity: usize,
    /// In its subtree, itself included. A recurrence may use this only as far as the key or the
    /// outline fixes it.
    pub inner_nodes: usize,
}

impl QueryNode {
    #[inline(always)]
    pub fn outline(self) -> Outline {
        Outline::new(self.arity, self.arity == 1 && self.inner_nodes == 1)
    }
}

/// One query node's Δ with every member of its key's group.
#[derive(Clone, Copy)]
pub struct Deltas<'a, N> {
    pub key: Key,
    pub values: &'a [N],
}

/// A child of the query node, with its finished vector.
#[derive(Clone, Copy)]
pub struct Child<'a, N> {
    /// Among its siblings, from 0.
    pub position: usize,
    pub deltas: Deltas<'a, N>,
}

/// The nodes that a query is compared with: those of a corpus, or of one other tree.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub groups: &'a Groups,
    /// None for one tree, where they would not repay their cost.
    pub links: Option<&'a Links>,
    pub smoothing: Option<&'a Smoothing>,
}

impl<'a> From<&'a Corpus> for Target<'a> {
    #[inline(always)]
    fn from(corpus: &'a Corpus) -> Self {
        Self {
            groups: &corpus.groups,
            links: Some(&corpus.links),
            smoothing: corpus.smoothing.as_ref(),
        }
    }
}
