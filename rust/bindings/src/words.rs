//! The taggers' tokeniser, and their lists of words.

use numpy::{IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyList;
use treekernels_core::tagging::{self as core, Habits, Unspaced};

use crate::run::Run;
use crate::sentences::Sentences;
use crate::text::to_texts;

#[derive(FromPyObject)]
pub struct LearnedHabits {
    words: Vec<String>,
    marks: Vec<String>,
    final_marks: Vec<String>,
    slot_marks: Vec<(String, String)>,
    inner_marks: Vec<char>,
    is_cased: bool,
    unspaced: String,
    joints: Vec<(char, char)>,
    prefixes: Vec<String>,
    suffixes: Vec<String>,
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct Tokeniser(core::Tokeniser);

#[pymethods]
impl Tokeniser {
    #[new]
    fn new(habits: LearnedHabits) -> Self {
        Self(core::Tokeniser::new(Habits {
            words: habits.words,
            marks: habits.marks,
            final_marks: habits.final_marks,
            slot_marks: habits.slot_marks,
            inner_marks: habits.inner_marks,
            is_cased: habits.is_cased,
            unspaced: match habits.unspaced.as_str() {
                "characters" => Unspaced::Characters,
                "words" => Unspaced::Words,
                _ => Unspaced::Runs,
            },
            joints: habits.joints.into_iter().map(Into::into).collect(),
            prefixes: habits.prefixes,
            suffixes: habits.suffixes,
        }))
    }

    fn knows(&self, word: &str) -> bool {
        self.0.knows(word)
    }

    /// The tokens, and a row for each with its start and stop. `numbers` name texts in errors.
    fn read<'py>(
        &self,
        texts: &Bound<'py, PyList>,
        numbers: &Bound<'py, PyAny>,
        run: &Run,
    ) -> PyResult<(Sentences, Bound<'py, PyArray2<i64>>)> {
        let (py, texts) = (texts.py(), to_texts(texts, numbers)?);
        let (sentences, offsets) = run.detach(py, |control| self.0.read(&texts, control))?;
        let flat = Vec::from_iter(offsets.as_flattened().iter().map(|&at| at as i64));
        let rows = flat.into_pyarray(py).reshape([offsets.len(), 2])?;
        Ok((Sentences(sentences), rows))
    }

    /// Each token's text, its word's number, and its start and stop in that word.
    fn pieces(&self, words: Vec<PyBackedStr>, is_text: bool) -> Vec<(String, usize, usize, usize)> {
        let words = Vec::from_iter(words.iter().map(|word| &**word));
        let pieces = self.0.pieces(&words, is_text).into_iter();
        let flat = |piece: core::Piece| {
            let (start, end) = (piece.characters.start, piece.characters.end);
            (piece.text.into_owned(), piece.word, start, end)
        };
        pieces.map(flat).collect()
    }

    #[staticmethod]
    fn is_mark(token: &str) -> bool {
        core::is_mark(token)
    }

    #[staticmethod]
    fn is_unspaced(character: char) -> bool {
        core::is_unspaced(character)
    }

    #[staticmethod]
    fn inner_marks(word: &str) -> String {
        core::inner_marks(word).map(|(_, mark)| mark).collect()
    }

    /// How many characters come before each joint, and the kinds on its two sides.
    #[staticmethod]
    fn joints(word: &str) -> Vec<(usize, (char, char))> {
        let (mut passed, mut count) = (0, 0);
        let in_characters = |(at, kinds): (usize, [char; 2])| {
            count += word[std::mem::replace(&mut passed, at)..at].chars().count();
            (count, kinds.into())
        };
        core::joints(word).map(in_characters).collect()
    }
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct Phrases(core::Phrases);

#[pymethods]
impl Phrases {
    #[new]
    fn new(lists: Vec<(String, Vec<String>)>) -> Self {
        Self(core::Phrases::new(&lists))
    }

    /// Each member's list, start and end.
    fn find(&self, lower: Vec<PyBackedStr>) -> Vec<(usize, usize, usize)> {
        let found = self.0.find(&lower).into_iter();
        found.map(|(list, at)| (list, at.start, at.end)).collect()
    }

    #[staticmethod]
    fn as_columns(
        py: Python,
        sentences: &Sentences,
        columns: Vec<Vec<PyRef<Phrases>>>,
    ) -> Sentences {
        let columns = Vec::from_iter(
            columns
                .iter()
                .map(|turns| Vec::from_iter(turns.iter().map(|phrases| &phrases.0))),
        );
        Sentences(py.detach(|| core::with_phrase_columns(&sentences.0, &columns)))
    }
}
