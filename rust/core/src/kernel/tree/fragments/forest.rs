//! How fragments weigh and grow in some distinct nodes, and how much growing can add.
//!
//! φ(fragment, node) sums over the ways to lay the fragment onto the node, so that
//! `Δ(n1, n2) = Σ φ(fragment, n1) · φ(fragment, n2)`. Each way weighs a product of these factors.

use hashbrown::HashMap;

use crate::kernel::tree::Rule;
use crate::kernel::tree::groups::Groups;
use crate::kernel::tree::keys::NO_KEY;
use crate::lists::Lists;

/// A child that a fragment may grow into.
#[derive(Clone, Copy)]
pub struct Child {
    pub slot: u32,
    pub key: u32,
    pub node: u32,
    /// A bound on the factor that the children to its right can still add, once it is taken.
    pub rest: f64,
}

pub struct Forest {
    /// For each node of a fragment.
    pub node_factor: f64,
    /// For each child skipped between two that are taken.
    pub gap_factor: f64,
    pub matches_any_slot: bool,
    pub max_children: usize,
    /// The rest are by node, in the numbering of `Groups`.
    pub children: Lists<Child>,
    /// For a node of which a fragment takes no children.
    pub end_factors: Vec<f64>,
    /// A bound on all factors of any one fragment rooted there, but for the first `node_factor`.
    pub bounds: Vec<f64>,
}

impl Forest {
    pub fn new(rule: &Rule, groups: &Groups) -> Self {
        let (node_factor, partial) = match rule {
            Rule::Partial(rule) => (rule.mu.sqrt(), Some(rule)),
            Rule::Subset { lam, .. } => (lam.sqrt(), None),
            _ => (1.0, None),
        };
        let (mut children, mut end_factors) = (Lists::default(), Vec::new());
        for node in 0..groups.node_count() {
            let own = (0..)
                .zip(groups.children(node))
                .filter(|(_, child)| match rule {
                    _ if child.key == NO_KEY => false,
                    Rule::Partial(_) => true,
                    Rule::Subset { .. } => groups.leaves(child.key).is_empty(),
                    _ => false,
                });
            children.push(own.map(|(slot, child)| Child {
                slot,
                key: child.key,
                node: groups.all(child.key).start as u32 + child.place,
                rest: 1.0,
            }));
            let is_leaf = groups.children(node).is_empty();
            end_factors.push(partial.map_or(1.0, |rule| {
                rule.lam
                    * if is_leaf {
                        rule.leaf_weight.sqrt()
                    } else {
                        1.0
                    }
            }));
        }
        let mut forest = Self {
            node_factor,
            gap_factor: partial.map_or(1.0, |rule| rule.lam),
            matches_any_slot: partial.is_some(),
            max_children: partial
                .and_then(|rule| rule.max_length)
                .unwrap_or(usize::MAX),
            bounds: vec![-1.0; end_factors.len()],
            children,
            end_factors,
        };
        let mut pending = Vec::from_iter(0..groups.node_count());
        while let Some(&node) = pending.last() {
            let before = pending.len();
            if forest.bounds[node] < 0.0 {
                let below = forest.children[node]
                    .iter()
                    .map(|child| child.node as usize);
                pending.extend(below.filter(|&child| forest.bounds[child] < 0.0));
                if pending.len() == before {
                    forest.set_bounds(node);
                }
            }
            if pending.len() == before {
                pending.pop();
            }
        }
        forest
    }

    /// Its children's are set. The next child of a fragment has one key, so only the ways through
    /// children with equal keys add up.
    fn set_bounds(&mut self, node: usize) {
        // By key: the ways' sum with gaps counted from a slot, that slot, and the sum without gaps.
        let mut sums = HashMap::<u32, (f64, u32, f64)>::new();
        let (mut after, mut first, mut last_slot) = (0.0_f64, 0.0_f64, None);
        let decayed = |value: f64, gaps: u32| value * self.gap_factor.powi(gaps as i32);
        for child in self.children.get_mut(node).iter_mut().rev() {
            after = last_slot.map_or(0.0, |slot| decayed(after, slot - child.slot - 1));
            child.rest = after.max(1.0);
            let own = self.node_factor * self.bounds[child.node as usize] * child.rest;
            let group = if self.matches_any_slot {
                child.key
            } else {
                child.slot
            };
            let (with_gaps, slot, plain) = sums.entry(group).or_insert((0.0, child.slot, 0.0));
            (*with_gaps, *slot, *plain) = (
                decayed(*with_gaps, *slot - child.slot) + own,
                child.slot,
                *plain + own,
            );
            (after, first, last_slot) = (
                decayed(after, 1).max(*with_gaps),
                first.max(*plain),
                Some(child.slot),
            );
        }
        self.bounds[node] = first.max(self.end_factors[node]);
    }
}
