//! `Tree`, and the ways to get trees from text and from arrays.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyList, PyString, PyTuple};
use treekernels_core::drawing::draw_tree;
use treekernels_core::tree::{self as core, Composite, Keep, Mark, Packed, Parser};

use crate::Array;
use crate::errors::{syntax_error, to_python};
use crate::run::Run;

/// A notebook shows a larger tree as its brackets.
pub const MAX_NOTEBOOK_NODES: usize = 2000;

/// An immutable, ordered tree with text labels.
///
/// `Tree("NP", [Tree("D", ["a"]), Tree("N", ["cat"])])` equals `Tree.parse("(NP (D a) (N cat))")`:
/// a `str` child is a leaf. Trees are hashable and picklable, and `str` gives their brackets.
#[pyclass(frozen, module = "treekernels")]
pub struct Tree(Composite);

impl From<core::Tree> for Tree {
    fn from(tree: core::Tree) -> Self {
        Self(Composite::Flat(tree))
    }
}

impl Tree {
    pub fn flatten(&self) -> core::Tree {
        self.0.flatten()
    }
}

fn wrap_all(trees: Vec<core::Tree>) -> Vec<Tree> {
    trees.into_iter().map(Tree::from).collect()
}

pub fn unwrap_all(trees: &Bound<PyList>) -> PyResult<Vec<core::Tree>> {
    let flatten = |tree: Bound<PyAny>| Ok(tree.cast::<Tree>()?.get().0.flatten());
    trees.iter().map(flatten).collect()
}

fn to_child(child: &Bound<PyAny>) -> PyResult<Composite> {
    if let Ok(tree) = child.cast::<Tree>() {
        return Ok(tree.get().0.clone());
    }
    if let Ok(word) = child.cast::<PyString>() {
        return Composite::new(word.to_str()?, Vec::new()).map_err(to_python);
    }
    let kind = child.get_type().name()?;
    Err(PyTypeError::new_err(format!(
        "a child must be a Tree or a str, not {kind}"
    )))
}

#[pymethods]
impl Tree {
    #[new]
    #[pyo3(signature = (label, children=None), text_signature = "(label, children=())")]
    fn new(label: &str, children: Option<&Bound<PyAny>>) -> PyResult<Self> {
        let mut parts = Vec::new();
        if let Some(children) = children {
            if children.is_instance_of::<PyString>() {
                let message = "children must be a sequence of trees or words, not one str";
                return Err(PyTypeError::new_err(message));
            }
            for child in children.try_iter()? {
                parts.push(to_child(&child?)?);
            }
        }
        Composite::new(label, parts).map(Self).map_err(to_python)
    }

