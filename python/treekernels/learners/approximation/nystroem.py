"""A kernel as explicit features, through its values with landmarks (Williams & Seeger 2001)."""

import copy
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    clone,
    is_classifier,
    is_regressor,
)
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from treekernels import checks
from treekernels.batches import Floats, as_batch, size, take
from treekernels.eigen import eigh
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.vector import LinearKernel
from treekernels.learners.approximation.landmarks import STRATEGIES, choose_landmarks, inverse_root
from treekernels.learners.base import INPUT_ATTRIBUTES, KernelEstimator
from treekernels.learners.expansion import Expansion
from treekernels.learners.gram import BorrowedRows
from treekernels.learners.ranking.rank_svm import RankSVM
from treekernels.learners.svm.multiclass_svc import MulticlassSVC
from treekernels.learners.svm.svc import SVC
from treekernels.learners.svm.svr import SVR
from treekernels.memory import allocate_matrix
from treekernels.running import running

_LEARNERS = (SVC, MulticlassSVC, SVR, RankSVM)
_ROWS_PER_BLOCK = 4096


class Nystroem(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelEstimator):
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

    def __init__(
        self,
        kernel: Any,
        *,
        n_components: int = 1000,
        landmarks: str = "boundary",
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.landmarks = landmarks
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Chooses the landmarks among these examples."""
        kernel, batch = clone(as_kernel(self.kernel)), self._training_batch(X)
        count = min(checks.count("n_components", self.n_components), size(batch))
        strategy = checks.choice("landmarks", self.landmarks, STRATEGIES)
        random = check_random_state(self.random_state)
        rows = np.sort(choose_landmarks(strategy, kernel, batch, y, count, random, self.n_jobs))
        landmarks, gram = take(batch, rows), allocate_matrix(count, count)
        with running(self.n_jobs) as run:
            kernel._bind(landmarks, rows.tolist(), run).fill_symmetric(gram, run)
        projection = np.ascontiguousarray(inverse_root(gram)[::-1])
        self.expansion_ = Expansion(
            kernel, rows, kernel._keep(landmarks), projection, np.zeros(count)
        )
        return self

    def transform(self, X: Any) -> Floats:
        """A vector per example."""
        return self._features(X, np.float64)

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
        batch = as_batch(X)
        self.fit(batch, y if is_classifier(learner) else None)
        features = self._features(batch, np.float32)
        rotation = _decorrelate(features)
        fitted = clone(learner).set_params(kernel=BorrowedRows()).fit(features, y, **fit_params)
        blocks = _blocks(len(fitted.support_))
        coefficients = fitted.expansion_.coefficients
        weights = sum(
            (coefficients[:, block] @ features[fitted.support_[block]] for block in blocks),
            np.zeros((len(fitted.intercept_), features.shape[1])),
        )
        return self._folded(fitted, weights @ rotation.T, fitted.intercept_)

    def fold(self, linear: Any) -> Any:
        """One kernel model over the landmarks, with the scores of `linear` after `transform`.

        `linear` is fitted: one of this package's SVMs with `LinearKernel()`, or a linear
        classifier or regressor of scikit-learn, which becomes an `SVC` or `SVR`.
        """
        check_is_fitted(self)
        check_is_fitted(linear)
        refusal = TypeError(
            "expected a linear classifier or regressor of these vectors, with a weight vector per "
            f"class or one in all, not {linear!r}"
        )
        weights = np.atleast_2d(getattr(linear, "coef_", []))
        model = linear if isinstance(linear, _LEARNERS) else _shell_for(linear)
        if model is None or weights.shape != (model._output_count(), len(self.support_)):
            raise refusal
        model = self._folded(model, weights, np.zeros(len(weights)) + linear.intercept_)
        # Some have weights, but a link function or several labels on top.
        sample = take(self.support_vectors_, range(min(8, len(self.support_))))
        ours, theirs = model.predict(sample), linear.predict(self.transform(sample))
        if ours.shape != theirs.shape or not (
            is_classifier(model) or np.allclose(ours, theirs, 1e-4, 1e-6)
        ):
            raise refusal
        return model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.support_)

    def _features(self, X: Any, dtype: Any) -> Floats:
        batch = as_batch(self._scoring_batch(X))
        features, start = allocate_matrix(size(batch), len(self.support_), dtype), 0
        with running(self.n_jobs, self.verbose, total=size(batch), desc="transforming") as run:
            for rows in self.expansion_.kernel_rows(batch, run):
                features[start : (start := start + len(rows))] = rows @ self.dual_coef_.T
        return features

    def _folded(self, linear: Any, weights: Floats, intercept: Floats) -> Any:
        own, model = self.expansion_, copy.copy(linear)
        model.kernel = clone(self.kernel, safe=False)
        coefficients = weights @ own.coefficients
        model.expansion_ = Expansion(own.kernel, own.support, own.examples, coefficients, intercept)
        for name in INPUT_ATTRIBUTES:
            vars(model).pop(name, None)
            if name in vars(self):
                setattr(model, name, vars(self)[name])
        return model

    def _output_count(self) -> int:
        return len(self.support_)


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
    if is_regressor(linear):
        return SVR(None)
    if not is_classifier(linear) or (hasattr(linear, "n_support_") and len(linear.classes_) > 2):
        return None
    model = SVC(None)
    model.classes_ = linear.classes_
    return model
