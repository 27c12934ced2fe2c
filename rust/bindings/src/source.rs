//! Programs: tree-sitter's nodes go in, and normalised trees come out.

use std::collections::BTreeSet;
use std::ops::Range;

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::intern;
use pyo3::prelude::*;
use treekernels_core::source::{self as core, Language, Match, Parsed, Unit};
use treekernels_core::{Error, Result};

use crate::Array;
use crate::errors::to_python;
use crate::tree::Tree;

/// A `tree_sitter.Node`.
#[derive(Clone, FromPyObject)]
struct Node<'py>(Bound<'py, PyAny>);

fn extracted<'py, T: FromPyObjectOwned<'py>>(value: PyResult<Bound<'py, PyAny>>) -> Result<T> {
    let value = value.and_then(|value| value.extract().map_err(Into::into));
    value.map_err(|error| Error::External(Box::new(error)))
}

macro_rules! attribute {
    ($node:expr, $name:literal) => {
        extracted($node.0.getattr(intern!($node.0.py(), $name)))
    };
}

impl Parsed for Node<'_> {
    fn kind_id(&self) -> Result<usize> {
        attribute!(self, "kind_id")
    }

    fn byte_range(&self) -> Result<Range<usize>> {
        Ok(attribute!(self, "start_byte")?..attribute!(self, "end_byte")?)
    }

    fn is_extra(&self) -> Result<bool> {
        attribute!(self, "is_extra")
    }

    fn parent(&self) -> Result<Option<Self>> {
        attribute!(self, "parent")
    }

    fn children(&self) -> Result<Vec<Self>> {
        attribute!(self, "children")
    }

    fn named_children(&self) -> Result<Vec<Self>> {
        attribute!(self, "named_children")
    }

    fn child_by_field_name(&self, field: &str) -> Result<Option<Self>> {
        extracted(
            self.0
                .call_method1(intern!(self.0.py(), "child_by_field_name"), (field,)),
        )
    }

    fn children_by_field_name(&self, field: &str) -> Result<Vec<Self>> {
        extracted(
            self.0
                .call_method1(intern!(self.0.py(), "children_by_field_name"), (field,)),
        )
    }
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct Grammar(core::Grammar);

#[pymethods]
impl Grammar {
    #[new]
    fn new(language: &Bound<PyAny>, kinds: Vec<(String, bool)>) -> PyResult<Self> {
        let language = Language {
            ignored: language.getattr("ignored")?.extract()?,
            functions: language.getattr("functions")?.extract()?,
            definitions: language.getattr("definitions")?.extract()?,
            calls: language.getattr("calls")?.extract()?,
            constants: language.getattr("constants")?.extract()?,
            synonyms: language.getattr("synonyms")?.extract()?,
            confuses_types: language.getattr("confuses_types")?.extract()?,
            formats_strings: language.getattr("formats_strings")?.extract()?,
        };
        Ok(Self(core::Grammar::new(language, kinds)))
    }
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct Syntax(core::Syntax);

#[pymethods]
impl Syntax {
    /// It takes the parser's tree and not its root, which would keep every node that it has shown.
    #[new]
    fn new(parsed: &Bound<PyAny>, code: &[u8], grammar: &Grammar) -> PyResult<Self> {
        let root = Node(parsed.getattr("root_node")?);
        core::Syntax::read(root, code, &grammar.0)
            .map(Self)
            .map_err(to_python)
    }

    fn __len__(&self) -> usize {
        self.0.node_count()
    }

    fn spans_in(&self, text: &str) -> Vec<(usize, usize)> {
        self.0.spans_in(text)
    }

    /// Each function's name, the names that are hidden in it, and its nodes.
    fn functions(&self, py: Python) -> Vec<(String, String, Nodes)> {
        let functions = py.detach(|| Unit::of_functions(&self.0)).into_iter();
        functions
            .map(|(name, unit)| (name, unit.own_names, Nodes(unit.nodes)))
            .collect()
    }
}

/// The names that are hidden in the files, and their nodes.
#[pyfunction]
pub fn join_files(py: Python, files: Vec<(Py<Syntax>, u32)>) -> PyResult<(String, Nodes)> {
    let files = Vec::from_iter(
        files
            .iter()
            .map(|(syntax, shift)| (&syntax.get().0, *shift)),
    );
    let unit = py.detach(|| Unit::of_files(&files)).map_err(to_python)?;
    Ok((unit.own_names, Nodes(unit.nodes)))
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct Nodes(core::Nodes);

#[pymethods]
impl Nodes {
    #[new]
    fn new(labels: &[u8], table: &[u8]) -> PyResult<Self> {
        core::Nodes::unpack(labels, table)
            .map(Self)
            .map_err(to_python)
    }

    fn __len__(&self) -> usize {
        self.0.node_count()
    }

    fn packed(&self) -> (Vec<u8>, Vec<u8>) {
        self.0.packed()
    }

    fn labels(&self) -> &[String] {
        self.0.labels()
    }

    fn lines(&self) -> (u32, u32) {
        self.0.lines()
    }

    fn hiding(&self, names: BTreeSet<String>) -> Self {
        Self(self.0.hiding(&names))
    }

    fn tree(&self) -> PyResult<Tree> {
        self.0.tree().map(Tree::from).map_err(to_python)
    }

    fn contexts<'py>(&self, py: Python<'py>) -> (Array<'py, u64>, Array<'py, usize>) {
        let (hashes, owners) = py.detach(|| self.0.contexts());
        (hashes.into_pyarray(py), owners.into_pyarray(py))
    }

    fn matches(
        &self,
        other: &Self,
        shares: PyReadonlyArray1<f64>,
        other_shares: PyReadonlyArray1<f64>,
    ) -> PyResult<Vec<Match>> {
        let (ours, theirs) = (shares.as_slice()?, other_shares.as_slice()?);
        let matches = shares
            .py()
            .detach(|| self.0.matches(&other.0, ours, theirs));
        matches.map_err(to_python)
    }
}