    /// The one tree in a bracket string, such as `"(NP (D a) (N cat))"`.
    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        Ok(Parser::default().parse(text).map_err(to_python)?.into())
    }

    /// The text at the root.
    #[getter]
    fn label(&self) -> &str {
        self.0.label()
    }

    /// A tuple of trees; a leaf is a tree without children.
    #[getter]
    fn children<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.children().into_iter().map(Self))
    }

    /// The labels of the nodes without children, left to right.
    fn leaves(&self) -> Vec<String> {
        let tree = self.0.flatten();
        let leaves = tree.preorder().filter(|&(_, size)| size == 1);
        leaves.map(|(label, _)| label.to_owned()).collect()
    }

    /// For each leaf the label of its parent, which in a treebank is its part of speech.
    fn tags(&self) -> Vec<String> {
        let tree = self.0.flatten();
        let mut tags = vec![""; tree.node_count()];
        for parent in 0..tree.node_count() {
            for child in tree.children(parent) {
                tags[child] = tree.label(parent);
            }
        }
        let leaves = (0..tree.node_count()).filter(|&node| tree.is_leaf(node));
        leaves.map(|leaf| tags[leaf].to_owned()).collect()
    }

    /// `(subtree, start, stop)` for each node in preorder: it covers `leaves()[start:stop]`.
    fn spans(&self) -> Vec<(Self, usize, usize)> {
        let tree = self.0.flatten();
        let spans = tree.spans().into_iter().enumerate();
        spans
            .map(|(node, span)| (tree.subtree(node).into(), span.start, span.end))
            .collect()
    }

    /// The same tree as an `nltk.Tree`, whose leaves are strings.
    fn to_nltk<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let nltk_tree = py.import("nltk")?.getattr("Tree")?;
        let tree = self.0.flatten();
        let mut finished: Vec<Bound<PyAny>> = Vec::new();
        for node in (0..tree.node_count()).rev() {
            let label = PyString::new(py, tree.label(node)).into_any();
            let mut children = finished.split_off(finished.len() - tree.children(node).count());
            children.reverse();
            finished.push(match children.is_empty() && node > 0 {
                true => label,
                false => nltk_tree.call1((label, children))?,
            });
        }
        Ok(finished.remove(0))
    }

    fn __str__(&self) -> String {
        self.0.flatten().to_string()
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let brackets = PyString::new(py, &self.__str__()).repr()?;
        Ok(format!("Tree.parse({brackets})"))
    }

    fn _repr_svg_(&self) -> PyResult<Option<String>> {
        let tree = Some(self.0.flatten()).filter(|tree| tree.node_count() <= MAX_NOTEBOOK_NODES);
        tree.map(|tree| draw_tree(&tree, None))
            .transpose()
            .map_err(to_python)
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.0.flatten() == other.0.flatten()
    }

    fn __hash__(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.0.flatten().hash(&mut hasher);
        hasher.finish()
    }

    /// Not the brackets, which cannot hold every tree with empty labels.
    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, impl IntoPyObject<'py>)> {
        let mut packed = Packed::default();
        packed.push(&self.0.flatten());
        let arrays = (packed.sizes, packed.label_lengths, packed.text);
        Ok((py.get_type::<Self>().getattr("_unpickle")?, arrays))
    }

    #[staticmethod]
    fn _unpickle(sizes: Vec<u32>, label_lengths: Vec<u32>, text: &[u8]) -> PyResult<Option<Self>> {
        let packed = Packed {
            sizes,
            label_lengths,
            text: text.to_vec(),
        };
        Ok(packed.unpack().map_err(to_python)?.pop().map(Self::from))
    }
}

/// Converts any nested structure without recursion. `expand` gives a node's label and children, of
/// which a `str` is a leaf.
#[pyfunction]
pub fn build_tree<'py>(root: Bound<'py, PyAny>, expand: &Bound<'py, PyAny>) -> PyResult<Tree> {
    let opened = |node| {
        let (label, children): (PyBackedStr, Bound<PyAny>) = expand.call1((node,))?.extract()?;
        PyResult::Ok((label, children.try_iter()?, Vec::new()))
    };
    let (mut node, mut ancestors) = (opened(root)?, Vec::new());
    while ancestors.len() < core::MAX_NODES {
        let (label, pending, done) = &mut node;
        match pending.next().transpose()? {
            Some(word) if word.is_instance_of::<PyString>() => done.push(to_child(&word)?),
            Some(child) => ancestors.push(std::mem::replace(&mut node, opened(child)?)),
            None => {
                let tree = Composite::new(label, std::mem::take(done)).map_err(to_python)?;
                let Some(parent) = ancestors.pop() else {
                    return Ok(Tree(tree));
                };
                node = parent;
                node.2.push(tree);
            }
        }
    }
    Err(PyValueError::new_err(
        "the tree passes the limit of 200,000 nodes, or holds a cycle",
    ))
}

#[pyfunction]
pub fn node_count(tree: &Tree) -> usize {
    tree.0.flatten().node_count()
}

