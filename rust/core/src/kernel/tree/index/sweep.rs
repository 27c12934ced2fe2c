//! One query against an index, from its last node to its first, so children come before parents.
//!
//! For each node the sweep:
//! 1. finds its Δ vector in the memo, or computes it from its children's;
//! 2. corrects for the exceptions that rare keys make;
//! 3. hands the vector to a sink. A node from the memo waits for its parent: if the memo has that too,
//!    one readout covers both.

use super::build::Index;
use super::exceptions::{Exception, Exceptions};
use super::memo::{Memo, Signature};
use super::roots::LinearRoot;
use super::sinks::Sink;
use crate::control::Meter;
use crate::kernel::tree::corpus::{Guests, NodeKeys};
use crate::kernel::tree::ids::{Key, MemoId, TreeId};
use crate::kernel::tree::plan::Tuning;
use crate::kernel::tree::properties::Properties;
use crate::kernel::tree::recurrence::{Child, Deltas, QueryNode, Recurrence};
use crate::kernel::tree::trace::{self, Path};
use crate::tree::Tree;
use crate::{Control, Result, simd};

/// Where a query node's Δ vector is.
#[derive(Clone, Copy, PartialEq)]
enum Vector {
    /// It has none, since its key is cut or it has no key.
    Cut,
    Memo(MemoId),
    /// In this one of the sweep's buffers.
    Computed(u32),
}

/// A query node that is done, and waits for its parent.
#[derive(Clone, Copy)]
struct DoneNode {
    key: Option<Key>,
    vector: Vector,
    size: u32,
    inner_nodes: u32,
    /// Where its exceptions start and end in [`Exceptions::all`].
    exceptions: [u32; 2],
}

/// What a node's children, taken together, tell about it.
struct Children {
    /// They lie on the stack from here to its top.
    start: usize,
    inner_nodes: u32,
    all_cut: bool,
    any_computed: bool,
    any_exceptions: bool,
}

pub struct SweptQuery<'a, C> {
    pub tree: &'a Tree,
    /// Which tree of the corpus it is, if any. Its keys are then known already.
    pub in_corpus: Option<TreeId>,
    pub properties: &'a Properties<'a>,
    pub recurrence: &'a mut C,
    pub tuning: &'a Tuning,
}

/// What stays the same throughout one query.
struct Context<'a, C, S> {
    properties: &'a Properties<'a>,
    recurrence: &'a mut C,
    index: &'a Index,
    meter: Meter<'a>,
    sink: &'a mut S,
}

/// Keeps its buffers from one query to the next.
#[derive(Default)]
pub struct Sweep {
    keys: NodeKeys,
    /// When a node's turn comes, its children are on top, with the leftmost topmost.
    stack: Vec<DoneNode>,
    buffers: Vec<Vec<f64>>,
    free_buffers: Vec<u32>,
    exceptions: Exceptions,
    signature: Signature,
    guests: Guests,
}

/// An exception, with what is inherited from it, takes the room of about so many numbers.
const NUMBERS_PER_EXCEPTION: usize = 8;

impl Sweep {
    /// Roughly how many numbers its buffers have room for.
    pub fn capacity(&self) -> usize {
        let vectors: usize = self.buffers.iter().map(Vec::capacity).sum();
        let others = self.exceptions.all.capacity() + self.keys.keys.capacity();
        vectors + NUMBERS_PER_EXCEPTION * others + self.guests.values().map(Vec::len).sum::<usize>()
    }

