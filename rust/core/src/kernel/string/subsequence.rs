//! The subsequence kernel (Lodhi et al. 2002). For sequences s and t, and each length l:
//!
//! ```text
//! S_l(i,j) = [s_i = t_j] · P_{l−1}(i−1, j−1)     P_l(i,j) = Σ_{u≤i, v≤j} λ^((i−u)+(j−v)) · S_l(u,v)
//! K        = Σ_l λ^(2l) · Σ S_l(i,j)             P_0 = 1
//! ```
//!
//! The recurrence is serial within a pair, so vector lanes hold different t of about one length.

use std::ops::Range;
use std::sync::Arc;

use super::Sequences;
use crate::kernel::{Batch, Columns, check_steps, same_kind};
use crate::number::{Number, Scaled};
use crate::{Control, Result, simd};

const LANES: usize = 16;

/// Symbols are floats so that comparing them masks floats. These two equal nothing.
const PADDING: f64 = -1.0;
const UNKNOWN: f64 = -2.0;

#[derive(Clone, Copy)]
pub struct SubsequenceRule {
    pub min_length: usize,
    pub max_length: usize,
    pub lam: f64,
}

impl SubsequenceRule {
    fn check(&self, lengths: (usize, usize), numbers: (usize, usize)) -> Result<()> {
        let layers = self.max_length.min(lengths.0).min(lengths.1);
        check_steps(
            lengths.0 as f64 * lengths.1 as f64 * layers as f64,
            numbers.0,
            numbers.1,
        )
    }

    #[inline(always)]
    fn values<N: Number, const WIDTH: usize>(
        &self,
        query: &[f64],
        others: &[[f64; WIDTH]],
        prefixes: &mut Vec<[N; WIDTH]>,
        control: &Control,
    ) -> Result<[N; WIDTH]> {
        let (zero, lam) = (N::from(0.0), N::from(self.lam));
        let layers = self.max_length.min(query.len()).min(others.len());
        // P_0 to P_{layers−1} for the current i, each with j = −1 in front.
        let stride = others.len() + 1;
        prefixes.clear();
        prefixes.resize(stride, [N::from(1.0); WIDTH]);
        prefixes.resize(stride * layers, [zero; WIDTH]);
        let mut sums = vec![[zero; WIDTH]; layers];
        let mut meter = control.meter();
        for &symbol in query {
            // Longest first, so that each layer still sees row i − 1 of the one below.
            for layer in (0..layers).rev() {
                let (below, above) = prefixes[layer * stride..].split_at_mut(stride);
                let cells = others.iter().zip(&*below);
                let (mut sum, mut along) = (sums[layer], [zero; WIDTH]);
                let matched = |other: f64, below: N| if other == symbol { below } else { zero };
                if above.is_empty() {
                    for (other, below) in cells {
                        for lane in 0..WIDTH {
                            sum[lane] = sum[lane] + matched(other[lane], below[lane]);
                        }
                    }
                } else {
                    for ((other, below), prefix) in cells.zip(&mut above[1..]) {
                        let (other, below, mut updated) = (*other, *below, *prefix);
                        for lane in 0..WIDTH {
                            let value = matched(other[lane], below[lane]);
                            sum[lane] = sum[lane] + value;
                            along[lane] = along[lane] * lam + value;
                            updated[lane] = updated[lane] * lam + along[lane];
                        }
                        *prefix = updated;
                    }
                }
                sums[layer] = sum;
            }
            meter.spend(stride * layers * WIDTH / 4)?;
        }
        // Horner's rule: λ^(2l) alone could vanish where its product with the sum does not.
        let mut totals = [zero; WIDTH];
        for (layer, sum) in sums.iter().enumerate().rev() {
            let weight = N::from(f64::from(layer + 1 >= self.min_length));
            for lane in 0..WIDTH {
                totals[lane] = (totals[lane] + weight * sum[lane]) * lam * lam;
            }
        }
        Ok(totals)
    }

    /// One pair, in `f64` if that holds the result.
    fn value(&self, query: &[f64], other: &[u32], control: &Control) -> Result<Scaled> {
        let other: Vec<_> = other.iter().map(|&id| [f64::from(id)]).collect();
        let [value] = self.values::<f64, 1>(query, &other, &mut Vec::new(), control)?;
        if value.is_finite() && value > 1e-200 {
            return Ok(value.into());
        }
        Ok(self.values(query, &other, &mut Vec::new(), control)?[0])
    }
}

