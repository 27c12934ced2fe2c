//! A number for every possible word: `T(u) = Σ weight(v) · h(mismatches of u and v)` over some words v.
//!
//! That sum is a convolution. Take the table as a cube with an axis per position, and along each axis
//! reflect the mean onto the first entry. In that basis h is diagonal, and an entry's eigenvalue
//! depends only on how many of its digits are not 0. So the sum takes two sweeps, however many words
//! there are. For DNA these do the work of Walsh–Hadamard transforms.

use super::rule::{Window, WindowRule};
use crate::pages::Pages;
use crate::{Control, Result, simd};

/// DNA's words of 12 bases. They take 128 MB.
const MAX_WORDS: usize = 1 << 24;
/// Parts of a table that are smaller than this are not worth a thread.
const MIN_SHARED: usize = 1 << 16;

pub struct Table(Pages);

impl Table {
    /// The number of all words, unless it is too large.
    pub fn size(rule: &WindowRule) -> Option<usize> {
        let size = rule.alphabet.checked_pow(rule.length as u32)?;
        (size <= MAX_WORDS).then_some(size)
    }

    /// Each word's weight among both strands of these windows.
    pub fn new(
        rule: &WindowRule,
        windows: impl Iterator<Item = Window>,
        control: &Control,
    ) -> Result<Self> {
        let mut values = Pages::zeros(Self::size(rule).expect("it fits"), "a table of all words")?;
        let (sums, mut meter) = (&mut *values, control.meter());
        let (mut pending, mut result) = (Vec::new(), Ok(()));
        // In runs without any other work, so that many entries are on their way from memory at once.
        let mut flush = |pending: &mut Vec<(usize, f64)>| {
            pending
                .drain(..)
                .for_each(|(place, weight)| sums[place] += weight);
        };
        windows.for_each(|window| {
            pending.extend(
                rule.strands(window)
                    .map(|window| (place(rule, window.word), window.weight)),
            );
            if pending.len() >= 1024 {
                match result.is_ok() {
                    true => result = meter.spend(pending.len()),
                    false => pending.clear(),
                }
                flush(&mut pending);
            }
        });
        flush(&mut pending);
        result.map(|()| Self(values))
    }

    pub fn copied(&self) -> Result<Self> {
        let mut values = Pages::zeros(self.0.len(), "a table of all words")?;
        values.copy_from_slice(&self.0);
        Ok(Self(values))
    }

    /// T from the weights, under `by_mismatches` in place of the rule's own h.
    pub fn convolved(
        mut self,
        rule: &WindowRule,
        by_mismatches: &[f64],
        control: &Control,
    ) -> Result<Self> {
        let (sums, eigenvalues) = (&mut *self.0, eigenvalues(rule, by_mismatches));
        match rule.alphabet {
            4 => convolve::<4, 4>(sums, 4, &eigenvalues, control),
            symbols if symbols % 4 == 0 => convolve::<0, 4>(sums, symbols, &eigenvalues, control),
            symbols => convolve::<0, 1>(sums, symbols, &eigenvalues, control),
        }?;
        Ok(self)
    }

    #[inline(always)]
    pub fn get(&self, rule: &WindowRule, word: u64) -> f64 {
        self.0[place(rule, word)]
    }

    /// The sum over all the symbols that the word could have at this position.
    #[inline(always)]
    pub fn sum_along(&self, rule: &WindowRule, word: u64, position: usize) -> f64 {
        let shift = rule.shift(position);
        let blank = rule.replaced(word, position, 0);
        if rule.alphabet == 4 {
            let entry = |base: usize| self.0[blank as usize | base << shift];
            return entry(0) + entry(1) + entry(2) + entry(3);
        }
        let symbols = 0..rule.alphabet as u64;
        symbols
            .map(|symbol| self.get(rule, blank | symbol << shift))
            .sum()
    }

    pub fn words(&self, rule: &WindowRule) -> impl Iterator<Item = Window> {
        self.0.iter().enumerate().map(|(mut place, &weight)| {
            let mut word = 0;
            for position in (0..rule.length).rev() {
                word |= ((place % rule.alphabet) as u64) << rule.shift(position);
                place /= rule.alphabet;
            }
            Window { word, weight }
        })
    }
}

#[inline(always)]
fn place(rule: &WindowRule, word: u64) -> usize {
    if rule.alphabet == 1 << rule.bits {
        return word as usize;
    }
    (0..rule.length).fold(0, |place, at| place * rule.alphabet + rule.symbol(word, at))
}

