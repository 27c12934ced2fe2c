"""The ways to make one vector of the states of a text's tokens."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Vectors: TypeAlias = NDArray[np.float32]

# Each has its flag in a configuration. Several are joined in this order.
POOLINGS: dict[str, tuple[str, Callable[[Vectors], Vectors]]] = {
    "cls": ("cls_token", lambda states: states[0]),
    "max": ("max_tokens", lambda states: states.max(0)),
    "mean": ("mean_tokens", lambda states: states.mean(0)),
    "mean_sqrt_len_tokens": (
        "mean_sqrt_len_tokens",
        lambda states: states.sum(0) / len(states) ** 0.5,
    ),
    "weightedmean": (
        "weightedmean_tokens",
        lambda states: np.average(states, 0, np.arange(1, len(states) + 1, dtype=np.float32)),
    ),
    "lasttoken": ("lasttoken", lambda states: states[-1]),
}


def unit_length(vectors: Vectors) -> Vectors:
    """A row of zeros stays so."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12))
