//! The skeletons that recur in a corpus recur among its queries too. So their Δ vectors, and the
//! outputs that those add up to, are computed once, when the index is built.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::readout::Readout;
use crate::interner::Interner;
use crate::kernel::tree::corpus::{Address, Corpus, Terminals};
use crate::kernel::tree::ids::{Key, MemoId, Outline};
use crate::kernel::tree::plan::MemoPlan;
use crate::kernel::tree::properties::Properties;
use crate::kernel::tree::recurrence::{Child, Deltas, QueryNode, Recurrence};
use crate::lists::Lists;
use crate::{Control, Result, simd};

/// Spells a skeleton as numbers: its key, with a bit that marks a preterminal, and then each
/// child's entry in the memo.
#[derive(Default)]
pub struct Signature(Vec<u32>);

impl Signature {
    /// Stands for a child that is cut or has no key.
    const CUT: u32 = u32::MAX;

    #[inline(always)]
    pub fn start(&mut self, node: QueryNode) {
        self.0.clear();
        let is_preterminal = node.outline().is_preterminal();
        self.0
            .push((node.key.index() as u32) << 1 | u32::from(is_preterminal));
    }

    /// `None` is a child that is cut or has no key.
    #[inline(always)]
    pub fn push(&mut self, child: Option<MemoId>) {
        self.0.push(child.map_or(Self::CUT, |id| id.0));
    }
}

pub struct Memo {
    signatures: Interner<u32>,
    terminals: Terminals<MemoId>,
    vectors: Lists<f64>,
    /// Of an entry and all below it. Empty where reading their vectors out is quicker.
    outputs: Lists<f64>,
}

impl Memo {
    /// Takes in the most frequent skeletons, until the plan's room or steps are used up.
    pub fn new(
        properties: &Properties,
        recurrence: &mut impl Recurrence<f64>,
        corpus: &Corpus,
        readout: &Readout,
        plan: MemoPlan,
        control: &Control,
    ) -> Result<Self> {
        let mut memo = Self {
            signatures: Interner::default(),
            terminals: Terminals::new(corpus.groups.keys().len()),
            vectors: Lists::default(),
            outputs: Lists::default(),
        };
        // A child is at least as frequent as its parent, so a stable sort keeps it ahead.
        let mut skeletons = corpus.recurring.clone();
        skeletons.retain(|skeleton| skeleton.count >= plan.min_count);
        skeletons.sort_by_key(|skeleton| Reverse(skeleton.count));

        let (nodes, target, mut meter) = (&corpus.nodes, corpus.into(), control.meter());
        let mut ids = HashMap::<Address, MemoId>::new();
        // By entry, the steps that reading out its vector and all below it would take.
        let mut costs = Vec::<usize>::new();
        let (mut signature, mut values, mut pending) =
            (Signature::default(), Vec::new(), Vec::new());
        let mut steps = 0;
        for skeleton in skeletons {
            let numbers = memo.vectors.items().len() + memo.outputs.items().len();
            if numbers >= plan.max_numbers || steps > plan.max_steps {
                break;
            }
            let address = nodes[skeleton.node].address;
            let children = nodes.children(skeleton.node).map(|child| nodes[child]);
            let is_missing = |child: Address| {
                child.key.is_some_and(|key| !corpus.is_cut(key)) && !ids.contains_key(&child)
            };
            let arity = children.clone().count();
            if arity > plan.max_arity || children.clone().any(|child| is_missing(child.address)) {
                continue;
            }
            let Some(key) = address.key else { continue };

            let subtree = nodes.subtree(skeleton.node);
            let inner_nodes = subtree.iter().filter(|node| node.size > 1).count();
            let node = QueryNode {
                key,
                arity,
                inner_nodes,
            };
            let (mut entry_steps, mut cost, mut is_terminal) =
                (subtree.len(), readout.cost(corpus, key), true);
            signature.start(node);
            values.clear();
            recurrence.open(target, node, &mut values);
            for (position, child) in children.enumerate() {
                let id = ids.get(&child.address).copied();
                signature.push(id);
                let Some(id) = id else { continue };
                is_terminal = false;
                cost += costs[id.index()];
                if properties.feeds_parent(child.size == 1) {
                    let child = Child {
                        position,
                        deltas: memo.deltas(id),
                    };
                    entry_steps += recurrence.absorb(target, node, child, &mut values);
                }
            }
            recurrence.close(target, node, &mut values, &mut meter)?;
            meter.spend(entry_steps + cost)?;
            steps += entry_steps;

            let id = MemoId(memo.signatures.intern(&signature.0));
            if is_terminal {
                memo.terminals.offer(key, node.outline(), id);
            }
            ids.insert(address, id);
            costs.push(cost);
            memo.vectors.push(values.iter().copied());
            // Adding one stored output takes about half a step.
            let mut outputs = Vec::new();
            if 2 * cost >= readout.width() {
                outputs.resize(readout.width(), 0.0);
                memo.read_out(id, corpus, readout, &mut outputs, &mut pending);
            }
            memo.outputs.push(outputs);
        }
        Ok(memo)
    }

    /// Adds the outputs of an entry and all below it. `pending` is scratch space.
    #[inline(always)]
    pub fn read_out(
        &self,
        id: MemoId,
        corpus: &Corpus,
        readout: &Readout,
        sums: &mut [f64],
        pending: &mut Vec<MemoId>,
    ) {
        pending.push(id);
        while let Some(id) = pending.pop() {
            match self.outputs.get(id.index()) {
                Some(outputs @ [_, ..]) => simd::add_scaled(sums, 1.0, outputs),
                _ => {
                    readout.add(corpus, self.deltas(id), sums);
                    pending.extend(self.children(id));
                }
            }
        }
    }

    /// A quick way to most of the skeletons whose children are all cut.
    #[inline(always)]
    pub fn find_terminal(&self, key: Key, outline: Outline) -> Option<MemoId> {
        self.terminals.get(key, outline)
    }

    #[inline(always)]
    pub fn find(&self, signature: &Signature) -> Option<MemoId> {
        self.signatures.get(&signature.0).map(MemoId)
    }

    #[inline(always)]
    pub fn values(&self, id: MemoId) -> &[f64] {
        &self.vectors[id.index()]
    }

    pub fn len(&self) -> usize {
        self.vectors.len()
    }

    /// They come before it in the memo.
    #[inline(always)]
    pub fn children(&self, id: MemoId) -> impl Iterator<Item = MemoId> {
        let children = self.signatures.slice(id.index())[1..].iter();
        children
            .filter(|&&child| child != Signature::CUT)
            .map(|&child| MemoId(child))
    }

    pub fn deltas(&self, id: MemoId) -> Deltas<'_, f64> {
        let key = Key::new(self.signatures.slice(id.index())[0] as usize >> 1);
        Deltas {
            key,
            values: self.values(id),
        }
    }
}
