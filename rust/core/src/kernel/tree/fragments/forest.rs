//! The members of some groups as a search for fragments sees them: which children a fragment can
//! grow into, and how much it can gain at most by growing.
//!
//! A fragment may fit a node in several ways, its *embeddings*: under PTK, `(NP A)` fits
//! `(NP A A)` in two. Each weighs a product of the rule's [`FragmentWeights`], and their sum is
//! φ(fragment, node). Then `Δ(a, b) = Σ φ(fragment, a) · φ(fragment, b)` over all fragments.

use hashbrown::HashMap;

use crate::kernel::tree::corpus::Groups;
use crate::kernel::tree::ids::Key;
use crate::kernel::tree::properties::{FragmentWeights, Growth, Properties};
use crate::lists::Lists;

/// One step in spelling a fragment in preorder. `(NP (D a))` is: open NP, open D, close, close.
#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Token {
    /// The position is 0 where any will do.
    Open {
        position: u32,
        key: Key,
    },
    Close,
}

/// A child that a fragment may grow into.
#[derive(Clone, Copy)]
pub struct Branch {
    pub position: u32,
    /// What a fragment that takes it spells.
    pub token: Token,
    /// Its flat index.
    pub member: u32,
    /// Once it is taken, the children to its right can multiply the weight by at most this.
    pub right_bound: f64,
}

/// Its lists go by the members' flat indices.
pub struct Forest {
    pub weights: FragmentWeights,
    pub branches: Lists<Branch>,
    /// The factor for a fragment that takes none of a member's children.
    pub end_factors: Vec<f64>,
    /// No fragment has a larger φ at this member, leaving aside its root's `per_node`.
    pub bounds: Vec<f64>,
}

/// Marks a bound that is not yet known. Real ones are never negative.
const UNKNOWN: f64 = -1.0;

impl Forest {
    pub fn new(properties: &Properties, weights: FragmentWeights, groups: &Groups) -> Self {
        let (mut branches, mut end_factors) = (Lists::default(), Vec::new());
        for member in 0..groups.member_count() {
            let children = groups.children(member);
            branches.push((0..).zip(children).filter_map(|(position, child)| {
                let key = child.key?;
                let token = match weights.growth {
                    Growth::WholeSubtree => return None,
                    Growth::WholeProduction => Token::Open { position, key },
                    Growth::AnyChildren { .. } => Token::Open { position: 0, key },
                };
                let is_leaf = child.member.index() < groups.leaves(key).len();
                let member = groups.flat_index(key, child.member) as u32;
                properties.feeds_parent(is_leaf).then_some(Branch {
                    position,
                    token,
                    member,
                    right_bound: 1.0,
                })
            }));
            let leaf_factor = if children.is_empty() {
                weights.per_leaf
            } else {
                1.0
            };
            end_factors.push(weights.per_end * leaf_factor);
        }
        let bounds = vec![UNKNOWN; end_factors.len()];
        let mut forest = Self {
            weights,
            branches,
            end_factors,
            bounds,
        };
        forest.set_all_bounds();
        forest
    }

    /// The factor for skipping so many children.
    pub fn gap_factor(&self, gaps: u32) -> f64 {
        gap_factor(&self.weights, gaps)
    }

    pub fn max_children(&self) -> usize {
        match self.weights.growth {
            Growth::AnyChildren { max_children } => max_children,
            Growth::WholeSubtree | Growth::WholeProduction => usize::MAX,
        }
    }

    /// Children before parents, with a stack of its own, since trees may be very deep.
    fn set_all_bounds(&mut self) {
        let mut pending = Vec::from_iter(0..self.bounds.len());
        while let Some(&member) = pending.last() {
            if self.bounds[member] != UNKNOWN {
                pending.pop();
                continue;
            }
            let before = pending.len();
            let children = self.branches[member]
                .iter()
                .map(|branch| branch.member as usize);
            pending.extend(children.filter(|&child| self.bounds[child] == UNKNOWN));
            if pending.len() == before {
                self.set_bounds(member);
            }
        }
    }

    /// Goes through the children from right to left. A fragment's next child has one token, so
    /// only the embeddings through children with equal tokens add up. Of those sums the largest counts.
    fn set_bounds(&mut self, member: usize) {
        /// For one token, the bounds of the children seen so far.
        struct Sums {
            /// Of the leftmost of those children.
            position: u32,
            /// Each decayed by its distance from that position.
            decayed: f64,
            /// For the fragment's first child, before which gaps cost nothing.
            plain: f64,
        }
        let decay = |value: f64, gaps: u32| value * gap_factor(&self.weights, gaps);
        let mut by_token = HashMap::<Token, Sums>::new();
        // The best that a next child, and a first child, can do from `last_position` on.
        let (mut best_next, mut best_first, mut last_position) = (0.0_f64, 0.0_f64, None);
        for branch in self.branches.get_mut(member).iter_mut().rev() {
            let position = branch.position;
            best_next = last_position.map_or(0.0, |last| decay(best_next, last - position - 1));
            branch.right_bound = best_next.max(1.0);
            let bound =
                self.weights.per_node * self.bounds[branch.member as usize] * branch.right_bound;
            let sums = by_token.entry(branch.token).or_insert(Sums {
                position,
                decayed: 0.0,
                plain: 0.0,
            });
            sums.decayed = decay(sums.decayed, sums.position - position) + bound;
            sums.plain += bound;
            sums.position = position;
            best_next = decay(best_next, 1).max(sums.decayed);
            best_first = best_first.max(sums.plain);
            last_position = Some(position);
        }
        self.bounds[member] = best_first.max(self.end_factors[member]);
    }
}

#[inline]
fn gap_factor(weights: &FragmentWeights, gaps: u32) -> f64 {
    if gaps == 0 {
        1.0
    } else {
        weights.per_gap.powi(gaps as i32)
    }
}
