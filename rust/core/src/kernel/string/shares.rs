//! Splits a sum of subsequence kernel values among the positions of one sequence.
//!
//! A match of n symbols gives each of them an nth of its weight. The matches through a pair of
//! equal symbols are those that end there, joined to those that begin there.

use super::{Sequences, SubsequenceRule};
use crate::{Control, Error, Result, simd};

/// One number is kept per length and pair of equal symbols, twice. This many take 2 GB.
const MAX_NUMBERS: usize = 1 << 27;

/// Of `Σ_i weights[i] · K(sequence 0, sequence i + 1)`, unnormalised.
pub fn position_shares(
    rule: SubsequenceRule,
    sequences: &Sequences,
    weights: &[f64],
    control: &Control,
) -> Result<Vec<f64>> {
    let query = &sequences.ids[0];
    let mut shares = vec![0.0; query.len()];
    for (number, weight) in (1..).zip(weights) {
        let other = &sequences.ids[number];
        let longest = rule.max_length.min(query.len()).min(other.len());
        if longest < rule.min_length {
            continue;
        }
        let reversed = |symbols: &[u32]| Vec::from_iter(symbols.iter().rev().copied());
        let (positions, ending) = chains(query, other, longest, rule.lam, control)?;
        let (_, beginning) = chains(
            &reversed(query),
            &reversed(other),
            longest,
            rule.lam,
            control,
        )?;
        let pairs = ending.chunks(longest).zip(beginning.chunks(longest).rev());
        let mut meter = control.meter();
        for (position, (ending, beginning)) in positions.into_iter().zip(pairs) {
            let mut share = 0.0;
            for length in rule.min_length..=longest {
                let halves = ending[..length]
                    .iter()
                    .zip(beginning[..length].iter().rev());
                share += halves.map(|(before, after)| before * after).sum::<f64>() / length as f64;
            }
            shares[position] += weight * rule.lam * rule.lam * share;
            meter.spend(longest * longest)?;
        }
        control.check()?;
    }
    simd::all_finite(&shares)
        .then_some(shares)
        .ok_or(Error::Overflow(0))
}

/// For each pair of equal symbols in reading order: its position in `a`, and for each length the
/// weight of the matches that end there. A match weighs λ to the distances that it covers.
fn chains(
    a: &[u32],
    b: &[u32],
    longest: usize,
    lam: f64,
    control: &Control,
) -> Result<(Vec<usize>, Vec<f64>)> {
    let (mut positions, mut ending, mut meter) = (Vec::new(), Vec::new(), control.meter());
    // By position in `b` and length: the matches that end at or before it, in earlier rows.
    let mut earlier = vec![0.0; b.len() * longest];
    let (mut in_row, mut diagonal) = (vec![0.0; longest], vec![0.0; longest]);
    for (position, symbol) in a.iter().enumerate() {
        in_row.fill(0.0);
        diagonal.fill(0.0);
        for (other, above) in b.iter().zip(earlier.chunks_mut(longest)) {
            in_row.iter_mut().for_each(|sum| *sum *= lam);
            if symbol == other {
                positions.push(position);
                ending.push(1.0);
                ending.extend(diagonal[..longest - 1].iter().map(|sum| lam * lam * sum));
                let latest = &ending[ending.len() - longest..];
                in_row
                    .iter_mut()
                    .zip(latest)
                    .for_each(|(sum, term)| *sum += term);
            }
            for ((above, diagonal), in_row) in above.iter_mut().zip(&mut diagonal).zip(&in_row) {
                *diagonal = *above;
                *above = lam * *above + in_row;
            }
        }
        meter.spend(b.len() * longest)?;
        if ending.len() > MAX_NUMBERS {
            return Err(Error::invalid(
                "explaining this example passes the limit of 2 GB; explain a shorter one",
            ));
        }
    }
    Ok((positions, ending))
}
