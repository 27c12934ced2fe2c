//! Tagging token by token with a classifier that sees the tags already assigned.

use std::ops::Range;

use super::polynomial::{self, PolynomialScorer};
use crate::tagging::decode::{Tagged, check_search, top};
use crate::tagging::features::{Encoder, Sentences, Values};
use crate::{Control, Result};

/// How the scorer's outputs give a score per tag.
#[derive(Clone, Copy)]
pub enum Decisions {
    Direct,
    /// An output per pair (0, 1), (0, 2), ..., positive for the later tag. A tag's score is its
    /// votes plus its summed margins, squashed into (−⅓, ⅓).
    Pairwise,
}

pub struct Beam<'a> {
    pub encoder: &'a Encoder,
    pub scorer: &'a PolynomialScorer,
    pub decisions: Decisions,
    /// By tag, what is added to its decision value.
    pub bonuses: &'a [f64],
    pub is_backward: bool,
    pub width: usize,
}

/// A tag after some history. A path's score is the sum of its tags' scores.
#[derive(Clone, Copy)]
struct Hypothesis {
    score: f64,
    tag: u32,
    margin: f64,
    previous: Option<usize>,
}

#[derive(Default)]
struct Scratch {
    values: Values,
    key: Vec<u32>,
    features: Vec<u32>,
    scoring: polynomial::Scratch,
    /// The hypotheses that stayed in the beam, for all tokens so far.
    kept: Vec<Hypothesis>,
}

impl Beam<'_> {
    pub fn tag(&self, sentences: &Sentences, control: &Control) -> Result<Vec<Tagged>> {
        sentences.map(control, |scratch, tokens| {
            control.advance(1);
            self.search(sentences, tokens, scratch, control)
        })
    }

    fn search(
        &self,
        sentences: &Sentences,
        tokens: Range<usize>,
        scratch: &mut Scratch,
        control: &Control,
    ) -> Result<Tagged> {
        let (encoder, length) = (self.encoder, tokens.len());
        let Scratch {
            values,
            key,
            features,
            scoring,
            kept,
        } = scratch;
        encoder.read(sentences, tokens, values);
        let (fixed, reach) = (encoder.static_count(), encoder.tag_reach());
        let (mut shared, mut outputs, mut scores) = (Vec::new(), Vec::new(), Vec::new());
        let (mut live, mut candidates, mut history) = (vec![None], Vec::new(), Vec::new());
        let mut meter = control.meter();
        kept.clear();
        for step in 0..length {
            let token = if self.is_backward {
                length - 1 - step
            } else {
                step
            };
            features.clear();
            features.extend(
                (0..fixed).map(|template| encoder.feature(template, values, token, |_| 0, key)),
            );
            shared.clone_from(&self.scorer.constant);
            self.scorer.add_scores(features, 0, &mut shared, scoring);

            candidates.clear();
            for &previous in &live {
                meter.spend(1 << 12)?;
                check_search(kept.len() + candidates.len(), "beam")?;
                history.clear();
                history.extend(
                    ancestry(kept, previous)
                        .take(reach)
                        .map(|earlier| earlier.tag),
                );
                let tag_at = |at: usize| history[at.abs_diff(token) - 1];
                features.truncate(fixed);
                let templates = fixed..encoder.template_count();
                features.extend(
                    templates.map(|template| encoder.feature(template, values, token, tag_at, key)),
                );
                outputs.clone_from(&shared);
                self.scorer
                    .add_scores(features, fixed, &mut outputs, scoring);
                self.decide(&outputs, &mut scores);

                let so_far = previous.map_or(0.0, |previous: usize| kept[previous].score);
                let all = || scores.iter().copied().enumerate();
                let (first, highest) = top(all());
                let second = top(all().filter(|&(tag, _)| tag != first)).1;
                let worth_keeping = all().filter(|&(tag, _)| self.width > 1 || tag == first);
                candidates.extend(worth_keeping.map(|(tag, score)| Hypothesis {
                    score: so_far + score,
                    tag: tag as u32,
                    margin: score - if tag == first { second } else { highest },
                    previous,
                }));
            }
            candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
            candidates.truncate(self.width);
            live.clear();
            live.extend((kept.len()..).take(candidates.len()).map(Some));
            kept.append(&mut candidates);
        }
        let (mut tags, mut margins): (Vec<_>, Vec<_>) = ancestry(kept, live[0])
            .map(|step| (step.tag, step.margin))
            .unzip();
        if !self.is_backward {
            tags.reverse();
            margins.reverse();
        }
        Ok(Tagged { tags, margins })
    }

    fn decide(&self, outputs: &[f64], scores: &mut Vec<f64>) {
        scores.clear();
        if let Decisions::Direct = self.decisions {
            return scores.extend(outputs.iter().zip(self.bonuses).map(|(a, b)| a + b));
        }
        let tag_count = self.bonuses.len();
        let mut tallies = vec![(0.0, 0.0); tag_count];
        let pairs = (0..tag_count).flat_map(|a| (a + 1..tag_count).map(move |b| (a, b)));
        for ((earlier, later), output) in pairs.zip(outputs) {
            let margin = output + self.bonuses[later] - self.bonuses[earlier];
            tallies[if margin > 0.0 { later } else { earlier }].0 += 1.0;
            tallies[later].1 += margin;
            tallies[earlier].1 -= margin;
        }
        scores.extend(
            tallies
                .iter()
                .map(|(votes, sum): &(f64, f64)| votes + sum / (3.0 * (sum.abs() + 1.0))),
        );
    }
}

/// A hypothesis and those that it extends, the latest first.
fn ancestry(kept: &[Hypothesis], last: Option<usize>) -> impl Iterator<Item = &Hypothesis> {
    std::iter::successors(last, |&index| kept[index].previous).map(|index| &kept[index])
}
