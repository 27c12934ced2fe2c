//! Counts in how many trees each fragment occurs.
//!
//! Each thread counts some trees in a small table of its own. Those are merged in the trees'
//! order, so the result does not depend on the threads.

use std::ops::Range;

use super::enumeration::Enumeration;
use super::piece::{Join, Piece, UNKNOWN};
use super::table::{Found, Table};
use super::vocabulary::{Counts, TreeSource};
use super::weighting::{Columns, Matrix, Weighting};
use crate::interner::Interner;
use crate::lists::Lists;
use crate::tree::Parser;
use crate::{Control, Result};

/// The table of this many sentences fits the processor's cache.
const TREES_PER_TASK: usize = 256;
/// Rows are made in rounds of this many tasks, so that the matrix is never held twice.
const TASKS_PER_ROUND: usize = 64;

#[derive(Default)]
struct Tally {
    labels: Interner<u8>,
    table: Table,
    /// By piece, the number of trees that hold it.
    frequencies: Vec<u32>,
}

/// What one task found, by its own numbers for labels and pieces.
struct Share {
    labels: Interner<u8>,
    pieces: Vec<Piece>,
    frequencies: Vec<u32>,
    /// By tree.
    occurrences: Lists<u32>,
}

pub struct Counter {
    depth: usize,
    weighting: Weighting,
    tally: Tally,
    tree_count: u64,
    /// By task and tree, the pieces that occur; None unless the matrix is wanted.
    occurrences: Option<Vec<Lists<u32>>>,
}

impl Counter {
    pub fn new(depth: usize, weighting: Weighting, keeps_rows: bool) -> Self {
        Self {
            depth,
            weighting,
            tally: Tally::default(),
            tree_count: 0,
            occurrences: keeps_rows.then(Vec::new),
        }
    }

    pub fn add(&mut self, count: usize, source: TreeSource, control: &Control) -> Result<()> {
        let shares = control.map((0..count).step_by(TREES_PER_TASK), |start| {
            self.share_of(start..count.min(start + TREES_PER_TASK), source, control)
        })?;
        let (whole, mut found) = (&mut self.tally, Found::default());
        for mut share in shares {
            control.check()?;
            let names = (0..share.labels.len()).map(|label| share.labels.slice(label));
            let labels = Vec::from_iter(names.map(|name| whole.labels.intern(name)));
            whole.table.insert(&share.pieces, &labels, &mut found)?;
            whole.frequencies.resize(whole.table.pieces().len(), 0);
            for (&id, frequency) in found.ids.iter().zip(share.frequencies) {
                let total = &mut whole.frequencies[id as usize];
                *total = total.saturating_add(frequency);
            }
            if let Some(kept) = &mut self.occurrences {
                let pieces = share.occurrences.items_mut().iter_mut();
                pieces.for_each(|piece| *piece = found.ids[*piece as usize]);
                kept.push(share.occurrences);
            }
        }
        self.tree_count += count as u64;
        Ok(())
    }

    fn share_of(
        &self,
        trees: Range<usize>,
        source: TreeSource,
        control: &Control,
    ) -> Result<Share> {
        let (mut tally, mut occurrences) = (Tally::default(), Lists::default());
        let (mut parser, mut listed) = (Parser::default(), Enumeration::default());
        let (mut labels, mut found, mut meter) = (Vec::new(), Found::default(), control.meter());
        let (mut last_seen_in, mut of_tree) = (Vec::new(), Vec::new());
        for number in trees {
            let tree = source(number, &mut parser)?;
            listed.list(&tree, self.depth);
            labels.clear();
            let names = tree.preorder_bytes().map(|(label, _)| label);
            labels.extend(names.map(|name| tally.labels.intern(name)));
            tally.table.insert(&listed.pieces, &labels, &mut found)?;
            tally.frequencies.resize(tally.table.pieces().len(), 0);
            last_seen_in.resize(tally.frequencies.len(), usize::MAX);
            for occurrence in &listed.occurrences {
                let id = found.ids[occurrence.piece as usize];
                let is_new = std::mem::replace(&mut last_seen_in[id as usize], number) != number;
                tally.frequencies[id as usize] += u32::from(is_new);
                if is_new || !self.weighting.binary {
                    of_tree.push(id);
                }
            }
            occurrences.push(of_tree.drain(..));
            meter.spend(listed.pieces.len())?;
        }
        occurrences.shrink_to_fit();
        Ok(Share {
            labels: tally.labels,
            pieces: tally.table.into_pieces(),
            frequencies: tally.frequencies,
            occurrences,
        })
    }

    /// The fragments of at least `min_count` trees, and the trees' rows if they were kept.
    pub fn finish(self, min_count: u64, control: &Control) -> Result<(Counts, Matrix)> {
        let (counts, new_ids) = self.tally.pruned(min_count, self.tree_count);
        let mut matrix = Matrix::default();
        let Some(mut pending) = self.occurrences else {
            return Ok((counts, matrix));
        };
        control.check()?;
        let columns = Columns::new(&counts.frequencies, self.tree_count, self.weighting);
        while !pending.is_empty() {
            let round = pending.drain(..TASKS_PER_ROUND.min(pending.len()));
            let rows = |trees| Ok(columns.rows(&trees, |piece| new_ids[piece as usize]));
            for part in control.map(round, rows)? {
                matrix.append(part);
            }
        }
        Ok((counts, matrix))
    }
}

impl Tally {
    /// The frequent pieces with their parts, and each old piece's new number.
    fn pruned(self, min_count: u64, tree_count: u64) -> (Counts, Vec<u32>) {
        let pieces = self.table.into_pieces();
        let is_frequent = |id: usize| u64::from(self.frequencies[id]) >= min_count;
        let mut is_kept = Vec::from_iter((0..pieces.len()).map(is_frequent));
        for (id, piece) in pieces.iter().enumerate().rev() {
            if is_kept[id] && piece.join != Join::LABEL {
                (is_kept[piece.left as usize], is_kept[piece.right as usize]) = (true, true);
            }
        }
        let mut counts = Counts {
            tree_count,
            ..Counts::default()
        };
        let mut new_ids = vec![UNKNOWN; pieces.len()];
        for (id, &piece) in pieces.iter().enumerate().filter(|&(id, _)| is_kept[id]) {
            let piece = match piece.join {
                Join::LABEL => counts.push_label(self.labels.slice(piece.left as usize)),
                _ => piece.renumbered(&[], &new_ids),
            };
            new_ids[id] = counts.frequencies.len() as u32;
            counts.push(piece, self.frequencies[id] * u32::from(is_frequent(id)));
        }
        (counts, new_ids)
    }
}