    /// Must come before the queries of a task are run against an index.
    pub fn expect<'a>(
        &mut self,
        queries: impl Iterator<Item = &'a Tree>,
        properties: &Properties,
        Index { corpus, .. }: &Index,
    ) {
        self.guests.clear();
        if let Some((smoothing, lexicon)) = corpus.smoothing.as_ref().zip(properties.lexicon()) {
            let words = queries.flat_map(|tree| {
                self.keys.assign(properties, tree, &corpus.vocabulary);
                let nodes = self.keys.keys.iter().zip(&self.keys.words);
                Vec::from_iter(nodes.filter_map(|(&key, &word)| key.zip(word)))
            });
            self.guests = smoothing.guests(lexicon, words);
        }
    }

    /// Returns false, with the sink half served, if it would take too much memory.
    pub fn run(
        &mut self,
        query: SweptQuery<impl Recurrence<f64>>,
        index: &Index,
        sink: &mut impl Sink,
        control: &Control,
    ) -> Result<bool> {
        let SweptQuery {
            tree,
            in_corpus,
            properties,
            recurrence,
            tuning,
        } = query;
        self.start((tree, in_corpus), properties, index);
        let context = &mut Context {
            properties,
            recurrence,
            index,
            meter: control.meter(),
            sink,
        };
        let linear_root = self.linear_root(tree, index);

        for at in (0..tree.node_count()).rev() {
            let (key, size) = (self.keys.keys[at], tree.size(at) as u32);
            let mut done = DoneNode {
                key,
                vector: Vector::Cut,
                size,
                inner_nodes: 0,
                exceptions: [0; 2],
            };
            if size == 1 && key.is_none() {
                self.stack.push(done);
                continue;
            }
            let children = self.children(size);
            done.inner_nodes = children.inner_nodes + u32::from(size > 1);
            let mut root_above = None;
            if let Some(key) = key {
                let (arity, inner_nodes) =
                    (self.stack.len() - children.start, done.inner_nodes as usize);
                let (node, is_cut) = (
                    QueryNode {
                        key,
                        arity,
                        inner_nodes,
                    },
                    index.corpus.is_cut(key),
                );
                if !is_cut {
                    done.vector = match self.find_in_memo(&index.memo, node, &children) {
                        Some(id) => Vector::Memo(id),
                        None => {
                            root_above = linear_root.filter(|_| at == 1);
                            self.compute(context, node, at)?
                        }
                    };
                }
                if is_cut || children.any_exceptions {
                    done.exceptions = self.add_exceptions(context, node, done, root_above)?;
                }
            }

            if !matches!(done.vector, Vector::Memo(_)) {
                self.retire(context, children.start);
            }
            self.stack.truncate(children.start);
            if let (Vector::Computed(buffer), Some(key)) = (done.vector, key) {
                let deltas = Deltas {
                    key,
                    values: &self.buffers[buffer as usize],
                };
                if let Some(root) = root_above {
                    trace::note(Path::LinearRoot);
                    context.sink.add_below_root(index, root, deltas);
                    break;
                }
                context.sink.add_vector(index, deltas);
            }
            self.stack.push(done);
            let vectors = (self.buffers.len() - self.free_buffers.len()) * index.largest_group;
            if !tuning.sweeps_on(vectors + NUMBERS_PER_EXCEPTION * self.exceptions.all.len()) {
                return Ok(false);
            }
        }
        self.retire(context, 0);
        trace::note(Path::Sweep);
        Ok(true)
    }

    fn start(
        &mut self,
        (tree, in_corpus): (&Tree, Option<TreeId>),
        properties: &Properties,
        Index { corpus, .. }: &Index,
    ) {
        if let Some(known) = in_corpus.filter(|_| properties.lexicon().is_none()) {
            let nodes = corpus.nodes.subtree(corpus.nodes.root(known));
            self.keys.keys.clear();
            self.keys
                .keys
                .extend(nodes.iter().map(|node| node.address.key));
        } else {
            self.keys.assign(properties, tree, &corpus.vocabulary);
        }
        self.stack.clear();
        self.free_buffers.clear();
        self.free_buffers
            .extend((0..self.buffers.len() as u32).rev());
        self.exceptions.all.clear();
        for &key in self.keys.keys.iter().flatten() {
            if corpus.is_cut(key) {
                simd::prefetch(corpus.cut_nodes(key));
            }
        }
    }

    fn linear_root<'a>(&self, tree: &Tree, index: &'a Index) -> Option<&'a LinearRoot> {
        // A root over one leaf is a preterminal, which a rule may treat in another way.
        let has_one_child = tree.node_count() > 2 && tree.size(1) + 1 == tree.node_count();
        let fits =
            |root: &&LinearRoot| self.keys.keys[..2] == [Some(root.key), Some(root.child_key)];
        has_one_child.then(|| index.linear_roots.iter().find(fits))?
    }

    /// Of the next node, whose subtree has this size.
    #[inline(always)]
    fn children(&self, size: u32) -> Children {
        let mut children = Children {
            start: self.stack.len(),
            inner_nodes: 0,
            all_cut: true,
            any_computed: false,
            any_exceptions: false,
        };
        let mut covered = 1;
        while covered < size {
            children.start -= 1;
            let child = &self.stack[children.start];
            covered += child.size;
            children.inner_nodes += child.inner_nodes;
            children.all_cut &= matches!(child.vector, Vector::Cut);
            children.any_computed |= matches!(child.vector, Vector::Computed(_));
            children.any_exceptions |= child.exceptions[0] < child.exceptions[1];
        }
        children
    }

    #[inline(always)]
    fn find_in_memo(
        &mut self,
        memo: &Memo,
        node: QueryNode,
        children: &Children,
    ) -> Option<MemoId> {
        if children.any_computed {
            return None;
        }
        if children.all_cut
            && let Some(id) = memo.find_terminal(node.key, node.outline())
        {
            return Some(id);
        }
        self.signature.start(node);
        for child in self.stack[children.start..].iter().rev() {
            self.signature.push(match child.vector {
                Vector::Memo(id) => Some(id),
                Vector::Cut | Vector::Computed(_) => None,
            });
        }
        memo.find(&self.signature)
    }

    /// Computes the vector of the node at this index of the query.
    #[inline(never)]
    fn compute(
        &mut self,
        context: &mut Context<impl Recurrence<f64>, impl Sink>,
        node: QueryNode,
        at: usize,
    ) -> Result<Vector> {
        let Context {
            properties,
            recurrence,
            index,
            meter,
            ..
        } = context;
        let buffer = self.free_buffers.pop().unwrap_or_else(|| {
            self.buffers.push(Vec::new());
            self.buffers.len() as u32 - 1
        });
        let mut values = std::mem::take(&mut self.buffers[buffer as usize]);
        values.clear();
        let target = (&index.corpus).into();
        simd::dispatch(
            #[inline(always)]
            || {
                recurrence.open(target, node, &mut values);
                meter.spend(values.len())?;
                for (position, child) in self.stack.iter().rev().take(node.arity).enumerate() {
                    if child.vector != Vector::Cut
                        && properties.feeds_parent(child.size == 1)
                        && let Some(deltas) = child.deltas(&index.memo, &self.buffers)
                    {
                        let child = Child { position, deltas };
                        meter.spend(recurrence.absorb(target, node, child, &mut values))?;
                    }
                }
                recurrence.close(target, node, &mut values, meter)
            },
        )?;
        if let Some((smoothing, lexicon)) =
            index.corpus.smoothing.as_ref().zip(properties.lexicon())
            && let Some(word) = self.keys.words[at]
        {
            smoothing.apply(lexicon, (node.key, word), &self.guests, &mut values);
        }
        self.buffers[buffer as usize] = values;
        Ok(Vector::Computed(buffer))
    }

    /// Computes a node's exceptions, and adds what they have over the Δ of the skeletons.
    /// Returns where they start and end.
    #[inline(never)]
    fn add_exceptions(
        &mut self,
        context: &mut Context<impl Recurrence<f64>, impl Sink>,
        node: QueryNode,
        done: DoneNode,
        root_above: Option<&LinearRoot>,
    ) -> Result<[u32; 2]> {
        let Context {
            properties,
            recurrence,
            index,
            meter,
            sink,
        } = context;
        let (corpus, memo) = (&index.corpus, &index.memo);
        let children = &self.stack[self.stack.len() - node.arity..];
        let child_at = |position: usize| {
            let child = &children[node.arity - 1 - position];
            (child.key.is_some() && properties.feeds_parent(child.size == 1)).then_some(child)
        };
        let (start, mut is_terminal) = (self.exceptions.all.len(), done.vector == Vector::Cut);
        for position in 0..node.arity {
            if let Some(&DoneNode {
                exceptions: [from, to],
                ..
            }) = child_at(position)
            {
                is_terminal = false;
                self.exceptions
                    .inherit(corpus, node.key, position, from as usize..to as usize);
            }
        }
        if is_terminal {
            self.exceptions
                .compute_terminal(corpus, *recurrence, node, meter)?;
        } else {
            let deltas_at = |position| child_at(position)?.deltas(memo, &self.buffers);
            self.exceptions
                .compute(corpus, *recurrence, node, deltas_at, meter)?;
        }

        let of_skeletons = done
            .deltas(memo, &self.buffers)
            .map_or(&[][..], |deltas| deltas.values);
        for &Exception {
            node,
            tree,
            parent_key,
            value,
        } in &self.exceptions.all[start..]
        {
            trace::note(Path::Exceptions);
            let mut gain = match of_skeletons {
                [] => value,
                _ => value - of_skeletons[corpus.nodes[node].address.member.index()],
            };
            if let Some(root) = root_above
                && parent_key == Some(root.key)
            {
                gain += root.factor * gain;
            }
            sink.add_for_tree(index, tree, gain);
        }
        Ok([start as u32, self.exceptions.all.len() as u32])
    }

    /// Lets go of the nodes on the stack from `start` on. Those from the memo are read out now.
    #[inline(always)]
    fn retire<C>(&mut self, Context { index, sink, .. }: &mut Context<C, impl Sink>, start: usize) {
        for node in &self.stack[start..] {
            match node.vector {
                Vector::Cut => {}
                Vector::Computed(buffer) => self.free_buffers.push(buffer),
                Vector::Memo(id) => {
                    trace::note(Path::Memo);
                    sink.add_memo(index, id);
                }
            }
        }
    }
}

impl DoneNode {
    /// Empty if its key is cut, and None if it has no key.
    #[inline(always)]
    fn deltas<'a>(&self, memo: &'a Memo, buffers: &'a [Vec<f64>]) -> Option<Deltas<'a, f64>> {
        let values = match self.vector {
            Vector::Cut => &[],
            Vector::Memo(id) => memo.values(id),
            Vector::Computed(buffer) => &buffers[buffer as usize][..],
        };
        Some(Deltas {
            key: self.key?,
            values,
        })
    }
}
