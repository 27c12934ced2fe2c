//! The averaged structured perceptron for tagging (Collins 2002).

use std::ops::Range;

use super::decode::{Lattice, Path, Tagged};
use super::features::{Encoder, Sentences, UNKNOWN, Values};
use crate::{Control, Result, simd};

pub struct Perceptron {
    pub tag_count: usize,
    /// By feature, then by tag. `f32` halves the memory traffic, which bounds the speed.
    pub weights: Vec<f32>,
    /// As in [`Lattice`].
    pub transitions: Vec<f64>,
}

pub struct TrainingSet<'a> {
    pub sentences: &'a Sentences,
    /// The correct tag of each token.
    pub tags: &'a [u32],
    pub encoder: &'a Encoder,
    /// By token, then by template.
    pub features: &'a [u32],
}

#[derive(Default)]
struct Scratch {
    values: Values,
    key: Vec<u32>,
    features: Vec<u32>,
    emissions: Vec<f64>,
    best: Vec<f64>,
}

impl Perceptron {
    /// Visits the sentences in `order`. `transitions` are 0, or −∞ where forbidden.
    /// Only features that an update touches get weights. Their ids are returned in order.
    pub fn train(
        set: TrainingSet,
        order: &[usize],
        transitions: Vec<f64>,
        control: &Control,
    ) -> Result<(Self, Vec<usize>)> {
        let TrainingSet {
            sentences,
            tags,
            encoder,
            features,
        } = set;
        let (width, tag_count) = (encoder.template_count(), transitions.len().isqrt() - 1);
        // The mean of all weights is w − Σ (time · update) / visits.
        let (mut timed_weights, mut timed_transitions) = (Vec::new(), vec![0.0; transitions.len()]);
        let mut model = Self {
            tag_count,
            weights: Vec::new(),
            transitions,
        };
        let (mut rows, mut used) = (vec![UNKNOWN; encoder.feature_count()], Vec::new());
        let mut scratch = Scratch::default();
        for (time, &sentence) in order.iter().enumerate() {
            control.check()?;
            control.advance(1);
            let tokens = sentences.tokens(sentence);
            if tokens.is_empty() {
                continue;
            }
            let (own, gold) = (
                &features[tokens.start * width..tokens.end * width],
                &tags[tokens],
            );
            scratch.features.clear();
            scratch
                .features
                .extend(own.iter().map(|&feature| rows[feature as usize]));
            let guess = model.decode(width, &mut scratch, |lattice, best| lattice.best_path(best));
            for (token, own) in own
                .chunks(width)
                .enumerate()
                .filter(|&(t, _)| guess[t] != gold[t])
            {
                for &feature in own {
                    let row = &mut rows[feature as usize];
                    if *row == UNKNOWN {
                        *row = used.len() as u32;
                        used.push(feature as usize);
                        model.weights.resize(used.len() * tag_count, 0.0);
                        timed_weights.resize(used.len() * tag_count, 0.0);
                    }
                    for (tag, sign) in [(gold[token], 1.0), (guess[token], -1.0)] {
                        let at = *row as usize * tag_count + tag as usize;
                        model.weights[at] += sign as f32;
                        timed_weights[at] += sign * time as f64;
                    }
                }
            }
            for (path, sign) in [(gold, 1.0), (&guess, -1.0)] {
                let mut from = tag_count;
                for to in path.iter().map(|&tag| tag as usize).chain([tag_count]) {
                    model.transitions[from * (tag_count + 1) + to] += sign;
                    timed_transitions[from * (tag_count + 1) + to] += sign * time as f64;
                    from = to;
                }
            }
        }
        let visits = order.len() as f64;
        for (weight, timed) in model.weights.iter_mut().zip(timed_weights) {
            *weight = (f64::from(*weight) - timed / visits) as f32;
        }
        simd::add_scaled(&mut model.transitions, -1.0 / visits, &timed_transitions);
        Ok((model, used))
    }

    /// Margins are left empty unless asked for, since they cost several times the tags.
    pub fn tag(
        &self,
        encoder: &Encoder,
        sentences: &Sentences,
        with_margins: bool,
        control: &Control,
    ) -> Result<Vec<Tagged>> {
        sentences.map(control, |scratch, tokens| {
            control.advance(1);
            let tagged = self.read(encoder, sentences, tokens, scratch, |lattice, best| {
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
        encoder: &Encoder,
        sentences: &Sentences,
        count: usize,
        control: &Control,
    ) -> Result<Vec<Vec<Path>>> {
        sentences.map(control, |scratch, tokens| {
            let paths = self.read(encoder, sentences, tokens, scratch, |lattice, best| {
                lattice.best_paths(best, count, &mut control.meter())
            });
            paths.unwrap_or_else(|| Ok(vec![Path::default()]))
        })
    }

    /// None for an empty sentence.
    fn read<R>(
        &self,
        encoder: &Encoder,
        sentences: &Sentences,
        tokens: Range<usize>,
        scratch: &mut Scratch,
        result: impl FnOnce(&Lattice, &[f64]) -> R,
    ) -> Option<R> {
        let (length, width) = (tokens.len(), encoder.template_count());
        encoder.read(sentences, tokens, &mut scratch.values);
        scratch.features.resize(length * width, 0);
        // Template by template, which the processor's branch predictor learns.
        for template in 0..width {
            for token in 0..length {
                let feature =
                    encoder.feature(template, &scratch.values, token, |_| 0, &mut scratch.key);
                scratch.features[token * width + template] = feature;
            }
        }
        (length > 0).then(|| self.decode(width, scratch, result))
    }

    fn decode<R>(
        &self,
        width: usize,
        scratch: &mut Scratch,
        result: impl FnOnce(&Lattice, &[f64]) -> R,
    ) -> R {
        let Scratch {
            features,
            emissions,
            best,
            ..
        } = scratch;
        let tag_count = self.tag_count;
        emissions.clear();
        emissions.resize(features.len() / width * tag_count, 0.0);
        let mut rows = vec![0; width];
        for (own, sums) in features.chunks(width).zip(emissions.chunks_mut(tag_count)) {
            let mut known = 0;
            for &row in own {
                rows[known] = row as usize * tag_count;
                known += usize::from(row != UNKNOWN);
            }
            let rows = rows[..known].iter().map(|&start| (start, 1.0));
            simd::fold_rows(
                sums,
                &self.weights,
                rows,
                (0.0, |sum, _, weight| sum + weight),
            );
        }
        let lattice = Lattice {
            tag_count,
            emissions,
            transitions: &self.transitions,
        };
        lattice.forward(best);
        result(&lattice, best)
    }
}
