"""The kernel perceptron (Freund & Schapire 1999)."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if

from treekernels import checks
from treekernels.batches import Batch, Floats, Indices, concatenate, size
from treekernels.learners import targets
from treekernels.learners.classifier import KernelClassifier
from treekernels.learners.expansion import Expansion
from treekernels.learners.perceptrons.mistakes import VARIANTS, Mistakes
from treekernels.learners.training import Training
from treekernels.running import one_thread_at_a_time, running


class KernelPerceptron(KernelClassifier):
    """Unless its class scores highest, an example is added to it and taken from its best rival.

    Parameters
    ----------
    kernel
        As in `SVC`.
    variant : "averaged", "plain" or "voted"
        Predict by the mean of the weights after each visit, by the last, or by their votes.
    epochs : int
        Passes that `fit` makes.
    fit_intercept : bool
        Adds a constant feature 1, which is large beside the values of a normalised kernel.
    shuffle : bool
        Whether `fit` visits the examples in a new random order in each pass.
    random_state : int or None
    cache_size, n_jobs, verbose
        As in `SVC`.
    """

    _stored = (*KernelClassifier._stored, "mistakes_")

    def __init__(
        self,
        kernel: Any,
        *,
        variant: str = "averaged",
        epochs: int = 5,
        fit_intercept: bool = False,
        shuffle: bool = True,
        random_state: Any = 0,
        cache_size: float = 1024,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.variant = variant
        self.epochs = epochs
        self.fit_intercept = fit_intercept
        self.shuffle = shuffle
        self.random_state = random_state
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns afresh. An example's weight is the size of its updates."""
        batch = self._training_batch(X)
        weights = targets.sample_weights(sample_weight, size(batch))
        classes, class_ids, _ = targets.weighted_classes(y, weights, None)
        rows, epochs = np.flatnonzero(weights), checks.count("epochs", self.epochs)
        random = check_random_state(self.random_state)
        shuffle = checks.flag("shuffle", self.shuffle)
        order = [random.permutation(rows) if shuffle else rows for _ in range(epochs)]
        self._learn(
            batch, class_ids, weights, np.concatenate(order), self._no_mistakes(len(classes))
        )
        self.classes_, self.n_iter_ = classes, epochs
        return self

    @available_if(lambda self: not self._is_precomputed())  # type: ignore[untyped-decorator]
    @one_thread_at_a_time
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One more pass, over these examples in their order.

        The first call needs `classes`, and fixes the kernel and the variant.
        """
        is_first = not self.__sklearn_is_fitted__()
        if is_first and classes is None:
            raise ValueError("the first call of partial_fit needs classes: all the labels to come")
        known = self.classes_ if classes is None else targets.as_classes(classes)
        if not is_first and not np.array_equal(known, self.classes_):
            raise ValueError(f"classes must stay {self.classes_.tolist()}, as in the first call")
        batch = self._training_batch(X, reset=is_first)
        class_ids = targets.indices_among(known, targets.as_labels(y, size(batch)))
        weights = targets.sample_weights(sample_weight, size(batch))
        past = self._no_mistakes(len(known)) if is_first else self.mistakes_
        self._learn(batch, class_ids, weights, np.flatnonzero(weights), past)
        self.classes_, self.n_iter_ = known, 1
        return self

    def decision_function(self, X: Any) -> Floats:
        """A column per class, or a vector for two: scores or, if voted, shares of the votes."""
        if not self.__sklearn_is_fitted__() or self.mistakes_.variant != "voted":
            return super().decision_function(X)
        X = self._scoring_batch(X)
        with running(self.n_jobs) as run:
            blocks = self.expansion_.kernel_rows(X, run)
            votes = [self.mistakes_.votes(rows) for rows in blocks]
        return self._decisions(np.concatenate([np.empty((0, len(self.classes_))), *votes]))

    def _no_mistakes(self, class_count: int) -> Mistakes:
        variant = checks.choice("variant", self.variant, VARIANTS)
        return Mistakes(variant, class_count, checks.flag("fit_intercept", self.fit_intercept))

    def _learn(
        self, batch: Batch, class_ids: Indices, weights: Floats, order: Indices, past: Mistakes
    ) -> None:
        old = self.expansion_ if past.visits else None
        with self._training(batch, kernel=None if old is None else old.kernel) as training:
            scores = self._scores_so_far(batch, old, past)
            table = _visit(training, scores, class_ids, weights, order, past.has_intercept)
            rows, new_indices = np.unique(table[:, 1], return_inverse=True)
            examples, support = training.keep(rows), rows + past.examples_seen
        steps, table[:, 1] = weights[table[:, 1]], new_indices
        if old is not None:
            table[:, :2] += past.visits, len(old.support)
            examples, support = concatenate(old.examples, examples), np.r_[old.support, support]
        self.mistakes_: Mistakes = replace(
            past,
            visits=past.visits + len(order),
            examples_seen=past.examples_seen + size(batch),
            table=np.concatenate([past.table, table]),
            steps=np.concatenate([past.steps, steps]),
        )
        weighed = self.mistakes_.coefficients(len(support), averaged=past.variant == "averaged")
        self.expansion_ = Expansion(training.kernel, support, examples, *weighed)

    def _scores_so_far(self, batch: Batch, old: Expansion | None, past: Mistakes) -> Floats:
        """Classes × examples, under the last weights."""
        if old is None:
            return np.zeros((past.class_count, size(batch)))
        coefficients, intercept = past.coefficients(len(old.support), averaged=False)
        with running(self.n_jobs) as run:
            scores = replace(old, coefficients=coefficients, intercept=intercept).scores(batch, run)
        return np.array([-scores[:, 0], scores[:, 0]] if past.class_count == 2 else scores.T)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        self.mistakes_.check(len(self.support_), len(self.classes_))


def _visit(
    training: Training,
    scores: Floats,
    class_ids: Indices,
    weights: Floats,
    order: Indices,
    has_intercept: bool,
) -> Indices:
    """Returns a row per mistake: the visit, the example, its class and the rival."""
    mistakes = []
    for time, example in enumerate(training.tracked(order.tolist())):
        own, others = class_ids[example], scores[:, example].copy()
        others[own] = -np.inf
        if others[rival := others.argmax()] >= scores[own, example]:
            change = weights[example] * (training.combine_rows([example], [1.0]) + has_intercept)
            scores[own] += change
            scores[rival] -= change
            mistakes.append((time, example, own, rival))
    return np.array(mistakes, np.intp).reshape(-1, 4)
