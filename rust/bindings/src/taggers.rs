//! The taggers' models. Python has checked that their arrays fit together.

use std::collections::HashMap;
use std::sync::Arc;

use numpy::{
    IntoPyArray, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use treekernels_core::tagging::{
    self as core, Beam, Decisions, PolynomialScorer, Role, Rule, Support, Tagged,
};

use crate::Array;
use crate::kernel::Weights;
use crate::run::Run;
use crate::sentences::{Encoder, Sentences};

/// The tags of all tokens end to end, and their margins.
type Flat<'py> = (Array<'py, u32>, Array<'py, f64>);

fn flatten(py: Python, tagged: Vec<Tagged>) -> Flat {
    let tags = Vec::from_iter(tagged.iter().flat_map(|sentence| &sentence.tags).copied());
    let margins = Vec::from_iter(
        tagged
            .iter()
            .flat_map(|sentence| &sentence.margins)
            .copied(),
    );
    (tags.into_pyarray(py), margins.into_pyarray(py))
}

/// The tags of all paths end to end, and each sentence's scores.
type FlatPaths<'py> = (Array<'py, u32>, Vec<Vec<f64>>);

fn flatten_paths<'py>(py: Python<'py>, lists: &[Vec<core::Path>]) -> FlatPaths<'py> {
    let tags = Vec::from_iter(lists.iter().flatten().flat_map(|path| &path.nodes).copied());
    let scores = lists
        .iter()
        .map(|paths| paths.iter().map(|path| path.score).collect());
    (tags.into_pyarray(py), scores.collect())
}

/// A row per token.
fn vectors_of<'a>(matrix: &'a PyReadonlyArray2<f32>) -> PyResult<core::Vectors<'a>> {
    Ok(core::Vectors {
        values: matrix.as_slice()?,
        dimensions: matrix.shape()[1],
    })
}

/// One row, or a row per token.
fn bonuses_of<'a>(matrix: &'a PyReadonlyArray2<f64>) -> PyResult<core::Bonuses<'a>> {
    Ok(core::Bonuses {
        values: matrix.as_slice()?,
        tag_count: matrix.shape()[1],
    })
}

#[derive(FromPyObject)]
pub struct Likelihood {
    rate: f64,
    dropout: f64,
    token_dropout: f64,
    sharing: f64,
    margin: f64,
    seed: u64,
}

/// The features that have weights, those weights, the transitions, and the weights of the context.
type Trained<'py> = (
    Array<'py, usize>,
    Array<'py, f32>,
    Array<'py, f64>,
    Array<'py, f32>,
);

#[pyclass(frozen, module = "treekernels._core")]
pub struct Chain {
    encoder: Arc<core::Encoder>,
    model: core::Chain,
    pruning: Option<core::Pruning>,
}

impl Chain {
    fn input<'a>(
        &'a self,
        sentences: &'a Sentences,
        vectors: &'a PyReadonlyArray2<f32>,
        bonuses: &'a PyReadonlyArray2<f64>,
    ) -> PyResult<core::Input<'a>> {
        Ok(core::Input {
            encoder: &self.encoder,
            pruning: self.pruning.as_ref(),
            sentences: &sentences.0,
            vectors: vectors_of(vectors)?,
            bonuses: bonuses_of(bonuses)?,
        })
    }
}

#[pymethods]
impl Chain {
    #[new]
    fn new(
        encoder: &Encoder,
        weights: PyReadonlyArray1<f32>,
        transitions: PyReadonlyArray1<f64>,
    ) -> PyResult<Self> {
        let model = core::Chain {
            tag_count: transitions.len().isqrt() - 1,
            weights: weights.to_vec()?,
            transitions: transitions.to_vec()?,
        };
        Ok(Self {
            encoder: Arc::clone(&encoder.0),
            pruning: core::Pruning::of(&model.transitions),
            model,
        })
    }

    /// `context` has a row per token, and its rate. Without `likelihood`, this is a perceptron.
    #[staticmethod]
    fn train<'py>(
        encoded: (PyRef<Encoder>, PyReadonlyArray1<u32>, PyReadonlyArray2<f32>),
        context: (PyReadonlyArray2<f32>, f64),
        tagged: (PyRef<Sentences>, PyReadonlyArray1<u32>, Vec<[u32; 2]>),
        order: PyReadonlyArray1<usize>,
        transitions: Vec<f64>,
        likelihood: Option<Likelihood>,
        run: PyRef<'py, Run>,
    ) -> PyResult<Trained<'py>> {
        let py = run.py();
        let ((encoder, features, vectors), (sentences, tags, groups)) = (encoded, tagged);
        let set = core::TrainingSet {
            sentences: &sentences.0,
            tags: tags.as_slice()?,
            encoder: &encoder.0,
            features: features.as_slice()?,
            vectors: vectors_of(&vectors)?,
            context: core::Context {
                vectors: vectors_of(&context.0)?,
                rate: context.1,
            },
            groups: &groups,
        };
        let order = order.as_slice()?;
        let rule = likelihood.map_or(Rule::Perceptron, |given| Rule::Likelihood {
            rate: given.rate,
            dropout: given.dropout,
            token_dropout: given.token_dropout,
            sharing: given.sharing,
            margin: given.margin,
            seed: given.seed,
        });
        let core::Trained {
            model,
            used,
            context_weights,
        } = run.detach(py, |control| {
            core::Chain::train(set, rule, order, transitions, control)
        })?;
        Ok((
            used.into_pyarray(py),
            model.weights.into_pyarray(py),
            model.transitions.into_pyarray(py),
            context_weights.into_pyarray(py),
        ))
    }

    fn tag<'py>(
        &self,
        py: Python<'py>,
        sentences: &Sentences,
        vectors: PyReadonlyArray2<f32>,
        bonuses: PyReadonlyArray2<f64>,
        with_margins: bool,
        run: &Run,
    ) -> PyResult<Flat<'py>> {
        let input = self.input(sentences, &vectors, &bonuses)?;
        let tagged = run.detach(py, |control| self.model.tag(input, with_margins, control))?;
        Ok(flatten(py, tagged))
    }

    fn best_paths<'py>(
        &self,
        py: Python<'py>,
        sentences: &Sentences,
        vectors: PyReadonlyArray2<f32>,
        bonuses: PyReadonlyArray2<f64>,
        count: usize,
        run: &Run,
    ) -> PyResult<FlatPaths<'py>> {
        let input = self.input(sentences, &vectors, &bonuses)?;
        let lists = run.detach(py, |control| self.model.best_paths(input, count, control))?;
        Ok(flatten_paths(py, &lists))
    }
}

