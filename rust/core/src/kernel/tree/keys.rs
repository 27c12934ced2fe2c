//! What two nodes must have in common for their Δ not to be 0: the whole subtree, the
//! production or the label, as the rule has it.

use super::Rule;
use crate::interner::Interner;
use crate::tree::Tree;

/// The key of a node that matches nothing.
pub const NO_KEY: u32 = u32::MAX;

/// Belongs to one corpus, so that queries with unseen labels leave nothing behind.
#[derive(Default)]
pub struct Vocabulary {
    labels: Interner<u8>,
    signatures: Interner<u32>,
}

/// A mutable vocabulary learns what it has not seen; a shared one answers `NO_KEY`.
pub trait Lookup {
    fn label(&mut self, label: &str) -> u32;
    fn signature(&mut self, signature: &[u32]) -> u32;
}

impl Lookup for &mut Vocabulary {
    #[inline(always)]
    fn label(&mut self, label: &str) -> u32 {
        self.labels.intern(label.as_bytes())
    }

    #[inline(always)]
    fn signature(&mut self, signature: &[u32]) -> u32 {
        self.signatures.intern(signature)
    }
}

impl Lookup for &Vocabulary {
    #[inline(always)]
    fn label(&mut self, label: &str) -> u32 {
        self.labels.get(label.as_bytes()).unwrap_or(NO_KEY)
    }

    #[inline(always)]
    fn signature(&mut self, signature: &[u32]) -> u32 {
        self.signatures.get(signature).unwrap_or(NO_KEY)
    }
}

impl Vocabulary {
    pub fn clear(&mut self) {
        self.labels.clear();
        self.signatures.clear();
    }

    /// All keys handed out so far are below this.
    pub fn key_count(&self, rule: &Rule) -> usize {
        match rule {
            Rule::Partial(_) => self.labels.len(),
            _ => self.signatures.len(),
        }
    }
}

/// The label ids and keys of one tree's nodes. Reusable.
#[derive(Default)]
pub struct NodeKeys {
    pub labels: Vec<u32>,
    pub keys: Vec<u32>,
    signature: Vec<u32>,
}

impl NodeKeys {
    pub fn assign(&mut self, rule: &Rule, tree: &Tree, mut lookup: impl Lookup) {
        let Self {
            labels,
            keys,
            signature,
        } = self;
        labels.clear();
        labels.extend(tree.preorder().map(|(label, _)| lookup.label(label)));
        keys.clone_from(labels);
        if let Rule::Partial(_) = rule {
            return;
        }
        let counts_leaves = rule.counts_leaves();
        for node in (0..tree.node_count()).rev() {
            if tree.is_leaf(node) && !counts_leaves {
                keys[node] = NO_KEY;
                continue;
            }
            signature.clear();
            signature.push(labels[node]);
            for child in tree.children(node) {
                signature.push(labels[child]);
                if let Rule::Subtree { .. } = rule {
                    signature.push(keys[child]);
                    signature.push(u32::from(tree.is_leaf(child)));
                }
            }
            keys[node] = lookup.signature(signature);
        }
    }
}
