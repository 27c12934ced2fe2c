//! Finds a model's heavy fragments, by size.
//!
//! A fragment's *share* is what one plain occurrence adds to a typical tree's score. Its weight has
//! a positive and a negative part. A larger fragment fits fewer trees, and at best keeps one part
//! whole, so a fragment grows only while the share of its larger part reaches the threshold.
//! The table keeps those whose whole weight does, and what they are built from.

use std::ops::Range;

use hashbrown::HashMap;

use super::flat::FlatTree;
use super::listing::{Join, Listing, root_at};
use super::norm::{Definition, Pairs};
use crate::kernel::Coefficients;
use crate::kernel::tree::properties::{Growth, Leaves};
use crate::lists::Lists;
use crate::number::Number;
use crate::tree::Tree;
use crate::{Control, Error, Result};

// What the memory limit counts, with the spare room of growing arrays and the finished table.
const BYTES_PER_OCCURRENCE: usize = 64;
const BYTES_PER_CANDIDATE: usize = 64;
const BYTES_PER_FRAGMENT: usize = 256;
const BYTES_PER_WEIGHT: usize = 48;

/// Each tree belongs to an example, whose coefficients it has, times a factor.
pub struct Support<'a> {
    pub trees: &'a [Tree],
    pub owners: &'a [usize],
    pub factors: &'a [f64],
    pub coefficients: &'a Coefficients,
}

/// A node of any support tree, at which fragments begin.
struct Site {
    tree: u32,
    /// In its tree.
    node: u32,
    key: u64,
    root_value: f64,
}

/// The embeddings of a fragment at a site that take one child last.
#[derive(Clone, Copy)]
struct Occurrence {
    fragment: u32,
    site: u32,
    /// The position after that child; 0 for a root.
    end: u32,
    value: f64,
}

/// The occurrences of the fragments of one size, by site.
struct Level {
    occurrences: Vec<Occurrence>,
    starts: Vec<u32>,
}

impl Level {
    fn span(&self, site: u32) -> Range<usize> {
        self.starts[site as usize] as usize..self.starts[site as usize + 1] as usize
    }

    fn at(&self, site: u32) -> &[Occurrence] {
        &self.occurrences[self.span(site)]
    }
}

#[derive(Clone, Copy)]
enum Origin {
    Site(u32),
    Join(Join),
}

#[derive(Clone, Copy)]
struct Fragment {
    origin: Origin,
    /// Its φ in itself.
    value: f64,
    /// The factor on a further child. Only a root's differs from its value.
    running: f64,
    /// The share of the larger part of its weight.
    bound: f64,
    /// How many children its root has.
    children: u32,
    is_kept: bool,
}

struct Miner<'a> {
    definition: &'a Definition,
    support: &'a Support<'a>,
    control: &'a Control<'a>,
    sites: Vec<Site>,
    /// By site, each child that fragments can take: its position from the right, and its site.
    branches: Lists<(u32, u32)>,
    /// By tree, its factor times its scale.
    factors: Vec<f64>,
    threshold: f64,
    fragments: Vec<Fragment>,
    weights: Lists<(u32, f64)>,
    levels: Vec<Level>,
    free_bytes: usize,
    /// Wide nodes can take long without taking memory, so the limit allows a step per byte.
    free_steps: usize,
}

