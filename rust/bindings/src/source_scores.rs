//! What programs are compared by: their features, and the parts that they share.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use treekernels_core::source as core;

use crate::Array;
use crate::errors::to_python;
use crate::run::Run;
use crate::source::Nodes;

/// Programs are unpacked so many at a time.
const PROGRAMS_AT_ONCE: usize = 512;

fn or_minus_one(column: Option<u32>) -> i64 {
    column.map_or(-1, i64::from)
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct FeatureTable(core::FeatureTable);

#[pymethods]
impl FeatureTable {
    /// A table of their features, and each one's columns as SciPy's `indices` and `indptr`.
    #[staticmethod]
    fn of<'py>(
        programs: &Bound<'py, PyAny>,
        run: &Run,
    ) -> PyResult<(Self, Array<'py, i32>, Array<'py, i64>)> {
        let (py, mut programs) = (programs.py(), programs.try_iter()?);
        let (mut table, mut columns, mut starts) = (core::FeatureTable::default(), vec![], vec![0]);
        loop {
            let some = programs.by_ref().take(PROGRAMS_AT_ONCE);
            let some: Vec<Py<Nodes>> = some
                .map(|program| Ok(program?.extract()?))
                .collect::<PyResult<_>>()?;
            if some.is_empty() {
                columns.shrink_to_fit();
                return Ok((
                    Self(table),
                    columns.into_pyarray(py),
                    starts.into_pyarray(py),
                ));
            }
            let some = Vec::from_iter(some.iter().map(|program| &program.get().0));
            for row in run.detach(py, |control| table.add(&some, control))? {
                columns.extend(row.into_iter().map(|column| column as i32));
                starts.push(columns.len() as i64);
            }
        }
    }

    fn kinds<'py>(&self, py: Python<'py>) -> Array<'py, u8> {
        self.0.kinds().to_vec().into_pyarray(py)
    }

    /// For each of the other table's columns, ours or −1.
    fn columns_of<'py>(&self, py: Python<'py>, other: &Self) -> Array<'py, i64> {
        let columns = self.0.columns_of(&other.0).into_iter().map(or_minus_one);
        Vec::from_iter(columns).into_pyarray(py)
    }

    /// The column and the node of each occurrence of a known feature.
    fn occurrences<'py>(
        &self,
        py: Python<'py>,
        program: &Nodes,
    ) -> PyResult<(Array<'py, i64>, Array<'py, i64>)> {
        let features = py.detach(|| program.0.features()).map_err(to_python)?;
        let known = |(feature, node)| Some((i64::from(self.0.column(feature)?), node as i64));
        let (columns, nodes): (Vec<_>, Vec<_>) = features.into_iter().filter_map(known).unzip();
        Ok((columns.into_pyarray(py), nodes.into_pyarray(py)))
    }
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct Parts(core::Parts);

#[pymethods]
impl Parts {
    #[new]
    fn new(programs: &Bound<PyAny>, votes: Vec<f64>) -> PyResult<Self> {
        let (py, mut windows) = (programs.py(), core::Windows::default());
        for program in programs.try_iter()? {
            windows.add(&program?.extract::<Py<Nodes>>()?.get().0);
        }
        let parts = py.detach(|| core::Parts::new(windows, &votes));
        parts.map(Self).map_err(to_python)
    }

    fn largest<'py>(
        &self,
        py: Python<'py>,
        firsts: PyReadonlyArray1<isize>,
        seconds: PyReadonlyArray1<isize>,
        run: &Run,
    ) -> PyResult<Array<'py, f64>> {
        let pairs = firsts.as_array().into_iter().zip(seconds.as_array());
        let pairs = Vec::from_iter(pairs.map(|(&a, &b)| (a as usize, b as usize)));
        let sizes = run.detach(py, |control| self.0.largest(&pairs, control))?;
        Ok(sizes.into_pyarray(py))
    }

    /// Their rows, end to end.
    fn pairs<'py>(
        &self,
        py: Python<'py>,
        least: f64,
        first: usize,
        run: &Run,
    ) -> PyResult<Array<'py, i64>> {
        let pairs = run.detach(py, |control| self.0.pairs(least, first, control))?;
        let rows = pairs.into_iter().flat_map(|(a, b)| [a as i64, b as i64]);
        Ok(Vec::from_iter(rows).into_pyarray(py))
    }
}
