//! The features of a program, and a table that numbers those of many.
//!
//! A feature is a 64-bit hash, whose lowest bits tell its kind.

use hashbrown::{HashMap, HashSet};

use super::nodes::Nodes;
use crate::vectorizer::{Enumeration, Join};
use crate::{Control, Result};

const FRAGMENT_DEPTH: usize = 3;
const KIND_BITS: u64 = 7;

/// In the order of their factors, which the Python layer holds.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Fragment,
    Nesting,
    TwoUses,
    ThreeUses,
    TwoVariables,
    Label,
}

impl Kind {
    pub(super) fn feature(self, hash: u64) -> u64 {
        hash & !KIND_BITS | self as u64
    }
}

pub(super) fn mixed(first: u64, second: u64) -> u64 {
    let mixed = (first.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ second).wrapping_add(1);
    let mixed = (mixed ^ mixed >> 31).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    mixed ^ mixed >> 29
}

impl Nodes {
    /// Each occurrence of a feature, and the node that it belongs to.
    pub fn features(&self) -> Result<Vec<(u64, usize)>> {
        let mut fragments = Enumeration::default();
        fragments.list(&self.tree()?, FRAGMENT_DEPTH);
        // The first pieces are the nodes' labels.
        let mut hashes = self.label_hashes();
        let mut features = self.contexts(&hashes);
        features.extend(
            hashes
                .iter()
                .map(|&label| Kind::Label.feature(label))
                .zip(0..),
        );
        for piece in &fragments.pieces[hashes.len()..] {
            let Join(join) = piece.join;
            let left = mixed(hashes[piece.left as usize], join.into());
            hashes.push(mixed(left, hashes[piece.right as usize]));
        }
        features.extend(fragments.occurrences.iter().map(|occurrence| {
            let feature = Kind::Fragment.feature(hashes[occurrence.piece as usize]);
            (feature, occurrence.root as usize)
        }));
        Ok(features)
    }

    fn distinct_features(&self) -> Result<Vec<u64>> {
        let features = self.features()?;
        let mut seen = HashSet::with_capacity(features.len());
        let hashes = features.into_iter().map(|(feature, _)| feature);
        Ok(hashes.filter(|&feature| seen.insert(feature)).collect())
    }
}

/// Gives features their columns, in the order in which it meets them.
#[derive(Default)]
pub struct FeatureTable {
    columns: HashMap<u64, u32>,
    kinds: Vec<u8>,
}

impl FeatureTable {
    /// The columns of each program, in order.
    pub fn add(&mut self, programs: &[&Nodes], control: &Control) -> Result<Vec<Vec<u32>>> {
        let features = control.map_items(programs.len(), |at| programs[at].distinct_features())?;
        let mut column = |feature: u64| {
            *self.columns.entry(feature).or_insert_with(|| {
                self.kinds.push((feature & KIND_BITS) as u8);
                self.kinds.len() as u32 - 1
            })
        };
        let rows = features.into_iter().map(|row| {
            let mut columns = Vec::from_iter(row.into_iter().map(&mut column));
            columns.sort_unstable();
            columns
        });
        Ok(rows.collect())
    }

    pub fn column(&self, feature: u64) -> Option<u32> {
        self.columns.get(&feature).copied()
    }

    /// By column.
    pub fn kinds(&self) -> &[u8] {
        &self.kinds
    }

    /// For each of the other table's columns, ours.
    pub fn columns_of(&self, other: &Self) -> Vec<Option<u32>> {
        let mut columns = vec![None; other.kinds.len()];
        for (&feature, &column) in &other.columns {
            columns[column as usize] = self.column(feature);
        }
        columns
    }
}
