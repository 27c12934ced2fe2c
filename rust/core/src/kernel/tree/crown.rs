//! Treebanks put every sentence under one `ROOT`, which makes the largest group of all. But the Δ
//! of a root with one child is linear in that child's, so the root needs no vector.

use hashbrown::HashMap;

use super::Rule;
use super::corpus::{Corpus, Occurrence};
use super::readout::{Extended, Readout};
use super::recurrence::{Deltas, QueryNode, Recurrence, State};

/// A crown is worth its memory if one tree in this many has it.
const MAX_CROWNS: usize = 32;

pub struct Crown {
    /// Of the root and of its only child.
    pub keys: (u32, u32),
    /// What the root's Δ gains from the child's Δ with each child of the other node.
    pub factor: f64,
    /// The root's outputs if the child matches nothing.
    pub constant: Vec<f64>,
    pub child: Extended,
}

pub fn crowns(rule: &Rule, corpus: &Corpus, readout: &Readout) -> Vec<Crown> {
    let factor = match rule {
        Rule::Subset { lam, .. } => *lam,
        Rule::Partial(rule) if rule.lexicon.is_none() => rule.mu,
        _ => return Vec::new(),
    };
    let (sites, groups) = (&corpus.sites, &corpus.groups);
    let (mut counts, mut trees, mut root) = (HashMap::<_, usize>::new(), 0, 1);
    while let Some(site) = sites.get(root) {
        if site.size > 2 && sites[root + 1].size + 1 == site.size {
            *counts
                .entry((site.address.key, sites[root + 1].address.key))
                .or_default() += 1;
        }
        (trees, root) = (trees + 1, root + site.size as usize);
    }
    let has_group = |key| !groups.all(key).is_empty();
    counts.retain(|keys, n| *n * MAX_CROWNS >= trees && has_group(keys.0) && has_group(keys.1));

    let recurrence = Recurrence::new(rule, corpus.target());
    let crown = |keys @ (key, child_key): (u32, u32)| {
        let (mut values, mut constant) = (Vec::new(), vec![0.0; readout.width()]);
        let root = QueryNode {
            key,
            arity: 1,
            inner_nodes: 2,
        };
        recurrence.open(root, &mut values, &mut State::default());
        readout.add(
            corpus,
            Deltas {
                key,
                values: &values,
            },
            &mut constant,
        );

        let mut below = Vec::new();
        for &Occurrence { place, tree } in &corpus.occurrences[key as usize] {
            let children = groups.children(groups.all(key).start + place as usize);
            let matching = children.iter().filter(|child| child.key == child_key);
            below.extend(matching.map(|child| Occurrence {
                place: child.place,
                tree,
            }));
        }
        Crown {
            keys,
            factor,
            constant,
            child: readout.extended(corpus, child_key, factor, below),
        }
    };
    counts.into_keys().map(crown).collect()
}
