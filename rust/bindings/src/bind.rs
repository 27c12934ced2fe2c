//! Binding each basic kernel to its examples. Python has checked the parameters and the arrays.

use std::sync::Arc;

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBool, PyDict, PyList, PyString};
use treekernels_core::kernel::lexical::LexicalBatch;
use treekernels_core::kernel::string::{self, SubsequenceBatch, SubsequenceRule};
use treekernels_core::kernel::tree::{self, Parameter, Parameters};
use treekernels_core::kernel::vector::{self, PendingBatch, VectorBatch};
use treekernels_core::kernel::words;
use treekernels_core::text::composed;

use crate::Array;
use crate::kernel::Batch;
use crate::run::Run;
use crate::text::to_texts;

#[pyclass(frozen, module = "treekernels._core")]
pub struct WordTable(Arc<words::WordTable>);

#[pymethods]
impl WordTable {
    #[new]
    fn new(rows: PyReadonlyArray2<f64>, is_matrix: bool) -> Self {
        Self(Arc::new(words::WordTable {
            values: rows.as_array().iter().copied().collect(),
            width: rows.shape()[1],
            is_matrix,
        }))
    }
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct Lexicon(Arc<words::Lexicon>);

#[pymethods]
impl Lexicon {
    /// `labels` are those that are words, each with its row in the table and its group.
    #[new]
    fn new(table: &WordTable, labels: Vec<(String, u32, String)>) -> Self {
        Self(Arc::new(words::Lexicon::new(
            Arc::clone(&table.0),
            labels.into_iter(),
        )))
    }
}

fn to_parameter(value: &Bound<PyAny>) -> PyResult<Parameter> {
    Ok(if value.is_none() {
        Parameter::Unset
    } else if let Ok(flag) = value.cast::<PyBool>() {
        Parameter::Flag(flag.is_true())
    } else if let Ok(text) = value.cast::<PyString>() {
        Parameter::Text(composed(text.to_str()?).into_owned())
    } else if let Ok(lexicon) = value.cast::<Lexicon>() {
        Parameter::Lexicon(Arc::clone(&lexicon.get().0))
    } else {
        Parameter::Number(value.extract()?)
    })
}

pub fn to_parameters(parameters: &Bound<PyDict>) -> PyResult<Parameters> {
    let named = parameters
        .iter()
        .map(|(name, value)| Ok((name.extract()?, to_parameter(&value)?)));
    Ok(Parameters(named.collect::<PyResult<_>>()?))
}

#[pyfunction]
pub fn bind_trees(
    py: Python,
    rule: &str,
    parameters: &Bound<PyDict>,
    trees: &Bound<PyList>,
    numbers: Vec<usize>,
    run: &Run,
) -> PyResult<Batch> {
    let parameters = to_parameters(parameters)?;
    let trees = crate::tree::unwrap_all(trees)?;
    run.detach(py, |control| {
        tree::bind(rule, &parameters, trees, numbers, control).map(Batch)
    })
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct VectorRule(vector::Rule);

#[pymethods]
impl VectorRule {
    #[staticmethod]
    fn linear(normalize: bool) -> Self {
        Self(vector::Rule::Linear { normalize })
    }

    #[staticmethod]
    fn polynomial(degree: usize, gamma: f64, coef0: f64) -> Self {
        Self(vector::Rule::Polynomial {
            degree,
            gamma,
            coef0,
        })
    }

    #[staticmethod]
    fn rbf(gamma: f64) -> Self {
        Self(vector::Rule::Rbf { gamma })
    }
}

/// A CSR matrix, with the names of its columns unless those are their numbers.
#[derive(FromPyObject)]
pub struct Csr<'py> {
    starts: PyReadonlyArray1<'py, usize>,
    columns: PyReadonlyArray1<'py, usize>,
    values: PyReadonlyArray1<'py, f64>,
    names: Option<Vec<Vec<u8>>>,
    width: Option<usize>,
}

impl Csr<'_> {
    fn to_vectors(&self, py: Python, run: &Run) -> PyResult<vector::Vectors> {
        let (starts, columns) = (self.starts.as_slice()?, self.columns.as_slice()?);
        let values = self.values.as_slice()?;
        let header = match &self.names {
            Some(names) => vector::Header::Names(names),
            None => vector::Header::Numbers(self.width.unwrap_or(usize::MAX)),
        };
        run.detach(py, |control| {
            vector::Vectors::from_csr(starts, columns, values, header, control)
        })
    }
}

