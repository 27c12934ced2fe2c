"""Support vector classification, by reduction to binary problems."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import Tags

from treekernels import checks
from treekernels.batches import Floats, Indices
from treekernels.formats.records import LabelSet, are_label_sets, as_label_sets
from treekernels.learners import targets
from treekernels.learners.problems import codes
from treekernels.learners.problems.duals import LOSSES, Dual
from treekernels.learners.svm.classifier import SupportVectorClassifier, Task
from treekernels.learners.training import Solution, Training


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
    """

    _stored = (*SupportVectorClassifier._stored, "decoder_", "multilabel_", "has_label_sets_")

    decoder_: codes.Decoder | None = None
    multilabel_ = has_label_sets_ = False

    def __init__(
        self,
        kernel: Any,
        *,
        C: float = 1.0,
        loss: str = "hinge",
        multiclass: str = "ova",
        code: Any = None,
        decoding: str = "loss",
        class_weight: Mapping[Any, float] | str | None = None,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 1024,
        max_iter: int | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.loss = loss
        self.multiclass = multiclass
        self.code = code
        self.decoding = decoding
        self.class_weight = class_weight
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _task(self, y: Any, weights: Floats) -> Task:
        checks.choice("loss", self.loss, LOSSES)
        checks.choice("multiclass", self.multiclass, ["ova", "ava", "ecoc"])
        checks.choice("decoding", self.decoding, ["loss", "hamming"])
        if self.code is not None and self.multiclass != "ecoc":
            raise ValueError("code applies only to multiclass='ecoc'")
        weights = checks.positive("C", self.C) * weights
        if are_label_sets(y):
            return self._multilabel_task(
                *targets.indicators_of_sets(y, len(weights)), weights, True
            )
        if (matrix := targets.as_indicators(y, len(weights))) is not None:
            return self._multilabel_task(np.arange(matrix.shape[1]), matrix, weights, False)
        classes, class_ids, costs = targets.weighted_classes(y, weights, self.class_weight)
        code, decoder = self._reduction(classes)

        def solve(training: Training, rows: Indices, start: Solution | None) -> Solution:
            duals = Dual.of_code(code, class_ids[rows], costs[rows], self.loss)
            return training.solve(duals, start)

        attributes: dict[str, Any] = {"classes_": classes, "decoder_": decoder}
        attributes |= {"multilabel_": False, "has_label_sets_": False}
        return Task(class_ids, code.shape[1], solve, attributes)

    def _multilabel_task(
        self, labels: NDArray[Any], indicators: NDArray[np.bool_], weights: Floats, has_sets: bool
    ) -> Task:
        if self.multiclass != "ova":
            raise ValueError("a matrix or sets in y mean multilabel, which needs multiclass='ova'")

        def solve(training: Training, rows: Indices, start: Solution | None) -> Solution:
            duals = self._duals_of_labels(labels, indicators[rows], weights[rows])
            return training.solve(duals, start)

        attributes: dict[str, Any] = {"classes_": labels, "decoder_": None}
        attributes |= {"multilabel_": True, "has_label_sets_": has_sets}
        return Task(indicators, len(labels), solve, attributes)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of examples that are predicted right, with all their labels."""
        if not self.has_label_sets_:
            return super().score(X, y, sample_weight)
        predicted = self.predict(X)
        targets.check_length("y", gold := np.fromiter(y, object), len(predicted))
        are_right = [set(a) == set(b) for a, b in zip(as_label_sets(gold), predicted, strict=True)]
        return targets.weighted_mean(are_right, sample_weight)

    @property
    def code_(self) -> NDArray[np.int8]:
        """For "ava" and "ecoc" on three classes or more: classes × problems, of −1, 0 and 1."""
        if self.decoder_ is None:
            raise AttributeError("code_ exists after fitting 'ava' or 'ecoc' on three classes")
        code = self.decoder_.code
        return np.asarray(code.toarray() if sparse.issparse(code) else code)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = self.multiclass == "ova"
        return tags

    def _reduction(self, classes: NDArray[Any]) -> tuple[codes.Code, codes.Decoder | None]:
        code = None if self.code is None else codes.checked_code(self.code, classes)
        if len(classes) == 2:
            return codes.all_vs_all(2), None
        if self.multiclass == "ova":
            return codes.one_vs_all(len(classes)), None
        if self.multiclass == "ava":
            code = codes.all_vs_all(len(classes))
            return code, codes.Decoder(code, "votes")
        if code is None:
            code = codes.error_correcting(len(classes), self.random_state)
        return code, codes.Decoder(code, self.loss if self.decoding == "loss" else "hamming")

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

    def _decisions(self, scores: Floats) -> Floats:
        if self.decoder_ is not None:
            return self.decoder_.decisions(scores)
        return scores if self.multilabel_ else super()._decisions(scores)

    def _decide(self, decisions: Floats) -> NDArray[Any]:
        if self.has_label_sets_:
            sets = (LabelSet(self.classes_[row > 0].tolist()) for row in decisions)
            return np.fromiter(sets, object)
        return (decisions > 0).astype(np.int64) if self.multilabel_ else super()._decide(decisions)

    def _output_count(self) -> int:
        if self.decoder_ is None:
            return len(self.classes_) if self.multilabel_ else super()._output_count()
        classes, problems = self.decoder_.code.shape
        if classes != len(self.classes_):
            raise ValueError("its code does not fit its classes")
        return int(problems)
