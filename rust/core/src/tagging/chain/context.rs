//! Learning weights for the vectors that a language model gives words in their context.
//!
//! A tag has no weights of its own for them. It adds those of its two *groups*, such as the type
//! "city" and the role "begins a chunk". That is as accurate, and there are far fewer groups.

use std::ops::Range;

use super::Vectors;
use crate::simd;

const LANES: usize = 32;

pub struct Context<'a> {
    pub vectors: Vectors<'a>,
    /// The size of a step, beside that of a feature.
    pub rate: f64,
}

pub(super) struct ContextWeights<'a> {
    context: Context<'a>,
    groups: &'a [[u32; 2]],
    /// By group, then by dimension.
    weights: Vec<f32>,
    /// The sum of the updates, each times the share of the training that had passed.
    timed: Vec<f32>,
    by_group: Vec<f64>,
}

impl<'a> ContextWeights<'a> {
    pub fn new(context: Context<'a>, groups: &'a [[u32; 2]]) -> Self {
        let count = groups
            .as_flattened()
            .iter()
            .max()
            .map_or(0, |&last| last as usize + 1);
        let weights = vec![0.0; count * context.vectors.dimensions];
        Self {
            context,
            groups,
            timed: weights.clone(),
            weights,
            by_group: vec![0.0; count],
        }
    }

    pub fn is_empty(&self) -> bool {
        self.weights.is_empty()
    }

    fn vector(&self, token: usize) -> &'a [f32] {
        let Vectors { values, dimensions } = self.context.vectors;
        &values[token * dimensions..][..dimensions]
    }

    /// `emissions` are by token, then by tag.
    pub fn add_scores(&mut self, tokens: Range<usize>, emissions: &mut [f64]) {
        for (token, scores) in tokens.zip(emissions.chunks_mut(self.groups.len())) {
            let vector = self.vector(token);
            for (sum, weights) in self
                .by_group
                .iter_mut()
                .zip(self.weights.chunks(vector.len()))
            {
                *sum = f64::from(dot(vector, weights));
            }
            for (score, &[kind, role]) in scores.iter_mut().zip(self.groups) {
                *score += self.by_group[kind as usize] + self.by_group[role as usize];
            }
        }
    }

    /// `steps` are tags, and how far each one's score is to move.
    pub fn update(&mut self, token: usize, steps: &[(usize, f64)], passed: f64) {
        self.by_group.fill(0.0);
        for &(tag, by) in steps {
            for group in self.groups[tag] {
                self.by_group[group as usize] += self.context.rate * by;
            }
        }
        let vector = self.vector(token);
        for (group, &by) in self
            .by_group
            .iter()
            .enumerate()
            .filter(|(_, by)| **by != 0.0)
        {
            let at = group * vector.len();
            add_scaled(&mut self.weights[at..], by as f32, vector);
            add_scaled(&mut self.timed[at..], (by * passed) as f32, vector);
        }
    }

    /// The mean over all steps.
    pub fn finish(mut self) -> Vec<f32> {
        add_scaled(&mut self.weights, -1.0, &self.timed);
        self.weights
    }
}

/// Over the length of `a`. The lanes fix the order of the sum, whatever the processor.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b[..a.len()].as_chunks::<LANES>());
    simd::dispatch(
        #[inline(always)]
        || {
            let mut lanes = [0.0; LANES];
            for (a, b) in a.iter().zip(b) {
                (0..LANES).for_each(|lane| lanes[lane] += a[lane] * b[lane]);
            }
            let lanes = std::hint::black_box(lanes);
            let folded: [f32; 8] = std::array::from_fn(|at| {
                (lanes[at] + lanes[at + 8]) + (lanes[at + 16] + lanes[at + 24])
            });
            let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a * b);
            folded.into_iter().chain(rest).sum()
        },
    )
}

fn add_scaled(target: &mut [f32], factor: f32, source: &[f32]) {
    simd::dispatch(
        #[inline(always)]
        || {
            for (target, source) in target.iter_mut().zip(source) {
                *target += factor * source;
            }
        },
    );
}
