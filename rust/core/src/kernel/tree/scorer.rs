//! Scores without kernel rows: coefficients and norms are folded into the distinct nodes, so a
//! score is the dot product of a query's Δ vectors with the nodes' weights.

use hashbrown::HashMap;

use super::Rule;
use super::columns::{Block, TreeColumns};
use super::corpus::{Corpus, Matcher};
use super::keys::NO_KEY;
use super::links::ANY_SLOT;
use crate::kernel::{Batch, Coefficients, Columns};
use crate::tree::Tree;
use crate::{Control, Result, simd};

/// Folding costs a weight per node and output. Beyond this, rows and sparse coefficients win.
pub const MAX_FOLDED_OUTPUTS: usize = 16;

pub struct FoldedScorer {
    support: TreeColumns,
    coefficients: Coefficients,
    /// Per block that `f64` can hold.
    weights: Vec<Option<Weights>>,
}

struct Weights {
    outputs: usize,
    /// By group, then by output, then by place.
    nodes: Vec<f64>,
    /// By the keys of a root and of its only child.
    crowns: HashMap<(u32, u32), Crown>,
}

/// Treebanks put every sentence under one `ROOT`, which makes the largest group of all. But the Δ
/// of a root with one child is linear in that child's, so its weights can go to that child.
struct Crown {
    constant: Vec<f64>,
    /// For the child's group, its own weights included.
    nodes: Vec<f64>,
}

impl FoldedScorer {
    pub fn new(
        support: TreeColumns,
        coefficients: Coefficients,
        control: &Control,
    ) -> Result<Self> {
        let weights = control.map(support.blocks.iter(), |block| {
            Ok(Weights::new(&support.batch.rule, block, &coefficients))
        })?;
        Ok(Self {
            support,
            coefficients,
            weights,
        })
    }
}

impl Weights {
    fn new(rule: &Rule, block: &Block, coefficients: &Coefficients) -> Option<Self> {
        let scales = block.scales.as_ref()?;
        let (corpus, outputs) = (&block.corpus, coefficients.outputs);
        let mut nodes = vec![0.0; corpus.groups.node_count() * outputs];
        for key in 0..corpus.groups.key_count() {
            let group = corpus.groups.all(key as u32);
            let weights = &mut nodes[group.start * outputs..];
            for found in &corpus.occurrences[key] {
                let tree = found.tree as usize;
                for &(output, coefficient) in &coefficients.by_example[block.trees.start + tree] {
                    weights[output * group.len() + found.place as usize] +=
                        coefficient * scales[tree];
                }
            }
        }
        let mut weights = Self {
            outputs,
            nodes,
            crowns: HashMap::new(),
        };
        if let Some(linear) = Linear::of(rule) {
            for &keys in &corpus.crowns {
                if !weights.crowns.contains_key(&keys)
                    && is_worth_folding(corpus, keys, linear.slot)
                {
                    weights
                        .crowns
                        .insert(keys, weights.crown(corpus, keys, linear));
                }
            }
        }
        Some(weights)
    }

    #[inline(always)]
    fn of_group(&self, corpus: &Corpus, key: u32) -> &[f64] {
        let group = corpus.groups.all(key);
        &self.nodes[group.start * self.outputs..group.end * self.outputs]
    }

    fn crown(&self, corpus: &Corpus, (root, child): (u32, u32), linear: Linear) -> Crown {
        let groups = &corpus.groups;
        let mut nodes = self.of_group(corpus, child).to_vec();
        let sources = self.of_group(corpus, root).chunks(groups.all(root).len());
        let targets = nodes.chunks_mut(groups.all(child).len());
        let mut constant = Vec::new();
        for (source, target) in sources.zip(targets) {
            let (leaves, inner) = source.split_at(groups.leaves(root).len());
            let sums = [inner, leaves].map(|weights| weights.iter().sum::<f64>());
            constant.push(linear.constants[0] * sums[0] + linear.constants[1] * sums[1]);
            for (weight, node) in source.iter().zip(groups.all(root)) {
                for below in groups
                    .children(node)
                    .iter()
                    .filter(|below| below.key == child)
                {
                    target[below.place as usize] += linear.factor * weight;
                }
            }
        }
        Crown { constant, nodes }
    }

