//! The core's errors as Python's exceptions.

use pyo3::exceptions::{PyKeyboardInterrupt, PyOverflowError, PyValueError};
use pyo3::prelude::*;
use treekernels_core::Error;
use treekernels_core::SyntaxError;

pyo3::create_exception!(
    treekernels._core,
    TreeSyntaxError,
    PyValueError,
    "Malformed brackets. Has `reason`, `line`, `column`, and `index`: the text's index in a batch."
);

pub fn syntax_error(error: &SyntaxError, index: Option<usize>) -> PyErr {
    let raised = TreeSyntaxError::new_err(error.to_string());
    let described = Python::attach(|py| {
        let value = raised.value(py);
        value.setattr("reason", &error.reason)?;
        value.setattr("line", error.position.line)?;
        value.setattr("column", error.position.column)?;
        value.setattr("index", index)
    });
    described.err().unwrap_or(raised)
}

pub fn to_python(error: impl Into<Error>) -> PyErr {
    match error.into() {
        Error::Invalid(message) => PyValueError::new_err(message),
        Error::Syntax(error) => syntax_error(&error, None),
        error @ Error::Overflow(_) => PyOverflowError::new_err(error.to_string()),
        Error::External(error) => match error.downcast::<PyErr>() {
            Ok(error) => *error,
            Err(other) => PyValueError::new_err(other.to_string()),
        },
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
    }
}
