//! Window kernels on DNA and proteins. Python has checked the parameters, and numbered the symbols.

use std::any::Any;
use std::sync::Arc;

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use treekernels_core::kernel::window::{self as core, Definition, WindowBatch};

use crate::Array;
use crate::kernel::Batch;
use crate::run::Run;

#[pyclass(frozen, module = "treekernels._core")]
pub struct WindowRule(Arc<core::WindowRule>);

#[pymethods]
impl WindowRule {
    #[new]
    fn new(
        length: usize,
        alphabet: usize,
        by_mismatches: Vec<f64>,
        by_distance: Vec<f64>,
        both_strands: bool,
        normalize: bool,
    ) -> Self {
        Self(Arc::new(core::WindowRule::new(Definition {
            length,
            alphabet,
            by_mismatches,
            by_distance,
            both_strands,
            normalize,
        })))
    }

    fn bind(
        &self,
        py: Python,
        symbols: &[u8],
        lengths: Vec<usize>,
        numbers: Vec<usize>,
        run: &Run,
    ) -> PyResult<Batch> {
        run.detach(py, |control| {
            WindowBatch::new(Arc::clone(&self.0), symbols, &lengths, numbers, control)
                .map(Batch::from)
        })
    }

    fn bind_substitutions(
        &self,
        py: Python,
        original: Vec<u8>,
        changes: Vec<(usize, u8)>,
        numbers: Vec<usize>,
        run: &Run,
    ) -> PyResult<Batch> {
        let rule = Arc::clone(&self.0);
        run.detach(py, |control| {
            WindowBatch::of_substitutions(rule, original, changes, numbers, control)
                .map(Batch::from)
        })
    }
}

fn windows_of(batch: &Batch) -> PyResult<Arc<WindowBatch>> {
    let batch: Arc<dyn Any + Send + Sync> = batch.0.clone();
    batch
        .downcast()
        .map_err(|_| PyValueError::new_err("expected the batch of a window kernel"))
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct WindowModel(core::WindowModel);

#[pymethods]
impl WindowModel {
    #[new]
    fn new(
        batch: &Batch,
        coefficients: PyReadonlyArray1<f64>,
        is_kept: bool,
        run: &Run,
    ) -> PyResult<Self> {
        let (py, batch, coefficients) = (
            coefficients.py(),
            windows_of(batch)?,
            coefficients.to_vec()?,
        );
        run.detach(py, |control| {
            core::WindowModel::new(batch, coefficients, is_kept, control).map(Self)
        })
    }

    fn shares<'py>(
        &self,
        py: Python<'py>,
        query: &Batch,
        run: &Run,
    ) -> PyResult<(Array<'py, f64>, Array<'py, f64>)> {
        let query = windows_of(query)?;
        let (by_position, by_window) = run.detach(py, |control| self.0.shares(&query, control))?;
        Ok((by_position.into_pyarray(py), by_window.into_pyarray(py)))
    }

    fn hypothetical_shares<'py>(
        &self,
        py: Python<'py>,
        queries: &Batch,
        run: &Run,
    ) -> PyResult<Array<'py, f64>> {
        let queries = windows_of(queries)?;
        let shares = run.detach(py, |control| self.0.hypothetical_shares(&queries, control))?;
        Ok(shares.into_pyarray(py))
    }

    fn heaviest(
        &self,
        py: Python,
        most: usize,
        sign: f64,
        run: &Run,
    ) -> PyResult<Vec<(Vec<u8>, f64)>> {
        run.detach(py, |control| self.0.heaviest(most, sign, control))
    }
}
