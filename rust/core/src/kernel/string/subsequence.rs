//! The subsequence kernel (Lodhi et al. 2002). For sequences s and t, in layers k = 1..L:
//!
//! ```text
//! S_k(i,j) = [s_i = t_j] · (w_k + P_{k−1}(i−1, j−1))    P_0 = 0    K = Σ S_L(i,j)
//! P_k(i,j) = Σ_{u≤i, v≤j} λ^((i−u)+(j−v)) · S_k(u,v)
//! ```
//!
//! A subsequence of length l enters at layer L − l + 1 with the weight `w = λ^(2l)`, and rises a
//! layer with each symbol. So all lengths end in the last layer, and only that one is summed.
//!
//! The recurrence is serial within a pair, so vector lanes hold different t of about one length.

use std::ops::Range;
use std::sync::Arc;

use super::Sequences;
use crate::control::Meter;
use crate::kernel::explicit::WrittenOut;
use crate::kernel::vector::Vectors;
use crate::kernel::{Batch, Coefficients, Columns, check_steps, expansion, same_kind};
use crate::number::{Number, Scaled};
use crate::{Control, Result, simd};

const LANES: usize = 4;

/// Symbols × layers. Longer sequences are compared pair by pair, as values that overflow are.
const MAX_SCRATCH: usize = 1 << 22;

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

    /// Whether `f64` holds the weights, and the values are worth computing in it.
    fn is_moderate(&self, query: &[f64]) -> bool {
        Scaled::from(self.lam)
            .power(self.max_length.min(query.len()))
            .is_moderate()
    }

    #[inline(always)]
    fn values<N: Number, const WIDTH: usize>(
        &self,
        query: &[f64],
        others: &[[f64; WIDTH]],
        prefixes: &mut Vec<[N; WIDTH]>,
        meter: &mut Meter,
    ) -> Result<[N; WIDTH]> {
        let (zero, lam) = (N::from(0.0), N::from(self.lam));
        let mut totals = [zero; WIDTH];
        let layers = self.max_length.min(query.len()).min(others.len());
        if layers < self.min_length {
            return Ok(totals);
        }
        let weight = |length| {
            if length >= self.min_length {
                lam.power(2 * length)
            } else {
                zero
            }
        };
        let weights: Vec<_> = (1..=layers).rev().map(weight).collect();
        let mut along = vec![[zero; WIDTH]; layers - 1];
        prefixes.clear();
        prefixes.resize(others.len() * (layers - 1), [zero; WIDTH]);
        for &symbol in query {
            let row = Row {
                symbol,
                others,
                lam,
                weights: &weights,
            };
            // With a constant number of layers, the running sums stay in registers.
            totals = match layers - 1 {
                1 => row.sweep(prefixes, &mut [[zero; WIDTH]; 1], totals),
                2 => row.sweep(prefixes, &mut [[zero; WIDTH]; 2], totals),
                3 => row.sweep(prefixes, &mut [[zero; WIDTH]; 3], totals),
                4 => row.sweep(prefixes, &mut [[zero; WIDTH]; 4], totals),
                5 => row.sweep(prefixes, &mut [[zero; WIDTH]; 5], totals),
                _ => {
                    along.fill([zero; WIDTH]);
                    row.sweep(prefixes, &mut along, totals)
                }
            };
            meter.spend(others.len() * layers)?;
        }
        Ok(totals)
    }

    /// One pair, in `f64` if that holds the result.
    fn value(&self, query: &[f64], other: &[u32], meter: &mut Meter) -> Result<Scaled> {
        let other = Vec::from_iter(other.iter().map(|&id| f64::from(id)));
        // The scratch space runs along the second, so make that the shorter.
        let (query, other) = if other.len() > query.len() {
            (&other[..], query)
        } else {
            (query, &other[..])
        };
        let other = other.as_chunks::<1>().0;
        if self.is_moderate(query) {
            let [value] = self.values::<f64, 1>(query, other, &mut Vec::new(), meter)?;
            if value.is_finite() {
                return Ok(value.into());
            }
        }
        Ok(self.values(query, other, &mut Vec::new(), meter)?[0])
    }
}

/// One symbol of the query against all symbols of the others.
struct Row<'a, N, const WIDTH: usize> {
    symbol: f64,
    others: &'a [[f64; WIDTH]],
    lam: N,
    weights: &'a [N],
}

