"""What the readers of examples return."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


class LabelSet(tuple[Any, ...]):
    """An example's labels in multilabel data. A plain tuple would be the name of one class."""

    __slots__ = ()


def as_label_sets(labels: NDArray[Any]) -> NDArray[np.object_]:
    """A single label is a set of one."""
    sets = (own if isinstance(own, LabelSet) else LabelSet([own]) for own in labels.tolist())
    return np.fromiter(sets, object)


def are_label_sets(labels: Any) -> bool:
    is_list = isinstance(labels, list | tuple) or getattr(labels, "dtype", None) == np.dtype(object)
    return is_list and isinstance(next(iter(labels), None), LabelSet)


@dataclass(frozen=True, eq=False)
class Examples:
    """A batch `X` with its labels `y`, query ids `qid` and `names`; None if the file has none."""

    X: Any
    y: NDArray[Any] | None = None
    qid: NDArray[Any] | None = None
    names: list[str] | None = None


def widen_alike(matrices: list[Any]) -> None:
    """In place. A matrix read from a file is only as wide as the last feature that it holds."""
    width = max(matrix.shape[1] for matrix in matrices)
    for matrix in matrices:
        matrix.resize(matrix.shape[0], width)


def concatenate(blocks: list[Examples]) -> Examples:
    if sparse.issparse(blocks[0].X):
        widen_alike([block.X for block in blocks])
        X = sparse.vstack([block.X for block in blocks], format="csr")
    else:
        X = [example for block in blocks for example in block.X]
    labels = [block.y for block in blocks if block.y is not None]
    if any(map(are_label_sets, labels)):
        labels = list(map(as_label_sets, labels))
    qids = [block.qid for block in blocks if block.qid is not None]
    y, qid = (np.concatenate(parts) if parts else None for parts in (labels, qids))
    return Examples(X, y, qid, [name for block in blocks for name in block.names or ()] or None)
