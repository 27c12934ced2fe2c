//! One query against an index, bottom-up: the quick way to rows and scores.
//!
//! A node's vector comes from the memo or from its children's. It lives until its parent is done,
//! since that may have exceptions to compute from it.

use super::Rule;
use super::crown::Crown;
use super::index::Index;
use super::keys::{NO_KEY, NodeKeys};
use super::memo::{CUT, Memo, NOVEL};
use super::rare::{Exceptions, prefetch};
use super::recurrence::{Deltas, QueryNode, Recurrence, State};
use super::totals::Totals;
use crate::control::Meter;
use crate::tree::Tree;
use crate::{Control, Result, simd};

/// The most numbers that a query may keep alive.
const MAX_SCRATCH: usize = 1 << 23;

#[derive(Clone, Copy)]
struct Node {
    key: u32,
    /// In the memo.
    entry: u32,
    /// Holds its vector if it is novel.
    buffer: u32,
    size: u32,
    inner_nodes: u32,
    /// Where its exceptions start and end.
    exceptions: [u32; 2],
}

impl Node {
    #[inline(always)]
    fn deltas<'a>(&self, memo: &'a Memo, buffers: &'a [Vec<f64>]) -> Deltas<'a, f64> {
        let values = match self.entry {
            CUT => &[],
            NOVEL => &buffers[self.buffer as usize][..],
            entry => memo.values(entry),
        };
        Deltas {
            key: self.key,
            values,
        }
    }

    #[inline(always)]
    fn with_arity(&self, arity: usize) -> QueryNode {
        QueryNode {
            key: self.key,
            arity,
            inner_nodes: self.inner_nodes as usize,
        }
    }
}

/// What stays the same throughout one query.
struct Context<'a> {
    rule: &'a Rule,
    index: &'a Index,
    recurrence: Recurrence<'a, f64>,
    meter: Meter<'a>,
    sums: &'a mut [f64],
}

/// Keeps its buffers from one query to the next.
#[derive(Default)]
pub struct Sweep {
    keys: NodeKeys,
    /// The nodes whose parents are still to come. Its children end it, the first child last.
    stack: Vec<Node>,
    scratch: Vec<u32>,
    buffers: Vec<Vec<f64>>,
    free_buffers: Vec<u32>,
    state: State<f64>,
    exceptions: Exceptions,
    totals: Totals<f64>,
}

impl Sweep {
    /// Whether its buffers take a few megabytes at most.
    pub fn is_small(&self) -> bool {
        let vectors: usize = self.buffers.iter().map(Vec::capacity).sum();
        let others = self.state.capacity() + self.exceptions.all.capacity();
        vectors + others <= 1 << 19 && self.keys.keys.capacity() <= 1 << 10
    }

    /// Overwrites `sums` with the outputs of a query whose own scale is 1. Returns false if that
    /// would take too much memory.
    pub fn run(
        &mut self,
        (rule, index): (&Rule, &Index),
        tree: &Tree,
        sums: &mut [f64],
        control: &Control,
    ) -> Result<bool> {
        self.keys.assign(rule, tree, &index.corpus.vocabulary);
        self.stack.clear();
        self.free_buffers.clear();
        self.free_buffers
            .extend((0..self.buffers.len() as u32).rev());
        self.exceptions.all.clear();
        self.totals.clear();
        sums.fill(0.0);
        let context = &mut Context {
            rule,
            index,
            recurrence: Recurrence::new(rule, index.corpus.target()),
            meter: control.meter(),
            sums,
        };
        let (keys, count) = (&self.keys.keys, tree.node_count());
        let has_one_child = count > 1 && tree.size(1) == count - 1;
        let is_own = |crown: &&Crown| has_one_child && crown.keys == (keys[0], keys[1]);
        let crown = index.crowns.iter().find(is_own);

        for &key in keys.iter().filter(|&&key| key != NO_KEY) {
            if index.memo.bare(key, false) == CUT {
                prefetch(&index.corpus, key);
            }
        }

        for at in (0..count).rev() {
            let (key, size) = (self.keys.keys[at], tree.size(at) as u32);
            let mut node = Node {
                key,
                entry: index.memo.bare(key, size == 1),
                buffer: 0,
                size,
                inner_nodes: u32::from(size > 1),
                exceptions: [0; 2],
            };
            if size == 1 && key == NO_KEY {
                self.stack.push(node);
                continue;
            }
            let (first, inherits) = self.look_up(&mut node, &index.memo);
            let crown = crown.filter(|_| at == 1 && node.entry == NOVEL);
            if node.entry == NOVEL {
                node.buffer = self.compute(context, (node, at), first)?;
            }
            if key != NO_KEY && (inherits || node.entry == CUT) {
                node.exceptions = self.add_exceptions(context, node, first, crown)?;
            }
            // What the memo holds is read out whole, once its parent turns out not to be there.
            if node.entry >= NOVEL {
                self.retire(context, first);
                let deltas = node.deltas(&index.memo, &self.buffers);
                if let Some(crown) = crown {
                    crown.child.add(&index.corpus, deltas, context.sums);
                    simd::add_scaled(context.sums, 1.0, &crown.constant);
                    self.stack.clear();
                    break;
                } else if node.entry == NOVEL {
                    self.totals.add(deltas);
                }
            }
            let vectors = (self.buffers.len() - self.free_buffers.len()) * index.largest_group;
            if vectors + 8 * self.exceptions.all.len() > MAX_SCRATCH {
                return Ok(false);
            }
            self.stack.truncate(first);
            self.stack.push(node);
        }
        self.retire(context, 0);
        for deltas in self.totals.iter() {
            index.readout.add(&index.corpus, deltas, context.sums);
        }
        Ok(true)
    }

