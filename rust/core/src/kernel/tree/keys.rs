//! What two nodes must have in common for their Δ not to be 0: the whole subtree, the
//! production or the label, as the rule has it.

use super::Rule;
use super::smoothing::Tag;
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
    fn label(&mut self, label: &[u8]) -> u32;
    fn signature(&mut self, signature: &[u32]) -> u32;
}

impl Lookup for &mut Vocabulary {
    #[inline(always)]
    fn label(&mut self, label: &[u8]) -> u32 {
        self.labels.intern(label)
    }

    #[inline(always)]
    fn signature(&mut self, signature: &[u32]) -> u32 {
        self.signatures.intern(signature)
    }
}

impl Lookup for &Vocabulary {
    #[inline(always)]
    fn label(&mut self, label: &[u8]) -> u32 {
        self.labels.get(label).unwrap_or(NO_KEY)
    }

    #[inline(always)]
    fn signature(&mut self, signature: &[u32]) -> u32 {
        self.signatures.get(signature).unwrap_or(NO_KEY)
    }
}

impl Vocabulary {
    pub fn with_capacity(entries: usize) -> Self {
        Self {
            labels: Interner::with_capacity(entries),
            signatures: Interner::with_capacity(entries),
        }
    }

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
    /// Empty if the rule has no words.
    pub tags: Vec<Option<Tag>>,
    signature: Vec<u32>,
}

impl NodeKeys {
    pub fn assign(&mut self, rule: &Rule, tree: &Tree, mut lookup: impl Lookup) {
        self.labels.clear();
        self.labels
            .extend(tree.preorder_bytes().map(|(label, _)| lookup.label(label)));
        self.keys.clone_from(&self.labels);
        if !matches!(rule, Rule::Partial(_)) {
            let is_production = matches!(rule, Rule::Subset { .. } | Rule::Semantic { .. });
            for (node, (_, size)) in tree.preorder_bytes().enumerate().rev() {
                // Most nodes are words and their tags, whose signatures need no buffer.
                self.keys[node] = match size {
                    1 if !rule.counts_leaves() => NO_KEY,
                    2 if is_production => {
                        lookup.signature(&[self.labels[node], self.labels[node + 1]])
                    }
                    _ if self.write_signature(rule, tree, node) => {
                        lookup.signature(&self.signature)
                    }
                    _ => NO_KEY,
                };
            }
        }
        self.tags.clear();
        if rule.lexicon().is_some() {
            for node in 0..tree.node_count() {
                let tag = self.key_by_word_class(rule, tree, node, &mut lookup);
                self.tags.push(tag);
            }
        }
    }

    /// Returns false if the node matches nothing.
    #[inline(always)]
    fn write_signature(&mut self, rule: &Rule, tree: &Tree, node: usize) -> bool {
        self.signature.clear();
        self.signature.push(self.labels[node]);
        for child in tree.children(node) {
            self.signature.push(self.labels[child]);
            if let Rule::Subtree { .. } = rule {
                self.signature
                    .extend([self.keys[child], u32::from(tree.is_leaf(child))]);
            }
        }
        if let Rule::Shallow { null_label, .. } = rule {
            let is_preterminal = tree.size(node) == 2;
            self.signature.push(u32::from(is_preterminal));
            return !is_preterminal || tree.label(node + 1) != null_label;
        }
        true
    }

    /// In the key, replaces a word by its class: the node's own label under the smoothed kernel,
    /// that of its only child under the semantic one.
    fn key_by_word_class(
        &mut self,
        rule: &Rule,
        tree: &Tree,
        node: usize,
        lookup: &mut impl Lookup,
    ) -> Option<Tag> {
        let is_smoothed = matches!(rule, Rule::Partial(_));
        if !is_smoothed && tree.children(node).count() != 1 {
            return None;
        }
        let bearer = if is_smoothed { node } else { node + 1 };
        let word = rule.lexicon()?.word(tree.label(bearer).as_bytes())?;
        let class = lookup.label(&word.class);
        self.keys[node] = match is_smoothed {
            true => class,
            false => lookup.signature(&[self.labels[node], class]),
        };
        Some(Tag {
            label: self.labels[bearer],
            word: (is_smoothed || tree.is_leaf(bearer)).then_some(word.index),
        })
    }
}
