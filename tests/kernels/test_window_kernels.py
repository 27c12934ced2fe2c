from itertools import product
from math import comb, floor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treekernels as tk
from samples import dna_with_motif
from treekernels._core import Run
from treekernels.scoring.classes import ClassScorer
from treekernels.scoring.expansion import Expansion

COMPLEMENT = str.maketrans("ACGT", "TGCA")


def distance(a, b):
    return sum(x != y for x, y in zip(a, b, strict=True))


def symbols_of(kernel):
    name = getattr(kernel, "alphabet", "dna")
    return {"dna": "ACGT", "protein": "ACDEFGHIKLMNPQRSTVWY"}.get(name, name)


def naive_weights(kernel):
    """h, by counting over all words where its definition does."""
    length, symbols = kernel.length, symbols_of(kernel)
    if isinstance(kernel, tk.MismatchKernel):
        g, radius = [m <= kernel.mismatches for m in range(length + 1)], length
    else:
        k, radius = kernel.informative, kernel.max_mismatches
        size, terms = len(symbols), [(n, t) for n in range(k + 1) for t in range(n + 1)]
        g = [
            sum(
                (-1) ** t * (size - 1) ** (n - t) * comb(m, t) * comb(length - m, n - t)
                for n, t in terms
            )
            / size**length
            for m in range(length + 1)
        ]
        if kernel.weights != "truncated":
            h = (
                g
                if kernel.weights == "estimated"
                else [comb(length - m, k) for m in range(length + 1)]
            )
            return [value * (m <= radius) for m, value in enumerate(h)]
        g = g * np.cumprod(np.array(g) > 0)
    words, g = np.array(list(product(range(len(symbols)), repeat=length))), np.array(g, float)
    others = (np.arange(length) < m for m in range(length + 1))
    h = [g[(words != 0).sum(1)] @ g[(words != other).sum(1)] for other in others]
    return [value * (m <= radius) for m, value in enumerate(h)]


