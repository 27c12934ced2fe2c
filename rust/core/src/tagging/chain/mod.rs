//! A linear model of whole tag sequences: a weight per feature and tag, and one per tag bigram.

mod context;
mod posterior;
mod training;

use std::ops::Range;

pub use context::Context;
pub use training::{Rule, Trained, TrainingSet};

use super::decode::{Bonuses, Lattice, Path, Pruning, Tagged};
use super::features::{Encoder, Sentences, UNKNOWN, Values};
use crate::{Control, Result, simd};

pub struct Chain {
    pub tag_count: usize,
    /// By row, then by tag. The rows of the vectors come first, and then one per feature.
    /// `f32` halves the memory traffic, which bounds the speed.
    pub weights: Vec<f32>,
    /// As in [`Lattice`].
    pub transitions: Vec<f64>,
}

/// A vector for each token, which may have no dimensions.
#[derive(Clone, Copy)]
pub struct Vectors<'a> {
    pub values: &'a [f32],
    pub dimensions: usize,
}

impl Vectors<'_> {
    /// The vectors of a token and of its two neighbours count, each with rows of weights of its own.
    pub fn row_count(&self) -> usize {
        3 * self.dimensions
    }

    /// The rows of weights that a token's vectors touch, and their factors.
    fn rows(
        &self,
        sentence: &Range<usize>,
        token: usize,
    ) -> impl Iterator<Item = (usize, f64)> + Clone {
        let (first, last) = (token.saturating_sub(1), (token + 1).min(sentence.len() - 1));
        let values = &self.values[sentence.start * self.dimensions..];
        let window = &values[first * self.dimensions..(last + 1) * self.dimensions];
        let skipped = (first + 1 - token) * self.dimensions;
        (skipped..).zip(window.iter().map(|&value| f64::from(value)))
    }
}

/// What a model tags, and with what.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub encoder: &'a Encoder,
    pub pruning: Option<&'a Pruning>,
    pub sentences: &'a Sentences,
    pub vectors: Vectors<'a>,
    pub bonuses: Bonuses<'a>,
}

#[derive(Default)]
struct Scratch {
    values: Values,
    padded: Vec<u32>,
    features: Vec<u32>,
    emissions: Vec<f64>,
    best: Vec<f64>,
}

impl Chain {
    /// Margins are left empty unless asked for, since they cost several times the tags.
    pub fn tag(&self, input: Input, with_margins: bool, control: &Control) -> Result<Vec<Tagged>> {
        input.sentences.map(control, |scratch, tokens| {
            control.advance(1);
            let tagged = self.read(input, tokens, scratch, |lattice, best| {
                let tags = lattice.best_path(best);
                let margins = if with_margins {
                    lattice.margins(best, &tags)
                } else {
                    Vec::new()
                };
                Tagged { tags, margins }
            });
            Ok(tagged.unwrap_or_default())
        })
    }

    pub fn best_paths(
        &self,
        input: Input,
        count: usize,
        control: &Control,
    ) -> Result<Vec<Vec<Path>>> {
        input.sentences.map(control, |scratch, tokens| {
            let paths = self.read(input, tokens, scratch, |lattice, best| {
                lattice.best_paths(best, count, &mut control.meter())
            });
            paths.unwrap_or_else(|| Ok(vec![Path::default()]))
        })
    }

    /// None for an empty sentence.
    fn read<R>(
        &self,
        input: Input,
        tokens: Range<usize>,
        scratch: &mut Scratch,
        result: impl FnOnce(&Lattice, &[f64]) -> R,
    ) -> Option<R> {
        let encoder = input.encoder;
        encoder.read(input.sentences, tokens.clone(), &mut scratch.values);
        (!tokens.is_empty()).then(|| {
            encoder.all_features(&scratch.values, &mut scratch.padded, &mut scratch.features);
            self.emit(
                &scratch.features,
                input.vectors,
                &tokens,
                &mut scratch.emissions,
            );
            for (token, scores) in tokens.zip(scratch.emissions.chunks_mut(self.tag_count)) {
                scores
                    .iter_mut()
                    .zip(input.bonuses.at(token))
                    .for_each(|(score, bonus)| *score += bonus);
            }
            let lattice = self.lattice(&scratch.emissions);
            lattice.forward(input.pruning, &mut scratch.best);
            result(&lattice, &scratch.best)
        })
    }

    /// Writes each token's score for each tag. `features` are by token, then by template.
    fn emit(
        &self,
        features: &[u32],
        vectors: Vectors,
        tokens: &Range<usize>,
        emissions: &mut Vec<f64>,
    ) {
        let (tag_count, width) = (self.tag_count, features.len() / tokens.len());
        emissions.clear();
        emissions.resize(tokens.len() * tag_count, 0.0);
        let (mut rows, mut more) = (vec![0; width], vec![0.0; tag_count]);
        for (token, sums) in emissions.chunks_mut(tag_count).enumerate() {
            let mut known = 0;
            for &row in &features[token * width..][..width] {
                rows[known] = (vectors.row_count() + row as usize) * tag_count;
                known += usize::from(row != UNKNOWN);
            }
            let rows = rows[..known].iter().map(|&start| (start, 1.0));
            simd::fold_rows(
                sums,
                &self.weights,
                rows,
                (0.0, |sum, _, weight| sum + weight),
            );
            if vectors.dimensions > 0 {
                let rows = vectors
                    .rows(tokens, token)
                    .map(|(row, by)| (row * tag_count, by));
                let step = |sum: f64, by: f64, weight: f64| sum + by * weight;
                simd::fold_rows(&mut more, &self.weights, rows, (0.0, step));
                simd::add_scaled(sums, 1.0, &more);
            }
        }
    }

    fn lattice<'a>(&'a self, emissions: &'a [f64]) -> Lattice<'a> {
        Lattice {
            tag_count: self.tag_count,
            emissions,
            transitions: &self.transitions,
        }
    }
}
