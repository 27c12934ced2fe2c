//! Online training: after each sentence, the weights move from what the model expected towards the
//! correct tags. The result is the mean of the weights over all steps.

use super::posterior::{Expected, Posterior};
use super::{Chain, Vectors};
use crate::tagging::features::{Encoder, Sentences, UNKNOWN};
use crate::{Control, Result, simd};

pub struct TrainingSet<'a> {
    pub sentences: &'a Sentences,
    /// The correct tag of each token.
    pub tags: &'a [u32],
    pub encoder: &'a Encoder,
    /// By token, then by template.
    pub features: &'a [u32],
    pub vectors: Vectors<'a>,
}

#[derive(Clone, Copy)]
pub enum Rule {
    /// The model expects its best sequence (Collins 2002).
    Perceptron,
    /// It expects each sequence by its probability, as a conditional random field does.
    Likelihood {
        rate: f64,
        /// The share of features that a step hides, so that none is relied on alone.
        dropout: f64,
        /// Added to each wrong tag's score (Gimpel & Smith 2010).
        margin: f64,
        seed: u64,
    },
}

/// A smaller error in a tag's probability moves no weight, which keeps the weights sparse.
const LEAST_ERROR: f64 = 0.02;

/// The mean of all weights is w − Σ (time · update) / visits, so this keeps those sums too.
struct Averaged {
    model: Chain,
    timed_weights: Vec<f64>,
    timed_transitions: Vec<f64>,
    /// Each feature's row among those of features. It gets one when an update first touches it.
    rows: Vec<u32>,
    used: Vec<usize>,
    vector_rows: usize,
}

impl Averaged {
    fn row_of(&mut self, feature: u32) -> usize {
        let row = &mut self.rows[feature as usize];
        if *row == UNKNOWN {
            *row = self.used.len() as u32;
            self.used.push(feature as usize);
            let size = (self.vector_rows + self.used.len()) * self.model.tag_count;
            self.model.weights.resize(size, 0.0);
            self.timed_weights.resize(size, 0.0);
        }
        self.vector_rows + *row as usize
    }

    fn move_weight(&mut self, row: usize, tag: usize, by: f64, time: f64) {
        let at = row * self.model.tag_count + tag;
        self.model.weights[at] += by as f32;
        self.timed_weights[at] += by * time;
    }

    fn move_transition(&mut self, at: usize, by: f64, time: f64) {
        self.model.transitions[at] += by;
        self.timed_transitions[at] += by * time;
    }

    /// In use no feature is hidden, so each counts only the share `kept` of its weight.
    fn finish(mut self, visits: f64, kept: f64) -> (Chain, Vec<usize>) {
        let first_of_features = self.vector_rows * self.model.tag_count;
        for (at, (weight, timed)) in self
            .model
            .weights
            .iter_mut()
            .zip(self.timed_weights)
            .enumerate()
        {
            let scale = if at < first_of_features { 1.0 } else { kept };
            *weight = (scale * (f64::from(*weight) - timed / visits)) as f32;
        }
        let transitions = &mut self.model.transitions;
        simd::add_scaled(transitions, -1.0 / visits, &self.timed_transitions);
        (self.model, self.used)
    }
}

impl Chain {
    /// Visits the sentences in `order`. `transitions` are 0, or −∞ where forbidden.
    /// Only features that an update touches get weights. Their ids are returned in order.
    pub fn train(
        set: TrainingSet,
        rule: Rule,
        order: &[usize],
        transitions: Vec<f64>,
        control: &Control,
    ) -> Result<(Self, Vec<usize>)> {
        let (width, tag_count) = (set.encoder.template_count(), transitions.len().isqrt() - 1);
        let (rate, dropout, mut random) = match rule {
            Rule::Perceptron => (1.0, 0.0, fastrand::Rng::with_seed(0)),
            Rule::Likelihood {
                rate,
                dropout,
                seed,
                ..
            } => (rate, dropout, fastrand::Rng::with_seed(seed)),
        };
        let vector_rows = set.vectors.row_count();
        let mut posterior = Posterior::new(&transitions);
        let mut averaged = Averaged {
            timed_weights: vec![0.0; vector_rows * tag_count],
            timed_transitions: vec![0.0; transitions.len()],
            model: Self {
                tag_count,
                weights: vec![0.0; vector_rows * tag_count],
                transitions,
            },
            rows: vec![UNKNOWN; set.encoder.feature_count()],
            used: Vec::new(),
            vector_rows,
        };
        let (mut features, mut rows) = (Vec::new(), Vec::new());
        let (mut emissions, mut best, mut errors) = (Vec::new(), Vec::new(), Expected::default());
        for (time, &sentence) in order.iter().enumerate() {
            control.check()?;
            control.advance(1);
            let tokens = set.sentences.tokens(sentence);
            if tokens.is_empty() {
                continue;
            }
            features.clear();
            features.extend(&set.features[tokens.start * width..tokens.end * width]);
            if dropout > 0.0 {
                for feature in &mut features {
                    *feature = if random.f64() < dropout {
                        UNKNOWN
                    } else {
                        *feature
                    };
                }
            }
            let row_of = |&feature: &u32| *averaged.rows.get(feature as usize).unwrap_or(&UNKNOWN);
            rows.clear();
            rows.extend(features.iter().map(row_of));
            averaged
                .model
                .emit(&rows, set.vectors, &tokens, &mut emissions);

            let gold = &set.tags[tokens.clone()];
            match rule {
                Rule::Perceptron => {
                    let lattice = averaged.model.lattice(&emissions);
                    lattice.forward(&mut best);
                    errors.set_path(&lattice.best_path(&best), tag_count);
                }
                Rule::Likelihood { margin, .. } => {
                    for (scores, &tag) in emissions.chunks_mut(tag_count).zip(gold) {
                        scores[tag as usize] -= margin;
                    }
                    posterior.expect(&mut emissions, gold, &mut errors);
                }
            }
            errors.subtract_path(gold, tag_count);
            for (token, tag, error) in errors.tags(LEAST_ERROR) {
                let (by, time) = (-rate * error, time as f64);
                let of_token = features[token * width..][..width].iter();
                for &feature in of_token.filter(|&&feature| feature != UNKNOWN) {
                    let row = averaged.row_of(feature);
                    averaged.move_weight(row, tag, by, time);
                }
                for (row, value) in set.vectors.rows(&tokens, token) {
                    averaged.move_weight(row, tag, by * value, time);
                }
            }
            for (at, error) in errors.transitions(LEAST_ERROR) {
                averaged.move_transition(at, -rate * error, time as f64);
                posterior.set_transition(at, averaged.model.transitions[at]);
            }
        }
        Ok(averaged.finish(order.len() as f64, 1.0 - dropout))
    }
}
