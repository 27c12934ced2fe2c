//! Run-time choice of instruction set, and the vector loops that several modules share.
//!
//! Loops are plain Rust with a fixed order of operations, compiled once per instruction set, so
//! every processor computes the same bits.

use std::sync::LazyLock;

use pulp::Arch;

use crate::number::Number;

/// Independent accumulators in a reduction: enough to hide the latency of an addition.
const LANES: usize = 16;

static ARCH: LazyLock<Arch> = LazyLock::new(|| match std::env::var("TREEKERNELS_SIMD") {
    Ok(choice) if choice == "portable" => Arch::Scalar,
    _ => Arch::new(),
});

pub fn instruction_set() -> &'static str {
    match *ARCH {
        Arch::Scalar => "portable",
        _ if cfg!(target_arch = "aarch64") => "neon",
        _ => "avx2",
    }
}

/// Runs `body` compiled for this processor. Only code inlined into it gains, so mark the closure
/// and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn dispatch<R>(body: impl FnOnce() -> R) -> R {
    ARCH.dispatch(body)
}

/// Asks for the values to be brought into the cache, and does not wait.
#[inline(always)]
pub fn prefetch<T>(values: &[T]) {
    const CACHE_LINE: usize = 64;
    for line in values.chunks(CACHE_LINE.div_ceil(size_of::<T>())) {
        prefetch_one(line.as_ptr());
    }
}

/// The same for one cache line, at any address. Only x86 has a safe way to.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn prefetch_one<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
}

/// Bit k is the top bit of byte k.
#[inline(always)]
pub fn top_bits(bytes: [u8; 32]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse2::try_new() {
        let [low, high] = bytemuck::cast::<_, [std::arch::x86_64::__m128i; 2]>(bytes);
        return sse._mm_movemask_epi8(low) as u32 | (sse._mm_movemask_epi8(high) as u32) << 16;
    }
    // The product moves the top bits of eight bytes into the highest byte.
    let gather =
        |eight: u64| (eight & 0x8080_8080_8080_8080).wrapping_mul(0x2_0408_1020_4081) >> 56;
    let eights = bytes.as_chunks().0.iter().rev();
    eights.fold(0, |bits, &eight| {
        bits << 8 | gather(u64::from_le_bytes(eight)) as u32
    })
}

/// The positions of the bits that are set, from the lowest.
#[inline(always)]
pub fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

/// `sums += matrix · vector`, for a row-major matrix.
#[inline]
pub fn add_products(sums: &mut [f64], matrix: &[f64], vector: &[f64]) {
    let length = vector.len();
    if length < LANES {
        for (row, sum) in sums.iter_mut().enumerate() {
            *sum += short_dot(&matrix[row * length..], vector);
        }
        return;
    }
    dispatch(
        #[inline(always)]
        || {
            // A few rows at a time: they share the loads of the vector, and stream in parallel.
            let (triples, rest) = sums.as_chunks_mut::<3>();
            for (sums, rows) in triples.iter_mut().zip(matrix.chunks(3 * length)) {
                add_row_products::<3>(sums, rows, vector);
            }
            match rest.len() {
                1 => add_row_products::<1>(rest, &matrix[3 * triples.len() * length..], vector),
                2 => add_row_products::<2>(rest, &matrix[3 * triples.len() * length..], vector),
                _ => {}
            }
        },
    );
}

#[inline(always)]
fn short_dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[inline(always)]
fn add_row_products<const ROWS: usize>(sums: &mut [f64], rows: &[f64], vector: &[f64]) {
    const WIDTH: usize = 8;
    let (chunks, rest) = vector.as_chunks::<WIDTH>();
    let rows: [_; ROWS] = std::array::from_fn(|row| &rows[row * vector.len()..]);
    let row_chunks = rows.map(|row| &row.as_chunks::<WIDTH>().0[..chunks.len()]);
    let mut lanes = [[0.0; WIDTH]; ROWS];
    for (at, chunk) in chunks.iter().enumerate() {
        for row in 0..ROWS {
            for lane in 0..WIDTH {
                lanes[row][lane] += row_chunks[row][at][lane] * chunk[lane];
            }
        }
    }
    // Keeps the compiler from vectorising across rows for the sake of the final sums.
    let lanes = std::hint::black_box(lanes);
    for row in 0..ROWS {
        let tail = short_dot(&rows[row][chunks.len() * WIDTH..], rest);
        sums[row] += lanes[row].iter().sum::<f64>() + tail;
    }
}

