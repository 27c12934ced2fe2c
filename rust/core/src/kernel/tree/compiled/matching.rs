//! Finds a table's fragments in a tree, bottom-up.
//!
//! A node begins with the fragment of its key. Then its children, from right to left, each join
//! their fragments to those that it has, by a look-up per join. Most joins are not in the table. So
//! a fragment has a mask with a bit for each child that can follow it, which saves most look-ups.

use super::flat::{FlatTree, mix};
use super::listing::{Join, Listing};
use super::norm::Definition;
use super::perfect::PerfectTable;
use crate::Result;
use crate::control::Meter;
use crate::kernel::tree::properties::Leaves;
use crate::number::Number;

/// Beyond so many matches, those that are no longer needed make room for new ones.
const MAX_FRESH_MATCHES: usize = 1 << 12;
/// Ends a list of matches. It is the place of node 0, which has none.
const END: u32 = 0;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Entry {
    key: u64,
    followers: u64,
    /// That of the first output, which is here to spare a model with one a second trip to memory.
    weight: f64,
    fragment: u32,
    /// Whether it is the child in any join.
    is_child: bool,
}

#[inline(always)]
fn join_key(join: Join) -> u64 {
    let parts = u64::from(join.prefix) << 32 | u64::from(join.child);
    mix(parts, join.position.into())
}

/// How far a position turns the bits of its children.
#[inline(always)]
fn turn(position: u32) -> u32 {
    position.wrapping_mul(23) % 64
}

pub struct Index {
    roots: PerfectTable<Entry>,
    joins: PerfectTable<Entry>,
    /// The factors for the first few lengths of a gap.
    decays: [f64; 16],
}

impl Index {
    /// None if a fragment is listed twice.
    pub fn new(definition: &Definition, listing: &Listing) -> Option<Self> {
        let mut flat = FlatTree::default();
        let root_keys = listing.roots.iter().map(|root| {
            flat.copy(root);
            definition.link(&mut flat);
            flat.nodes[1].key
        });
        let keys = root_keys.chain(listing.joins.iter().copied().map(join_key));
        let mut entries = Vec::from_iter(keys.enumerate().map(|(fragment, key)| {
            Entry {
                key,
                weight: listing
                    .weights_of(fragment)
                    .first()
                    .map_or(0.0, |first| first.1),
                fragment: fragment as u32,
                ..Entry::default()
            }
        }));
        for join in &listing.joins {
            let bit = 1_u64 << (join.child % 64);
            entries[join.prefix as usize].followers |= bit.rotate_left(turn(join.position));
            entries[join.child as usize].is_child = true;
        }
        let (roots, joins) = entries.split_at(listing.roots.len());
        Some(Self {
            roots: PerfectTable::new(roots, |entry| entry.key)?,
            joins: PerfectTable::new(joins, |entry| entry.key)?,
            decays: std::array::from_fn(|gap| definition.weights.per_gap.power(gap)),
        })
    }

    /// The first step for a tree. Its entries come from memory while its scale is computed.
    #[inline(always)]
    pub fn find_roots(&self, tree: &FlatTree, matcher: &mut Matcher) {
        matcher.root_slots.resize(tree.keyed.len(), 0);
        for (slot, &at) in matcher.root_slots.iter_mut().zip(&tree.keyed) {
            *slot = self.roots.locate(tree.nodes[at as usize].key);
        }
    }

    #[inline(always)]
    fn decay(&self, gap: u32) -> f64 {
        let known = self.decays.get(gap as usize).copied();
        known.unwrap_or_else(|| self.decays[1].power(gap as usize))
    }
}

/// Some of a fragment's φ at a node. A value of 0 means nothing, whatever the rest is.
pub struct Hit {
    /// In preorder from 0.
    pub node: usize,
    pub fragment: usize,
    pub first_weight: f64,
    pub value: f64,
}

/// A fragment at a node.
#[derive(Clone, Copy, Default)]
struct Match {
    followers: u64,
    /// Its bit in the masks of others; 0 if it is no child.
    bit: u64,
    /// The bits of the children that it has taken.
    taken: u64,
    /// Its φ there.
    value: f64,
    /// The factor on a next child at the position `end`.
    running: f64,
    end: u32,
    fragment: u32,
    next: u32,
}

/// A node's matches, from the newest to that of its key, and the unions of their masks.
#[derive(Clone, Copy, Default)]
struct List {
    followers: u64,
    bits: u64,
    first: u32,
}

#[derive(Default)]
pub struct Matcher {
    /// For each keyed node.
    root_slots: Vec<usize>,
    /// Those of the keys, by node, and then all others.
    matches: Vec<Match>,
    lists: Vec<List>,
    /// A list of matches that can be overwritten.
    free: u32,
}

