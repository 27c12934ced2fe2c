"""The scorer of every kernel classifier."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from treekernels import checks
from treekernels.batches import Floats
from treekernels.formats.records import LabelSet
from treekernels.running import answering
from treekernels.scoring.calibration import Calibration
from treekernels.scoring.decoder import Decoder
from treekernels.scoring.kernel import KernelScorer
from treekernels.scoring.mistakes import Mistakes

# An example has one class; or several labels, as a row of 0 and 1 or as a set.
Labels: TypeAlias = Literal["one", "matrix", "sets"]


@dataclass(eq=False, repr=False)
class ClassScorer(KernelScorer):
    """That of a classifier. It has `predict_proba` if its model was fitted with probabilities."""

    classes_: NDArray[Any]
    labels: Labels = "one"
    decoder: Decoder | None = None  # Where the outputs are not those of the classes.
    voters: Mistakes | None = None  # Those of a voted perceptron.
    calibration: Calibration | None = None

    def decision_function(self, X: Any) -> Floats:
        """A column per class; for two classes a vector, positive for `classes_[1]`."""
        if self.voters is None:
            return self._scores(X, self._decisions)
        with answering(X, self.n_jobs, self.verbose) as run:
            votes = list(map(self.voters.votes, self.expansion.kernel_rows(X, run)))
        return self._decisions(np.concatenate([np.empty((0, len(self.classes_))), *votes]))

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the highest decision value."""
        return self._decide(self.decision_function(X))

    @property
    def predict_proba(self) -> Callable[[Any], Floats]:
        """`predict_proba(X)` gives a column per class, as the model's own method does."""
        if (calibration := self.calibration) is None:
            raise AttributeError("this model has no probabilities: fit it with probability=True")
        return lambda X: self._scores(
            X, lambda scores: calibration.probabilities(self._decisions(scores))
        )

    def _decisions(self, scores: Floats) -> Floats:
        """From the expansion's outputs."""
        if self.decoder is not None:
            return self.decoder.decisions(scores)
        if self.labels != "one" or scores.shape[1] > 2:
            return scores
        return scores[:, 0] if scores.shape[1] == 1 else scores[:, 1] - scores[:, 0]

    def _decide(self, decisions: Floats) -> NDArray[Any]:
        if self.labels == "sets":
            sets = (LabelSet(self.classes_[row > 0].tolist()) for row in decisions)
            return np.fromiter(sets, object)
        if self.labels == "matrix":
            return (decisions > 0).astype(np.int64)
        class_ids = (decisions > 0).astype(np.intp) if decisions.ndim == 1 else decisions.argmax(1)
        return self.classes_.take(class_ids)

    def _output_count(self) -> int:
        if self.decoder is not None:
            return int(self.decoder.code.shape[1])
        share_one = len(self.classes_) == 2 and self.labels == "one"
        return 1 if share_one and len(self.expansion.intercept) != 2 else len(self.classes_)

    def _check_loaded(self) -> None:
        if self.classes_.ndim != 1 or (count := len(self.classes_)) < 2:
            raise ValueError("it has fewer than two classes")
        checks.choice("labels", self.labels, get_args(Labels))
        if self.decoder is not None and checks.part(self.decoder, Decoder).code.shape[0] != count:
            raise ValueError("its code does not fit its classes")
        super()._check_loaded()
        if self.voters is not None:
            checks.part(self.voters, Mistakes).check(len(self.expansion.support), count)
        if self.calibration is not None:
            checks.part(self.calibration, Calibration).check(
                None if self.labels == "one" else count, self._output_count()
            )
