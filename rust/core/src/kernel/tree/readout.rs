//! What Δ vectors add up to: a row of kernel values, or a model's scores.

use super::corpus::{Corpus, Occurrence};
use super::recurrence::Deltas;
use crate::kernel::Coefficients;
use crate::lists::for_each_unrolled;
use crate::number::Number;
use crate::simd;

pub enum Readout {
    /// An output per tree, not yet normalised.
    Row { trees: usize },
    /// Coefficients and norms are folded into the distinct nodes, so a score is a dot product.
    Scores {
        outputs: usize,
        /// By tree, then by output.
        by_tree: Vec<f64>,
        /// By group, then by output, then by place.
        by_node: Vec<f64>,
    },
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
        let mut by_node = vec![0.0; corpus.groups.node_count() * outputs];
        for key in 0..corpus.groups.key_count() {
            let group = corpus.groups.all(key as u32);
            let weights = &mut by_node[group.start * outputs..group.end * outputs];
            fold(&corpus.occurrences[key], 1.0, (&by_tree, outputs), weights);
        }
        Self::Scores {
            outputs,
            by_tree,
            by_node,
        }
    }

    pub fn width(&self) -> usize {
        match *self {
            Self::Row { trees } => trees,
            Self::Scores { outputs, .. } => outputs,
        }
    }

    /// The steps that [`Self::add`] takes for a key.
    pub fn cost(&self, corpus: &Corpus, key: u32) -> usize {
        match *self {
            Self::Row { .. } => corpus.occurrences[key as usize].len(),
            Self::Scores { outputs, .. } => outputs * corpus.groups.all(key).len(),
        }
    }

    #[inline(always)]
    pub fn add(&self, corpus: &Corpus, Deltas { key, values }: Deltas<f64>, sums: &mut [f64]) {
        match self {
            Self::Row { .. } => scatter(&corpus.occurrences[key as usize], values, sums),
            Self::Scores { by_node, .. } => {
                let start = corpus.groups.all(key).start * sums.len();
                simd::add_products(sums, &by_node[start..][..sums.len() * values.len()], values);
            }
        }
    }

    #[inline(always)]
    pub fn add_for_tree(&self, tree: u32, value: f64, sums: &mut [f64]) {
        match self {
            Self::Row { .. } => sums[tree as usize] += value,
            Self::Scores { by_tree, .. } => {
                let weights = &by_tree[tree as usize * sums.len()..];
                for (sum, weight) in sums.iter_mut().zip(weights) {
                    *sum += value * weight;
                }
            }
        }
    }

    /// Reads out a key's vectors as [`Self::add`] does, and `factor` times more for `extra`.
    pub fn extended(
        &self,
        corpus: &Corpus,
        key: u32,
        factor: f64,
        extra: Vec<Occurrence>,
    ) -> Extended {
        let Self::Scores {
            outputs,
            by_tree,
            by_node,
        } = self
        else {
            return Extended::Row { factor, extra };
        };
        let group = corpus.groups.all(key);
        let mut weights = by_node[group.start * outputs..group.end * outputs].to_vec();
        fold(&extra, factor, (by_tree, *outputs), &mut weights);
        Extended::Scores(weights)
    }
}

pub enum Extended {
    Row { factor: f64, extra: Vec<Occurrence> },
    Scores(Vec<f64>),
}

impl Extended {
    pub fn add(&self, corpus: &Corpus, Deltas { key, values }: Deltas<f64>, sums: &mut [f64]) {
        match self {
            Self::Row { factor, extra } => {
                scatter(&corpus.occurrences[key as usize], values, sums);
                for_each_unrolled(extra, |found| {
                    sums[found.tree as usize] += factor * values[found.place as usize];
                });
            }
            Self::Scores(weights) => simd::add_products(sums, weights, values),
        }
    }
}

/// Adds the weights of the trees to those of one group's nodes, of which a cut key has none.
fn fold(
    found: &[Occurrence],
    factor: f64,
    (by_tree, outputs): (&[f64], usize),
    weights: &mut [f64],
) {
    if weights.is_empty() {
        return;
    }
    for (output, weights) in weights.chunks_mut(weights.len() / outputs).enumerate() {
        for found in found {
            weights[found.place as usize] +=
                factor * by_tree[found.tree as usize * outputs + output];
        }
    }
}

#[inline(never)]
pub fn scatter<N: Number>(occurrences: &[Occurrence], values: &[N], row: &mut [N]) {
    for_each_unrolled(occurrences, |found| {
        let sum = &mut row[found.tree as usize];
        *sum = *sum + values[found.place as usize];
    });
}
