//! Two trees at a time, without an index: for single pairs and for self-kernels.

use std::ptr;

use super::Rule;
use super::groups::Groups;
use super::keys::{NO_KEY, NodeKeys, Vocabulary};
use super::recurrence::Target;
use super::route::Route;
use super::small::subset_self_kernel;
use super::smoothing::Smoothing;
use super::walk::{Query, Walker};
use crate::kernel::{MAX_STEPS, check_steps};
use crate::number::{Number, Scaled};
use crate::tree::Tree;
use crate::{Control, Result};

/// A tree with the rule of its own batch, which knows its words, and its number in messages.
#[derive(Clone, Copy)]
pub struct Numbered<'a> {
    pub rule: &'a Rule,
    pub tree: &'a Tree,
    pub number: usize,
}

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
    /// The unnormalised kernel value of two trees of one batch.
    pub fn value(
        &mut self,
        first: Numbered,
        second: Numbered,
        control: &Control,
    ) -> Result<Scaled> {
        check_pair(first, second)?;
        let (rule, first, second) = (first.rule, first.tree, second.tree);
        if let Rule::Subset { lam, leaves: false } = *rule
            && ptr::eq(first, second)
            && let Some(value) = subset_self_kernel(lam, first)
        {
            return Ok(value.into());
        }
        let vocabulary = &mut self.vocabulary;
        vocabulary.clear();
        self.second_keys.assign(rule, second, &mut *vocabulary);
        let keys = if ptr::eq(first, second) {
            &self.second_keys
        } else {
            self.first_keys.assign(rule, first, &*vocabulary);
            &self.first_keys
        };
        let key_count = vocabulary.key_count(rule);
        let children_of = |node| second.children(node);
        let (groups, _) = Groups::new(key_count, &self.second_keys.keys, children_of, 0);
        let smoothing = Smoothing::new(&groups, &self.second_keys.tags);
        let target = Target {
            smoothing: smoothing.as_ref(),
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

/// Refuses a query that would take too long with any of the others, whose largest has so many nodes.
pub fn admit<'a>(
    query: Numbered,
    mut others: impl Iterator<Item = Numbered<'a>>,
    largest: usize,
    control: &Control,
) -> Result<()> {
    if is_surely_quick(query.rule, query.tree.node_count(), largest) {
        return Ok(());
    }
    others.try_for_each(|other| control.check().and_then(|()| check_pair(query, other)))
}

/// Whether trees of these sizes are within the limit on steps, whatever their labels.
#[inline]
fn is_surely_quick(rule: &Rule, first_nodes: usize, second_nodes: usize) -> bool {
    let layers = match rule {
        Rule::Partial(rule) => rule.max_length.unwrap_or(1).min(first_nodes),
        _ => 1,
    };
    layers as f64 * first_nodes as f64 * second_nodes as f64 <= MAX_STEPS
}

/// Steps are the pairs of nodes with one key or, if more, the pairs of children that these compare.
fn check_pair(first: Numbered, second: Numbered) -> Result<()> {
    let rule = first.rule;
    if is_surely_quick(rule, first.tree.node_count(), second.tree.node_count()) {
        return Ok(());
    }
    let mut vocabulary = Vocabulary::default();
    let mut keys = NodeKeys::default();
    keys.assign(second.rule, second.tree, &mut vocabulary);
    let cap = match rule {
        Rule::Partial(rule) => rule.max_length.unwrap_or(usize::MAX),
        _ => usize::MAX,
    };
    // By key: nodes, their children, and the children of those that pass the cap.
    let mut counts = vec![[0.0; 3]; vocabulary.key_count(rule)];
    for (node, &key) in keys
        .keys
        .iter()
        .enumerate()
        .filter(|(_, key)| **key != NO_KEY)
    {
        let (arity, counts) = (
            second.tree.children(node).count(),
            &mut counts[key as usize],
        );
        counts[0] += 1.0;
        counts[1] += arity as f64;
        counts[2] += if arity > cap { arity as f64 } else { 0.0 };
    }

    keys.assign(rule, first.tree, &vocabulary);
    let (mut node_pairs, mut child_pairs) = (0.0, 0.0);
    for (node, &key) in keys
        .keys
        .iter()
        .enumerate()
        .filter(|(_, key)| **key != NO_KEY)
    {
        let [nodes, children, capped] = counts[key as usize];
        let arity = first.tree.children(node).count();
        node_pairs += nodes;
        child_pairs += arity as f64
            * match rule {
                Rule::Partial(_) if arity > cap => children + capped * (cap - 1) as f64,
                Rule::Partial(_) => children,
                _ => nodes,
            };
    }
    check_steps(
        f64::max(node_pairs, child_pairs),
        first.number,
        second.number,
    )
}
