//! The words and the marks of a text.

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList};
use treekernels_core::text::{self, Words};

use crate::errors::to_python;

/// In lower case and NFC.
#[pyfunction]
pub fn split_words<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyList>> {
    let mut words = Words::default();
    words.read(text);
    PyList::new(py, Vec::from_iter(words.iter()))
}

/// Where each of those words starts and stops in the text as it is given.
#[pyfunction]
pub fn word_spans(text: &str) -> Vec<(usize, usize)> {
    let spans = text::word_spans(text).into_iter();
    spans.map(|span| (span.start, span.end)).collect()
}

/// The text in NFC without its inline marks, and each mark's span of characters.
#[pyfunction]
pub fn without_tags<'py>(py: Python<'py>, text: &str) -> PyResult<(String, Bound<'py, PyDict>)> {
    let (plain, marks) = text::without_tags(text).map_err(to_python)?;
    Ok((plain, marks.into_py_dict(py)?))
}
