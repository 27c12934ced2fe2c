//! A user's own kernel function, as a part of any expression.

use std::ops::Range;
use std::sync::Arc;

use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use treekernels_core::kernel::{self as core, same_kind};
use treekernels_core::{Control, Error, Result};

use crate::kernel::Batch;

/// `examples.evaluate(rows, others, columns)` gives a checked float64 matrix.
struct Callback {
    examples: Py<PyAny>,
    numbers: Vec<usize>,
}

#[pyfunction]
pub fn bind_callback(examples: Py<PyAny>, numbers: Vec<usize>) -> Batch {
    Callback { examples, numbers }.into()
}

impl core::Batch for Callback {
    fn numbers(&self) -> &[usize] {
        &self.numbers
    }

    fn calls_back(&self) -> bool {
        true
    }

    fn pair(&self, first: usize, second: usize, _: &Control) -> Result<f64> {
        let mut value = [0.0];
        self.evaluate(&[first], self, second..second + 1, &mut [&mut value])?;
        Ok(value[0])
    }

    fn columns(
        self: Arc<Self>,
        range: Range<usize>,
        _: &Control,
    ) -> Result<Box<dyn core::Columns>> {
        Ok(Box::new(CallbackColumns { batch: self, range }))
    }
}

impl Callback {
    fn evaluate(
        &self,
        which: &[usize],
        others: &Self,
        range: Range<usize>,
        rows: &mut [&mut [f64]],
    ) -> Result<()> {
        let filled = Python::attach(|py| {
            let arguments = (which, &others.examples, (range.start, range.end));
            let matrix = self.examples.bind(py).call_method1("evaluate", arguments)?;
            let matrix: PyReadonlyArray2<f64> = matrix.extract()?;
            for (row, values) in rows.iter_mut().zip(matrix.as_array().rows()) {
                row.iter_mut()
                    .zip(values)
                    .for_each(|(cell, &value)| *cell = value);
            }
            PyResult::Ok(())
        });
        filled.map_err(|error| Error::External(Box::new(error)))
    }
}

struct CallbackColumns {
    batch: Arc<Callback>,
    range: Range<usize>,
}

impl core::Columns for CallbackColumns {
    fn width(&self) -> usize {
        self.range.len()
    }

    fn fill(
        &self,
        queries: &dyn core::Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        _: &Control,
    ) -> Result<()> {
        same_kind::<Callback>(queries)?.evaluate(which, &self.batch, self.range.clone(), rows)
    }
}
