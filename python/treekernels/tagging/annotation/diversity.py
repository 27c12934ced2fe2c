"""A batch of doubtful sentences that do not all ask the same question."""

import heapq

import numpy as np

from treekernels.batches import Floats, Indices
from treekernels.tagging.words.classes import composed

# A word that is in doubt all over the pool is worth more, by this power of its total doubt.
_SPREAD = 0.4
# What is left of a word's worth once a wholly doubtful occurrence is in the batch.
_LEFT = 0.3


def diverse_batch(sentences: list[list[str]], doubts: Floats, count: int) -> Indices:
    """Takes the sentence with the most worth per word, again and again.

    `doubts` has a number from 0 to 1 for each token, end to end.
    """
    numbers: dict[str, int] = {}
    lower = (composed(word).lower() for words in sentences for word in words)
    flat = [numbers.setdefault(word, len(numbers)) for word in lower]
    words, ends = np.array(flat, np.intp), np.cumsum(list(map(len, sentences)))
    worth = np.bincount(words, doubts) ** _SPREAD

    def tokens(row: int) -> slice:
        return slice(ends[row] - len(sentences[row]), ends[row])

    def entry(row: int) -> tuple[float, int]:
        span = tokens(row)
        return -float(doubts[span] @ worth[words[span]]) / max(1, len(sentences[row])), row

    queue = sorted(map(entry, range(len(sentences))))
    chosen: list[int] = []
    while queue and len(chosen) < count:
        # Worth only falls, so a sentence that still leads the others' old values is the best.
        _, row = best = entry(heapq.heappop(queue)[1])
        if queue and best > queue[0]:
            heapq.heappush(queue, best)
        else:
            chosen.append(row)
            np.multiply.at(worth, words[tokens(row)], _LEFT ** doubts[tokens(row)])
    return np.array(chosen, np.intp)
