"""A kernel as explicit features, through its values with landmarks (Williams & Seeger 2001)."""

import copy
from collections.abc import Iterator
from dataclasses import KW_ONLY, replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    clone,
    is_classifier,
    is_regressor,
)
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from treekernels import checks
from treekernels.batches import Batch, Floats, as_batch, size, take
from treekernels.eigen import eigh
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.vector import LinearKernel
from treekernels.learners.approximation.landmarks import STRATEGIES, choose_landmarks, inverse_root
from treekernels.learners.base import MATRIX_ATTRIBUTES, KernelModel
from treekernels.learners.gram import BorrowedRows
from treekernels.learners.ranking.rank_svm import RankSVM
from treekernels.learners.svm.multiclass_svc import MulticlassSVC
from treekernels.learners.svm.svc import SVC
from treekernels.learners.svm.svr import SVR
from treekernels.memory import allocate_matrix
from treekernels.parameters import parameters
from treekernels.running import running
from treekernels.scoring.calibration import Calibration
from treekernels.scoring.classes import ClassScorer
from treekernels.scoring.expansion import Expansion
from treekernels.scoring.kernel import NumberScorer
from treekernels.scoring.landmarks import Landmarks
from treekernels.sparse_rows import is_sparse

_LEARNERS = (SVC, MulticlassSVC, SVR, RankSVM)
_ROWS_PER_BLOCK = 4096
_ANSWERS = ("predict", "decision_function", "predict_proba")
# The landmarks on which a folded model must answer as the linear one does.
_PROBES = 64


