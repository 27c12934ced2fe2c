//! Takes a tree kernel's values apart: by the node at which fragments are rooted, and into the
//! heaviest fragments themselves.

mod embeddings;
mod forest;
mod paths;
mod search;
mod spelling;

use std::sync::Arc;

use self::embeddings::Embedder;
use self::forest::Forest;
use self::search::Search;
use self::spelling::Samples;
use super::batch::TreeBatch;
use super::corpus::{Corpus, Groups, NodeKeys};
use super::properties::{FragmentWeights, Growth};
use super::rule::{Rule, child_pairs};
use super::walk::walk_corpus;
use crate::kernel::fragments::{Found, Fragments, Wanted};
use crate::kernel::{Batch, same_kind};
use crate::number::Scaled;
use crate::tree::Tree;
use crate::{Control, Error, Result, simd};

pub struct TreeFragments<R> {
    batch: Arc<TreeBatch<R>>,
    corpus: Corpus,
    /// None if the rule's fragments cannot be listed.
    listing: Option<(Forest, Samples)>,
    max_nodes: usize,
}

impl<R: Rule> TreeFragments<R> {
    pub fn new(batch: Arc<TreeBatch<R>>, control: &Control) -> Result<Self> {
        let (properties, trees) = (&batch.rule.properties(), &batch.trees);
        let corpus = Corpus::new(
            properties,
            batch.tuning.uncut_corpus(child_pairs(&*batch.rule)),
            trees,
        );
        let listing = match properties.fragments {
            Some(weights) => Some((
                Forest::new(properties, weights, &corpus.groups),
                Samples::new(properties, &corpus.vocabulary, trees, control)?,
            )),
            None => None,
        };
        Ok(Self {
            listing,
            max_nodes: batch.max_nodes(0..trees.len()),
            corpus,
            batch,
        })
    }

    fn checked<'a>(&self, queries: &'a dyn Batch, control: &Control) -> Result<&'a TreeBatch<R>> {
        let (queries, all) = (same_kind(queries)?, 0..self.batch.trees.len());
        self.batch
            .check_queries(all, self.max_nodes, queries, &[0], control)?;
        Ok(queries)
    }

    /// By flat index, the sum of coefficient times scale over the trees that have each member.
    fn member_weights(&self, coefficients: &[f64]) -> Result<Vec<Scaled>> {
        if !simd::all_finite(coefficients) {
            return Err(Error::Overflow(0));
        }
        let pairs = coefficients.iter().zip(&self.batch.scales);
        let by_tree =
            Vec::from_iter(pairs.map(|(&coefficient, &scale)| Scaled::from(coefficient) * scale));
        let groups = &self.corpus.groups;
        let mut weights = vec![Scaled::from(0.0); groups.member_count()];
        for key in groups.keys() {
            for found in self.corpus.occurrences(key) {
                let weight = &mut weights[groups.flat_index(key, found.member)];
                *weight = *weight + by_tree[found.tree.index()];
            }
        }
        Ok(weights)
    }
}

impl<R: Rule> Fragments for TreeFragments<R> {
    fn node_scores(
        &self,
        queries: &dyn Batch,
        coefficients: &[f64],
        control: &Control,
    ) -> Result<Vec<f64>> {
        let queries = self.checked(queries, control)?;
        let (tree, weights) = (&queries.trees[0], self.member_weights(coefficients)?);
        let mut scores = vec![0.0; tree.node_count()];
        walk_corpus(
            &*queries.rule,
            &self.corpus,
            tree,
            control,
            |node, deltas| {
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

    fn heaviest(
        &self,
        queries: Option<&dyn Batch>,
        coefficients: &[f64],
        wanted: Wanted,
        control: &Control,
    ) -> Result<Found<Tree>> {
        let Some((forest, samples)) = &self.listing else {
            return Err(Error::invalid("this kernel's fragments cannot be listed"));
        };
        let FragmentWeights {
            growth, per_node, ..
        } = forest.weights;
        let weights = Vec::from_iter(
            self.member_weights(coefficients)?
                .into_iter()
                .map(Scaled::to_f64),
        );
        let mut embedders = vec![Embedder::new(&self.corpus.groups, forest, &weights)];
        let (query_groups, query_forest, query_weights);
        if let Some(queries) = queries {
            let queries = self.checked(queries, control)?;
            let (tree, properties) = (&queries.trees[0], &queries.rule.properties());
            let mut keys = NodeKeys::default();
            keys.assign(properties, tree, &self.corpus.vocabulary);
            query_groups = Groups::of_tree(tree, &keys.keys, self.corpus.groups.keys().len());
            query_forest = Forest::new(properties, forest.weights, &query_groups);
            query_weights = vec![queries.scales[0].to_f64(); query_groups.member_count()];
            embedders.insert(
                0,
                Embedder::new(&query_groups, &query_forest, &query_weights),
            );
        }
        // A whole subtree is spelled as its root alone, which then bears the factors of all its nodes.
        let root_factor = |key| match growth {
            Growth::WholeSubtree => per_node.powi(samples.get(key).inner_nodes),
            Growth::WholeProduction | Growth::AnyChildren { .. } => per_node,
        };
        let found = Search::new(embedders, &root_factor, wanted).run(control)?;
        let spelled = found
            .fragments
            .iter()
            .map(|(tokens, weight)| Ok((samples.spell(tokens, growth)?, *weight)));
        Ok(Found {
            fragments: spelled.collect::<Result<_>>()?,
            is_complete: found.is_complete,
        })
    }
}
