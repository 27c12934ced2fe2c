//! A hash table for a fixed set of keys, in which a look-up never probes.
//!
//! Keys fall into small buckets. Each bucket has a *pilot*, which is chosen so that it sends all of
//! the bucket's keys to free slots (Pibiri & Trani 2021).

use std::cmp::Reverse;

use crate::lists::Lists;
use crate::simd;

pub struct PerfectTable<T> {
    pilots: Vec<u16>,
    /// By slot, a byte of its key. These stay in the cache, and turn most absent keys away.
    tags: Vec<u8>,
    /// The last is empty.
    slots: Vec<T>,
}

/// Scales the top half of a hash to `0..count`.
#[inline(always)]
fn below(count: usize, hash: u64) -> usize {
    (((hash >> 32) * count as u64) >> 32) as usize
}

#[inline(always)]
fn slot_of(key: u64, pilot: u16, slots: usize) -> usize {
    let turned = key ^ u64::from(pilot).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    below(slots, turned.wrapping_mul(0xD6E8_FEB8_6659_FD93))
}

impl<T: Copy + Default> PerfectTable<T> {
    /// The keys are hashes. None if two are equal.
    pub fn new(values: &[T], key_of: impl Fn(&T) -> u64) -> Option<Self> {
        let (count, slots) = (values.len() / 2 + 1, values.len() * 5 / 4 + 16);
        let by_bucket = values
            .iter()
            .map(|value| (below(count, key_of(value)), *value));
        let buckets = Lists::bucket(count, by_bucket);
        let mut order = Vec::from_iter(0..count);
        order.sort_by_key(|&bucket| Reverse(buckets[bucket].len()));
        let mut table = Self {
            pilots: vec![0; count],
            tags: vec![0; slots],
            slots: vec![T::default(); slots + 1],
        };
        let (mut is_taken, mut chosen) = (vec![false; slots], Vec::new());
        for bucket in order {
            table.pilots[bucket] = (0..=u16::MAX).find(|&pilot| {
                chosen.clear();
                buckets[bucket].iter().all(|value| {
                    let slot = slot_of(key_of(value), pilot, slots);
                    let is_free = !is_taken[slot] && !chosen.contains(&slot);
                    chosen.push(slot);
                    is_free
                })
            })?;
            for (&slot, &value) in chosen.iter().zip(&buckets[bucket]) {
                (is_taken[slot], table.slots[slot]) = (true, value);
                table.tags[slot] = key_of(&value) as u8;
            }
        }
        Some(table)
    }

    #[inline(always)]
    fn place(&self, key: u64) -> (usize, bool) {
        let pilot = self.pilots[below(self.pilots.len(), key)];
        let slot = slot_of(key, pilot, self.tags.len());
        (slot, self.tags[slot] == key as u8)
    }

    /// The value with this key, if there is one, and else rarely another.
    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<&T> {
        let (slot, is_likely) = self.place(key);
        is_likely.then(|| &self.slots[slot])
    }

    /// Where [`Self::get`] would look, or else a slot with the default. It has no branch, and asks
    /// for the slot to be brought into the cache.
    #[inline(always)]
    pub fn locate(&self, key: u64) -> usize {
        let (slot, is_likely) = self.place(key);
        let slot = std::hint::select_unpredictable(is_likely, slot, self.tags.len());
        simd::prefetch(std::slice::from_ref(&self.slots[slot]));
        slot
    }

    #[inline(always)]
    pub fn at(&self, slot: usize) -> &T {
        &self.slots[slot]
    }
}
