//! What a kernel computes once it is bound to examples.

use std::sync::Arc;

use numpy::{
    IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use treekernels_core::kernel::{self as core, Coefficients};

use crate::Array;
use crate::run::Run;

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

impl<B: core::Batch> From<B> for Batch {
    fn from(batch: B) -> Self {
        Self(Arc::new(batch))
    }
}

#[pymethods]
impl Batch {
    fn __len__(&self) -> usize {
        self.0.count()
    }

    fn pair(&self, py: Python, first: usize, second: usize, run: &Run) -> PyResult<f64> {
        run.detach(py, |control| core::pair(&*self.0, first, second, control))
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
        let columns = run.detach(py, |control| self.0.values(all, control))?;
        Ok(Columns(columns))
    }

    fn neighbours(&self, py: Python, run: &Run) -> PyResult<Neighbours> {
        let batch = Arc::clone(&self.0);
        let neighbours = run.detach(py, |control| core::Neighbours::new(batch, control))?;
        Ok(Neighbours(neighbours))
    }

    fn fold(&self, py: Python, coefficients: Weights, run: &Run) -> PyResult<Columns> {
        let coefficients = coefficients.to_core(self.0.count())?;
        let scorer = run.detach(py, |control| {
            core::scorer(Arc::clone(&self.0), coefficients, control)
        })?;
        Ok(Columns(scorer))
    }
}

/// A matrix with a row per output and a column per example.
#[derive(FromPyObject)]
pub enum Weights<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    /// SciPy's CSC format.
    Sparse {
        shape: (usize, usize),
        indptr: Vec<usize>,
        indices: Vec<usize>,
        data: PyReadonlyArray1<'py, f64>,
    },
}

impl Weights<'_> {
    pub fn to_core(&self, examples: usize) -> PyResult<Coefficients> {
        Ok(match self {
            Self::Dense(matrix) if matrix.shape()[1] == examples => {
                let matrix = matrix.as_array();
                let columns = matrix.columns().into_iter();
                Coefficients::new(
                    matrix.nrows(),
                    columns.map(|column| column.into_iter().copied().enumerate()),
                )
            }
            Self::Sparse {
                shape,
                indptr,
                indices,
                data,
            } if shape.1 == examples => {
                let data = data.as_slice()?;
                let column = |span: &[usize]| (span[0]..span[1]).map(|at| (indices[at], data[at]));
                Coefficients::new(shape.0, indptr.windows(2).map(column))
            }
            _ => return Err(PyValueError::new_err("expected a coefficient per example")),
        })
    }
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct Neighbours(core::Neighbours);

#[pymethods]
impl Neighbours {
    /// Each query's hits end to end: their counts, columns and values.
    fn nearest<'py>(
        &self,
        queries: &Batch,
        most: usize,
        floors: PyReadonlyArray1<'py, f64>,
        widths: Vec<usize>,
        owners: Option<(PyReadonlyArray1<usize>, PyReadonlyArray1<usize>)>,
        run: &Run,
    ) -> PyResult<(Array<'py, i64>, Array<'py, i64>, Array<'py, f64>)> {
        let (py, count) = (floors.py(), queries.0.count());
        let owners = match &owners {
            Some((of_queries, of_columns)) => {
                Some((of_queries.as_slice()?, of_columns.as_slice()?))
            }
            None => None,
        };
        let selection = core::Selection {
            most,
            floors: floors.as_slice()?,
            widths: &widths,
            owners,
        };
        if (floors.len(), widths.len()) != (count, count)
            || owners.is_some_and(|(a, b)| (a.len(), b.len()) != (count, self.0.count()))
            || most == 0
        {
            return Err(PyValueError::new_err(
                "the selection does not fit the queries",
            ));
        }
        let hits = run.detach(py, |control| {
            self.0.nearest(&*queries.0, &selection, control)
        })?;
        let counts = Vec::from_iter(hits.iter().map(|row| row.len() as i64));
        let (columns, values): (Vec<_>, Vec<_>) = hits
            .into_iter()
            .flatten()
            .map(|(column, value)| (column as i64, value))
            .unzip();
        Ok((
            counts.into_pyarray(py),
            columns.into_pyarray(py),
            values.into_pyarray(py),
        ))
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
