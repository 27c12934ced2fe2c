"""What every scorer shares."""

from abc import ABC, abstractmethod
from typing import Self


class Scorer(ABC):
    """All that a fitted model needs to answer. It never changes, so threads can share it.

    It has the answering methods of its estimator, such as `predict`, and `classes_`.
    """

    # No model file holds these two.
    n_jobs: int | None = None
    verbose: bool = False

    def using(self, n_jobs: int | None, verbose: bool = False) -> Self:
        """The same model on so many threads, and with or without a progress bar."""
        if n_jobs == self.n_jobs and verbose == self.verbose:
            return self
        scorer = object.__new__(type(self))  # `copy.copy` would be a fifth of a short call.
        vars(scorer).update(vars(self), n_jobs=n_jobs, verbose=verbose)
        return scorer

    @property
    @abstractmethod
    def n_examples_held_(self) -> int:
        """How many training examples it holds, whole or as what its kernel reads of them."""

    @abstractmethod
    def _check_loaded(self) -> None:
        """Raises `ValueError` unless its parts, as read from a file, fit together."""