/// None if it would take more than `max_bytes`, besides what is in proportion to the trees.
pub fn mine(
    definition: &Definition,
    support: &Support,
    threshold: f64,
    max_bytes: usize,
    control: &Control,
) -> Result<Option<Listing>> {
    let (count, examples) = (support.trees.len(), support.coefficients.by_example.len());
    if support.owners.len() != count
        || support.factors.len() != count
        || support.owners.iter().any(|&owner| owner >= examples)
    {
        return Err(Error::invalid("expected an owner and a factor per tree"));
    }
    // Everything is numbered in 32 bits.
    let max_bytes = max_bytes.min((u32::MAX as usize).saturating_mul(BYTES_PER_CANDIDATE));
    if support.trees.iter().map(Tree::node_count).sum::<usize>() >= u32::MAX as usize {
        return Ok(None);
    }
    let mut miner = Miner {
        definition,
        support,
        control,
        sites: Vec::new(),
        branches: Lists::default(),
        factors: Vec::new(),
        threshold,
        fragments: Vec::new(),
        weights: Lists::default(),
        levels: Vec::new(),
        free_bytes: max_bytes,
        free_steps: max_bytes,
    };
    miner.read_trees()?;
    let mut level = Some(miner.roots());
    while let Some((candidates, occurrences)) = level {
        if candidates.is_empty() {
            return miner.into_listing().map(Some);
        }
        if !miner.weigh(&candidates, occurrences)? {
            break;
        }
        level = miner.joins()?;
    }
    Ok(None)
}

/// Candidates, and occurrences that number them from 0, in the order of their sites.
type Candidates = (Vec<Fragment>, Vec<Occurrence>);

