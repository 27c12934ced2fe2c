//! Computes the Δ vector of each node of a query, in little memory.
//!
//! A parent absorbs each child's vector as soon as it is ready, and the largest child goes first.
//! So only O(log n) vectors are alive at once, whatever the tree's depth and width.

use super::order::Order;
use crate::kernel::tree::corpus::NodeKeys;
use crate::kernel::tree::ids::Key;
use crate::kernel::tree::properties::Properties;
use crate::kernel::tree::recurrence::{Child, Deltas, QueryNode, Recurrence, Target};
use crate::kernel::tree::trace::{self, Path};
use crate::number::Number;
use crate::{Control, Result};

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub properties: &'a Properties<'a>,
    pub order: &'a Order,
    pub keys: &'a NodeKeys,
}

impl Query<'_> {
    /// None if the node matches nothing.
    #[inline(always)]
    fn node(&self, node: u32) -> Option<QueryNode> {
        let shape = self.order.shapes[node as usize];
        Some(QueryNode {
            key: self.keys.keys[node as usize]?,
            arity: shape.arity as usize,
            inner_nodes: shape.inner_nodes as usize,
        })
    }
}

/// A query node that has had some of its children, but not all.
struct OpenNode<N, C> {
    values: Vec<N>,
    recurrence: C,
    /// The largest child is computed first, but must be absorbed after those to its left.
    /// Until then, these hold its position, its key and its vector.
    waiting: Option<(usize, Key)>,
    waiting_values: Vec<N>,
}

/// Keeps its buffers from one query to the next.
pub struct Walker<N, C> {
    /// Serves the nodes without visited children. Each open node has a copy.
    recurrence: C,
    open: Vec<OpenNode<N, C>>,
    /// The vector of the node that was finished last.
    finished: Vec<N>,
}

impl<N: Number, C: Recurrence<N>> Walker<N, C> {
    pub fn new(recurrence: C) -> Self {
        Self {
            recurrence,
            open: Vec::new(),
            finished: Vec::new(),
        }
    }

    /// Hands `sink` the index of each query node that has a key, with its vector.
    /// It is `dyn`, so that this long function is not compiled for each caller.
    pub fn walk(
        &mut self,
        target: Target,
        query: Query,
        control: &Control,
        sink: &mut dyn FnMut(usize, Deltas<N>),
    ) -> Result<()> {
        trace::note(Path::Walk);
        let (mut meter, mut depth) = (control.meter(), 0);
        let smoothing = target.smoothing.zip(query.properties.lexicon());
        for visit in &query.order.visits {
            let (node, mut steps) = (query.node(visit.node), 1);
            depth -= usize::from(visit.has_visited_children);
            if let Some(node) = node {
                let recurrence = if visit.has_visited_children {
                    let open = &mut self.open[depth];
                    steps += open.absorb_waiting(target, node, usize::MAX);
                    std::mem::swap(&mut open.values, &mut self.finished);
                    &mut open.recurrence
                } else {
                    self.finished.clear();
                    self.recurrence.open(target, node, &mut self.finished);
                    &mut self.recurrence
                };
                recurrence.close(target, node, &mut self.finished, &mut meter)?;
                if let Some((smoothing, lexicon)) = smoothing
                    && let Some(word) = query.keys.words[visit.node as usize]
                {
                    let guests = &Default::default();
                    smoothing.apply(lexicon, (node.key, word), guests, &mut self.finished);
                }
                steps += self.finished.len();
                sink(
                    visit.node as usize,
                    Deltas {
                        key: node.key,
                        values: &self.finished,
                    },
                );
            }
            if visit.node == 0 {
                break;
            }

            let (parent, position) = (query.node(visit.parent), visit.position as usize);
            let feeding = node.filter(|node| query.properties.feeds_parent(node.arity == 0));
            if visit.is_first {
                if depth == self.open.len() {
                    self.open.push(OpenNode::new(self.recurrence.clone()));
                }
                let open = &mut self.open[depth];
                depth += 1;
                if let Some(parent) = parent {
                    open.values.clear();
                    open.recurrence.open(target, parent, &mut open.values);
                    open.waiting = feeding.map(|node| (position, node.key));
                    std::mem::swap(&mut open.waiting_values, &mut self.finished);
                }
            } else if let (Some(parent), Some(node)) = (parent, feeding) {
                let open = &mut self.open[depth - 1];
                let deltas = Deltas {
                    key: node.key,
                    values: &self.finished,
                };
                steps += open.absorb_waiting(target, parent, position);
                let child = Child { position, deltas };
                steps += open
                    .recurrence
                    .absorb(target, parent, child, &mut open.values);
            }
            meter.spend(steps)?;
        }
        Ok(())
    }
}

impl<N: Number, C: Recurrence<N>> OpenNode<N, C> {
    fn new(recurrence: C) -> Self {
        Self {
            values: Vec::new(),
            recurrence,
            waiting: None,
            waiting_values: Vec::new(),
        }
    }

    /// Absorbs the waiting child if it lies to the left of `next_position`.
    #[inline(always)]
    fn absorb_waiting(&mut self, target: Target, node: QueryNode, next_position: usize) -> usize {
        let is_due = |(position, _): &mut (usize, Key)| *position < next_position;
        let Some((position, key)) = self.waiting.take_if(is_due) else {
            return 0;
        };
        let deltas = Deltas {
            key,
            values: &self.waiting_values,
        };
        self.recurrence
            .absorb(target, node, Child { position, deltas }, &mut self.values)
    }
}
