//! Taking a tree kernel's values apart.

use std::sync::Arc;

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use treekernels_core::kernel::fragments::{self as core, Sign, Wanted};

use crate::Array;
use crate::kernel::Batch;
use crate::run::Run;
use crate::tree::Tree;

#[pyclass(frozen, module = "treekernels._core")]
pub struct Fragments(Box<dyn core::Fragments>);

#[pymethods]
impl Fragments {
    #[new]
    fn new(py: Python, support: &Batch, run: &Run) -> PyResult<Self> {
        let fragments = run.detach(py, |control| Arc::clone(&support.0).fragments(control))?;
        fragments
            .map(Self)
            .ok_or_else(|| PyValueError::new_err("this is no tree kernel"))
    }

    fn node_scores<'py>(
        &self,
        py: Python<'py>,
        query: &Batch,
        coefficients: PyReadonlyArray1<f64>,
        run: &Run,
    ) -> PyResult<Array<'py, f64>> {
        let coefficients = coefficients.as_slice()?;
        let scores = run.detach(py, |control| {
            self.0.node_scores(&*query.0, coefficients, control)
        })?;
        Ok(scores.into_pyarray(py))
    }

    /// `wanted` is the count, the sign (0 for either) and the most steps to take. Also returns
    /// whether the search was complete.
    fn heaviest(
        &self,
        py: Python,
        query: Option<&Batch>,
        coefficients: PyReadonlyArray1<f64>,
        wanted: (usize, i8, usize),
        run: &Run,
    ) -> PyResult<(Vec<(Tree, f64)>, bool)> {
        let (count, sign, max_steps) = wanted;
        let sign = match sign {
            0 => Sign::Either,
            1.. => Sign::Positive,
            _ => Sign::Negative,
        };
        let (query, coefficients) = (query.map(|query| &*query.0), coefficients.as_slice()?);
        let found = run.detach(py, |control| {
            self.0.heaviest(
                query,
                coefficients,
                Wanted {
                    count,
                    sign,
                    max_steps,
                },
                control,
            )
        })?;
        let fragments = found
            .fragments
            .into_iter()
            .map(|(tree, weight)| (tree.into(), weight));
        Ok((fragments.collect(), found.is_complete))
    }
}
