//! Nodes arranged in groups by key. A Δ vector has one entry per member of a group.
//!
//! The groups lie end to end, so each member also has a *flat index* that runs through them all.

use std::ops::Range;

use crate::kernel::tree::ids::{Key, Member, Outline};
use crate::lists::Lists;
use crate::tree::Tree;

/// Where a node's Δ is found: which group, and which entry of that group's vectors.
#[derive(Clone, Copy, Default, Eq, Hash, PartialEq)]
pub struct Address {
    pub key: Option<Key>,
    pub member: Member,
}

/// A group has three sections: its leaves, the members that have links, and the others.
const SECTIONS: usize = 3;

pub struct Groups {
    /// The numbers that the nodes came with, by key and section.
    nodes: Lists<u32>,
    /// Both by flat index.
    children: Lists<Address>,
    is_preterminal: Vec<bool>,
}

impl Groups {
    /// Groups the nodes `0..keys.len()`, and also returns the address of each. Those with up to
    /// `max_linked_arity` children are set apart to get links.
    pub fn new<C: Iterator<Item = usize>>(
        key_count: usize,
        keys: &[Option<Key>],
        children_of: impl Fn(usize) -> C + Copy,
        size_of: impl Fn(usize) -> usize,
        max_linked_arity: usize,
    ) -> (Self, Vec<Address>) {
        let entries = keys.iter().enumerate().filter_map(|(node, &key)| {
            let first_section = key?.index() * SECTIONS;
            let arity = children_of(node).take(max_linked_arity + 1).count();
            let section = usize::from(arity > 0) + usize::from(arity > max_linked_arity);
            Some((first_section + section, node as u32))
        });
        let mut nodes = Lists::bucket(key_count * SECTIONS, entries);
        // Members with one production come side by side, so that their links form runs.
        let hash_of_production = |&node: &u32| {
            let codes = children_of(node as usize).map(|child| Key::code(keys[child]));
            codes.fold(1, |hash: u32, code| {
                hash.wrapping_mul(0x9E37_79B1).wrapping_add(code)
            })
        };
        for key in 0..key_count {
            nodes
                .get_mut(key * SECTIONS + 1)
                .sort_by_cached_key(hash_of_production);
        }

        let member = Member::default();
        let mut addresses = Vec::from_iter(keys.iter().map(|&key| Address { key, member }));
        for (flat_index, &node) in nodes.items().iter().enumerate() {
            let address = &mut addresses[node as usize];
            let first = address.key.map_or(0, Key::index) * SECTIONS;
            address.member = Member::new(flat_index - nodes.span(first..first).start);
        }
        let mut children = Lists::with_capacity(nodes.items().len(), keys.len());
        for &node in nodes.items() {
            children.push(children_of(node as usize).map(|child| addresses[child]));
        }
        let sizes = nodes.items().iter().map(|&node| size_of(node as usize));
        let groups = Self {
            is_preterminal: sizes.map(|size| size == 2).collect(),
            nodes,
            children,
        };
        (groups, addresses)
    }

    /// The nodes of one tree, without links.
    pub fn of_tree(tree: &Tree, keys: &[Option<Key>], key_count: usize) -> Self {
        let (children_of, size_of) = (|node| tree.children(node), |node| tree.size(node));
        Self::new(key_count, keys, children_of, size_of, 0).0
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = Key> + use<> {
        (0..self.nodes.len() / SECTIONS).map(Key::new)
    }

    /// In all groups together.
    pub fn member_count(&self) -> usize {
        self.children.len()
    }

    /// The flat indices of a group's members.
    #[inline]
    pub fn all(&self, key: Key) -> Range<usize> {
        self.sections(key, 0..SECTIONS)
    }

    #[inline]
    pub fn leaves(&self, key: Key) -> Range<usize> {
        self.sections(key, 0..1)
    }

    #[inline]
    pub fn linked(&self, key: Key) -> Range<usize> {
        self.sections(key, 1..2)
    }

    /// The inner nodes without links, whose children a recurrence must scan.
    #[inline]
    pub fn scanned(&self, key: Key) -> Range<usize> {
        self.sections(key, 2..3)
    }

    #[inline]
    fn sections(&self, key: Key, sections: Range<usize>) -> Range<usize> {
        let first = key.index() * SECTIONS;
        self.nodes
            .span(first + sections.start..first + sections.end)
    }

    #[inline]
    pub fn flat_index(&self, key: Key, member: Member) -> usize {
        self.all(key).start + member.index()
    }

    /// The numbers that a group's members came with.
    pub fn nodes(&self, key: Key) -> &[u32] {
        &self.nodes.items()[self.all(key)]
    }

    #[inline]
    pub fn children(&self, flat_index: usize) -> &[Address] {
        &self.children[flat_index]
    }

    pub fn outline(&self, flat_index: usize) -> Outline {
        Outline::new(
            self.children[flat_index].len(),
            self.is_preterminal[flat_index],
        )
    }

    /// Of a run of members together.
    #[inline]
    pub fn child_count(&self, flat_indices: Range<usize>) -> usize {
        self.children.span(flat_indices).len()
    }
}
