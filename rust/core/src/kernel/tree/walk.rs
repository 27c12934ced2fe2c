//! The bottom-up walk over a query, which gives each of its nodes a Δ vector.
//!
//! A parent absorbs each child's vector as soon as it is ready, and the largest child goes first.
//! So only O(log n) vectors are alive at once, whatever the tree's depth and width.

use super::Rule;
use super::groups::Groups;
use super::keys::NO_KEY;
use super::links::Links;
use super::partial::Partial;
use super::subset::{Subset, Subtree};
use crate::control::Meter;
use crate::number::Number;
use crate::tree::Tree;
use crate::{Control, Result};

/// One query node's Δ with every node of its group.
#[derive(Clone, Copy)]
pub struct Deltas<'a, N> {
    pub key: u32,
    pub values: &'a [N],
}

/// What the walk tells a recurrence about the query node that it opens.
#[derive(Clone, Copy)]
pub struct QueryNode {
    pub key: u32,
    pub arity: usize,
    /// In its subtree, itself included.
    pub inner_nodes: usize,
}

pub trait Recurrence<N> {
    /// What an open node remembers besides its vector. Reused from node to node.
    type State: Default;

    /// Appends to the empty `values` each Δ as it is if no children match.
    fn open(&self, node: QueryNode, values: &mut Vec<N>, state: &mut Self::State);

    /// Takes in the child in `slot`; children come left to right. Returns the steps it took.
    fn absorb(
        &self,
        node: QueryNode,
        values: &mut [N],
        state: &mut Self::State,
        slot: usize,
        child: Deltas<N>,
    ) -> usize;
}

/// The side that queries are compared with.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub groups: &'a Groups,
    pub links: Option<&'a Links>,
}

#[derive(Clone, Copy)]
struct Visit {
    node: u32,
    parent: u32,
    slot: u32,
    /// The largest child, visited before its siblings.
    is_first: bool,
}

/// The order in which to visit a query's nodes. Reusable.
#[derive(Default)]
pub struct Route {
    visits: Vec<Visit>,
    pending: Vec<Visit>,
    arities: Vec<u32>,
    /// The number of inner nodes before each node, in preorder.
    inner_before: Vec<u32>,
}

