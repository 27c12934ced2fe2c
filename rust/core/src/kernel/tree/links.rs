//! An inverted index from a query child to the few Δ entries that it changes.
//!
//! With it both recurrences are flat loops without branches, whatever the productions look like.

use super::Rule;
use super::groups::Groups;
use super::keys::NO_KEY;
use crate::lists::{Postings, PostingsBuilder};

/// PTK lists every pair of siblings, so it scans wider nodes than this instead.
pub const MAX_PAIRED_ARITY: usize = 16;

/// A parent and one of its children, each as a place in its own group.
#[derive(Clone, Copy, Default)]
pub struct Edge {
    pub parent: u32,
    pub child: u32,
}

/// Two edges of one parent, each as a place in its own list, and the children between them.
#[derive(Clone, Copy, Default)]
pub struct Siblings {
    pub earlier: u32,
    pub later: u32,
    pub gap: u8,
}

/// PTK matches a child in any slot.
pub const ANY_SLOT: u32 = u32::MAX;

pub struct Links {
    /// By parent key, slot and child key.
    pub edges: Postings<(u32, u32, u32), Edge>,
    /// By the ids of the earlier and the later list of edges.
    pub siblings: Postings<(u32, u32), Siblings>,
}

impl Links {
    pub fn max_arity(rule: &Rule) -> usize {
        match rule {
            Rule::Subtree { .. } => 0,
            Rule::Partial(_) => MAX_PAIRED_ARITY,
            _ => crate::tree::MAX_NODES,
        }
    }

    pub fn new(rule: &Rule, groups: &Groups) -> Self {
        let is_partial = matches!(rule, Rule::Partial(_));
        let mut edges = PostingsBuilder::default();
        let mut siblings = PostingsBuilder::default();
        let mut earlier_edges = Vec::new();
        for key in 0..groups.key_count() as u32 {
            let first = groups.all(key).start;
            for node in groups.linked(key) {
                earlier_edges.clear();
                for (slot, child) in groups.children(node).iter().enumerate() {
                    if child.key == NO_KEY {
                        continue;
                    }
                    let edge = Edge {
                        parent: (node - first) as u32,
                        child: child.place,
                    };
                    if !is_partial {
                        edges.push((key, slot as u32, child.key), edge);
                        continue;
                    }
                    let (list, later) = edges.push((key, ANY_SLOT, child.key), edge);
                    for &(earlier_slot, earlier_list, earlier) in &earlier_edges {
                        let pair = Siblings {
                            earlier,
                            later,
                            gap: (slot - earlier_slot - 1) as u8,
                        };
                        siblings.push((earlier_list, list), pair);
                    }
                    earlier_edges.push((slot, list, later));
                }
            }
        }
        Self {
            edges: edges.finish(),
            siblings: siblings.finish(),
        }
    }
}
