//! Best-first search for the heaviest fragments.
//!
//! A fragment is spelled in preorder, a token at a time, so each is reached once. A prefix keeps
//! the ways to lay it onto the trees. They give a bound on all its completions, since those can
//! at best lose every way of one sign.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::rc::Rc;

use hashbrown::HashMap;

use super::forest::{Child, Forest};
use crate::kernel::tree::groups::Groups;
use crate::{Control, Result};

/// Which fragments to look for.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Positive,
    Negative,
    Either,
}

pub struct Found<F> {
    /// With their weights, the heaviest first.
    pub fragments: Vec<(F, f64)>,
    /// False if the search was cut off: the weights are exact, but heavier fragments may exist.
    pub is_complete: bool,
}

#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Token {
    /// The slot is 0 where it does not matter.
    Open {
        slot: u32,
        key: u32,
    },
    Close,
}

/// The steps that a prefix costs, however few its ways.
const OVERHEAD: usize = 50;

const NO_FRAME: u32 = u32::MAX;

/// Where in a tree the spelling stands.
#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
struct Cursor {
    /// Where it goes on once this node is closed.
    frame: u32,
    node: u32,
    /// How many of the node's children lie behind it.
    passed: u32,
}

type Ways = Vec<(Cursor, f64)>;

/// The bounds of some ways, summed by sign. For a whole fragment they are its weight's two parts.
#[derive(Clone, Copy, Default)]
struct Mass {
    positive: f64,
    negative: f64,
}

impl Mass {
    fn add(&mut self, weight: f64, bound: f64) {
        if weight > 0.0 {
            self.positive += weight * bound;
        } else if weight < 0.0 {
            self.negative -= weight * bound;
        }
    }
}

/// Weighted nodes. A fragment weighs the product over all sides of `Σ weight · φ`.
pub struct Side<'a> {
    groups: &'a Groups,
    forest: &'a Forest,
    weights: &'a [f64],
    /// The cursors of open ancestors, each with a bound on what it and its own can still add.
    frames: Vec<(Cursor, f64)>,
}

impl<'a> Side<'a> {
    pub fn new(groups: &'a Groups, forest: &'a Forest, weights: &'a [f64]) -> Self {
        Self {
            groups,
            forest,
            weights,
            frames: Vec::new(),
        }
    }

    fn roots(&self, key: u32, factor: f64) -> impl Iterator<Item = (Cursor, f64)> {
        let nodes = self
            .groups
            .all(key)
            .filter(|&node| self.weights[node] != 0.0);
        nodes.map(move |node| {
            (
                Cursor {
                    frame: NO_FRAME,
                    node: node as u32,
                    passed: 0,
                },
                self.weights[node] * factor,
            )
        })
    }

    fn above(&self, cursor: Cursor) -> f64 {
        self.frames
            .get(cursor.frame as usize)
            .map_or(1.0, |frame| frame.1)
    }

    fn closing_factor(&self, cursor: Cursor) -> f64 {
        if cursor.passed == 0 {
            self.forest.end_factors[cursor.node as usize]
        } else {
            1.0
        }
    }