/// Overwrites each `out[k]` with the fold of `step` over `(factor, matrix[start + k])`, for the
/// given `(start, factor)` rows. For short rows, whose running values then stay in registers.
#[inline(always)]
pub fn fold_rows<T: Copy + Into<f64>>(
    out: &mut [f64],
    matrix: &[T],
    rows: impl Iterator<Item = (usize, f64)> + Clone,
    (first, step): (f64, impl Fn(f64, f64, f64) -> f64),
) {
    #[inline(always)]
    fn in_chunks<const WIDTH: usize, T: Copy + Into<f64>>(
        out: &mut [f64],
        matrix: &[T],
        rows: impl Iterator<Item = (usize, f64)> + Clone,
        (first, step): (f64, impl Fn(f64, f64, f64) -> f64),
    ) {
        for offset in (0..out.len()).step_by(WIDTH) {
            // The last chunk overlaps the one before, instead of being short.
            let offset = offset.min(out.len() - WIDTH);
            let mut running = [first; WIDTH];
            for (start, factor) in rows.clone() {
                let values: &[T; WIDTH] =
                    matrix[start + offset..].first_chunk().expect("a whole row");
                for lane in 0..WIDTH {
                    running[lane] = step(running[lane], factor, values[lane].into());
                }
            }
            out[offset..][..WIDTH].copy_from_slice(&std::hint::black_box(running));
        }
    }
    dispatch(
        #[inline(always)]
        || match out.len() {
            ..4 => in_chunks::<1, T>(out, matrix, rows, (first, step)),
            4..12 => in_chunks::<4, T>(out, matrix, rows, (first, step)),
            12..25 => in_chunks::<12, T>(out, matrix, rows, (first, step)),
            _ => in_chunks::<20, T>(out, matrix, rows, (first, step)),
        },
    );
}

/// `Σ term(a[k], b[k])` over the length of `a`.
#[inline(always)]
pub fn sum_over<A: Copy, B: Copy>(a: &[A], b: &[B], term: impl Fn(A, B) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b[..a.len()].as_chunks::<LANES>());
    dispatch(
        #[inline(always)]
        || {
            let mut lanes = [0.0; LANES];
            for (a, b) in a.iter().zip(b) {
                (0..LANES).for_each(|lane| lanes[lane] += term(a[lane], b[lane]));
            }
            let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b));
            std::hint::black_box(lanes).into_iter().chain(rest).sum()
        },
    )
}

#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut product = [0.0];
    add_products(&mut product, a, b);
    product[0]
}

/// `target += factor · source`
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    dispatch(
        #[inline(always)]
        || {
            for (target, source) in target.iter_mut().zip(source) {
                *target += factor * source;
            }
        },
    );
}

/// [`add_scaled`] for each row in turn, to the bit. Rows read side by side come faster from memory.
pub fn add_scaled_rows<V: Copy + Into<f64>>(target: &mut [f64], factors: &[f64], rows: &[&[V]]) {
    const AT_ONCE: usize = 4;
    let (groups, rest) = rows.as_chunks::<AT_ONCE>();
    dispatch(
        #[inline(always)]
        || {
            for ([a, b, c, d], &[p, q, r, s]) in groups.iter().zip(factors.as_chunks().0) {
                let columns = a.iter().zip(*b).zip(*c).zip(*d);
                for (target, (((&a, &b), &c), &d)) in target.iter_mut().zip(columns) {
                    *target = *target + p * a.into() + q * b.into() + r * c.into() + s * d.into();
                }
            }
            for (row, &factor) in rest.iter().zip(&factors[groups.len() * AT_ONCE..]) {
                target
                    .iter_mut()
                    .zip(*row)
                    .for_each(|(target, &value)| *target += factor * value.into());
            }
        },
    );
}

/// `target *= factor · source`, entry by entry.
pub fn multiply(target: &mut [f64], factor: f64, source: &[f64]) {
    dispatch(
        #[inline(always)]
        || {
            for (target, source) in target.iter_mut().zip(source) {
                *target *= factor * source;
            }
        },
    );
}

