//! Examples that are weighted sums of members: `K(x, z) = Σ w_i · w_j · k(x_i, z_j)`.
//! That is a forest with weights of 1, and a preference pair with +1 and −1.

use std::ops::Range;
use std::sync::Arc;

use crate::kernel::matrix::rows_per_task;
use crate::kernel::{Batch, Coefficients, Columns, RowBuffer, same_kind};
use crate::lists::Lists;
use crate::{Control, Result, simd};

/// A sum that is this small a share of its terms' sizes is their rounding.
const CANCELLED: f64 = 1e-12;

pub struct Pooled {
    pub members: Arc<dyn Batch>,
    /// Example `i` owns the members `starts[i]..starts[i + 1]`.
    pub starts: Vec<usize>,
    /// By member.
    pub weights: Vec<f64>,
    pub numbers: Vec<usize>,
}

impl Pooled {
    fn members_of(&self, example: usize) -> Range<usize> {
        self.starts[example]..self.starts[example + 1]
    }
}

impl Batch for Pooled {
    fn numbers(&self) -> &[usize] {
        &self.numbers
    }

    fn calls_back(&self) -> bool {
        self.members.calls_back()
    }

    fn pair(&self, first: usize, second: usize, control: &Control) -> Result<f64> {
        let (mut sum, mut sizes) = (0.0, 0.0);
        for i in self.members_of(first) {
            control.check()?;
            for j in self.members_of(second) {
                let term = self.weights[i] * self.weights[j] * self.members.value(i, j, control)?;
                (sum, sizes) = (sum + term, sizes + term.abs());
            }
        }
        // Normalising would magnify what is left of the pair (a, a) to 1.
        Ok(if sum.abs() < CANCELLED * sizes {
            0.0
        } else {
            sum
        })
    }

    fn columns(
        self: Arc<Self>,
        range: Range<usize>,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        let members = self.starts[range.start]..self.starts[range.end];
        Ok(Box::new(PooledColumns {
            inner: self.members.values(members, control)?,
            owners: Some((self, range)),
        }))
    }

    fn fold(
        self: Arc<Self>,
        coefficients: Coefficients,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        let mut by_example = Lists::default();
        for example in 0..self.count() {
            for &weight in &self.weights[self.members_of(example)] {
                let entries = coefficients.by_example[example].iter();
                by_example
                    .push(entries.map(|&(output, coefficient)| (output, coefficient * weight)));
            }
        }
        let by_member = Coefficients {
            by_example,
            ..coefficients
        };
        Ok(Box::new(PooledColumns {
            inner: Arc::clone(&self.members).fold(by_member, control)?,
            owners: None,
        }))
    }
}

struct PooledColumns {
    inner: Box<dyn Columns>,
    /// The examples whose members the inner columns are; None if those are scores already.
    owners: Option<(Arc<Pooled>, Range<usize>)>,
}

impl PooledColumns {
    fn add(&self, row: &mut [f64], weight: f64, values: &[f64]) {
        let Some((batch, range)) = &self.owners else {
            return simd::add_scaled(row, weight, values);
        };
        let first = batch.starts[range.start];
        for (sum, example) in row.iter_mut().zip(range.clone()) {
            let terms = batch
                .members_of(example)
                .map(|j| batch.weights[j] * values[j - first]);
            *sum += weight * terms.sum::<f64>();
        }
    }
}

impl Columns for PooledColumns {
    fn width(&self) -> usize {
        self.owners
            .as_ref()
            .map_or(self.inner.width(), |(_, range)| range.len())
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let queries: &Pooled = same_kind(queries)?;
        rows.iter_mut().for_each(|row| row.fill(0.0));
        let owned = which
            .iter()
            .enumerate()
            .flat_map(|(row, &query)| queries.members_of(query).map(move |member| (row, member)));
        let (owners, members): (Vec<_>, Vec<_>) = owned.unzip();
        let step = rows_per_task(queries, control);
        for (owners, members) in owners.chunks(step).zip(members.chunks(step)) {
            let inner = RowBuffer::filled_by(&*self.inner, &*queries.members, members, control)?;
            for ((&row, &member), values) in owners.iter().zip(members).zip(inner.rows()) {
                self.add(rows[row], queries.weights[member], values);
            }
        }
        Ok(())
    }
}
