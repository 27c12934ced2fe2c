//! Immutable labelled trees, stored flat in preorder so that nothing recurses. Labels are in NFC.

mod brackets;
mod composite;
mod dependencies;
mod focus;
mod packed;
mod reader;
mod strip;

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use brackets::Parser;
pub(crate) use brackets::is_special;
pub use composite::Composite;
pub use dependencies::{BadHeads, Cut, Dependencies, Marks, Style, Word};
pub use focus::{Keep, Mark};
pub use packed::Packed;
pub use reader::{Reader, read_skipping_errors};

use crate::text::composed;

pub const MAX_NODES: usize = 200_000;

#[derive(Debug, thiserror::Error)]
pub enum TooLarge {
    #[error("the tree passes the limit of 200,000 nodes")]
    Nodes,
    #[error("the tree's labels pass the limit of 4 GB")]
    Text,
}

impl From<TooLarge> for crate::Error {
    fn from(error: TooLarge) -> Self {
        Self::Invalid(error.to_string())
    }
}

#[derive(Clone, Copy)]
struct Node {
    /// Of the subtree, this node included.
    size: u32,
    label_start: u32,
    label_end: u32,
}

struct Storage {
    nodes: Box<[Node]>,
    text: Box<str>,
}

/// Nodes are numbered in preorder from 0. Subtrees share their parent's storage.
#[derive(Clone)]
pub struct Tree {
    storage: Arc<Storage>,
    root: usize,
}

impl Tree {
    #[inline]
    pub fn node_count(&self) -> usize {
        self.size(0)
    }

    #[inline]
    pub fn size(&self, node: usize) -> usize {
        self.storage.nodes[self.root + node].size as usize
    }

    #[inline]
    pub fn label(&self, node: usize) -> &str {
        let node = self.storage.nodes[self.root + node];
        &self.storage.text[node.label_start as usize..node.label_end as usize]
    }

    #[inline]
    pub fn is_leaf(&self, node: usize) -> bool {
        self.size(node) == 1
    }

    #[inline]
    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> + Clone + '_ {
        let (mut next, end) = (node + 1, node + self.size(node));
        std::iter::from_fn(move || {
            let child = (next < end).then_some(next)?;
            next += self.size(child);
            Some(child)
        })
    }

    pub fn subtree(&self, node: usize) -> Self {
        Self {
            storage: Arc::clone(&self.storage),
            root: self.root + node,
        }
    }

    /// Each node's label and subtree size, in preorder: all there is to a tree.
    pub fn preorder(&self) -> impl Iterator<Item = (&str, usize)> {
        (0..self.node_count()).map(|node| (self.label(node), self.size(node)))
    }

    /// [`Self::preorder`] for inner loops: bytes need no check for the bounds of characters.
    #[inline(always)]
    pub fn preorder_bytes(
        &self,
    ) -> impl DoubleEndedIterator<Item = (&[u8], usize)> + ExactSizeIterator {
        let text = self.storage.text.as_bytes();
        let nodes = &self.storage.nodes[self.root..][..self.node_count()];
        nodes.iter().map(|node| {
            let label = &text[node.label_start as usize..node.label_end as usize];
            (label, node.size as usize)
        })
    }
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        self.preorder().eq(other.preorder())
    }
}

impl Eq for Tree {}

impl Hash for Tree {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.preorder().for_each(|node| node.hash(state));
    }
}

/// Assembles one tree after another, top-down, reusing its buffers.
#[derive(Default)]
pub(crate) struct Builder {
    nodes: Vec<Node>,
    text: String,
    open: Vec<usize>,
}

impl Builder {
    /// Adds a node whose size is known; its descendants must follow.
    #[inline]
    pub fn push(&mut self, label: &str, size: usize) -> Result<(), TooLarge> {
        if self.nodes.len() == MAX_NODES {
            return Err(TooLarge::Nodes);
        }
        let label_start = self.text.len() as u32;
        let label_end = u32::try_from(self.text.len() + label.len()).or(Err(TooLarge::Text))?;
        self.text.push_str(label);
        self.nodes.push(Node {
            size: size as u32,
            label_start,
            label_end,
        });
        Ok(())
    }

    /// Adds a node that takes as descendants all that come before the matching `close`.
    #[inline]
    pub fn open(&mut self, label: &str) -> Result<(), TooLarge> {
        self.open.push(self.nodes.len());
        self.push(label, 1)
    }

    #[inline]
    pub fn close(&mut self) {
        let node = self.open.pop().expect("every close follows an open");
        self.nodes[node].size = (self.nodes.len() - node) as u32;
    }

    fn clear(&mut self) {
        self.nodes.clear();
        self.text.clear();
        self.open.clear();
    }

    /// Label by label, since one that begins with an accent must not join the one before it.
    #[cold]
    fn compose_labels(&mut self) {
        let (mut text, mut nodes) = (String::new(), self.nodes.clone());
        for node in &mut nodes {
            let label = &self.text[node.label_start as usize..node.label_end as usize];
            node.label_start = text.len() as u32;
            text.push_str(&composed(label));
            node.label_end = text.len() as u32;
        }
        // A few characters grow. Labels that would then pass their limit stay as they are.
        if u32::try_from(text.len()).is_ok() {
            (self.text, self.nodes) = (text, nodes);
        }
    }

    pub fn finish(&mut self) -> Tree {
        if matches!(composed(&self.text), Cow::Owned(_)) {
            self.compose_labels();
        }
        let storage = Arc::new(Storage {
            nodes: self.nodes.as_slice().into(),
            text: self.text.as_str().into(),
        });
        self.clear();
        Tree { storage, root: 0 }
    }
}
