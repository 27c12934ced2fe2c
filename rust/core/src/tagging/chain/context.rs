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
    /// The size of a step, beside that of a feature: for the token's vector, and its neighbours'.
    pub rate: f64,
    pub rate_beside: f64,
}

pub(super) struct ContextWeights<'a> {
    context: Context<'a>,
    groups: &'a [[u32; 2]],
    /// By group. Then for the previous token, this one and the next; then by dimension.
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
            .map_or(0, |&g| g as usize + 1);
        let weights = vec![0.0; count * context.vectors.row_count()];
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

    /// The vectors in a token's window, each with its start among a group's weights and its rate.
    fn window(
        &self,
        sentence: &Range<usize>,
        token: usize,
    ) -> impl Iterator<Item = (&'a [f32], usize, f64)> + use<'a> {
        let Vectors { values, dimensions } = self.context.vectors;
        let (rate, beside) = (self.context.rate, self.context.rate_beside);
        let (sentence, next) = (sentence.clone(), sentence.start + token + 1);
        (0..)
            .zip([beside, rate, beside])
            .filter_map(move |(place, rate)| {
                let row = (next + place)
                    .checked_sub(2)
                    .filter(|row| sentence.contains(row))?;
                let vector = &values[row * dimensions..][..dimensions];
                (rate > 0.0).then_some((vector, place * dimensions, rate))
            })
    }

    /// `emissions` are by token, then by tag.
    pub fn add_scores(&mut self, sentence: &Range<usize>, emissions: &mut [f64]) {
        let width = self.context.vectors.row_count();
        for (token, scores) in emissions.chunks_mut(self.groups.len()).enumerate() {
            self.by_group.fill(0.0);
            for (vector, start, _) in self.window(sentence, token) {
                for (sum, weights) in self.by_group.iter_mut().zip(self.weights.chunks(width)) {
                    *sum += f64::from(dot(vector, &weights[start..]));
                }
            }
            for (score, groups) in scores.iter_mut().zip(self.groups) {
                *score += groups
                    .iter()
                    .map(|&g| self.by_group[g as usize])
                    .sum::<f64>();
            }
        }
    }

    /// `steps` are tags, and how far each one's score is to move.
    pub fn update(
        &mut self,
        sentence: &Range<usize>,
        token: usize,
        steps: &[(usize, f64)],
        passed: f64,
    ) {
        self.by_group.fill(0.0);
        for &(tag, by) in steps {
            for group in self.groups[tag] {
                self.by_group[group as usize] += by;
            }
        }
        let width = self.context.vectors.row_count();
        for (vector, start, rate) in self.window(sentence, token) {
            for (group, &by) in self
                .by_group
                .iter()
                .enumerate()
                .filter(|(_, by)| **by != 0.0)
            {
                let at = group * width + start;
                add_scaled(&mut self.weights[at..], (rate * by) as f32, vector);
                add_scaled(&mut self.timed[at..], (rate * by * passed) as f32, vector);
            }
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
