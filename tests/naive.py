"""Any kernel expression, by its definition, one pair at a time."""

import math
from collections import Counter
from itertools import combinations, product

import numpy as np
from numpy.testing import assert_allclose

from naive_trees import by_enumeration, normalised
from treekernels._core import Run
from treekernels.scoring.expansion import Expansion


def _subsequences(kernel, symbols):
    weights = Counter()
    for length in range(kernel.min_length, kernel.length + 1):
        for places in combinations(range(len(symbols)), length):
            weights[tuple(symbols[p] for p in places)] += kernel.lam ** (places[-1] - places[0] + 1)
    return weights


def _ngrams(kernel, symbols):
    lengths = range(kernel.min_length or kernel.length, kernel.length + 1)
    return Counter(
        tuple(symbols[at : at + n]) for n in lengths for at in range(len(symbols) - n + 1)
    )


def _dot(a, b):
    return sum(weight * b[feature] for feature, weight in a.items())


def _forest(kernel, a, b):
    pairs = product(a, b) if kernel.mode == "all" else zip(a, b, strict=False)
    return sum(value(kernel.kernel, x, z) for x, z in pairs if x is not None and z is not None)


def _preference(kernel, a, b):
    return sum((-1) ** (i + j) * value(kernel.kernel, a[i], b[j]) for i in (0, 1) for j in (0, 1))


RAW = {
    "SubsequenceKernel": lambda k, a, b: _dot(_subsequences(k, a), _subsequences(k, b)),
    "SpectrumKernel": lambda k, a, b: _dot(_ngrams(k, a), _ngrams(k, b)),
    "LexicalKernel": lambda k, a, b: sum(k.similarity(u, v) for u in a for v in b),
    "LinearKernel": lambda k, a, b: np.dot(a, b),
    "PolynomialKernel": lambda k, a, b: (k.gamma * np.dot(a, b) + k.coef0) ** k.degree,
    "RBFKernel": lambda k, a, b: math.exp(-k.gamma * np.square(np.subtract(a, b)).sum()),
    "SumKernel": lambda k, a, b: value(k.k1, a, b) + k.k2_weight * value(k.k2, a, b),
    "ProductKernel": lambda k, a, b: value(k.k1, a, b) * value(k.k2, a, b),
    "ScaledKernel": lambda k, a, b: k.weight * value(k.kernel, a, b),
    "PowerKernel": lambda k, a, b: value(k.kernel, a, b) ** k.exponent,
    "GaussianKernel": lambda k, a, b: math.exp(
        -k.gamma * (value(k.kernel, a, a) + value(k.kernel, b, b) - 2 * value(k.kernel, a, b))
    ),
    "NormalizedKernel": lambda k, a, b: value(k.kernel, a, b),
    "ViewKernel": lambda k, a, b: value(k.kernel, a[k.view], b[k.view]),
    "ForestKernel": _forest,
    "PreferenceKernel": _preference,
    "function": lambda k, a, b: k([a], [b])[0][0],
}


def value(kernel, a, b):
    name = type(kernel).__name__
    if name not in RAW:
        return by_enumeration(kernel, a, b)

    def raw(a, b):
        return float(RAW[name](kernel, a, b))

    is_normalised = name == "NormalizedKernel" or getattr(kernel, "normalize", False)
    return normalised(raw, a, b) if is_normalised else raw(a, b)


def assert_every_path_is_right(kernel, X, Y):
    """Rows, the symmetric matrix, pairs, the diagonal and the scorer."""
    expected = np.array([[value(kernel, x, y) for y in Y] for x in X])
    close = {"rtol": 1e-10, "atol": 1e-10 * max(1, np.abs(expected).max())}
    assert_allclose(kernel(X, Y), expected, **close)
    assert_allclose(kernel(X + Y)[: len(X), len(X) :], expected, **close)
    assert_allclose([kernel.pair(X[0], y) for y in Y], expected[0], **close)
    assert_allclose(kernel.diag(X), [value(kernel, x, x) for x in X], **close)

    coefficients = np.random.default_rng(0).integers(-2, 3, (3, len(Y))).astype(float)
    expansion = Expansion(kernel, np.arange(len(Y)), kernel._keep(Y), coefficients, np.ones(3))
    sums = expected @ coefficients.T + 1
    assert_allclose(expansion.scores_of_read([(X, range(len(X)))], Run(2)), sums, **close)
    # `scores` adds guards. It refuses texts for a model of lists of words, or the reverse, and an
    # example with nothing to compare, such as DNA without a whole window.
    if len(set(map(type, X + Y))) == 1:
        rows = np.flatnonzero(expansion.can_score(X, Run(2)))
        assert_allclose(expansion.scores([X[row] for row in rows], Run(2)), sums[rows], **close)
