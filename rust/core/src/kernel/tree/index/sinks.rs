//! Where the results of a sweep go: into one query's outputs, or into a weighted sum of many rows.

use super::build::Index;
use super::readout::Readout;
use super::roots::LinearRoot;
use crate::kernel::tree::ids::{Key, MemoId, TreeId};
use crate::kernel::tree::recurrence::Deltas;
use crate::kernel::tree::totals::Totals;
use crate::simd;

pub trait Sink {
    fn add_vector(&mut self, index: &Index, deltas: Deltas<f64>);

    /// The vector of the query's second node, which stands for its root's too.
    fn add_below_root(&mut self, index: &Index, root: &LinearRoot, deltas: Deltas<f64>);

    /// An entry of the memo, and all below it.
    fn add_memo(&mut self, index: &Index, id: MemoId);

    fn add_for_tree(&mut self, index: &Index, tree: TreeId, value: f64);
}

/// Keeps its buffers from one query to the next.
#[derive(Default)]
pub struct OutputBuffers {
    totals: Totals<f64>,
    pending: Vec<MemoId>,
}

/// The outputs of a query whose own scale is 1.
pub struct Outputs<'a> {
    sums: &'a mut [f64],
    buffers: &'a mut OutputBuffers,
}

impl<'a> Outputs<'a> {
    pub fn new(sums: &'a mut [f64], buffers: &'a mut OutputBuffers) -> Self {
        sums.fill(0.0);
        buffers.totals.clear();
        Self { sums, buffers }
    }

    /// Whether the sums are finite.
    pub fn finish(self, index: &Index) -> bool {
        for deltas in self.buffers.totals.iter() {
            index.readout.add(&index.corpus, deltas, self.sums);
        }
        simd::all_finite(self.sums)
    }
}

impl Sink for Outputs<'_> {
    #[inline(always)]
    fn add_vector(&mut self, index: &Index, deltas: Deltas<f64>) {
        match index.readout {
            // One dot product costs less than adding to a total.
            Readout::Scores { outputs: 1, .. } => {
                index.readout.add(&index.corpus, deltas, self.sums)
            }
            _ => self.buffers.totals.add(deltas),
        }
    }

    #[inline(always)]
    fn add_below_root(&mut self, index: &Index, root: &LinearRoot, deltas: Deltas<f64>) {
        root.child_readout
            .add(&index.corpus, &index.readout, deltas, self.sums);
        simd::add_scaled(self.sums, 1.0, &root.constant);
    }

    #[inline(always)]
    fn add_memo(&mut self, index: &Index, id: MemoId) {
        let pending = &mut self.buffers.pending;
        index
            .memo
            .read_out(id, &index.corpus, &index.readout, self.sums, pending);
    }

    #[inline(always)]
    fn add_for_tree(&mut self, index: &Index, tree: TreeId, value: f64) {
        index.readout.add_for_tree(tree, value, self.sums);
    }
}

/// `Σ weight · row` over many queries. Reading out is linear, so it waits for the last query. Until
/// then an entry of the memo costs one addition, and a query nothing per tree of the corpus.
pub struct RowSum {
    /// Of the query that is being swept.
    pub weight: f64,
    sums: Vec<f64>,
    totals: Totals<f64>,
    by_memo: Vec<f64>,
    /// By linear root: the sum of the weights, and that of the vectors below it.
    by_root: Vec<((Key, Key), f64, Vec<f64>)>,
}

impl RowSum {
    pub fn new(index: &Index) -> Self {
        Self {
            weight: 0.0,
            sums: vec![0.0; index.readout.width()],
            totals: Totals::default(),
            by_memo: vec![0.0; index.memo.len()],
            by_root: Vec::new(),
        }
    }

    /// The total of several sums, by tree. None if it is not finite.
    pub fn finish(parts: Vec<Self>, index: &Index) -> Option<Vec<f64>> {
        let mut parts = parts.into_iter();
        let mut total = parts.next().unwrap_or_else(|| Self::new(index));
        for part in parts {
            simd::add_scaled(&mut total.sums, 1.0, &part.sums);
            simd::add_scaled(&mut total.by_memo, 1.0, &part.by_memo);
            part.totals
                .iter()
                .for_each(|deltas| total.totals.add(deltas));
            part.by_root.iter().for_each(|(keys, weight, values)| {
                total.add_for_root(*keys, *weight, (1.0, values))
            });
        }
        let mut sums = total.read_out(index);
        simd::multiply(&mut sums, 1.0, &index.scales);
        simd::all_finite(&sums).then_some(sums)
    }

    fn add_for_root(&mut self, keys: (Key, Key), weight: f64, (factor, values): (f64, &[f64])) {
        let at = self
            .by_root
            .iter()
            .position(|entry| entry.0 == keys)
            .unwrap_or_else(|| {
                self.by_root.push((keys, 0.0, vec![0.0; values.len()]));
                self.by_root.len() - 1
            });
        self.by_root[at].1 += weight;
        simd::add_scaled(&mut self.by_root[at].2, factor, values);
    }

    fn read_out(mut self, index: &Index) -> Vec<f64> {
        // Parents first, since they hand their weights down.
        for id in (0..index.memo.len()).rev().map(MemoId::new) {
            let weight = self.by_memo[id.index()];
            if weight != 0.0 {
                self.totals.add_scaled(weight, index.memo.deltas(id));
                index
                    .memo
                    .children(id)
                    .for_each(|child| self.by_memo[child.index()] += weight);
            }
        }
        for deltas in self.totals.iter() {
            index.readout.add(&index.corpus, deltas, &mut self.sums);
        }
        for (keys, weight, values) in &self.by_root {
            let mut roots = index.linear_roots.iter();
            let root = roots
                .find(|root| (root.key, root.child_key) == *keys)
                .expect("it was used");
            let deltas = Deltas {
                key: root.child_key,
                values,
            };
            root.child_readout
                .add(&index.corpus, &index.readout, deltas, &mut self.sums);
            simd::add_scaled(&mut self.sums, *weight, &root.constant);
        }
        self.sums
    }
}

impl Sink for RowSum {
    #[inline(always)]
    fn add_vector(&mut self, _: &Index, deltas: Deltas<f64>) {
        self.totals.add_scaled(self.weight, deltas);
    }

    fn add_below_root(&mut self, _: &Index, root: &LinearRoot, deltas: Deltas<f64>) {
        self.add_for_root(
            (root.key, root.child_key),
            self.weight,
            (self.weight, deltas.values),
        );
    }

    #[inline(always)]
    fn add_memo(&mut self, _: &Index, id: MemoId) {
        self.by_memo[id.index()] += self.weight;
    }

    #[inline(always)]
    fn add_for_tree(&mut self, _: &Index, tree: TreeId, value: f64) {
        self.sums[tree.index()] += self.weight * value;
    }
}
