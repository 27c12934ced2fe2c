//! The bottom-up walk over a query, which gives each of its nodes a Δ vector.
//!
//! A parent absorbs each child's vector as soon as it is ready, and the largest child goes first.
//! So only O(log n) vectors are alive at once, whatever the tree's depth and width.

use super::Rule;
use super::groups::Groups;
use super::keys::{NO_KEY, NodeKeys};
use super::links::Links;
use super::partial::Partial;
use super::route::Route;
use super::smoothing::Smoothing;
use super::subset::{Subset, Subtree};
use crate::control::Meter;
use crate::number::Number;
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
    pub smoothing: Option<&'a Smoothing>,
}

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub route: &'a Route,
    pub keys: &'a NodeKeys,
}

impl Query<'_> {
    #[inline(always)]
    fn node(&self, node: u32) -> QueryNode {
        let shape = self.route.shapes[node as usize];
        QueryNode {
            key: self.keys.keys[node as usize],
            arity: shape.arity as usize,
            inner_nodes: shape.inner_nodes as usize,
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
    /// Hands `sink` every query node that has a key, with its vector.
    #[inline(always)]
    pub fn walk(
        &mut self,
        rule: &Rule,
        target: Target,
        query: Query,
        control: &Control,
        mut sink: impl FnMut(usize, Deltas<N>),
    ) -> Result<()> {
        let meter = &mut control.meter();
        let smoothing = target.smoothing.zip(rule.lexicon());
        let finish = |node: usize, key: u32, values: &mut [N]| {
            if let Some((smoothing, lexicon)) = smoothing
                && let Some(tag) = query.keys.tags[node]
            {
                smoothing.apply(&lexicon.table, key, tag, values);
            }
            sink(node, Deltas { key, values });
        };
        let (lam, is_shallow) = match *rule {
            Rule::Partial(ref rule) => {
                return self
                    .partial
                    .walk(&Partial::new(rule, target), query, meter, finish);
            }
            Rule::Subtree { lam } => {
                return self
                    .plain
                    .walk(&Subtree::new(lam, target), query, meter, finish);
            }
            Rule::Subset { lam, .. } | Rule::Semantic { lam, .. } => (lam, false),
            Rule::Shallow { lam, .. } => (lam, true),
        };
        self.plain
            .walk(&Subset::new(lam, is_shallow, target), query, meter, finish)
    }
}

impl<N: Number, S: Default> Stack<N, S> {
    #[inline(always)]
    fn walk<R: Recurrence<N, State = S>>(
        &mut self,
        recurrence: &R,
        query: Query,
        meter: &mut Meter,
        mut finish: impl FnMut(usize, u32, &mut [N]),
    ) -> Result<()> {
        let mut depth = 0;
        for visit in &query.route.visits {
            let node = query.node(visit.node);
            let mut steps = 0;
            if visit.is_parent {
                depth -= 1;
                let frame = &mut self.frames[depth];
                steps += frame.absorb_waiting(recurrence, node, usize::MAX);
                std::mem::swap(&mut frame.values, &mut self.finished);
            } else if node.key != NO_KEY {
                self.finished.clear();
                recurrence.open(node, &mut self.finished, &mut self.leaf_state);
            }
            if node.key != NO_KEY {
                steps += self.finished.len();
                finish(visit.node as usize, node.key, &mut self.finished);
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
                let deltas = Deltas {
                    key: node.key,
                    values: &self.finished,
                };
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
