import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import svm

import treekernels as tk
from samples import labelled_trees


@given(
    st.sampled_from([tk.RBFKernel(0.5), tk.LinearKernel(), tk.PolynomialKernel(normalize=True)]),
    st.sampled_from([2, 9, 40, 300]),
    st.sampled_from([0.013, 0.107, 0.501, 0.937]),
    st.booleans(),
)
def test_it_ends_at_libsvms_optimum(kernel, count, nu, is_weighted):
    random = np.random.default_rng(count)
    X = random.normal(size=(count, 3)) + 2
    weights = random.uniform(0.5, 2, count) if is_weighted else None
    ours = tk.OneClassSVM(kernel, nu=nu, tol=1e-7).fit(X, sample_weight=weights)
    theirs = svm.OneClassSVM(kernel="precomputed", nu=nu, tol=1e-7)
    theirs.fit(matrix := kernel(X), sample_weight=weights)
    # LIBSVM keeps its kernel values in float32.
    noise = 3 * ours.tol + 1e-5 * theirs.score_samples(matrix).max()
    assert_allclose(ours.score_samples(X), theirs.score_samples(matrix), atol=noise)
    assert_allclose(ours.decision_function(X), theirs.decision_function(matrix), atol=noise)
    assert ours.dual_coef_.sum() == pytest.approx(theirs.dual_coef_.sum())


def test_an_unusual_tree_scores_lowest():
    X, odd = labelled_trees(200)[0], "(FRAG (X buy) (X pills) (X now))"
    model = tk.OneClassSVM(tk.PartialTreeKernel())
    assert model.fit_predict([*X, odd])[200] == -1
    scores = model.decision_function([*X, odd])
    assert scores.argmin() == 200
    assert (scores <= 0).mean() <= model.nu <= len(model.support_) / 201
    assert tk.explain(model, odd).score == model.decision_function([odd])[0] < 0


def test_the_range_of_nu():
    X = np.eye(3)
    assert_allclose(tk.OneClassSVM(tk.LinearKernel(), nu=1).fit(X).dual_coef_, 1)
    for nu in (0, 1.5):
        with pytest.raises(ValueError, match="nu"):
            tk.OneClassSVM(tk.LinearKernel(), nu=nu).fit(X)


@pytest.mark.parametrize(("weight", "scale"), [(1 / 120, 1), (1e-9, 1), (500, 1), (1, 1e-6)])
def test_the_unit_of_the_weights_or_of_the_kernel_changes_no_answer(weight, scale, questions):
    X, kernel = questions[0], tk.PartialTreeKernel()
    plain = tk.OneClassSVM(kernel, nu=0.5, tol=1e-6).fit(X)
    scaled = tk.OneClassSVM(scale * kernel, nu=0.5, tol=1e-6).fit(X, sample_weight=weight)
    found = scaled.decision_function(X) / weight / scale
    assert found == pytest.approx(plain.decision_function(X), abs=1e-4)
    rough = tk.OneClassSVM(scale * kernel, nu=0.5).fit(X, sample_weight=weight)
    assert 0.3 < np.mean(rough.predict(X) == -1) <= 0.5


def test_examples_that_hardly_differ_still_have_unusual_ones():
    X = np.random.default_rng(0).normal(size=(60, 3))
    for kernel, near in [(tk.RBFKernel(), X / 1000), (tk.LinearKernel(normalize=True), X + 100)]:
        assert 0.2 < np.mean(tk.OneClassSVM(kernel, nu=0.3).fit(near).predict(near) == -1) <= 0.3
