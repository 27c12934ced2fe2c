//! The readers of data files. Each takes numbered lines and their `TextFile`, whose `error` makes
//! the exception for a faulty line.

use std::borrow::Cow;

use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{IntoPyDict, PyDict, PyInt, PyList, PyString, PyTuple};
use treekernels_core::formats::kelp::{self, View};
use treekernels_core::formats::svmlight::{self, Body, Label};
use treekernels_core::formats::{Fault, Line, conllu, fasta, word_vectors};

use crate::Array;
use crate::errors::to_python;
use crate::run::Run;
use crate::tree::Tree;

type Lines = Vec<(usize, PyBackedStr)>;
type Object<'py> = Bound<'py, PyAny>;

fn borrowed(lines: &Lines) -> Vec<Line<'_>> {
    let numbered = lines.iter().map(|(number, text)| Line {
        number: *number,
        text,
    });
    numbered.collect()
}

fn raised(file: &Object, fault: Fault) -> PyErr {
    let error = file.call_method1("error", (fault.line, fault.message, fault.column));
    error.map_or_else(|failure| failure, PyErr::from_value)
}

/// The arguments of a `Sentence`, with each word's notes as pairs; None for comments alone.
#[pyfunction]
pub fn conllu_sentence<'py>(
    file: &Object<'py>,
    lines: Lines,
    columns: Option<Vec<String>>,
) -> PyResult<Option<Bound<'py, PyDict>>> {
    const CELLS: [(&str, usize); 7] = [
        ("words", 1),
        ("lemmas", 2),
        ("universal_tags", 3),
        ("tags", 4),
        ("features", 5),
        ("relations", 7),
        ("enhanced", 8),
    ];
    let found = conllu::sentence(&borrowed(&lines), columns.as_deref());
    let Some(sentence) = found.map_err(|fault| raised(file, fault))? else {
        return Ok(None);
    };
    let (py, arguments) = (file.py(), PyDict::new(file.py()));
    for (name, cell) in CELLS {
        // A corpus has few distinct cells.
        let column = sentence
            .words
            .iter()
            .map(|row| PyString::intern(py, &row[cell]));
        arguments.set_item(name, PyTuple::new(py, column)?)?;
    }
    let misc = sentence
        .misc
        .into_iter()
        .map(|notes| PyTuple::new(py, notes));
    let marks = sentence
        .marks
        .into_iter()
        .map(|(name, span)| (name, (span.start, span.end)));
    let other_rows = sentence
        .other_rows
        .into_iter()
        .map(|row| row.map(Cow::into_owned));
    arguments.set_item("heads", sentence.heads)?;
    arguments.set_item("misc", misc.collect::<PyResult<Vec<_>>>()?)?;
    arguments.set_item("metadata", sentence.metadata.into_py_dict(py)?)?;
    arguments.set_item("marks", marks.into_py_dict(py)?)?;
    arguments.set_item("other_rows", Vec::from_iter(other_rows))?;
    Ok(Some(arguments))
}

#[pyclass(module = "treekernels._core")]
pub struct FastaReader(fasta::Reader);

#[pymethods]
impl FastaReader {
    #[new]
    fn new(has_labels: bool) -> Self {
        Self(fasta::Reader::new(has_labels))
    }

    fn read(&mut self, file: &Object, lines: Lines) -> PyResult<Vec<fasta::Record>> {
        self.0
            .read(&borrowed(&lines))
            .map_err(|fault| raised(file, fault))
    }
}

/// Each line's labels, and its views by name.
#[pyfunction]
pub fn kelp_examples<'py>(
    file: &Object<'py>,
    lines: Lines,
    needs_labels: bool,
    run: &Run,
) -> PyResult<Vec<(Bound<'py, PyTuple>, Bound<'py, PyDict>)>> {
    let (py, lines) = (file.py(), borrowed(&lines));
    let examples = run.detach(py, |control| kelp::read(&lines, needs_labels, control))?;
    let converted = |example: kelp::Example| {
        let views = PyDict::new(py);
        for (name, view) in example.views {
            match view {
                View::Tree(tree) => views.set_item(name, Tree::from(tree)),
                View::Sparse(entries) => views.set_item(name, entries.into_py_dict(py)?),
                View::Dense(values) => views.set_item(name, values.into_pyarray(py)),
                View::Text(text) => views.set_item(name, text),
            }?;
        }
        Ok((PyTuple::new(py, example.labels)?, views))
    };
    examples
        .map_err(|fault| raised(file, fault))?
        .into_iter()
        .map(converted)
        .collect()
}

