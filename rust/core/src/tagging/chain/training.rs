//! Online training: after each sentence, the weights move from what the model expected towards the
//! correct tags. The result is the mean of the weights over all steps.

use super::context::{Context, ContextWeights};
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
    pub context: Context<'a>,
    /// By tag: the group of its type, and that of its role in a chunk.
    pub groups: &'a [[u32; 2]],
}

pub struct Trained {
    pub model: Chain,
    /// Only features that an update touches get weights. These are their ids, in order.
    pub used: Vec<usize>,
    /// By group, then by dimension.
    pub context_weights: Vec<f32>,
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
        /// The share of tokens whose features it hides all, so that the vectors count for more.
        token_dropout: f64,
        /// The share of a tag's step that the other tags of its type take too. A rare type then learns from
        /// all its chunks, whatever their length.
        sharing: f64,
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

    fn move_weights(&mut self, row: usize, steps: &[(usize, f64)], value: f64, time: f64) {
        for &(tag, by) in steps {
            let (at, by) = (row * self.model.tag_count + tag, by * value);
            self.model.weights[at] += by as f32;
            self.timed_weights[at] += by * time;
        }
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
    pub fn train(
        set: TrainingSet,
        rule: Rule,
        order: &[usize],
        transitions: Vec<f64>,
        control: &Control,
    ) -> Result<Trained> {
        let (width, tag_count) = (set.encoder.template_count(), transitions.len().isqrt() - 1);
        let (rate, dropout, token_dropout, sharing, seed) = match rule {
            Rule::Perceptron => (1.0, 0.0, 0.0, 0.0, 0),
            Rule::Likelihood {
                rate,
                dropout,
                token_dropout,
                sharing,
                seed,
                ..
            } => (rate, dropout, token_dropout, sharing, seed),
        };
        let mut random = fastrand::Rng::with_seed(seed);
        let mut context = ContextWeights::new(set.context, set.groups);
        let kin = Vec::from_iter(set.groups.iter().map(|&[kind, _]| {
            Vec::from_iter((0..tag_count).filter(|&tag| set.groups[tag][0] == kind))
        }));
        let (mut steps, mut shared) = (Vec::new(), Vec::new());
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
            if token_dropout > 0.0 {
                for of_token in features
                    .chunks_mut(width)
                    .filter(|_| random.f64() < token_dropout)
                {
                    of_token.fill(UNKNOWN);
                }
            }
            let row_of = |&feature: &u32| *averaged.rows.get(feature as usize).unwrap_or(&UNKNOWN);
            rows.clear();
            rows.extend(features.iter().map(row_of));
            averaged
                .model
                .emit(&rows, set.vectors, &tokens, &mut emissions);
            if !context.is_empty() {
                context.add_scores(tokens.clone(), &mut emissions);
            }

            let gold = &set.tags[tokens.clone()];
            match rule {
                Rule::Perceptron => {
                    let lattice = averaged.model.lattice(&emissions);
                    lattice.forward(None, &mut best);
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
            let mut wrong = errors.tags(LEAST_ERROR).peekable();
            while let Some(&(token, ..)) = wrong.peek() {
                steps.clear();
                while let Some((_, tag, error)) = wrong.next_if(|entry| entry.0 == token) {
                    steps.push((tag, -rate * error));
                }
                if !context.is_empty() {
                    context.update(
                        tokens.start + token,
                        &steps,
                        time as f64 / order.len() as f64,
                    );
                }
                spread(&steps, &kin, sharing, &mut shared);
                shared.retain(|(_, by)| by.abs() > rate * LEAST_ERROR);
                let of_token = features[token * width..][..width].iter();
                for &feature in of_token.filter(|&&feature| feature != UNKNOWN) {
                    let row = averaged.row_of(feature);
                    averaged.move_weights(row, &shared, 1.0, time as f64);
                }
                for (row, value) in set.vectors.rows(&tokens, token) {
                    averaged.move_weights(row, &shared, value, time as f64);
                }
            }
            for (at, error) in errors.transitions(LEAST_ERROR) {
                averaged.move_transition(at, -rate * error, time as f64);
                posterior.set_transition(at, averaged.model.transitions[at]);
            }
        }
        let (model, used) = averaged.finish(order.len() as f64, 1.0 - dropout);
        Ok(Trained {
            model,
            used,
            context_weights: context.finish(),
        })
    }
}

/// Adds the share `sharing` of each tag's step to its kin, which are all the tags of its type.
fn spread(steps: &[(usize, f64)], kin: &[Vec<usize>], sharing: f64, out: &mut Vec<(usize, f64)>) {
    out.clear();
    for &(tag, by) in steps {
        if sharing == 0.0 {
            out.push((tag, by));
            continue;
        }
        let first = out.iter().position(|&(other, _)| other == kin[tag][0]);
        let first = first.unwrap_or_else(|| {
            out.extend(kin[tag].iter().map(|&other| (other, 0.0)));
            out.len() - kin[tag].len()
        });
        for (other, step) in &mut out[first..][..kin[tag].len()] {
            *step += if *other == tag { by } else { sharing * by };
        }
    }
}
