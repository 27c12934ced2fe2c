"""YamCha's feature templates, with conjunctions and transforms. See `docs/tagging.md`."""

import math
import re
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treekernels import _core
from treekernels.batches import Indices, take

View: TypeAlias = tuple[int, tuple[tuple[str, int], ...]]  # A column and its transforms.
Atom: TypeAlias = tuple[View | None, int]  # None is the tag. Then the row.

_MAX_ROW = 100
_MAX_TEMPLATES = 1000


@dataclass(frozen=True)
class Templates:
    """As the core takes them: an atom holds its view's index, and templates on tags come last."""

    views: list[View]
    conjunctions: list[list[tuple[int | None, int]]]


def parse_templates(text: object, width: int, is_backward: bool = False) -> Templates:
    """`width` is the tokens' number of columns."""
    if not isinstance(text, str) or not text.split():
        raise ValueError(f"features must be templates, such as 'F:-2..2:0.. T:-1', not {text!r}")
    found: dict[tuple[Atom, ...], None] = {}
    for template in text.split():
        try:
            factors = [_atoms(factor, width, is_backward) for factor in template.split("/")]
            if len(found) + math.prod(map(len, factors)) > _MAX_TEMPLATES:
                raise ValueError(f"the limit is {_MAX_TEMPLATES} features per token")
        except ValueError as error:
            raise ValueError(f"in the template {template!r}: {error}") from None
        found |= dict.fromkeys(product(*factors))
    ordered = sorted(found, key=lambda atoms: any(view is None for view, _ in atoms))
    views = list(dict.fromkeys(view for atoms in ordered for view, _ in atoms if view))
    placed = [
        [(None if v is None else views.index(v), row) for v, row in atoms] for atoms in ordered
    ]
    return Templates(views, placed)


def with_closed_ranges(text: str, width: int) -> str:
    """Checks the templates, and writes `0..` out, so that it takes no columns added later."""
    parse_templates(text, width)
    return re.sub(r"\.\.(?=[:/\s]|$)", f"..{width - 1}", text)


def _atoms(factor: str, width: int, is_backward: bool) -> list[Atom]:
    match factor.split(":"):
        case ["T", rows]:
            if max(indices := _positions(rows, -_MAX_ROW, _MAX_ROW)) >= 0:
                raise ValueError("T takes negative rows: -1 is the tag assigned last")
            return [(None, -row if is_backward else row) for row in indices]
        case ["F", rows, columns, *names]:
            transforms = tuple(map(_transform, names))
            columns = re.sub(r"\.\.$", f"..{width - 1}", columns)
            cells = product(
                _positions(rows, -_MAX_ROW, _MAX_ROW), _positions(columns, 0, width - 1)
            )
            return [((column, transforms), row) for row, column in cells]
    raise ValueError("expected F:rows:columns or T:rows")


def _positions(text: str, lowest: int, highest: int) -> list[int]:
    positions: list[int] = []
    for part in text.split(","):
        if not (bounds := re.fullmatch(r"(-?[0-9]{1,9})(?:\.\.(-?[0-9]{1,9}))?", part)):
            raise ValueError(f"expected a, a,b,c or a..b, not {text!r}")
        first, last = int(bounds[1]), int(bounds[2] or bounds[1])
        if not lowest <= first <= last <= highest:
            raise ValueError(f"{part} must run upward, within {lowest}..{highest}")
        positions += range(first, last + 1)
    return positions


def _transform(name: str) -> tuple[str, int]:
    if not (found := re.fullmatch(r"(lower|shape)|(prefix|suffix)([1-9][0-9]{0,3})", name)):
        raise ValueError(f"expected lower, shape, prefixN or suffixN, not {name!r}")
    return found[1] or found[2], int(found[3] or 0)


@dataclass(eq=False)
class FeatureSet:
    """The features that a tagger knows, in the form that a model file holds."""

    templates: str
    width: int
    is_backward: bool
    values: list[str]
    keys: NDArray[np.uint32]
    encoder: _core.Encoder = field(init=False, repr=False)
    template_count: int = field(init=False, repr=False)

    @classmethod
    def of(
        cls,
        reading: tuple[str, int, bool],
        encoder: _core.Encoder,
        features: NDArray[np.uint32],
        used: NDArray[np.integer[Any]],
    ) -> tuple[Self, Indices]:
        """The `used` ones of the training tokens' `features`, and the order that it gives them.

        The encoder numbers values and features as it meets them, which spells out the training
        sentences. So both are sorted, and values that no feature in use holds are left out.
        """
        conjunctions, values = parse_templates(*reading).conjunctions, encoder.values()
        template_of, counts = np.zeros(
            (2, len(encoder) + 1), np.intp
        )  # The last is for the hidden.
        for template, column in enumerate(features.reshape(-1, len(conjunctions)).T):
            template_of[ids := np.minimum(column, len(encoder), dtype=np.intp)] = template
            np.add.at(counts, ids, 1)
        template_of, counts = template_of[used], counts[used]
        parts, is_held = [], np.zeros(len(values), bool)
        for template, atoms in enumerate(conjunctions):
            places = np.flatnonzero(template_of == template)
            keys = encoder.keys(used[places].astype(np.uintp)).reshape(-1, 1 + len(atoms))
            # Other numbers stand for tags, or for places outside the sentence.
            is_value = (keys < len(values)) & [False, *(view is not None for view, _ in atoms)]
            is_held[keys[is_value]] = True
            parts.append((places, keys, is_value))
        held = sorted(np.flatnonzero(is_held).tolist(), key=values.__getitem__)
        numbers = np.zeros(len(values), np.uint32)
        numbers[held] = range(len(held))
        order, flat = [], []
        for places, keys, is_value in parts:
            keys[is_value] = numbers[keys[is_value]]
            # The frequent ones lie together, and so stay in the processor's cache.
            order.append(places[rows := np.lexsort([*keys.T, -counts[places]])])
            flat.append(keys[rows].ravel())
        return cls(*reading, take(values, held), np.concatenate(flat)), np.concatenate(order)

    def __post_init__(self) -> None:
        parsed = parse_templates(self.templates, self.width, self.is_backward)
        self.encoder = _core.Encoder(parsed, self.values, self.keys)
        self.template_count = len(parsed.conjunctions)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.templates, self.width, self.is_backward, self.values, self.keys)
