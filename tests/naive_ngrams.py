"""`GenerativeTagger`'s model, as `docs/concepts.md` defines it, one sequence at a time."""

import math
from collections import Counter, defaultdict
from itertools import pairwise

EDGE = ("edge", None, None)


class NaiveModel:
    """For words in lower case and numbers of one digit."""

    def __init__(self, X, y, order):
        self.order = order
        pairs = [pair for own in zip(X, y, strict=True) for pair in zip(*own, strict=True)]
        self.seen = Counter((self.unit(word), tag) for word, tag in pairs)
        self.words, self.tags = {word for word, _ in pairs}, {tag for _, tag in pairs}
        shapes = Counter(word.isdigit() for word, _ in set(pairs))
        self.shape = lambda word: word.isdigit() if word.isdigit() in shapes else next(iter(shapes))
        self.frequent = Counter(tag for (_, tag), count in self.seen.items() if count >= 2)
        self.tags_after, self.symbols_after = defaultdict(Counter), defaultdict(Counter)
        self.emitted = defaultdict(Counter)
        longer = defaultdict(set)
        for words, tags in zip(X, y, strict=True):
            for histories, symbol, word in self.steps(words, tags):
                self.emitted[symbol][word] += 1
                self.count(histories[-1], symbol, 1)
                for history, next_longer in pairwise(histories):
                    longer[history, symbol].add(next_longer)
        for (history, symbol), others in longer.items():
            self.count(history, symbol, len(others))

    def count(self, history, symbol, amount):
        self.tags_after[history][symbol[2]] += amount
        self.symbols_after[history, symbol[2]][symbol] += amount

    def unit(self, word):
        return "number" if word.isdigit() else word

    def symbol(self, word, tag):
        if self.seen[self.unit(word), tag] >= 2:
            return ("unit", self.unit(word), tag)
        return ("shape", self.shape(word), tag)

    def steps(self, words, tags):
        symbols = [EDGE, *map(self.symbol, words, tags), EDGE]
        for at, word in enumerate([*words, None], 1):
            lengths = range(1, min(self.order - 1, at) + 1)
            histories = [tuple(symbols[at - length : at]) for length in lengths]
            by_tag = [("tag", symbols[at - 1][2])] if histories else []
            yield [(), *by_tag, *histories], symbols[at], word

    def log_probability(self, words, tags):
        total = 0
        for histories, symbol, word in self.steps(words, tags):
            tag = symbol[2]
            of_tag, of_symbol = 1 / (len(self.tags) + 1), 1 / (self.frequent[tag] + 3) if tag else 1
            for history in histories:
                of_tag = witten_bell(self.tags_after[history], tag, of_tag)
                of_symbol = witten_bell(self.symbols_after[history, tag], symbol, of_symbol)
            probability = of_tag * of_symbol
            if symbol[0] == "shape" or symbol[1] == "number":
                probability *= witten_bell(self.emitted[symbol], word, 1 / (len(self.words) + 1))
            total += math.log(probability)
        return total


def witten_bell(counts, item, lower):
    if not counts:
        return lower
    return (counts[item] + 2 * len(counts) * lower) / (counts.total() + 2 * len(counts))
