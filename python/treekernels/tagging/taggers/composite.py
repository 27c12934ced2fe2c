"""Estimators that are made of others."""

import copy
from typing import Any, Self

from sklearn.base import clone

from treekernels.encoders.embedding import model_of
from treekernels.learners.base import StructuredEstimator
from treekernels.tagging.scorers.base import ForeignScorer
from treekernels.tagging.taggers.base import Tagger
from treekernels.tagging.taggers.recall import given_bonus
from treekernels.tagging.words.vectors import WordVectors


class Composite(StructuredEstimator):
    """A part that is None stands for its default, which `set_params` can still reach into."""

    n_jobs: int | None
    verbose: bool

    def _defaults(self) -> dict[str, Any]:
        return {}

    def _part(self, name: str) -> Any:
        return self._defaults()[name] if getattr(self, name) is None else getattr(self, name)

    def _fitted(self, part: Any, *data: Any) -> Any:
        """A clone that is fitted on the threads of the whole, and keeps its own settings."""
        fitted = clone_with_jobs(part, self.n_jobs, self.verbose).fit(*data)
        if _is_ours(part):
            fitted.n_jobs, fitted.verbose = part.n_jobs, part.verbose
        return fitted

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn."""
        for name, default in self._defaults().items():
            is_entered = any(key.startswith(f"{name}__") for key in params)
            if is_entered and params.get(name, getattr(self, name)) is None:
                params[name] = default
        return super().set_params(**params)  # type: ignore[no-any-return]


def clone_with_jobs(part: Any, n_jobs: int | None, verbose: bool = False) -> Any:
    """On the threads of the whole, if those are set."""
    if _is_ours(part := clone(part, safe=False)):
        part.n_jobs, part.verbose = n_jobs or part.n_jobs, verbose or part.verbose
    return part


def scorer_of(tagger: Any, width: int) -> Any:
    return tagger.scorer_ if isinstance(tagger, Tagger) else ForeignScorer(width, None, tagger)


def with_bonus(part: Any, bonus: float) -> Any:
    """A copy that chooses no bonus, since the whole does. A number that it was given counts too."""
    if not isinstance(part, Tagger):
        return part
    part = copy.copy(part)
    part.recall = (given_bonus(part.recall) or 0.0) + bonus
    return part


def trial_of(part: Any, n_jobs: int | None) -> Any:
    return clone_with_jobs(part, n_jobs)._trial() if isinstance(part, Tagger) else None


def with_knowledge(parts: list[Any], whole: Any, left_out: str = "") -> list[Any]:
    """Copies that have the whole's word lists, vectors and embedding, where they have none."""
    parts = [copy.copy(part) if _is_ours(part) else part for part in parts]
    embedding = model_of(whole.embedding)
    given = {
        "classes": whole.classes,
        "similarity": WordVectors.of(whole.similarity),
        "embedding": embedding,
    }
    for name, value in given.items():
        if name == left_out:
            continue
        takers = [part for part in parts if _is_ours(part) and hasattr(part, name)]
        if value is not None and not takers:
            raise ValueError(f"{parts[0]!r} takes no {name}: use CRFTagger, or leave it out")
        for part in takers:
            if getattr(part, name) is None:
                setattr(part, name, value)
    return parts


def _is_ours(part: Any) -> bool:
    return type(part).__module__.startswith("treekernels.")
