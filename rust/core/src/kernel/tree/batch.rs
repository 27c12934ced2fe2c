//! Some trees, with the rule that compares them and the scales that normalise them.

use std::ops::Range;
use std::sync::Arc;

use super::limits::{self, Example};
use super::plan::Tuning;
use super::properties::Properties;
use super::rule::{Rule, child_pairs};
use super::walk::pair_evaluator;
use crate::number::Scaled;
use crate::tree::Tree;
use crate::{Control, Result};

pub struct TreeBatch<R> {
    pub rule: Arc<R>,
    pub tuning: Tuning,
    pub trees: Vec<Tree>,
    /// What error messages call each tree.
    pub numbers: Vec<usize>,
    pub normalize: bool,
    /// `1/√K(t, t)` if the kernel is normalised, else 1.
    pub scales: Vec<Scaled>,
}

impl<R: Rule> TreeBatch<R> {
    pub fn new(
        rule: R,
        tuning: Tuning,
        normalize: bool,
        trees: Vec<Tree>,
        numbers: Vec<usize>,
        control: &Control,
    ) -> Result<Self> {
        rule.properties().check()?;
        let mut scales = vec![Scaled::from(1.0); trees.len()];
        let batch = Self {
            rule: Arc::new(rule),
            tuning,
            trees,
            numbers,
            normalize,
            scales: Vec::new(),
        };
        if normalize {
            batch.compute_scales(&mut scales, control)?;
        }
        Ok(Self { scales, ..batch })
    }

    fn compute_scales(&self, scales: &mut [Scaled], control: &Control) -> Result<()> {
        const TREES_PER_TASK: usize = 32;
        let tasks = scales.chunks_mut(TREES_PER_TASK).enumerate();
        control.map(tasks, |(task, scales)| {
            let properties = self.rule.properties();
            let mut evaluator = pair_evaluator(&*self.rule, &self.tuning);
            for (index, scale) in (task * TREES_PER_TASK..).zip(scales) {
                let tree = self.example(index, &properties);
                *scale = evaluator.value(tree, tree, control)?.inverse_root();
            }
            Ok(())
        })?;
        Ok(())
    }

    /// The kernel value of two of its trees.
    pub fn pair_value(&self, first: usize, second: usize, control: &Control) -> Result<f64> {
        if self.normalize && first == second && self.scales[first].is_finite() {
            return Ok(f64::from(!self.scales[first].is_zero()));
        }
        let properties = self.rule.properties();
        let (a, b) = (
            self.example(first, &properties),
            self.example(second, &properties),
        );
        let raw = pair_evaluator(&*self.rule, &self.tuning).value(a, b, control)?;
        Ok((raw * self.scales[first] * self.scales[second]).to_f64())
    }

    /// The node count of the largest of these trees.
    pub fn max_nodes(&self, range: Range<usize>) -> usize {
        self.trees[range]
            .iter()
            .map(Tree::node_count)
            .max()
            .unwrap_or(0)
    }

    /// Refuses a query that would take too long with any of these trees, whose largest has
    /// `max_nodes` nodes.
    pub fn check_queries(
        &self,
        range: Range<usize>,
        max_nodes: usize,
        queries: &Self,
        which: &[usize],
        control: &Control,
    ) -> Result<()> {
        let (ours, theirs) = (self.rule.properties(), queries.rule.properties());
        let child_pairs = child_pairs(&*self.rule);
        which.iter().try_for_each(|&query| {
            let others = range.clone().map(|index| self.example(index, &ours));
            limits::check_query(
                child_pairs,
                queries.example(query, &theirs),
                others,
                max_nodes,
                control,
            )
        })
    }

    fn example<'a>(&'a self, index: usize, properties: &'a Properties) -> Example<'a> {
        Example {
            tree: &self.trees[index],
            number: self.numbers[index],
            properties,
        }
    }
}
