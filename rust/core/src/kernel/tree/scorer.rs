//! Scores without kernel rows: coefficients and norms are folded into the distinct nodes, so a
//! score is the dot product of a query's Δ vectors with the nodes' weights.

use hashbrown::HashMap;

use super::Rule;
use super::columns::{Block, TreeColumns};
use super::corpus::{Corpus, Matcher};
use super::keys::NO_KEY;
use super::walk::Deltas;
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

/// Treebanks put every sentence under one `ROOT`, which makes the largest group of all. But under
/// SST the Δ of a root with one child is `λ + λ·Δ(child)`: its weights can go to that child.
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
        if let Rule::Subset { lam, .. } = *rule {
            for &keys in &corpus.crowns {
                if !weights.crowns.contains_key(&keys) && is_worth_folding(corpus, keys) {
                    weights
                        .crowns
                        .insert(keys, weights.crown(corpus, keys, lam));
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

    fn crown(&self, corpus: &Corpus, (root, child): (u32, u32), lam: f64) -> Crown {
        let groups = &corpus.groups;
        let mut nodes = self.of_group(corpus, child).to_vec();
        let sources = self.of_group(corpus, root).chunks(groups.all(root).len());
        let targets = nodes.chunks_mut(groups.all(child).len());
        let mut constant = Vec::new();
        for (source, target) in sources.zip(targets) {
            constant.push(lam * source.iter().sum::<f64>());
            for (weight, node) in source.iter().zip(groups.all(root)) {
                let below = groups.children(node)[0];
                if below.key == child {
                    target[below.place as usize] += lam * weight;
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
        if let Rule::Partial(_) = rule {
            // Its keys recur within a query, so add their vectors up before weighing them.
            let totals = matcher.totals(rule, corpus, tree, control)?;
            for Deltas { key, values } in totals.iter() {
                simd::add_products(scores, self.of_group(corpus, key), values);
            }
            return Ok(());
        }
        let keys = matcher.prepare(rule, corpus, tree);
        let has_one_child = keys.len() > 1 && tree.size(1) == keys.len() - 1;
        let crown = has_one_child
            .then(|| self.crowns.get(&(keys[0], keys[1])))
            .flatten();
        if let Some(crown) = crown {
            keys[0] = NO_KEY;
            scores.copy_from_slice(&crown.constant);
        }
        matcher.walk(rule, corpus, control, |node, deltas| {
            let weights = match crown {
                Some(crown) if node == 1 => &crown.nodes,
                _ => self.of_group(corpus, deltas.key),
            };
            simd::add_products(scores, weights, deltas.values);
        })
    }
}

/// A crown copies the child's weights, so it must spare a fair share of that many edges.
fn is_worth_folding(corpus: &Corpus, (root, child): (u32, u32)) -> bool {
    let edges = corpus.links.edges.get((root, 0, child));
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
        let queries = support.admit(queries, which)?;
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
