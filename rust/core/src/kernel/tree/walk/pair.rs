//! The kernel value of two trees: one is grouped by key, and the other is walked against it.

use std::ptr;

use super::order::Order;
use super::walker::{Query, Walker};
use crate::kernel::tree::corpus::{Groups, NodeKeys, Smoothing, Vocabulary};
use crate::kernel::tree::limits::{Example, check_pair};
use crate::kernel::tree::plan::Tuning;
use crate::kernel::tree::recurrence::{Recurrence, Target};
use crate::kernel::tree::rule::{Rule, child_pairs};
use crate::kernel::tree::trace::{self, Path};
use crate::number::{Number, Scaled};
use crate::{Control, Result};

/// Keeps its buffers from one pair to the next.
pub struct PairEvaluator<'a, R, C> {
    rule: &'a R,
    tuning: &'a Tuning,
    vocabulary: Vocabulary,
    first_keys: NodeKeys,
    second_keys: NodeKeys,
    order: Order,
    walker: Walker<f64, C>,
}

pub fn pair_evaluator<'a, R: Rule>(
    rule: &'a R,
    tuning: &'a Tuning,
) -> PairEvaluator<'a, R, impl Recurrence<f64>> {
    PairEvaluator {
        rule,
        tuning,
        vocabulary: Vocabulary::default(),
        first_keys: NodeKeys::default(),
        second_keys: NodeKeys::default(),
        order: Order::default(),
        walker: Walker::new(rule.recurrence()),
    }
}

impl<R: Rule, C: Recurrence<f64>> PairEvaluator<'_, R, C> {
    /// Not normalised. Both trees belong to the rule's batch.
    pub fn value(&mut self, first: Example, second: Example, control: &Control) -> Result<Scaled> {
        check_pair(child_pairs(self.rule), first, second)?;
        let (properties, first, second) = (first.properties, first.tree, second.tree);
        let is_self_kernel = ptr::eq(first, second);
        if is_self_kernel
            && self.tuning.tries_direct(first)
            && let Some(value) = self.rule.direct_self_kernel(first)
        {
            trace::note(Path::Direct);
            return Ok(value.into());
        }

        self.vocabulary.clear();
        self.second_keys
            .assign(properties, second, &mut self.vocabulary);
        let keys = if is_self_kernel {
            &self.second_keys
        } else {
            self.first_keys.assign(properties, first, &self.vocabulary);
            &self.first_keys
        };
        let key_count = self.vocabulary.key_count(properties);
        let groups = Groups::of_tree(second, &self.second_keys.keys, key_count);
        let smoothing = Smoothing::new(&groups, &self.second_keys.words, 0);
        let target = Target {
            groups: &groups,
            links: None,
            smoothing: smoothing.as_ref(),
        };
        self.order.arrange(first, properties.leaves);
        let query = Query {
            properties,
            order: &self.order,
            keys,
        };

        let value = total(&mut self.walker, target, query, control)?;
        if self.tuning.trusts(value) {
            return Ok(value.into());
        }
        trace::note(Path::WideFloats);
        total(
            &mut Walker::new(self.rule.recurrence()),
            target,
            query,
            control,
        )
    }
}

fn total<N: Number>(
    walker: &mut Walker<N, impl Recurrence<N>>,
    target: Target,
    query: Query,
    control: &Control,
) -> Result<N> {
    let zero = N::from(0.0);
    let mut total = zero;
    walker.walk(target, query, control, &mut |_, deltas| {
        total = total + deltas.values.iter().fold(zero, |sum, &delta| sum + delta);
    })?;
    Ok(total)
}
