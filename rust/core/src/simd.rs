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

/// The first place of the largest value, and that value.
#[inline(always)]
pub fn arg_max(values: &[f64]) -> (usize, f64) {
    let (max, chunks) = (max(values), values.as_chunks::<LANES>().0);
    let holds_max = |chunk: &[f64; LANES]| chunk.iter().fold(false, |any, &v| any | (v == max));
    let start = LANES * chunks.iter().position(holds_max).unwrap_or(chunks.len());
    let place = values[start..].iter().position(|&value| value == max);
    (place.map_or(0, |place| start + place), max)
}

#[inline(always)]
pub fn all_finite(values: &[f64]) -> bool {
    values.iter().fold(true, |all, v| all & v.is_finite())
}
