//! Many trees, arranged so that one query can be compared with all of them at once.
//!
//! `nodes` lists the nodes with their `keys`. `skeletons` finds the distinct ones, `groups` sorts
//! those by key, and `links` leads from children to parents. The occurrences here lead back from
//! each member of a group to the trees that have it.

mod groups;
mod keys;
mod links;
mod nodes;
mod sibling_links;
mod skeletons;
mod smoothing;

pub use groups::{Address, Groups};
pub use keys::{NodeKeys, Vocabulary};
pub use links::Links;
pub use sibling_links::{Edge, EdgeList, Edges, MAX_PAIRED_ARITY, SiblingLinks, Siblings};
pub use skeletons::Terminals;
pub use smoothing::{Guests, Smoothing};

use self::nodes::Nodes;
use self::skeletons::{Skeleton, Skeletons};
use super::ids::{Key, Member, NodeId, Outline, TreeId};
use super::properties::{ChildPairs, Properties};
use crate::lists::Lists;
use crate::tree::Tree;

/// How a corpus is to be built.
#[derive(Clone, Copy)]
pub struct CorpusPlan {
    /// How many similarities of words it may keep.
    pub max_similarities: usize,
    /// Keys that occur at most this often are cut.
    pub max_rare_count: u32,
    pub child_pairs: ChildPairs,
    /// Nodes with more children get no links.
    pub max_linked_arity: usize,
    /// So many members with one production are linked as a run.
    pub min_run: usize,
}

/// A member of a group, found in a tree.
#[derive(Clone, Copy, Default)]
pub struct Occurrence {
    pub member: Member,
    pub tree: TreeId,
}

/// A node with a rare key. It has all that most queries ask of it, which spares a trip to memory.
#[derive(Clone, Copy, Default)]
pub struct CutNode {
    pub node: NodeId,
    pub tree: TreeId,
    pub parent_key: Option<Key>,
    pub outline: Outline,
}

pub struct Corpus {
    pub vocabulary: Vocabulary,
    pub nodes: Nodes,
    /// Their members are the distinct skeletons. The group of a cut key is empty.
    pub groups: Groups,
    pub links: Links,
    pub smoothing: Option<Smoothing>,
    /// Those that occur more than once. Children come before their parents.
    pub recurring: Vec<Skeleton>,
    /// Both by key. A key has only one of the two.
    occurrences: Lists<Occurrence>,
    cut_nodes: Lists<CutNode>,
    /// By key. The groups tell this too, but a byte per key stays in the cache.
    is_cut: Vec<bool>,
}

impl Corpus {
    pub fn new(properties: &Properties, plan: CorpusPlan, trees: &[Tree]) -> Self {
        let node_count: usize = trees.iter().map(Tree::node_count).sum();
        let mut vocabulary = Vocabulary::with_capacity(node_count / 10);
        let (mut nodes, words) = Nodes::new(properties, trees, node_count, &mut vocabulary);
        let key_count = vocabulary.key_count(properties);
        let skeletons = Skeletons::new(&nodes, &words.labels, key_count, plan.max_rare_count);

        let examples = skeletons.all.iter().map(|skeleton| skeleton.node);
        let keys = Vec::from_iter(examples.clone().map(|node| nodes[node].address.key));
        let words =
            Vec::from_iter(examples.filter_map(|node| words.words.get(node.index()).copied()));
        let children_of = |skeleton| skeletons.children(skeleton);
        let size_of = |skeleton: usize| nodes[skeletons.all[skeleton].node].size as usize;
        let (groups, addresses) = Groups::new(
            key_count,
            &keys,
            children_of,
            size_of,
            plan.max_linked_arity,
        );
        for (node, &skeleton) in skeletons.of_node.iter().enumerate() {
            nodes[NodeId::new(node)].address.member = addresses[skeleton.index()].member;
        }
        let mut recurring = skeletons.all;
        recurring.retain(|skeleton| skeleton.count > 1);
        recurring.shrink_to_fit();
        let is_cut = Vec::from_iter(groups.keys().map(|key| groups.all(key).is_empty()));
        let (occurrences, cut_nodes) = list_by_key(&nodes, &is_cut);
        Self {
            occurrences,
            cut_nodes,
            is_cut,
            links: Links::new(&groups, plan),
            smoothing: Smoothing::new(&groups, &words, plan.max_similarities),
            recurring,
            nodes,
            vocabulary,
            groups,
        }
    }

    #[inline(always)]
    pub fn is_cut(&self, key: Key) -> bool {
        self.is_cut[key.index()]
    }

    /// Where the members of a group occur. The key must not be cut.
    #[inline(always)]
    pub fn occurrences(&self, key: Key) -> &[Occurrence] {
        &self.occurrences[key.index()]
    }

    /// The nodes that have a cut key, in order.
    #[inline(always)]
    pub fn cut_nodes(&self, key: Key) -> &[CutNode] {
        &self.cut_nodes[key.index()]
    }
}

fn list_by_key(nodes: &Nodes, is_cut: &[bool]) -> (Lists<Occurrence>, Lists<CutNode>) {
    let keyed = (0..nodes.tree_count()).map(TreeId::new).flat_map(|tree| {
        let root = nodes.root(tree);
        let numbered = (root.0..).map(NodeId).zip(nodes.subtree(root));
        numbered.filter_map(move |(id, node)| Some((node.address.key?.index(), id, tree)))
    });
    let occurrences = keyed
        .clone()
        .filter(|&(key, ..)| !is_cut[key])
        .map(|(key, node, tree)| {
            let member = nodes[node].address.member;
            (key, Occurrence { member, tree })
        });
    let cut_nodes = keyed
        .filter(|&(key, ..)| is_cut[key])
        .map(|(key, node, tree)| {
            let (parent_key, outline) = (nodes.parent_key(node), nodes.outline(node));
            (
                key,
                CutNode {
                    node,
                    tree,
                    parent_key,
                    outline,
                },
            )
        });
    (
        Lists::bucket(is_cut.len(), occurrences),
        Lists::bucket(is_cut.len(), cut_nodes),
    )
}
