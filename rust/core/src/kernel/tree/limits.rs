//! Refuses a pair of trees that would take too long, before any of the work is done.

use super::corpus::{NodeKeys, Vocabulary};
use super::properties::{ChildPairs, Properties};
use crate::kernel::{MAX_STEPS, check_steps};
use crate::tree::Tree;
use crate::{Control, Result};

/// A tree, and the number by which an error message calls it.
#[derive(Clone, Copy)]
pub struct Example<'a> {
    pub tree: &'a Tree,
    pub number: usize,
    /// Those of its own batch's rule, since only that knows the tree's words.
    pub properties: &'a Properties<'a>,
}

/// Checks a query against all the others, of which the largest has `max_nodes` nodes.
pub fn check_query<'a>(
    child_pairs: ChildPairs,
    query: Example,
    mut others: impl Iterator<Item = Example<'a>>,
    max_nodes: usize,
    control: &Control,
) -> Result<()> {
    if is_surely_quick(child_pairs, query.tree.node_count(), max_nodes) {
        return Ok(());
    }
    others.try_for_each(|other| {
        control.check()?;
        check_pair(child_pairs, query, other)
    })
}

/// The steps are the pairs of nodes with one key or, if more, the pairs of children they compare.
pub fn check_pair(child_pairs: ChildPairs, first: Example, second: Example) -> Result<()> {
    if is_surely_quick(
        child_pairs,
        first.tree.node_count(),
        second.tree.node_count(),
    ) {
        return Ok(());
    }
    let max_length = max_length(child_pairs).unwrap_or(usize::MAX);
    let (mut vocabulary, mut keys) = (Vocabulary::default(), NodeKeys::default());
    keys.assign(second.properties, second.tree, &mut vocabulary);
    let mut groups = vec![GroupSize::default(); vocabulary.key_count(second.properties)];
    for (key, arity) in keyed_arities(&keys, second.tree) {
        groups[key].nodes += 1.0;
        groups[key].children += arity as f64;
        if arity > max_length {
            groups[key].children_of_wide_nodes += arity as f64;
        }
    }

    keys.assign(first.properties, first.tree, &vocabulary);
    let (mut node_steps, mut child_steps) = (0.0, 0.0);
    for (key, arity) in keyed_arities(&keys, first.tree) {
        let group = groups[key];
        let steps_per_child = match child_pairs {
            ChildPairs::None | ChildPairs::SamePosition => group.nodes,
            ChildPairs::Subsequences { .. } if arity > max_length => {
                group.children + group.children_of_wide_nodes * (max_length - 1) as f64
            }
            ChildPairs::Subsequences { .. } | ChildPairs::All => group.children,
        };
        node_steps += group.nodes;
        child_steps += arity as f64 * steps_per_child;
    }
    check_steps(
        f64::max(node_steps, child_steps),
        first.number,
        second.number,
    )
}

#[derive(Clone, Copy, Default)]
struct GroupSize {
    nodes: f64,
    children: f64,
    /// Two nodes that are both wider than `max_length` compare their children once per length.
    children_of_wide_nodes: f64,
}

/// The index of the key, and the arity, of each node that has a key.
fn keyed_arities(keys: &NodeKeys, tree: &Tree) -> impl Iterator<Item = (usize, usize)> {
    let nodes = keys.keys.iter().enumerate();
    nodes.filter_map(|(node, key)| key.map(|key| (key.index(), tree.children(node).count())))
}

/// Whether trees of these sizes are within the limit even if all their nodes match.
#[inline]
fn is_surely_quick(child_pairs: ChildPairs, first_nodes: usize, second_nodes: usize) -> bool {
    let layers = max_length(child_pairs).unwrap_or(1).min(first_nodes);
    layers as f64 * first_nodes as f64 * second_nodes as f64 <= MAX_STEPS
}

fn max_length(child_pairs: ChildPairs) -> Option<usize> {
    match child_pairs {
        ChildPairs::Subsequences { max_length } => max_length,
        ChildPairs::None | ChildPairs::SamePosition | ChildPairs::All => None,
    }
}
