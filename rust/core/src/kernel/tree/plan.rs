//! Chooses how to compute. Every path gives the same values, so these choices change only time and
//! memory. All their thresholds are in [`Tuning`], where tests can make them tiny.

use std::ops::Range;

use super::corpus::{CorpusPlan, MAX_PAIRED_ARITY};
use super::properties::{ChildPairs, FragmentWeights, Growth, KeyKind, Leaves, Properties};
use crate::kernel::explicit::{MAX_GROWTH, SAFE_DECAYS};
use crate::number::Scaled;
use crate::tree::Tree;

#[derive(Clone, Copy)]
pub struct Tuning {
    /// Trees up to this size may use a rule's direct self-kernel. It compares each production with
    /// all earlier ones, which is quick only in a sentence.
    pub max_direct_nodes: usize,
    /// A pair's value below this may have lost terms to underflow, and is redone in wide floats.
    pub min_f64_value: f64,
    /// A tree whose scale is beyond this, or below its inverse, needs wide floats. Up to here, a
    /// raw value times two scales fits an `f64`.
    pub max_f64_scale: f64,

    /// Larger blocks share more subtrees. This size keeps a thread's vectors within megabytes.
    pub nodes_per_block: usize,
    /// Under `max_length` a wide node needs many numbers. So many count as one more node.
    pub numbers_per_node: usize,

    /// A key is rare if at most one node in so many has it. Cutting more keys shortens every
    /// vector, but makes more exceptions.
    pub nodes_per_rare_key: usize,
    /// Keys that occur at most this often are rare in a corpus of any size.
    pub always_rare_count: u32,
    /// Each query node with a rare key is paired with up to this many nodes, one by one.
    pub max_rare_count: u32,
    /// Nodes with more children get no links for subsequences: those grow with the arity squared.
    pub max_linked_arity: usize,
    /// So many members with one production are linked as a run. Starting one costs a few edges.
    pub min_run: usize,
    /// How many similarities among its own words a block keeps. Each costs a dot product.
    pub max_similarities: usize,

    /// A skeleton that the corpus has fewer times than this is unlikely to come up in a query.
    pub min_memo_count: u32,
    /// An index for rows serves few queries, so its memo takes only the skeletons that occur
    /// once in so many trees.
    pub trees_per_memoised: usize,
    /// The numbers that the memo may hold per node of the corpus, for rows.
    pub memo_size_for_rows: usize,
    /// The same for scores. A model serves many more queries, so it prepares more.
    pub memo_size_for_scores: usize,
    /// No query has asked for the memo yet, so its steps stay in proportion to the corpus's nodes.
    pub memo_steps_per_node: usize,
    /// Wider nodes stay out of the memo: comparing two costs the product of their arities.
    pub max_memo_arity: usize,
    /// A linear root is worth its memory if one tree in so many begins with it.
    pub trees_per_linear_root: usize,

    /// A sweep that would keep more numbers alive gives way to the walk, which needs few.
    pub max_sweep_numbers: usize,
    /// A thread keeps a sweep's buffers up to this size for its next call, since growing them
    /// costs as much as scoring a tree.
    pub max_spare_numbers: usize,

    /// Dense folding costs a weight per node and output. With more outputs, only the weights that
    /// are not 0 are kept.
    pub max_dense_outputs: usize,
    /// If a support tree has more coefficients than this on average, rows take less memory.
    pub max_folded_coefficients: usize,
    /// Up to so many trees a solver always keeps rows, however small its cache.
    pub max_cached_trees: usize,
    /// Past that, it sums rows without making them if its cache would hold a smaller share.
    pub min_cached_share: f64,
    /// A thread sums so many rows at a time. It is fixed, so that threads change no rounding.
    pub rows_per_sum: usize,
    /// Downward paths are written out as features if there are at most so many per node.
    pub max_paths_per_node: usize,
}

/// What an index is asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Rows,
    Scores,
}

