//! What a rule declares about itself. The engine reads this, and never asks which rule it has.

use super::ids::Label;
use crate::kernel::words::Lexicon;
use crate::tree::Tree;
use crate::{Error, Result};

/// There are no defaults: a new rule must say each of these.
#[derive(Clone, Copy)]
pub struct Properties<'a> {
    pub key: KeyKind<'a>,
    pub leaves: Leaves,
    /// Whether the index may cut rare keys out of the corpus, and correct for them afterwards.
    /// It is exact for any key without word similarity, and pays unless most keys are rare.
    pub skeletons: bool,
    /// Whether the index may compute the Δ vectors of frequent subtrees ahead of the queries.
    /// It is exact for any key without word similarity.
    pub memo: bool,
    /// `Some(f)` promises that a node `a` whose one child `c` is no leaf has, with any node `b` of
    /// its key, `Δ(a, b) = (that Δ if no children match) + f · Σ_j Δ(c, child j of b)`.
    /// It speeds up treebanks, whose trees all begin with one `ROOT`. `None` is always exact.
    pub linear_root: Option<f64>,
    /// How to list the kernel's fragments for an explanation. `None` if they cannot be listed.
    pub fragments: Option<FragmentWeights>,
}

/// What two nodes must have in common for their Δ not to be 0.
#[derive(Clone, Copy)]
pub enum KeyKind<'a> {
    Label,
    /// The label, and the children's labels in order.
    Production,
    /// The whole subtree, down to its leaves.
    Subtree,
    /// The label, and whatever the rule adds to it.
    Custom(&'a dyn CustomKey),
    /// As `Label`, but two words of one class match, and Δ is multiplied by their similarity.
    SimilarLabel(&'a Lexicon),
    /// As `Production`, with the same leniency for a word that is a node's only child.
    SimilarProduction(&'a Lexicon),
}

pub trait CustomKey {
    /// Appends to `key` what `node` must share with another node, besides its label. Returns false
    /// if it matches nothing. `labels` holds the label of each node of the tree.
    fn extend_key(&self, tree: &Tree, labels: &[Label], node: usize, key: &mut Vec<u32>) -> bool;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Leaves {
    /// Δ is 0 wherever a leaf takes part.
    Ignored,
    /// Leaves are nodes like any other, without children.
    Counted,
    /// Two equal leaves add their Δ to the kernel, but their parents see it as 0.
    /// The key must be `Production` or `Subtree`, under which a leaf matches only leaves.
    CountedAlone,
}

/// Which pairs of children a recurrence compares. It decides the links, and the cost of a pair.
#[derive(Clone, Copy, PartialEq)]
pub enum ChildPairs {
    None,
    /// The first with the first, the second with the second, and so on.
    SamePosition,
    /// Those of any two subsequences of up to `max_length` children.
    Subsequences {
        max_length: Option<usize>,
    },
    /// Any with any.
    All,
}

/// A fragment's value in a tree is a product of these factors, so that the kernel is the dot
/// product of the two trees' values. A factor that Δ has once for a *pair* of nodes is thus given
/// as its square root. `docs/adding-a-kernel.md` has a worked example.
#[derive(Clone, Copy)]
pub struct FragmentWeights {
    pub growth: Growth,
    /// For each node of the fragment that has a key.
    pub per_node: f64,
    /// For each child that is skipped between two that the fragment keeps.
    pub per_gap: f64,
    /// For each of those nodes of which the fragment takes no child further.
    pub per_end: f64,
    /// Further, if that node is a leaf of the tree.
    pub per_leaf: f64,
}

/// What a fragment keeps of the children of its nodes.
#[derive(Clone, Copy, PartialEq)]
pub enum Growth {
    /// Everything, down to the leaves.
    WholeSubtree,
    /// All of a node's children, or none.
    WholeProduction,
    /// Any subsequence of them.
    AnyChildren { max_children: usize },
}

impl<'a> Properties<'a> {
    pub fn lexicon(&self) -> Option<&'a Lexicon> {
        match self.key {
            KeyKind::SimilarLabel(lexicon) | KeyKind::SimilarProduction(lexicon) => Some(lexicon),
            KeyKind::Label | KeyKind::Production | KeyKind::Subtree | KeyKind::Custom(_) => None,
        }
    }

    /// Whether a parent's Δ reads that of this child.
    #[inline(always)]
    pub fn feeds_parent(&self, is_leaf: bool) -> bool {
        !is_leaf || self.leaves == Leaves::Counted
    }

    /// Refuses the combinations that the engine would compute wrongly.
    pub fn check(&self) -> Result<()> {
        let has_shortcuts = self.skeletons || self.memo || self.linear_root.is_some();
        if has_shortcuts && self.lexicon().is_some() {
            return Err(Error::invalid(
                "a rule with word similarity can have no skeletons, memo or linear root",
            ));
        }
        let keeps_leaves_apart = matches!(self.key, KeyKind::Production | KeyKind::Subtree);
        if self.leaves == Leaves::CountedAlone && !keeps_leaves_apart {
            return Err(Error::invalid(
                "Leaves::CountedAlone needs KeyKind::Production or KeyKind::Subtree",
            ));
        }
        Ok(())
    }
}

impl FragmentWeights {
    /// Fragments whose gaps and ends cost nothing.
    pub fn per_node(growth: Growth, per_node: f64) -> Self {
        Self {
            growth,
            per_node,
            per_gap: 1.0,
            per_end: 1.0,
            per_leaf: 1.0,
        }
    }
}
