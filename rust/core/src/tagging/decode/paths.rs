//! The exact n best paths through a graph with a layer of nodes per token.
//!
//! A* grows paths backwards from the end of the sentence. Viterbi's forward pass has already found
//! the best score from the start to every node, so the search knows exactly what each partial path
//! can still reach, and finishes whole paths in the order of their scores.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::{check_search, top};
use crate::Result;
use crate::control::Meter;

#[derive(Default)]
pub struct Path {
    /// One per layer. In what the taggers return, these are tags.
    pub nodes: Vec<u32>,
    pub score: f64,
}

/// The node where all paths end. Its layer comes after the last token's.
pub struct End {
    pub layer: usize,
    pub node: usize,
}

/// `predecessors(layer, next, found)` appends each node of `layer` that leads to the node `next` of
/// the following layer, with the best score of a path from the start through it to `next`.
pub fn best_paths(
    end: End,
    count: usize,
    meter: &mut Meter,
    mut predecessors: impl FnMut(usize, usize, &mut Vec<(usize, f64)>),
) -> Result<Vec<Path>> {
    let length = end.layer;
    let mut found = Vec::new();
    predecessors(length - 1, end.node, &mut found);
    let end = Suffix {
        score: top(found.iter().copied()).1,
        layer: length,
        node: end.node,
        rest: usize::MAX,
    };
    let (mut heap, mut expanded, mut paths) = (BinaryHeap::from([end]), Vec::new(), Vec::new());
    while let Some(suffix) = heap.pop().filter(|_| paths.len() < count) {
        let held = heap.len() + expanded.len() + paths.len() * length;
        check_search(held, "the number of annotations")?;
        if suffix.layer == 0 {
            let links = std::iter::successors(Some(&suffix), |link| expanded.get(link.rest));
            paths.push(Path {
                nodes: links.take(length).map(|link| link.node as u32).collect(),
                score: suffix.score,
            });
            continue;
        }
        let layer = suffix.layer - 1;
        found.clear();
        predecessors(layer, suffix.node, &mut found);
        meter.spend(found.len())?;
        found.retain(|(_, score)| score.is_finite());
        // Each predecessor gives at least one path, so only the best `wanted` of them can matter.
        let wanted = count - paths.len();
        if found.len() > wanted {
            found.select_nth_unstable_by(wanted, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            found.truncate(wanted);
        }
        let highest = top(found.iter().copied()).1;
        heap.extend(found.iter().map(|&(node, score)| Suffix {
            // Written as a difference, so that the best predecessor keeps the score exactly.
            score: suffix.score - (highest - score),
            layer,
            node,
            rest: expanded.len(),
        }));
        expanded.push(suffix);
    }
    Ok(paths)
}

/// A path from some node to the end.
struct Suffix {
    /// Of the best whole path that ends with this suffix.
    score: f64,
    layer: usize,
    node: usize,
    /// The suffix without its first node, as an index into the expanded ones.
    rest: usize,
}

impl Ord for Suffix {
    /// Among equals the longest goes first, or ties would be explored breadth-first.
    fn cmp(&self, other: &Self) -> Ordering {
        self.score
            .total_cmp(&other.score)
            .then((other.layer, other.node).cmp(&(self.layer, self.node)))
    }
}

impl PartialOrd for Suffix {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Suffix {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Suffix {}
