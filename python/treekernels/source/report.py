"""A comparison as one HTML page, with nothing to fetch.

Names and code reach the page as JSON, and its script puts them in as text, never as markup.
"""

import json
from collections.abc import Collection, Iterator
from importlib.resources import files
from itertools import chain
from math import isfinite

import numpy as np

from treekernels.source.comparison import Comparison
from treekernels.source.entries import NOTEBOOK, suffix_of
from treekernels.source.languages import LANGUAGES
from treekernels.source.unit import SourceUnit

# More pairs, with their sources, would make a page too large to open.
_MAX_PAIRS = 500
_BINS = 20


def report(found: Comparison, anonymous: bool = False) -> str:
    """An `anonymous` one holds no name of a file or folder."""
    pairs = found.pairs[:_MAX_PAIRS]
    shown = dict.fromkeys(unit for pair in pairs for unit in (pair.first, pair.second))
    every = dict.fromkeys(chain(shown, *(group.units for group in found.groups)))
    numbers = {unit: number for number, unit in enumerate(every)}
    data: dict[str, object] = {
        "kind": found.index.unit,
        "anonymous": anonymous,
        "indexed": len(found.index._units),
        "new": None if found.new_units is None else len(found.new_units),
        "histogram": np.histogram(found.highest(), _BINS, (0, 1))[0].tolist(),
        "bars": {name: x if isfinite(x) else None for name, x in found.bars._asdict().items()},
        "pairs": [
            {name: getattr(pair, name) for name in (*found.bars._fields, "flags")}
            | {"units": [numbers[pair.first], numbers[pair.second]]}
            | {"matches": found.matches(pair.first, pair.second)}
            for pair in pairs
        ],
        "unlisted": len(found.pairs) - len(pairs),
        "groups": [
            {
                "units": [numbers[unit] for unit in group.units],
                "saved_lines": group.saved_lines if found.finds_clones else None,
            }
            for group in found.groups
        ],
        "units": list(_described(every, shown, found.index.unit, anonymous)),
        "notes": found.notes,
        "layouts": [] if anonymous else found.tally.layouts,
        "skipped": [] if anonymous else found.tally.skipped,
    }
    before, after = files(__package__).joinpath("report.html").read_text("utf-8").split("{{data}}")
    # Without "<", no text can end the element that holds it.
    return before + json.dumps(data).replace("<", "\\u003c") + after


# Any other ending of a file's name could be its author's.
_SUFFIXES = {NOTEBOOK, *(suffix for one in LANGUAGES.values() for suffix in one.suffixes.split())}


def _described(
    units: Collection[SourceUnit], shown: Collection[SourceUnit], kind: str, anonymous: bool
) -> Iterator[dict[str, object]]:
    """Students and files are numbered as they come, since an order by name would give them away."""
    students, files_of = dict[str | None, int](), dict[str | None, dict[str, int]]()
    for unit in units:
        owner = unit.origin if kind == "folder" else unit.owner
        student = f"student {students.setdefault(owner, len(students) + 1)}" if owner else None
        numbers, listings, alias = files_of.setdefault(owner, {}), [], ""
        for listing in unit.listings():
            number = numbers.setdefault(listing.path, len(numbers) + 1)
            suffix = suffix_of(listing.path)
            alias = f"{student}/" * bool(student) + f"file {number}{suffix * (suffix in _SUFFIXES)}"
            path = alias if anonymous else listing.path
            listings.append(listing._replace(path=path)._asdict() | {"alias": alias})
        if kind == "folder":
            alias = str(student)
        elif kind == "function":
            alias += f":{listings[0]['first_line']}"
        name = alias if anonymous else unit.name
        yield {"name": name, "alias": alias, "listings": listings if unit in shown else []}
