//! The frugal walk over a query, for trees of any size and numbers of any range.
//!
//! A parent absorbs each child's vector as soon as it is ready, and the largest child goes first.
//! So only O(log n) vectors are alive at once, whatever the tree's depth and width.

use super::Rule;
use super::corpus::Corpus;
use super::keys::{NO_KEY, NodeKeys};
use super::recurrence::{Deltas, QueryNode, Recurrence, State, Target};
use super::route::Route;
use crate::number::Number;
use crate::tree::Tree;
use crate::{Control, Result};

/// Hands `sink` each matched node of a tree, with its Δ vector. The corpus must have cut nothing.
pub fn walk_corpus<N: Number>(
    (rule, corpus): (&Rule, &Corpus),
    tree: &Tree,
    control: &Control,
    sink: impl FnMut(usize, Deltas<N>),
) -> Result<()> {
    let (mut keys, mut route) = (NodeKeys::default(), Route::default());
    keys.assign(rule, tree, &corpus.vocabulary);
    route.plan(rule, tree);
    let query = Query {
        route: &route,
        keys: &keys,
    };
    Walker::default().walk(rule, corpus.target(), query, control, sink)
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
struct Frame<N> {
    values: Vec<N>,
    state: State<N>,
    /// The slot and key of the largest child, while it waits for those to its left.
    waiting: Option<(usize, u32)>,
    waiting_values: Vec<N>,
}

/// Keeps its buffers from one query to the next.
pub struct Walker<N> {
    frames: Vec<Frame<N>>,
    /// The vector of the node just finished.
    finished: Vec<N>,
    leaf_state: State<N>,
}

impl<N> Default for Walker<N> {
    fn default() -> Self {
        Self {
            frames: Vec::new(),
            finished: Vec::new(),
            leaf_state: State::default(),
        }
    }
}

impl<N: Number> Walker<N> {
    /// Hands `sink` every query node that has a key, with its vector.
    pub fn walk(
        &mut self,
        rule: &Rule,
        target: Target,
        query: Query,
        control: &Control,
        mut sink: impl FnMut(usize, Deltas<N>),
    ) -> Result<()> {
        let (recurrence, mut meter) = (&Recurrence::new(rule, target), control.meter());
        let smoothing = target.smoothing.zip(rule.lexicon());
        let mut finish = |node: usize, key: u32, values: &mut [N]| {
            if let Some((smoothing, lexicon)) = smoothing
                && let Some(tag) = query.keys.tags[node]
            {
                smoothing.apply(&lexicon.table, key, tag, values);
            }
            sink(node, Deltas { key, values });
        };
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

impl<N: Number> Frame<N> {
    fn new() -> Self {
        Self {
            values: Vec::new(),
            state: State::default(),
            waiting: None,
            waiting_values: Vec::new(),
        }
    }

    /// Absorbs the waiting child if it comes before `next_slot`.
    #[inline(always)]
    fn absorb_waiting(
        &mut self,
        recurrence: &Recurrence<N>,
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
