//! PTK with `max_length = 1`, whose fragments are the downward paths.

use std::ops::Range;

use super::{PartialRule, Rule, TreeBatch};
use crate::Result;
use crate::control::Meter;
use crate::kernel::explicit::{EMPTY, FeatureIds, MAX_GROWTH, SAFE_DECAYS, WrittenOut};

fn of_paths(rule: &Rule) -> Option<&PartialRule> {
    let Rule::Partial(rule) = rule else {
        return None;
    };
    let is_safe = SAFE_DECAYS.contains(&rule.lam)
        && SAFE_DECAYS.contains(&rule.mu)
        && rule.leaf_weight < 1e10;
    (rule.max_length == Some(1) && rule.lexicon.is_none() && is_safe).then_some(rule)
}

impl WrittenOut for TreeBatch {
    fn has_few_features(&self, examples: Range<usize>) -> bool {
        // A node begins a path to each node of its subtree.
        let sizes = self.trees[examples]
            .iter()
            .flat_map(|tree| (0..tree.node_count()).map(|node| tree.size(node)));
        of_paths(&self.rule).is_some() && sizes.clone().sum::<usize>() <= MAX_GROWTH * sizes.count()
    }

    fn expand(
        &self,
        example: usize,
        mut lookup: impl FeatureIds,
        meter: &mut Meter,
        mut sink: impl FnMut(u32, f64),
    ) -> Result<()> {
        let rule = of_paths(&self.rule).expect("queries have the rule of their columns");
        let (tree, per_node) = (&self.trees[example], rule.mu.sqrt());
        let unit = rule.lam * self.scales[example].to_f64();
        // Each ancestor's end in preorder, and where the paths that end in it begin in `paths`.
        let (mut ancestors, mut paths) = (Vec::<(usize, usize)>::new(), Vec::<(u32, f64)>::new());
        for (node, (label, size)) in tree.preorder().enumerate() {
            while let Some((_, start)) = ancestors.pop_if(|(end, _)| *end <= node) {
                paths.truncate(start);
            }
            let above = ancestors.last().map_or(0, |&(_, start)| start)..paths.len();
            ancestors.push((node + size, paths.len()));
            meter.spend(above.len() + 1)?;
            let Some(symbol) = lookup.symbol(label.as_bytes()) else {
                continue;
            };
            let ending = if size == 1 {
                rule.leaf_weight.sqrt()
            } else {
                1.0
            };
            for place in above.map(Some).chain([None]) {
                let (prefix, weight) = place.map_or((EMPTY, unit), |place| paths[place]);
                if let Some(path) = lookup.feature(prefix, symbol) {
                    paths.push((path, weight * per_node));
                    sink(path, weight * per_node * ending);
                }
            }
        }
        Ok(())
    }
}
