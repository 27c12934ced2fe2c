//! A model with many outputs, of which each support tree has a coefficient for only a few.

use crate::kernel::Coefficients;
use crate::kernel::tree::corpus::Corpus;
use crate::kernel::tree::ids::{Key, TreeId};
use crate::kernel::tree::recurrence::Deltas;
use crate::lists::Lists;

/// Packed, since reading these from memory is most of what a score costs.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Weight {
    /// A member of a group, or an output.
    of: u32,
    value: f64,
}

pub struct SparseWeights {
    pub outputs: usize,
    /// Coefficient times scale.
    by_tree: Lists<Weight>,
    /// By key, the outputs that its group has any weight for.
    runs: Lists<u32>,
    /// For each of those in turn, its weights by member.
    by_member: Lists<Weight>,
}

impl SparseWeights {
    pub fn new(corpus: &Corpus, coefficients: &Coefficients, first: usize, scales: &[f64]) -> Self {
        let (mut by_tree, mut runs, mut by_member) =
            (Lists::default(), Lists::default(), Lists::default());
        for (tree, scale) in (first..).zip(scales) {
            by_tree.push(
                coefficients.by_example[tree]
                    .iter()
                    .map(|&(output, value)| Weight {
                        of: output as u32,
                        value: value * scale,
                    }),
            );
        }
        let mut terms = Vec::new();
        for key in corpus.groups.keys() {
            terms.clear();
            for found in if corpus.is_cut(key) {
                &[]
            } else {
                corpus.occurrences(key)
            } {
                let of_tree: &[Weight] = &by_tree[found.tree.index()];
                terms.extend(
                    of_tree
                        .iter()
                        .map(|&Weight { of, value }| (of, found.member.0, value)),
                );
            }
            terms.sort_by_key(|&(output, member, _)| (output, member));
            runs.push(terms.chunk_by(|a, b| a.0 == b.0).map(|run| {
                by_member.push(run.chunk_by(|a, b| a.1 == b.1).map(|same| Weight {
                    of: same[0].1,
                    value: same.iter().map(|term| term.2).sum(),
                }));
                run[0].0
            }));
        }
        Self {
            outputs: coefficients.outputs,
            by_tree,
            runs,
            by_member,
        }
    }

    pub fn cost(&self, key: Key) -> usize {
        self.by_member
            .span(self.runs.span(key.index()..key.index() + 1))
            .len()
    }

    #[inline(never)]
    pub fn add(&self, Deltas { key, values }: Deltas<f64>, sums: &mut [f64]) {
        let term = |&Weight { of, value }: &Weight| value * values[of as usize];
        for run in self.runs.span(key.index()..key.index() + 1) {
            // Four sums, so that an addition need not wait for the one before.
            let ((chunks, rest), mut lanes) = (self.by_member[run].as_chunks::<4>(), [0.0; 4]);
            for chunk in chunks {
                (0..4).for_each(|lane| lanes[lane] += term(&chunk[lane]));
            }
            let sum: f64 = lanes.into_iter().chain(rest.iter().map(term)).sum();
            sums[self.runs.items()[run] as usize] += sum;
        }
    }

    #[inline(always)]
    pub fn add_for_tree(&self, tree: TreeId, delta: f64, sums: &mut [f64]) {
        for &Weight { of, value } in &self.by_tree[tree.index()] {
            sums[of as usize] += delta * value;
        }
    }
}
