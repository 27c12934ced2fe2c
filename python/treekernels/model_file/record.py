"""An object as a file holds it, before its class is imported."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Record:
    """Its values are plain ones, such as lists, arrays and trees, and further records."""

    name: str
    parameters: dict[str, Any] = field(default_factory=dict)
    fitted: dict[str, Any] = field(default_factory=dict)
