//! Vectors bound to a kernel that is a function of their dot product.

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::bounds::Bounds;
use super::index::DotIndex;
use super::source::Source;
use super::sparse::{Entry, Vectors, square, squared_distance, sum_over_union};
use super::weights::{Terms, Weights};
use crate::kernel::nearest::Hit;
use crate::kernel::rounding::rounded;
use crate::kernel::{Batch, Coefficients, Columns, Selection, Shortcut, expansion, same_kind};
use crate::lists::Lists;
use crate::number::Number;
use crate::{Control, Error, Result, simd};

/// `‖x‖² + ‖z‖² − 2·x·z` cancels. Past this `γ·(‖x‖² + ‖z‖²)`, that would cost RBF 1e-12.
const MAX_CANCELLATION: f64 = 1e4;

#[derive(Clone, Copy)]
pub enum Rule {
    Linear {
        normalize: bool,
    },
    Polynomial {
        degree: usize,
        gamma: f64,
        coef0: f64,
    },
    Rbf {
        gamma: f64,
    },
}

pub struct VectorBatch {
    rule: Rule,
    vectors: Arc<Vectors>,
    squares: Vec<f64>,
    /// None if the vectors have no fixed length.
    width: Option<usize>,
    numbers: Vec<usize>,
}

impl VectorBatch {
    pub fn new(
        rule: Rule,
        mut vectors: Vectors,
        width: Option<usize>,
        numbers: Vec<usize>,
    ) -> Self {
        if let Rule::Linear { normalize: true } = rule {
            vectors.normalize();
        }
        Self {
            squares: (0..vectors.count())
                .map(|row| square(vectors.row(row)))
                .collect(),
            rule,
            vectors: Arc::new(vectors),
            width,
            numbers,
        }
    }

    /// Refuses queries of another width. `first` numbers the first of them, if there is any.
    fn check_width(&self, width: Option<usize>, first: Option<usize>) -> Result<()> {
        match (width, self.width, first) {
            (Some(theirs), Some(ours), Some(number)) if theirs != ours => {
                Err(Error::invalid(format!(
                    "example {number} has {theirs} features, but is compared with vectors of \
                     {ours}; for a file, pass n_features= to read_examples",
                )))
            }
            _ => Ok(()),
        }
    }

    fn indexed(self: Arc<Self>, rows: &Lists<Entry>, range: Range<usize>) -> Box<dyn Columns> {
        Box::new(VectorColumns {
            first: range.start,
            index: DotIndex::new(rows, range, self.vectors.feature_count()),
            batch: self,
        })
    }
}

impl Batch for VectorBatch {
    fn numbers(&self) -> &[usize] {
        &self.numbers
    }

    fn linear_vectors(&self, _: &Control) -> Result<Option<Arc<Vectors>>> {
        Ok(matches!(self.rule, Rule::Linear { .. }).then(|| Arc::clone(&self.vectors)))
    }

    fn is_normalized(&self) -> bool {
        matches!(self.rule, Rule::Linear { normalize: true })
    }

    fn pair(&self, first: usize, second: usize, _: &Control) -> Result<f64> {
        let (a, b) = (self.vectors.row(first), self.vectors.row(second));
        let dot = || sum_over_union(a, b, |x, z| x * z);
        Ok(match self.rule {
            Rule::Linear { .. } => dot(),
            Rule::Polynomial {
                degree,
                gamma,
                coef0,
            } => (gamma * dot() + coef0).power(degree),
            Rule::Rbf { gamma } => (-gamma * squared_distance(a, b)).exp(),
        })
    }

    fn columns(self: Arc<Self>, range: Range<usize>, _: &Control) -> Result<Box<dyn Columns>> {
        Ok(Arc::clone(&self).indexed(&self.vectors.rows, range))
    }

    fn shortcut(self: Arc<Self>, _: &Control) -> Result<Option<Box<dyn Shortcut>>> {
        let is_linear = matches!(self.rule, Rule::Linear { .. });
        let bounds = is_linear.then(|| Bounds::new(&self.vectors)).flatten();
        Ok(bounds.map(|bounds| {
            Box::new(Bounded {
                batch: self,
                bounds,
            }) as _
        }))
    }

