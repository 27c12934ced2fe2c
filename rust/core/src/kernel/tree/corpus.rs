//! A block of trees with equal subtrees stored once, indexed for comparison with any query.
//!
//! Rare keys, mostly words, are what keeps subtrees from being equal. So a corpus may *cut* them:
//! its groups then hold skeletons, in which such nodes match nothing. `rare` adds what that leaves
//! out.

use std::cmp::Reverse;

use super::Rule;
use super::groups::{Address, Groups};
use super::keys::{NO_KEY, NodeKeys, Vocabulary};
use super::links::Links;
use super::recurrence::Target;
use super::smoothing::{Smoothing, Tag};
use crate::interner::Interner;
use crate::lists::Lists;
use crate::tree::Tree;

/// A distinct node, by its place in its group, found in a tree.
#[derive(Clone, Copy, Default)]
pub struct Occurrence {
    /// If its key is cut, the number of its site instead.
    pub place: u32,
    pub tree: u32,
}

/// A node of one tree. Sites are in preorder, after one that stands for the roots' parent.
#[derive(Clone, Copy)]
pub struct Site {
    pub address: Address,
    pub size: u32,
    pub parent: u32,
}

pub struct Corpus {
    pub vocabulary: Vocabulary,
    pub groups: Groups,
    links: Links,
    pub smoothing: Option<Smoothing>,
    pub sites: Vec<Site>,
    /// By key.
    pub occurrences: Lists<Occurrence>,
    /// The count and a site of each distinct node that recurs: the most frequent first, and
    /// children before their parents.
    pub recurring: Vec<(u32, u32)>,
}

/// The number of the distinct node that stands for all that are cut.
const CUT: u32 = 0;

impl Corpus {
    /// Cuts the keys that occur at most `max_rare` times.
    pub fn new(rule: &Rule, trees: &[Tree], max_rare: u32) -> Self {
        let total_nodes: usize = trees.iter().map(Tree::node_count).sum();
        let mut vocabulary = Vocabulary::with_capacity(total_nodes / 10);
        let (mut sites, words) = list_sites(rule, trees, total_nodes, &mut vocabulary);
        let key_count = vocabulary.key_count(rule);
        let mut key_counts = vec![0; key_count];
        for site in &sites {
            if let Some(count) = key_counts.get_mut(site.address.key as usize) {
                *count += 1;
            }
        }
        let is_cut = |key: u32| key_counts.get(key as usize).is_none_or(|&n| n <= max_rare);

        // A distinct node is its key followed by its children. Until it has a place, a site holds
        // the number of its distinct node there.
        let mut distinct = Interner::with_capacity(total_nodes / 5);
        distinct.intern(&[NO_KEY]);
        let (mut found, mut signature) = (vec![(0, 0)], Vec::new());
        // By key: the inner node whose children are all cut, and the leaf.
        let mut bare = vec![[CUT; 2]; key_count];
        for at in (1..sites.len()).rev() {
            let Site { address, size, .. } = sites[at];
            // Where a key stands for a class of words, only labels tell nodes apart.
            let label = words.get(at).map(|&(label, _)| label);
            if label.is_none() && is_cut(address.key) {
                continue;
            }
            signature.clear();
            signature.push(label.unwrap_or(address.key));
            signature.extend(children(&sites, at).map(|child| sites[child].address.place));
            let id = if label.is_none() && signature[1..].iter().all(|&child| child == CUT) {
                let known = &mut bare[address.key as usize][usize::from(size == 1)];
                if *known == CUT {
                    *known = distinct.intern(&signature);
                }
                *known
            } else {
                distinct.intern(&signature)
            };
            if id as usize == found.len() {
                found.push((0, at as u32));
            }
            found[id as usize].0 += 1;
            sites[at].address.place = id;
        }

        let specimens = found.iter().map(|&(_, site)| site as usize);
        let keys = Vec::from_iter(specimens.clone().map(|site| sites[site].address.key));
        let tags = Vec::from_iter(specimens.filter_map(|site| Some(words.get(site)?.1)));
        let children_of = |node| distinct.slice(node)[1..].iter().map(|&id| id as usize);
        let (groups, addresses) =
            Groups::new(key_count, &keys, children_of, Links::max_arity(rule));
        for (at, site) in (0..).zip(&mut sites) {
            site.address.place = match site.address.place {
                CUT => at,
                id => addresses[id as usize].place,
            };
        }
        let numbered = sites[1..].iter().scan(0, |roots, site| {
            *roots += u32::from(site.parent == 0);
            Some((site.address, *roots - 1))
        });
        let occurrences = numbered
            .filter(|(address, _)| address.key != NO_KEY)
            .map(|(Address { key, place }, tree)| (key as usize, Occurrence { place, tree }));
        found.retain(|&(count, _)| count > 2);
        found.sort_by_key(|&(count, _)| Reverse(count));
        Self {
            occurrences: Lists::bucket(key_count, occurrences),
            links: Links::new(rule, &groups),
            smoothing: Smoothing::new(&groups, &tags),
            recurring: found,
            sites,
            vocabulary,
            groups,
        }
    }

    pub fn target(&self) -> Target<'_> {
        Target {
            groups: &self.groups,
            links: Some(&self.links),
            smoothing: self.smoothing.as_ref(),
        }
    }
}

#[inline(always)]
pub fn children(sites: &[Site], parent: usize) -> impl Iterator<Item = usize> + Clone + '_ {
    let (mut next, end) = (parent + 1, parent + sites[parent].size as usize);
    std::iter::from_fn(move || {
        let child = (next < end).then_some(next)?;
        next += sites[child].size as usize;
        Some(child)
    })
}

/// The sites, without their places. If the rule has words, also the label and the tag of each.
fn list_sites(
    rule: &Rule,
    trees: &[Tree],
    total_nodes: usize,
    vocabulary: &mut Vocabulary,
) -> (Vec<Site>, Vec<(u32, Option<Tag>)>) {
    let site = |key, size: usize| Site {
        address: Address { key, place: CUT },
        size: size as u32,
        parent: 0,
    };
    let mut sites = Vec::with_capacity(total_nodes + 1);
    sites.push(site(NO_KEY, 1));
    let mut words = Vec::from_iter(rule.lexicon().map(|_| (0, None)));
    let mut keys = NodeKeys::default();
    for tree in trees {
        keys.assign(rule, tree, &mut *vocabulary);
        words.extend(keys.labels.iter().copied().zip(keys.tags.iter().copied()));
        let root = sites.len();
        let own = keys.keys.iter().enumerate();
        sites.extend(own.map(|(node, &key)| site(key, tree.size(node))));
        for node in 0..tree.node_count() {
            for child in tree.children(node) {
                sites[root + child].parent = (root + node) as u32;
            }
        }
    }
    (sites, words)
}
