"""Choosing an SVC's settings by cross-validation, on kernel rows that all folds share."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import ParameterGrid, check_cv
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from treekernels import checks
from treekernels.batches import Batch, Floats, as_batch, size
from treekernels.formats.records import are_label_sets
from treekernels.learners import targets
from treekernels.learners.svm.classifier import has_probabilities
from treekernels.learners.svm.cross_validation import CrossValidation, Fold, FoldSVC, score_of
from treekernels.learners.svm.grids import default_grid
from treekernels.learners.svm.svc import SVC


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
        `{"C": [1, 10], "kernel__lam": [0.2, 0.4]}`. None is a grid that suits the kernel.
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
    """

    best_estimator_: SVC

    def __init__(
        self,
        kernel: Any,
        *,
        grid: Any = None,
        cv: Any = 5,
        scoring: Any = None,
        probability: bool = False,
        cache_size: float = 1024,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.grid = grid
        self.cv = cv
        self.scoring = scoring
        self.probability = probability
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Searches the grid, and fits the best model. `groups` goes to the splitter."""
        checks.flag("probability", self.probability)
        X, base = as_batch(X), self._svc(SVC)
        batch = base._training_batch(X)
        weights = targets.sample_weights(sample_weight, size(batch))
        truth = base._task(y, weights).truth
        labels = _indexable(y, truth)
        folds = [
            Fold(batch, labels, None if sample_weight is None else weights, train, test)
            for train, test in check_cv(self.cv, truth, classifier=True).split(truth, truth, groups)
        ]
        grid = default_grid(base._checked_kernel(), batch) if self.grid is None else self.grid
        if not (candidates := list(ParameterGrid(grid))) or not folds:
            raise ValueError("the grid or cv is empty")
        found = self._search(candidates, batch, folds)
        self.cv_results_ = _results(candidates, found.scores) | {"tol": found.tolerances}
        self.best_index_ = int(self.cv_results_["rank_test_score"].argmin())
        self.best_params_ = candidates[self.best_index_]
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])
        best = _configured(self._svc(SVC), self.best_params_).set_params(verbose=self.verbose)
        self.best_estimator_ = best.fit(X, y, sample_weight)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """That of `best_estimator_`."""
        return self._best().predict(X)

    def decision_function(self, X: Any) -> Floats:
        """That of `best_estimator_`."""
        return self._best().decision_function(X)

    @available_if(has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """That of `best_estimator_`, with `probability=True`."""
        return np.asarray(self._best().predict_proba(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The best model's score, by `scoring`."""
        return score_of(self.scoring, self._best(), X, y, sample_weight)

    @property
    def classes_(self) -> NDArray[Any]:
        """The sorted labels."""
        return self._best().classes_

    @property
    def n_features_in_(self) -> int:
        """Where X was a matrix."""
        return int(self._best().n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        """Where X was a data frame of numbers."""
        return self._best().feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = get_tags(SVC(self.kernel))
        return tags

    def _best(self) -> SVC:
        check_is_fitted(self)
        return self.best_estimator_

    def _svc(self, kind: type[SVC]) -> SVC:
        settings = {name: getattr(self, name) for name in ("probability", "cache_size", "n_jobs")}
        return kind(clone(self.kernel, safe=False), **settings)

    def _search(
        self, candidates: list[dict[str, Any]], batch: Batch, folds: list[Fold]
    ) -> CrossValidation:
        models = [_configured(self._svc(FoldSVC), settings) for settings in candidates]
        for model in models:
            model.probability &= self.scoring is not None  # Accuracy needs none.
            checks.positive("tol", model.tol)
        validation = CrossValidation(models, folds, self.scoring)
        with tqdm(
            total=len(models), desc="tuning", unit=" settings", disable=not self.verbose
        ) as bar:
            for alike in _grouped(candidates, range(len(models)), _is_of_kernel):
                with models[alike[0]]._training(batch) as training:
                    for path in _grouped(candidates, alike, lambda name: name != "C"):
                        validation.run_path(path, training)
                        bar.update(len(path))
                del training  # Its cache, before the next is made.
        return validation


def _indexable(y: Any, truth: NDArray[Any]) -> Any:
    if are_label_sets(y):
        return np.fromiter(y, object)
    return truth.astype(np.int64) if truth.ndim == 2 else targets.as_labels(y, len(truth))


def _is_of_kernel(name: str) -> bool:
    return name.startswith("kernel") or name not in SVC._get_param_names()


def _configured(model: SVC, settings: Mapping[str, Any]) -> SVC:
    """A name that `SVC` lacks is taken for one of the kernel's, so "lam" is "kernel__lam"."""
    own = SVC._get_param_names()
    full = {n if n.partition("__")[0] in own else f"kernel__{n}": v for n, v in settings.items()}
    model.set_params(**clone(full, safe=False))
    return model


def _grouped(
    candidates: list[dict[str, Any]], rows: Any, matters: Callable[[str], bool]
) -> Iterator[list[int]]:
    """The rows, in groups that agree on the parameters that matter."""
    groups: dict[Any, list[int]] = {}
    for row in rows:
        key = tuple((n, _identity(value)) for n, value in candidates[row].items() if matters(n))
        groups.setdefault(key, []).append(row)
    return iter(groups.values())


def _identity(value: Any) -> Any:
    """A grid's candidates share its objects, but an array makes its numbers anew each time."""
    return repr(value) if np.isscalar(value) else id(value)


def _results(candidates: list[dict[str, Any]], scores: Floats) -> dict[str, Any]:
    means = np.average(scores, axis=1)
    if np.isnan(means).all():
        raise ValueError("every score is NaN: choose another scoring, or fewer folds")
    results: dict[str, Any] = {}
    for name in dict.fromkeys(name for settings in candidates for name in settings):
        values = np.fromiter((settings.get(name) for settings in candidates), object)
        results[f"param_{name}"] = np.ma.array(values, mask=[name not in s for s in candidates])
    results["params"] = candidates
    results |= {f"split{fold}_test_score": own for fold, own in enumerate(scores.T)}
    ranks = rankdata(-np.nan_to_num(means, nan=-np.inf), method="min").astype(np.int32)
    spread = scores.std(axis=1)
    return results | {"mean_test_score": means, "std_test_score": spread, "rank_test_score": ranks}
