//! Gives each distinct piece one number.
//!
//! The table outgrows the processor's cache, so a look-up is mostly a wait for memory. A piece's
//! hash therefore comes from its parts' hashes, not from their numbers: the slots of a whole tree
//! are known at once, and are fetched together. Equality is still judged exactly, on the numbers.

use super::piece::{Join, Piece, UNKNOWN};
use crate::{Error, Result, simd};

/// How many slots are fetched together.
const WINDOW: usize = 256;

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Slot {
    piece: Piece,
    id: u32,
}

/// Open addressing, at most three quarters full.
pub struct Table {
    slots: Vec<Slot>,
    pieces: Vec<Piece>,
    seed: u64,
}

/// The numbers that a table has for a list of pieces, with a buffer to find them.
#[derive(Default)]
pub struct Found {
    pub ids: Vec<u32>,
    hashes: Vec<u64>,
}

impl Default for Table {
    fn default() -> Self {
        Self {
            slots: empty_slots(WINDOW),
            pieces: Vec::new(),
            seed: fastrand::u64(..),
        }
    }
}

impl Table {
    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    pub fn into_pieces(self) -> Vec<Piece> {
        self.pieces
    }

    /// `labels` are the numbers, in this table, of the labels that the pieces name.
    pub fn find(&self, pieces: &[Piece], labels: &[u32], found: &mut Found) {
        self.hash(pieces, |label| labels[label as usize], &mut found.hashes);
        found.ids.clear();
        for (pieces, hashes) in pieces.chunks(WINDOW).zip(found.hashes.chunks(WINDOW)) {
            self.fetch(hashes);
            for (piece, &hash) in pieces.iter().zip(hashes) {
                let piece = piece.renumbered(labels, &found.ids);
                found.ids.push(self.slots[self.slot_of(piece, hash)].id);
            }
        }
    }

    /// As [`Self::find`], but new pieces get the next numbers.
    pub fn insert(&mut self, pieces: &[Piece], labels: &[u32], found: &mut Found) -> Result<()> {
        self.reserve(pieces.len(), &mut found.hashes)?;
        self.hash(pieces, |label| labels[label as usize], &mut found.hashes);
        found.ids.clear();
        for (pieces, hashes) in pieces.chunks(WINDOW).zip(found.hashes.chunks(WINDOW)) {
            self.fetch(hashes);
            for (piece, &hash) in pieces.iter().zip(hashes) {
                let piece = piece.renumbered(labels, &found.ids);
                let slot = self.slot_of(piece, hash);
                if self.slots[slot].id == UNKNOWN {
                    let id = self.pieces.len() as u32;
                    self.slots[slot] = Slot { piece, id };
                    self.pieces.push(piece);
                }
                found.ids.push(self.slots[slot].id);
            }
        }
        Ok(())
    }

    fn reserve(&mut self, more: usize, hashes: &mut Vec<u64>) -> Result<()> {
        let count = self.pieces.len() + more;
        if count > i32::MAX as usize {
            return Err(Error::invalid(
                "the trees pass the limit of 2 billion distinct fragments: lower depth",
            ));
        }
        if 4 * count <= 3 * self.slots.len() {
            return Ok(());
        }
        self.slots = Vec::new(); // Freed before the larger one is made.
        self.slots = empty_slots(2 * count);
        self.hash(&self.pieces, |label| label, hashes);
        for (id, (&piece, &hash)) in (0..).zip(self.pieces.iter().zip(&*hashes)) {
            let slot = self.slot_of(piece, hash);
            self.slots[slot] = Slot { piece, id };
        }
        Ok(())
    }

    fn hash(&self, pieces: &[Piece], label_id: impl Fn(u32) -> u32, hashes: &mut Vec<u64>) {
        hashes.clear();
        for &Piece { join, left, right } in pieces {
            let (first, second) = match join {
                Join::LABEL => (label_id(left).into(), 0),
                _ => (hashes[left as usize], hashes[right as usize]),
            };
            let first = first ^ self.seed;
            let second = second.wrapping_add(join.0.into()) ^ 0x9e37_79b9_7f4a_7c15;
            let product = u128::from(first) * u128::from(second);
            hashes.push(product as u64 ^ (product >> 64) as u64);
        }
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        let spread = hash.wrapping_mul(0xd6e8_feb8_6659_fd93);
        ((u128::from(spread) * self.slots.len() as u128) >> 64) as usize
    }

    fn fetch(&self, hashes: &[u64]) {
        for &hash in hashes {
            simd::prefetch(&self.slots[self.home(hash)..][..1]);
        }
    }

    /// The slot that holds the piece, or the empty one that would.
    #[inline(always)]
    fn slot_of(&self, piece: Piece, hash: u64) -> usize {
        let mut at = self.home(hash);
        while self.slots[at].id != UNKNOWN && self.slots[at].piece != piece {
            at = if at + 1 < self.slots.len() { at + 1 } else { 0 };
        }
        at
    }
}

fn empty_slots(count: usize) -> Vec<Slot> {
    let piece = Piece::default();
    vec![Slot { piece, id: UNKNOWN }; count]
}
