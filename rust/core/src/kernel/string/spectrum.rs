//! The spectrum kernel (Leslie et al. 2002): the linear kernel on counts of n-grams.

use std::ops::RangeInclusive;

use super::Sequences;
use crate::kernel::vector::{Rule, VectorBatch, Vectors};
use crate::{Control, Error, Result};

/// An n-gram's name is its text, so very many long ones would fill the memory.
const MAX_NAME_BYTES: f64 = 1e9;

pub fn spectrum(
    sequences: &Sequences,
    lengths: RangeInclusive<usize>,
    normalize: bool,
    numbers: Vec<usize>,
    control: &Control,
) -> Result<VectorBatch> {
    let mut vectors = Vectors::default();
    let (mut text, mut starts, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    let (mut meter, mut name_bytes) = (control.meter(), 0);
    for (example, number) in numbers.iter().enumerate() {
        text.clear();
        starts.clear();
        starts.push(0);
        for &id in &sequences.ids[example] {
            text.extend_from_slice(sequences.symbols.slice(id as usize));
            text.push(0xFF);
            starts.push(text.len());
        }

        let count = starts.len() - 1;
        let lengths = *lengths.start()..=count.min(*lengths.end());
        let symbols: f64 = lengths
            .clone()
            .map(|n| n as f64 * (count - n + 1) as f64)
            .sum();
        if symbols * text.len() as f64 > MAX_NAME_BYTES * count as f64 {
            return Err(Error::invalid(format!(
                "example {number}: its n-grams pass the limit of 1 GB; choose a smaller length"
            )));
        }
        for length in lengths {
            for bounds in starts.windows(length + 1) {
                let name = &text[bounds[0]..bounds[length]];
                let known = vectors.names.len();
                entries.push((vectors.names.intern(name), 1.0));
                name_bytes += (vectors.names.len() - known) * name.len();
                if name_bytes as f64 > MAX_NAME_BYTES {
                    return Err(Error::invalid(format!(
                        "the distinct n-grams up to example {number} pass the limit of 1 GB; \
                         choose a smaller length"
                    )));
                }
                meter.spend(name.len())?;
            }
        }
        vectors.push(&mut entries);
    }
    Ok(VectorBatch::new(
        Rule::Linear { normalize },
        vectors,
        None,
        numbers,
    ))
}
