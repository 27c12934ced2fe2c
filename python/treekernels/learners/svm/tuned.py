"""Choosing an SVC's settings by cross-validation, on kernel rows that all folds share."""

import warnings
from collections.abc import Iterator
from dataclasses import KW_ONLY
from numbers import Integral
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import GroupKFold, ParameterGrid, StratifiedGroupKFold, check_cv
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from treekernels import checks
from treekernels.batches import Floats, Indices, as_batch, size
from treekernels.encoders.base import Encoding
from treekernels.formats.records import are_label_sets
from treekernels.learners import targets
from treekernels.learners.svm.classifier import has_probabilities
from treekernels.learners.svm.cross_validation import (
    OF_ALL_CLASSES,
    Fold,
    FoldSVC,
    score_of,
)
from treekernels.learners.svm.search import Search, configured
from treekernels.learners.svm.svc import SVC
from treekernels.parameters import parameters
from treekernels.running import running


@parameters
class TunedSVC(ClassifierMixin, BaseEstimator):
    """An `SVC` that chooses C and its kernel's parameters by cross-validation, and then refits.

    It chooses as `GridSearchCV(SVC(kernel), grid)` does. But kernel values are computed once for
    all folds and values of C, and each value of C starts from the solution for the one before.

    Parameters
    ----------
    kernel
        As in `SVC`.
    grid : mapping, list of mappings, or None
        The values to try for any parameters of `SVC`, such as
        `{"C": [1, 10], "kernel__lam": [0.2, 0.4]}`. None is a search that suits the kernel:
        the weights of a sum's parts, one after another, and then a grid of its other parameters.
    cv : int, splitter or list of splits
        As in scikit-learn: a number gives stratified folds, without shuffling.
    scoring : str, function or None
        A scorer of scikit-learn, such as "f1_macro". None is accuracy.
    probability, cache_size, n_jobs, verbose
        As in `SVC`.

    Attributes
    ----------
    best_estimator_ : the `SVC` with the best settings, fitted on all examples
    best_params_, best_score_, best_index_, cv_results_ : as in `GridSearchCV`, without the times.
        On folds of 2,000 examples or more, settings that are clearly behind are solved only
        roughly; `cv_results_["tol"]` has each one's tolerance

    Examples
    --------
    Single letters cannot tell these classes apart, but pairs of letters can.

    >>> texts, labels = ["abab", "baba", "aabb", "bbaa"] * 3, ["mixed", "mixed", "runs", "runs"] * 3
    >>> grid = {"kernel__length": [1, 2]}
    >>> tk.TunedSVC(tk.SpectrumKernel(1), grid=grid, cv=3).fit(texts, labels).best_params_
    {'kernel__length': 2}
    """

    kernel: Any
    _: KW_ONLY
    grid: Any = None
    cv: Any = 5
    scoring: Any = None
    probability: bool = False
    cache_size: float = 1024
    n_jobs: int | None = None
    verbose: bool = False

    # For the command line: further settings of the `SVC`, and parameters that are not to be tuned.
    _settings = MappingProxyType[str, object]({})
    _fixed = frozenset[str]()

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Searches the grid, and fits the best model.

        The examples of one of the `groups` share a fold, in the search and for probabilities.
        """
        checks.flag("probability", self.probability)
        X, base = as_batch(X), self._svc(SVC)
        data = base._training_set(X)
        weights = targets.sample_weights(sample_weight, size(data.examples))
        truth = base._task(y, weights).truth
        if groups is not None:
            groups = targets.distinct(targets.as_labels(groups, len(truth), "groups"), "group")[1]
        shared = data.examples, _indexable(y, truth), None if sample_weight is None else weights
        folds = [Fold(*shared, groups, *split) for split in self._splits(truth, weights, groups)]
        if not folds:
            raise ValueError("the grid or cv is empty")
        with (
            running(self.n_jobs) as run,
            tqdm(total=0, desc="tuning", unit=" settings", disable=not self.verbose) as bar,
        ):
            # No encoder sees y, so each is fitted once on all of X, and all folds share its rows.
            encoding = Encoding(run, is_fitting=True, verbose=self.verbose)
            search = Search(self._svc(FoldSVC), data, encoding, folds, self.scoring, bar)
            if self.grid is None:
                search.try_defaults(self._fixed)
            else:
                search.try_all(list(ParameterGrid(self.grid)))
        candidates, self.cv_results_ = search.candidates, search.results()
        del search  # Its matrices, before the refit makes a cache.
        self.best_index_ = int(self.cv_results_["rank_test_score"].argmin())
        self.best_params_ = candidates[self.best_index_]
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])
        best = configured(self._svc(SVC), self.best_params_).set_params(verbose=self.verbose)
        # The grid may hold another kernel, which reads X in its own way.
        encoded = best._encoded(best._training_set(X), encoding)
        self.best_estimator_: SVC = best._learn(encoded, best._task(y, weights), groups)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Calls this method of `best_estimator_`."""
        return self._best().predict(X)

    def decision_function(self, X: Any) -> Floats:
        """Calls this method of `best_estimator_`."""
        return self._best().decision_function(X)

    @available_if(has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """The probabilities of `best_estimator_`. It needs `probability=True`."""
        return np.asarray(self._best().predict_proba(X))

    def can_score(self, X: Any) -> NDArray[np.bool_]:
        """Calls this method of `best_estimator_`."""
        return self._best().can_score(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The best model's score, by `scoring`."""
        return score_of(self.scoring, self._best(), X, y, sample_weight)

    @property
    def classes_(self) -> NDArray[Any]:
        """The sorted labels."""
        return self._best().classes_

    @property
    def n_features_in_(self) -> int:
        """The number of columns, if X was a matrix."""
        return int(self._best().n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        """The names of the columns, if X was a data frame of numbers."""
        return self._best().feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = get_tags(SVC(self.kernel))
        return tags

    def _best(self) -> SVC:
        check_is_fitted(self)
        return self.best_estimator_

    def _splits(
        self, truth: NDArray[Any], weights: Floats, groups: Indices | None
    ) -> Iterator[tuple[Indices, Indices]]:
        """A fold must learn two classes, or all if the scoring needs that: it keeps their rows."""
        is_plain = isinstance(self.cv, Integral) and truth.ndim == 1
        if is_plain and (most := np.unique(truth, return_counts=True)[1].max()) < self.cv:
            raise ValueError(f"cv is {self.cv}, but no class has over {most} examples: lower cv")
        splitter = check_cv(self.cv, truth, classifier=True)
        if groups is not None and isinstance(self.cv, Integral):
            splitter = (StratifiedGroupKFold if truth.ndim == 1 else GroupKFold)(self.cv)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")
            splits = list(splitter.split(truth, truth, groups))
        for train, test in splits:
            learned = np.unique(truth[train[weights[train] > 0]])
            if truth.ndim == 1 and (len(learned) < 2 or str(self.scoring) in OF_ALL_CLASSES):
                stays = ~np.isin(truth[test], learned)
                stays = stays if groups is None else np.isin(groups[test], groups[test[stays]])
                train, test = np.r_[train, test[stays]], test[~stays]
            yield from [(train, test)] if len(test) else []

    def _svc(self, kind: type[SVC]) -> SVC:
        settings = {name: getattr(self, name) for name in ("probability", "cache_size", "n_jobs")}
        model = kind(clone(self.kernel, safe=False), **settings)
        model.set_params(**self._settings)
        return model


def _indexable(y: Any, truth: NDArray[Any]) -> Any:
    if are_label_sets(y):
        return np.fromiter(y, object)
    return truth.astype(np.int64) if truth.ndim == 2 else targets.as_labels(y, len(truth))
