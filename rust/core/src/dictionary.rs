//! The ids of fixed strings, for looking many up at once.
//!
//! A large table's look-up waits for memory. Here a slot holds a short string whole, and its place
//! follows from the hash alone, so the waits of many look-ups overlap.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::DefaultHashBuilder;

use crate::lists::Lists;
use crate::pages::Pages;
use crate::{Result, simd};

/// The bytes that a slot holds. A string is read faster if so many follow its start in its text.
pub const HEAD: usize = 24;
const AT_ONCE: usize = 32;

/// A string's head; and its length, up to one more, in the upper half of a number whose lower half is
/// its id plus one. An empty slot is all 0.
type Slot = [u64; 4];

pub struct Dictionary {
    strings: Lists<u8>,
    slots: Pages,
    hasher: DefaultHashBuilder,
}

impl Dictionary {
    /// None if two strings are equal.
    pub fn new(strings: Lists<u8>) -> Result<Option<Self>> {
        let mut dictionary = Self {
            slots: Pages::zeros(4 * (2 * strings.len() + 1), "the vocabulary")?,
            hasher: DefaultHashBuilder::default(),
            strings,
        };
        let mut starts = Vec::with_capacity(AT_ONCE);
        for first in (0..dictionary.len()).step_by(AT_ONCE) {
            let ids = first..dictionary.len().min(first + AT_ONCE);
            let (text, span) = (dictionary.strings.items(), |id| {
                dictionary.strings.span(id..id + 1)
            });
            starts.extend(ids.clone().map(|id| dictionary.start(text, span(id))));
            for (id, (mut key, start)) in ids.zip(starts.drain(..)) {
                let Err(free) = dictionary.probe(key, start, || &dictionary.strings[id]) else {
                    return Ok(None);
                };
                key[3] += id as u64 + 1;
                bytemuck::cast_slice_mut::<_, Slot>(&mut dictionary.slots)[free] = key;
            }
        }
        Ok(Some(dictionary))
    }

    pub fn len(&self) -> usize {
        self.strings.len()
    }

    pub fn string(&self, id: usize) -> &[u8] {
        &self.strings[id]
    }

    pub fn get(&self, string: &[u8]) -> Option<u32> {
        let (key, start) = self.start(string, 0..string.len());
        self.probe(key, start, || string).ok()
    }

    /// Visits the number of each of `count` spans of the text in turn, with its id if it has one.
    #[inline]
    pub fn get_all(
        &self,
        text: &[u8],
        count: usize,
        span: impl Fn(usize) -> Range<usize>,
        mut visit: impl FnMut(usize, Option<u32>),
    ) {
        let mut starts = [([0; 4], 0); AT_ONCE];
        for first in (0..count).step_by(AT_ONCE) {
            for (at, start) in (first..count).zip(&mut starts) {
                *start = self.start(text, span(at));
            }
            for (at, &(key, start)) in (first..count).zip(&starts) {
                visit(at, self.probe(key, start, || &text[span(at)]).ok());
            }
        }
    }

    #[inline(always)]
    fn slots(&self) -> &[Slot] {
        bytemuck::cast_slice(&self.slots)
    }

    /// A string's slot without the id, and the first place to try, which it asks memory for.
    #[inline(always)]
    fn start(&self, text: &[u8], span: Range<usize>) -> (Slot, usize) {
        const MASKS: [[u8; HEAD]; 2] = [[0xFF; HEAD], [0; HEAD]];
        let (length, rest) = (span.len(), &text[span.start..]);
        let head = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut head = [0; HEAD];
            head[..rest.len()].copy_from_slice(rest);
            head
        });
        let mask = MASKS.as_flattened()[HEAD - length.min(HEAD)..].first_chunk::<HEAD>();
        let [head, mask] = [head, *mask.expect("in range")].map(bytemuck::cast::<_, [u64; 3]>);
        let [a, b, c] = [0, 1, 2].map(|word| head[word] & mask[word]);
        let hash = match length <= HEAD {
            true => self.hasher.hash_one((a, b, c, length)),
            false => self.hasher.hash_one(&text[span]),
        };
        let start = ((u128::from(hash) * self.slots().len() as u128) >> 64) as usize;
        for slot in [start, start + 1] {
            simd::prefetch_one(self.slots().as_ptr().wrapping_add(slot));
        }
        ([a, b, c, (length.min(HEAD + 1) as u64) << 32], start)
    }

    /// The string's id, or else the free slot that it would take.
    #[inline(always)]
    fn probe<'a>(
        &self,
        key: Slot,
        mut at: usize,
        string: impl Fn() -> &'a [u8],
    ) -> std::result::Result<u32, usize> {
        let slots = self.slots();
        loop {
            let [a, b, c, last] = slots[at];
            let Some(id) = (last as u32).checked_sub(1) else {
                return Err(at);
            };
            if (a ^ key[0]) | (b ^ key[1]) | (c ^ key[2]) | (last ^ key[3]) >> 32 == 0
                && (last >> 32 <= HEAD as u64 || self.string(id as usize) == string())
            {
                return Ok(id);
            }
            at = if at + 1 == slots.len() { 0 } else { at + 1 };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_and_the_length_count() {
        let (mut all, mut known) = (Lists::default(), Lists::default());
        for length in 0..40 {
            for marked in 0..=length {
                all.push((0..length).map(|at| u8::from(at == marked)));
            }
        }
        (0..all.len())
            .step_by(2)
            .for_each(|at| known.push(all[at].to_vec()));
        let dictionary = Dictionary::new(known.clone()).unwrap().unwrap();
        let mut found = Vec::new();
        dictionary.get_all(
            all.items(),
            all.len(),
            |at| all.span(at..at + 1),
            |at, id| {
                assert_eq!(dictionary.get(&all[at]), id);
                found.push(id);
            },
        );
        let expected = (0..all.len() as u32).map(|at| (at % 2 == 0).then_some(at / 2));
        assert_eq!(found, Vec::from_iter(expected));
        known.push(all[100].to_vec());
        assert!(Dictionary::new(known).unwrap().is_none());
    }
}
