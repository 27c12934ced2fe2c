//! Counting the small fragments of trees, and turning trees into vectors of them.

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyList, PyString};
use treekernels_core::tree::{self, Parser};
use treekernels_core::vectorizer::{self as core, Counts, Matrix, Weighting};
use treekernels_core::{Error, Result};

use crate::Array;
use crate::errors::to_python;
use crate::run::Run;
use crate::tree::Tree;

/// CSR's values, columns and row starts.
pub type Rows<'py> = (Array<'py, f64>, Array<'py, i32>, Array<'py, i64>);

pub fn to_rows(py: Python<'_>, matrix: Matrix) -> Rows<'_> {
    (
        matrix.values.into_pyarray(py),
        matrix.columns.into_pyarray(py),
        matrix.starts.into_pyarray(py),
    )
}

enum Example {
    Brackets(PyBackedStr),
    Tree(tree::Tree),
}

/// Trees and bracket strings, with the numbers that error messages call them by.
struct Examples(Vec<Example>, Vec<usize>);

impl Examples {
    fn new(examples: &Bound<PyList>, numbers: Vec<usize>) -> PyResult<Self> {
        let examples = examples.iter().map(|example| {
            Ok(match example.cast::<PyString>() {
                Ok(text) => Example::Brackets(text.clone().try_into()?),
                Err(_) => Example::Tree(example.cast::<Tree>()?.get().flatten()),
            })
        });
        Ok(Self(examples.collect::<PyResult<_>>()?, numbers))
    }

    fn tree(&self, index: usize, parser: &mut Parser) -> Result<tree::Tree> {
        match &self.0[index] {
            Example::Tree(tree) => Ok(tree.clone()),
            Example::Brackets(text) => parser
                .parse(text)
                .map_err(|error| Error::invalid(format!("example {}, {error}", self.1[index]))),
        }
    }
}

/// The arrays of [`Counts`].
#[derive(IntoPyObject)]
struct CountArrays<'py> {
    label_text: Array<'py, u8>,
    label_lengths: Array<'py, u32>,
    pieces: Array<'py, u32>,
    frequencies: Array<'py, u32>,
    tree_count: u64,
}

#[pyclass(module = "treekernels._core")]
pub struct FragmentCounter(Option<core::Counter>);

fn finished() -> PyErr {
    PyValueError::new_err("the counter has finished")
}

#[pymethods]
impl FragmentCounter {
    #[new]
    fn new(depth: usize, binary: bool, idf: f64, keeps_rows: bool) -> Self {
        let weighting = Weighting { binary, idf };
        Self(Some(core::Counter::new(depth, weighting, keeps_rows)))
    }

    fn add(&mut self, examples: &Bound<PyList>, numbers: Vec<usize>, run: &Run) -> PyResult<()> {
        let (py, examples) = (examples.py(), Examples::new(examples, numbers)?);
        let counter = self.0.as_mut().ok_or_else(finished)?;
        let source = |index, parser: &mut Parser| examples.tree(index, parser);
        run.detach(py, |control| {
            counter.add(examples.0.len(), &source, control)
        })
    }

    fn finish<'py>(
        &mut self,
        py: Python<'py>,
        min_count: u64,
        run: &Run,
    ) -> PyResult<(CountArrays<'py>, Rows<'py>)> {
        let counter = self.0.take().ok_or_else(finished)?;
        let (counts, matrix) = run.detach(py, |control| counter.finish(min_count, control))?;
        let arrays = CountArrays {
            label_text: counts.label_text.into_pyarray(py),
            label_lengths: counts.label_lengths.into_pyarray(py),
            pieces: counts.pieces.into_pyarray(py),
            frequencies: counts.frequencies.into_pyarray(py),
            tree_count: counts.tree_count,
        };
        Ok((arrays, to_rows(py, matrix)))
    }
}

/// Python's `Vocabulary`, which has checked the settings.
#[derive(FromPyObject)]
struct Stored<'py> {
    label_text: PyReadonlyArray1<'py, u8>,
    label_lengths: PyReadonlyArray1<'py, u32>,
    pieces: PyReadonlyArray1<'py, u32>,
    frequencies: PyReadonlyArray1<'py, u32>,
    tree_count: u64,
    depth: usize,
    binary: bool,
    idf: f64,
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct FragmentTable(core::Vocabulary);

#[pymethods]
impl FragmentTable {
    #[new]
    fn new(py: Python, stored: Stored) -> PyResult<Self> {
        let counts = Counts {
            label_text: stored.label_text.to_vec()?,
            label_lengths: stored.label_lengths.to_vec()?,
            pieces: stored.pieces.to_vec()?,
            frequencies: stored.frequencies.to_vec()?,
            tree_count: stored.tree_count,
        };
        let (depth, binary, idf) = (stored.depth, stored.binary, stored.idf);
        py.detach(|| core::Vocabulary::new(&counts, depth, Weighting { binary, idf }))
            .map(Self)
            .map_err(to_python)
    }

    fn __len__(&self) -> usize {
        self.0.width()
    }

    fn transform<'py>(
        &self,
        examples: &Bound<'py, PyList>,
        numbers: Vec<usize>,
        run: &Run,
    ) -> PyResult<Rows<'py>> {
        let (py, examples) = (examples.py(), Examples::new(examples, numbers)?);
        let source = |index, parser: &mut Parser| examples.tree(index, parser);
        let matrix = run.detach(py, |control| {
            self.0.transform(examples.0.len(), &source, control)
        })?;
        Ok(to_rows(py, matrix))
    }

    /// The column of each occurrence of a known fragment, and the node at its top.
    fn occurrences<'py>(&self, py: Python<'py>, tree: &Tree) -> (Array<'py, u32>, Array<'py, u32>) {
        let (columns, roots) = py.detach(|| self.0.occurrences(&tree.flatten()));
        (columns.into_pyarray(py), roots.into_pyarray(py))
    }

    fn names(&self, py: Python, run: &Run) -> PyResult<Vec<String>> {
        run.detach(py, |control| {
            control.map_items(self.0.width(), |column| Ok(self.0.name(column)))
        })
    }

    fn tree(&self, column: usize) -> PyResult<Tree> {
        self.0.tree(column).map(Tree::from).map_err(to_python)
    }
}
