//! SVM-light's vectors, from text.

use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use treekernels_core::kernel::vector::parse_vector;

use crate::Array;

/// The values, indices and row starts of a CSR matrix with a row per text. A fault raises
/// `ValueError(reason, the text's index)`.
#[pyfunction]
pub fn parse_vectors(
    py: Python,
    texts: Vec<PyBackedStr>,
) -> PyResult<(Array<f64>, Array<i64>, Array<i64>)> {
    let (mut values, mut indices, mut starts) = (Vec::new(), Vec::new(), vec![0]);
    py.detach(|| {
        let mut entries = Vec::new();
        texts.iter().enumerate().try_for_each(|(index, text)| {
            parse_vector(text, &mut entries)
                .map_err(|reason| PyValueError::new_err((reason, index)))?;
            indices.extend(entries.iter().map(|entry| i64::from(entry.0)));
            values.extend(entries.iter().map(|entry| entry.1));
            starts.push(values.len() as i64);
            PyResult::Ok(())
        })
    })?;
    Ok((
        values.into_pyarray(py),
        indices.into_pyarray(py),
        starts.into_pyarray(py),
    ))
}