def windows(kernel, sequence, strands=False):
    count = len(sequence) - kernel.length + 1
    sequence = sequence.upper() if symbols_of(kernel).isupper() else sequence
    for start in range(count):
        word, weight = sequence[start : start + kernel.length], 1
        if half_life := getattr(kernel, "half_life", None):
            decay = 2 ** (-abs(count // 2 - start) / half_life)
            weight = min(kernel.peak, floor(kernel.peak * decay + 1))
        if set(word) <= set(symbols_of(kernel)):
            yield start, word, weight
            if strands and kernel.both_strands and symbols_of(kernel) == "ACGT":
                yield start, word[::-1].translate(COMPLEMENT), weight


def raw_shares(kernel, h, x, z):
    shares = np.zeros(len(x))
    for (start, a, v), (_, b, w) in product(windows(kernel, x), windows(kernel, z, True)):
        if term := v * w * h[distance(a, b)]:
            places = [at for at in range(len(a)) if a[at] == b[at]] or range(len(a))
            shares[start + np.array(places)] += term / len(places)
    return shares


def naive_shares(kernel, x, others):
    """A row per other sequence: its kernel value with x, by x's positions."""
    h = naive_weights(kernel)

    def scale(sequence):
        square = raw_shares(kernel, h, sequence, sequence).sum() if kernel.normalize else 1
        return square**-0.5 if square > 0 else 0

    return np.array([raw_shares(kernel, h, x, z) * scale(z) for z in others]) * scale(x)


@st.composite
def kernels(draw):
    normalize = draw(st.booleans())
    if draw(st.integers(0, 2)) == 0:
        alphabet = draw(st.sampled_from(["protein", "dna", "01", "aAb", "αβγδε+"]))
        length = draw(st.integers(1, 3 if alphabet == "protein" else 5))
        mismatches = draw(st.integers(0, min(2, length)))
        return tk.MismatchKernel(
            length, mismatches=mismatches, alphabet=alphabet, normalize=normalize
        )
    alphabet = draw(st.sampled_from(["dna", "dna", "protein", "aAb"]))
    length = draw(st.sampled_from([1, 2, 4, 5, 6, 13, 20, 32]))
    length = min(length, 12) if alphabet == "protein" else length
    has_few_words = len(symbols_of(tk.GappedKmerKernel(alphabet=alphabet))) ** length <= 4096
    return tk.GappedKmerKernel(
        length,
        informative=draw(st.integers(1, length)),
        max_mismatches=draw(st.integers(0, 4)),
        weights=draw(st.sampled_from(["gapped", "estimated", "truncated"][: 2 + has_few_words])),
        half_life=draw(st.sampled_from([None, 2, 7.5])),
        peak=draw(st.sampled_from([4, 50])),
        both_strands=draw(st.booleans()),
        alphabet=alphabet,
        normalize=normalize,
    )


@st.composite
def cases(draw, count=4, longest=48):
    """A kernel, and noisy pieces of one sequence, so that long windows match too."""
    kernel, rng = draw(kernels()), draw(st.randoms(use_true_random=True))
    symbols = symbols_of(kernel)
    whole = "".join(rng.choices(symbols, k=longest))
    noise = symbols + ("Xc" if symbols.isupper() else "?")
    pieces = (whole[rng.randrange(8) : rng.choice([6, longest - 9, longest])] for _ in range(count))
    X = [
        "".join(rng.choice(noise) if rng.random() < 0.06 else c for c in piece) for piece in pieces
    ]
    if symbols == "ACGT":
        X[-1] = X[-1][::-1].translate(COMPLEMENT)
    return kernel, X


def model_of(kernel, X, weights):
    expansion = Expansion(
        kernel, np.arange(len(X)), X, np.array([weights], float), np.array([0.25])
    )
    return ClassScorer(expansion, np.array([-1, 1]))


def scores_of(model, X):
    """With the intercept for a sequence that has no window, which the model itself refuses."""
    return model.expansion.scores_of_read([(X, range(len(X)))], Run(2))[:, 0]


def assert_near(actual, expected, scale):
    np.testing.assert_allclose(
        actual, expected, rtol=1e-9, atol=1e-10 * (np.abs(scale).max(initial=0) or 1)
    )


@given(cases())
def test_matrices_scores_and_shares_equal_enumeration(case):
    kernel, X = case
    shares = [naive_shares(kernel, x, X) for x in X]
    matrix, weights = np.array([part.sum(axis=1) for part in shares]), np.array([1, -2, 0.5, 3])
    assert_near(kernel(X), matrix, matrix)
    assert_near(kernel(X[:2], X), matrix[:2], matrix)
    assert_near(kernel.pair(X[0], X[3]), matrix[0, 3], matrix)
    model = model_of(kernel, X, weights)
    assert model.can_score(X).tolist() == [bool(list(windows(kernel, x))) for x in X]
    assert_near(scores_of(model, X), matrix @ weights + 0.25, matrix)
    for label, x, part in zip([1, -1, 1], X, shares, strict=False):
        if not model.can_score([x]):
            continue
        explanation = tk.explain(model, x, label)
        assert_near(explanation.position_scores, label * weights @ part, matrix)
        assert_near(
            sum(weight for _, weight in explanation.fragments(99)) + label * 0.25,
            explanation.score,
            matrix,
        )


def naive_hypothetical(kernel, x, others):
    """For each other sequence: positions × symbols, from the pairs of windows that count."""
    h, symbols, length = naive_weights(kernel), symbols_of(kernel), kernel.length
    radius = max(m for m, value in enumerate(h) if abs(value) > 1e-14)
    scales = np.array([raw_shares(kernel, h, z, z).sum() for z in [x, *others]])
    scales = np.where(scales > 0, scales, np.inf) ** -0.5 if kernel.normalize else 1 + 0 * scales
    found = np.zeros((len(others), len(x), len(symbols)))
    for z, scale, scores in zip(others, scales[1:], found, strict=True):
        for (start, a, v), (_, b, w) in product(windows(kernel, x), windows(kernel, z, True)):
            for at in range(length) if (m := distance(a, b)) <= radius else ():
                if a[at] != b[at]:
                    scores[start + at, symbols.index(b[at])] += v * w * h[m - 1] / (length - m + 1)
        for at, share in enumerate(raw_shares(kernel, h, x, z)):
            if share:
                scores[at, symbols.index(x[at].upper() if symbols.isupper() else x[at])] = share
        scores *= scale * scales[0]
    return found


@settings(max_examples=50)
@given(cases(longest=40))
def test_hypothetical_scores_equal_enumeration(case):
    kernel, X = case
    model = model_of(kernel, X, weights := np.array([1, -2, 0.5, 3]))
    queries = [x for x in X[:2] if model.can_score([x])]
    for x, found in zip(queries, tk.hypothetical_scores(model, queries), strict=True):
        expected = np.tensordot(weights, naive_hypothetical(kernel, x, X), 1)
        assert_near(found, expected, expected)
        assert_near(tk.explain(model, x, -1).hypothetical_scores, -expected, expected)


@pytest.mark.parametrize("length", [3, 7])
def test_hypothetical_scores_of_gaussians_sums_and_views(length):
    X, y = dna_with_motif(6, 24)
    inner, weights = tk.GappedKmerKernel(length, informative=2, max_mismatches=1), y / 2
    row = inner(X[:1], X)[0]
    gains = (np.exp(2 * row - 2) - np.exp(-2)) / np.where(row == 0, np.inf, row)
    expected = np.tensordot(weights * gains, naive_hypothetical(inner, X[0], X), 1)
    assert_near(tk.hypothetical_scores(model_of(inner.gaussian(1), X, weights), X)[0], expected, 1)
    kernel = (tk.MismatchKernel(4, alphabet="dna", normalize=False) + 2 * inner).normalized()
    viewed = [{"s": x} for x in X]
    model = tk.SVC(kernel.on("s")).fit(viewed, y)
    for x, found in zip(viewed, tk.hypothetical_scores(model, iter(viewed)), strict=True):
        why = tk.explain(model, x, 1)
        assert_near(why.hypothetical_scores, found, 1)
        assert_near(found[range(24), list(map("ACGT".index, x["s"]))], why.position_scores, 1)
    model = tk.SVC(inner + tk.SpectrumKernel(2)).fit(X, y)
    assert tk.explain(model, X[0]).hypothetical_scores is None
    with pytest.raises(ValueError, match="no other kernel"):
        tk.hypothetical_scores(model, X)


@pytest.mark.parametrize(
    "kernel",
    [
        tk.GappedKmerKernel(6, informative=5, max_mismatches=1, half_life=5),
        tk.GappedKmerKernel(9, informative=1, max_mismatches=8),
        tk.GappedKmerKernel(5, informative=2, alphabet="protein", half_life=5),
        tk.GappedKmerKernel(8, informative=4, max_mismatches=4, alphabet="protein"),
        tk.GappedKmerKernel(14, informative=8, max_mismatches=6),
        tk.MismatchKernel(5, mismatches=2, normalize=False),
        tk.MismatchKernel(4, mismatches=3, normalize=False),
    ],
    ids=repr,
)
def test_rows_by_neighbours_profiles_and_planes_equal_pairs(kernel):
    rng, symbols = np.random.default_rng(0), list(symbols_of(kernel))
    X = ["".join(rng.choice(symbols, length)) for length in rng.integers(0, 120, 70)]
    expected = np.array([[kernel.pair(a, b) for b in X] for a in X[:19]])
    assert_near(kernel(X[:19], X), expected, expected)
    # Its counts are too large for a profile.
    X[-1] = symbols[-1] * 70_000
    assert_near(kernel(X[:1], X)[0], [*expected[0, :-1], kernel.pair(X[0], X[-1])], expected)


@pytest.mark.parametrize(
    "kernel",
    [tk.MismatchKernel(3), tk.GappedKmerKernel(3, informative=2, alphabet="protein")],
    ids=repr,
)
def test_dna_is_not_read_as_a_protein(kernel):
    dna, proteins = ["ACGTNNNACGTTGCANNNNGATTACA", "ttgacnnnacg"], ["MKVLEEFGATTACA", "WWPQRHI"]
    for call in (kernel, (2 * kernel).diag, lambda X: tk.SVC(kernel).fit(X, [0, 1])):
        with pytest.raises(ValueError, match="alphabet='dna'"):
            call(dna)
    model = tk.SVC(kernel).fit(proteins, [0, 1])
    with pytest.raises(ValueError, match="examples are proteins, but these are DNA"):
        model.predict(dna)
    assert model.predict(["GATTACA"]).tolist() == [0]
    # Earlier releases fitted such models.
    assert model_of(kernel, dna, [1, -1]).predict(dna).tolist() == [1, -1]


@settings(max_examples=30)
@given(kernels(), st.integers(0, 99))
def test_an_index_with_many_buckets_equals_pairs_of_short_sequences(kernel, seed):
    """A pair of short sequences has a single bucket, which the test above checks."""
    rng, symbols = np.random.default_rng(seed), list(symbols_of(kernel))
    whole = rng.choice(symbols, 45)
    X = [
        "".join(np.where(rng.random(45) < 0.15, rng.choice(symbols, 45), whole)) for _ in range(700)
    ]
    row = kernel(X[:1], X)[0]
    assert_near(row[:40], [kernel.pair(X[0], other) for other in X[:40]], row)


@settings(max_examples=40)
@given(cases(longest=36), st.sampled_from(["alone", "gaussian", "sum", "with spectrum"]))
def test_mutation_scores_equal_scoring_each_mutant(case, form):
    kernel, X = case
    whole = {
        "alone": kernel,
        "gaussian": kernel.normalized().gaussian(0.7),
        "sum": (kernel + 2 * kernel**2).normalized(),
        "with spectrum": kernel + tk.SpectrumKernel(2),
    }[form]
    model, x, symbols = model_of(whole, X, [1, -2, 0.5, 3]), X[0], symbols_of(kernel)
    same = x.upper() if symbols.isupper() else x
    mutants = [
        x if symbol == same[at] else x[:at] + symbol + x[at + 1 :]
        for at in range(len(x))
        for symbol in symbols
    ]
    scores = scores_of(model, [x, *mutants])
    expected = (scores[1:] - scores[0]).reshape(len(x), len(symbols))
    assert_near(tk.mutation_scores(model, x), expected, 100 * scores)
    assert_near(tk.mutation_scores(model, x, -1), -expected, 100 * scores)


@pytest.mark.parametrize("length", [4, 13])
def test_the_heaviest_words(length):
    kernel = tk.GappedKmerKernel(length, informative=3, max_mismatches=1, normalize=False)
    X, _ = dna_with_motif(4, 30)
    model = model_of(kernel, X, [1, -2, 0.5, 3])
    words = (
        map("".join, product("ACGT", repeat=4))
        if length == 4
        else (word for x in X for _, word, _ in windows(kernel, x))
    )
    words = sorted({min(word, word[::-1].translate(COMPLEMENT)) for word in words})
    weights = dict(zip(words, model.decision_function(words) - 0.25, strict=True))
    found = tk.class_fragments(model, 1, 5, sign=-1)
    assert [weight for _, weight in found] == pytest.approx(sorted(weights.values())[:5])
    assert all(weights[word] == pytest.approx(weight) for word, weight in found)


def test_the_shares_of_a_gaussian_add_up():
    X, y = dna_with_motif(40, 40)
    model = tk.SVC(tk.GappedKmerKernel(6, informative=4).gaussian(1), C=10).fit(X, y)
    why = tk.explain(model, X[0])
    assert why.position_scores.sum() + why.intercept == pytest.approx(why.score)
    assert why.to_svg().count("<title>") == 40


@pytest.mark.parametrize(
    "learner",
    [
        lambda kernel: tk.SVC(kernel, C=3, tol=1e-6),
        lambda kernel: tk.SVC(kernel, loss="squared_hinge", tol=1e-6, probability=True),
        lambda kernel: tk.SVR(kernel, tol=1e-6),
        lambda kernel: tk.OneClassSVM(kernel, tol=1e-6),
        lambda kernel: tk.RankSVM(kernel, tol=1e-6),
    ],
)
def test_training_through_the_table_reaches_the_optimum_of_rows(learner):
    X, y = dna_with_motif(300, 60)
    X[:30] = [X[0][:at] + X[1][at:] for at in range(30)]
    kernel, qid = tk.GappedKmerKernel(5, informative=3), np.arange(300) // 4
    options = {"qid": qid} if isinstance(learner(kernel), tk.RankSVM) else {}
    # A product is never folded, so it trains on rows.
    by_table, by_rows = (learner(one).fit(X, y, **options) for one in (kernel, kernel**1))
    score = "decision_function" if hasattr(by_rows, "decision_function") else "predict"
    np.testing.assert_allclose(getattr(by_table, score)(X), getattr(by_rows, score)(X), atol=1e-3)
    assert np.sum(by_table.n_iter_) != np.sum(by_rows.n_iter_)


def test_mutation_scores_through_a_view():
    X, y = dna_with_motif(10, 30)
    kernel = tk.GappedKmerKernel(8)
    plain, viewed = tk.SVC(kernel).fit(X, y), tk.SVC(kernel.on("s")).fit([{"s": x} for x in X], y)
    np.testing.assert_allclose(tk.mutation_scores(viewed, X[0]), tk.mutation_scores(plain, X[0]))


def test_training_needs_a_window():
    with pytest.raises(ValueError, match="each example has no 11 symbols of ACGT in a row"):
        tk.SVC(tk.GappedKmerKernel()).fit(["ACGT", "ACGTACNACGTACGT"], [0, 1])


def test_the_published_weights():
    pairs = ["A" * 11], ["A" * (11 - m) + "C" * m for m in range(5)]
    expected = {
        "gapped": [330, 120, 36, 8, 0],
        "estimated": [0.286695, 0.062571, 0.004171, -0.002317, 0],
        "truncated": [0.220005, 0.060412, 0.013319, 0.001775, 0],
    }
    for weights, values in expected.items():
        row = tk.GappedKmerKernel(weights=weights, normalize=False)(*pairs)[0]
        np.testing.assert_allclose(row, values, atol=1e-6)


def test_long_sequences():
    [piece], _ = dna_with_motif(1, 3000)
    kernel = tk.GappedKmerKernel(normalize=False)
    assert kernel.diag(["A" * 100_000])[0] == 330 * 99_990**2
    assert kernel.normalized().pair("N".join([piece] * 33), piece) == 1
    with pytest.raises(ValueError, match="limit is 1,000,000"):
        kernel(["A" * 1_000_001])


@pytest.mark.parametrize(
    ("example", "message"),
    [("MKVLEEF", "For proteins"), ("ACGUACGU", "RNA"), ("AC GT", "letters alone"), (["A"], "str")],
)
def test_what_is_no_dna_is_refused(example, message):
    with pytest.raises((ValueError, TypeError), match=f"example 1.*{message}"):
        tk.GappedKmerKernel()(["ACGT", example])


@pytest.mark.parametrize(
    "kernel",
    [
        tk.GappedKmerKernel(33),
        tk.GappedKmerKernel(5),
        tk.GappedKmerKernel(weights="full"),
        tk.GappedKmerKernel(half_life=0),
        tk.MismatchKernel(13),
        tk.MismatchKernel(alphabet="rna"),
        tk.MismatchKernel(alphabet="AA"),
    ],
    ids=repr,
)
def test_bad_parameters(kernel):
    with pytest.raises(ValueError, match="must be"):
        kernel(["ACGT"])
