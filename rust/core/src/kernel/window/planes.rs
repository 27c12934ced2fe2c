//! Tries all pairs of windows, 256 at a time, where so many may differ that buckets would not help.
//!
//! A *plane* has a bit for each word, set if it has a certain symbol at a certain position. So the
//! planes of a query's own symbols, added up bit by bit, count its matches with each word.

use super::rule::{Window, WindowRule};
use crate::{Control, Result, simd};

const LIMBS: usize = 4;
const WORDS_PER_BLOCK: usize = 64 * LIMBS;
/// So that a byte numbers them.
const MAX_PLANES: usize = 256;
const COUNT_BITS: usize = 3;

type Bits = [u64; LIMBS];

pub struct Planes(Vec<[Bits; MAX_PLANES]>);

impl Planes {
    /// A query's, among so many words, in about nanoseconds. None if they cannot serve this rule.
    pub fn cost(rule: &WindowRule, words: f64) -> Option<f64> {
        let counts = (1..=1 << COUNT_BITS).contains(&(rule.length - rule.radius()));
        (counts && rule.length * rule.alphabet <= MAX_PLANES)
            .then_some(rule.length as f64 * (25.0 + 0.004 * words))
    }

    pub fn new(rule: &WindowRule, words: impl ExactSizeIterator<Item = u64>) -> Self {
        let mut blocks = vec![[[0; LIMBS]; MAX_PLANES]; words.len().div_ceil(WORDS_PER_BLOCK)];
        for (at, word) in words.enumerate() {
            for plane in planes_of(rule, word) {
                blocks[at / WORDS_PER_BLOCK][usize::from(plane)][at / 64 % LIMBS] |= 1 << (at % 64);
            }
        }
        Self(blocks)
    }

    /// Calls `visit(number of the query, number of the word)` for each pair within the radius.
    #[inline(always)]
    pub fn for_each_hit(
        &self,
        rule: &WindowRule,
        queries: &[Window],
        control: &Control,
        mut visit: impl FnMut(usize, usize),
    ) -> Result<()> {
        let mut planes = Vec::with_capacity(queries.len() * rule.length);
        for query in queries {
            planes.extend(planes_of(rule, query.word));
        }
        // A count begins so high that it overflows once enough symbols match.
        let head_start = (1 << COUNT_BITS) - (rule.length - rule.radius());
        let first = std::array::from_fn(|bit| [u64::MAX * (head_start >> bit & 1) as u64; LIMBS]);
        let mut meter = control.meter();
        for (start, block) in (0..).step_by(WORDS_PER_BLOCK).zip(&self.0) {
            meter.spend(planes.len())?;
            simd::dispatch(
                #[inline(always)]
                || {
                    for (query, planes) in planes.chunks_exact(rule.length).enumerate() {
                        let hits = overflows(first, block, planes);
                        let each = (0..LIMBS).map(|limb| u32::from(hits[limb] != 0) << limb);
                        for limb in simd::set_bits(each.sum()) {
                            let mut bits = hits[limb];
                            while bits != 0 {
                                visit(query, start + 64 * limb + bits.trailing_zeros() as usize);
                                bits &= bits - 1;
                            }
                        }
                    }
                },
            );
        }
        Ok(())
    }
}

fn planes_of(rule: &WindowRule, word: u64) -> impl Iterator<Item = u8> {
    (0..rule.length).map(move |at| (at * rule.alphabet + rule.symbol(word, at)) as u8)
}

/// `counts` has the lowest bits first.
#[inline(always)]
fn overflows(mut counts: [Bits; COUNT_BITS], block: &[Bits; MAX_PLANES], planes: &[u8]) -> Bits {
    let mut overflows = [0; LIMBS];
    for &plane in planes {
        let mut carries = block[usize::from(plane)];
        for bits in &mut counts {
            for limb in 0..LIMBS {
                (bits[limb], carries[limb]) =
                    (bits[limb] ^ carries[limb], bits[limb] & carries[limb]);
            }
        }
        (0..LIMBS).for_each(|limb| overflows[limb] |= carries[limb]);
    }
    // Keeps the limbs together in vectors, though they are read one by one.
    std::hint::black_box(overflows)
}
