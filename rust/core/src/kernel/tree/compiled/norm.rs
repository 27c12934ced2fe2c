//! A kernel's fragments, and the exact scale `1/√K(x, x)` of a flat tree.

use super::flat::FlatTree;
use crate::kernel::tree::batch::TreeBatch;
use crate::kernel::tree::parameters::Parameters;
use crate::kernel::tree::plan::Tuning;
use crate::kernel::tree::properties::{FragmentWeights, Growth, KeyKind, Leaves};
use crate::kernel::tree::rule::{Rule, child_pairs};
use crate::kernel::tree::rules;
use crate::number::Scaled;
use crate::tree::Tree;
use crate::{Control, Error, Result};

/// A tree with more pairs of nodes or of children is left to the walk, which needs less memory.
const MAX_PAIRS: usize = 1 << 16;

type ExactScale = dyn Fn(Tree, usize, &Control) -> Result<Scaled> + Send + Sync;

/// All that a table needs to know of its kernel.
pub struct Definition {
    pub(super) weights: FragmentWeights,
    pub(super) leaves: Leaves,
    normalize: bool,
    /// Takes a tree, and its number for error messages.
    exact_scale: Box<ExactScale>,
}

struct Define(Parameters);

impl rules::Job for Define {
    type Output = Definition;

    fn run<R: Rule>(self) -> Result<Definition> {
        let Self(parameters) = self;
        let rule = R::new(&parameters)?;
        let properties = rule.properties();
        let weights = properties.fragments.filter(|weights| {
            matches!(
                (properties.key, weights.growth),
                (KeyKind::Subtree, Growth::WholeSubtree)
                    | (KeyKind::Production, Growth::WholeProduction)
                    | (KeyKind::Label, Growth::AnyChildren { .. })
            )
        });
        Ok(Definition {
            weights: weights.ok_or_else(|| Error::invalid("this kernel cannot be compiled"))?,
            leaves: properties.leaves,
            normalize: parameters.flag("normalize")?,
            exact_scale: Box::new(move |tree, number, control| {
                let rule = R::new(&parameters)?;
                let tuning = Tuning::of(child_pairs(&rule));
                Ok(
                    TreeBatch::new(rule, tuning, true, vec![tree], vec![number], control)?.scales
                        [0],
                )
            }),
        })
    }
}

impl Definition {
    pub fn new(rule: &str, parameters: Parameters) -> Result<Self> {
        rules::run_by_name(rule, Define(parameters))
    }

    #[inline(always)]
    pub(super) fn link(&self, tree: &mut FlatTree) {
        let counts_leaves = self.leaves != Leaves::Ignored;
        // An arm each, so that each loop is compiled for one kind.
        match self.weights.growth {
            Growth::WholeSubtree => tree.link(Growth::WholeSubtree, counts_leaves),
            Growth::WholeProduction => tree.link(Growth::WholeProduction, counts_leaves),
            any @ Growth::AnyChildren { .. } => tree.link(any, counts_leaves),
        }
    }

    /// By node, the φ of the smallest fragment that begins there.
    #[inline(always)]
    pub(super) fn root_values(&self, tree: &FlatTree, values: &mut Vec<f64>) {
        let weights = &self.weights;
        let inner = weights.per_node * weights.per_end;
        let by_kind = [inner, inner * weights.per_leaf];
        values.clear();
        values.extend(
            tree.nodes
                .iter()
                .map(|node| by_kind[usize::from(node.arity == 0)]),
        );
        if weights.growth == Growth::WholeSubtree {
            for &node in &tree.keyed {
                values[tree.nodes[node as usize].parent as usize] *= values[node as usize];
            }
        }
    }

    /// `whole` gives the same tree with its labels, in case it is too large for `pairs`.
    #[inline(always)]
    pub(super) fn scale(
        &self,
        (tree, root_values): (&FlatTree, &[f64]),
        pairs: &mut Pairs,
        whole: impl FnOnce() -> Result<Tree>,
        number: usize,
        control: &Control,
    ) -> Result<Scaled> {
        if !self.normalize {
            return Ok(1.0.into());
        }
        match pairs.self_kernel(&self.weights, tree, root_values) {
            Some(square) if (1e-100..1e100).contains(&square) => Ok(square.sqrt().recip().into()),
            _ => (self.exact_scale)(whole()?, number, control),
        }
    }
}

/// A node among those with its key.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The one before it, or 0.
    previous: u32,
    /// How many are before it.
    rank: u32,
    /// Where its Δ with each of those, and then with itself, lies.
    row: u32,
}

/// The Δ of each two nodes of one tree that have one key.
#[derive(Default)]
pub(super) struct Pairs {
    /// A hash table of the last node with each key.
    last_nodes: Vec<u32>,
    places: Vec<Place>,
    /// The nodes that are not the first with their key.
    repeated: Vec<u32>,
    deltas: Vec<f64>,
    prefixes: Vec<f64>,
}

impl Pairs {
    #[inline(always)]
    fn self_kernel(
        &mut self,
        weights: &FragmentWeights,
        tree: &FlatTree,
        root_values: &[f64],
    ) -> Option<f64> {
        let count = self.group(tree)?;
        self.deltas.clear();
        self.deltas.resize(count, 1.0);
        match weights.growth {
            Growth::WholeSubtree => Some(tree.keyed.iter().fold(0.0, |total, &node| {
                let (place, value) = (self.places[node as usize], root_values[node as usize]);
                total + f64::from(2 * place.rank + 1) * value * value
            })),
            Growth::WholeProduction => Some(self.products(weights.per_node.powi(2), tree)),
            Growth::AnyChildren { max_children } => {
                self.subsequences(weights, max_children, tree, root_values)
            }
        }
    }

