from collections import Counter
from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel

import treekernels as tk

variants = st.sampled_from(["plain", "averaged", "voted"])


def points(seed, classes):
    """Whole numbers, so that ties are exact."""
    rng = np.random.default_rng(seed)
    return rng.integers(-2, 3, (12, 3)).astype(float), rng.permutation(12) % classes


def transcription(X, y, classes, variant, queries):
    w, history = np.zeros((classes, X.shape[1])), []
    for x, label in zip(X, y, strict=True):
        rival = max((k for k in range(classes) if k != label), key=lambda k: w[k] @ x)
        if w[rival] @ x >= w[label] @ x:
            w = w + np.outer(np.eye(classes)[label] - np.eye(classes)[rival], x)
        history.append(w)
    if variant == "voted":
        votes = np.mean([np.eye(classes)[(queries @ w.T).argmax(1)] for w in history], axis=0)
        return votes[:, 1] - votes[:, 0] if classes == 2 else votes
    scores = queries @ (w if variant == "plain" else np.mean(history, axis=0)).T
    return scores[:, 1] if classes == 2 else scores


@given(st.integers(0, 999), st.integers(2, 4), variants, st.booleans())
def test_kernel_perceptron_equals_its_transcription(seed, classes, variant, has_bias):
    X, y = points(seed, classes)
    extended = np.c_[X, np.full(12, has_bias)]
    expected = transcription(np.tile(extended, (3, 1)), np.tile(y, 3), classes, variant, extended)
    options = {"variant": variant, "epochs": 3, "shuffle": False, "fit_intercept": has_bias}
    for kernel, inputs in [(tk.PolynomialKernel(1, coef0=0), X), ("precomputed", X @ X.T)]:
        model = tk.KernelPerceptron(kernel, **options).fit(inputs, y)
        assert_allclose(model.decision_function(inputs), expected, atol=1e-9)

    streamed = tk.KernelPerceptron(tk.LinearKernel(), **options)
    for rows in [slice(0, 1), slice(1, 12)] * 3:
        streamed.partial_fit(X[rows], y[rows], classes=range(classes))
    assert_allclose(streamed.decision_function(X), expected, atol=1e-9)


def test_partial_fit_goes_on_after_loading(questions, tmp_path):
    X, y = questions
    model = tk.KernelPerceptron(tk.SubsetTreeKernel())
    with pytest.raises(ValueError, match="needs classes"):
        model.partial_fit(X, y)
    tk.save(model.partial_fit(X[:5], y[:5], classes=y), tmp_path / "m.tkm")
    loaded = tk.load(tmp_path / "m.tkm").partial_fit(X[5:], y[5:])
    whole = model.set_params(epochs=1, shuffle=False).fit(X, y)
    assert loaded.support_.tolist() == whole.support_.tolist()
    assert_allclose(loaded.decision_function(X), whole.decision_function(X))
    with pytest.raises(ValueError, match="'new' is not among the classes"):
        loaded.partial_fit(X[:1], ["new"])


def test_partial_fit_with_a_callable_object():
    X, y = points(0, 2)
    model = tk.KernelPerceptron(partial(rbf_kernel, gamma=0.5), epochs=2, shuffle=False)
    streamed = model.partial_fit(X, y, classes=[0, 1]).partial_fit(X, y).decision_function(X)
    assert_allclose(streamed, model.fit(X, y).decision_function(X))


def tag_features(words, tags):
    return Counter([*zip(words, tags, strict=True), *zip(["^", *tags], tags, strict=False)])


def all_taggings(words):
    return product("XY", repeat=len(words))


tagged = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("XY")), max_size=3)


@given(st.lists(tagged, min_size=1, max_size=5), st.booleans())
def test_structured_perceptron_equals_its_transcription(sentences, averaged):
    X, y = ([[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1))
    decode = tk.ArgmaxDecoder(tag_features, all_taggings)
    w, history = Counter(), []
    for words, tags in list(zip(X, y, strict=True)) * 3:
        w, guess = w.copy(), decode(words, w)
        w.update({name: 0.5 * n for name, n in tag_features(words, tags).items()})
        w.subtract({name: 0.5 * n for name, n in tag_features(words, guess).items()})
        history.append(w)
    model = tk.StructuredPerceptron(
        tag_features, decode, averaged=averaged, epochs=3, learning_rate=0.5
    ).fit(X, y)
    for name in {*w, *model.weights_}:
        expected = np.mean([past[name] for past in history]) if averaged else w[name]
        assert model.weights_[name] == pytest.approx(expected)


def test_block_features_make_a_classifier():
    features = tk.BlockFeatures(Counter)
    assert features("aab", 1) == {(1, "a"): 2, (1, "b"): 1}
    model = tk.StructuredPerceptron(features, tk.ArgmaxDecoder(features, ["A", "B", "C"]))
    model.fit(["aab", "bbc", "cca"], ["A", "B", "C"])
    assert model.predict(["a", "b", "cz"]) == ["A", "B", "C"]
    assert model.score(["a", "b"], ["A", "A"]) == 0.5
