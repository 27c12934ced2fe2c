"""Whether the generative first pass suits some data better than the CRF.

Where a slot's name depends on words far from it, as a city's role does in ATIS, the kernel does
most of the work. It then gains more from the generative tagger's lists than from the CRF's.
"""

import math
from typing import Any

from sklearn.base import clone

from treekernels.tagging.concepts.reranking import RerankingTagger

# A fifth of fewer cannot tell the two apart.
_LEAST_SENTENCES = 500
# The rival needs more memory than the CRF: about 1.6 GB for ATIS's 56,000 words.
_MOST_WORDS = 80_000
# Its folds are larger, which alone saves it a tenth of its held-out errors.
_MOST_ERROR_SHARE = 0.9


def has_rival(X: list[Any]) -> bool:
    return len(X) >= _LEAST_SENTENCES and sum(map(len, X)) <= _MOST_WORDS


def better_rival(
    joint: RerankingTagger, errors: int, X: list[Any], y: list[Any]
) -> RerankingTagger | None:
    """Like `joint` but with the generative first pass, and fitted; or None if it is no better."""
    rival: RerankingTagger = clone(joint).set_params(base=None)
    chance = math.sqrt(errors) / 2
    is_better = rival._fit(rival._first_pass(), X, y) < _MOST_ERROR_SHARE * errors - chance
    return rival if is_better else None
