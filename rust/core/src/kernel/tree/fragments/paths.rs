//! Writes out the features of a kernel whose fragments are the downward paths, such as PTK with
//! `max_length = 1`. `(NP (N cat))` has six: NP, N, cat, NP N, N cat, and NP N cat.

use std::ops::Range;

use crate::Result;
use crate::control::Meter;
use crate::kernel::explicit::{EMPTY, FeatureIds, WrittenOut};
use crate::kernel::tree::batch::TreeBatch;
use crate::kernel::tree::plan::path_weights;
use crate::kernel::tree::rule::Rule;

struct Ancestor {
    /// The first node after its subtree.
    end: usize,
    /// Where the paths that end in it begin in the list of open paths.
    first_path: usize,
}

impl<R: Rule> WrittenOut for TreeBatch<R> {
    fn has_few_features(&self, examples: Range<usize>) -> bool {
        self.tuning
            .writes_out(&self.rule.properties(), &self.trees[examples])
    }

    fn expand(
        &self,
        example: usize,
        mut lookup: impl FeatureIds,
        meter: &mut Meter,
        mut sink: impl FnMut(u32, f64),
    ) -> Result<()> {
        let weights =
            path_weights(&self.rule.properties()).expect("queries have their columns' rule");
        let empty_path = (EMPTY, weights.per_end * self.scales[example].to_f64());
        // Each open path, as its feature and its value, ends in an ancestor of the current node.
        let (mut ancestors, mut open_paths) = (Vec::<Ancestor>::new(), Vec::<(u32, f64)>::new());
        for (node, (label, size)) in self.trees[example].preorder().enumerate() {
            while let Some(done) = ancestors.pop_if(|ancestor| ancestor.end <= node) {
                open_paths.truncate(done.first_path);
            }
            let to_parent =
                ancestors.last().map_or(0, |parent| parent.first_path)..open_paths.len();
            ancestors.push(Ancestor {
                end: node + size,
                first_path: open_paths.len(),
            });
            meter.spend(to_parent.len() + 1)?;
            let Some(symbol) = lookup.symbol(label.as_bytes()) else {
                continue;
            };
            let ending = if size == 1 { weights.per_leaf } else { 1.0 };
            for path in to_parent.map(Some).chain([None]) {
                let (prefix, value) = path.map_or(empty_path, |path| open_paths[path]);
                if let Some(feature) = lookup.feature(prefix, symbol) {
                    open_paths.push((feature, value * weights.per_node));
                    sink(feature, value * weights.per_node * ending);
                }
            }
        }
        Ok(())
    }
}
