//! Sums, products and powers.

use std::ops::Range;
use std::sync::Arc;

use crate::kernel::vector::Vectors;
use crate::kernel::{Batch, Coefficients, Columns, RowBuffer, expansion, same_kind};
use crate::number::Number;
use crate::{Control, Result, simd};

#[derive(Clone, Copy)]
pub enum Operation {
    /// Where two batches differ in their number of parts, the missing ones count as 0.
    Sum,
    /// The product of the parts, to this power.
    Product(usize),
}

pub struct Joined {
    pub operation: Operation,
    pub parts: Vec<Arc<dyn Batch>>,
    pub numbers: Vec<usize>,
}

impl Batch for Joined {
    fn numbers(&self) -> &[usize] {
        &self.numbers
    }

    fn calls_back(&self) -> bool {
        self.parts.iter().any(|part| part.calls_back())
    }

    fn linear_vectors(&self, control: &Control) -> Result<Option<Arc<Vectors>>> {
        if let Operation::Product(_) = self.operation {
            return Ok(None);
        }
        let parts = self.parts.iter().map(|part| part.linear_vectors(control));
        let parts: Option<Vec<_>> = parts.collect::<Result<_>>()?;
        Ok(parts.map(|parts| Arc::new(Vectors::side_by_side(self.count(), &parts))))
    }

    fn pair(&self, first: usize, second: usize, control: &Control) -> Result<f64> {
        let mut values = self
            .parts
            .iter()
            .map(|part| part.value(first, second, control));
        match self.operation {
            Operation::Sum => values.try_fold(0.0, |sum, value| Ok(sum + value?)),
            Operation::Product(power) => Ok(values.product::<Result<f64>>()?.power(power)),
        }
    }

    fn columns(
        self: Arc<Self>,
        range: Range<usize>,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        let parts = self
            .parts
            .iter()
            .map(|part| part.values(range.clone(), control));
        Ok(Box::new(JoinedColumns {
            operation: self.operation,
            parts: parts.collect::<Result<_>>()?,
            width: range.len(),
        }))
    }

    fn fold(
        self: Arc<Self>,
        coefficients: Coefficients,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        if let Operation::Product(_) = self.operation {
            return expansion::from_rows(self, coefficients, control);
        }
        let parts = self
            .parts
            .iter()
            .map(|part| Arc::clone(part).fold(coefficients.clone(), control));
        Ok(Box::new(JoinedColumns {
            operation: Operation::Sum,
            parts: parts.collect::<Result<_>>()?,
            width: coefficients.outputs,
        }))
    }
}

struct JoinedColumns {
    operation: Operation,
    parts: Vec<Box<dyn Columns>>,
    width: usize,
}

impl Columns for JoinedColumns {
    fn width(&self) -> usize {
        self.width
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let queries: &Joined = same_kind(queries)?;
        let mut parts = self.parts.iter().zip(&queries.parts);
        match parts.next() {
            Some((columns, queries)) => columns.fill(&**queries, which, rows, control)?,
            None => rows.iter_mut().for_each(|row| row.fill(0.0)),
        }
        for (columns, queries) in parts {
            let part = RowBuffer::filled_by(&**columns, &**queries, which, control)?;
            for (row, values) in rows.iter_mut().zip(part.rows()) {
                match self.operation {
                    Operation::Sum => simd::add_scaled(row, 1.0, values),
                    Operation::Product(_) => simd::multiply(row, 1.0, values),
                }
            }
        }
        if let Operation::Product(power) = self.operation {
            rows.iter_mut().for_each(|row| simd::raise(row, power));
        }
        Ok(())
    }
}