    /// Completes a node from its children. Gives where they start in the stack, and whether any
    /// has exceptions.
    #[inline(always)]
    fn look_up(&mut self, node: &mut Node, memo: &Memo) -> (usize, bool) {
        let (mut first, mut covered) = (self.stack.len(), 1);
        let (mut is_bare, mut is_novel, mut inherits) = (true, false, false);
        let signature = &mut self.scratch;
        signature.clear();
        signature.push(node.key);
        while covered < node.size {
            first -= 1;
            let child = &self.stack[first];
            covered += child.size;
            node.inner_nodes += child.inner_nodes;
            signature.push(child.entry);
            is_bare &= child.entry == CUT;
            is_novel |= child.entry == NOVEL;
            inherits |= child.exceptions[0] < child.exceptions[1];
        }
        if !is_bare && node.entry != CUT {
            node.entry = if is_novel {
                NOVEL
            } else {
                memo.find(signature)
            };
        }
        (first, inherits)
    }

    /// Gives the buffer that then holds the vector of the node numbered `at`.
    #[inline(never)]
    fn compute(
        &mut self,
        context: &mut Context,
        (node, at): (Node, usize),
        first: usize,
    ) -> Result<u32> {
        let Context {
            rule,
            index,
            recurrence,
            meter,
            ..
        } = context;
        let buffer = self.free_buffers.pop().unwrap_or_else(|| {
            self.buffers.push(Vec::new());
            self.buffers.len() as u32 - 1
        });
        let mut values = std::mem::take(&mut self.buffers[buffer as usize]);
        let children = &self.stack[first..];
        let own = node.with_arity(children.len());
        simd::dispatch(
            #[inline(always)]
            || {
                recurrence.open(own, &mut values, &mut self.state);
                meter.spend(values.len())?;
                let slots = children.iter().rev().enumerate();
                slots.filter(|(_, child)| child.entry != CUT).try_for_each(
                    #[inline(always)]
                    |(slot, child)| {
                        let deltas = child.deltas(&index.memo, &self.buffers);
                        meter.spend(recurrence.absorb(
                            own,
                            &mut values,
                            &mut self.state,
                            slot,
                            deltas,
                        ))
                    },
                )
            },
        )?;
        if let Some((smoothing, lexicon)) = index.corpus.smoothing.as_ref().zip(rule.lexicon())
            && let Some(tag) = self.keys.tags[at]
        {
            smoothing.apply(&lexicon.table, node.key, tag, &mut values);
        }
        self.buffers[buffer as usize] = values;
        Ok(buffer)
    }

    /// Adds what a node's exceptions have over its skeleton's Δ, and gives where they lie.
    #[inline(never)]
    fn add_exceptions(
        &mut self,
        context: &mut Context,
        node: Node,
        first: usize,
        crown: Option<&Crown>,
    ) -> Result<[u32; 2]> {
        let Context {
            rule,
            index,
            recurrence,
            meter,
            sums,
        } = context;
        let (corpus, memo, children) = (&index.corpus, &index.memo, &self.stack[first..]);
        // Equal leaves may count towards K, but only under PTK towards their parents' Δ.
        let counts = |child: &Node| child.size > 1 || matches!(rule, Rule::Partial(_));
        for (slot, child) in children
            .iter()
            .rev()
            .enumerate()
            .filter(|(_, child)| counts(child))
        {
            let [start, end] = child.exceptions;
            self.exceptions
                .inherit(corpus, node.key, slot, start as usize..end as usize);
        }
        let in_slot = |slot: usize| match &children[children.len() - 1 - slot] {
            child if counts(child) => child.deltas(memo, &self.buffers),
            _ => Deltas {
                key: NO_KEY,
                values: &[],
            },
        };
        let (start, skeletons) = (
            self.exceptions.all.len(),
            node.deltas(memo, &self.buffers).values,
        );
        let (own, is_cut) = (node.with_arity(children.len()), node.entry == CUT);
        let (against, scratch) = ((corpus, &*recurrence), (&mut self.state, meter));
        match is_cut && !children.iter().any(counts) {
            true => self.exceptions.settle_terminal(against, own, scratch)?,
            false => self
                .exceptions
                .settle(against, (own, is_cut), in_slot, scratch)?,
        }
        for exception in &self.exceptions.all[start..] {
            let site = corpus.sites[exception.site as usize];
            let mut gain =
                exception.value - skeletons.get(site.address.place as usize).unwrap_or(&0.0);
            if let Some(crown) = crown
                && corpus.sites[site.parent as usize].address.key == crown.keys.0
            {
                gain += crown.factor * gain;
            }
            index.readout.add_for_tree(exception.tree, gain, sums);
        }
        Ok([start as u32, self.exceptions.all.len() as u32])
    }

    /// Reads out those nodes from `first` on that the memo holds, and frees the others' vectors.
    #[inline(always)]
    fn retire(&mut self, Context { index, sums, .. }: &mut Context, first: usize) {
        for node in &self.stack[first..] {
            match node.entry {
                CUT => {}
                NOVEL => self.free_buffers.push(node.buffer),
                entry => index.memo.read_out(
                    entry,
                    (&index.corpus, &index.readout),
                    sums,
                    &mut self.scratch,
                ),
            }
        }
    }
}