#[derive(FromPyObject)]
pub struct Counts<'py> {
    pairs: PyReadonlyArray2<'py, u32>,
    grams: PyReadonlyArray2<'py, u32>,
    counts: PyReadonlyArray1<'py, f64>,
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct Transducer(core::Transducer);

#[pymethods]
impl Transducer {
    #[new]
    fn new(
        py: Python,
        counts: Counts,
        sizes: [usize; 4],
        is_class: Vec<bool>,
        allowed: Vec<bool>,
        run: &Run,
    ) -> PyResult<Self> {
        let [words, units, shapes, tags] = sizes;
        let data = core::PairCounts {
            pairs: counts.pairs.as_slice()?.as_chunks().0,
            grams: counts.grams.as_slice()?,
            counts: counts.counts.as_slice()?,
            sizes: core::Sizes {
                words,
                units,
                shapes,
                tags,
            },
            is_class: &is_class,
        };
        run.detach(py, |control| {
            core::Transducer::estimate(&data, allowed, control).map(Self)
        })
    }

    fn best_paths<'py>(
        &self,
        py: Python<'py>,
        tokens: Vec<[u32; 3]>,
        starts: Vec<usize>,
        bonuses: PyReadonlyArray2<f64>,
        count: usize,
        run: &Run,
    ) -> PyResult<FlatPaths<'py>> {
        let token = |[word, unit, shape]: [u32; 3]| core::Token { word, unit, shape };
        let tokens = Vec::from_iter(tokens.into_iter().map(token));
        let bonuses = bonuses_of(&bonuses)?;
        let lists = run.detach(py, |control| {
            self.0.best_paths(&tokens, &starts, bonuses, count, control)
        })?;
        Ok(flatten_paths(py, &lists))
    }
}

#[derive(FromPyObject)]
pub struct SupportTokens<'py> {
    /// Support × templates.
    features: PyReadonlyArray2<'py, u32>,
    coefficients: Weights<'py>,
    intercept: Vec<f64>,
    degree: usize,
    is_pairwise: bool,
}

#[pyclass(frozen, module = "treekernels._core")]
pub struct TokenClassifier {
    encoder: Arc<core::Encoder>,
    scorer: PolynomialScorer,
    decisions: Decisions,
}

#[pymethods]
impl TokenClassifier {
    #[new]
    fn new(py: Python, encoder: &Encoder, model: SupportTokens, run: &Run) -> PyResult<Self> {
        let degree = model.degree;
        let support = Support {
            features: model.features.as_array().iter().copied().collect(),
            width: model.features.shape()[1],
            coefficients: model.coefficients.to_core(model.features.shape()[0])?,
            intercept: model.intercept,
        };
        let feature_count = encoder.0.feature_count();
        Ok(Self {
            encoder: Arc::clone(&encoder.0),
            scorer: run.detach(py, |control| {
                PolynomialScorer::new(support, degree, feature_count, control)
            })?,
            decisions: if model.is_pairwise {
                Decisions::Pairwise
            } else {
                Decisions::Direct
            },
        })
    }

    fn tag<'py>(
        &self,
        py: Python<'py>,
        sentences: &Sentences,
        bonuses: PyReadonlyArray1<f64>,
        is_backward: bool,
        width: usize,
        run: &Run,
    ) -> PyResult<Flat<'py>> {
        let beam = Beam {
            encoder: &self.encoder,
            scorer: &self.scorer,
            decisions: self.decisions,
            bonuses: bonuses.as_slice()?,
            is_backward,
            width,
        };
        Ok(flatten(
            py,
            run.detach(py, |control| beam.tag(&sentences.0, control))?,
        ))
    }
}

/// Each sentence's concepts, as name, start and end. `roles` has the fields of each tag's `Role`.
#[pyfunction]
pub fn concept_spans(
    sentences: Vec<Vec<PyBackedStr>>,
    roles: HashMap<String, (String, bool, bool)>,
) -> Vec<Vec<(String, usize, usize)>> {
    let role_of = |tag: &PyBackedStr| {
        let (name, continues, leaves_open) = roles.get(&**tag)?;
        Some(Role {
            name,
            continues: *continues,
            leaves_open: *leaves_open,
        })
    };
    let spans_of = |tags: &Vec<PyBackedStr>| {
        core::concepts(tags.iter().map(role_of))
            .into_iter()
            .map(|(name, span)| (name.clone(), span.start, span.end))
            .collect()
    };
    sentences.iter().map(spans_of).collect()
}
