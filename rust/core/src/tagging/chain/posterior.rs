//! How often a model expects each tag and tag bigram in a training sentence.

use std::ops::Range;

use crate::simd;

/// Expected counts, at each token and before it. Those that are not listed are 0.
#[derive(Default)]
pub struct Expected {
    /// Token, tag and count.
    tags: Vec<(usize, usize, f64)>,
    /// Token, index in the transitions, and count. One more token stands for the sentence's end.
    transitions: Vec<(usize, usize, f64)>,
}

impl Expected {
    /// Expects one sequence of tags and no other.
    pub fn set_path(&mut self, path: &[u32], tag_count: usize) {
        self.clear();
        self.add_path(path, tag_count, 1.0);
    }

    pub fn subtract_path(&mut self, path: &[u32], tag_count: usize) {
        self.add_path(path, tag_count, -1.0);
        for counts in [&mut self.tags, &mut self.transitions] {
            counts.sort_unstable_by_key(|&(token, index, _)| (token, index));
            counts.dedup_by(|later, kept| {
                let is_same = (later.0, later.1) == (kept.0, kept.1);
                kept.2 += if is_same { later.2 } else { 0.0 };
                is_same
            });
        }
    }

    /// Token, tag and count, where the count is further than `least` from 0.
    pub fn tags(&self, least: f64) -> impl Iterator<Item = (usize, usize, f64)> {
        self.tags
            .iter()
            .copied()
            .filter(move |entry| entry.2.abs() > least)
    }

    pub fn transitions(&self, least: f64) -> impl Iterator<Item = (usize, f64)> {
        let large = self
            .transitions
            .iter()
            .filter(move |entry| entry.2.abs() > least);
        large.map(|&(_, at, count)| (at, count))
    }

    fn clear(&mut self) {
        self.tags.clear();
        self.transitions.clear();
    }

    fn add_path(&mut self, path: &[u32], tag_count: usize, count: f64) {
        let mut from = tag_count;
        for (token, &tag) in path.iter().enumerate() {
            let tag = tag as usize;
            self.tags.push((token, tag, count));
            self.transitions
                .push((token, from * (tag_count + 1) + tag, count));
            from = tag;
        }
        self.transitions
            .push((path.len(), from * (tag_count + 1) + tag_count, count));
    }
}

/// Less probable tags are left out, so that a token costs far less than all pairs of tags would
/// (Pal, Sutton & McCallum 2006).
const LEAST_PROBABILITY: f64 = 1e-4;
/// Keeps the correct sequence's probability above 0, however badly the model scores it.
const TINY: f64 = 1e-50;

struct State {
    tag: usize,
    /// The probability of the tag, given the tokens up to this one.
    forward: f64,
    /// The same, given all tokens.
    smoothed: f64,
}

/// The forward-backward algorithm.
pub struct Posterior {
    /// The exponentials of the transitions.
    factors: Vec<f64>,
    states: Vec<State>,
    /// The states of the sentence's start, of each token, and of its end.
    layers: Vec<Range<usize>>,
    sums: Vec<f64>,
}

impl Posterior {
    pub fn new(transitions: &[f64]) -> Self {
        Self {
            factors: Vec::from_iter(transitions.iter().map(|&score| factor(score))),
            states: Vec::new(),
            layers: Vec::new(),
            sums: vec![0.0; transitions.len().isqrt() - 1],
        }
    }

    pub fn set_transition(&mut self, at: usize, score: f64) {
        self.factors[at] = factor(score);
    }

    /// Overwrites `emissions`. The tags of `gold` are never left out.
    pub fn expect(&mut self, emissions: &mut [f64], gold: &[u32], expected: &mut Expected) {
        self.forward(emissions, gold);
        let stride = self.sums.len() + 1;
        expected.clear();
        for (token, pair) in self.layers.windows(2).enumerate().rev() {
            let both = &mut self.states[pair[0].start..pair[1].end];
            let (earlier, later) = both.split_at_mut(pair[0].len());
            for to in later.iter().filter(|to| to.smoothed > LEAST_PROBABILITY) {
                if token < gold.len() {
                    expected.tags.push((token, to.tag, to.smoothed));
                }
                let reach = |from: &State| from.forward * self.factors[from.tag * stride + to.tag];
                let scale = to.smoothed / earlier.iter().map(reach).sum::<f64>();
                for from in earlier.iter_mut() {
                    let count = scale * reach(from);
                    from.smoothed += count;
                    if count > LEAST_PROBABILITY {
                        expected
                            .transitions
                            .push((token, from.tag * stride + to.tag, count));
                    }
                }
            }
        }
    }

