"""What a pair of windows counts for, by its mismatches, and a window by its place. All exact."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import count, islice, takewhile
from math import comb, floor


def gapped(length: int, informative: int, alphabet: int) -> list[Fraction]:
    """The ways to choose the informative positions among those that match."""
    return [Fraction(comb(length - m, informative)) for m in range(length + 1)]


def estimated(length: int, informative: int, alphabet: int) -> list[Fraction]:
    """The filter that estimates the counts of whole words from those of gapped ones."""

    def krawtchouk(n: int, m: int) -> int:
        others = alphabet - 1
        terms = (others ** (n - t) * comb(m, t) * comb(length - m, n - t) for t in range(n + 1))
        return sum(-term if t % 2 else term for t, term in enumerate(terms))

    sums = (sum(krawtchouk(n, m) for n in range(informative + 1)) for m in range(length + 1))
    return [Fraction(total, alphabet**length) for total in sums]


def truncated(length: int, informative: int, alphabet: int) -> list[Fraction]:
    positive = takewhile(lambda weight: weight > 0, estimated(length, informative, alphabet))
    return _overlaps(list(positive), length, alphabet)


def mismatch(length: int, mismatches: int, alphabet: int) -> list[Fraction]:
    return _overlaps([Fraction(1)] * (mismatches + 1), length, alphabet)


def _overlaps(g: Sequence[Fraction], length: int, alphabet: int) -> list[Fraction]:
    """By the distance m of a and b: Σ g(d(a, u)) · g(d(u, b)) over all words u."""

    def at(m: int) -> Fraction:
        total = Fraction(0)
        # u leaves both where they agree, or where they differ; at the rest it sides with one.
        for agreed in range(min(length - m + 1, len(g))):
            for neither in range(min(m + 1, len(g) - agreed)):
                ways = comb(length - m, agreed) * (alphabet - 1) ** agreed
                ways *= comb(m, neither) * (alphabet - 2) ** neither
                for with_b in range(m - neither + 1):
                    to_a, to_b = agreed + neither + with_b, agreed + m - with_b
                    if max(to_a, to_b) < len(g):
                        total += ways * comb(m - neither, with_b) * g[to_a] * g[to_b]
        return total

    return [at(m) for m in range(length + 1)]


def by_distance(half_life: float, peak: int, farthest: int) -> list[int]:
    """A window's weight by its distance from the middle one, for as long as that is above 1."""
    weights = (min(peak, floor(peak * 2 ** (-distance / half_life) + 1)) for distance in count())
    return list(islice(takewhile(lambda weight: weight > 1, weights), farthest + 1))