    fn fold(
        self: Arc<Self>,
        coefficients: Coefficients,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        let Some(vectors) = self.linear_vectors(control)? else {
            return expansion::from_rows(self, coefficients, control);
        };
        let weights = vectors.collapse(&coefficients, control)?;
        Ok(match Weights::new(&weights, vectors.feature_count())? {
            Some(weights) => Box::new(LinearScorer {
                batch: self,
                weights,
            }),
            None => self.indexed(&weights, 0..coefficients.outputs),
        })
    }
}

/// The linear kernel on a [`Source`], whose vectors are written out only if a use needs them.
pub struct PendingBatch {
    source: Arc<dyn Source>,
    normalize: bool,
    numbers: Vec<usize>,
    whole: OnceLock<Arc<VectorBatch>>,
}

impl PendingBatch {
    pub fn new(source: Arc<dyn Source>, normalize: bool, numbers: Vec<usize>) -> Self {
        Self {
            source,
            normalize,
            numbers,
            whole: OnceLock::new(),
        }
    }

    fn write(&self, which: &[usize], control: &Control) -> Result<VectorBatch> {
        let vectors = self.source.write(which, &self.numbers, control)?;
        let numbers = which.iter().map(|&at| self.numbers[at]).collect();
        let rule = Rule::Linear {
            normalize: self.normalize,
        };
        Ok(VectorBatch::new(
            rule,
            vectors,
            self.source.width(),
            numbers,
        ))
    }

    fn whole(&self, control: &Control) -> Result<&Arc<VectorBatch>> {
        if let Some(whole) = self.whole.get() {
            return Ok(whole);
        }
        let whole = self.write(&Vec::from_iter(0..self.count()), control)?;
        Ok(self.whole.get_or_init(|| Arc::new(whole)))
    }
}

impl Batch for PendingBatch {
    fn numbers(&self) -> &[usize] {
        &self.numbers
    }

    fn linear_vectors(&self, control: &Control) -> Result<Option<Arc<Vectors>>> {
        self.whole(control)?.linear_vectors(control)
    }

    fn is_normalized(&self) -> bool {
        self.normalize
    }

    fn pair(&self, first: usize, second: usize, control: &Control) -> Result<f64> {
        self.whole(control)?.pair(first, second, control)
    }

    fn columns(
        self: Arc<Self>,
        range: Range<usize>,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        Arc::clone(self.whole(control)?).columns(range, control)
    }

    fn shortcut(self: Arc<Self>, control: &Control) -> Result<Option<Box<dyn Shortcut>>> {
        Arc::clone(self.whole(control)?).shortcut(control)
    }

    fn fold(
        self: Arc<Self>,
        coefficients: Coefficients,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        Arc::clone(self.whole(control)?).fold(coefficients, control)
    }
}

struct Bounded {
    batch: Arc<VectorBatch>,
    bounds: Bounds,
}

impl Shortcut for Bounded {
    fn hits(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        selection: &Selection,
        control: &Control,
    ) -> Result<Vec<Vec<Hit>>> {
        let pending = (queries as &dyn Any).downcast_ref::<PendingBatch>();
        let written = pending.map(|pending| pending.write(which, control));
        let written = written.transpose()?;
        let (queries, rows) = match &written {
            Some(written) => (written, Vec::from_iter(0..which.len())),
            None => (same_kind(queries)?, which.to_vec()),
        };
        let first = rows.first().map(|&row| queries.numbers[row]);
        self.batch.check_width(queries.width, first)?;
        let is_normalized = self.batch.is_normalized();
        let finish = |value| if is_normalized { rounded(value) } else { value };
        let mut search = self.bounds.search(which.len());
        let hits = which.iter().zip(rows).map_while(|(&query, row)| {
            let entries = self.batch.vectors.translate(&queries.vectors, row);
            let entries = Vec::from_iter(entries.filter_map(|(id, value)| Some((id?, value))));
            control.check().ok()?;
            search.hits(&entries, query, selection, finish)
        });
        let hits = hits.collect();
        control.check().map(|()| hits)
    }
}

struct LinearScorer {
    batch: Arc<VectorBatch>,
    weights: Weights,
}

