//! What one core can do at best in loops like the engine's, for `docs/benchmarks.md`.
//! Build it with `RUSTFLAGS=-Ctarget-cpu=native`.

use std::hint::black_box;
use std::time::Instant;

/// The best of several rounds of `job`, which takes `steps` each time.
fn report(name: &str, steps: usize, mut job: impl FnMut()) {
    let repeats = 50_000_000_usize.div_ceil(steps);
    let round = |_| {
        let started = Instant::now();
        (0..repeats).for_each(|_| job());
        started.elapsed().as_secs_f64()
    };
    let seconds = (0..9).map(round).fold(f64::INFINITY, f64::min);
    println!("{name}: {:.3} ns", 1e9 * seconds / (repeats * steps) as f64);
}

/// `target[i] += source[j]` along a list. A byte indexes 256 numbers without a bounds check.
fn indexed_update() {
    let mut rng = fastrand::Rng::with_seed(0);
    let list: Vec<_> = (0..=255).map(|i: u8| (i, rng.u8(..))).collect();
    let (source, mut target) = ([1.0_f64; 256], [0.0; 256]);
    report("Indexed update in the L1 cache", list.len(), || {
        let (source, target) = black_box((&source, &mut target));
        for &(i, j) in black_box(&list) {
            target[usize::from(i)] += source[usize::from(j)];
        }
    });
}

/// Integers, whose sum the compiler may vectorise, in four streams.
fn reading(name: &str, bytes: usize) {
    let streams: [_; 4] = std::array::from_fn(|_| vec![1_u64; bytes / 32]);
    report(&format!("Reading a number from {name}"), bytes / 8, || {
        let [a, b, c, d] = black_box(&streams);
        let columns = a.iter().zip(b).zip(c).zip(d);
        black_box(columns.map(|(((a, b), c), d)| a + b + c + d).sum::<u64>());
    });
}

fn main() {
    indexed_update();
    reading("16 kB", 16 << 10);
    reading("4 MB", 4 << 20);
    reading("256 MB", 256 << 20);
}