    /// Overwrites `scores` with those of a query whose own scale is 1.
    fn score(
        &self,
        matcher: &mut Matcher<f64>,
        (rule, corpus): (&Rule, &Corpus),
        tree: &Tree,
        scores: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        scores.fill(0.0);
        let keys = matcher.prepare(rule, corpus, tree);
        let has_one_child = keys.len() > 1 && tree.size(1) == keys.len() - 1;
        let crown = has_one_child
            .then(|| self.crowns.get(&(keys[0], keys[1])))
            .flatten();
        if let Some(crown) = crown {
            keys[0] = NO_KEY;
            scores.copy_from_slice(&crown.constant);
        }
        matcher.walk_by_key(rule, corpus, crown.and(Some(1)), control, |node, deltas| {
            let weights = match crown {
                Some(crown) if node == Some(1) => &crown.nodes,
                _ => self.of_group(corpus, deltas.key),
            };
            simd::add_products(scores, weights, deltas.values);
        })
    }
}

/// The Δ of a query node that has one child, with any node of its group: a constant, for an inner
/// node and for a leaf, plus a factor times its child's Δ with each of the other's children.
#[derive(Clone, Copy)]
struct Linear {
    constants: [f64; 2],
    factor: f64,
    slot: u32,
}

impl Linear {
    fn of(rule: &Rule) -> Option<Self> {
        match *rule {
            Rule::Subset { lam, .. } => Some(Self {
                constants: [lam; 2],
                factor: lam,
                slot: 0,
            }),
            Rule::Partial(ref rule) if rule.lexicon.is_none() => Some(Self {
                constants: [1.0, rule.leaf_weight.sqrt()]
                    .map(|leaf| rule.mu * rule.lam * rule.lam * leaf),
                factor: rule.mu,
                slot: ANY_SLOT,
            }),
            _ => None,
        }
    }
}

/// A crown copies the child's weights, so it must spare a fair share of that many edges.
fn is_worth_folding(corpus: &Corpus, (root, child): (u32, u32), slot: u32) -> bool {
    let edges = corpus.links.edges.get((root, slot, child));
    let edges = edges.map_or(0, |(_, edges)| edges.len());
    let groups = &corpus.groups;
    let is_inner = groups.leaves(child).is_empty();
    is_inner && 2 * edges >= groups.all(child).len() && 1000 * edges >= groups.all(root).len()
}

impl Columns for FoldedScorer {
    fn width(&self) -> usize {
        self.coefficients.outputs
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let support = &self.support;
        let queries = support.admit(queries, which, control)?;
        let mut matcher = Matcher::<f64>::new();
        let mut share = vec![0.0; self.width()];
        rows.iter_mut().for_each(|scores| scores.fill(0.0));
        for (block, weights) in support.blocks.iter().zip(&self.weights) {
            control.check()?;
            let target = (&queries.rule, &block.corpus);
            for (&query, scores) in which.iter().zip(rows.iter_mut()) {
                let own_scale = queries.scales[query];
                if let Some(weights) = weights.as_ref().filter(|_| own_scale.is_moderate()) {
                    weights.score(
                        &mut matcher,
                        target,
                        &queries.trees[query],
                        &mut share,
                        control,
                    )?;
                    if simd::all_finite(&share) {
                        simd::add_scaled(scores, own_scale.to_f64(), &share);
                        continue;
                    }
                }
                let mut row = vec![0.0; block.trees.len()];
                support.fill_slowly(block, queries, query, &mut row, control)?;
                self.coefficients
                    .add_scores(block.trees.start, &row, scores);
            }
        }
        Ok(())
    }
}