impl Matcher {
    /// Follows [`Index::find_roots`]. With `HAS_GAPS`, a fragment may skip children, and so fit
    /// one node in several ways.
    #[inline(always)]
    pub fn run<const HAS_GAPS: bool>(
        &mut self,
        definition: &Definition,
        index: &Index,
        (tree, root_values): (&FlatTree, &[f64]),
        meter: &mut Meter,
        mut sink: impl FnMut(Hit),
    ) -> Result<()> {
        self.matches.resize(tree.nodes.len(), Match::default());
        self.lists.resize(tree.nodes.len(), List::default());
        self.free = END;
        let (matches, lists) = (&mut self.matches[..], &mut self.lists[..]);
        let leaves_feed = definition.leaves == Leaves::Counted;
        // Without branches, since whether a key is known cannot be predicted.
        for (&at, &slot) in tree.keyed.iter().zip(&self.root_slots) {
            let (node, value) = (&tree.nodes[at as usize], root_values[at as usize]);
            let root = index.roots.at(slot);
            let if_known = u64::from(root.key == node.key).wrapping_neg();
            let feeds = root.is_child & (leaves_feed | (node.arity > 0));
            let bit = (u64::from(feeds) << (root.fragment % 64)) & if_known;
            let followers = root.followers & if_known;
            sink(Hit {
                node: at as usize - 1,
                fragment: root.fragment as usize,
                first_weight: root.weight,
                value: f64::from_bits(value.to_bits() & if_known),
            });
            matches[at as usize] = Match {
                followers,
                bit,
                value,
                running: definition.weights.per_node,
                fragment: root.fragment,
                ..Match::default()
            };
            lists[at as usize] = List {
                followers,
                bits: bit,
                first: at,
            };
        }
        for &at in &tree.keyed {
            let (node, below) = (&tree.nodes[at as usize], self.lists[at as usize]);
            let bits = below.bits.rotate_left(if HAS_GAPS {
                0
            } else {
                turn(node.siblings_after)
            });
            if self.lists[node.parent as usize].followers & bits != 0 {
                let place = (node.parent, node.siblings_after);
                meter.spend(self.join::<HAS_GAPS>(index, place, below, &mut sink))?;
            }
            if self.matches.len() > tree.nodes.len() + MAX_FRESH_MATCHES {
                (self.matches[at as usize].next, self.free) = (self.free, below.first);
            }
        }
        Ok(())
    }

    /// Joins the matches `below` to those of their parent. Returns about how many steps that took.
    #[inline(always)]
    fn join<const HAS_GAPS: bool>(
        &mut self,
        index: &Index,
        (parent, siblings_after): (u32, u32),
        below: List,
        sink: &mut impl FnMut(Hit),
    ) -> usize {
        let position = if HAS_GAPS { 0 } else { siblings_after };
        let (mut list, mut steps) = (self.lists[parent as usize], 0);
        // A join is newer than its prefix, so no fragment takes this child twice.
        let mut next_prefix = list.first;
        while next_prefix != END {
            let (at, prefix) = (next_prefix, self.matches[next_prefix as usize]);
            (next_prefix, steps) = (prefix.next, steps + 1);
            let wanted = prefix.followers.rotate_right(turn(position)) & below.bits;
            if wanted == 0 {
                continue;
            }
            let gap = (siblings_after - prefix.end) * u32::from(HAS_GAPS & (at != parent));
            let running = prefix.running * if HAS_GAPS { index.decay(gap) } else { 1.0 };
            let mut next_child = below.first;
            while next_child != END {
                let child = self.matches[next_child as usize];
                (next_child, steps) = (child.next, steps + 1);
                if wanted & child.bit == 0 {
                    continue;
                }
                let key = join_key(Join {
                    prefix: prefix.fragment,
                    position,
                    child: child.fragment,
                });
                let Some(entry) = index.joins.get(key).filter(|entry| entry.key == key) else {
                    continue;
                };
                let value = running * child.value;
                sink(Hit {
                    node: parent as usize - 1,
                    fragment: entry.fragment as usize,
                    first_weight: entry.weight,
                    value,
                });
                let end = siblings_after + 1;
                if HAS_GAPS
                    && prefix.taken & child.bit != 0
                    && let Some(known) = self.find(list.first, entry.fragment, &mut steps)
                {
                    known.running = known.running * index.decay(end - known.end) + value;
                    (known.value, known.end) = (known.value + value, end);
                    continue;
                }
                let bit = u64::from(entry.is_child) << (entry.fragment % 64);
                list.followers |= entry.followers;
                list.bits |= bit;
                list.first = self.add(Match {
                    followers: entry.followers,
                    bit,
                    taken: 0,
                    value,
                    running: value,
                    end,
                    fragment: entry.fragment,
                    next: list.first,
                });
            }
            if HAS_GAPS {
                self.matches[at as usize].taken |= wanted;
            }
        }
        self.lists[parent as usize] = list;
        steps
    }

    #[inline(always)]
    fn find(&mut self, mut at: u32, fragment: u32, steps: &mut usize) -> Option<&mut Match> {
        while at != END && self.matches[at as usize].fragment != fragment {
            (at, *steps) = (self.matches[at as usize].next, *steps + 1);
        }
        (at != END).then(|| &mut self.matches[at as usize])
    }

    #[inline(always)]
    fn add(&mut self, found: Match) -> u32 {
        let at = self.free;
        if at == END {
            self.matches.push(found);
            return self.matches.len() as u32 - 1;
        }
        self.free = std::mem::replace(&mut self.matches[at as usize], found).next;
        at
    }
}
