//! Dense ids for distinct slices.
//!
//! Most labels and productions are short. The table holds those whole, so finding one costs no
//! second trip to memory.

use std::hash::BuildHasher;

use bytemuck::Pod;
use hashbrown::{DefaultHashBuilder, HashTable, hash_table::Entry};

use crate::lists::Lists;

/// The length and the two ends of some bytes: all of them, if they are at most 16.
#[derive(Clone, Copy, PartialEq)]
struct Ends {
    first: u64,
    last: u64,
    length: u32,
}

impl Ends {
    #[inline(always)]
    fn of(bytes: &[u8]) -> Self {
        let (first, last) = if let (Some(a), Some(b)) = (bytes.first_chunk(), bytes.last_chunk()) {
            (u64::from_ne_bytes(*a), u64::from_ne_bytes(*b))
        } else if let (Some(a), Some(b)) = (bytes.first_chunk(), bytes.last_chunk()) {
            (u32::from_ne_bytes(*a).into(), u32::from_ne_bytes(*b).into())
        } else if let (Some(&a), Some(&b)) = (bytes.first(), bytes.last()) {
            (
                u16::from_ne_bytes([a, bytes[bytes.len() / 2]]).into(),
                b.into(),
            )
        } else {
            (0, 0)
        };
        let length = bytes.len() as u32;
        Self {
            first,
            last,
            length,
        }
    }

    #[inline(always)]
    fn is_whole(self) -> bool {
        self.length <= 16
    }

    #[inline(always)]
    fn hash<'a>(self, hasher: &DefaultHashBuilder, bytes: impl FnOnce() -> &'a [u8]) -> u64 {
        match self.is_whole() {
            true => hasher
                .hash_one((self.first, self.last))
                .wrapping_add(self.length.into()),
            false => hasher.hash_one(bytes()),
        }
    }
}

#[derive(Default)]
pub struct Interner<T> {
    table: HashTable<(Ends, u32)>,
    slices: Lists<T>,
    hasher: DefaultHashBuilder,
}

impl<T: Pod + Eq> Interner<T> {
    pub fn with_capacity(slices: usize) -> Self {
        Self {
            table: HashTable::with_capacity(slices),
            slices: Lists::with_capacity(slices, 4 * slices),
            hasher: DefaultHashBuilder::default(),
        }
    }

    pub fn clear(&mut self) {
        self.table.clear();
        self.slices.clear();
    }

    pub fn len(&self) -> usize {
        self.slices.len()
    }

    pub fn slices(&self) -> &Lists<T> {
        &self.slices
    }

    pub fn slice(&self, id: usize) -> &[T] {
        &self.slices[id]
    }

    #[inline(always)]
    pub fn get(&self, slice: &[T]) -> Option<u32> {
        let bytes = bytemuck::cast_slice(slice);
        let ends = Ends::of(bytes);
        let hash = ends.hash(&self.hasher, || bytes);
        let found = self
            .table
            .find(hash, is_entry_of(&self.slices, ends, slice));
        found.map(|&(_, id)| id)
    }

    /// Ids count up from 0 in order of first appearance.
    #[inline(always)]
    pub fn intern(&mut self, slice: &[T]) -> u32 {
        let bytes = bytemuck::cast_slice(slice);
        let ends = Ends::of(bytes);
        let entry = self.table.entry(
            ends.hash(&self.hasher, || bytes),
            is_entry_of(&self.slices, ends, slice),
            |&(ends, id)| {
                ends.hash(&self.hasher, || {
                    bytemuck::cast_slice(&self.slices[id as usize])
                })
            },
        );
        match entry {
            Entry::Occupied(entry) => entry.get().1,
            Entry::Vacant(entry) => {
                let id = self.slices.len() as u32;
                self.slices.push(slice.iter().copied());
                entry.insert((ends, id));
                id
            }
        }
    }
}

#[inline(always)]
fn is_entry_of<T: Eq>(slices: &Lists<T>, ends: Ends, slice: &[T]) -> impl Fn(&(Ends, u32)) -> bool {
    move |&(other, id)| other == ends && (ends.is_whole() || slices[id as usize] == *slice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_and_the_length_count() {
        let mut interner = Interner::default();
        let mut slices = Vec::new();
        for length in 0..40 {
            for marked in 0..=length {
                slices.push(Vec::from_iter((0..length).map(|at| u8::from(at == marked))));
            }
        }
        for (id, slice) in (0..).zip(&slices) {
            assert_eq!(interner.get(slice), None);
            assert_eq!(interner.intern(slice), id);
        }
        assert!(
            (0..)
                .zip(&slices)
                .all(|(id, slice)| interner.get(slice) == Some(id))
        );
    }
}
