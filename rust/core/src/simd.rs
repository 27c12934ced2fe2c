//! Run-time choice of instruction set, and the vector loops that several modules share.
//!
//! Loops are plain Rust with a fixed order of operations, compiled once per instruction set, so
//! every processor computes the same bits.

use std::sync::LazyLock;

use pulp::Arch;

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

#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let (a_chunks, a_rest) = a.as_chunks::<LANES>();
    let (b_chunks, b_rest) = b.as_chunks::<LANES>();
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    if a_chunks.is_empty() {
        return rest;
    }
    let mut sums = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f64>() + rest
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

/// The first place of the largest value, and that value. NaN never wins.
#[inline(always)]
pub fn arg_max(values: &[f64]) -> (usize, f64) {
    let larger = |a: f64, b: f64| if b > a { b } else { a };
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut largest = [f64::NEG_INFINITY; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            largest[lane] = larger(largest[lane], chunk[lane]);
        }
    }
    let candidates = largest.iter().chain(rest).copied();
    let max = candidates.fold(f64::NEG_INFINITY, larger);
    let holds_max = |chunk: &[f64; LANES]| chunk.iter().fold(false, |any, &v| any | (v == max));
    let start = LANES * chunks.iter().position(holds_max).unwrap_or(chunks.len());
    let place = values[start..].iter().position(|&value| value == max);
    (place.map_or(0, |place| start + place), max)
}

#[inline(always)]
pub fn all_finite(values: &[f64]) -> bool {
    values.iter().fold(true, |all, v| all & v.is_finite())
}
