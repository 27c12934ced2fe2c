//! Turns Δ vectors into outputs: a row of kernel values, or a model's scores.

use super::sparse_weights::SparseWeights;
use crate::kernel::Coefficients;
use crate::kernel::tree::corpus::{Corpus, Occurrence};
use crate::kernel::tree::ids::{Key, TreeId};
use crate::kernel::tree::recurrence::Deltas;
use crate::lists::for_each_unrolled;
use crate::number::Number;
use crate::simd;

pub enum Readout {
    /// An output per tree, not yet normalised: each Δ goes to the trees that have that member.
    Row { trees: usize },
    /// Each member weighs what the trees that have it weigh together. A score is then a dot product.
    Scores {
        outputs: usize,
        /// Coefficient times scale: by tree, then by output.
        by_tree: Vec<f64>,
        /// By group, then by output, then by member.
        by_member: Vec<f64>,
    },
    /// The same without the weights that are 0.
    SparseScores(SparseWeights),
}

impl Readout {
    /// The corpus holds the examples from `first` on, with these `scales`.
    pub fn scores(
        corpus: &Corpus,
        coefficients: &Coefficients,
        first: usize,
        scales: &[f64],
    ) -> Self {
        let outputs = coefficients.outputs;
        let mut by_tree = vec![0.0; scales.len() * outputs];
        for (tree, scale) in scales.iter().enumerate() {
            for &(output, coefficient) in &coefficients.by_example[first + tree] {
                by_tree[tree * outputs + output] = coefficient * scale;
            }
        }
        let mut by_member = vec![0.0; corpus.groups.member_count() * outputs];
        for key in corpus.groups.keys().filter(|&key| !corpus.is_cut(key)) {
            let group = corpus.groups.all(key);
            let weights = &mut by_member[group.start * outputs..group.end * outputs];
            fold(corpus.occurrences(key), 1.0, &by_tree, outputs, weights);
        }
        Self::Scores {
            outputs,
            by_tree,
            by_member,
        }
    }

    pub fn width(&self) -> usize {
        match *self {
            Self::Row { trees } => trees,
            Self::Scores { outputs, .. } => outputs,
            Self::SparseScores(ref weights) => weights.outputs,
        }
    }

    /// The steps that [`Self::add`] takes for a key.
    pub fn cost(&self, corpus: &Corpus, key: Key) -> usize {
        match *self {
            Self::Row { .. } => corpus.occurrences(key).len(),
            Self::Scores { outputs, .. } => outputs * corpus.groups.all(key).len(),
            Self::SparseScores(ref weights) => weights.cost(key),
        }
    }

    #[inline(always)]
    pub fn add(&self, corpus: &Corpus, Deltas { key, values }: Deltas<f64>, sums: &mut [f64]) {
        match self {
            Self::Row { .. } => scatter(corpus.occurrences(key), values, sums),
            Self::Scores { by_member, .. } => {
                let weights = &by_member[corpus.groups.all(key).start * sums.len()..];
                simd::add_products(sums, &weights[..sums.len() * values.len()], values);
            }
            Self::SparseScores(weights) => weights.add(Deltas { key, values }, sums),
        }
    }

    /// Adds one Δ with a node of this tree.
    #[inline(always)]
    pub fn add_for_tree(&self, tree: TreeId, value: f64, sums: &mut [f64]) {
        match self {
            Self::Row { .. } => sums[tree.index()] += value,
            Self::SparseScores(weights) => weights.add_for_tree(tree, value, sums),
            Self::Scores { by_tree, .. } => {
                let weights = &by_tree[tree.index() * sums.len()..];
                for (sum, weight) in sums.iter_mut().zip(weights) {
                    *sum += value * weight;
                }
            }
        }
    }

    /// A readout for one key, under which the `extra` occurrences count `factor` times more.
    pub fn boosted(
        &self,
        corpus: &Corpus,
        key: Key,
        factor: f64,
        extra: Vec<Occurrence>,
    ) -> Boosted {
        let Self::Scores {
            outputs,
            by_tree,
            by_member,
        } = self
        else {
            return Boosted::ByTree { factor, extra };
        };
        let group = corpus.groups.all(key);
        let mut weights = by_member[group.start * outputs..group.end * outputs].to_vec();
        fold(&extra, factor, by_tree, *outputs, &mut weights);
        Boosted::Scores(weights)
    }
}

pub enum Boosted {
    ByTree { factor: f64, extra: Vec<Occurrence> },
    Scores(Vec<f64>),
}

impl Boosted {
    pub fn add(&self, corpus: &Corpus, readout: &Readout, deltas: Deltas<f64>, sums: &mut [f64]) {
        let values = deltas.values;
        match self {
            Self::ByTree { factor, extra } => {
                readout.add(corpus, deltas, sums);
                for_each_unrolled(extra, |found| {
                    readout.add_for_tree(found.tree, factor * values[found.member.index()], sums);
                });
            }
            Self::Scores(weights) => simd::add_products(sums, weights, values),
        }
    }
}

/// Adds the weights of the trees to those of one group's members.
fn fold(
    occurrences: &[Occurrence],
    factor: f64,
    by_tree: &[f64],
    outputs: usize,
    weights: &mut [f64],
) {
    let members = weights.len().checked_div(outputs).unwrap_or(0);
    for output in 0..outputs {
        let weights = &mut weights[output * members..][..members];
        for found in occurrences {
            weights[found.member.index()] +=
                factor * by_tree[found.tree.index() * outputs + output];
        }
    }
}

/// Adds each member's value to the row's entry for each tree that has it.
#[inline(never)]
pub fn scatter<N: Number>(occurrences: &[Occurrence], values: &[N], row: &mut [N]) {
    let mut add = |found: &Occurrence| {
        let sum = &mut row[found.tree.index()];
        *sum = *sum + values[found.member.index()];
    };
    // Neighbours often add to one tree, and would wait for each other. So four parts take turns.
    let quarter = occurrences.len() / 4;
    let part = |index: usize| &occurrences[index * quarter..][..quarter];
    for (((a, b), c), d) in part(0).iter().zip(part(1)).zip(part(2)).zip(part(3)) {
        add(a);
        add(b);
        add(c);
        add(d);
    }
    occurrences[4 * quarter..].iter().for_each(add);
}
