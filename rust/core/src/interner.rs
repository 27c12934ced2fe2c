//! Dense ids for distinct slices.

use std::hash::{BuildHasher, Hash};

use hashbrown::{DefaultHashBuilder, HashTable, hash_table::Entry};

use crate::lists::Lists;

#[derive(Default)]
pub struct Interner<T> {
    ids: HashTable<u32>,
    slices: Lists<T>,
    hasher: DefaultHashBuilder,
}

impl<T: Copy + Default + Eq + Hash> Interner<T> {
    pub fn with_capacity(slices: usize) -> Self {
        Self {
            ids: HashTable::with_capacity(slices),
            slices: Lists::with_capacity(slices, 4 * slices),
            hasher: DefaultHashBuilder::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.slices.len()
    }

    pub fn slice(&self, id: usize) -> &[T] {
        &self.slices[id]
    }

    #[inline]
    pub fn get(&self, slice: &[T]) -> Option<u32> {
        let is_same = |&id: &u32| self.slices[id as usize] == *slice;
        self.ids.find(self.hasher.hash_one(slice), is_same).copied()
    }

    /// Ids count up from 0 in order of first appearance.
    #[inline]
    pub fn intern(&mut self, slice: &[T]) -> u32 {
        let entry = self.ids.entry(
            self.hasher.hash_one(slice),
            |&id| self.slices[id as usize] == *slice,
            |&id| self.hasher.hash_one(&self.slices[id as usize]),
        );
        match entry {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                let id = self.slices.len() as u32;
                self.slices.push(slice.iter().copied());
                entry.insert(id);
                id
            }
        }
    }
}
