//! Combining kernels that are bound to the same examples.

use std::sync::Arc;

use pyo3::prelude::*;
use treekernels_core::kernel::combine::{Gaussian, Joined, Operation, Pooled, Rescaled};

use crate::kernel::Batch;
use crate::run::Run;

fn join(operation: Operation, parts: Vec<PyRef<Batch>>, numbers: Vec<usize>) -> Batch {
    let parts = parts.iter().map(|part| Arc::clone(&part.0)).collect();
    Batch::from(Joined {
        operation,
        parts,
        numbers,
    })
}

#[pyfunction]
pub fn add(parts: Vec<PyRef<Batch>>, numbers: Vec<usize>) -> Batch {
    join(Operation::Sum, parts, numbers)
}

#[pyfunction]
pub fn multiply(parts: Vec<PyRef<Batch>>, power: usize, numbers: Vec<usize>) -> Batch {
    join(Operation::Product(power), parts, numbers)
}

#[pyfunction]
pub fn scale(batch: &Batch, weight: f64) -> Batch {
    Rescaled::weighted(Arc::clone(&batch.0), weight).into()
}

#[pyfunction]
pub fn normalize(py: Python, batch: &Batch, run: &Run) -> PyResult<Batch> {
    run.detach(py, |control| {
        Rescaled::normalized(Arc::clone(&batch.0), control).map(Batch::from)
    })
}

#[pyfunction]
pub fn gaussian(py: Python, batch: &Batch, gamma: f64, run: &Run) -> PyResult<Batch> {
    run.detach(py, |control| {
        Gaussian::new(Arc::clone(&batch.0), gamma, control).map(Batch::from)
    })
}

#[pyfunction]
pub fn pool(members: &Batch, starts: Vec<usize>, weights: Vec<f64>, numbers: Vec<usize>) -> Batch {
    let members = Arc::clone(&members.0);
    Batch::from(Pooled {
        members,
        starts,
        weights,
        numbers,
    })
}