impl Columns for LinearScorer {
    fn width(&self) -> usize {
        self.weights.outputs
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        let (known, mut terms) = (&*self.batch.vectors, Terms::default());
        let first = which.first().map(|&query| queries.numbers()[query]);
        if let Some(queries) = (queries as &dyn Any).downcast_ref::<PendingBatch>() {
            self.batch.check_width(queries.source.width(), first)?;
            let mut rows = rows.iter_mut();
            let score = &mut |entries: &[Entry], square: f64| {
                let Some(row) = rows.next() else { return };
                self.weights.score(entries, &mut terms, row);
                if queries.normalize && square > 0.0 {
                    let scale = square.sqrt().recip();
                    row.iter_mut().for_each(|score| *score *= scale);
                }
            };
            return (queries.source).look_up(which, &queries.numbers, known, score, control);
        }
        let queries: &VectorBatch = same_kind(queries)?;
        self.batch.check_width(queries.width, first)?;
        let (mut entries, mut meter) = (Vec::new(), control.meter());
        for (&query, row) in which.iter().zip(rows) {
            let translated = known.translate(&queries.vectors, query);
            entries.clear();
            entries.extend(translated.filter_map(|(id, value)| Some((id?, value))));
            self.weights.score(&entries, &mut terms, row);
            meter.spend(entries.len())?;
        }
        Ok(())
    }
}

struct VectorColumns {
    batch: Arc<VectorBatch>,
    first: usize,
    index: DotIndex,
}

impl VectorColumns {
    /// Turns dot products into RBF values.
    fn apply_rbf(&self, gamma: f64, queries: &VectorBatch, query: usize, row: &mut [f64]) {
        let (query_square, squares) = (queries.squares[query], &self.batch.squares[self.first..]);
        // A vector far longer than the query is also far from it, so the query's length decides.
        if gamma * query_square > MAX_CANCELLATION {
            self.exact_exponents(gamma, queries, query, row);
        } else {
            simd::dispatch(
                #[inline(always)]
                || {
                    for (value, square) in row.iter_mut().zip(squares) {
                        *value = gamma * (2.0 * *value - query_square - square);
                    }
                },
            );
        }
        simd::exp_of_negatives(row);
    }

    fn exact_exponents(&self, gamma: f64, queries: &VectorBatch, query: usize, row: &mut [f64]) {
        let vectors = &self.batch.vectors;
        let (mut shared, mut unshared) = (Vec::new(), 0.0);
        for (id, value) in vectors.translate(&queries.vectors, query) {
            match id {
                Some(id) => shared.push((id, value)),
                None => unshared += value * value,
            }
        }
        shared.sort_unstable_by_key(|entry| entry.0);
        for (other, value) in (self.first..).zip(row) {
            let squares = queries.squares[query] + self.batch.squares[other];
            let surely_vanishes = gamma * (squares * (1.0 - 1e-9) - 2.0 * *value) > 750.0;
            *value = match surely_vanishes && squares.is_finite() {
                true => f64::NEG_INFINITY,
                false => -gamma * (unshared + squared_distance(&shared, vectors.row(other))),
            };
        }
    }
}

impl Columns for VectorColumns {
    fn width(&self) -> usize {
        self.index.count
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        if let Some(queries) = (queries as &dyn Any).downcast_ref::<PendingBatch>() {
            if let Some(whole) = queries.whole.get() {
                return self.fill(&**whole, which, rows, control);
            }
            let all = Vec::from_iter(0..which.len());
            return self.fill(&queries.write(which, control)?, &all, rows, control);
        }
        let queries: &VectorBatch = same_kind(queries)?;
        let first = which.first().map(|&query| queries.numbers[query]);
        self.batch.check_width(queries.width, first)?;
        let mut translated = Lists::default();
        for &query in which {
            let entries = self.batch.vectors.translate(&queries.vectors, query);
            translated.push(entries.filter_map(|(id, value)| Some((id?, value))));
        }
        self.index.fill(&translated, rows, control)?;
        for (&query, row) in which.iter().zip(rows) {
            match self.batch.rule {
                Rule::Linear { .. } => {}
                Rule::Polynomial {
                    degree,
                    gamma,
                    coef0,
                } => {
                    row.iter_mut().for_each(|dot| *dot = gamma * *dot + coef0);
                    simd::raise(row, degree);
                }
                Rule::Rbf { gamma } => {
                    self.apply_rbf(gamma, queries, query, row);
                    control.check()?;
                }
            }
        }
        Ok(())
    }
}
