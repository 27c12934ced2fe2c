//! The pairs of nodes whose Δ is not that of their skeletons.
//!
//! If the query and a tree of the corpus both have the rare `(N cat)`, the skeletons miss that
//! match. They also miss what it adds to the two parents, if those match, and so on upwards.
//! These pairs are few, and are computed one at a time.

use std::ops::Range;

use crate::control::Meter;
use crate::kernel::tree::corpus::{Corpus, CutNode};
use crate::kernel::tree::ids::{Key, NodeId, Outline, TreeId};
use crate::kernel::tree::recurrence::{Deltas, QueryNode, Recurrence};
use crate::{Result, simd};

/// A query node's true Δ with one node of the corpus.
#[derive(Clone, Copy)]
pub struct Exception {
    pub node: NodeId,
    pub tree: TreeId,
    pub parent_key: Option<Key>,
    pub value: f64,
}

/// An exception of a query node's child, where the two parents have one key too.
#[derive(Clone, Copy)]
struct Inherited {
    /// In the corpus.
    parent: NodeId,
    /// Of the query's child.
    position: u32,
    exception: Exception,
}

/// Those of one query. Keeps its buffers for the next.
#[derive(Default)]
pub struct Exceptions {
    /// Node after node of the query.
    pub all: Vec<Exception>,
    inherited: Vec<Inherited>,
    other_children: Vec<NodeId>,
}

impl Exceptions {
    /// Before [`Self::compute`], tells of the exceptions that a child of the query node has.
    #[inline(always)]
    pub fn inherit(&mut self, corpus: &Corpus, key: Key, position: usize, of_child: Range<usize>) {
        // In two loops, so that no trip to memory waits behind a branch that is hard to predict.
        let (start, position) = (self.inherited.len(), position as u32);
        let matching = self.all[of_child]
            .iter()
            .filter(|exception| exception.parent_key == Some(key));
        self.inherited.extend(matching.map(|&exception| Inherited {
            parent: NodeId::default(),
            position,
            exception,
        }));
        for inherited in &mut self.inherited[start..] {
            inherited.parent = corpus.nodes[inherited.exception.node].parent;
            simd::prefetch(&corpus.nodes.all()[inherited.parent.index()..][..1]);
        }
    }

    /// [`Self::compute`] for a cut node whose children can match nothing, as with most rare words.
    /// Its Δ then depends only on the other node's outline.
    #[inline(always)]
    pub fn compute_terminal(
        &mut self,
        corpus: &Corpus,
        recurrence: &mut impl Recurrence<f64>,
        node: QueryNode,
        meter: &mut Meter,
    ) -> Result<()> {
        let (mut last_outline, mut value) = (None, 0.0);
        for &CutNode {
            node: other,
            tree,
            parent_key,
            outline,
        } in corpus.cut_nodes(node.key)
        {
            if last_outline.replace(outline) != Some(outline) {
                value = recurrence.pair(node, outline, |_, _| 0.0, meter)?;
            }
            self.all.push(Exception {
                node: other,
                tree,
                parent_key,
                value,
            });
        }
        Ok(())
    }

    /// Appends the exceptions of one query node: if it is cut, one for each node with its key, and
    /// otherwise one for each parent that it has inherited. `child_at` gives its children's vectors.
    #[inline(always)]
    pub fn compute<'a>(
        &mut self,
        corpus: &Corpus,
        recurrence: &mut impl Recurrence<f64>,
        node: QueryNode,
        child_at: impl Fn(usize) -> Option<Deltas<'a, f64>>,
        meter: &mut Meter,
    ) -> Result<()> {
        let cell_of = |inherited: &Inherited| (inherited.position, inherited.exception.node);
        self.inherited
            .sort_unstable_by_key(|inherited| (inherited.parent, cell_of(inherited)));
        let mut unused = &self.inherited[..];
        let mut cut_nodes = corpus
            .is_cut(node.key)
            .then(|| corpus.cut_nodes(node.key).iter());
        while let Some((other, tree)) = match &mut cut_nodes {
            Some(cut_nodes) => cut_nodes.next().map(|next| (next.node, next.tree)),
            None => unused
                .first()
                .map(|next| (next.parent, next.exception.tree)),
        } {
            let inherited;
            let count = unused
                .iter()
                .take_while(|next| next.parent == other)
                .count();
            (inherited, unused) = unused.split_at(count);
            self.other_children.clear();
            self.other_children.extend(corpus.nodes.children(other));
            let other_children = &self.other_children[..];
            // Two children have an exception, or else the Δ of their skeletons.
            let child_delta = |position: usize, other_position: usize| {
                let other_child = other_children[other_position];
                let address = corpus.nodes[other_child].address;
                let Some(child) = child_at(position).filter(|child| address.key == Some(child.key))
                else {
                    return 0.0;
                };
                match inherited.binary_search_by_key(&(position as u32, other_child), cell_of) {
                    Ok(found) => inherited[found].exception.value,
                    Err(_) => child.values[address.member.index()],
                }
            };
            let outline = Outline::new(other_children.len(), corpus.nodes[other].size == 2);
            let value = recurrence.pair(node, outline, child_delta, meter)?;
            self.all.push(Exception {
                node: other,
                tree,
                parent_key: corpus.nodes.parent_key(other),
                value,
            });
        }
        self.inherited.clear();
        Ok(())
    }
}
