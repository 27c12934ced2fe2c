//! The links between two `Sentence`s.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use treekernels_core::pairs::{Linked, Pair, Role, Sentence};

use crate::Array;
use crate::errors::to_python;
use crate::tree::Tree;

#[derive(FromPyObject)]
pub struct Columns {
    words: Vec<PyBackedStr>,
    lemmas: Vec<PyBackedStr>,
    tags: Vec<PyBackedStr>,
    universal_tags: Vec<PyBackedStr>,
    features: Vec<PyBackedStr>,
    relations: Vec<PyBackedStr>,
    entities: Vec<PyBackedStr>,
    heads: Vec<Option<usize>>,
}

impl Columns {
    fn sentence(&self) -> Sentence<'_> {
        fn plain(column: &[PyBackedStr]) -> Vec<&str> {
            Vec::from_iter(column.iter().map(AsRef::as_ref))
        }
        Sentence {
            words: plain(&self.words),
            lemmas: plain(&self.lemmas),
            tags: plain(&self.tags),
            universal_tags: plain(&self.universal_tags),
            features: plain(&self.features),
            relations: plain(&self.relations),
            entities: plain(&self.entities),
            heads: self.heads.clone(),
        }
    }
}

/// One text of a pair.
#[pyclass(frozen, module = "treekernels._core")]
pub struct LinkedText {
    #[pyo3(get)]
    tree: Py<Tree>,
    #[pyo3(get)]
    patterns: String,
    #[pyo3(get)]
    unlinked_words: String,
    /// The word that each node of the tree is from.
    #[pyo3(get)]
    origins: Vec<Option<usize>>,
    #[pyo3(get)]
    is_content: Vec<bool>,
    #[pyo3(get)]
    roles: Vec<&'static str>,
}

impl LinkedText {
    fn new(py: Python, text: &Linked) -> PyResult<Self> {
        let (tree, origins) = text.tree().map_err(to_python)?;
        let roles = text.roles.iter().zip(&text.is_content);
        Ok(Self {
            tree: Py::new(py, Tree::from(tree))?,
            patterns: text.patterns(),
            unlinked_words: text.unlinked_words(),
            origins,
            is_content: text.is_content.clone(),
            roles: Vec::from_iter(roles.map(|role| match role {
                (Role::Linked, true) => "link",
                (Role::Focus, _) => "focus",
                _ => "",
            })),
        })
    }
}

/// The two texts, their overlaps, and if asked for, their crossed words.
#[pyfunction]
pub fn link(
    py: Python<'_>,
    first: Columns,
    second: Columns,
    is_english: bool,
    crosses_words: bool,
) -> PyResult<(LinkedText, LinkedText, Array<'_, f64>, Option<String>)> {
    let (first, second) = (first.sentence(), second.sentence());
    let pair = Pair::new(&first, &second, is_english).map_err(to_python)?;
    Ok((
        LinkedText::new(py, &pair.first)?,
        LinkedText::new(py, &pair.second)?,
        PyArray1::from_vec(py, pair.overlaps()),
        crosses_words.then(|| pair.crossed_words()),
    ))
}
