//! The pairs of nodes whose Δ is not that of their skeletons: those with a cut key, and their
//! ancestors as far as those match too. They are few, and are computed one at a time.

use std::hint::black_box;
use std::ops::Range;

use super::corpus::{Corpus, Occurrence, children};
use super::recurrence::{Deltas, QueryNode, Recurrence, State};
use crate::Result;
use crate::control::Meter;

/// A query node's true Δ with a site.
#[derive(Clone, Copy)]
pub struct Exception {
    pub site: u32,
    pub tree: u32,
    pub value: f64,
}

/// An exception of the query's child in `slot`, whose site's parent matches the query's.
#[derive(Clone, Copy)]
struct Inherited {
    parent: u32,
    slot: u32,
    exception: Exception,
}

/// Those of one query. Reusable.
#[derive(Default)]
pub struct Exceptions {
    pub all: Vec<Exception>,
    inherited: Vec<Inherited>,
    others: Vec<u32>,
}

/// Reads the sites of a cut key, and those just before them, where their parents tend to be. In
/// this loop the trips to memory overlap; later they would be made one by one.
#[inline(always)]
pub fn prefetch(corpus: &Corpus, key: u32) {
    let sites = corpus.occurrences[key as usize]
        .iter()
        .map(|found| found.place as usize);
    let size = |site: usize| corpus.sites[site].size;
    black_box(sites.fold(0, |any, site| {
        any | size(site) | size(site.saturating_sub(4))
    }));
}

impl Exceptions {
    /// Takes in a child's, ahead of [`Self::settle`].
    #[inline(always)]
    pub fn inherit(&mut self, corpus: &Corpus, key: u32, slot: usize, child: Range<usize>) {
        for &exception in &self.all[child] {
            let parent = corpus.sites[exception.site as usize].parent;
            if corpus.sites[parent as usize].address.key == key {
                self.inherited.push(Inherited {
                    parent,
                    slot: slot as u32,
                    exception,
                });
            }
        }
    }

    /// [`Self::settle`] for a cut node none of whose children count. That is most of them.
    #[inline(always)]
    pub fn settle_terminal(
        &mut self,
        (corpus, recurrence): (&Corpus, &Recurrence<f64>),
        node: QueryNode,
        (state, meter): (&mut State<f64>, &mut Meter),
    ) -> Result<()> {
        let mut with = |other_arity| recurrence.pair((node, other_arity), state, meter, |_, _| 0.0);
        let (with_leaf, with_parent) = (with(0)?, with(1)?);
        let exception = |found: &Occurrence| Exception {
            site: found.place,
            tree: found.tree,
            value: match corpus.sites[found.place as usize].size {
                1 => with_leaf,
                _ => with_parent,
            },
        };
        self.all
            .extend(corpus.occurrences[node.key as usize].iter().map(exception));
        Ok(())
    }

    /// Appends a node's own. `child` gives the vector in a slot.
    #[inline(always)]
    pub fn settle<'a>(
        &mut self,
        (corpus, recurrence): (&Corpus, &Recurrence<f64>),
        (node, is_cut): (QueryNode, bool),
        child: impl Fn(usize) -> Deltas<'a, f64>,
        (state, meter): (&mut State<f64>, &mut Meter),
    ) -> Result<()> {
        let sites = &corpus.sites;
        self.inherited
            .sort_unstable_by_key(|own| (own.parent, own.slot, own.exception.site));
        let mut unused = &self.inherited[..];
        let mut cut = corpus.occurrences[node.key as usize].iter();
        while let Some((site, tree)) = match is_cut {
            true => cut.next().map(|found| (found.place, found.tree)),
            false => unused.first().map(|own| (own.parent, own.exception.tree)),
        } {
            let mut own;
            (own, unused) =
                unused.split_at(unused.iter().take_while(|own| own.parent == site).count());
            self.others.clear();
            self.others
                .extend(children(sites, site as usize).map(|other| other as u32));
            let others = &self.others;
            let value = recurrence.pair(
                (node, others.len()),
                state,
                meter,
                #[inline(always)]
                |slot, other_slot| {
                    let cell = (slot as u32, others[other_slot]);
                    while let [first, rest @ ..] = own
                        && (first.slot, first.exception.site) <= cell
                    {
                        own = rest;
                        if (first.slot, first.exception.site) == cell {
                            return first.exception.value;
                        }
                    }
                    let (child, other) = (child(slot), sites[cell.1 as usize].address);
                    let value = child.values.get(other.place as usize);
                    value
                        .filter(|_| child.key == other.key)
                        .map_or(0.0, |value| *value)
                },
            )?;
            self.all.push(Exception { site, tree, value });
        }
        self.inherited.clear();
        Ok(())
    }
}
