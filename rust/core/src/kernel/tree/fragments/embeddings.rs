//! Follows all the embeddings of a fragment in some weighted trees, as it grows token by token.

use super::forest::{Branch, Forest, Token};
use crate::kernel::tree::corpus::Groups;
use crate::kernel::tree::ids::Key;

/// Where an embedding has got to.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub struct Cursor {
    /// Where it goes on once this member is closed, as an index into [`Embedder::parents`].
    parent: u32,
    /// The flat index of the member that is open.
    member: u32,
    /// How many of the member's branches it has taken or skipped.
    passed: u32,
}

/// The `parent` of a cursor at the fragment's root.
const NO_PARENT: u32 = u32::MAX;

/// One way in which an unfinished fragment fits.
#[derive(Clone, Copy)]
pub struct Embedding {
    cursor: Cursor,
    /// The root member's weight, times all the factors so far.
    weight: f64,
}

struct OpenParent {
    cursor: Cursor,
    /// It and its own ancestors can still multiply the weight by at most this.
    bound: f64,
}

pub struct Embedder<'a> {
    pub groups: &'a Groups,
    pub forest: &'a Forest,
    /// By flat index.
    weights: &'a [f64],
    parents: Vec<OpenParent>,
}

impl<'a> Embedder<'a> {
    pub fn new(groups: &'a Groups, forest: &'a Forest, weights: &'a [f64]) -> Self {
        Self {
            groups,
            forest,
            weights,
            parents: Vec::new(),
        }
    }

    /// The embeddings of a fragment that has just opened its root.
    pub fn roots(&self, key: Key, root_factor: f64) -> impl Iterator<Item = Embedding> {
        let members = self
            .groups
            .all(key)
            .filter(|&member| self.weights[member] != 0.0);
        members.map(move |member| Embedding {
            cursor: Cursor {
                parent: NO_PARENT,
                member: member as u32,
                passed: 0,
            },
            weight: self.weights[member] * root_factor,
        })
    }

    /// The weight of each of those, with the most that it can still be multiplied by.
    pub fn root_prospects(&self, key: Key, root_factor: f64) -> impl Iterator<Item = (f64, f64)> {
        let roots = self.roots(key, root_factor);
        roots.map(|root| (root.weight, self.forest.bounds[root.cursor.member as usize]))
    }

    /// Hands `sink` each token that can follow in each embedding, with that embedding's weight and
    /// the most that it can then still be multiplied by.
    pub fn prospects(
        &self,
        embeddings: &[Embedding],
        may_open: bool,
        mut sink: impl FnMut(Token, f64, f64),
    ) {
        for &Embedding { cursor, weight } in embeddings {
            let above = self.bound_above(cursor);
            sink(Token::Close, weight, self.closing_factor(cursor) * above);
            for (_, branch, factor) in self.next_branches(cursor).take_while(|_| may_open) {
                let below = self.forest.bounds[branch.member as usize];
                sink(
                    branch.token,
                    weight,
                    factor * below * branch.right_bound * above,
                );
            }
        }
    }

    /// What [`Self::prospects`] takes. Each embedding counts for a few more, as it is stored too.
    pub fn steps(&self, embeddings: &[Embedding]) -> usize {
        let left = |cursor: Cursor| {
            self.forest.branches[cursor.member as usize].len() - cursor.passed as usize
        };
        embeddings
            .iter()
            .map(|embedding| 4 + left(embedding.cursor))
            .sum()
    }

    /// The embeddings after a token, which must not close the fragment's root.
    pub fn follow(&mut self, embeddings: &[Embedding], token: Token) -> Vec<Embedding> {
        if token == Token::Close {
            return self.close(embeddings);
        }
        let mut next = Vec::new();
        for &Embedding { cursor, weight } in embeddings {
            let fitting = self
                .next_branches(cursor)
                .filter(|(_, branch, _)| branch.token == token);
            for (passed, branch, factor) in fitting {
                let (parent, bound) = (
                    self.parents.len() as u32,
                    branch.right_bound * self.bound_above(cursor),
                );
                self.parents.push(OpenParent {
                    cursor: Cursor { passed, ..cursor },
                    bound,
                });
                let cursor = Cursor {
                    parent,
                    member: branch.member,
                    passed: 0,
                };
                next.push(Embedding {
                    cursor,
                    weight: weight * factor,
                });
            }
        }
        next
    }

    /// Embeddings that arrive at one cursor are merged. Otherwise a node with many equal children
    /// would have exponentially many.
    fn close(&self, embeddings: &[Embedding]) -> Vec<Embedding> {
        let mut next =
            Vec::from_iter(
                embeddings
                    .iter()
                    .map(|&Embedding { cursor, weight }| Embedding {
                        cursor: self.parents[cursor.parent as usize].cursor,
                        weight: weight * self.closing_factor(cursor),
                    }),
            );
        next.sort_unstable_by_key(|embedding| embedding.cursor);
        next.dedup_by(|embedding, kept| {
            let is_same = embedding.cursor == kept.cursor;
            kept.weight += if is_same { embedding.weight } else { 0.0 };
            is_same
        });
        next
    }

    fn bound_above(&self, cursor: Cursor) -> f64 {
        self.parents
            .get(cursor.parent as usize)
            .map_or(1.0, |parent| parent.bound)
    }

    fn closing_factor(&self, cursor: Cursor) -> f64 {
        if cursor.passed == 0 {
            self.forest.end_factors[cursor.member as usize]
        } else {
            1.0
        }
    }

    /// The branches that can be taken next, each with the new `passed` and the factor for taking it.
    fn next_branches(
        &self,
        cursor: Cursor,
    ) -> impl Iterator<Item = (u32, &'a Branch, f64)> + use<'a> {
        let forest = self.forest;
        let (passed, ahead) =
            forest.branches[cursor.member as usize].split_at(cursor.passed as usize);
        (cursor.passed + 1..)
            .zip(ahead)
            .map(move |(now_passed, branch)| {
                let gaps = passed
                    .last()
                    .map_or(0, |last| branch.position - last.position - 1);
                (
                    now_passed,
                    branch,
                    forest.weights.per_node * forest.gap_factor(gaps),
                )
            })
    }
}
