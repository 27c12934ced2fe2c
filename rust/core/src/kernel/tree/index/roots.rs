//! Linear roots. Treebanks put every sentence under one `ROOT`, which makes the largest group of
//! all. But the Δ of a root with one child is a constant plus a multiple of that child's Δ. So the
//! root needs no vector: its child's is read out with more weight.

use hashbrown::HashMap;

use super::readout::{Boosted, Readout};
use crate::kernel::tree::corpus::{Corpus, Occurrence};
use crate::kernel::tree::ids::{Key, NodeId};
use crate::kernel::tree::recurrence::{Deltas, QueryNode, Recurrence};
use crate::{Control, Result};

pub struct LinearRoot {
    pub key: Key,
    pub child_key: Key,
    /// What the root's Δ gains from the child's Δ with each child of the other node.
    pub factor: f64,
    /// The root's outputs if the child matches nothing.
    pub constant: Vec<f64>,
    /// Gives the outputs of the child, and what they add to the root's.
    pub child_readout: Boosted,
}

/// The keys of a root and its only child, for each such pair that begins `min_count` trees or more.
pub fn frequent_roots(corpus: &Corpus, min_count: usize) -> Vec<(Key, Key)> {
    let nodes = &corpus.nodes;
    let uncut_key = |node: NodeId| nodes[node].address.key.filter(|&key| !corpus.is_cut(key));
    let mut counts = HashMap::<_, usize>::new();
    for root in nodes.roots().filter(|&root| nodes[root].size > 2) {
        let child = NodeId(root.0 + 1);
        if nodes[child].size + 1 == nodes[root].size
            && let Some(keys) = uncut_key(root).zip(uncut_key(child))
        {
            *counts.entry(keys).or_default() += 1;
        }
    }
    counts.retain(|_, count| *count >= min_count);
    counts.into_keys().collect()
}

impl LinearRoot {
    pub fn new(
        (key, child_key): (Key, Key),
        factor: f64,
        recurrence: &mut impl Recurrence<f64>,
        corpus: &Corpus,
        readout: &Readout,
        control: &Control,
    ) -> Result<Self> {
        let (mut values, mut constant) = (Vec::new(), vec![0.0; readout.width()]);
        let root = QueryNode {
            key,
            arity: 1,
            inner_nodes: 2,
        };
        recurrence.open(corpus.into(), root, &mut values);
        recurrence.close(corpus.into(), root, &mut values, &mut control.meter())?;
        readout.add(
            corpus,
            Deltas {
                key,
                values: &values,
            },
            &mut constant,
        );

        // Wherever a node with the root's key has a child with the child's key.
        let mut below_root = Vec::new();
        for &Occurrence { member, tree } in corpus.occurrences(key) {
            let children = corpus
                .groups
                .children(corpus.groups.flat_index(key, member));
            let matching = children.iter().filter(|child| child.key == Some(child_key));
            below_root.extend(matching.map(|child| Occurrence {
                member: child.member,
                tree,
            }));
        }
        let child_readout = readout.boosted(corpus, child_key, factor, below_root);
        Ok(Self {
            key,
            child_key,
            factor,
            constant,
            child_readout,
        })
    }
}
