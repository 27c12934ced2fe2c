//! Two trees at a time, without an index: for single pairs and for self-kernels.

use std::ptr;

use super::Rule;
use super::groups::Groups;
use super::keys::{NO_KEY, NodeKeys, Vocabulary};
use super::route::Route;
use super::walk::{Query, Target, Walker};
use crate::kernel::{MAX_STEPS, check_steps};
use crate::number::{Number, Scaled};
use crate::tree::Tree;
use crate::{Control, Result};

/// A tree, and its number in error messages.
pub type Numbered<'a> = (&'a Tree, usize);

/// Keeps its buffers from one pair to the next.
#[derive(Default)]
pub struct PairEvaluator {
    vocabulary: Vocabulary,
    first_keys: NodeKeys,
    second_keys: NodeKeys,
    route: Route,
    walker: Walker<f64>,
}

impl PairEvaluator {
    /// The unnormalised kernel value.
    pub fn value(
        &mut self,
        rule: &Rule,
        first: Numbered,
        second: Numbered,
        control: &Control,
    ) -> Result<Scaled> {
        check_pair(rule, first, second)?;
        let (first, second) = (first.0, second.0);
        let vocabulary = &mut self.vocabulary;
        vocabulary.clear();
        self.second_keys.assign(rule, second, &mut *vocabulary);
        let keys = if ptr::eq(first, second) {
            &self.second_keys.keys
        } else {
            self.first_keys.assign(rule, first, &*vocabulary);
            &self.first_keys.keys
        };
        let key_count = vocabulary.key_count(rule);
        let children_of = |node| second.children(node);
        let (groups, _) = Groups::new(key_count, &self.second_keys.keys, children_of, 0);
        let target = Target {
            groups: &groups,
            links: None,
        };
        self.route.plan(rule, first);
        let query = Query {
            route: &self.route,
            keys,
        };

        let value = total(&mut self.walker, rule, target, query, control)?;
        if value.is_finite() && value.abs() > 1e-200 {
            return Ok(value.into());
        }
        total(&mut Walker::default(), rule, target, query, control)
    }
}

fn total<N: Number>(
    walker: &mut Walker<N>,
    rule: &Rule,
    target: Target,
    query: Query,
    control: &Control,
) -> Result<N> {
    let zero = N::from(0.0);
    let mut total = zero;
    walker.walk(rule, target, query, control, |_, deltas| {
        total = total + deltas.values.iter().fold(zero, |sum, &delta| sum + delta);
    })?;
    Ok(total)
}

/// Whether trees of these sizes are within the limit on steps, whatever their labels.
pub fn is_surely_quick(rule: &Rule, first_nodes: usize, second_nodes: usize) -> bool {
    let layers = match rule {
        Rule::Partial(rule) => rule.max_length.unwrap_or(1).min(first_nodes),
        _ => 1,
    };
    layers as f64 * first_nodes as f64 * second_nodes as f64 <= MAX_STEPS
}

/// Steps are the pairs of nodes with one key or, if more, the pairs of children that these compare.
pub fn check_pair(rule: &Rule, first: Numbered, second: Numbered) -> Result<()> {
    if is_surely_quick(rule, first.0.node_count(), second.0.node_count()) {
        return Ok(());
    }
    let mut vocabulary = Vocabulary::default();
    let mut keys = NodeKeys::default();
    keys.assign(rule, second.0, &mut vocabulary);
    let mut counts = vec![(0.0, 0.0); vocabulary.key_count(rule)];
    for (node, &key) in keys.keys.iter().enumerate() {
        if key != NO_KEY {
            counts[key as usize].0 += 1.0;
            counts[key as usize].1 += second.0.children(node).count() as f64;
        }
    }

    keys.assign(rule, first.0, &vocabulary);
    let (mut node_pairs, mut child_pairs) = (0.0, 0.0);
    for (node, &key) in keys.keys.iter().enumerate() {
        if key != NO_KEY {
            let (nodes, children) = counts[key as usize];
            node_pairs += nodes;
            let arity = first.0.children(node).count();
            child_pairs += match rule {
                Rule::Partial(rule) => {
                    let layers = rule.max_length.filter(|&cap| cap < arity).unwrap_or(1);
                    (arity * layers) as f64 * children
                }
                _ => arity as f64 * nodes,
            };
        }
    }
    check_steps(f64::max(node_pairs, child_pairs), first.1, second.1)
}