    /// The children that may come next, each with its place, token and factor.
    fn openings(
        &self,
        cursor: Cursor,
    ) -> impl Iterator<Item = (u32, &'a Child, Token, f64)> + use<'a> {
        let forest = self.forest;
        let children = &forest.children[cursor.node as usize];
        let last = cursor
            .passed
            .checked_sub(1)
            .map(|last| children[last as usize].slot);
        (cursor.passed..)
            .zip(&children[cursor.passed as usize..])
            .map(move |(place, child)| {
                let gaps = last.map_or(0, |last| child.slot - last - 1);
                let slot = if forest.matches_any_slot {
                    0
                } else {
                    child.slot
                };
                let decay = if gaps == 0 {
                    1.0
                } else {
                    forest.gap_factor.powi(gaps as i32)
                };
                (
                    place,
                    child,
                    Token::Open {
                        slot,
                        key: child.key,
                    },
                    forest.node_factor * decay,
                )
            })
    }

    /// What [`Self::survey`] takes. A way costs several steps, since it was also written and is kept.
    fn steps(&self, ways: &Ways) -> usize {
        let left = |cursor: Cursor| {
            self.forest.children[cursor.node as usize].len() - cursor.passed as usize
        };
        ways.iter().map(|way| 4 + left(way.0)).sum()
    }

    /// Hands `sink` each token that can follow, with a way's weight and the bound on its factor.
    fn survey(&self, ways: &Ways, may_open: bool, mut sink: impl FnMut(Token, f64, f64)) {
        for &(cursor, weight) in ways {
            let above = self.above(cursor);
            sink(Token::Close, weight, self.closing_factor(cursor) * above);
            for (_, child, token, factor) in self.openings(cursor).take_while(|_| may_open) {
                sink(
                    token,
                    weight,
                    factor * self.forest.bounds[child.node as usize] * child.rest * above,
                );
            }
        }
    }

    /// The ways after a token that does not end the fragment.
    fn follow(&mut self, ways: &Ways, token: Token) -> Ways {
        let mut next = Ways::new();
        for &(cursor, weight) in ways {
            if token == Token::Close {
                next.push((
                    self.frames[cursor.frame as usize].0,
                    weight * self.closing_factor(cursor),
                ));
                continue;
            }
            for (place, child, _, factor) in
                self.openings(cursor).filter(|opening| opening.2 == token)
            {
                let frame = self.frames.len() as u32;
                self.frames.push((
                    Cursor {
                        passed: place + 1,
                        ..cursor
                    },
                    child.rest * self.above(cursor),
                ));
                next.push((
                    Cursor {
                        frame,
                        node: child.node,
                        passed: 0,
                    },
                    weight * factor,
                ));
            }
        }
        // Ways that meet go on as one, or equal siblings would multiply them without end.
        if token == Token::Close {
            next.sort_unstable_by_key(|way| way.0);
            next.dedup_by(|way, kept| {
                kept.1 += if way.0 == kept.0 { way.1 } else { 0.0 };
                way.0 == kept.0
            });
        }
        next
    }
}

struct Prefix {
    tokens: Vec<Token>,
    /// How many children each open node has taken.
    taken: Vec<usize>,
    /// By side.
    ways: Vec<Ways>,
}

/// A prefix and one more token. Its ways are worked out only if its turn comes.
struct Candidate {
    bound: f64,
    prefix: Option<Rc<Prefix>>,
    token: Token,
}

pub struct Search<'a> {
    /// Only the last has weights of both signs. The first decides which tokens are tried.
    sides: Vec<Side<'a>>,
    sign: Sign,
    candidates: BinaryHeap<Candidate>,
    whole: Vec<(Vec<Token>, f64)>,
    /// What a fragment must pass to be among the best so far.
    floor: f64,
}

impl<'a> Search<'a> {
    pub fn new(sides: Vec<Side<'a>>, sign: Sign) -> Self {
        Self {
            sides,
            sign,
            candidates: BinaryHeap::new(),
            whole: Vec::new(),
            floor: 0.0,
        }
    }

    pub fn run(
        mut self,
        root_factor: impl Fn(u32) -> f64,
        count: usize,
        budget: usize,
        control: &Control,
    ) -> Result<Found<Vec<Token>>> {
        let first = self.sides[0].groups;
        for key in (0..first.key_count() as u32).filter(|&key| !first.all(key).is_empty()) {
            let masses = Vec::from_iter(self.sides.iter().map(|side| {
                let mut mass = Mass::default();
                let roots = side.roots(key, root_factor(key));
                roots.for_each(|(cursor, weight)| {
                    mass.add(weight, side.forest.bounds[cursor.node as usize])
                });
                mass
            }));
            self.propose(None, Token::Open { slot: 0, key }, &masses);
        }
        let (mut spent, mut meter) = (0, control.meter());
        while spent < budget
            && let Some(candidate) = self.candidates.pop().filter(|next| next.bound > self.floor)
        {
            let prefix = Rc::new(self.extend(&candidate, &root_factor));
            let sides = self.sides.iter().zip(&prefix.ways);
            let steps = sides.map(|(side, ways)| side.steps(ways)).sum::<usize>();
            // Each step may become a way, so no one prefix gets more than a part of the budget.
            if steps > budget / 8 {
                self.candidates.push(candidate);
                break;
            }
            self.expand(&prefix, count);
            meter.spend(steps + OVERHEAD)?;
            spent += steps + OVERHEAD + prefix.tokens.len();
        }
        let is_complete = self
            .candidates
            .peek()
            .is_none_or(|next| next.bound <= self.floor);
        Ok(Found {
            fragments: self.whole,
            is_complete,
        })
    }