#[pyclass(module = "treekernels._core")]
pub struct SvmlightReader {
    reader: svmlight::Reader,
    has_trees: bool,
}

#[pymethods]
impl SvmlightReader {
    #[new]
    fn new(has_trees: bool) -> Self {
        let reader = svmlight::Reader::default();
        Self { reader, has_trees }
    }

    /// The examples; each one's label or, in multilabel data, a tuple of them; and any query ids.
    /// With trees an example is a dict, and without them all are the arrays of one CSR matrix.
    fn read<'py>(
        &mut self,
        file: &Object<'py>,
        lines: Lines,
        run: &Run,
    ) -> PyResult<(Object<'py>, Vec<Object<'py>>, Vec<Object<'py>>)> {
        let (py, lines, has_trees) = (file.py(), borrowed(&lines), self.has_trees);
        let examples = run.detach(py, |control| self.reader.read(&lines, has_trees, control))?;
        let (heads, bodies) = examples.map_err(|fault| raised(file, fault))?;
        let (mut labels, mut qids) = (Vec::new(), Vec::new());
        for head in heads {
            let members = head.labels.into_iter().map(|label| label_object(py, label));
            let members = members.collect::<PyResult<Vec<_>>>()?;
            match self.reader.has_sets() {
                true => labels.push(PyTuple::new(py, members)?.into_any()),
                false => labels.extend(members),
            }
            qids.extend(
                head.qid
                    .map(|digits| label_object(py, Label::Large(digits)))
                    .transpose()?,
            );
        }
        let examples = if has_trees {
            forests(py, bodies)
        } else {
            matrix(py, &bodies)
        };
        Ok((examples?, labels, qids))
    }
}

fn label_object<'py>(py: Python<'py>, label: Label) -> PyResult<Object<'py>> {
    match label {
        Label::Whole(value) => value.into_bound_py_any(py),
        Label::Large(digits) => py.get_type::<PyInt>().call1((digits,)),
        Label::Real(value) => value.into_bound_py_any(py),
        Label::Name(name) => name.into_bound_py_any(py),
    }
}

fn forests(py: Python<'_>, bodies: Vec<Body>) -> PyResult<Object<'_>> {
    let examples = PyList::empty(py);
    for Body { trees, vectors } in bodies {
        let trees = trees.into_iter().map(|tree| tree.map(Tree::from));
        let vectors = vectors.into_iter().map(|entries| entries.into_py_dict(py));
        let example = [("trees", PyList::new(py, trees)?)].into_py_dict(py)?;
        example.set_item("vectors", vectors.collect::<PyResult<Vec<_>>>()?)?;
        examples.append(example)?;
    }
    Ok(examples.into_any())
}

/// Its values, indices and row starts.
fn matrix<'py>(py: Python<'py>, bodies: &[Body]) -> PyResult<Object<'py>> {
    let (mut values, mut indices, mut starts) = (Vec::new(), Vec::new(), vec![0]);
    for entries in bodies.iter().flat_map(|body| &body.vectors) {
        indices.extend(entries.iter().map(|entry| i64::from(entry.0)));
        values.extend(entries.iter().map(|entry| entry.1));
        starts.push(values.len() as i64);
    }
    (
        values.into_pyarray(py),
        indices.into_pyarray(py),
        starts.into_pyarray(py),
    )
        .into_bound_py_any(py)
}

#[pyclass(module = "treekernels._core")]
pub struct WordVectorReader(word_vectors::TextReader);

#[pymethods]
impl WordVectorReader {
    #[new]
    fn new() -> Self {
        Self(word_vectors::TextReader::default())
    }

    #[getter]
    fn promised(&self) -> Option<usize> {
        self.0.promised
    }

    fn read<'py>(
        &mut self,
        file: &Object<'py>,
        lines: Lines,
    ) -> PyResult<Vec<(String, Array<'py, f64>)>> {
        let (py, lines) = (file.py(), borrowed(&lines));
        let vectors = py
            .detach(|| self.0.read(&lines))
            .map_err(|fault| raised(file, fault))?;
        Ok(Vec::from_iter(
            vectors
                .into_iter()
                .map(|(word, vector)| (word, vector.into_pyarray(py))),
        ))
    }
}

/// Where each word starts and stops. Its vector follows after a space.
#[pyfunction]
pub fn word2vec_words(
    py: Python,
    data: &[u8],
    count: usize,
    width: usize,
) -> PyResult<Vec<(usize, usize)>> {
    let words = py.detach(|| word_vectors::binary_words(data, count, width));
    Ok(Vec::from_iter(
        words
            .map_err(to_python)?
            .into_iter()
            .map(|word| (word.start, word.end)),
    ))
}