impl Miner<'_> {
    fn read_trees(&mut self) -> Result<()> {
        let (mut flat, mut pairs) = (FlatTree::default(), Pairs::default());
        let (mut root_values, mut site_of) = (Vec::new(), Vec::new());
        let (definition, mut meter) = (self.definition, self.control.meter());
        for (number, tree) in self.support.trees.iter().enumerate() {
            meter.spend(tree.node_count())?;
            flat.copy(tree);
            definition.link(&mut flat);
            definition.root_values(&flat, &mut root_values);
            let (read, whole) = ((&flat, &root_values[..]), || Ok(tree.clone()));
            let scale = definition.scale(read, &mut pairs, whole, number, self.control)?;
            self.factors.push(scale.to_f64());
            site_of.resize(flat.nodes.len(), 0);
            for node in flat.keyed.iter().map(|&node| node as usize) {
                site_of[node] = self.sites.len() as u32;
                self.sites.push(Site {
                    tree: number as u32,
                    node: node as u32 - 1,
                    key: flat.nodes[node].key,
                    root_value: root_values[node],
                });
                let children = flat.children(node).filter(|&child| {
                    definition.weights.growth != Growth::WholeSubtree
                        && (flat.nodes[child].arity > 0 || definition.leaves == Leaves::Counted)
                });
                self.branches
                    .push(children.map(|child| (flat.nodes[child].siblings_after, site_of[child])));
            }
        }
        let mut scales = Vec::from_iter(self.factors.iter().copied().filter(|&scale| scale > 0.0));
        scales.sort_unstable_by(f64::total_cmp);
        self.threshold /= scales.get(scales.len() / 2).unwrap_or(&1.0);
        for (scale, factor) in self.factors.iter_mut().zip(self.support.factors) {
            *scale *= factor;
        }
        Ok(())
    }

    fn roots(&self) -> Candidates {
        let (mut ids, mut candidates) = (HashMap::new(), Vec::new());
        let weights = &self.definition.weights;
        let occurrences = (0..).zip(&self.sites).map(|(index, site)| {
            let fragment = *ids.entry(site.key).or_insert(candidates.len());
            if fragment == candidates.len() {
                candidates.push(Fragment {
                    origin: Origin::Site(index),
                    value: 0.0,
                    running: weights.per_node,
                    bound: 0.0,
                    children: 0,
                    is_kept: false,
                });
            }
            // A label may be that of a leaf here, and of an inner node there.
            candidates[fragment].value = site.root_value.max(candidates[fragment].value);
            Occurrence {
                fragment: fragment as u32,
                site: index,
                end: 0,
                value: site.root_value,
            }
        });
        let occurrences = occurrences.collect();
        (candidates, occurrences)
    }

    /// The candidates of the next size. None if they pass the limit.
    fn joins(&mut self) -> Result<Option<Candidates>> {
        let (mut candidates, mut occurrences) = (Vec::new(), Vec::<Occurrence>::new());
        // Each candidate's last occurrence.
        let mut last_of = HashMap::<Join, u32>::new();
        let (weights, mut meter) = (&self.definition.weights, self.control.meter());
        let (has_gaps, max_children) = match weights.growth {
            Growth::AnyChildren { max_children } => (true, max_children),
            Growth::WholeSubtree | Growth::WholeProduction => (false, usize::MAX),
        };
        let largest = &self.levels[self.levels.len() - 1];
        // Without its last node, a heavy fragment is one of the last size, at the same site.
        for site in (0..self.sites.len() as u32).filter(|&site| !largest.span(site).is_empty()) {
            for (prefixes, children) in self.levels.iter().zip(self.levels.iter().rev()) {
                for &(position, branch) in self.branches[site as usize].iter().rev() {
                    let (prefixes, children) = (prefixes.at(site), children.at(branch));
                    let steps = 1 + prefixes.len() * children.len();
                    let bytes = occurrences.len() * BYTES_PER_OCCURRENCE
                        + candidates.len() * BYTES_PER_CANDIDATE;
                    if steps > self.free_steps
                        || bytes + steps * BYTES_PER_OCCURRENCE > self.free_bytes
                    {
                        return Ok(None);
                    }
                    self.free_steps -= steps;
                    meter.spend(steps)?;
                    if children.is_empty() {
                        continue;
                    }
                    for before in prefixes.iter().filter(|before| before.end <= position) {
                        let prefix = &self.fragments[before.fragment as usize];
                        if prefix.children as usize >= max_children {
                            continue;
                        }
                        let running = match before.end {
                            0 => prefix.running,
                            end if has_gaps => {
                                before.value * weights.per_gap.power((position - end) as usize)
                            }
                            _ => before.value,
                        };
                        for below in children {
                            let child = &self.fragments[below.fragment as usize];
                            // It occurs about as often as the rarer of its parts, at most.
                            let value = prefix.running * child.value;
                            if prefix.bound * value * value
                                < self.threshold * prefix.value * prefix.value
                                || child.bound * prefix.running * prefix.running < self.threshold
                            {
                                continue;
                            }
                            let join = Join {
                                prefix: before.fragment,
                                position: if has_gaps { 0 } else { position },
                                child: below.fragment,
                            };
                            let mut found = Occurrence {
                                fragment: candidates.len() as u32,
                                site,
                                end: position + 1,
                                value: running * below.value,
                            };
                            let last = last_of.entry(join).or_insert(u32::MAX);
                            match occurrences.get_mut(*last as usize) {
                                Some(last) if (last.site, last.end) == (site, found.end) => {
                                    last.value += found.value;
                                    continue;
                                }
                                Some(last) => found.fragment = last.fragment,
                                None => candidates.push(Fragment {
                                    origin: Origin::Join(join),
                                    value,
                                    running: value,
                                    children: prefix.children + 1,
                                    ..*prefix
                                }),
                            }
                            *last = occurrences.len() as u32;
                            occurrences.push(found);
                        }
                    }
                }
            }
        }
        Ok(Some((candidates, occurrences)))
    }

    /// Adds the candidates that may grow, as a level. False if they pass the limit.
    fn weigh(&mut self, candidates: &[Fragment], mut occurrences: Vec<Occurrence>) -> Result<bool> {
        let (support, mut meter) = (self.support, self.control.meter());
        let by_candidate = Lists::bucket(
            candidates.len(),
            occurrences.iter().map(|found| {
                let tree = self.sites[found.site as usize].tree as usize;
                let share = (support.owners[tree], found.value * self.factors[tree]);
                (found.fragment as usize, share)
            }),
        );
        // By output, the weight and the sum of its terms' sizes.
        let (mut sums, mut touched) = (vec![[0.0; 2]; support.coefficients.outputs], Vec::new());
        let mut new_ids = vec![u32::MAX; candidates.len()];
        for (id, candidate) in candidates.iter().enumerate() {
            meter.spend(by_candidate[id].len())?;
            for &(owner, value) in &by_candidate[id] {
                for &(output, coefficient) in &support.coefficients.by_example[owner] {
                    let ([weight, size], term) = (&mut sums[output], coefficient * value);
                    if *size == 0.0 && term != 0.0 {
                        touched.push(output);
                    }
                    *weight += term;
                    *size += term.abs();
                }
            }
            let (mut whole, mut part) = (0.0_f64, 0.0_f64);
            for [weight, size] in touched.iter().map(|&output| sums[output]) {
                if !size.is_finite() {
                    return Err(Error::Overflow(0));
                }
                (whole, part) = (
                    whole.max(weight.abs()),
                    part.max((size + weight.abs()) / 2.0),
                );
            }
            if part * candidate.value >= self.threshold {
                let bytes = BYTES_PER_FRAGMENT + touched.len() * BYTES_PER_WEIGHT;
                let Some(free_bytes) = self.free_bytes.checked_sub(bytes) else {
                    return Ok(false);
                };
                (self.free_bytes, new_ids[id]) = (free_bytes, self.fragments.len() as u32);
                self.fragments.push(Fragment {
                    bound: part * candidate.value,
                    is_kept: whole > 0.0 && whole * candidate.value >= self.threshold,
                    ..*candidate
                });
                self.weights.push(
                    touched
                        .iter()
                        .map(|&output| (output as u32, sums[output][0])),
                );
            }
            touched.drain(..).for_each(|output| sums[output] = [0.0; 2]);
        }

        let mut starts = vec![0; self.sites.len() + 1];
        occurrences.retain_mut(|found| {
            found.fragment = new_ids[found.fragment as usize];
            starts[found.site as usize + 1] += u32::from(found.fragment != u32::MAX);
            found.fragment != u32::MAX
        });
        occurrences.shrink_to_fit();
        (1..starts.len()).for_each(|site| starts[site] += starts[site - 1]);
        let bytes = size_of_val(&occurrences[..]) + size_of_val(&starts[..]);
        self.levels.push(Level {
            occurrences,
            starts,
        });
        let fits = bytes <= self.free_bytes;
        self.free_bytes = self.free_bytes.saturating_sub(bytes);
        Ok(fits)
    }

    fn into_listing(mut self) -> Result<Listing> {
        for id in (0..self.fragments.len()).rev() {
            if let (true, Origin::Join(join)) =
                (self.fragments[id].is_kept, self.fragments[id].origin)
            {
                self.fragments[join.prefix as usize].is_kept = true;
                self.fragments[join.child as usize].is_kept = true;
            }
        }
        let mut listing = Listing {
            roots: Vec::new(),
            joins: Vec::new(),
            outputs: self.support.coefficients.outputs,
            weights: Lists::default(),
        };
        let mut new_ids = vec![0; self.fragments.len()];
        for (id, fragment) in self
            .fragments
            .iter()
            .enumerate()
            .filter(|(_, one)| one.is_kept)
        {
            new_ids[id] = listing.count() as u32;
            listing.weights.push(self.weights[id].iter().copied());
            match fragment.origin {
                Origin::Site(site) => {
                    let Site { tree, node, .. } = self.sites[site as usize];
                    let (tree, growth) = (
                        &self.support.trees[tree as usize],
                        self.definition.weights.growth,
                    );
                    listing.roots.push(root_at(tree, node as usize, growth)?);
                }
                Origin::Join(join) => listing.joins.push(Join {
                    prefix: new_ids[join.prefix as usize],
                    child: new_ids[join.child as usize],
                    ..join
                }),
            }
        }
        Ok(listing)
    }
}
