//! Best-first search for the heaviest fragments.
//!
//! Fragments are spelled a token at a time, so each is reached once. A fragment's weight in a model
//! is the sum over its embeddings in the support trees: positive in some trees, negative in others.
//! As it grows it may stop fitting all the negative trees, and keep all the positive ones. So the
//! sum over the positive embeddings alone, each times the most that it can still gain, bounds the
//! weight of everything that it can grow into. The search always extends the prefix with the
//! highest bound, and stops when no bound beats the fragments that it has found.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::rc::Rc;

use hashbrown::HashMap;

use super::embeddings::{Embedder, Embedding};
use super::forest::Token;
use crate::kernel::fragments::{Found, Sign, Wanted};
use crate::kernel::tree::ids::Key;
use crate::{Control, Result};

/// The steps that a prefix costs, however few its embeddings.
const STEPS_PER_PREFIX: usize = 50;

/// The sizes of some weights, each times a factor, summed by the weights' sign.
#[derive(Clone, Copy, Default)]
struct SignedSums {
    positive: f64,
    negative: f64,
}

impl SignedSums {
    fn add(&mut self, weight: f64, factor: f64) {
        if weight > 0.0 {
            self.positive += weight * factor;
        } else if weight < 0.0 {
            self.negative -= weight * factor;
        }
    }
}

/// The beginning of a fragment.
struct Prefix {
    tokens: Vec<Token>,
    /// How many children each open node has so far.
    child_counts: Vec<usize>,
    /// By embedder.
    embeddings: Vec<Vec<Embedding>>,
}

/// A prefix and one more token. Its embeddings are worked out only if its turn comes.
struct Candidate {
    bound: f64,
    prefix: Option<Rc<Prefix>>,
    token: Token,
}

pub struct Search<'a> {
    /// The query's, if there is one, and then the model's. A fragment's weights in the two multiply.
    /// Only the model has negative weights.
    embedders: Vec<Embedder<'a>>,
    root_factor: &'a dyn Fn(Key) -> f64,
    wanted: Wanted,
    candidates: BinaryHeap<Candidate>,
    best: Vec<(Vec<Token>, f64)>,
    /// The weight that a fragment must beat to be among the best so far.
    threshold: f64,
}

impl<'a> Search<'a> {
    pub fn new(
        embedders: Vec<Embedder<'a>>,
        root_factor: &'a dyn Fn(Key) -> f64,
        wanted: Wanted,
    ) -> Self {
        Self {
            embedders,
            root_factor,
            wanted,
            candidates: BinaryHeap::new(),
            best: Vec::new(),
            threshold: 0.0,
        }
    }

    pub fn run(mut self, control: &Control) -> Result<Found<Vec<Token>>> {
        self.propose_roots();
        let (mut spent, mut meter) = (0, control.meter());
        while spent < self.wanted.max_steps
            && let Some(candidate) = self
                .candidates
                .pop()
                .filter(|next| next.bound > self.threshold)
        {
            let prefix = Rc::new(self.embed(&candidate));
            let pairs = self.embedders.iter().zip(&prefix.embeddings);
            let steps: usize = pairs
                .map(|(embedder, embeddings)| embedder.steps(embeddings))
                .sum();
            // Each step may become an embedding, so this bounds the memory that one prefix takes.
            if steps > self.wanted.max_steps / 8 {
                self.candidates.push(candidate);
                break;
            }
            self.propose_next_tokens(&prefix);
            meter.spend(steps + STEPS_PER_PREFIX)?;
            spent += steps + STEPS_PER_PREFIX + prefix.tokens.len();
        }
        let is_complete = self
            .candidates
            .peek()
            .is_none_or(|next| next.bound <= self.threshold);
        Ok(Found {
            fragments: self.best,
            is_complete,
        })
    }

    fn propose_roots(&mut self) {
        let groups = self.embedders[0].groups;
        for key in groups.keys().filter(|&key| !groups.all(key).is_empty()) {
            let sums = Vec::from_iter(self.embedders.iter().map(|embedder| {
                let mut sums = SignedSums::default();
                let prospects = embedder.root_prospects(key, (self.root_factor)(key));
                prospects.for_each(|(weight, bound)| sums.add(weight, bound));
                sums
            }));
            self.propose(None, Token::Open { position: 0, key }, &sums);
        }
    }