    fn extend(&mut self, candidate: &Candidate, root_factor: impl Fn(u32) -> f64) -> Prefix {
        let token = candidate.token;
        let Some(prefix) = &candidate.prefix else {
            let Token::Open { key, .. } = token else {
                unreachable!("a fragment opens first")
            };
            let ways = self
                .sides
                .iter()
                .map(|side| side.roots(key, root_factor(key)).collect());
            return Prefix {
                tokens: vec![token],
                taken: vec![0],
                ways: ways.collect(),
            };
        };
        let mut taken = prefix.taken.clone();
        if let (Some(siblings), Token::Open { .. }) = (taken.pop(), token) {
            taken.extend([siblings + 1, 0]);
        }
        let ways = self
            .sides
            .iter_mut()
            .zip(&prefix.ways)
            .map(|(side, ways)| side.follow(ways, token));
        Prefix {
            tokens: [&prefix.tokens[..], &[token]].concat(),
            taken,
            ways: ways.collect(),
        }
    }

    /// Proposes every token that can follow.
    fn expand(&mut self, prefix: &Rc<Prefix>, count: usize) {
        let may_open = prefix.taken[prefix.taken.len() - 1] < self.sides[0].forest.max_children;
        let mut masses = HashMap::<Token, [Mass; 2]>::new();
        for (number, (side, ways)) in self.sides.iter().zip(&prefix.ways).enumerate() {
            side.survey(ways, may_open, |token, weight, bound| {
                if number == 0 {
                    masses.entry(token).or_default()[0].add(weight, bound);
                } else if let Some(masses) = masses.get_mut(&token) {
                    masses[1].add(weight, bound);
                }
            });
        }
        let mut masses = Vec::from_iter(masses);
        masses.sort_unstable_by_key(|(token, _)| *token);
        for (token, masses) in masses {
            let masses = &masses[..self.sides.len()];
            if token == Token::Close && prefix.taken.len() == 1 {
                self.offer(prefix, masses, count);
            } else {
                self.propose(Some(prefix), token, masses);
            }
        }
    }

    fn propose(&mut self, prefix: Option<&Rc<Prefix>>, token: Token, masses: &[Mass]) {
        let reach = |mass: &Mass| match self.sign {
            Sign::Positive => mass.positive,
            Sign::Negative => mass.negative,
            Sign::Either => mass.positive.max(mass.negative),
        };
        let (last, others) = masses.split_last().expect("there is a side");
        let bound = others
            .iter()
            .fold(reach(last), |bound, mass| bound * mass.positive);
        if bound > self.floor {
            self.candidates.push(Candidate {
                bound,
                prefix: prefix.cloned(),
                token,
            });
        }
    }

    fn offer(&mut self, prefix: &Prefix, masses: &[Mass], count: usize) {
        let weight: f64 = masses
            .iter()
            .map(|mass| mass.positive - mass.negative)
            .product();
        let gross: f64 = masses
            .iter()
            .map(|mass| mass.positive + mass.negative)
            .product();
        let is_wanted =
            self.sign == Sign::Either || (weight > 0.0) == (self.sign == Sign::Positive);
        // What is left where the two signs cancel is rounding.
        if is_wanted && weight.abs() > self.floor.max(1e-12 * gross) {
            let place = self
                .whole
                .partition_point(|other| other.1.abs() >= weight.abs());
            self.whole.insert(
                place,
                ([&prefix.tokens[..], &[Token::Close]].concat(), weight),
            );
            self.whole.truncate(count);
            self.floor = self.whole.get(count - 1).map_or(0.0, |last| last.1.abs());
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
