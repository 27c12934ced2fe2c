//! The words and the marks of a text.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList, PyString};
use treekernels_core::text::{self, Texts, Words};

use crate::errors::to_python;

/// `numbers` name the examples in errors.
pub fn to_texts(examples: &Bound<PyList>, numbers: &Bound<PyAny>) -> PyResult<Texts> {
    let mut texts = Texts::default();
    for (at, example) in examples.iter().enumerate() {
        let Ok(text) = example.cast::<PyString>() else {
            let (number, found) = (numbers.get_item(at)?, example.get_type().name()?);
            let message = format!("example {number}: expected a text, not {found}");
            return Err(PyTypeError::new_err(message));
        };
        match text.to_str() {
            Ok(text) => texts.push(text),
            Err(error) => {
                let (number, reason) = (numbers.get_item(at)?, error.value(example.py()));
                return Err(PyValueError::new_err(format!("example {number}: {reason}")));
            }
        }
    }
    Ok(texts)
}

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
