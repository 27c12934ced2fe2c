//! A recurrence from a plain formula for two nodes: the place to start for a new kernel.
//!
//! It fills a Δ vector by calling the formula once per member of the group. That is a few times
//! slower than a recurrence that follows the corpus's links. It also keeps the vectors of all a
//! node's children, so a node with thousands of children takes much memory.
#![cfg_attr(not(test), allow(dead_code, reason = "it is there for new rules"))]

use super::{Child, QueryNode, Recurrence, Target};
use crate::Result;
use crate::control::Meter;
use crate::kernel::tree::ids::{Key, Outline};
use crate::kernel::tree::properties::ChildPairs;
use crate::lists::Lists;
use crate::number::Number;

/// Two nodes with one key: all that a formula may know of them.
pub struct Pair<'a, N> {
    /// How many children the first node has.
    pub arity: usize,
    pub other_arity: usize,
    is_preterminal: bool,
    child_delta: &'a dyn Fn(usize, usize) -> N,
}

impl<N> Pair<'_, N> {
    /// Whether each of the two nodes has a leaf as its only child, as `(N cat)` has.
    pub fn is_preterminal(&self) -> bool {
        self.is_preterminal
    }

    /// Δ of the first node's child `i` and the other's child `j`. It is 0 if their keys differ.
    pub fn child_delta(&self, i: usize, j: usize) -> N {
        assert!(i < self.arity && j < self.other_arity, "no such child");
        (self.child_delta)(i, j)
    }
}

#[derive(Clone)]
pub struct PairByPair<N, F> {
    formula: F,
    /// By position, the open node's children so far. One that matches nothing has no key.
    child_keys: Vec<Option<Key>>,
    child_vectors: Lists<N>,
}

impl<N: Number, F: Fn(&Pair<N>) -> N + Clone> PairByPair<N, F> {
    pub fn new(formula: F) -> Self {
        Self {
            formula,
            child_keys: Vec::new(),
            child_vectors: Lists::default(),
        }
    }

    fn evaluate(
        &self,
        node: Outline,
        other: Outline,
        child_delta: &dyn Fn(usize, usize) -> N,
        meter: &mut Meter,
    ) -> Result<N> {
        meter.spend(node.arity() * other.arity() + 1)?;
        Ok((self.formula)(&Pair {
            arity: node.arity(),
            other_arity: other.arity(),
            is_preterminal: node.is_preterminal() && other.is_preterminal(),
            child_delta,
        }))
    }
}

impl<N: Number, F: Fn(&Pair<N>) -> N + Clone> Recurrence<N> for PairByPair<N, F> {
    fn child_pairs(&self) -> ChildPairs {
        ChildPairs::All
    }

    fn pair(
        &mut self,
        node: QueryNode,
        other: Outline,
        child_delta: impl Fn(usize, usize) -> N,
        meter: &mut Meter,
    ) -> Result<N> {
        self.evaluate(node.outline(), other, &child_delta, meter)
    }

    fn open(&mut self, target: Target, node: QueryNode, values: &mut Vec<N>) {
        values.resize(target.groups.all(node.key).len(), N::from(0.0));
        self.child_keys.clear();
        self.child_vectors.clear();
    }

    fn absorb(&mut self, _: Target, _: QueryNode, child: Child<N>, _: &mut [N]) -> usize {
        while self.child_keys.len() < child.position {
            self.child_keys.push(None);
            self.child_vectors.push([]);
        }
        self.child_keys.push(Some(child.deltas.key));
        self.child_vectors.push(child.deltas.values.iter().copied());
        child.deltas.values.len()
    }

    fn close(
        &mut self,
        target: Target,
        node: QueryNode,
        values: &mut [N],
        meter: &mut Meter,
    ) -> Result<()> {
        for (value, other) in values.iter_mut().zip(target.groups.all(node.key)) {
            let others = target.groups.children(other);
            let child_delta = |i: usize, j: usize| match self.child_keys.get(i) {
                Some(&key) if key.is_some() && key == others[j].key => {
                    self.child_vectors[i][others[j].member.index()]
                }
                _ => N::from(0.0),
            };
            let other = target.groups.outline(other);
            *value = self.evaluate(node.outline(), other, &child_delta, meter)?;
        }
        Ok(())
    }
}