/// One tree from each text.
#[pyfunction]
pub fn parse_trees(py: Python, texts: Vec<PyBackedStr>, run: &Run) -> PyResult<Vec<Tree>> {
    const TEXTS_PER_TASK: usize = 128;
    let parsed = run.detach(py, |control| {
        control.map(texts.chunks(TEXTS_PER_TASK), |texts| {
            let mut parser = Parser::default();
            Ok(texts
                .iter()
                .map(|text| parser.parse(text))
                .collect::<Vec<_>>())
        })
    })?;
    let results = parsed.into_iter().flatten().enumerate();
    results
        .map(|(index, tree)| {
            tree.map(Tree::from)
                .map_err(|error| syntax_error(&error, Some(index)))
        })
        .collect()
}

/// Reads bracket text that arrives in pieces.
#[pyclass(module = "treekernels._core")]
pub struct TreeReader(core::Reader);

#[pymethods]
impl TreeReader {
    #[new]
    fn new() -> Self {
        Self(core::Reader::default())
    }

    fn feed(&mut self, py: Python, piece: &str, is_last: bool, run: &Run) -> PyResult<Vec<Tree>> {
        run.detach(py, |control| self.0.feed(piece, is_last, control))
            .map(wrap_all)
    }
}

/// The sound trees of a text, the number skipped, and what was wrong with the first of those.
#[pyfunction]
pub fn read_skipping_errors(
    py: Python,
    text: &str,
    run: &Run,
) -> PyResult<(Vec<Tree>, usize, Option<String>)> {
    let salvage = run.detach(py, |control| core::read_skipping_errors(text, control))?;
    let first_error = salvage.first_error.map(|error| error.to_string());
    Ok((wrap_all(salvage.trees), salvage.skipped, first_error))
}

#[pyfunction]
pub fn distinct_labels(py: Python, trees: &Bound<PyList>) -> PyResult<Vec<String>> {
    let trees = unwrap_all(trees)?;
    Ok(py.detach(|| {
        let nodes = trees.iter().flat_map(core::Tree::preorder);
        let labels: HashSet<_> = nodes.map(|(label, _)| label).collect();
        labels.into_iter().map(str::to_owned).collect()
    }))
}

#[pyfunction]
pub fn strip_tree(tree: &Tree, tags: bool, traces: bool) -> Tree {
    tree.0.flatten().stripped(tags, traces).into()
}

#[pyfunction]
pub fn focus_tree(tree: &Tree, marks: Vec<(String, (usize, usize))>, keep: &str) -> PyResult<Tree> {
    let to_mark = |(name, (start, stop))| Mark {
        name,
        leaves: start..stop,
    };
    let keep = match keep {
        "all" => Keep::All,
        "enclosed" => Keep::Enclosed,
        _ => Keep::Minimal,
    };
    let focused = tree
        .flatten()
        .focused(&Vec::from_iter(marks.into_iter().map(to_mark)), keep);
    focused.map(Tree::from).map_err(to_python)
}

/// Subtree sizes, label lengths and label bytes, tree after tree in preorder.
#[pyfunction]
pub fn pack_trees<'py>(
    py: Python<'py>,
    trees: &Bound<'py, PyList>,
) -> PyResult<(Array<'py, u32>, Array<'py, u32>, Array<'py, u8>)> {
    let mut packed = Packed::default();
    unwrap_all(trees)?.iter().for_each(|tree| packed.push(tree));
    Ok((
        packed.sizes.into_pyarray(py),
        packed.label_lengths.into_pyarray(py),
        packed.text.into_pyarray(py),
    ))
}

#[pyfunction]
pub fn unpack_trees(
    sizes: PyReadonlyArray1<u32>,
    label_lengths: PyReadonlyArray1<u32>,
    text: PyReadonlyArray1<u8>,
) -> PyResult<Vec<Tree>> {
    let packed = Packed {
        sizes: sizes.to_vec()?,
        label_lengths: label_lengths.to_vec()?,
        text: text.to_vec()?,
    };
    packed.unpack().map(wrap_all).map_err(to_python)
}