/// Adding it rounds to an integer, which lands in the lowest bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// `target = factor · source`, to the nearest integer. Returns whether all of them fit.
pub fn round(target: &mut [i32], factor: f64, source: &[f64]) -> bool {
    dispatch(
        #[inline(always)]
        || {
            let mut excess = 0;
            for (target, source) in target.iter_mut().zip(source) {
                let bits = (factor * source + ROUNDER).to_bits();
                excess |= bits.wrapping_sub(ROUNDER.to_bits() - (1 << 31)) >> 32;
                *target = bits as i32;
            }
            excess == 0
        },
    )
}

pub fn raise(values: &mut [f64], exponent: usize) {
    // With a constant exponent the loop is vectorised.
    match exponent {
        1 => {}
        2 => values.iter_mut().for_each(|x| *x = x.power(2)),
        3 => values.iter_mut().for_each(|x| *x = x.power(3)),
        _ => values.iter_mut().for_each(|x| *x = x.power(exponent)),
    }
}

/// `exp(min(x, 0))` to within two units in the last place, and 0 below 1e-307. The standard
/// library's `exp` is a call per value, and differs between platforms.
pub fn exp_of_negatives(values: &mut [f64]) {
    // ln 2 in two parts, the first with so few bits that its multiples are exact.
    const LN_2_HIGH: f64 = f64::from_bits(std::f64::consts::LN_2.to_bits() & !0xFFFF_FFFF);
    const LN_2_LOW: f64 = (std::f64::consts::LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut n) = ([1.0; 14], 1);
        while n < terms.len() {
            terms[n] = terms[n - 1] / n as f64;
            n += 1;
        }
        terms
    };
    dispatch(
        #[inline(always)]
        || {
            for value in values {
                let x = if *value > 0.0 { 0.0 } else { *value };
                let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
                let halvings = rounded - ROUNDER;
                let r = x - halvings * LN_2_HIGH - halvings * LN_2_LOW;
                // Estrin's scheme: its chains of dependent operations are short.
                let (r2, pair) = (r * r, |n: usize| TAYLOR[n] + TAYLOR[n + 1] * r);
                let (r4, four) = (r2 * r2, |n: usize| pair(n) + pair(n + 2) * r2);
                let tail = four(2) + r4 * (four(6) + r4 * four(10));
                let scale = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
                let result = (1.0 + (r + r2 * tail)) * scale;
                *value = if x < -708.0 { 0.0 } else { result };
            }
        },
    );
}

/// NaN never wins.
#[inline(always)]
pub fn max(values: &[f64]) -> f64 {
    let larger = |a: f64, b: f64| if b > a { b } else { a };
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut largest = [f64::NEG_INFINITY; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            largest[lane] = larger(largest[lane], chunk[lane]);
        }
    }
    let largest = std::hint::black_box(largest);
    let candidates = largest.iter().chain(rest).copied();
    candidates.fold(f64::NEG_INFINITY, larger)
}

/// The first index of the largest value, and that value.
#[inline(always)]
pub fn arg_max(values: &[f64]) -> (usize, f64) {
    let (max, chunks) = (max(values), values.as_chunks::<LANES>().0);
    let holds_max = |chunk: &[f64; LANES]| chunk.iter().fold(false, |any, &v| any | (v == max));
    let start = LANES * chunks.iter().position(holds_max).unwrap_or(chunks.len());
    let offset = values[start..].iter().position(|&value| value == max);
    (offset.map_or(0, |offset| start + offset), max)
}

pub fn all_finite(values: &[f64]) -> bool {
    // An exponent of all ones carries into the sign bit.
    let carry = |value: &f64| (value.to_bits() & f64::INFINITY.to_bits()) + (1 << 52);
    dispatch(
        #[inline(always)]
        || values.iter().fold(0, |any, value| any | carry(value)) >> 63 == 0,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_agrees_with_the_standard_library() {
        let exponents: Vec<_> = (0..100_000)
            .map(|step| -0.00707 * f64::from(step))
            .collect();
        let mut values = exponents.clone();
        exp_of_negatives(&mut values);
        for (exponent, value) in exponents.iter().zip(values) {
            assert!((value / exponent.exp() - 1.0).abs() <= 2.0 * f64::EPSILON);
        }
        let mut edges = [1e-9, 0.0, -709.0, -1e300, f64::NEG_INFINITY];
        exp_of_negatives(&mut edges);
        assert_eq!(edges, [1.0, 1.0, 0.0, 0.0, 0.0]);
    }
}
