//! A short sequence's kernel value with itself, which is most of what scoring it costs.
//!
//! Along a diagonal of the matrix of pairs of windows, the count of matches changes only by the
//! symbols that enter and leave. So a byte per diagonal holds it, and 32 diagonals move together.

use super::rule::WindowRule;
use crate::simd;

const LANES: usize = 32;
/// It matches no symbol.
const PADDING: u8 = u8::MAX;

/// Keeps its buffers from one sequence to the next.
#[derive(Default)]
pub struct Diagonals {
    /// By window; 0 for one that does not count.
    weights: Vec<f64>,
    /// The strand that the sequence is compared with, padded on both sides.
    other: Vec<u8>,
}

impl Diagonals {
    pub fn self_kernel(&mut self, rule: &WindowRule, symbols: &[u8]) -> f64 {
        let count = rule.window_count(symbols);
        self.weights.clear();
        self.weights.resize(count, 0.0);
        for (start, window) in rule.windows(symbols) {
            self.weights[start] = window.weight;
        }
        let weights = &self.weights;
        let mut sum = rule.by_mismatches[0] * simd::dot(weights, weights);

        // Each pair of windows is met once, and counts twice.
        lay_out(&mut self.other, symbols.iter().copied(), rule);
        for offset in (1..count as isize).step_by(LANES) {
            let starts = 0..count - offset as usize;
            sum += along(rule, symbols, &self.other, offset, starts, |i, j| {
                weights.get(j).map_or(0.0, |other| 2.0 * weights[i] * other)
            });
        }
        if rule.both_strands {
            lay_out(
                &mut self.other,
                symbols.iter().rev().map(|base| base ^ 3),
                rule,
            );
            for offset in (1 - count as isize..count as isize).step_by(LANES) {
                let first = (1 - LANES as isize - offset).max(0) as usize;
                let last = (count as isize - 1 - offset) as usize / 2;
                sum += along(
                    rule,
                    symbols,
                    &self.other,
                    offset,
                    first..last + 1,
                    |i, j| {
                        // Window j of the other strand is this window of ours, reversed.
                        match (count - 1).checked_sub(j) {
                            Some(partner) if partner >= i => {
                                (1.0 + f64::from(partner > i)) * weights[i] * weights[partner]
                            }
                            _ => 0.0,
                        }
                    },
                );
            }
        }
        sum
    }
}

fn lay_out(other: &mut Vec<u8>, symbols: impl Iterator<Item = u8>, rule: &WindowRule) {
    let is_known = |symbol: u8| usize::from(symbol) < rule.alphabet;
    other.clear();
    other.extend([PADDING; LANES]);
    other.extend(symbols.map(|symbol| if is_known(symbol) { symbol } else { PADDING }));
    other.extend([PADDING; LANES]);
}

/// `Σ weight(i, j) · h(m)` over these starts i, and the 32 starts j from `i + offset` on.
/// A j before the first window wraps around.
#[inline(always)]
fn along(
    rule: &WindowRule,
    symbols: &[u8],
    other: &[u8],
    offset: isize,
    starts: std::ops::Range<usize>,
    weight: impl Fn(usize, usize) -> f64,
) -> f64 {
    let length = rule.length;
    let symbols = &symbols[starts.start..starts.end + length - 1];
    let other = &other[(starts.start + LANES).wrapping_add_signed(offset)..];
    let other = &other[..symbols.len() + LANES - 1];
    simd::dispatch(
        #[inline(always)]
        || {
            // A count reaches 128, and so sets its top bit, once enough symbols match.
            let none = (128 - (length - rule.radius())) as u8;
            let (mut counts, mut sum) = ([none; LANES], 0.0);
            for (at, &symbol) in symbols[..length - 1].iter().enumerate() {
                counts = stepped(counts, symbol, &other[at..], 1);
            }
            for (at, i) in starts.enumerate() {
                let last = at + length - 1;
                counts = stepped(counts, symbols[last], &other[last..], 1);
                let hits = simd::top_bits(counts);
                if hits != 0 {
                    let counts = std::hint::black_box(counts);
                    for lane in simd::set_bits(hits) {
                        let mismatches = length - usize::from(counts[lane] - none);
                        let j = (i + lane).wrapping_add_signed(offset);
                        sum += weight(i, j) * rule.by_mismatches[mismatches];
                    }
                }
                counts = stepped(counts, symbols[at], &other[at..], u8::MAX);
            }
            sum
        },
    )
}

/// Adds `change` to the counts of the diagonals on which this symbol faces its equal.
#[inline(always)]
fn stepped(mut counts: [u8; LANES], symbol: u8, facing: &[u8], change: u8) -> [u8; LANES] {
    let facing: [u8; LANES] = *facing.first_chunk().expect("it is padded");
    for lane in 0..LANES {
        counts[lane] = counts[lane].wrapping_add(change * u8::from(facing[lane] == symbol));
    }
    counts
}
