//! Exact decoding where a tag depends on the previous tag only: the best path (Viterbi), each
//! token's margin, and the n best paths.

use super::paths::{End, Path, best_paths};
use super::pruning::Pruning;
use super::top;
use crate::control::Meter;
use crate::{Result, simd};

/// A path scores the sum of its emissions and transitions. −∞ forbids a transition.
pub struct Lattice<'a> {
    pub tag_count: usize,
    /// By token, then by tag. Not empty.
    pub emissions: &'a [f64],
    /// By earlier tag, then by later. One more row and column stand for the sentence's two ends.
    pub transitions: &'a [f64],
}

impl Lattice<'_> {
    fn length(&self) -> usize {
        self.emissions.len() / self.tag_count
    }

    #[inline(always)]
    fn transition(&self, from: usize, to: usize) -> f64 {
        self.transitions[from * (self.tag_count + 1) + to]
    }

    /// Writes the best score of a path from the start to each token and tag.
    pub fn forward(&self, pruning: Option<&Pruning>, best: &mut Vec<f64>) {
        let tags = self.tag_count;
        best.clear();
        best.extend_from_slice(self.emissions);
        (0..tags).for_each(|tag| best[tag] += self.transition(tags, tag));
        let step = |reach: f64, score: f64, by: f64| {
            if score + by > reach {
                score + by
            } else {
                reach
            }
        };
        let mut rivals = Vec::from_iter(0..tags);
        for (token, emissions) in self.emissions.chunks(tags).enumerate().skip(1) {
            let (before, rest) = best[(token - 1) * tags..].split_at_mut(tags);
            if let Some(pruning) = pruning {
                pruning.rivals(before, &mut rivals);
            }
            let rows = rivals.iter().map(|&from| (from * (tags + 1), before[from]));
            simd::fold_rows(
                &mut rest[..tags],
                self.transitions,
                rows,
                (f64::NEG_INFINITY, step),
            );
            for &(from, to, by) in pruning.iter().flat_map(|pruning| &pruning.listed) {
                rest[to] = step(rest[to], before[from], by);
            }
            rest.iter_mut()
                .zip(emissions)
                .for_each(|(best, emission)| *best += emission);
        }
    }

    /// For each tag of `token`, the best score of a path through it that goes on to `next`.
    fn predecessors<'b>(
        &'b self,
        best: &'b [f64],
        token: usize,
        next: usize,
    ) -> impl Iterator<Item = (usize, f64)> + 'b {
        let scores = best[token * self.tag_count..][..self.tag_count]
            .iter()
            .enumerate();
        scores.map(move |(tag, score)| (tag, score + self.transition(tag, next)))
    }

    /// The best path, from the result of [`Self::forward`].
    pub fn best_path(&self, best: &[f64]) -> Vec<u32> {
        let mut path = vec![0; self.length()];
        let mut next = self.tag_count;
        for token in (0..self.length()).rev() {
            next = top(self.predecessors(best, token, next)).0;
            path[token] = next as u32;
        }
        path
    }

    /// For each token, how much the best path loses if it must give that token another tag.
    pub fn margins(&self, best: &[f64], path: &[u32]) -> Vec<f64> {
        let tags = self.tag_count;
        let mut onward: Vec<_> = (0..tags).map(|tag| self.transition(tag, tags)).collect();
        let mut margins = vec![0.0; path.len()];
        for token in (0..path.len()).rev() {
            let through = |tag: usize| (tag, best[token * tags + tag] + onward[tag]);
            let others = (0..tags).filter(|&tag| tag != path[token] as usize);
            margins[token] = through(path[token] as usize).1 - top(others.map(through)).1;
            let rest = |from, to: usize| {
                self.transition(from, to) + self.emissions[token * tags + to] + onward[to]
            };
            onward = (0..tags)
                .map(|from| top((0..tags).map(|to| (to, rest(from, to)))).1)
                .collect();
        }
        margins
    }

    /// The `count` best paths with their scores, from the result of [`Self::forward`].
    pub fn best_paths(&self, best: &[f64], count: usize, meter: &mut Meter) -> Result<Vec<Path>> {
        let end = End {
            layer: self.length(),
            node: self.tag_count,
        };
        best_paths(end, count, meter, |token, next, found| {
            found.extend(self.predecessors(best, token, next));
        })
    }
}