pub struct SubsequenceBatch {
    rule: SubsequenceRule,
    sequences: Sequences,
    numbers: Vec<usize>,
    /// `1/√K(s, s)` if the kernel is normalised, else 1.
    scales: Vec<Scaled>,
}

impl SubsequenceBatch {
    pub fn new(
        rule: SubsequenceRule,
        normalize: bool,
        sequences: Sequences,
        numbers: Vec<usize>,
        control: &Control,
    ) -> Result<Self> {
        let mut batch = Self {
            scales: vec![Scaled::from(1.0); numbers.len()],
            rule,
            sequences,
            numbers,
        };
        if normalize {
            batch.scales = control.map_items(batch.count(), |example| {
                Ok(batch.raw(example, example, control)?.inverse_root())
            })?;
        }
        Ok(batch)
    }

    fn ids(&self, example: usize) -> &[u32] {
        &self.sequences.ids[example]
    }

    fn raw(&self, first: usize, second: usize, control: &Control) -> Result<Scaled> {
        let (query, other) = (self.ids(first), self.ids(second));
        self.rule.check(
            (query.len(), other.len()),
            (self.numbers[first], self.numbers[second]),
        )?;
        let query: Vec<_> = query.iter().map(|&id| f64::from(id)).collect();
        self.rule.value(&query, other, control)
    }
}

impl Batch for SubsequenceBatch {
    fn numbers(&self) -> &[usize] {
        &self.numbers
    }

    fn pair(&self, first: usize, second: usize, control: &Control) -> Result<f64> {
        Ok((self.raw(first, second, control)? * self.scales[first] * self.scales[second]).to_f64())
    }

    fn columns(self: Arc<Self>, range: Range<usize>, _: &Control) -> Result<Box<dyn Columns>> {
        let mut by_length: Vec<_> = range.clone().collect();
        by_length.sort_by_key(|&example| std::cmp::Reverse(self.ids(example).len()));
        let bundles = by_length.chunks(LANES).map(|examples| {
            let mut symbols = vec![[PADDING; LANES]; self.ids(examples[0]).len()];
            for (lane, &example) in examples.iter().enumerate() {
                for (cell, &id) in symbols.iter_mut().zip(self.ids(example)) {
                    cell[lane] = id.into();
                }
            }
            let examples = examples.to_vec();
            Bundle { examples, symbols }
        });
        Ok(Box::new(SubsequenceColumns {
            bundles: bundles.collect(),
            batch: self,
            range,
        }))
    }
}

/// Sequences side by side, the longest first.
struct Bundle {
    examples: Vec<usize>,
    symbols: Vec<[f64; LANES]>,
}

struct SubsequenceColumns {
    batch: Arc<SubsequenceBatch>,
    range: Range<usize>,
    /// The longest first.
    bundles: Vec<Bundle>,
}

impl Columns for SubsequenceColumns {
    fn width(&self) -> usize {
        self.range.len()
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let (queries, batch): (&SubsequenceBatch, _) = (same_kind(queries)?, &*self.batch);
        let mut prefixes = Vec::new();
        for (&query, row) in which.iter().zip(rows) {
            let names = queries
                .ids(query)
                .iter()
                .map(|&id| queries.sequences.symbols.slice(id as usize));
            let ids = names.map(|name| batch.sequences.symbols.get(name));
            let symbols: Vec<_> = ids.map(|id| id.map_or(UNKNOWN, f64::from)).collect();
            let own_scale = queries.scales[query];
            for bundle in &self.bundles {
                control.check()?;
                let numbers = (queries.numbers[query], batch.numbers[bundle.examples[0]]);
                batch
                    .rule
                    .check((symbols.len(), bundle.symbols.len()), numbers)?;
                let values = simd::dispatch(
                    #[inline(always)]
                    || {
                        batch.rule.values::<f64, LANES>(
                            &symbols,
                            &bundle.symbols,
                            &mut prefixes,
                            control,
                        )
                    },
                )?;
                for (&other, value) in bundle.examples.iter().zip(values) {
                    let scale = batch.scales[other];
                    let raw =
                        match value.is_finite() && scale.is_moderate() && own_scale.is_moderate() {
                            true => value.into(),
                            false => batch.rule.value(&symbols, batch.ids(other), control)?,
                        };
                    row[other - self.range.start] = (raw * scale * own_scale).to_f64();
                }
            }
        }
        Ok(())
    }
}
