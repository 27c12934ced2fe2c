//! Nodes arranged in groups by key. A Δ vector has one entry per node of a group.

use std::ops::Range;

use super::keys::NO_KEY;
use crate::lists::Lists;

/// Where a node is: its group, and its place there.
#[derive(Clone, Copy, Default, Eq, Hash, PartialEq)]
pub struct Address {
    pub key: u32,
    pub place: u32,
}

/// Within a group come leaves, then the nodes that `Links` indexes, then those left to scan.
const TIERS: usize = 3;

pub struct Groups {
    /// The nodes' original numbers, by key and tier.
    members: Lists<u32>,
    /// In the order of `members`.
    children: Lists<Address>,
}

impl Groups {
    /// Nodes with up to `max_linked_arity` children are left for `Links` to index.
    /// Also returns every node's address.
    pub fn new<C: Iterator<Item = usize>>(
        key_count: usize,
        keys: &[u32],
        children_of: impl Fn(usize) -> C + Copy,
        max_linked_arity: usize,
    ) -> (Self, Vec<Address>) {
        let keyed = (0..keys.len()).filter(|&node| keys[node] != NO_KEY);
        let entries = keyed.map(|node| {
            let arity = children_of(node).take(max_linked_arity + 1).count();
            let tier = usize::from(arity > 0) + usize::from(arity > max_linked_arity);
            (keys[node] as usize * TIERS + tier, node as u32)
        });
        let members = Lists::bucket(key_count * TIERS, entries);

        let mut addresses: Vec<_> = keys.iter().map(|&key| Address { key, place: 0 }).collect();
        for (index, &node) in members.items().iter().enumerate() {
            let address = &mut addresses[node as usize];
            let first = address.key as usize * TIERS;
            address.place = (index - members.span(first..first).start) as u32;
        }
        let mut children = Lists::with_capacity(members.items().len(), keys.len());
        for &node in members.items() {
            children.push(children_of(node as usize).map(|child| addresses[child]));
        }
        (Self { members, children }, addresses)
    }

    pub fn key_count(&self) -> usize {
        self.members.len() / TIERS
    }

    pub fn node_count(&self) -> usize {
        self.children.len()
    }

    /// A group's nodes, in the numbering that runs through all groups.
    #[inline]
    pub fn all(&self, key: u32) -> Range<usize> {
        self.tiers(key, 0..TIERS)
    }

    /// The original numbers of a group's nodes.
    pub fn members(&self, key: u32) -> &[u32] {
        &self.members.items()[self.all(key)]
    }

    #[inline]
    pub fn leaves(&self, key: u32) -> Range<usize> {
        self.tiers(key, 0..1)
    }

    #[inline]
    pub fn linked(&self, key: u32) -> Range<usize> {
        self.tiers(key, 1..2)
    }

    #[inline]
    pub fn scanned(&self, key: u32) -> Range<usize> {
        self.tiers(key, 2..3)
    }

    #[inline]
    fn tiers(&self, key: u32, tiers: Range<usize>) -> Range<usize> {
        let first = key as usize * TIERS;
        self.members.span(first + tiers.start..first + tiers.end)
    }

    #[inline]
    pub fn children(&self, node: usize) -> &[Address] {
        &self.children[node]
    }

    #[inline]
    pub fn child_count(&self, nodes: Range<usize>) -> usize {
        self.children.span(nodes).len()
    }
}
