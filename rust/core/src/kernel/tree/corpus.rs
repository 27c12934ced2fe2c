//! A block of trees with equal subtrees stored once, indexed for comparison with any query.

use hashbrown::HashMap;

use super::Rule;
use super::groups::Groups;
use super::keys::{NO_KEY, NodeKeys, Vocabulary};
use super::links::Links;
use super::route::Route;
use super::smoothing::Smoothing;
use super::walk::{Deltas, Query, Target, Walker};
use crate::interner::Interner;
use crate::lists::{Lists, for_each_unrolled};
use crate::number::Number;
use crate::tree::Tree;
use crate::{Control, Result, simd};

/// A distinct node, by its place in its group, found in a tree.
#[derive(Clone, Copy, Default)]
pub struct Occurrence {
    pub place: u32,
    pub tree: u32,
}

pub struct Corpus {
    pub vocabulary: Vocabulary,
    pub groups: Groups,
    pub links: Links,
    smoothing: Option<Smoothing>,
    /// The keys of each root that has one child, and of that child.
    pub crowns: Vec<(u32, u32)>,
    /// By key.
    pub occurrences: Lists<Occurrence>,
}

impl Corpus {
    pub fn new(rule: &Rule, trees: &[Tree]) -> Self {
        let total_nodes: usize = trees.iter().map(Tree::node_count).sum();
        let mut vocabulary = Vocabulary::with_capacity(total_nodes / 10);
        // A distinct node is its label followed by its children.
        let mut distinct = Interner::with_capacity(total_nodes / 2);
        let (mut keys, mut tags, mut crowns) = (Vec::new(), Vec::new(), Vec::new());
        let mut found = Vec::with_capacity(total_nodes);

        let (mut node_keys, mut ids, mut signature) = (NodeKeys::default(), Vec::new(), Vec::new());
        for (number, tree) in trees.iter().enumerate() {
            node_keys.assign(rule, tree, &mut vocabulary);
            if tree.children(0).count() == 1 && node_keys.keys[1] != NO_KEY {
                crowns.push((node_keys.keys[0], node_keys.keys[1]));
            }
            ids.resize(tree.node_count(), 0);
            for node in (0..tree.node_count()).rev() {
                signature.clear();
                signature.push(node_keys.labels[node]);
                signature.extend(tree.children(node).map(|child| ids[child]));
                ids[node] = distinct.intern(&signature);
                let key = node_keys.keys[node];
                if ids[node] as usize == keys.len() {
                    keys.push(key);
                    tags.extend(node_keys.tags.get(node));
                }
                if key != NO_KEY {
                    found.push((ids[node], number as u32));
                }
            }
        }

        let key_count = vocabulary.key_count(rule);
        let children_of = |node| distinct.slice(node)[1..].iter().map(|&id| id as usize);
        let (groups, addresses) =
            Groups::new(key_count, &keys, children_of, Links::max_arity(rule));
        let occurrences = found.iter().map(|&(id, tree)| {
            let address = addresses[id as usize];
            let place = address.place;
            (address.key as usize, Occurrence { place, tree })
        });
        Self {
            occurrences: Lists::bucket(key_count, occurrences),
            links: Links::new(rule, &groups),
            smoothing: Smoothing::new(&groups, &tags),
            crowns,
            vocabulary,
            groups,
        }
    }
}

#[inline(never)]
fn scatter<N: Number>(occurrences: &[Occurrence], values: &[N], row: &mut [N]) {
    for_each_unrolled(occurrences, |found| {
        let sum = &mut row[found.tree as usize];
        *sum = *sum + values[found.place as usize];
    });
}

/// For the keys that recur in a query, the sums of their nodes' Δ vectors.
struct Totals<N> {
    /// By key: how many nodes have it, and where its sum starts once it has one.
    keys: HashMap<u32, (u32, usize)>,
    /// Key, start and length in `sums`, in an order that the query alone decides.
    groups: Vec<(u32, usize, usize)>,
    sums: Vec<N>,
}