/// How one block is to be indexed.
pub struct IndexPlan {
    pub corpus: CorpusPlan,
    pub memo: MemoPlan,
    /// How many trees must begin with a linear root for it to be prepared.
    pub min_linear_root_count: usize,
}

#[derive(Clone, Copy)]
pub struct MemoPlan {
    pub min_count: u32,
    pub max_numbers: usize,
    pub max_steps: usize,
    pub max_arity: usize,
}

impl Tuning {
    pub const DEFAULT: Self = Self {
        max_direct_nodes: 96,
        min_f64_value: 1e-200,
        max_f64_scale: 1e100,
        nodes_per_block: 1 << 18,
        numbers_per_node: 32,
        nodes_per_rare_key: 4096,
        always_rare_count: 2,
        max_rare_count: 256,
        max_linked_arity: MAX_PAIRED_ARITY,
        min_run: 16,
        max_similarities: 1 << 25,
        min_memo_count: 3,
        trees_per_memoised: 100,
        memo_size_for_rows: 2,
        memo_size_for_scores: 8,
        memo_steps_per_node: 1024,
        max_memo_arity: 64,
        trees_per_linear_root: 32,
        max_sweep_numbers: 1 << 23,
        max_spare_numbers: 1 << 19,
        max_dense_outputs: 16,
        max_folded_coefficients: 16,
        max_cached_trees: 16_000,
        min_cached_share: 0.0625,
        rows_per_sum: 256,
        max_paths_per_node: MAX_GROWTH,
    };

    /// Where children match by position, as in SST, vectors are cheap. So what a query pays per
    /// block, per exception and per tree of the corpus weighs more.
    pub fn of(child_pairs: ChildPairs) -> Self {
        match child_pairs {
            ChildPairs::SamePosition => Self {
                nodes_per_block: 1 << 20,
                nodes_per_rare_key: 10_000,
                max_rare_count: 64,
                min_cached_share: 0.25,
                ..Self::DEFAULT
            },
            _ => Self::DEFAULT,
        }
    }

    /// Whether to try the rule's direct self-kernel before the walk.
    pub fn tries_direct(&self, tree: &Tree) -> bool {
        tree.node_count() <= self.max_direct_nodes
    }

    /// Whether a pair's value in `f64` can be trusted, or must be redone in wide floats.
    pub fn trusts(&self, value: f64) -> bool {
        value.is_finite() && value.abs() > self.min_f64_value
    }

    /// Whether a tree with this scale can be swept, or must be walked in wide floats.
    pub fn sweeps(&self, scale: Scaled) -> bool {
        scale.is_within(self.max_f64_scale)
    }

    /// Whether a sweep with so many numbers alive may go on, or must give way to the walk.
    #[inline(always)]
    pub fn sweeps_on(&self, numbers: usize) -> bool {
        numbers <= self.max_sweep_numbers
    }

    /// Whether to fold a model's coefficients into the index, or to score by rows.
    pub fn folds(&self, coefficients: usize, trees: usize) -> bool {
        coefficients <= self.max_folded_coefficients * trees
    }

    pub fn folds_densely(&self, outputs: usize) -> bool {
        outputs <= self.max_dense_outputs
    }

    /// Whether a solver should sum rows without making them, if its cache holds this share of them.
    pub fn sums_rows(&self, trees: usize, cached_share: f64) -> bool {
        trees > self.max_cached_trees && cached_share < self.min_cached_share
    }

    /// Whether to skip the index, and write these trees' downward paths out as features.
    pub fn writes_out(&self, properties: &Properties, trees: &[Tree]) -> bool {
        // A node begins one path to each node of its subtree.
        let paths = trees
            .iter()
            .flat_map(|tree| tree.preorder_bytes().map(|(_, size)| size));
        let nodes = trees.iter().map(Tree::node_count);
        path_weights(properties).is_some()
            && paths.sum::<usize>() <= self.max_paths_per_node * nodes.sum::<usize>()
    }