@parameters
class Nystroem(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelModel):
    """Maps examples to vectors whose dot products approximate a kernel, for a linear learner.

    Training then takes time in proportion to the number of examples. It is exact wherever one of
    the two examples is a landmark.

    Parameters
    ----------
    kernel : kernel or function f(X, Y)
    n_components : int
        The landmarks, and the length of the vectors; at most the number of examples.
    landmarks : "boundary", "pivoted" or "random"
        "pivoted" prefers examples unlike those already chosen. "boundary" takes the support
        vectors of an exact classifier on a sample; without class labels it is "random".
    random_state : int or None
    n_jobs, verbose
        As in `SVC`.

    Attributes
    ----------
    support_, support_vectors_ : the landmarks' rows in the training set, and the landmarks
    """

    kernel: Any
    _: KW_ONLY
    n_components: int = 1000
    landmarks: str = "boundary"
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: bool = False

    _stored = ("encoder_", *MATRIX_ATTRIBUTES)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Chooses the landmarks among these examples."""
        self._choose(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """`fit`, and the vectors of the same examples."""
        return self._fit_transform(X, y, np.float64)

    def transform(self, X: Any) -> Floats:
        """A vector per example."""
        batch = as_batch(self._checked(X))
        with running(self.n_jobs, self.verbose, total=size(batch), desc="transforming") as run:
            return self.encoder_.encode(batch, range(size(batch)), run)

    def train(self, learner: Any, X: Any, y: Any, **fit_params: Any) -> Any:
        """Fits this and then a linear learner, and returns the two folded into one kernel model.

        Unlike a pipeline it holds the vectors once, in float32: 4 bytes per example and landmark.

        Parameters
        ----------
        learner : `SVC`, `MulticlassSVC`, `SVR` or `RankSVM`, with `LinearKernel()`
            With many examples, `loss="squared_hinge"` is by far the fastest.
        X, y, fit_params
            As the learner's `fit` takes them, but X as this kernel does.
        """
        if not isinstance(learner, _LEARNERS) or learner.kernel != LinearKernel():
            raise TypeError(f"learner must be linear, such as SVC(LinearKernel()), not {learner!r}")
        features = self._fit_transform(X, y if is_classifier(learner) else None, np.float32)
        rotation = _decorrelate(features)
        fitted = clone(learner).set_params(kernel=BorrowedRows()).fit(features, y, **fit_params)
        blocks = _blocks(len(fitted.support_))
        coefficients = fitted._expansion.matrix
        weights = sum(
            (coefficients[:, block] @ features[fitted.support_[block]] for block in blocks),
            np.zeros((len(fitted.intercept_), features.shape[1])),
        )
        return self._folded(fitted, weights @ rotation.T, fitted.intercept_)

    def fold(self, linear: Any) -> Any:
        """One kernel model over the landmarks, with the scores of `linear` after `transform`.

        `linear` is fitted: one of this package's SVMs with `LinearKernel()`, or a linear
        classifier or regressor of scikit-learn, which becomes an `SVC` or `SVR`. One that would
        then answer otherwise, or lose its probabilities, is refused.
        """
        check_is_fitted(self)
        check_is_fitted(linear)
        if (model := self._fold(linear)) is None:
            raise TypeError(
                "expected a linear classifier or regressor of these vectors, with a weight vector "
                f"per class or one in all, and no other way to answer, not {linear!r}"
            )
        return model

    @property
    def _expansion(self) -> Expansion:
        """The landmarks, with the matrix that maps their kernel values to a vector."""
        return self.encoder_.expansion

    @property
    def n_examples_held_(self) -> int:
        """How many training examples a model file of it holds: the landmarks."""
        return self.encoder_.n_examples_held_

    @property
    def _n_features_out(self) -> int:
        return len(self.support_)

    def _fit_transform(self, X: Any, y: Any, dtype: type) -> Floats:
        count = size(encoded := self._choose(X, y))
        with running(self.n_jobs, self.verbose, total=count, desc="transforming") as run:
            return self.encoder_.vectors(encoded, range(count), run, dtype)

    def _choose(self, X: Any, y: Any) -> Batch:
        """Fits, and returns the examples as the kernel's encoders gave them."""
        kernel, wanted = as_kernel(self.kernel), checks.count("n_components", self.n_components)
        strategy = checks.choice("landmarks", self.landmarks, STRATEGIES)
        encoded = self._encoded(self._training_set(X))
        kernel, batch = encoded.kernel or kernel, encoded.examples
        count, random = min(wanted, size(batch)), check_random_state(self.random_state)
        rows = np.sort(choose_landmarks(strategy, kernel, batch, y, count, random, self.n_jobs))
        gram = allocate_matrix(count, count)
        with running(self.n_jobs) as run:
            kernel._bind(take(batch, rows), rows.tolist(), run).fill_symmetric(gram, run)
        projection = np.ascontiguousarray(inverse_root(gram)[::-1])
        self.encoder_: Landmarks = Landmarks(encoded.expansion(rows, projection, np.zeros(count)))
        return batch

    def _fold(self, linear: Any, answers: tuple[str, ...] = _ANSWERS) -> Any:
        """None unless the folded model gives these answers as `linear` does."""
        weights = getattr(linear, "coef_", [])
        weights = np.atleast_2d(weights.tocsr().toarray() if is_sparse(weights) else weights)
        model = linear if isinstance(linear, _LEARNERS) else _shell_for(linear)
        if model is None or weights.shape[1] != len(self.support_):
            return None
        # Some have weights, but a link function, a vote or several labels on top.
        with running(self.n_jobs) as run:
            rows = np.arange(len(self.support_))[:: 1 + len(self.support_) // _PROBES]
            vectors = self.encoder_.vectors(
                take(self._expansion.examples, rows), rows.tolist(), run
            )
        intercept, identity = np.zeros(len(weights)) + linear.intercept_, np.eye(len(weights))
        outputs = Expansion(
            None, np.arange(len(weights)), [], identity, intercept, None, len(weights)
        )
        probe = replace(model.scorer_, expansion=outputs)
        if probe._output_count() != len(weights):
            return None
        for method in filter(partial(hasattr, linear), answers):
            theirs = getattr(linear, method)(vectors)
            ours = getattr(probe, method)(vectors @ weights.T)
            is_label = method == "predict" and is_classifier(model)  # A tie may fall either way.
            if ours.shape != theirs.shape or not (
                is_label or np.allclose(ours, theirs, 1e-4, 1e-6)
            ):
                return None
        return self._folded(model, weights, intercept)

    def _folded(self, linear: Any, weights: Floats, intercept: Floats) -> Any:
        model, coefficients = copy.copy(linear), weights @ self._expansion.matrix
        model.kernel = clone(self.kernel, safe=False)
        expansion = replace(self._expansion, coefficients=coefficients, intercept=intercept)
        model.scorer_ = replace(linear.scorer_, expansion=expansion)
        for name in MATRIX_ATTRIBUTES:
            vars(model).pop(name, None)
            if name in vars(self):
                setattr(model, name, vars(self)[name])
        return model

    def _check_loaded(self) -> None:
        checks.part(self.encoder_, Landmarks)


def _blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + _ROWS_PER_BLOCK) for start in range(0, count, _ROWS_PER_BLOCK))


def _decorrelate(features: Floats) -> Floats:
    """Rotates them in place onto their principal axes, where Newton's method needs fewer steps."""
    products = np.zeros((features.shape[1],) * 2)
    for block in _blocks(len(features)):
        products += features[block].T @ features[block]
    rotation = eigh(products)[1]
    narrow = rotation.astype(features.dtype)
    for block in _blocks(len(features)):
        features[block] = features[block] @ narrow
    return rotation


def _shell_for(linear: Any) -> SVC | SVR | None:
    """A model of ours that answers as scikit-learn's would, still without its expansion."""
    nothing = Expansion(None, np.arange(0), [], None, np.empty(0))
    if is_regressor(linear):
        regressor = SVR(None)
        regressor.scorer_ = NumberScorer(nothing)
        return regressor
    if not is_classifier(linear):
        return None
    # A curve of slope 1 gives the probabilities of logistic regression.
    curve = Calibration(np.zeros(1), np.ones(2)) if hasattr(linear, "predict_proba") else None
    classifier = SVC(None, probability=curve is not None)
    classifier.scorer_ = ClassScorer(nothing, linear.classes_, calibration=curve)
    return classifier