    fn embed(&mut self, Candidate { prefix, token, .. }: &Candidate) -> Prefix {
        let Some(prefix) = prefix else {
            let Token::Open { key, .. } = *token else {
                unreachable!("a fragment begins by opening its root")
            };
            let roots =
                |embedder: &Embedder| embedder.roots(key, (self.root_factor)(key)).collect();
            let embeddings = self.embedders.iter().map(roots).collect();
            return Prefix {
                tokens: vec![*token],
                child_counts: vec![0],
                embeddings,
            };
        };
        let mut child_counts = prefix.child_counts.clone();
        if let (Some(siblings), Token::Open { .. }) = (child_counts.pop(), token) {
            child_counts.extend([siblings + 1, 0]);
        }
        let pairs = self.embedders.iter_mut().zip(&prefix.embeddings);
        Prefix {
            tokens: [&prefix.tokens[..], &[*token]].concat(),
            child_counts,
            embeddings: pairs
                .map(|(embedder, embeddings)| embedder.follow(embeddings, *token))
                .collect(),
        }
    }

    fn propose_next_tokens(&mut self, prefix: &Rc<Prefix>) {
        let max_children = self.embedders[0].forest.max_children();
        let may_open = prefix
            .child_counts
            .last()
            .is_some_and(|&count| count < max_children);
        // Only the tokens that fit the first embedder are worth trying in the second.
        let mut by_token = HashMap::<Token, [SignedSums; 2]>::new();
        self.embedders[0].prospects(&prefix.embeddings[0], may_open, |token, weight, bound| {
            by_token.entry(token).or_default()[0].add(weight, bound);
        });
        if let Some(model) = self.embedders.get(1) {
            model.prospects(&prefix.embeddings[1], may_open, |token, weight, bound| {
                if let Some([_, sums]) = by_token.get_mut(&token) {
                    sums.add(weight, bound);
                }
            });
        }
        let mut by_token = Vec::from_iter(by_token);
        by_token.sort_unstable_by_key(|(token, _)| *token);
        for (token, sums) in by_token {
            let sums = &sums[..self.embedders.len()];
            if token == Token::Close && prefix.child_counts.len() == 1 {
                self.offer_finished(prefix, sums);
            } else {
                self.propose(Some(prefix), token, sums);
            }
        }
    }

    fn propose(&mut self, prefix: Option<&Rc<Prefix>>, token: Token, sums: &[SignedSums]) {
        let (model, query) = sums.split_last().expect("the model has an embedder");
        let in_model = match self.wanted.sign {
            Sign::Positive => model.positive,
            Sign::Negative => model.negative,
            Sign::Either => model.positive.max(model.negative),
        };
        let bound = query
            .iter()
            .fold(in_model, |bound, sums| bound * sums.positive);
        if bound > self.threshold {
            self.candidates.push(Candidate {
                bound,
                prefix: prefix.cloned(),
                token,
            });
        }
    }

    /// A finished fragment can gain nothing more, so its sums are the two parts of its weight.
    fn offer_finished(&mut self, prefix: &Prefix, sums: &[SignedSums]) {
        let Wanted { count, sign, .. } = self.wanted;
        let weight: f64 = sums
            .iter()
            .map(|sums| sums.positive - sums.negative)
            .product();
        let gross: f64 = sums
            .iter()
            .map(|sums| sums.positive + sums.negative)
            .product();
        let has_the_sign = sign == Sign::Either || (weight > 0.0) == (sign == Sign::Positive);
        // Where the two parts cancel, what is left is only rounding error.
        if has_the_sign && weight.abs() > self.threshold.max(1e-12 * gross) {
            let rank = self
                .best
                .partition_point(|(_, other)| other.abs() >= weight.abs());
            self.best.insert(
                rank,
                ([&prefix.tokens[..], &[Token::Close]].concat(), weight),
            );
            self.best.truncate(count);
            self.threshold = self.best.get(count - 1).map_or(0.0, |(_, last)| last.abs());
        }
    }
}

impl Ord for Candidate {
    fn cmp(&self, other: &Self) -> Ordering {
        self.bound.total_cmp(&other.bound)
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Candidate {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Candidate {}
