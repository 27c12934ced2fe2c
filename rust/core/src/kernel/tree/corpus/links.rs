//! An inverted index from a query's child to the few entries of its parent's vector that it changes.
//!
//! For a query `(NP (D a) ...)`, it lists the members of the NP group that have a D child. So a
//! recurrence is a flat loop over such a list, without branches, whatever the productions are.

use super::CorpusPlan;
use super::groups::Groups;
use super::sibling_links::{Edge, SiblingLinks};
use crate::kernel::tree::ids::{Key, Member};
use crate::kernel::tree::properties::ChildPairs;
use crate::lists::{Postings, PostingsBuilder};

/// A rule needs one of the two kinds, and the other stays empty.
pub struct Links {
    /// By the parent's key, the child's position and its key.
    by_position: Postings<(Key, u32, Key), Edge>,
    pub anywhere: SiblingLinks,
}

impl Links {
    /// Links the members that `groups` has set apart for it.
    pub fn new(groups: &Groups, plan: CorpusPlan) -> Self {
        let (mut edges, mut anywhere) = (PostingsBuilder::default(), SiblingLinks::default());
        if plan.child_pairs == ChildPairs::SamePosition {
            for key in groups.keys() {
                for flat_index in groups.linked(key) {
                    let parent = Member::new(flat_index - groups.all(key).start);
                    for (position, child) in (0..).zip(groups.children(flat_index)) {
                        let Some(child_key) = child.key else { continue };
                        edges.push(
                            (key, position, child_key),
                            Edge {
                                parent,
                                child: child.member,
                            },
                        );
                    }
                }
            }
        } else {
            anywhere = SiblingLinks::new(groups, plan.min_run);
        }
        Self {
            by_position: edges.finish(),
            anywhere,
        }
    }

    #[inline(always)]
    pub fn edges_at(&self, parent: Key, position: usize, child: Key) -> Option<&[Edge]> {
        let (_, edges) = self.by_position.get((parent, position as u32, child))?;
        Some(edges)
    }
}