impl Route {
    pub fn plan(&mut self, tree: &Tree) {
        let count = tree.node_count();
        self.visits.clear();
        self.visits.reserve(count);
        self.arities.clear();
        self.arities.resize(count, 0);
        self.pending.push(Visit {
            node: 0,
            parent: 0,
            slot: 0,
            is_first: true,
        });
        while let Some(visit) = self.pending.pop() {
            self.visits.push(visit);
            let start = self.pending.len();
            let (mut largest, mut largest_size) = (0, 0);
            for (slot, child) in tree.children(visit.node as usize).enumerate() {
                if tree.size(child) > largest_size {
                    (largest, largest_size) = (slot, tree.size(child));
                }
                self.pending.push(Visit {
                    node: child as u32,
                    parent: visit.node,
                    slot: slot as u32,
                    is_first: false,
                });
            }
            let children = &mut self.pending[start..];
            self.arities[visit.node as usize] = children.len() as u32;
            if !children.is_empty() {
                children[largest].is_first = true;
                (0..largest).rev().for_each(|i| children.swap(i, i + 1));
            }
        }
        self.visits.reverse();

        self.inner_before.clear();
        self.inner_before.resize(count + 1, 0);
        for (node, &arity) in self.arities.iter().enumerate() {
            self.inner_before[node + 1] = self.inner_before[node] + u32::from(arity > 0);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub tree: &'a Tree,
    pub route: &'a Route,
    pub keys: &'a [u32],
}

impl Query<'_> {
    #[inline]
    fn node(&self, node: u32) -> QueryNode {
        let node = node as usize;
        let inner_before = &self.route.inner_before;
        QueryNode {
            key: self.keys[node],
            arity: self.route.arities[node] as usize,
            inner_nodes: (inner_before[node + self.tree.size(node)] - inner_before[node]) as usize,
        }
    }
}

/// An open query node.
struct Frame<N, S> {
    values: Vec<N>,
    state: S,
    /// The slot and key of the largest child, while it waits for those to its left.
    waiting: Option<(usize, u32)>,
    waiting_values: Vec<N>,
}

struct Stack<N, S> {
    frames: Vec<Frame<N, S>>,
    /// The vector of the node just finished.
    finished: Vec<N>,
    leaf_state: S,
}

impl<N, S: Default> Default for Stack<N, S> {
    fn default() -> Self {
        Self {
            frames: Vec::new(),
            finished: Vec::new(),
            leaf_state: S::default(),
        }
    }
}

/// Keeps its buffers from one query to the next.
pub struct Walker<N: Number> {
    plain: Stack<N, ()>,
    partial: Stack<N, super::partial::State<N>>,
}

impl<N: Number> Default for Walker<N> {
    fn default() -> Self {
        Self {
            plain: Stack::default(),
            partial: Stack::default(),
        }
    }
}

impl<N: Number> Walker<N> {
    /// Hands `sink` the vector of every query node that has a key.
    #[inline(always)]
    pub fn walk(
        &mut self,
        rule: &Rule,
        target: Target,
        query: Query,
        control: &Control,
        sink: impl FnMut(Deltas<N>),
    ) -> Result<()> {
        let meter = &mut control.meter();
        match *rule {
            Rule::Subtree { lam } => {
                self.plain
                    .walk(&Subtree::new(lam, target), query, meter, sink)
            }
            Rule::Subset { lam, .. } => {
                self.plain
                    .walk(&Subset::new(lam, target), query, meter, sink)
            }
            Rule::Partial(rule) => {
                self.partial
                    .walk(&Partial::new(rule, target), query, meter, sink)
            }
        }
    }
}

impl<N: Number, S: Default> Stack<N, S> {
    #[inline(always)]
    fn walk<R: Recurrence<N, State = S>>(
        &mut self,
        recurrence: &R,
        query: Query,
        meter: &mut Meter,
        mut sink: impl FnMut(Deltas<N>),
    ) -> Result<()> {
        let mut depth = 0;
        for visit in &query.route.visits {
            let node = query.node(visit.node);
            let mut steps = 0;
            if node.arity > 0 {
                depth -= 1;
                let frame = &mut self.frames[depth];
                steps += frame.absorb_waiting(recurrence, node, usize::MAX);
                std::mem::swap(&mut frame.values, &mut self.finished);
            } else if node.key != NO_KEY {
                self.finished.clear();
                recurrence.open(node, &mut self.finished, &mut self.leaf_state);
            }
            let deltas = Deltas {
                key: node.key,
                values: &self.finished,
            };
            if node.key != NO_KEY {
                steps += deltas.values.len();
                sink(deltas);
            }
            if visit.node == 0 {
                break;
            }

            let parent = query.node(visit.parent);
            let slot = visit.slot as usize;
            let is_needed = node.key != NO_KEY && parent.key != NO_KEY;
            if visit.is_first {
                if depth == self.frames.len() {
                    self.frames.push(Frame::new());
                }
                let frame = &mut self.frames[depth];
                depth += 1;
                frame.values.clear();
                if parent.key != NO_KEY {
                    recurrence.open(parent, &mut frame.values, &mut frame.state);
                }
                frame.waiting = is_needed.then_some((slot, node.key));
                std::mem::swap(&mut frame.waiting_values, &mut self.finished);
            } else if is_needed {
                let frame = &mut self.frames[depth - 1];
                steps += frame.absorb_waiting(recurrence, parent, slot);
                steps +=
                    recurrence.absorb(parent, &mut frame.values, &mut frame.state, slot, deltas);
            }
            meter.spend(steps + 1)?;
        }
        Ok(())
    }
}

impl<N, S: Default> Frame<N, S> {
    fn new() -> Self {
        Self {
            values: Vec::new(),
            state: S::default(),
            waiting: None,
            waiting_values: Vec::new(),
        }
    }

    /// Absorbs the waiting child if it comes before `next_slot`.
    #[inline(always)]
    fn absorb_waiting<R: Recurrence<N, State = S>>(
        &mut self,
        recurrence: &R,
        node: QueryNode,
        next_slot: usize,
    ) -> usize {
        let Some((slot, key)) = self.waiting.take_if(|(slot, _)| *slot < next_slot) else {
            return 0;
        };
        let values = &self.waiting_values;
        let child = Deltas { key, values };
        recurrence.absorb(node, &mut self.values, &mut self.state, slot, child)
    }
}
