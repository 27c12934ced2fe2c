"""The search of `TunedSVC`: which settings it tries, and in what order."""

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, Never, TypeAlias

import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from tqdm import tqdm

from treekernels import checks
from treekernels.batches import Floats, size
from treekernels.encoders.base import Encoding
from treekernels.learners.gram import cache_bytes
from treekernels.learners.svm import grids
from treekernels.learners.svm.cross_validation import CrossValidation, Fold
from treekernels.learners.svm.shared_terms import SharedTerms
from treekernels.learners.svm.svc import SVC
from treekernels.learners.training import TrainingSet

Settings: TypeAlias = dict[str, Any]


class Search:
    """It gathers `candidates`, which are changes to one model, and their scores on the folds."""

    def __init__(
        self,
        model: SVC,
        data: TrainingSet,
        encoding: Encoding,
        folds: list[Fold],
        scoring: object,
        bar: "tqdm[Never]",
    ) -> None:
        self._model, self._data, self._encoding = model, data, encoding
        self._scoring, self._bar = scoring, bar
        self._validation = CrossValidation(folds, scoring)
        self._terms = SharedTerms(size(data.examples), cache_bytes(model.cache_size))
        self.candidates: list[Settings] = []

    def try_defaults(self, fixed: Container[str]) -> None:
        """The kernel's parameters, and then each weight. All together would be too many."""
        run, plain = self._encoding.run, self._encoded(self._model)

        def with_costs(settings: Settings, encoded: TrainingSet) -> list[Settings]:
            costs = [self._model.C] if "C" in fixed else grids.costs(encoded, run)
            return [settings | {"C": cost} for cost in costs]

        weights = grids.weight_grid(plain, fixed, run)
        grid = list(ParameterGrid(grids.parameter_grid(plain, fixed, run)))
        given = {name: values[0] for name, values in weights.items()}
        first = [cost | settings | given for cost in with_costs({}, plain) for settings in grid]
        self.try_all(first, is_whole=not weights)
        for name, values in weights.items():
            best = self.candidates[self.results()["rank_test_score"].argmin()]
            others = [best | {name: value} for value in values[1:]]
            each = (with_costs(other, self._encoded(self._with(other))) for other in others)
            self.try_all(list(chain.from_iterable(each)), is_whole=False)

    def try_all(self, candidates: list[Settings], is_whole: bool = True) -> None:
        """`is_whole` says that the search has no other candidates."""
        if not candidates:
            raise ValueError("the grid or cv is empty")
        models = [self._with(settings) for settings in candidates]
        for model in models:
            model.probability &= self._scoring is not None  # Accuracy needs none.
            model.probability |= self._scoring == "neg_log_loss"
            checks.positive("tol", model.tol)
        rows = self._validation.add(models)
        self.candidates += candidates
        self._bar.total = len(self.candidates)
        groups = list(_grouped(self.candidates, rows, _is_of_kernel))
        for alike in groups:
            self._try_kernel(models[alike[0] - rows[0]], alike, len(groups) > 1 or not is_whole)

    def _try_kernel(self, model: SVC, rows: list[int], is_one_of_many: bool) -> None:
        """For the candidates that have this model's kernel."""
        encoded = self._encoded(model)
        total = self._terms.matrix(encoded, self._encoding.run) if is_one_of_many else None
        if total is not None:
            encoded = TrainingSet(None, total)
        with model._training(encoded) as training:
            for path in _grouped(self.candidates, rows, lambda name: name != "C"):
                self._validation.run_path(path, training)
                self._bar.update(len(path))

    def results(self) -> dict[str, Any]:
        scores, tolerances = self._validation.scores, self._validation.tolerances
        return _results(self.candidates, scores) | {"tol": tolerances}

    def _with(self, settings: Settings) -> SVC:
        return configured(clone(self._model), settings)

    def _encoded(self, model: SVC) -> TrainingSet:
        return model._encoded(self._data._replace(kernel=model._checked_kernel()), self._encoding)


def _is_of_kernel(name: str) -> bool:
    return name.startswith("kernel") or name not in SVC._get_param_names()


def configured(model: SVC, settings: Mapping[str, object]) -> SVC:
    """A name that `SVC` lacks is taken for one of the kernel's, so "lam" is "kernel__lam"."""
    known = SVC._get_param_names()
    full = {n if n.partition("__")[0] in known else f"kernel__{n}": v for n, v in settings.items()}
    model.set_params(**clone(full, safe=False))
    return model


def _grouped(
    candidates: list[Settings], rows: Iterable[int], matters: Callable[[str], bool]
) -> Iterator[list[int]]:
    """The rows, in groups that agree on the parameters that matter."""
    groups: dict[Hashable, list[int]] = {}
    for row in rows:
        key = tuple((n, _identity(value)) for n, value in candidates[row].items() if matters(n))
        groups.setdefault(key, []).append(row)
    return iter(groups.values())


def _identity(value: object) -> Hashable:
    """A grid's candidates share its objects, but an array makes its numbers anew each time."""
    return repr(value) if np.isscalar(value) else id(value)


def _results(candidates: list[Settings], scores: Floats) -> dict[str, Any]:
    means = np.average(scores, axis=1)
    if np.isnan(means).all():
        raise ValueError("every score is NaN: choose another scoring, or fewer folds")
    results: dict[str, Any] = {}
    for name in dict.fromkeys(name for settings in candidates for name in settings):
        values = np.fromiter((settings.get(name) for settings in candidates), object)
        results[f"param_{name}"] = np.ma.array(values, mask=[name not in s for s in candidates])
    results["params"] = candidates
    results |= {f"split{fold}_test_score": column for fold, column in enumerate(scores.T)}
    ranks = rankdata(-np.nan_to_num(means, nan=-np.inf), method="min").astype(np.int32)
    spread = scores.std(axis=1)
    return results | {"mean_test_score": means, "std_test_score": spread, "rank_test_score": ranks}
