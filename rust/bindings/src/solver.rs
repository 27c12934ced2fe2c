//! The solver, over a kernel matrix that all the problems of one fit share.

use std::sync::Arc;

use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use treekernels_core::solver::{
    self as core, JointProblem, Linear, Precomputed, Problem, RowCache, Slack, Stopping,
};
use treekernels_core::tagging::Quadratic;
use treekernels_core::{Control, Result, kernel};

use crate::Array;
use crate::kernel::Batch;
use crate::run::Run;

enum Source {
    Cached(RowCache),
    Linear(Arc<kernel::vector::Vectors>),
    Quadratic(Quadratic),
    Precomputed(Py<PyArray2<f64>>),
    Dense(DenseMatrix),
    Sparse(SparseMatrix),
}

/// CSR, with rising columns in each row.
struct SparseMatrix {
    starts: Vec<usize>,
    columns: Py<PyArray1<u32>>,
    values: Py<PyArray1<f64>>,
    width: usize,
}

#[derive(FromPyObject)]
enum DenseMatrix {
    Double(Py<PyArray2<f64>>),
    Single(Py<PyArray2<f32>>),
}

#[pyclass(module = "treekernels._core")]
pub struct Gram(Source);

#[pymethods]
impl Gram {
    #[staticmethod]
    fn cached(py: Python, batch: &Batch, budget: usize, run: &Run) -> PyResult<Self> {
        run.detach(py, |control| {
            Ok(Self(match batch.0.linear_vectors(control)? {
                Some(vectors) => Source::Linear(vectors),
                None => Source::Cached(RowCache::new(Arc::clone(&batch.0), budget, control)?),
            }))
        })
    }

    #[staticmethod]
    fn precomputed(matrix: Bound<PyArray2<f64>>) -> PyResult<Self> {
        if matrix.shape()[0] != matrix.shape()[1] || !matrix.is_c_contiguous() {
            return Err(PyValueError::new_err("expected a square C-ordered array"));
        }
        Ok(Self(Source::Precomputed(matrix.unbind())))
    }

    /// The linear kernel on the rows of a C-ordered matrix, which is not copied.
    #[staticmethod]
    fn dense(matrix: DenseMatrix) -> Self {
        Self(Source::Dense(matrix))
    }

    /// The same for a CSR matrix in canonical form.
    #[staticmethod]
    fn sparse(
        starts: Vec<usize>,
        columns: Py<PyArray1<u32>>,
        values: Py<PyArray1<f64>>,
        width: usize,
    ) -> Self {
        Self(Source::Sparse(SparseMatrix {
            starts,
            columns,
            values,
            width,
        }))
    }

    /// The kernel `(x·z + 1)²` on binary features, given by token and template.
    #[staticmethod]
    fn quadratic(
        py: Python,
        features: PyReadonlyArray1<u32>,
        width: usize,
        run: &Run,
    ) -> PyResult<Self> {
        let features = features.as_slice()?;
        Ok(Self(Source::Quadratic(run.detach(py, |control| {
            Quadratic::new(features, width, control)
        })?)))
    }

    /// For each problem: coefficients, intercept, outputs, iterations, and whether it converged.
    fn solve<'py>(
        &mut self,
        py: Python<'py>,
        duals: Vec<(Dual, (f64, u64))>,
        run: &Run,
    ) -> PyResult<Vec<Solved<'py>>> {
        let each = duals.iter();
        let problems = each.map(|(dual, stopping)| Ok((dual.to_core()?, to_stopping(*stopping))));
        let problems = problems.collect::<PyResult<Vec<_>>>()?;
        let solutions = match &self.0 {
            Source::Quadratic(quadratic) => run.detach(py, |control| {
                control.map(problems.iter(), |(problem, stopping)| {
                    quadratic.solve(problem, *stopping, control)
                })
            }),
            _ => self.with_rows(py, run, |gram, control| {
                core::solve_all(gram, &problems, control)
            }),
        }?;
        let to_tuple = |solution: core::Solution| {
            let coefficients = solution.coefficients.into_pyarray(py);
            (
                coefficients,
                solution.intercept,
                solution.outputs.into_pyarray(py),
                solution.iterations,
                solution.converged,
            )
        };
        Ok(solutions.into_iter().map(to_tuple).collect())
    }

    /// Returns the coefficients by item and class, the scores, the iterations, and whether it converged.
    fn solve_joint<'py>(
        &mut self,
        py: Python<'py>,
        dual: JointDual,
        stopping: (f64, u64),
        run: &Run,
    ) -> PyResult<(Array<'py, f64>, Array<'py, f64>, u64, bool)> {
        let problem = JointProblem {
            classes: dual.classes.as_slice()?,
            class_count: dual.class_count,
            costs: dual.costs.as_slice()?,
            slack: if dual.shares_slack {
                Slack::Max
            } else {
                Slack::PerClass
            },
            offset: dual.offset,
            start: optional(&dual.start)?,
        };
        let stopping = to_stopping(stopping);
        let solution = match &self.0 {
            Source::Quadratic(quadratic) => run.detach(py, |control| {
                quadratic.solve_joint(&problem, stopping, control)
            }),
            _ => self.with_rows(py, run, |gram, control| {
                core::solve_joint(gram, &problem, stopping, control)
            }),
        }?;
        Ok((
            solution.coefficients.into_pyarray(py),
            solution.scores.into_pyarray(py),
            solution.iterations,
            solution.converged,
        ))
    }

    /// `Σ_k factors[k] · K[items[k], ·]`
    fn combine_rows<'py>(
        &mut self,
        py: Python<'py>,
        items: Vec<usize>,
        factors: Vec<f64>,
        run: &Run,
    ) -> PyResult<Array<'py, f64>> {
        let values = self.with_rows(py, run, |gram, control| {
            gram.combine_rows(&items, &factors, control)
        })?;
        Ok(values.into_pyarray(py))
    }
}