    fn forward(&mut self, emissions: &mut [f64], gold: &[u32]) {
        let tag_count = self.sums.len();
        let edge = || State {
            tag: tag_count,
            forward: 1.0,
            smoothed: 1.0,
        };
        self.states.clear();
        self.states.push(edge());
        self.layers.clear();
        self.layers.push(0..1);
        for (token, scores) in emissions.chunks_mut(tag_count).enumerate() {
            let earlier = self.states[self.layers[token].clone()].iter();
            let rows = earlier.map(|from| (from.tag * (tag_count + 1), from.forward));
            let step = |sum: f64, forward: f64, factor: f64| sum + forward * factor;
            simd::fold_rows(&mut self.sums, &self.factors, rows, (0.0, step));
            let highest = simd::max(scores);
            scores.iter_mut().for_each(|score| *score -= highest);
            simd::exp_of_negatives(scores);
            simd::multiply(scores, 1.0, &self.sums);
            let (total, start) = (scores.iter().sum::<f64>().max(TINY), self.states.len());
            for (tag, &score) in scores.iter().enumerate() {
                if score > LEAST_PROBABILITY * total || tag == gold[token] as usize {
                    let forward = (score / total).max(TINY);
                    self.states.push(State {
                        tag,
                        forward,
                        smoothed: 0.0,
                    });
                }
            }
            self.layers.push(start..self.states.len());
        }
        self.layers.push(self.states.len()..self.states.len() + 1);
        self.states.push(edge());
    }
}

/// `exp(score)`, with the same bits on every platform.
fn factor(score: f64) -> f64 {
    let mut value = [-score.abs()];
    simd::exp_of_negatives(&mut value);
    if score > 0.0 {
        value[0].recip()
    } else {
        value[0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expected_counts_are_those_of_all_sequences() {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..200 {
            let (length, tags) = (random.usize(1..=4), random.usize(1..=4));
            let mut scores = |count| Vec::from_iter((0..count).map(|_| 6.0 * random.f64() - 3.0));
            let (mut emissions, transitions) = (scores(length * tags), scores((tags + 1).pow(2)));
            let mut naive = [vec![0.0; emissions.len()], vec![0.0; transitions.len()]];
            let (mut found, mut total) = (Expected::default(), 0.0);
            for number in 0..tags.pow(length as u32) {
                let tag = |token| (number / tags.pow(token) % tags) as u32;
                found.set_path(&Vec::from_iter((0..length as u32).map(tag)), tags);
                let cells =
                    Vec::from_iter(found.tags(0.0).map(|(token, tag, _)| token * tags + tag));
                let links = Vec::from_iter(found.transitions(0.0).map(|(at, _)| at));
                let parts = cells.iter().map(|&at| emissions[at]);
                let weight = parts
                    .chain(links.iter().map(|&at| transitions[at]))
                    .sum::<f64>()
                    .exp();
                cells.iter().for_each(|&at| naive[0][at] += weight);
                links.iter().for_each(|&at| naive[1][at] += weight);
                total += weight;
            }
            Posterior::new(&transitions).expect(&mut emissions, &vec![0; length], &mut found);
            for (token, tag, count) in found.tags(0.0) {
                naive[0][token * tags + tag] -= count * total;
            }
            found
                .transitions(0.0)
                .for_each(|(at, count)| naive[1][at] -= count * total);
            // What is left out stays below the least error that moves a weight.
            assert!(naive.concat().iter().all(|rest| rest.abs() < 0.02 * total));
        }
    }
}