/// By the number k of digits that are not 0: `Σ h(m) · P_m(k)`, with Krawtchouk's polynomials.
/// `P_m(k)` is the coefficient of `t^m` in `(1 − t)^k · (1 + (alphabet − 1)·t)^(length − k)`.
fn eigenvalues(rule: &WindowRule, by_mismatches: &[f64]) -> Vec<f64> {
    let eigenvalue = |k: usize| {
        let mut coefficients = vec![0.0; by_mismatches.len()];
        coefficients[0] = 1.0;
        for factor in 0..rule.length {
            let slope = if factor < k {
                -1.0
            } else {
                rule.alphabet as f64 - 1.0
            };
            for m in (1..coefficients.len()).rev() {
                coefficients[m] += slope * coefficients[m - 1];
            }
        }
        simd::dot(&coefficients, by_mismatches)
    };
    (0..=rule.length).map(eigenvalue).collect()
}

/// Along the first axis, and by recursion along the others, which keeps each part in the cache.
/// `SYMBOLS` is the size of the alphabet if that is to be a constant. `LANES` divides it.
fn convolve<const SYMBOLS: usize, const LANES: usize>(
    cube: &mut [f64],
    symbols: usize,
    eigenvalues: &[f64],
    control: &Control,
) -> Result<()> {
    let symbols = if SYMBOLS > 0 { SYMBOLS } else { symbols };
    if cube.len() == symbols {
        convolve_line(cube, eigenvalues);
        return Ok(());
    }
    if cube.len() == symbols.pow(3) {
        simd::dispatch(
            #[inline(always)]
            || convolve_small::<SYMBOLS, LANES>(cube, symbols, eigenvalues),
        );
        return Ok(());
    }
    let reflect = |cube: &mut [f64]| {
        simd::dispatch(
            #[inline(always)]
            || reflect::<SYMBOLS, LANES>(cube, symbols),
        )
    };
    reflect(cube);
    let size = cube.len() / symbols;
    let mut parts = cube.chunks_exact_mut(size).enumerate();
    let inner = |(digit, part): (usize, &mut [f64])| {
        convolve::<SYMBOLS, LANES>(part, symbols, &eigenvalues[digit.min(1)..], control)
    };
    match size < MIN_SHARED {
        true => parts.try_for_each(inner)?,
        false => drop(control.map(parts, inner)?),
    }
    reflect(cube);
    Ok(())
}

/// The last three axes, written out so that their sizes are constants.
#[inline(always)]
fn convolve_small<const SYMBOLS: usize, const LANES: usize>(
    cube: &mut [f64],
    symbols: usize,
    eigenvalues: &[f64],
) {
    let symbols = if SYMBOLS > 0 { SYMBOLS } else { symbols };
    let cube = &mut cube[..symbols * symbols * symbols];
    reflect::<SYMBOLS, LANES>(cube, symbols);
    for (first, square) in cube.chunks_exact_mut(symbols * symbols).enumerate() {
        reflect::<SYMBOLS, LANES>(square, symbols);
        for (second, line) in square.chunks_exact_mut(symbols).enumerate() {
            convolve_line(line, &eigenvalues[first.min(1) + second.min(1)..]);
        }
        reflect::<SYMBOLS, LANES>(square, symbols);
    }
    reflect::<SYMBOLS, LANES>(cube, symbols);
}

/// The mean has the first eigenvalue, and the rest of the line the second.
#[inline(always)]
fn convolve_line(line: &mut [f64], eigenvalues: &[f64]) {
    let sum: f64 = line.iter().sum();
    let shift = (eigenvalues[0] - eigenvalues[1]) / line.len() as f64 * sum;
    for value in line {
        *value = eigenvalues[1] * *value + shift;
    }
}

/// Householder's reflection along the first axis, which is its own inverse.
#[inline(always)]
fn reflect<const SYMBOLS: usize, const LANES: usize>(cube: &mut [f64], symbols: usize) {
    let symbols = if SYMBOLS > 0 { SYMBOLS } else { symbols };
    let root = (symbols as f64).sqrt();
    let (to_first, to_others) = (1.0 / root, 1.0 / (root - 1.0));
    let (chunks, _) = cube.as_chunks_mut::<LANES>();
    let stride = chunks.len() / symbols;
    for column in 0..stride {
        let mut firsts = chunks[column];
        for row in 1..symbols {
            let values = chunks[row * stride + column];
            (0..LANES).for_each(|lane| firsts[lane] += values[lane]);
        }
        firsts = firsts.map(|sum| sum * to_first);
        let old = std::mem::replace(&mut chunks[column], firsts);
        let shifts: [f64; LANES] =
            std::array::from_fn(|lane| (old[lane] - firsts[lane]) * to_others);
        for row in 1..symbols {
            let values = &mut chunks[row * stride + column];
            (0..LANES).for_each(|lane| values[lane] += shifts[lane]);
        }
    }
}
