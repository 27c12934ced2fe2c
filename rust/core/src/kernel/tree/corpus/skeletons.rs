//! Finds the distinct skeletons of a corpus, so that each is stored and computed once.
//!
//! A skeleton is a subtree with its rare keys cut out. If `cat` and `dog` are rare, then
//! `(NP (D a) (N cat))` and `(NP (D a) (N dog))` have the same one. Where nothing is cut,
//! skeletons are simply subtrees.

use super::nodes::{ABOVE_ROOTS, Nodes};
use crate::interner::Interner;
use crate::kernel::tree::ids::{Key, Label, NodeId, Outline};

#[derive(Clone, Copy, PartialEq)]
pub struct SkeletonId(u32);

impl SkeletonId {
    /// Stands for every node that is cut or has no key.
    pub const CUT: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
pub struct Skeleton {
    /// How many nodes have it.
    pub count: u32,
    /// One of them.
    pub node: NodeId,
}

pub struct Skeletons {
    /// By id. Children come before their parents.
    pub all: Vec<Skeleton>,
    /// By node.
    pub of_node: Vec<SkeletonId>,
    /// Each is spelled as its key, followed by its children's ids. The key's lowest bit marks a
    /// preterminal, since a child that is cut does not show whether it was a leaf.
    signatures: Interner<u32>,
}

impl Skeletons {
    /// Cuts the keys that occur at most `max_rare_count` times. Under word similarity a key stands
    /// for many words, so `labels` are given to tell the nodes apart, and nothing is cut.
    pub fn new(nodes: &Nodes, labels: &[Label], key_count: usize, max_rare_count: u32) -> Self {
        let node_count = nodes.all().len();
        let mut key_counts = vec![0; key_count];
        for key in nodes.all().iter().filter_map(|node| node.address.key) {
            key_counts[key.index()] += 1;
        }
        let mut signatures = Interner::with_capacity(node_count / 5);
        signatures.intern(&[]);
        let mut all = vec![Skeleton {
            count: 0,
            node: ABOVE_ROOTS,
        }];
        let (mut of_node, mut signature) = (vec![SkeletonId::CUT; node_count], Vec::new());
        let mut terminals = Terminals::new(key_count);
        for node in (1..node_count).rev().map(NodeId::new) {
            let key = nodes[node].address.key;
            let key = key.filter(|key| key_counts[key.index()] > max_rare_count);
            let label = labels.get(node.index());
            if key.is_none() && label.is_none() {
                continue;
            }
            signature.clear();
            let is_preterminal = nodes[node].size == 2;
            let code = label.map_or(Key::code(key), |label| label.0);
            signature.push(code << 1 | u32::from(is_preterminal));
            signature.extend(nodes.children(node).map(|child| of_node[child.index()].0));
            let mut children = signature[1..].iter();
            let outline = Outline::new(children.len(), is_preterminal);
            let is_terminal = label.is_none() && children.all(|&id| id == SkeletonId::CUT.0);
            let terminal_key = key.filter(|_| is_terminal);
            let id = terminal_key
                .and_then(|key| terminals.get(key, outline))
                .unwrap_or_else(|| {
                    let id = SkeletonId(signatures.intern(&signature));
                    terminal_key.inspect(|&key| terminals.offer(key, outline, id));
                    id
                });
            if id.index() == all.len() {
                all.push(Skeleton { count: 0, node });
            }
            all[id.index()].count += 1;
            of_node[node.index()] = id;
        }
        Self {
            all,
            of_node,
            signatures,
        }
    }

    /// The indices of a skeleton's children.
    pub fn children(&self, skeleton: usize) -> impl Iterator<Item = usize> + '_ {
        let children = self.signatures.slice(skeleton).iter().skip(1);
        children.map(|&id| id as usize)
    }
}

/// Finds, without hashing, the skeletons that end at their root: a leaf, or a node whose children
/// are all cut. Those are most nodes. For each key it holds the leaf, and the first inner node.
pub struct Terminals<T>(Vec<[Option<(Outline, T)>; 2]>);

impl<T: Copy> Terminals<T> {
    pub fn new(key_count: usize) -> Self {
        Self(vec![[None; 2]; key_count])
    }

    #[inline(always)]
    pub fn get(&self, key: Key, outline: Outline) -> Option<T> {
        let (held, id) = self.0[key.index()][usize::from(outline.arity() > 0)]?;
        (held == outline).then_some(id)
    }

    #[inline(always)]
    pub fn offer(&mut self, key: Key, outline: Outline, id: T) {
        self.0[key.index()][usize::from(outline.arity() > 0)].get_or_insert((outline, id));
    }
}
