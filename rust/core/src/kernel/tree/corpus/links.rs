//! An inverted index from a query's child to the few entries of its parent's vector that it changes.
//!
//! For a query `(NP (D a) ...)`, it lists the members of the NP group that have a D child. So a
//! recurrence is a flat loop over such a list, without branches, whatever the productions are.

use super::groups::Groups;
use crate::kernel::tree::ids::{Key, Member};
use crate::kernel::tree::properties::ChildPairs;
use crate::lists::{Postings, PostingsBuilder};

/// The widest node whose pairs of siblings can be listed.
pub const MAX_PAIRED_ARITY: usize = 16;

/// A parent and one of its children, each as a member of its own group.
#[derive(Clone, Copy, Default)]
pub struct Edge {
    pub parent: Member,
    pub child: Member,
}

/// Names one list of edges.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub struct EdgeList(u32);

/// Two edges of one parent, each as an index into its own list.
#[derive(Clone, Copy, Default)]
pub struct Siblings {
    pub earlier: u32,
    pub later: u32,
    /// How many children lie between the two.
    pub gap: u8,
}

/// What the edges of one list have in common.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
struct EdgeKind {
    parent: Key,
    position: u32,
    child: Key,
}

const ANY_POSITION: u32 = u32::MAX;

pub struct Links {
    edges: Postings<EdgeKind, Edge>,
    /// By the earlier and the later list of edges.
    siblings: Postings<(EdgeList, EdgeList), Siblings>,
}

impl Links {
    /// Links the members that `groups` has set apart for it.
    pub fn new(groups: &Groups, child_pairs: ChildPairs) -> Self {
        let (mut edges, mut siblings) = (PostingsBuilder::default(), PostingsBuilder::default());
        let mut earlier_edges = Vec::new();
        for parent_key in groups.keys() {
            let first = groups.all(parent_key).start;
            for parent in groups.linked(parent_key) {
                earlier_edges.clear();
                for (position, child) in (0..).zip(groups.children(parent)) {
                    let Some(child_key) = child.key else { continue };
                    let kind = EdgeKind {
                        parent: parent_key,
                        position,
                        child: child_key,
                    };
                    let edge = Edge {
                        parent: Member::new(parent - first),
                        child: child.member,
                    };
                    if child_pairs == ChildPairs::SamePosition {
                        edges.push(kind, edge);
                        continue;
                    }
                    let (list, later) = edges.push(
                        EdgeKind {
                            position: ANY_POSITION,
                            ..kind
                        },
                        edge,
                    );
                    for &(earlier_position, earlier_list, earlier) in &earlier_edges {
                        let gap = (position - earlier_position - 1) as u8;
                        siblings.push(
                            (earlier_list, EdgeList(list)),
                            Siblings {
                                earlier,
                                later,
                                gap,
                            },
                        );
                    }
                    earlier_edges.push((position, EdgeList(list), later));
                }
            }
        }
        Self {
            edges: edges.finish(),
            siblings: siblings.finish(),
        }
    }

    /// For [`ChildPairs::SamePosition`].
    #[inline(always)]
    pub fn edges_at(&self, parent: Key, position: usize, child: Key) -> Option<&[Edge]> {
        let position = position as u32;
        let (_, edges) = self.edges.get(EdgeKind {
            parent,
            position,
            child,
        })?;
        Some(edges)
    }

    /// For [`ChildPairs::Subsequences`].
    #[inline(always)]
    pub fn edges_anywhere(&self, parent: Key, child: Key) -> Option<(EdgeList, &[Edge])> {
        let position = ANY_POSITION;
        let (list, edges) = self.edges.get(EdgeKind {
            parent,
            position,
            child,
        })?;
        Some((EdgeList(list), edges))
    }

    /// Where an edge of one list has an edge of another to its right, under the same parent.
    #[inline(always)]
    pub fn siblings(&self, earlier: EdgeList, later: EdgeList) -> Option<&[Siblings]> {
        self.siblings.get((earlier, later)).map(|(_, pairs)| pairs)
    }
}
