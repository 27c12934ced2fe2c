"""Estimators that are made of others."""

import copy
from typing import Any, Self

from sklearn.base import BaseEstimator


class Composite(BaseEstimator):
    """A part that is None stands for its default, which `set_params` can still reach into."""

    def _defaults(self) -> dict[str, Any]:
        raise NotImplementedError

    def _part(self, name: str) -> Any:
        return self._defaults()[name] if getattr(self, name) is None else getattr(self, name)

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn."""
        for name, default in self._defaults().items():
            is_entered = any(key.startswith(f"{name}__") for key in params)
            if is_entered and params.get(name, getattr(self, name)) is None:
                params[name] = default
        return super().set_params(**params)  # type: ignore[no-any-return]


def with_jobs(part: Any, n_jobs: int | None, verbose: bool = False) -> Any:
    """A part on the threads of the whole. It is a copy, since threads may share the whole."""
    if not type(part).__module__.startswith("treekernels."):
        return part
    part = copy.copy(part)
    part.n_jobs, part.verbose = n_jobs, verbose
    return part
