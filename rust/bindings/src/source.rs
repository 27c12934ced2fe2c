//! Programs: their text goes in, and normalised trees come out.

use std::borrow::Cow;
use std::collections::BTreeSet;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use treekernels_core::source::{self as core, Language, Match, Unit};

use crate::errors::to_python;
use crate::tree::Tree;

#[pyfunction]
pub fn decoded<'a>(py: Python, data: &'a [u8]) -> Cow<'a, str> {
    py.detach(|| core::decoded(data))
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct Grammar(core::Grammar);

#[pymethods]
impl Grammar {
    /// `rules` is what a grammar's wheel gives to tree-sitter.
    #[new]
    fn new(rules: &Bound<PyCapsule>, language: &Bound<PyAny>) -> PyResult<Self> {
        let pointer = rules.pointer_checked(Some(c"tree_sitter.Language"))?;
        // SAFETY: By tree-sitter's convention, a capsule of this name points to a `TSLanguage`, and
        // only native code can make one. A wheel's is a constant in its extension module, which
        // CPython never unloads. So it outlives the capsule, and threads may share it.
        // `Grammar::new` checks its version before anything else is read.
        let rules = unsafe { tree_sitter::Language::from_raw(pointer.as_ptr().cast()) };
        let words = |name| language.getattr(name)?.extract::<String>();
        let flag = |name| language.getattr(name)?.extract::<bool>();
        let language = Language {
            ignored: words("ignored")?,
            modifiers: words("modifiers")?,
            imports: words("imports")?,
            loaders: words("loaders")?,
            functions: words("functions")?,
            definitions: words("definitions")?,
            calls: words("calls")?,
            names: words("names")?,
            type_holders: words("type_holders")?,
            constants: words("constants")?,
            synonyms: words("synonyms")?,
            confuses_types: flag("confuses_types")?,
            formats_strings: flag("formats_strings")?,
            has_conditionals: flag("has_conditionals")?,
            has_macros: flag("has_macros")?,
            joins_bracketed_lines: flag("joins_bracketed_lines")?,
        };
        let grammar = core::Grammar::new(rules, language);
        grammar.map(Self).map_err(to_python)
    }
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct Syntax(core::Syntax);

#[pymethods]
impl Syntax {
    #[new]
    fn new(py: Python, code: &[u8], grammar: &Grammar) -> PyResult<Self> {
        let syntax = py.detach(|| core::Syntax::read(code, &grammar.0));
        syntax.map(Self).map_err(to_python)
    }

    #[staticmethod]
    fn of_tokens(py: Python, code: &[u8], classes: &[u8]) -> PyResult<Self> {
        let syntax = py.detach(|| core::Syntax::of_tokens(code, classes));
        syntax.map(Self).map_err(to_python)
    }

    fn has_errors(&self) -> bool {
        self.0.has_errors
    }

    fn parsed_code(&self) -> &[u8] {
        self.0.parsed_code()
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
pub struct Nodes(pub core::Nodes);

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

    fn lines_of_code(&self) -> usize {
        self.0.lines_of_code()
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
