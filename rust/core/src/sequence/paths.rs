//! The exact n best paths through a layered graph, by A* from its end.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::check_search;
use super::lattice::top;
use crate::Result;
use crate::control::Meter;

/// A node per token, and the score.
pub type Path = (Vec<u32>, f64);

/// `end` is the node in the layer after the last of `length` tokens. `ways_to(token, next, ways)`
/// appends the nodes of `token` that lead to `next`, each with the best score of a path from the
/// start through it to `next`. Those scores are an exact heuristic.
pub fn best_paths(
    (length, end): (usize, usize),
    count: usize,
    meter: &mut Meter,
    mut ways_to: impl FnMut(usize, usize, &mut Vec<(usize, f64)>),
) -> Result<Vec<Path>> {
    let mut ways = Vec::new();
    ways_to(length - 1, end, &mut ways);
    let end = Suffix {
        score: top(ways.iter().copied()).1,
        token: length,
        node: end,
        rest: usize::MAX,
    };
    let (mut heap, mut taken, mut paths) = (BinaryHeap::from([end]), Vec::new(), Vec::new());
    while let Some(suffix) = heap.pop().filter(|_| paths.len() < count) {
        let held = heap.len() + taken.len() + paths.len() * length;
        check_search(held, "the number of annotations")?;
        if suffix.token == 0 {
            let links = std::iter::successors(Some(&suffix), |link| taken.get(link.rest));
            let nodes = links.take(length).map(|link| link.node as u32);
            paths.push((nodes.collect(), suffix.score));
            continue;
        }
        let token = suffix.token - 1;
        ways.clear();
        ways_to(token, suffix.node, &mut ways);
        meter.spend(ways.len())?;
        ways.retain(|way| way.1.is_finite());
        // Each way leads to a path of its own, so the worse ones can never be needed.
        let wanted = count - paths.len();
        if ways.len() > wanted {
            ways.select_nth_unstable_by(wanted, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            ways.truncate(wanted);
        }
        let highest = top(ways.iter().copied()).1;
        heap.extend(ways.iter().map(|&(node, way)| Suffix {
            // As a loss against the best way, so that rounding cannot put that way behind.
            score: suffix.score - (highest - way),
            token,
            node,
            rest: taken.len(),
        }));
        taken.push(suffix);
    }
    Ok(paths)
}

/// The end of a path, with the score of its best completion.
struct Suffix {
    score: f64,
    token: usize,
    node: usize,
    rest: usize,
}

impl Ord for Suffix {
    /// Among equals the longest goes first, or ties would be explored breadth-first.
    fn cmp(&self, other: &Self) -> Ordering {
        self.score
            .total_cmp(&other.score)
            .then((other.token, other.node).cmp(&(self.token, self.node)))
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
