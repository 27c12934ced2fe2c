//! Viterbi's step without the transitions that cannot win. It is exact.
//!
//! Few tags can follow one that leaves a chunk open, so those transitions are listed. Of the other
//! tags, one that is further behind the best than any transition can make up is left out.

use super::top;

/// Finding the leads takes the cube of the number of tags.
const MOST_TAGS: usize = 300;
/// A tag with no more successors has them listed.
const FEW: usize = 2;
/// Far more than the rounding of a lead.
const SLACK: f64 = 1e-6;

pub struct Pruning {
    /// The earlier tag, the later one, and the score.
    pub(super) listed: Vec<(usize, usize, f64)>,
    others: Vec<usize>,
    /// Among `others`, by leader and by rival: the most that the rival gains by its transition.
    leads: Vec<f64>,
}

impl Pruning {
    /// `transitions` are as in a lattice. None if there are too many tags.
    pub fn of(transitions: &[f64]) -> Option<Self> {
        let tags = transitions
            .len()
            .isqrt()
            .checked_sub(1)
            .filter(|&tags| tags <= MOST_TAGS)?;
        let row = |from: usize| &transitions[from * (tags + 1)..][..tags];
        let allowed = |from: usize| {
            let all = row(from).iter().enumerate();
            all.filter_map(move |(to, &score)| score.is_finite().then_some((from, to, score)))
        };
        let (few, others): (Vec<_>, Vec<_>) =
            (0..tags).partition(|&from| allowed(from).count() <= FEW);
        let mut leads = Vec::with_capacity(others.len().pow(2));
        for &leader in &others {
            leads.extend(others.iter().map(|&rival| {
                top(allowed(rival).map(|(_, to, score)| (to, score - row(leader)[to]))).1 + SLACK
            }));
        }
        Some(Self {
            listed: few.into_iter().flat_map(allowed).collect(),
            others,
            leads,
        })
    }

    /// The tags that are not listed and can still win, given each tag's score so far.
    pub(super) fn rivals(&self, scores: &[f64], rivals: &mut Vec<usize>) {
        let (leader, best) = top(self.others.iter().map(|&tag| scores[tag]).enumerate());
        let leads = &self.leads[leader * self.others.len()..];
        rivals.clear();
        for (&tag, lead) in self.others.iter().zip(leads) {
            if scores[tag] + lead >= best {
                rivals.push(tag);
            }
        }
    }
}