impl<N: Number, const WIDTH: usize> Row<'_, N, WIDTH> {
    /// At j, `prefixes` holds P(i−1, j−1) of all layers but the last, and is moved on to row i.
    /// `along` starts at 0; it is S(i, ·) decayed up to j − 1.
    #[inline(always)]
    fn sweep(
        &self,
        prefixes: &mut [[N; WIDTH]],
        along: &mut [[N; WIDTH]],
        mut totals: [N; WIDTH],
    ) -> [N; WIDTH] {
        let (zero, lam, inner) = (N::from(0.0), self.lam, along.len());
        let weights = &self.weights[..=inner];
        for (j, other) in self.others.iter().enumerate() {
            let is_match = other.map(|other| other == self.symbol);
            let prefixes = &mut prefixes[j * inner..][..inner];
            let mut entering = [weights[0]; WIDTH];
            for layer in 0..inner {
                let (before, mut after) = (prefixes[layer], [zero; WIDTH]);
                for lane in 0..WIDTH {
                    let value = if is_match[lane] { entering[lane] } else { zero };
                    after[lane] = before[lane] * lam + along[layer][lane];
                    along[layer][lane] = along[layer][lane] * lam + value;
                    entering[lane] = weights[layer + 1] + before[lane];
                }
                prefixes[layer] = after;
            }
            for lane in 0..WIDTH {
                totals[lane] = totals[lane] + if is_match[lane] { entering[lane] } else { zero };
            }
        }
        totals
    }
}

pub struct SubsequenceBatch {
    pub(super) rule: SubsequenceRule,
    pub(super) sequences: Sequences,
    numbers: Vec<usize>,
    normalize: bool,
    /// `1/√K(s, s)` if the kernel is normalised, else 1.
    pub(super) scales: Vec<Scaled>,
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
            normalize,
        };
        if normalize {
            batch.scales = control.map_items(batch.count(), |example| {
                Ok(batch.raw(example, example, control)?.inverse_root())
            })?;
        }
        Ok(batch)
    }

    pub(super) fn ids(&self, example: usize) -> &[u32] {
        &self.sequences.ids[example]
    }

    fn raw(&self, first: usize, second: usize, control: &Control) -> Result<Scaled> {
        let (query, other) = (self.ids(first), self.ids(second));
        self.rule.check(
            (query.len(), other.len()),
            (self.numbers[first], self.numbers[second]),
        )?;
        let query: Vec<_> = query.iter().map(|&id| f64::from(id)).collect();
        self.rule.value(&query, other, &mut control.meter())
    }
}

impl Batch for SubsequenceBatch {
    fn numbers(&self) -> &[usize] {
        &self.numbers
    }

    fn min_panel_width(&self) -> usize {
        64
    }

    fn is_normalized(&self) -> bool {
        self.normalize
    }

    fn pair(&self, first: usize, second: usize, control: &Control) -> Result<f64> {
        if self.normalize && first == second {
            return Ok(f64::from(!self.scales[first].is_zero()));
        }
        Ok((self.raw(first, second, control)? * self.scales[first] * self.scales[second]).to_f64())
    }

    fn fold(
        self: Arc<Self>,
        coefficients: Coefficients,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        match self.explicit_columns(0..self.count(), Some(&coefficients), control)? {
            Some(scorer) => Ok(scorer),
            None => expansion::from_rows(self, coefficients, control),
        }
    }

    fn linear_vectors(&self, control: &Control) -> Result<Option<Arc<Vectors>>> {
        self.explicit_vectors(control)
    }

    fn columns(
        self: Arc<Self>,
        range: Range<usize>,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        if let Some(columns) = self.explicit_columns(range.clone(), None, control)? {
            return Ok(columns);
        }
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
        let (mut prefixes, meter) = (Vec::new(), &mut control.meter());
        for (&query, row) in which.iter().zip(rows) {
            let names = queries
                .ids(query)
                .iter()
                .map(|&id| queries.sequences.symbols.slice(id as usize));
            let ids = names.map(|name| batch.sequences.symbols.get(name));
            let symbols: Vec<_> = ids.map(|id| id.map_or(UNKNOWN, f64::from)).collect();
            let own_scale = queries.scales[query];
            let is_moderate = own_scale.is_moderate() && batch.rule.is_moderate(&symbols);
            for bundle in &self.bundles {
                let numbers = (queries.numbers[query], batch.numbers[bundle.examples[0]]);
                batch
                    .rule
                    .check((symbols.len(), bundle.symbols.len()), numbers)?;
                let layers = batch.rule.max_length.min(symbols.len());
                let values = simd::dispatch(
                    #[inline(always)]
                    || match bundle.symbols.len() * layers <= MAX_SCRATCH {
                        true => batch.rule.values::<f64, LANES>(
                            &symbols,
                            &bundle.symbols,
                            &mut prefixes,
                            meter,
                        ),
                        false => Ok([f64::NAN; LANES]),
                    },
                )?;
                for (&other, value) in bundle.examples.iter().zip(values) {
                    let scale = batch.scales[other];
                    let raw = match value.is_finite() && is_moderate && scale.is_moderate() {
                        true => value.into(),
                        false => batch.rule.value(&symbols, batch.ids(other), meter)?,
                    };
                    row[other - self.range.start] = (raw * scale * own_scale).to_f64();
                }
            }
        }
        Ok(())
    }
}
