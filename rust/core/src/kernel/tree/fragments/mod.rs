//! A tree kernel is a dot product over fragments. This takes it apart: by the node that fragments
//! are rooted at, and into the heaviest fragments themselves.

mod forest;
mod search;

use std::sync::Arc;

pub use search::{Found, Sign};

use self::forest::Forest;
use self::search::{Search, Side, Token};
use super::corpus::Corpus;
use super::groups::Groups;
use super::keys::{NO_KEY, NodeKeys};
use super::pair::admit;
use super::recurrence::Deltas;
use super::walk::walk_corpus;
use super::{Rule, TreeBatch};
use crate::kernel::{Batch, same_kind};
use crate::number::Scaled;
use crate::tree::{Builder, Tree};
use crate::{Control, Error, Result, simd};

/// Support trees, indexed once for any weights on them.
pub struct Fragments {
    batch: Arc<TreeBatch>,
    corpus: Corpus,
    forest: Forest,
    /// By key, a node that has it, with the number of inner nodes in its subtree.
    specimens: Vec<Option<(Tree, i32)>>,
    largest_tree: usize,
}

impl Fragments {
    pub fn new(batch: Arc<dyn Batch>, control: &Control) -> Result<Self> {
        let batch = (batch as Arc<dyn std::any::Any + Send + Sync>).downcast::<TreeBatch>();
        let batch = batch.ok().filter(|batch| {
            batch.rule.lexicon().is_none() && !matches!(batch.rule, Rule::Shallow { .. })
        });
        let batch = batch.ok_or_else(|| Error::invalid("only ST, SST and PTK have fragments"))?;
        let corpus = Corpus::new(&batch.rule, &batch.trees, 0);
        let mut specimens = vec![None; corpus.groups.key_count()];
        let mut keys = NodeKeys::default();
        for tree in &batch.trees {
            control.check()?;
            keys.assign(&batch.rule, tree, &corpus.vocabulary);
            // By node, the inner nodes from there to the end of the tree.
            let mut inner = vec![0; tree.node_count() + 1];
            for (node, &key) in keys.keys.iter().enumerate().rev() {
                inner[node] = inner[node + 1] + i32::from(!tree.is_leaf(node));
                if key != NO_KEY {
                    let count = inner[node] - inner[node + tree.size(node)];
                    specimens[key as usize].get_or_insert_with(|| (tree.subtree(node), count));
                }
            }
        }
        Ok(Self {
            forest: Forest::new(&batch.rule, &corpus.groups),
            largest_tree: batch.trees.iter().map(Tree::node_count).max().unwrap_or(0),
            batch,
            corpus,
            specimens,
        })
    }

    /// For each node of the first of `queries`, in preorder, the share of
    /// `Σ_i coefficients[i] · K(query, tree i)` of the fragments rooted there.
    pub fn node_scores(
        &self,
        queries: &dyn Batch,
        coefficients: &[f64],
        control: &Control,
    ) -> Result<Vec<f64>> {
        let queries = self.admit(queries, control)?;
        let (tree, weights) = (&queries.trees[0], self.node_weights(coefficients)?);
        let mut scores = vec![0.0; tree.node_count()];
        walk_corpus(
            (&queries.rule, &self.corpus),
            tree,
            control,
            |node, deltas: Deltas<Scaled>| {
                let terms = deltas
                    .values
                    .iter()
                    .zip(&weights[self.corpus.groups.all(deltas.key)]);
                let sum = terms.fold(Scaled::from(0.0), |sum, (&delta, &weight)| {
                    sum + delta * weight
                });
                scores[node] = (sum * queries.scales[0]).to_f64();
            },
        )?;
        Ok(scores)
    }

