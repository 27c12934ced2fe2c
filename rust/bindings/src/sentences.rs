//! Sentences and their features.

use std::sync::Arc;

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList, PyMapping, PySet, PyString, PyTuple};
use treekernels_core::tagging::{self as core, Atom, Templates, Transform, View};

use crate::Array;
use crate::errors::to_python;
use crate::run::Run;

#[pyclass(frozen, module = "treekernels._core")]
pub struct Sentences(pub core::Sentences);

#[pymethods]
impl Sentences {
    /// A token is a string, or a sequence of `width` strings. `first` numbers the first sentence.
    #[new]
    fn new(sentences: &Bound<PyList>, width: usize, first: usize) -> PyResult<Self> {
        let mut all = core::Sentences::new(width);
        for (number, sentence) in (first..).zip(sentences) {
            sentences.py().check_signals()?;
            let Some(tokens) = members(&sentence) else {
                let kind = sentence.get_type().name()?;
                let message = format!("sentence {number} must be a list of tokens, not one {kind}");
                return Err(PyTypeError::new_err(message));
            };
            for (position, token) in tokens.enumerate() {
                let token = token?;
                match push_token(&mut all, &token)? {
                    Some(cells) if cells == width => {}
                    Some(cells) => {
                        return Err(PyValueError::new_err(format!(
                            "sentence {number}, token {position}: expected {width} column(s), but {} has {cells}",
                            token.repr()?
                        )));
                    }
                    None => {
                        return Err(PyTypeError::new_err(format!(
                            "sentence {number}, token {position}: expected a str or a tuple of them, not {}",
                            token.repr()?
                        )));
                    }
                }
            }
            all.end_sentence();
        }
        Ok(Self(all))
    }

    /// Each sentence's tokens, as tuples of cells.
    fn tokens<'py>(&self, py: Python<'py>) -> PyResult<Vec<Vec<Bound<'py, PyTuple>>>> {
        let cells = |token| PyTuple::new(py, self.0.cells(token));
        (0..self.0.count())
            .map(|sentence| self.0.tokens(sentence).map(cells).collect())
            .collect()
    }

    /// Each sentence's first column.
    fn words(&self) -> Vec<Vec<&str>> {
        let word = |token| self.0.cell(token, 0);
        (0..self.0.count())
            .map(|sentence| self.0.tokens(sentence).map(word).collect())
            .collect()
    }

    /// Where each sentence begins among all tokens, and where the last ends.
    fn starts<'py>(&self, py: Python<'py>) -> Array<'py, i64> {
        Vec::from_iter(self.0.starts().iter().map(|&start| start as i64)).into_pyarray(py)
    }
}

/// The members of a list, tuple, array or the like. Those of a text or a mapping are no tokens.
fn members<'py>(value: &Bound<'py, PyAny>) -> Option<Bound<'py, PyIterator>> {
    let is_list = value.is_instance_of::<PyList>();
    let is_other = || {
        value.is_instance_of::<PyString>()
            || value.is_instance_of::<PySet>()
            || value.cast::<PyMapping>().is_ok()
    };
    (is_list || !is_other()).then(|| value.try_iter().ok())?
}

/// Returns the number of cells, or None if one is no string.
fn push_token(sentences: &mut core::Sentences, token: &Bound<PyAny>) -> PyResult<Option<usize>> {
    if let Ok(text) = token.cast::<PyString>() {
        sentences.push_cell(text.to_str()?);
        return Ok(Some(1));
    }
    let cells = match token.cast::<PyTuple>() {
        Ok(cells) => cells.clone(),
        Err(_) => match members(token) {
            Some(cells) => PyTuple::new(token.py(), cells.collect::<PyResult<Vec<_>>>()?)?,
            None => return Ok(None),
        },
    };
    for cell in cells.iter_borrowed() {
        let Ok(text) = cell.cast::<PyString>() else {
            return Ok(None);
        };
        sentences.push_cell(text.to_str()?);
    }
    Ok(Some(cells.len()))
}

/// Views are a column and named transforms with a length. An atom is a view, or None for the tag,
/// and a row.
#[derive(FromPyObject)]
pub struct ParsedTemplates {
    views: Vec<(usize, Vec<(String, usize)>)>,
    conjunctions: Vec<Vec<(Option<usize>, isize)>>,
}

impl From<ParsedTemplates> for Templates {
    fn from(parsed: ParsedTemplates) -> Self {
        let transform = |(name, length): (String, usize)| match name.as_str() {
            "lower" => Transform::Lower,
            "prefix" => Transform::Prefix(length),
            "suffix" => Transform::Suffix(length),
            _ => Transform::Shape,
        };
        let views = parsed.views.into_iter().map(|(column, transforms)| View {
            column,
            transforms: transforms.into_iter().map(transform).collect(),
        });
        let atom = |(view, row): (Option<usize>, isize)| {
            view.map_or(Atom::Tag { row }, |view| Atom::Cell { view, row })
        };
        let conjunctions = parsed
            .conjunctions
            .into_iter()
            .map(|atoms| atoms.into_iter().map(atom).collect());
        Self {
            views: views.collect(),
            conjunctions: conjunctions.collect(),
        }
    }
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct Encoder(pub Arc<core::Encoder>);

#[pymethods]
impl Encoder {
    #[new]
    fn restore(
        templates: ParsedTemplates,
        values: Vec<String>,
        keys: PyReadonlyArray1<u32>,
    ) -> PyResult<Self> {
        let encoder = core::Encoder::restore(templates.into(), &values, keys.as_slice()?);
        Ok(Self(Arc::new(encoder.map_err(to_python)?)))
    }

    /// Also returns the tokens' features, by token and template.
    #[staticmethod]
    fn fit<'py>(
        py: Python<'py>,
        templates: ParsedTemplates,
        sentences: &Sentences,
        tags: PyReadonlyArray1<u32>,
        run: &Run,
    ) -> PyResult<(Self, Array<'py, u32>)> {
        let (templates, tags) = (templates.into(), tags.as_slice()?);
        let (encoder, features) = run.detach(py, |control| {
            core::Encoder::fit(templates, &sentences.0, tags, control)
        })?;
        Ok((Self(Arc::new(encoder)), features.into_pyarray(py)))
    }

    fn __len__(&self) -> usize {
        self.0.feature_count()
    }

    fn values(&self) -> Vec<String> {
        self.0.values()
    }

    fn keys<'py>(
        &self,
        py: Python<'py>,
        features: PyReadonlyArray1<usize>,
    ) -> PyResult<Array<'py, u32>> {
        Ok(self
            .0
            .keys(features.as_slice()?.iter().copied())
            .into_pyarray(py))
    }
}
