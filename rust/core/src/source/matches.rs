//! Which lines of two units are behind their score.
//!
//! Runs of equal nodes are tiled greedily, the longest first (Wise 1993), so moved code is found
//! where it went. A stretch of such tiles then weighs what its nodes add to the score.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::{HashMap, HashSet};

use super::nodes::Nodes;
use crate::{Error, Result};

/// In nodes: the shortest tile, and the longest gap that a match bridges on either side.
const MIN_TILE: usize = 6;
const MAX_GAP: usize = 10;
/// In repetitive code, a run is tried against only so many of its equals on either side.
const MAX_TWINS: usize = 8;

/// The first and last line in the one unit, those in the other, and a weight.
pub type Match = ((u32, u32), (u32, u32), f64);

/// Its length and its two starts. The longest is the greatest, and then the earliest.
type Run = (usize, Reverse<(usize, usize)>);

impl Nodes {
    /// The heaviest first. The shares say, by node, what each adds to the score.
    pub fn matches(
        &self,
        other: &Self,
        shares: &[f64],
        other_shares: &[f64],
    ) -> Result<Vec<Match>> {
        if shares.len() != self.nodes.len() || other_shares.len() != other.nodes.len() {
            return Err(Error::invalid("expected a share for each node"));
        }
        let mut pairs = tiled(&self.label_hashes(), &other.label_hashes());
        // Starter code has no share, so it splits a tile.
        pairs.retain(|&(i, j)| shares[i] > 0.0 && other_shares[j] > 0.0);
        let (our_files, their_files) = (self.file_roots(), other.file_roots());
        let is_near = |first: usize, next, files: &[usize]| {
            let file_of = |node| files.partition_point(|&root| root <= node);
            (first + 1..=first + MAX_GAP).contains(&next) && file_of(first) == file_of(next)
        };
        let is_root = |node, files: &[usize]| node == 0 || files.binary_search(&node).is_ok();
        let stretches = pairs
            .chunk_by(|a, b| is_near(a.0, b.0, &our_files) && is_near(a.1, b.1, &their_files))
            .filter(|stretch| {
                !matches!(**stretch, [(i, j)] if is_root(i, &our_files) || is_root(j, &their_files))
            });
        let mut matches = Vec::from_iter(stretches.map(|stretch| {
            let weight: f64 = stretch
                .iter()
                .map(|&(i, j)| shares[i] + other_shares[j])
                .sum();
            let (ours, theirs): (Vec<_>, Vec<_>) = stretch.iter().copied().unzip();
            let our_lines = self.lines_of(&ours, is_root(ours[0], &our_files));
            let their_lines = other.lines_of(&theirs, is_root(theirs[0], &their_files));
            (our_lines, their_lines, weight / 2.0)
        }));
        matches.sort_by(|a, b| b.2.total_cmp(&a.2));
        Ok(matches)
    }

    /// How many lines begin a leaf. Comments and blank lines begin none.
    pub fn lines_of_code(&self) -> usize {
        let leaves = self.nodes.iter().filter(|node| node.size == 1);
        HashSet::<u32>::from_iter(leaves.map(|node| node.first_line)).len()
    }

    /// A node that reaches past the match gives only its first line. A file's root gives none.
    fn lines_of(&self, matched: &[usize], begins_at_root: bool) -> (u32, u32) {
        let mut matched = &matched[usize::from(begins_at_root)..];
        let end = |node: usize| node + self.nodes[node].size as usize;
        // Nor does a node that is matched without its first child, such as a class of starter code.
        while let [first, second, ..] = *matched
            && end(first) > first + 1
            && second > first + 1
        {
            matched = &matched[1..];
        }
        let match_end = matched.last().map_or(0, |&last| end(last));
        matched
            .iter()
            .fold((u32::MAX, 0), |(first, last), &number| {
                let node = self.nodes[number];
                let reach = if end(number) <= match_end {
                    node.last_line
                } else {
                    node.first_line
                };
                (first.min(node.first_line), last.max(reach))
            })
    }
}

/// The nodes of `a` that are in a tile, in order, each with its partner in `b`.
fn tiled(a: &[u64], b: &[u64]) -> Vec<(usize, usize)> {
    let shortest = MIN_TILE.min(a.len()).min(b.len());
    let (mut partners, mut is_taken) = (vec![None; a.len()], vec![false; b.len()]);
    let mut runs = equal_runs(a, b, shortest);
    while let Some((length, Reverse((i, j)))) = runs.pop() {
        let are_free = (0..length).map(|at| partners[i + at].is_none() && !is_taken[j + at]);
        let mut at = 0;
        for part in Vec::from_iter(are_free).chunk_by(bool::eq) {
            if part[0] && part.len() == length {
                (0..length)
                    .for_each(|at| (partners[i + at], is_taken[j + at]) = (Some(j + at), true));
            } else if part[0] && part.len() >= shortest {
                runs.push((part.len(), Reverse((i + at, j + at))));
            }
            at += part.len();
        }
    }
    let pairs = partners.into_iter().enumerate();
    pairs
        .filter_map(|(i, partner)| Some((i, partner?)))
        .collect()
}

fn equal_runs(a: &[u64], b: &[u64], shortest: usize) -> BinaryHeap<Run> {
    let mut starts: HashMap<&[u64], [Vec<usize>; 2]> = HashMap::new();
    for (side, labels) in [a, b].into_iter().enumerate() {
        for (start, window) in labels.windows(shortest).enumerate() {
            starts.entry(window).or_default()[side].push(start);
        }
    }
    let mut seeds = HashSet::new();
    for [ours, theirs] in starts.values() {
        for (rank, &i) in ours.iter().enumerate() {
            let first = rank.min(theirs.len()).saturating_sub(MAX_TWINS);
            let twins = &theirs[first..theirs.len().min(rank + MAX_TWINS)];
            seeds.extend(twins.iter().map(|&j| (i, j)));
        }
    }
    let begins_run =
        |&&(i, j): &&(usize, usize)| i == 0 || j == 0 || !seeds.contains(&(i - 1, j - 1));
    let run = |&(i, j): &(usize, usize)| {
        let further = (1..).take_while(|step| seeds.contains(&(i + step, j + step)));
        (shortest + further.count(), Reverse((i, j)))
    };
    seeds.iter().filter(begins_run).map(run).collect()
}
