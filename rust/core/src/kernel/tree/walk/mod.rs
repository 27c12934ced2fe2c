//! The path that needs no index, and works for trees of any size and numbers of any range.
//! It serves single pairs, self-kernels, and the queries that a sweep cannot take.

mod order;
mod pair;
mod walker;

pub use pair::pair_evaluator;

use self::order::Order;
use self::walker::{Query, Walker};
use super::corpus::{Corpus, NodeKeys};
use super::recurrence::Deltas;
use super::rule::Rule;
use super::trace::{self, Path};
use crate::number::Scaled;
use crate::tree::Tree;
use crate::{Control, Result};

/// Hands `sink` the index of each node of the tree that has a key, with its Δ vector in wide
/// floats. The corpus must have cut nothing.
pub fn walk_corpus(
    rule: &impl Rule,
    corpus: &Corpus,
    tree: &Tree,
    control: &Control,
    mut sink: impl FnMut(usize, Deltas<Scaled>),
) -> Result<()> {
    trace::note(Path::WideFloats);
    let properties = &rule.properties();
    let (mut keys, mut order) = (NodeKeys::default(), Order::default());
    keys.assign(properties, tree, &corpus.vocabulary);
    order.arrange(tree, properties.leaves);
    let query = Query {
        properties,
        order: &order,
        keys: &keys,
    };
    Walker::new(rule.recurrence()).walk(corpus.into(), query, control, &mut sink)
}
