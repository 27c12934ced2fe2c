//! The words of a text.

use pyo3::prelude::*;
use pyo3::types::PyList;
use treekernels_core::text::{self, Words};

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
