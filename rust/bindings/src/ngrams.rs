//! Counting the n-grams of texts, and turning texts into vectors of them.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyList;
use treekernels_core::kernel::vector::PendingBatch;
use treekernels_core::vectorizer::Weighting;
use treekernels_core::vectorizer::ngrams::{self as core, Counted, Lengths};

use crate::Array;
use crate::errors::to_python;
use crate::kernel::Batch;
use crate::run::Run;
use crate::text::to_texts;
use crate::vectorizer::{Rows, to_rows};

fn to_lengths(max_words: usize, (min_characters, max_characters): (usize, usize)) -> Lengths {
    Lengths {
        max_words,
        min_characters,
        max_characters,
    }
}

/// The arrays of both kinds' [`Counted`].
#[derive(IntoPyObject)]
pub struct CountArrays<'py> {
    word_text: Array<'py, u8>,
    word_lengths: Array<'py, u32>,
    word_frequencies: Array<'py, u32>,
    character_text: Array<'py, u8>,
    character_lengths: Array<'py, u32>,
    character_frequencies: Array<'py, u32>,
    text_count: usize,
}

/// `words` is the longest run of words, and `characters` the shortest and longest of characters.
#[pyfunction]
pub fn count_ngrams<'py>(
    texts: &Bound<'py, PyList>,
    numbers: &Bound<PyAny>,
    words: usize,
    characters: (usize, usize),
    min_count: u64,
    run: &Run,
) -> PyResult<CountArrays<'py>> {
    let (py, texts) = (texts.py(), to_texts(texts, numbers)?);
    let texts = Vec::from_iter((0..texts.count()).map(|at| texts.get(at)));
    let [words, characters] = run.detach(py, |control| {
        core::count(&texts, to_lengths(words, characters), min_count, control)
    })?;
    Ok(CountArrays {
        word_text: words.text.into_pyarray(py),
        word_lengths: words.lengths.into_pyarray(py),
        word_frequencies: words.frequencies.into_pyarray(py),
        character_text: characters.text.into_pyarray(py),
        character_lengths: characters.lengths.into_pyarray(py),
        character_frequencies: characters.frequencies.into_pyarray(py),
        text_count: texts.len(),
    })
}

/// Those arrays, and the settings, which Python has checked.
#[derive(FromPyObject)]
struct Stored<'py> {
    word_text: PyReadonlyArray1<'py, u8>,
    word_lengths: PyReadonlyArray1<'py, u32>,
    word_frequencies: PyReadonlyArray1<'py, u32>,
    character_text: PyReadonlyArray1<'py, u8>,
    character_lengths: PyReadonlyArray1<'py, u32>,
    character_frequencies: PyReadonlyArray1<'py, u32>,
    text_count: u64,
    words: usize,
    characters: (usize, usize),
    binary: bool,
    idf: f64,
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct NgramTable(Arc<core::Vocabulary>);

#[pymethods]
impl NgramTable {
    #[new]
    fn new(py: Python, stored: Stored) -> PyResult<Self> {
        let counts = [
            Counted {
                text: stored.word_text.to_vec()?,
                lengths: stored.word_lengths.to_vec()?,
                frequencies: stored.word_frequencies.to_vec()?,
            },
            Counted {
                text: stored.character_text.to_vec()?,
                lengths: stored.character_lengths.to_vec()?,
                frequencies: stored.character_frequencies.to_vec()?,
            },
        ];
        let lengths = to_lengths(stored.words, stored.characters);
        let (text_count, binary, idf) = (stored.text_count, stored.binary, stored.idf);
        py.detach(|| core::Vocabulary::new(&counts, text_count, lengths, Weighting { binary, idf }))
            .map(|vocabulary| Self(Arc::new(vocabulary)))
            .map_err(to_python)
    }

    fn __len__(&self) -> usize {
        self.0.width()
    }

    fn transform(&self, texts: &Bound<PyList>, numbers: &Bound<PyAny>) -> PyResult<RowSource> {
        let (vocabulary, texts) = (Arc::clone(&self.0), to_texts(texts, numbers)?);
        Ok(RowSource(Arc::new(core::NgramTexts { vocabulary, texts })))
    }

    /// The column of each occurrence of a known n-gram, and where it starts and stops in the text.
    fn occurrences<'py>(
        &self,
        py: Python<'py>,
        text: &str,
    ) -> (Array<'py, u32>, Array<'py, i64>, Array<'py, i64>) {
        let found = py.detach(|| self.0.occurrences(text));
        (
            Vec::from_iter(found.iter().map(|one| one.column)).into_pyarray(py),
            Vec::from_iter(found.iter().map(|one| one.span.start as i64)).into_pyarray(py),
            Vec::from_iter(found.iter().map(|one| one.span.end as i64)).into_pyarray(py),
        )
    }

    fn name(&self, column: usize) -> PyResult<String> {
        match column < self.0.width() {
            true => Ok(self.0.name(column)),
            false => Err(PyIndexError::new_err(column)),
        }
    }

    fn names(&self, py: Python, run: &Run) -> PyResult<Vec<String>> {
        run.detach(py, |control| {
            control.map_items(self.0.width(), |column| Ok(self.0.name(column)))
        })
    }
}

/// Vectors that are not computed yet.
#[pyclass(frozen, module = "treekernels._core")]
pub struct RowSource(Arc<core::NgramTexts>);

#[pymethods]
impl RowSource {
    fn arrays<'py>(&self, py: Python<'py>, run: &Run) -> PyResult<Rows<'py>> {
        Ok(to_rows(
            py,
            run.detach(py, |control| self.0.matrix(control))?,
        ))
    }

    /// Binds the linear kernel to them.
    fn bind(&self, normalize: bool, numbers: Vec<usize>) -> PyResult<Batch> {
        if numbers.len() != self.0.texts.count() {
            return Err(PyValueError::new_err("expected a number per example"));
        }
        Ok(PendingBatch::new(self.0.clone(), normalize, numbers).into())
    }
}
