"""A comparison as one HTML page, with nothing to fetch.

Names and code reach the page as JSON, and its script puts them in as text, never as markup.
"""

import json
from importlib.resources import files

import numpy as np

from treekernels.source.comparison import Comparison
from treekernels.source.flags import SURE_SIMILARITY
from treekernels.source.unit import SourceUnit

# More pairs, with their sources, would make a page too large to open.
_MAX_PAIRS = 500
_BINS = 20


def report(found: Comparison) -> str:
    pairs, numbers = [], dict[SourceUnit, int]()
    for pair in found.pairs[:_MAX_PAIRS]:
        value, units = pair.similarity, (pair.first, pair.second)
        sides = [numbers.setdefault(unit, len(numbers)) for unit in units]
        pairs.append({"similarity": value, "units": sides, "matches": found.matches(*units)})
    data: dict[str, object] = {
        "kind": found.index.unit,
        "indexed": len(found.index._units),
        "new": None if found.new_units is None else len(found.new_units),
        "histogram": np.histogram(found.highest(), _BINS, (0, 1))[0].tolist(),
        "threshold": min(found.bars.similarity, SURE_SIMILARITY),
        "pairs": pairs,
        "unlisted": len(found.pairs) - len(pairs),
        "units": [
            {"name": unit.name, "listings": [listing._asdict() for listing in unit.listings()]}
            for unit in numbers
        ],
        "skipped": found.tally.skipped,
    }
    before, after = files(__package__).joinpath("report.html").read_text("utf-8").split("{{data}}")
    # Without "<", no text can end the element that holds it.
    return before + json.dumps(data).replace("<", "\\u003c") + after
