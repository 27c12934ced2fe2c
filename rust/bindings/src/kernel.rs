//! Kernels bound to examples, and what they compute. Python checks the parameters.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;
use treekernels_core::kernel::tree::{PartialRule, Rule, TreeBatch};
use treekernels_core::kernel::{self as core, Coefficients};

use crate::run::Run;

#[pyclass(frozen, module = "treekernels._core")]
pub struct TreeRule(Rule);

#[pymethods]
impl TreeRule {
    #[staticmethod]
    fn subtree(lam: f64) -> Self {
        Self(Rule::Subtree { lam })
    }

    #[staticmethod]
    fn subset(lam: f64, leaves: bool) -> Self {
        Self(Rule::Subset { lam, leaves })
    }

    #[staticmethod]
    fn partial(lam: f64, mu: f64, leaf_weight: f64, max_length: Option<usize>) -> Self {
        Self(Rule::Partial(PartialRule {
            lam,
            mu,
            leaf_weight,
            max_length,
        }))
    }
}

/// Checks that `out` is a row-major matrix of this shape: `as_slice` takes column-major ones too.
fn row_major<'a>(
    out: &'a mut PyReadwriteArray2<f64>,
    shape: [usize; 2],
) -> PyResult<&'a mut [f64]> {
    if out.shape() != shape || !out.is_c_contiguous() {
        let message = format!("expected a C-ordered array of shape {shape:?}");
        return Err(PyValueError::new_err(message));
    }
    Ok(out.as_slice_mut()?)
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct Batch(pub Arc<dyn core::Batch>);

#[pymethods]
impl Batch {
    #[staticmethod]
    fn trees(
        py: Python,
        rule: &TreeRule,
        normalize: bool,
        trees: &Bound<PyList>,
        numbers: Vec<usize>,
        run: &Run,
    ) -> PyResult<Self> {
        let trees = crate::tree::unwrap_all(trees)?;
        let batch = run.detach(py, |control| {
            TreeBatch::new(rule.0.clone(), normalize, trees, numbers, control)
        })?;
        Ok(Self(Arc::new(batch)))
    }

    fn __len__(&self) -> usize {
        self.0.count()
    }

    fn pair(&self, py: Python, first: usize, second: usize, run: &Run) -> PyResult<f64> {
        run.detach(py, |control| self.0.pair(first, second, control))
    }

    fn diagonal<'py>(&self, py: Python<'py>, run: &Run) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let values = run.detach(py, |control| core::diagonal(&*self.0, control))?;
        Ok(values.into_pyarray(py))
    }

    fn fill_symmetric(
        &self,
        py: Python,
        mut out: PyReadwriteArray2<f64>,
        run: &Run,
    ) -> PyResult<()> {
        let matrix = row_major(&mut out, [self.0.count(); 2])?;
        run.detach(py, |control| {
            core::fill_symmetric_matrix(&self.0, matrix, control)
        })
    }

    fn columns(&self, py: Python, run: &Run) -> PyResult<Columns> {
        let all = 0..self.0.count();
        let columns = run.detach(py, |control| Arc::clone(&self.0).columns(all, control))?;
        Ok(Columns(columns))
    }

    /// `coefficients` has a row per output and a column per example.
    fn fold(
        &self,
        py: Python,
        coefficients: PyReadonlyArray2<f64>,
        run: &Run,
    ) -> PyResult<Columns> {
        let dense = coefficients.as_array();
        if dense.ncols() != self.0.count() {
            return Err(PyValueError::new_err("expected a coefficient per example"));
        }
        let scorer = run.detach(py, |control| {
            let at = |output, example| dense[(output, example)];
            let coefficients = Coefficients::new(dense.nrows(), dense.ncols(), at);
            Arc::clone(&self.0).fold(coefficients, control)
        })?;
        Ok(Columns(scorer))
    }
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct Columns(Box<dyn core::Columns>);

#[pymethods]
impl Columns {
    fn fill(
        &self,
        py: Python,
        queries: &Batch,
        mut out: PyReadwriteArray2<f64>,
        run: &Run,
    ) -> PyResult<()> {
        let matrix = row_major(&mut out, [queries.0.count(), self.0.width()])?;
        run.detach(py, |control| {
            core::fill_matrix(&*self.0, &*queries.0, matrix, control)
        })
    }
}
