//! Gives each node of a tree its key.
//!
//! A key that is more than a label is spelled as a *signature*, a list of numbers such as
//! `[NP, D, N]` for a production. The vocabulary numbers the distinct signatures.

use crate::interner::Interner;
use crate::kernel::tree::ids::{Key, Label};
use crate::kernel::tree::properties::{KeyKind, Leaves, Properties};
use crate::kernel::words::Lexicon;
use crate::tree::Tree;

/// Each corpus has its own, so that queries with unseen labels leave nothing behind.
#[derive(Default)]
pub struct Vocabulary {
    labels: Interner<u8>,
    signatures: Interner<u32>,
}

/// A mutable vocabulary learns what it has not seen. A shared one only looks things up.
pub trait Lookup {
    fn label(&mut self, label: &[u8]) -> Label;
    fn key(&mut self, signature: &[u32]) -> Option<Key>;
}

impl Lookup for &mut Vocabulary {
    #[inline(always)]
    fn label(&mut self, label: &[u8]) -> Label {
        Label(self.labels.intern(label))
    }

    #[inline(always)]
    fn key(&mut self, signature: &[u32]) -> Option<Key> {
        Some(Key::new(self.signatures.intern(signature) as usize))
    }
}

impl Lookup for &Vocabulary {
    #[inline(always)]
    fn label(&mut self, label: &[u8]) -> Label {
        self.labels.get(label).map_or(Label::UNSEEN, Label)
    }

    #[inline(always)]
    fn key(&mut self, signature: &[u32]) -> Option<Key> {
        self.signatures
            .get(signature)
            .map(|id| Key::new(id as usize))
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

    /// How many keys it has handed out.
    pub fn key_count(&self, properties: &Properties) -> usize {
        match properties.key {
            KeyKind::Label | KeyKind::SimilarLabel(_) => self.labels.len(),
            KeyKind::Production
            | KeyKind::SimilarProduction(_)
            | KeyKind::Subtree
            | KeyKind::Custom(_) => self.signatures.len(),
        }
    }
}

/// The word in a key that stands for a whole class of words. It decides the similarity σ.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub struct KeyWord {
    pub label: Label,
    /// Its row in the table of words. None if the node matches only its own label.
    pub row: Option<u32>,
}

/// The labels and keys of one tree, by node. It keeps its buffers from one tree to the next.
#[derive(Default)]
pub struct NodeKeys {
    pub labels: Vec<Label>,
    pub keys: Vec<Option<Key>>,
    /// Empty if the rule has no word similarity.
    pub words: Vec<Option<KeyWord>>,
    signature: Vec<u32>,
}

impl NodeKeys {
    pub fn assign(&mut self, properties: &Properties, tree: &Tree, mut lookup: impl Lookup) {
        let lookup = &mut lookup;
        self.labels.clear();
        self.labels
            .extend(tree.preorder_bytes().map(|(label, _)| lookup.label(label)));
        self.keys.clear();
        self.keys.resize(tree.node_count(), None);
        self.words.clear();
        // From the last node to the first, so that children have their keys before their parents.
        let min_size = if properties.leaves == Leaves::Ignored {
            2
        } else {
            1
        };
        let sizes = tree
            .preorder_bytes()
            .map(|(_, size)| size)
            .enumerate()
            .rev();
        let keyed = sizes.filter(|&(_, size)| size >= min_size);
        match properties.key {
            KeyKind::Label | KeyKind::SimilarLabel(_) => {
                keyed.for_each(|(node, _)| self.keys[node] = label_key(self.labels[node]));
            }
            KeyKind::Production | KeyKind::SimilarProduction(_) => {
                for (node, size) in keyed {
                    self.keys[node] = self.production_key(tree, node, size, lookup);
                }
            }
            KeyKind::Subtree => {
                for (node, _) in keyed {
                    self.keys[node] = self.subtree_key(tree, node, lookup);
                }
            }
            KeyKind::Custom(custom) => {
                for (node, _) in keyed {
                    self.start_signature(node);
                    if custom.extend_key(tree, &self.labels, node, &mut self.signature) {
                        self.keys[node] = lookup.key(&self.signature);
                    }
                }
            }
        }
        if let KeyKind::SimilarLabel(lexicon) = properties.key {
            self.key_words_by_class(lexicon, tree, min_size, lookup);
        }
        if let KeyKind::SimilarProduction(lexicon) = properties.key {
            self.key_only_children_by_class(lexicon, tree, lookup);
        }
    }

    #[inline(always)]
    fn start_signature(&mut self, node: usize) {
        self.signature.clear();
        self.signature.push(self.labels[node].0);
    }

    #[inline(always)]
    fn production_key(
        &mut self,
        tree: &Tree,
        node: usize,
        size: usize,
        lookup: &mut impl Lookup,
    ) -> Option<Key> {
        // Most inner nodes are preterminals, whose signatures need no buffer.
        if size == 2 {
            return lookup.key(&[self.labels[node].0, self.labels[node + 1].0]);
        }
        self.start_signature(node);
        for child in tree.children(node) {
            self.signature.push(self.labels[child].0);
        }
        lookup.key(&self.signature)
    }

    #[inline(always)]
    fn subtree_key(&mut self, tree: &Tree, node: usize, lookup: &mut impl Lookup) -> Option<Key> {
        self.start_signature(node);
        for child in tree.children(node) {
            // A leaf may have no key, and neither has an unseen subtree. The flag tells them apart.
            let (key, is_leaf) = (Key::code(self.keys[child]), tree.is_leaf(child));
            self.signature
                .extend([self.labels[child].0, key, u32::from(is_leaf)]);
        }
        lookup.key(&self.signature)
    }

    /// A node whose label is a word gets the key of that word's class.
    fn key_words_by_class(
        &mut self,
        lexicon: &Lexicon,
        tree: &Tree,
        min_size: usize,
        lookup: &mut impl Lookup,
    ) {
        for (node, (label, size)) in tree.preorder_bytes().enumerate() {
            let word = lexicon.word(label).filter(|_| size >= min_size);
            self.words.push(word.map(|word| {
                self.keys[node] = label_key(lookup.label(&word.class));
                KeyWord {
                    label: self.labels[node],
                    row: Some(word.index),
                }
            }));
        }
    }

    /// A node whose only child is a word gets the production with that word's class.
    fn key_only_children_by_class(
        &mut self,
        lexicon: &Lexicon,
        tree: &Tree,
        lookup: &mut impl Lookup,
    ) {
        for node in 0..tree.node_count() {
            let only_child = (tree.children(node).count() == 1).then_some(node + 1);
            self.words.push(only_child.and_then(|child| {
                let word = lexicon.word(tree.label(child).as_bytes())?;
                let class = lookup.label(&word.class);
                self.keys[node] = lookup.key(&[self.labels[node].0, class.0]);
                let row = tree.is_leaf(child).then_some(word.index);
                Some(KeyWord {
                    label: self.labels[child],
                    row,
                })
            }));
        }
    }
}

#[inline(always)]
fn label_key(label: Label) -> Option<Key> {
    (label != Label::UNSEEN).then(|| Key::new(label.index()))
}
