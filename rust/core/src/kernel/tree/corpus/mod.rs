//! Many trees, arranged so that one query can be compared with all of them at once.
//!
//! `nodes` lists the nodes with their `keys`. `skeletons` finds the distinct ones, `groups` sorts
//! those by key, and `links` leads from children to parents. The occurrences here lead back from
//! each member of a group to the trees that have it.

mod groups;
mod keys;
mod links;
mod nodes;
mod skeletons;
mod smoothing;

pub use groups::{Address, Groups};
pub use keys::{NodeKeys, Vocabulary};
pub use links::{Edge, EdgeList, Links, MAX_PAIRED_ARITY, Siblings};
pub use skeletons::Terminals;
pub use smoothing::{Guests, Smoothing};

use self::nodes::{ABOVE_ROOTS, Nodes};
use self::skeletons::{Skeleton, SkeletonId, Skeletons};
use super::ids::{Key, Member, NodeId, TreeId};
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
}

/// A member of a group, found in a tree.
#[derive(Clone, Copy, Default)]
pub struct Occurrence {
    pub member: Member,
    pub tree: TreeId,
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
    /// By key. A cut key has no members, so there `member` holds the node's id.
    occurrences: Lists<Occurrence>,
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
        let (groups, addresses) = Groups::new(key_count, &keys, children_of, plan.max_linked_arity);
        for (node, &skeleton) in skeletons.of_node.iter().enumerate() {
            nodes[NodeId::new(node)].address.member = match skeleton {
                SkeletonId::CUT => Member::new(node),
                _ => addresses[skeleton.index()].member,
            };
        }
        let mut recurring = skeletons.all;
        recurring.retain(|skeleton| skeleton.count > 1);
        Self {
            occurrences: list_occurrences(&nodes, key_count),
            is_cut: groups
                .keys()
                .map(|key| groups.all(key).is_empty())
                .collect(),
            links: Links::new(&groups, plan.child_pairs),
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

    /// The nodes that have a cut key, in order, each with its tree.
    #[inline(always)]
    pub fn cut_nodes(&self, key: Key) -> impl Iterator<Item = (NodeId, TreeId)> + '_ {
        let occurrences = self.occurrences[key.index()].iter();
        occurrences.map(|found| (NodeId(found.member.0), found.tree))
    }
}

fn list_occurrences(nodes: &Nodes, key_count: usize) -> Lists<Occurrence> {
    let with_trees = nodes.all()[1..].iter().scan(0, |roots, node| {
        *roots += usize::from(node.parent == ABOVE_ROOTS);
        Some((node.address, TreeId::new(*roots - 1)))
    });
    let entries = with_trees.filter_map(|(address, tree)| {
        let member = address.member;
        Some((address.key?.index(), Occurrence { member, tree }))
    });
    Lists::bucket(key_count, entries)
}
