"""What the readers of examples return."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Examples:
    """A batch `X`, its labels `y` and its query ids `qid`. What the file lacks is None."""

    X: Any
    y: NDArray[Any] | None = None
    qid: NDArray[Any] | None = None