/// A problem on pairs has no intercept, since that would cancel.
#[derive(FromPyObject)]
struct Dual<'py> {
    items: PyReadonlyArray1<'py, usize>,
    rivals: Option<PyReadonlyArray1<'py, usize>>,
    target: PyReadonlyArray1<'py, f64>,
    lower: PyReadonlyArray1<'py, f64>,
    upper: PyReadonlyArray1<'py, f64>,
    ridge: PyReadonlyArray1<'py, f64>,
    total: f64,
    watched: PyReadonlyArray1<'py, usize>,
    start_outputs: Option<PyReadonlyArray1<'py, f64>>,
    start: Option<PyReadonlyArray1<'py, f64>>,
}

type Solved<'py> = (Array<'py, f64>, f64, Array<'py, f64>, u64, bool);

fn optional<'a, T: numpy::Element>(
    array: &'a Option<PyReadonlyArray1<T>>,
) -> PyResult<Option<&'a [T]>> {
    Ok(array.as_ref().map(|array| array.as_slice()).transpose()?)
}

impl Dual<'_> {
    fn to_core(&self) -> PyResult<Problem<'_>> {
        Ok(Problem {
            items: self.items.as_slice()?,
            rivals: optional(&self.rivals)?,
            target: self.target.as_slice()?,
            lower: self.lower.as_slice()?,
            upper: self.upper.as_slice()?,
            ridge: self.ridge.as_slice()?,
            has_intercept: self.rivals.is_none(),
            total: self.total,
            watched: self.watched.as_slice()?,
            start_outputs: optional(&self.start_outputs)?,
            start: optional(&self.start)?,
        })
    }
}

#[derive(FromPyObject)]
struct JointDual<'py> {
    classes: PyReadonlyArray1<'py, usize>,
    class_count: usize,
    costs: PyReadonlyArray1<'py, f64>,
    shares_slack: bool,
    offset: f64,
    start: Option<PyReadonlyArray1<'py, f64>>,
}

fn to_stopping((tolerance, max_iterations): (f64, u64)) -> Stopping {
    Stopping {
        tolerance,
        max_iterations,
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
            Source::Linear(vectors) => {
                run.detach(py, |control| work(&mut Linear::new(&**vectors), control))
            }
            Source::Quadratic(_) => Err(PyValueError::new_err("the quadratic kernel has no rows")),
            Source::Dense(DenseMatrix::Double(matrix)) => with_dense(matrix.bind(py), run, work),
            Source::Dense(DenseMatrix::Single(matrix)) => with_dense(matrix.bind(py), run, work),
            Source::Sparse(matrix) => {
                let columns = matrix.columns.bind(py).try_readonly()?;
                let values = matrix.values.bind(py).try_readonly()?;
                let rows = core::Csr {
                    starts: &matrix.starts,
                    columns: columns.as_slice()?,
                    values: values.as_slice()?,
                    width: matrix.width,
                };
                run.detach(py, |control| work(&mut Linear::new(&rows), control))
            }
            Source::Precomputed(matrix) => {
                let matrix = matrix.bind(py).try_readonly()?;
                let mut gram = Precomputed::new(matrix.as_slice()?, matrix.shape()[0]);
                run.detach(py, |control| work(&mut gram, control))
            }
        }
    }
}

fn with_dense<V: numpy::Element + Copy + Into<f64>, T: Send>(
    matrix: &Bound<PyArray2<V>>,
    run: &Run,
    work: impl FnOnce(&mut dyn core::Gram, &Control) -> Result<T> + Send,
) -> PyResult<T> {
    let matrix = matrix.try_readonly()?;
    let rows = core::Dense {
        values: matrix.as_slice()?,
        width: matrix.shape()[1],
    };
    run.detach(matrix.py(), |control| {
        work(&mut Linear::new(&rows), control)
    })
}
