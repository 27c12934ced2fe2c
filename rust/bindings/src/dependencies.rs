//! The dependency trees of a `Sentence`.

use std::collections::BTreeMap;
use std::ops::Range;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyTuple;
use treekernels_core::tree::{Cut, Dependencies, Style, Word};

use crate::errors::to_python;
use crate::tree::Tree;

/// As plain integers. Any other number of them than `count` is left for the caller to refuse.
#[pyfunction]
pub fn checked_heads<'py>(
    heads: &Bound<'py, PyAny>,
    count: usize,
) -> PyResult<Bound<'py, PyTuple>> {
    let mut positions = Vec::new();
    for head in heads.try_iter()? {
        let head = head?;
        let position = head.extract::<Option<usize>>().ok();
        let Some(position) = position.filter(|&position| position < Some(count)) else {
            return Err(PyValueError::new_err(format!(
                "a head is a position from 0 to {}, or None for a root, not {}",
                count.saturating_sub(1),
                head.repr()?
            )));
        };
        positions.push(position);
    }
    if positions.len() == count {
        Dependencies::new(positions.clone()).map_err(to_python)?;
    }
    PyTuple::new(heads.py(), positions)
}

/// What a mark covers.
#[derive(FromPyObject)]
pub enum Spans {
    One(usize, usize),
    Several(Vec<(usize, usize)>),
}

impl Spans {
    fn ranges(self) -> Vec<Range<usize>> {
        let bounds = match self {
            Self::One(start, stop) => vec![(start, stop)],
            Self::Several(bounds) => bounds,
        };
        Vec::from_iter(bounds.into_iter().map(|(start, stop)| start..stop))
    }
}

#[pyfunction]
pub fn head_of(heads: Vec<Option<usize>>, spans: Spans) -> PyResult<usize> {
    let dependencies = Dependencies::new(heads).map_err(to_python)?;
    dependencies.head_of(&spans.ranges()).map_err(to_python)
}

/// The tree, and the word that each of its nodes is from. Python has checked the options.
#[pyfunction]
pub fn dependency_tree(
    sentence: &Bound<PyAny>,
    style: &str,
    keep: &str,
) -> PyResult<(Tree, Vec<Option<usize>>)> {
    let column = |name| sentence.getattr(name)?.extract::<Vec<PyBackedStr>>();
    let (lemmas, tags, relations) = (column("lemmas")?, column("tags")?, column("relations")?);
    let columns = lemmas.iter().zip(&tags).zip(&relations);
    let words = Vec::from_iter(columns.map(|((lemma, tag), relation)| Word {
        lemma,
        tag,
        relation,
    }));
    let marks: BTreeMap<String, Spans> = sentence.getattr("marks")?.extract()?;
    let marks = marks
        .into_iter()
        .map(|(name, spans)| (name, spans.ranges()));
    let style = match style {
        "grct" => Style::Grct,
        "lct" => Style::Lct,
        _ => Style::Loct,
    };
    let cut = match keep {
        "all" => Cut::All,
        "path" => Cut::Path,
        _ => Cut::Enclosed,
    };
    let dependencies =
        Dependencies::new(sentence.getattr("heads")?.extract()?).map_err(to_python)?;
    let (tree, origins) = dependencies
        .tree(&words, &marks.collect(), style, cut)
        .map_err(to_python)?;
    Ok((tree.into(), origins))
}
