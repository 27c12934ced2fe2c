"""The kernel perceptron (Freund & Schapire 1999)."""

from dataclasses import KW_ONLY, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if

from treekernels import checks
from treekernels.batches import Batch, Floats, Indices, as_batch, concatenate, size
from treekernels.learners import targets
from treekernels.learners.classifier import KernelClassifier
from treekernels.learners.training import Training, TrainingSet
from treekernels.parameters import parameters
from treekernels.running import one_thread_at_a_time, running
from treekernels.scoring.classes import ClassScorer
from treekernels.scoring.expansion import Expansion
from treekernels.scoring.mistakes import VARIANTS, Mistakes


@parameters
class KernelPerceptron(KernelClassifier):
    """Unless its class scores highest, an example is added to it and taken from its best rival.

    Parameters
    ----------
    kernel
        As in `SVC`.
    variant : "averaged", "plain" or "voted"
        Predict by the mean of the weights after each visit, by the last, or by their votes.
        With "voted", `decision_function` gives shares of the votes.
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

    kernel: Any
    _: KW_ONLY
    variant: str = "averaged"
    epochs: int = 5
    fit_intercept: bool = False
    shuffle: bool = True
    random_state: Any = 0
    cache_size: float = 1024
    n_jobs: int | None = None
    verbose: bool = False

    _stored = (*KernelClassifier._stored, "mistakes_")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns afresh. An example's weight is the size of its updates."""
        data = self._training_set(X)
        weights = targets.sample_weights(sample_weight, size(data.examples))
        classes, class_ids, _ = targets.weighted_classes(y, weights, None)
        rows, epochs = np.flatnonzero(weights), checks.count("epochs", self.epochs)
        random = check_random_state(self.random_state)
        shuffle = checks.flag("shuffle", self.shuffle)
        order = [random.permutation(rows) if shuffle else rows for _ in range(epochs)]
        past = self._no_mistakes(len(classes))
        self._learn(self._encoded(data), classes, class_ids, weights, np.concatenate(order), past)
        self.n_iter_ = epochs
        return self

    @available_if(lambda self: not self._is_precomputed())  # type: ignore[untyped-decorator]
    @one_thread_at_a_time
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One more pass, over these examples in their order.

        The first call needs `classes`, and fixes the kernel, its encoders and the variant.
        """
        is_first = not self.__sklearn_is_fitted__()
        if is_first and classes is None:
            raise ValueError("the first call of partial_fit needs classes: all the labels to come")
        known = self.classes_ if classes is None else targets.as_classes(classes)
        if not is_first and not np.array_equal(known, self.classes_):
            raise ValueError(f"classes must stay {self.classes_.tolist()}, as in the first call")
        encoded = self._encoded(self._training_set(X)) if is_first else self._as_before(X)
        class_ids = targets.indices_among(known, targets.as_labels(y, size(encoded.examples)))
        weights = targets.sample_weights(sample_weight, len(class_ids))
        past = self._no_mistakes(len(known)) if is_first else self.mistakes_
        self._learn(encoded, known, class_ids, weights, np.flatnonzero(weights), past)
        self.n_iter_ = 1
        return self

    def _as_before(self, X: Any) -> TrainingSet:
        old, batch = self._expansion, as_batch(self._checked(X))
        if size(batch) == 0:
            raise ValueError("X holds no examples")
        with running(self.n_jobs) as run:
            examples = as_batch(old.read(batch, range(size(batch)), run))
        return TrainingSet(old.kernel, examples, old.column_names, old.n_features)

    def _no_mistakes(self, class_count: int) -> Mistakes:
        variant = checks.choice("variant", self.variant, VARIANTS)
        return Mistakes(variant, class_count, checks.flag("fit_intercept", self.fit_intercept))

    def _learn(
        self,
        encoded: TrainingSet,
        classes: NDArray[Any],
        class_ids: Indices,
        weights: Floats,
        order: Indices,
        past: Mistakes,
    ) -> None:
        old = self._expansion if past.visits else None
        with self._training(encoded) as training:
            scores = self._scores_so_far(encoded.examples, old, past)
            table = _visit(training, scores, class_ids, weights, order, past.has_intercept)
        rows, new_indices = np.unique(table[:, 1], return_inverse=True)
        new = encoded.expansion(rows, None, np.empty(0))
        new.support = rows + past.examples_seen
        steps, table[:, 1] = weights[table[:, 1]], new_indices
        if old is not None:
            table[:, :2] += past.visits, len(old.support)
            new.examples = concatenate(old.examples, new.examples)
            new.support = np.r_[old.support, new.support]
        self.mistakes_: Mistakes = replace(
            past,
            visits=past.visits + len(order),
            examples_seen=past.examples_seen + len(class_ids),
            table=np.concatenate([past.table, table]),
            steps=np.concatenate([past.steps, steps]),
        )
        is_averaged = past.variant == "averaged"
        new.coefficients, new.intercept = self.mistakes_.coefficients(len(new.support), is_averaged)
        voters = self.mistakes_ if past.variant == "voted" else None
        self.scorer_ = ClassScorer(new, classes, voters=voters)

    def _scores_so_far(self, batch: Batch, old: Expansion | None, past: Mistakes) -> Floats:
        """Classes × examples, under the last weights."""
        if old is None:
            return np.zeros((past.class_count, size(batch)))
        coefficients, intercept = past.coefficients(len(old.support), averaged=False)
        last = replace(old, coefficients=coefficients, intercept=intercept)
        with running(self.n_jobs) as run:
            scores = last.scores_of_read([(batch, range(size(batch)))], run)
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
        right, others = class_ids[example], scores[:, example].copy()
        others[right] = -np.inf
        if others[rival := others.argmax()] >= scores[right, example]:
            change = weights[example] * (training.combine_rows([example], [1.0]) + has_intercept)
            scores[right] += change
            scores[rival] -= change
            mistakes.append((time, example, right, rival))
    return np.array(mistakes, np.intp).reshape(-1, 4)