#[pyfunction]
pub fn bind_vectors(
    py: Python,
    rule: &VectorRule,
    rows: Csr,
    numbers: Vec<usize>,
    run: &Run,
) -> PyResult<Batch> {
    let (vectors, width) = (rows.to_vectors(py, run)?, rows.width);
    Ok(py.detach(|| VectorBatch::new(rule.0, vectors, width, numbers).into()))
}

#[pyfunction]
pub fn bind_bags(
    py: Python,
    lexicon: &Lexicon,
    bags: Csr,
    numbers: Vec<usize>,
    run: &Run,
) -> PyResult<Batch> {
    Ok(Batch::from(LexicalBatch {
        bags: bags.to_vectors(py, run)?,
        lexicon: Arc::clone(&lexicon.0),
        numbers,
    }))
}

/// Each example is a text, of characters or of `words`, or a list of tokens as bytes.
fn to_sequences(examples: &Bound<PyList>, words: bool) -> PyResult<string::Sequences> {
    let mut sequences = string::Sequences::default();
    for example in examples {
        examples.py().check_signals()?;
        match example.cast::<PyString>() {
            Ok(text) if words => sequences.push_words(text.to_str()?),
            Ok(text) => sequences.push_characters(text.to_str()?),
            Err(_) => {
                let tokens: Vec<PyBackedBytes> = example.extract()?;
                sequences.push(tokens.iter().map(|token| &**token));
            }
        }
    }
    Ok(sequences)
}

#[pyfunction]
#[pyo3(signature = (lengths, normalize, examples, numbers, run, words=false))]
pub fn bind_spectrum(
    lengths: (usize, usize),
    normalize: bool,
    examples: &Bound<PyList>,
    numbers: &Bound<PyAny>,
    run: &Run,
    words: bool,
) -> PyResult<Batch> {
    if words
        && examples
            .iter()
            .all(|example| example.is_instance_of::<PyString>())
    {
        let (texts, lengths) = (to_texts(examples, numbers)?, lengths.0..=lengths.1);
        let source = Arc::new(string::WordSpectrum { texts, lengths });
        return Ok(PendingBatch::new(source, normalize, numbers.extract()?).into());
    }
    let (sequences, numbers) = (to_sequences(examples, words)?, numbers.extract()?);
    run.detach(examples.py(), |control| {
        string::spectrum(
            &sequences,
            lengths.0..=lengths.1,
            normalize,
            numbers,
            control,
        )
        .map(Batch::from)
    })
}

#[pyfunction]
#[pyo3(signature = (lengths, lam, normalize, examples, numbers, run, words=false))]
pub fn bind_subsequence(
    lengths: (usize, usize),
    lam: f64,
    normalize: bool,
    examples: &Bound<PyList>,
    numbers: Vec<usize>,
    run: &Run,
    words: bool,
) -> PyResult<Batch> {
    let (sequences, (min_length, max_length)) = (to_sequences(examples, words)?, lengths);
    let rule = SubsequenceRule {
        min_length,
        max_length,
        lam,
    };
    run.detach(examples.py(), |control| {
        SubsequenceBatch::new(rule, normalize, sequences, numbers, control).map(Batch::from)
    })
}

/// Splits the weighted kernel values of the first example with the others among its positions.
#[pyfunction]
#[pyo3(signature = (lengths, lam, examples, weights, run, words=false))]
pub fn subsequence_shares<'py>(
    lengths: (usize, usize),
    lam: f64,
    examples: &Bound<'py, PyList>,
    weights: Vec<f64>,
    run: &Run,
    words: bool,
) -> PyResult<Array<'py, f64>> {
    let (sequences, (min_length, max_length)) = (to_sequences(examples, words)?, lengths);
    let rule = SubsequenceRule {
        min_length,
        max_length,
        lam,
    };
    let shares = run.detach(examples.py(), |control| {
        string::position_shares(rule, &sequences, &weights, control)
    })?;
    Ok(shares.into_pyarray(examples.py()))
}
