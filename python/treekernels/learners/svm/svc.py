"""Support vector classification, by reduction to binary problems."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from treekernels import checks
from treekernels.batches import Floats, Indices
from treekernels.formats.records import are_label_sets
from treekernels.learners import targets
from treekernels.learners.problems import codes
from treekernels.learners.problems.duals import LOSSES, Dual
from treekernels.learners.svm.classifier import SupportVectorClassifier, Task
from treekernels.learners.training import Solution, Training
from treekernels.parameters import parameters
from treekernels.scoring.classes import ClassScorer, Labels
from treekernels.scoring.decoder import Code, Decoder
from treekernels.sparse_rows import is_sparse


@parameters
class SVC(SupportVectorClassifier):
    """A support vector classifier for any kernel.

    Parameters
    ----------
    kernel : kernel, function f(X, Y), or "precomputed"
    C : float
        The cost of a margin violation. Normalised kernels want a large one, such as 10.
    loss : "hinge" or "squared_hinge"
    multiclass : "ova", "ava" or "ecoc"
        A classifier per class against all others, per pair of classes, or per column of a code.
        A 0/1 matrix `y`, or the label sets that `read_examples` gives, mean multilabel, which is
        one-vs-all. Predictions then have that form too.
    code : matrix or None
        For "ecoc": a row per class of −1, 0 and 1. None is exhaustive for up to 7 classes, and
        else random.
    decoding : "loss" or "hamming"
        For "ecoc": whether a class's distance sums the training loss, or the wrong signs.
    class_weight : mapping, "balanced" or None
        A factor on C for the examples of each class.
    probability : bool
        Adds `predict_proba`, calibrated on the scores of five folds. Predictions stay the same.
    tol : float
        The largest violation of the optimality conditions that may remain.
    cache_size : float
        Megabytes of kernel rows to keep while fitting.
    max_iter : int or None
        A cap on the steps for each problem. None is 10 million, or 1,000 per variable if more.
    random_state : int or None
        For a random code.
    n_jobs : int or None
        Threads. None is all usable cores, or `OMP_NUM_THREADS` where set.
    verbose : bool
        Show progress bars.

    Attributes
    ----------
    classes_ : the sorted labels
    support_, support_vectors_ : the training rows and examples that the model keeps
    dual_coef_ : problems × support
    intercept_, n_iter_ : one per problem
    scorer_ : what it answers with, and what `load_scorer` gives

    Examples
    --------
    >>> trees = ["(S (WP Who) (VP wrote (NP Hamlet)))", "(S (WRB Where) (VP is (NP Aspen)))"]
    >>> model = tk.SVC(tk.PartialTreeKernel(), C=10).fit(trees, ["person", "place"])
    >>> model.predict(["(S (WRB Where) (VP is (NP Oslo)))"]).tolist()
    ['place']
    """

    kernel: Any
    _: KW_ONLY
    C: float = 1.0
    loss: str = "hinge"
    multiclass: str = "ova"
    code: Any = None
    decoding: str = "loss"
    class_weight: Mapping[Any, float] | str | None = None
    probability: bool = False
    tol: float = 0.001
    cache_size: float = 1024
    max_iter: int | None = None
    random_state: Any = None
    n_jobs: int | None = None
    verbose: bool = False

    def _task(self, y: Any, weights: Floats) -> Task:
        checks.choice("loss", self.loss, LOSSES)
        checks.choice("multiclass", self.multiclass, ["ova", "ava", "ecoc"])
        checks.choice("decoding", self.decoding, ["loss", "hamming"])
        if self.code is not None and self.multiclass != "ecoc":
            raise ValueError("code applies only to multiclass='ecoc'")
        cost = checks.positive("C", self.C)
        if are_label_sets(y):
            labels, indicators = targets.indicators_of_sets(y, len(weights))
            return self._multilabel_task(labels, indicators, weights, "sets")
        if (matrix := targets.as_indicators(y, len(weights))) is not None:
            return self._multilabel_task(np.arange(matrix.shape[1]), matrix, weights, "matrix")
        classes, class_ids, costs = targets.weighted_classes(y, cost * weights, self.class_weight)
        code, decoder = self._reduction(classes)

        def solve(training: Training, rows: Indices, start: Solution | None) -> Solution:
            duals = Dual.of_code(code, class_ids[rows], costs[rows], self.loss)
            return training.solve(duals, start)

        scorer = partial(ClassScorer, classes_=classes, decoder=decoder)
        return Task(class_ids, weights, code.shape[1], solve, scorer)

    def _multilabel_task(
        self, labels: NDArray[Any], indicators: NDArray[np.bool_], weights: Floats, form: Labels
    ) -> Task:
        if self.multiclass != "ova":
            raise ValueError("a matrix or sets in y mean multilabel, which needs multiclass='ova'")

        def solve(training: Training, rows: Indices, start: Solution | None) -> Solution:
            duals = self._duals_of_labels(labels, indicators[rows], self.C * weights[rows])
            return training.solve(duals, start)

        scorer = partial(ClassScorer, classes_=labels, labels=form)
        return Task(indicators, weights, len(labels), solve, scorer)

    @property
    def code_(self) -> NDArray[np.int8]:
        """For "ava" and "ecoc" on three classes or more: classes × problems, of −1, 0 and 1."""
        if self.scorer_.decoder is None:
            raise AttributeError("code_ exists after fitting 'ava' or 'ecoc' on three classes")
        code = self.scorer_.decoder.code
        return np.asarray(code.tocsr().toarray() if is_sparse(code) else code)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = self.multiclass == "ova"
        return tags

    def _reduction(self, classes: NDArray[Any]) -> tuple[Code, Decoder | None]:
        code = None if self.code is None else codes.checked_code(self.code, classes)
        if len(classes) == 2:
            return codes.all_vs_all(2), None
        if self.multiclass == "ova":
            return codes.one_vs_all(len(classes)), None
        if self.multiclass == "ava":
            code = codes.all_vs_all(len(classes))
            return code, Decoder(code, "votes")
        if code is None:
            code = codes.error_correcting(len(classes), self.random_state)
        return code, Decoder(code, self.loss if self.decoding == "loss" else "hamming")

    def _duals_of_labels(
        self, labels: NDArray[Any], indicators: NDArray[np.bool_], weights: Floats
    ) -> Iterator[Dual]:
        """A mapping of class weights applies to the examples that have each label."""
        is_balanced = isinstance(self.class_weight, str) and self.class_weight == "balanced"
        factors = targets.class_weights(self.class_weight, labels, np.ones(len(labels)))
        for has_label, factor in zip(indicators.T.astype(np.intp), factors, strict=True):
            sides = np.array([1.0, factor])
            if is_balanced:
                sides = targets.class_weights("balanced", sides, np.bincount(has_label, weights, 2))
            signs, costs = 2.0 * has_label - 1, weights * sides[has_label]
            yield Dual.of_margins(np.arange(len(signs)), signs, costs, self.loss)
