//! The solver, over a kernel matrix that all the problems of one fit share.

use std::sync::Arc;

use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use treekernels_core::solver::{self as core, Linear, Precomputed, Problem, RowCache, Stopping};
use treekernels_core::{Control, Result, kernel};

use crate::kernel::Batch;
use crate::run::Run;

enum Source {
    Cached(RowCache),
    Linear(Arc<dyn kernel::Batch>),
    Precomputed(Py<PyArray2<f64>>),
}

#[pyclass(module = "treekernels._core")]
pub struct Gram(Source);

#[pymethods]
impl Gram {
    #[staticmethod]
    fn cached(py: Python, batch: &Batch, budget: usize, run: &Run) -> PyResult<Self> {
        if batch.0.linear_vectors().is_some() {
            return Ok(Self(Source::Linear(Arc::clone(&batch.0))));
        }
        let cache = run.detach(py, |control| {
            RowCache::new(Arc::clone(&batch.0), budget, control)
        })?;
        Ok(Self(Source::Cached(cache)))
    }

    #[staticmethod]
    fn precomputed(matrix: Bound<PyArray2<f64>>) -> PyResult<Self> {
        if matrix.shape()[0] != matrix.shape()[1] || !matrix.is_c_contiguous() {
            return Err(PyValueError::new_err("expected a square C-ordered array"));
        }
        Ok(Self(Source::Precomputed(matrix.unbind())))
    }

    /// `variables` are the targets, lower bounds, upper bounds and ridge terms.
    /// Returns the coefficients, the intercept, the iterations, and whether it converged.
    fn solve<'py>(
        &mut self,
        py: Python<'py>,
        items: PyReadonlyArray1<usize>,
        variables: [PyReadonlyArray1<f64>; 4],
        tolerance: f64,
        max_iterations: u64,
        run: &Run,
    ) -> PyResult<(Bound<'py, PyArray1<f64>>, f64, u64, bool)> {
        let [target, lower, upper, ridge] = &variables;
        let problem = Problem {
            items: items.as_slice()?,
            target: target.as_slice()?,
            lower: lower.as_slice()?,
            upper: upper.as_slice()?,
            ridge: ridge.as_slice()?,
        };
        let stopping = Stopping {
            tolerance,
            max_iterations,
        };
        let solution = self.with_rows(py, run, |gram, control| {
            core::solve(gram, &problem, stopping, control)
        })?;
        Ok((
            solution.coefficients.into_pyarray(py),
            solution.intercept,
            solution.iterations,
            solution.converged,
        ))
    }
}

impl Gram {
    fn with_rows<T: Send>(
        &mut self,
        py: Python,
        run: &Run,
        work: impl FnOnce(&mut dyn core::Gram, &Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        match &mut self.0 {
            Source::Cached(cache) => run.detach(py, |control| work(cache, control)),
            Source::Linear(batch) => {
                let mut gram =
                    Linear::new(batch.linear_vectors().expect("checked when it was made"));
                run.detach(py, |control| work(&mut gram, control))
            }
            Source::Precomputed(matrix) => {
                let matrix = matrix.bind(py).try_readonly()?;
                let mut gram = Precomputed {
                    values: matrix.as_slice()?,
                    count: matrix.shape()[0],
                };
                run.detach(py, |control| work(&mut gram, control))
            }
        }
    }
}
