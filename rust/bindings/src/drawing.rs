//! Trees and sequences as SVG.

use pyo3::prelude::*;
use pyo3::types::PyString;
use treekernels_core::drawing;

use crate::errors::to_python;
use crate::tree::Tree;

/// A file's name may hold lone surrogates. `errors` says what becomes of them, as in `str.encode`.
fn encodable(text: &Bound<PyString>, errors: &str) -> PyResult<String> {
    let bytes = text.call_method1("encode", ("utf-8", errors))?;
    Ok(String::from_utf8_lossy(bytes.extract()?).into_owned())
}

/// Any object's text, for HTML and XML.
#[pyfunction]
pub fn as_markup(text: &Bound<PyAny>) -> PyResult<String> {
    Ok(drawing::as_markup(&encodable(
        &text.str()?,
        "backslashreplace",
    )?))
}

#[pyfunction]
#[pyo3(signature = (tree, scores=None))]
pub fn draw_tree(tree: &Tree, scores: Option<Vec<f64>>) -> PyResult<String> {
    drawing::draw_tree(&tree.flatten(), scores.as_deref()).map_err(to_python)
}

#[pyfunction]
pub fn draw_logo(sequence: &Bound<PyString>, scores: Vec<f64>) -> PyResult<String> {
    drawing::draw_logo(&encodable(sequence, "replace")?, &scores).map_err(to_python)
}
