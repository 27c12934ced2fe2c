//! All the nodes of a corpus in one array: tree after tree, each in preorder.

use std::ops::{Index, IndexMut};

use super::groups::Address;
use super::keys::{KeyWord, NodeKeys, Vocabulary};
use crate::kernel::tree::ids::{Key, Label, Member, NodeId, Outline, TreeId};
use crate::kernel::tree::properties::Properties;
use crate::tree::Tree;

#[derive(Clone, Copy)]
pub struct Node {
    pub address: Address,
    /// Of its subtree, itself included.
    pub size: u32,
    pub parent: NodeId,
}

/// The first node belongs to no tree and has no key. It is the parent of all roots.
pub const ABOVE_ROOTS: NodeId = NodeId(0);

pub struct Nodes {
    all: Vec<Node>,
    /// By tree.
    roots: Vec<NodeId>,
}

/// What word similarity must know of each node. Both are empty for a rule without it.
#[derive(Default)]
pub struct NodeWords {
    pub labels: Vec<Label>,
    pub words: Vec<Option<KeyWord>>,
}

impl Nodes {
    /// The nodes get their keys here. Which members they are is filled in once the groups exist.
    pub fn new(
        properties: &Properties,
        trees: &[Tree],
        node_count: usize,
        vocabulary: &mut Vocabulary,
    ) -> (Self, NodeWords) {
        let node_of = |key, size: usize| Node {
            address: Address {
                key,
                member: Member::default(),
            },
            size: size as u32,
            parent: ABOVE_ROOTS,
        };
        let has_words = properties.lexicon().is_some();
        let (mut nodes, mut words) = (Vec::with_capacity(node_count + 1), NodeWords::default());
        nodes.push(node_of(None, 1));
        if has_words {
            words.labels.push(Label::UNSEEN);
            words.words.push(None);
        }
        let (mut keys, mut roots) = (NodeKeys::default(), Vec::with_capacity(trees.len()));
        for tree in trees {
            keys.assign(properties, tree, &mut *vocabulary);
            if has_words {
                words.labels.extend(&keys.labels);
                words.words.extend(&keys.words);
            }
            let (root, numbered) = (nodes.len(), keys.keys.iter().enumerate());
            roots.push(NodeId::new(root));
            nodes.extend(numbered.map(|(node, &key)| node_of(key, tree.size(node))));
            for node in 0..tree.node_count() {
                for child in tree.children(node) {
                    nodes[root + child].parent = NodeId::new(root + node);
                }
            }
        }
        (Self { all: nodes, roots }, words)
    }

    #[inline(always)]
    pub fn all(&self) -> &[Node] {
        &self.all
    }

    pub fn tree_count(&self) -> usize {
        self.roots.len()
    }

    pub fn root(&self, tree: TreeId) -> NodeId {
        self.roots[tree.index()]
    }

    pub fn roots(&self) -> impl Iterator<Item = NodeId> + Clone + '_ {
        self.roots.iter().copied()
    }

    #[inline(always)]
    pub fn parent_key(&self, node: NodeId) -> Option<Key> {
        self[self[node].parent].address.key
    }

    #[inline(always)]
    pub fn outline(&self, node: NodeId) -> Outline {
        Outline::new(self.children(node).count(), self[node].size == 2)
    }

    /// A node and all below it.
    pub fn subtree(&self, node: NodeId) -> &[Node] {
        &self.all[node.index()..][..self[node].size as usize]
    }

    #[inline(always)]
    pub fn children(&self, parent: NodeId) -> impl Iterator<Item = NodeId> + Clone + '_ {
        let (mut next, end) = (parent.0 + 1, parent.0 + self[parent].size);
        std::iter::from_fn(move || {
            let node = (next < end).then_some(NodeId(next))?;
            next += self[node].size;
            Some(node)
        })
    }
}

impl Index<NodeId> for Nodes {
    type Output = Node;

    #[inline(always)]
    fn index(&self, node: NodeId) -> &Node {
        &self.all[node.index()]
    }
}

impl IndexMut<NodeId> for Nodes {
    #[inline(always)]
    fn index_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.all[node.index()]
    }
}
