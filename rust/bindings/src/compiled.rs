//! A model's table of fragments.

use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyList, PyString};
use treekernels_core::kernel::tree::compiled::{self, Definition, Join, Listing, Query, Support};
use treekernels_core::tree as core_tree;

use crate::Array;
use crate::bind::to_parameters;
use crate::errors::to_python;
use crate::kernel::Weights;
use crate::run::Run;
use crate::tree::{Tree, unwrap_all};

/// A rule's name and parameters.
type Rule<'py> = (PyBackedStr, Bound<'py, PyDict>);
/// Roots; joins, as three numbers each; each fragment's number of weights; their outputs and values.
type Arrays<Roots, Numbers, Floats> = (Roots, Numbers, Numbers, Numbers, Floats);

fn define((name, parameters): Rule) -> PyResult<Definition> {
    Definition::new(&name, to_parameters(&parameters)?).map_err(to_python)
}

enum Example {
    Brackets(PyBackedStr),
    Tree(core_tree::Tree),
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct CompiledTable(compiled::Table);

#[pymethods]
impl CompiledTable {
    #[new]
    fn new(
        py: Python,
        rule: Rule,
        outputs: usize,
        arrays: Arrays<Bound<PyList>, PyReadonlyArray1<u32>, PyReadonlyArray1<f64>>,
    ) -> PyResult<Self> {
        let (roots, joins, lengths, columns, values) = arrays;
        let joins = joins.as_slice()?.as_chunks().0.iter();
        let joins = joins.map(|&[prefix, position, child]| Join {
            prefix,
            position,
            child,
        });
        let weights = Vec::from_iter(columns.to_vec()?.into_iter().zip(values.to_vec()?));
        let (definition, roots) = (define(rule)?, unwrap_all(&roots)?);
        let listing = Listing::new(
            roots,
            joins.collect(),
            outputs,
            lengths.as_slice()?,
            &weights,
        );
        let listing = listing.map_err(to_python)?;
        let table = py.detach(|| compiled::Table::new(definition, listing));
        table.map(Self).map_err(to_python)
    }

    /// The arrays of a table, or None if mining them would pass `max_bytes`. The support is trees
    /// with their owners and factors, and the number of examples.
    #[staticmethod]
    #[allow(clippy::type_complexity)]
    fn mine<'py>(
        rule: Rule<'py>,
        support: (Bound<'py, PyList>, Vec<usize>, Vec<f64>, usize),
        coefficients: Weights,
        threshold: f64,
        max_bytes: usize,
        run: &Run,
    ) -> PyResult<Option<Arrays<Vec<Tree>, Array<'py, u32>, Array<'py, f64>>>> {
        let (trees, owners, factors, examples) = support;
        let (py, definition) = (trees.py(), define(rule)?);
        let support = Support {
            trees: &unwrap_all(&trees)?,
            owners: &owners,
            factors: &factors,
            coefficients: &coefficients.to_core(examples)?,
        };
        let listing = run.detach(py, |control| {
            compiled::mine(&definition, &support, threshold, max_bytes, control)
        })?;
        Ok(listing.map(|listing| {
            let rows = (0..listing.count()).map(|fragment| listing.weights_of(fragment));
            let lengths = Vec::from_iter(rows.clone().map(|row| row.len() as u32));
            let (columns, values): (Vec<u32>, Vec<f64>) = rows.flatten().copied().unzip();
            let joins = listing.joins.iter();
            let joins = joins.flat_map(|join| [join.prefix, join.position, join.child]);
            (
                listing.roots.iter().cloned().map(Tree::from).collect(),
                Vec::from_iter(joins).into_pyarray(py),
                lengths.into_pyarray(py),
                columns.into_pyarray(py),
                values.into_pyarray(py),
            )
        }))
    }

    /// A row for each tree or bracket string.
    fn scores<'py>(
        &self,
        examples: &Bound<'py, PyList>,
        run: &Run,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let py = examples.py();
        let examples = examples.iter().map(|example| {
            Ok(match example.cast_into::<PyString>() {
                Ok(text) => Example::Brackets(text.try_into()?),
                Err(other) => Example::Tree(other.into_inner().cast::<Tree>()?.get().flatten()),
            })
        });
        let examples = examples.collect::<PyResult<Vec<_>>>()?;
        let queries = Vec::from_iter(examples.iter().map(|example| match example {
            Example::Brackets(text) => Query::Brackets(text),
            Example::Tree(tree) => Query::Tree(tree),
        }));
        let scores = run.detach(py, |control| self.0.scores(&queries, control))?;
        let shape = [queries.len(), self.0.listing().outputs];
        scores.into_pyarray(py).reshape(shape)
    }

    fn weights<'py>(&self, py: Python<'py>, mixture: Vec<f64>) -> PyResult<Array<'py, f64>> {
        let weights = self.0.mixed_weights(&mixture).map_err(to_python)?;
        Ok(weights.into_pyarray(py))
    }

    /// By node, and by fragment.
    fn shares<'py>(
        &self,
        py: Python<'py>,
        tree: &Tree,
        mixture: Vec<f64>,
        run: &Run,
    ) -> PyResult<[Array<'py, f64>; 2]> {
        let tree = tree.flatten();
        let shares = run.detach(py, |control| self.0.shares(&tree, &mixture, control))?;
        Ok(shares.map(|shares| shares.into_pyarray(py)))
    }

    fn spell(&self, fragment: usize) -> PyResult<Tree> {
        self.0.spell(fragment).map(Tree::from).map_err(to_python)
    }
}