impl<N: Number> Totals<N> {
    fn new() -> Self {
        Self {
            keys: HashMap::new(),
            groups: Vec::new(),
            sums: Vec::new(),
        }
    }

    fn reset(&mut self, keys: &[u32]) {
        self.keys.clear();
        self.groups.clear();
        self.sums.clear();
        for &key in keys.iter().filter(|&&key| key != NO_KEY) {
            self.keys.entry(key).or_insert((0, usize::MAX)).0 += 1;
        }
    }

    /// Returns false, and does nothing, if the key occurs only once.
    #[inline(always)]
    fn add(&mut self, Deltas { key, values }: Deltas<N>) -> bool {
        let Some((2.., start)) = self.keys.get_mut(&key) else {
            return false;
        };
        if *start == usize::MAX {
            *start = self.sums.len();
            self.groups.push((key, *start, values.len()));
            self.sums.extend_from_slice(values);
        } else {
            let pairs = self.sums[*start..].iter_mut().zip(values);
            simd::dispatch(
                #[inline(always)]
                || {
                    for (sum, &value) in pairs {
                        *sum = *sum + value;
                    }
                },
            );
        }
        true
    }
}

/// Compares one query after another with a corpus, reusing its buffers.
pub struct Matcher<N: Number> {
    keys: NodeKeys,
    route: Route,
    walker: Walker<N>,
    totals: Totals<N>,
}

impl<N: Number> Matcher<N> {
    pub fn new() -> Self {
        Self {
            keys: NodeKeys::default(),
            route: Route::default(),
            walker: Walker::default(),
            totals: Totals::new(),
        }
    }

    /// Gives the query's keys, ready for [`Self::walk`].
    pub fn prepare(&mut self, rule: &Rule, corpus: &Corpus, tree: &Tree) -> &mut [u32] {
        self.keys.assign(rule, tree, &corpus.vocabulary);
        self.route.plan(rule, tree);
        &mut self.keys.keys
    }

    /// Hands `sink` each matched node of the prepared query, with its Δ vector.
    pub fn walk(
        &mut self,
        rule: &Rule,
        corpus: &Corpus,
        control: &Control,
        sink: impl FnMut(usize, Deltas<N>),
    ) -> Result<()> {
        let query = Query {
            route: &self.route,
            keys: &self.keys,
        };
        let target = Target {
            groups: &corpus.groups,
            links: Some(&corpus.links),
            smoothing: corpus.smoothing.as_ref(),
        };
        simd::dispatch(
            #[inline(always)]
            || self.walker.walk(rule, target, query, control, sink),
        )
    }

    /// As [`Self::walk`], but where a key recurs, `sink` gets the sum of its vectors once, and no
    /// node. The node `apart` is always handed over by itself.
    pub fn walk_by_key(
        &mut self,
        rule: &Rule,
        corpus: &Corpus,
        apart: Option<usize>,
        control: &Control,
        mut sink: impl FnMut(Option<usize>, Deltas<N>),
    ) -> Result<()> {
        let mut totals = std::mem::replace(&mut self.totals, Totals::new());
        totals.reset(&self.keys.keys);
        self.walk(
            rule,
            corpus,
            control,
            #[inline(always)]
            |node, deltas| {
                if apart == Some(node) || !totals.add(deltas) {
                    sink(Some(node), deltas);
                }
            },
        )?;
        for &(key, start, length) in &totals.groups {
            let values = &totals.sums[start..start + length];
            sink(None, Deltas { key, values });
        }
        self.totals = totals;
        Ok(())
    }

    /// Adds to each tree's entry in `row` its unnormalised kernel value with the query.
    pub fn add_row(
        &mut self,
        rule: &Rule,
        corpus: &Corpus,
        query: &Tree,
        row: &mut [N],
        control: &Control,
    ) -> Result<()> {
        self.prepare(rule, corpus, query);
        self.walk_by_key(rule, corpus, None, control, |_, Deltas { key, values }| {
            scatter(&corpus.occurrences[key as usize], values, row);
        })
    }
}