    /// Cuts a range of trees into blocks, each of which gets its own index.
    /// Trees that need wide floats do not share a block with others.
    pub fn blocks(
        &self,
        child_pairs: ChildPairs,
        trees: &[Tree],
        scales: &[Scaled],
        range: Range<usize>,
    ) -> Vec<Range<usize>> {
        let (mut blocks, mut nodes) = (Vec::<Range<usize>>::new(), 0);
        for tree in range {
            let is_alike = |other: usize| self.sweeps(scales[other]) == self.sweeps(scales[tree]);
            match blocks.last_mut() {
                Some(block) if nodes < self.nodes_per_block && is_alike(block.start) => {
                    block.end += 1
                }
                _ => {
                    blocks.push(tree..tree + 1);
                    nodes = 0;
                }
            }
            let numbers = numbers_for_layers(child_pairs, &trees[tree]);
            nodes += trees[tree].node_count() + numbers / self.numbers_per_node;
        }
        blocks
    }

    /// For the walk, which has no exceptions, and so needs a corpus with nothing cut.
    pub fn uncut_corpus(&self, child_pairs: ChildPairs) -> CorpusPlan {
        let max_linked_arity = match child_pairs {
            ChildPairs::None | ChildPairs::All => 0,
            ChildPairs::SamePosition => crate::tree::MAX_NODES,
            ChildPairs::Subsequences { .. } => self.max_linked_arity.min(MAX_PAIRED_ARITY),
        };
        CorpusPlan {
            max_similarities: self.max_similarities,
            max_rare_count: 0,
            child_pairs,
            max_linked_arity,
            min_run: self.min_run,
        }
    }

    pub fn index(
        &self,
        properties: &Properties,
        child_pairs: ChildPairs,
        trees: &[Tree],
        purpose: Purpose,
    ) -> IndexPlan {
        let nodes: usize = trees.iter().map(Tree::node_count).sum();
        let mut corpus = self.uncut_corpus(child_pairs);
        if properties.skeletons {
            let count = (nodes / self.nodes_per_rare_key) as u32;
            corpus.max_rare_count = count.clamp(self.always_rare_count, self.max_rare_count);
        }
        let (min_count, size) = match purpose {
            Purpose::Rows => (
                trees.len() / self.trees_per_memoised,
                self.memo_size_for_rows,
            ),
            Purpose::Scores => (0, self.memo_size_for_scores),
        };
        IndexPlan {
            corpus,
            memo: MemoPlan {
                min_count: self.min_memo_count.max(min_count as u32),
                max_numbers: if properties.memo { size * nodes } else { 0 },
                max_steps: self.memo_steps_per_node * nodes,
                max_arity: self.max_memo_arity,
            },
            min_linear_root_count: trees.len().div_ceil(self.trees_per_linear_root),
        }
    }
}

/// The weights of a rule whose fragments are the downward paths, as under PTK with
/// `max_length = 1`. None if it is another rule, or if a path's value might not fit an `f64`.
pub fn path_weights(properties: &Properties) -> Option<FragmentWeights> {
    let weights = properties.fragments?;
    let are_paths = weights.growth == Growth::AnyChildren { max_children: 1 }
        && matches!(properties.key, KeyKind::Label)
        && properties.leaves == Leaves::Counted;
    let fit_f64 = SAFE_DECAYS.contains(&weights.per_end)
        && SAFE_DECAYS.contains(&weights.per_node.powi(2))
        && weights.per_leaf.powi(2) < SAFE_DECAYS.start().recip();
    (are_paths && fit_f64).then_some(weights)
}

/// Under `max_length`, each child of a wider node needs one number for each length.
fn numbers_for_layers(child_pairs: ChildPairs, tree: &Tree) -> usize {
    let ChildPairs::Subsequences {
        max_length: Some(max_length),
    } = child_pairs
    else {
        return 0;
    };
    let arities = (0..tree.node_count()).map(|node| tree.children(node).count());
    max_length * arities.filter(|&arity| arity > max_length).sum::<usize>()
}