    /// The `count` fragments with the largest shares of that sum or, without a query, with the
    /// largest weights in `Σ_i coefficients[i] · φ(tree i)`. It gives up after `budget` steps.
    pub fn heaviest(
        &self,
        queries: Option<&dyn Batch>,
        coefficients: &[f64],
        (count, sign, budget): (usize, Sign, usize),
        control: &Control,
    ) -> Result<Found<Tree>> {
        let weights = Vec::from_iter(
            self.node_weights(coefficients)?
                .into_iter()
                .map(Scaled::to_f64),
        );
        let mut sides = vec![Side::new(&self.corpus.groups, &self.forest, &weights)];
        let (groups, forest, own_weights);
        if let Some(queries) = queries {
            let queries = self.admit(queries, control)?;
            let (tree, mut keys) = (&queries.trees[0], NodeKeys::default());
            keys.assign(&queries.rule, tree, &self.corpus.vocabulary);
            let key_count = self.corpus.groups.key_count();
            groups = Groups::new(key_count, &keys.keys, |node| tree.children(node), 0).0;
            forest = Forest::new(&queries.rule, &groups);
            own_weights = vec![queries.scales[0].to_f64(); groups.node_count()];
            sides.insert(0, Side::new(&groups, &forest, &own_weights));
        }
        let rule = &self.batch.rule;
        let root_factor = |key: u32| match (rule, &self.specimens[key as usize]) {
            (Rule::Subtree { lam }, Some((_, inner_nodes))) => lam.sqrt().powi(*inner_nodes),
            _ => self.forest.node_factor,
        };
        let found = Search::new(sides, sign).run(root_factor, count, budget, control)?;
        let fragments = found
            .fragments
            .iter()
            .map(|(tokens, weight)| Ok((self.spelled(tokens)?, *weight)));
        Ok(Found {
            fragments: fragments.collect::<Result<_>>()?,
            is_complete: found.is_complete,
        })
    }

    fn admit<'a>(&self, queries: &'a dyn Batch, control: &Control) -> Result<&'a TreeBatch> {
        let queries: &TreeBatch = same_kind(queries)?;
        let others = (0..self.batch.count()).map(|tree| self.batch.numbered(tree));
        admit(queries.numbered(0), others, self.largest_tree, control).map(|()| queries)
    }

    /// Coefficients and norms, summed per distinct node.
    fn node_weights(&self, coefficients: &[f64]) -> Result<Vec<Scaled>> {
        if !simd::all_finite(coefficients) {
            return Err(Error::Overflow(0));
        }
        let pairs = coefficients.iter().zip(&self.batch.scales);
        let by_tree =
            Vec::from_iter(pairs.map(|(&coefficient, &scale)| Scaled::from(coefficient) * scale));
        let groups = &self.corpus.groups;
        let mut weights = vec![Scaled::from(0.0); groups.node_count()];
        for key in 0..groups.key_count() {
            let own = &mut weights[groups.all(key as u32)];
            for found in &self.corpus.occurrences[key] {
                own[found.place as usize] =
                    own[found.place as usize] + by_tree[found.tree as usize];
            }
        }
        Ok(weights)
    }

    /// A fragment as a tree. Where it stops short of the words, its leaves are inner labels.
    fn spelled(&self, tokens: &[Token]) -> Result<Tree> {
        let mut builder = Builder::default();
        // The open nodes' children that SST has yet to write.
        let mut unwritten: Vec<std::iter::Peekable<std::vec::IntoIter<(u32, &str)>>> = Vec::new();
        for token in tokens {
            let up_to = if let Token::Open { slot, .. } = *token {
                slot
            } else {
                u32::MAX
            };
            while let Some((slot, label)) = unwritten
                .last_mut()
                .and_then(|rest| rest.next_if(|child| child.0 <= up_to))
            {
                if slot < up_to {
                    builder.push(label, 1)?;
                }
            }
            let Token::Open { key, .. } = *token else {
                unwritten.pop();
                builder.close();
                continue;
            };
            let (node, _) = self.specimens[key as usize]
                .as_ref()
                .expect("some node has the key");
            let children = (0..).zip(node.children(0).map(|child| node.label(child)));
            unwritten.push(
                match self.batch.rule {
                    Rule::Subtree { .. } => return Ok(node.clone()),
                    Rule::Partial(_) => Vec::new(),
                    _ => children.collect(),
                }
                .into_iter()
                .peekable(),
            );
            builder.open(node.label(0))?;
        }
        Ok(builder.finish())
    }
}