    /// Returns the length of all rows. The first entry is spare, and is the row of node 0.
    #[inline(always)]
    fn group(&mut self, tree: &FlatTree) -> Option<usize> {
        let slots = (8 * tree.keyed.len()).next_power_of_two();
        self.last_nodes.clear();
        self.last_nodes.resize(slots, 0);
        self.places.resize(tree.nodes.len(), Place::default());
        self.repeated.resize(tree.keyed.len(), 0);
        let (mut count, mut repeats) = (1, 0);
        for &node in &tree.keyed {
            let key = tree.nodes[node as usize].key;
            let mut slot = key as usize & (slots - 1);
            let previous = loop {
                let last = self.last_nodes[slot];
                // The slot is free or has this key: one test, which nearly always passes.
                if (tree.nodes[last as usize].key ^ key).min(last.into()) == 0 {
                    break last;
                }
                slot = (slot + 1) & (slots - 1);
            };
            self.last_nodes[slot] = node;
            let rank = self.places[previous as usize].rank + u32::from(previous > 0);
            self.places[node as usize] = Place {
                previous,
                rank,
                row: count as u32,
            };
            self.repeated[repeats] = node;
            repeats += usize::from(rank > 0);
            count += rank as usize + 1;
            if count > MAX_PAIRS {
                return None;
            }
        }
        self.repeated.truncate(repeats);
        Some(count)
    }

    #[inline(always)]
    fn index(&self, first: usize, second: usize) -> usize {
        let (first, second) = (self.places[first], self.places[second]);
        (first.row.max(second.row) + first.rank.min(second.rank)) as usize
    }

    /// SST. A pair's entry gathers `Π (1 + Δ)` from the pairs of its children, which come first.
    #[inline(always)]
    fn products(&mut self, lam: f64, tree: &FlatTree) -> f64 {
        let mut total = 0.0;
        for &first in &tree.keyed {
            let (a, place) = (&tree.nodes[first as usize], self.places[first as usize]);
            let (parent, feeds) = (a.parent as usize, f64::from(a.arity > 0));
            let delta = lam * self.deltas[(place.row + place.rank) as usize];
            total += delta;
            let above = self.index(parent, parent);
            self.deltas[above] *= 1.0 + feeds * delta;
        }
        for &first in &self.repeated {
            let (a, place) = (&tree.nodes[first as usize], self.places[first as usize]);
            let (parent, feeds) = (a.parent as usize, f64::from(a.arity > 0));
            let mut second = place.previous as usize;
            for at in (place.row..place.row + place.rank).rev() {
                let (b, delta) = (&tree.nodes[second], lam * self.deltas[at as usize]);
                total += 2.0 * delta;
                let are_paired = (a.siblings_after == b.siblings_after)
                    & (tree.nodes[parent].key == tree.nodes[b.parent as usize].key);
                let above = self.index(parent, b.parent as usize) * usize::from(are_paired);
                self.deltas[above] *= 1.0 + feeds * delta;
                second = self.places[second].previous as usize;
            }
        }
        total
    }

    /// PTK, by the formula of `recurrence/subsequence.rs` with one layer.
    #[inline(always)]
    fn subsequences(
        &mut self,
        weights: &FragmentWeights,
        max_children: usize,
        tree: &FlatTree,
        root_values: &[f64],
    ) -> Option<f64> {
        let (mu, lam) = (weights.per_node.powi(2), weights.per_gap);
        let (mut total, mut steps) = (0.0, 0);
        for &first in &tree.keyed {
            let first = first as usize;
            let (arity, place) = (tree.nodes[first].arity as usize, self.places[first]);
            let (mut second, mut copies) = (first, 1.0);
            for at in (place.row..=place.row + place.rank).rev() {
                let other_arity = tree.nodes[second].arity as usize;
                steps += arity.saturating_mul(other_arity).min(4 * MAX_PAIRS + 1);
                if steps > 4 * MAX_PAIRS || arity > max_children {
                    return None;
                }
                let mut delta = root_values[first] * root_values[second];
                if arity > 0 && other_arity > 0 {
                    delta += mu * self.common_subsequences(lam, tree, first, second);
                }
                self.deltas[at as usize] = delta;
                total += copies * delta;
                (second, copies) = (self.places[second].previous as usize, 2.0);
            }
        }
        Some(total)
    }

    #[inline(always)]
    fn common_subsequences(&mut self, lam: f64, tree: &FlatTree, a: usize, b: usize) -> f64 {
        let delta = |pairs: &Self, x: usize, y: usize| match tree.nodes[x].key == tree.nodes[y].key
        {
            true => pairs.deltas[pairs.index(x, y)],
            false => 0.0,
        };
        let (first, second) = (&tree.nodes[a], &tree.nodes[b]);
        if first.arity == 1 && second.arity == 1 {
            return delta(self, a + 1, b + 1);
        }
        self.prefixes.clear();
        self.prefixes.resize(second.arity as usize, 0.0);
        let mut total = 0.0;
        for x in tree.children(a) {
            let (mut diagonal, mut running) = (0.0, 0.0);
            for (column, y) in tree.children(b).enumerate() {
                let ending_here = delta(self, x, y) * (1.0 + diagonal);
                total += ending_here;
                running = ending_here + lam * running;
                diagonal = self.prefixes[column];
                self.prefixes[column] = running + lam * diagonal;
            }
        }
        total
    }
}
