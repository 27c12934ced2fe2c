//! A tree without its text: each label and key is a 64-bit hash, so that no vocabulary is needed.

use crate::kernel::tree::properties::Growth;
use crate::tree::{Tree, is_special};

/// Each has a byte that UTF-8 lacks, so no label cancels it.
const SEEDS: [u64; 2] = [0xFF51_AFD7_ED55_8CCD, 0xC4CE_B9FE_1A85_EC53];

#[inline(always)]
pub fn mix(first: u64, second: u64) -> u64 {
    let product = u128::from(first ^ SEEDS[0]) * u128::from(second ^ SEEDS[1]);
    product as u64 ^ (product >> 64) as u64
}

/// Of the first `length` bytes, which 16 more must follow. A label is hashed as brackets spell it,
/// so the scanner need not take its escapes out.
#[inline(always)]
pub fn label_hash(bytes: &[u8], length: usize) -> u64 {
    const KEPT: [[u64; 2]; 17] = {
        let (mut kept, mut length) = ([[0; 2]; 17], 1);
        while length <= 16 {
            let mask = u128::MAX >> (128 - 8 * length);
            kept[length] = [mask as u64, (mask >> 64) as u64];
            length += 1;
        }
        kept
    };
    let piece = |start: usize| {
        let (words, length) = (
            bytes[start..start + 16].as_chunks().0,
            16.min(length - start),
        );
        let word = |at: usize| u64::from_le_bytes(words[at]) & KEPT[length][at];
        mix(word(0), word(1)).wrapping_add(length as u64)
    };
    let (mut hash, mut start) = (piece(0), 16);
    while start < length {
        // Inverted, so that a long label is not the production of its pieces.
        (hash, start) = (mix(!hash, piece(start)), start + 16);
    }
    hash
}

#[derive(Clone, Copy, Default)]
pub struct Node {
    pub label: u64,
    pub key: u64,
    pub parent: u32,
    pub arity: u32,
    pub siblings_after: u32,
    /// How many nodes are below it.
    pub descendants: u32,
}

impl Node {
    #[inline(always)]
    pub fn new(label: u64, parent: u32) -> Self {
        Self {
            label,
            key: label,
            parent,
            ..Self::default()
        }
    }
}

#[derive(Default)]
pub struct FlatTree {
    /// In preorder from 1. Node 0 stands above the root, so that every node has a parent.
    pub nodes: Vec<Node>,
    /// The nodes at which fragments begin, in reverse preorder: children before parents.
    pub keyed: Vec<u32>,
    spelled: Vec<u8>,
}

impl FlatTree {
    /// Takes the labels and parents, which [`Self::link`] must follow.
    pub fn copy(&mut self, tree: &Tree) {
        self.nodes.clear();
        self.nodes.push(Node::default());
        for (label, _) in tree.preorder_bytes() {
            self.spelled.clear();
            for &byte in label {
                if is_special(byte) && byte != b'\\' {
                    self.spelled.push(b'\\');
                }
                self.spelled.push(byte);
            }
            let length = self.spelled.len();
            self.spelled.extend_from_slice(&[0; 16]);
            self.nodes
                .push(Node::new(label_hash(&self.spelled, length), 0));
        }
        for parent in 0..tree.node_count() {
            for child in tree.children(parent) {
                self.nodes[child + 1].parent = parent as u32 + 1;
            }
        }
    }

    /// Each node hands itself to its parent, since a loop over children would be mispredicted.
    #[inline(always)]
    pub fn link(&mut self, growth: Growth, counts_leaves: bool) {
        self.keyed.resize(self.nodes.len(), 0);
        let (nodes, keyed, mut count) = (&mut self.nodes[..], &mut self.keyed[..], 0);
        for index in (1..nodes.len()).rev() {
            let node = nodes[index];
            let parent = &mut nodes[node.parent as usize];
            parent.key = match growth {
                Growth::WholeSubtree => mix(parent.key, node.key),
                Growth::WholeProduction => mix(parent.key, node.label),
                Growth::AnyChildren { .. } => parent.key,
            };
            let siblings_after = parent.arity;
            parent.arity += 1;
            parent.descendants += node.descendants + 1;
            nodes[index].siblings_after = siblings_after;
            keyed[count] = index as u32;
            count += usize::from(counts_leaves | (node.arity > 0));
        }
        self.keyed.truncate(count);
    }

    #[inline(always)]
    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let (mut next, last) = (node + 1, node + self.nodes[node].descendants as usize);
        std::iter::from_fn(move || {
            let child = (next <= last).then_some(next)?;
            next += self.nodes[child].descendants as usize + 1;
            Some(child)
        })
    }
}
