from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC, OneClassSVM

import treekernels as tk
from samples import labelled_trees
from strategies import tree_kernels, trees

X, Y = labelled_trees(300)
GRADES = np.arange(300) % 3
PTK, LINEAR = tk.PartialTreeKernel(), tk.LinearKernel()
OURS = [
    tk.SVC(LINEAR, C=10),
    tk.SVC(LINEAR, C=10, loss="squared_hinge", multiclass="ava"),
    tk.MulticlassSVC(LINEAR, C=10),
    tk.SVR(LINEAR),
    tk.RankSVM(LINEAR, C=0.01),
]


def outputs(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@given(
    tree_kernels(normalize=True),
    st.lists(trees(), min_size=1, max_size=12),
    st.integers(1, 12),
    st.sampled_from(["boundary", "pivoted", "random"]),
)
def test_it_is_exact_against_its_landmarks(kernel, examples, count, landmarks):
    mapping = tk.Nystroem(kernel, n_components=count, landmarks=landmarks)
    vectors = mapping.fit_transform(examples, np.arange(len(examples)) % 2)
    assert len(set(mapping.support_)) == vectors.shape[1] == min(count, len(examples))
    exact = kernel(examples, mapping.support_vectors_)
    assert_allclose(vectors @ vectors[mapping.support_].T, exact, atol=1e-4)


@pytest.mark.parametrize("linear", [*OURS, LinearSVC(), LogisticRegression(), Ridge()], ids=repr)
def test_a_pipeline_folds_into_one_model(linear, tmp_path):
    pipeline = make_pipeline(tk.Nystroem(PTK, n_components=20), clone(linear)).fit(X, GRADES)
    tk.save(pipeline, tmp_path / "m.tkm")
    folded = tk.load(tmp_path / "m.tkm")
    assert (folded.kernel, len(folded.support_)) == (PTK, 20)
    assert_allclose(outputs(folded, X), outputs(pipeline, X), atol=1e-9)


@pytest.mark.parametrize("linear", OURS, ids=repr)
def test_training_in_blocks_equals_the_pipeline(linear):
    mapping = tk.Nystroem(PTK, n_components=20, landmarks="pivoted")
    linear = clone(linear).set_params(tol=1e-5)
    model = mapping.train(linear, X, GRADES)
    pipeline = make_pipeline(mapping, linear).fit(X, GRADES)
    assert_allclose(outputs(model, X), outputs(pipeline, X), atol=1e-3)


@given(st.integers(0, 100), st.sampled_from([1, 5, 37]), st.sampled_from(OURS))
def test_dense_rows_equal_sparse_ones(seed, width, learner):
    random = np.random.default_rng(seed)
    count = 30 if isinstance(learner, tk.RankSVM) or seed % 8 else 300
    matrix, y = random.normal(size=(count, width)), GRADES[:count]
    learner = clone(learner).set_params(C=0.05, tol=1e-7)
    dense, other = (clone(learner).fit(rows, y) for rows in (matrix, sparse.csr_array(matrix)))
    assert_allclose(dense.coef_, other.coef_, atol=1e-4)


def test_loading_explaining_and_refusals():
    mapping = tk.Nystroem(PTK, n_components=20)
    model = mapping.train(tk.SVC(LINEAR, C=10), X, Y)
    assert model.score(X, Y) > 0.9
    assert tk.explain(model, X[0]).other == 0
    released = tk.load(Path(__file__).parents[1] / "models" / "nystroem-v1.tkm").transform(X[:3])
    assert_allclose(released @ released.T, PTK(X[:3]))

    with pytest.raises(TypeError, match="learner must be linear"):
        mapping.train(tk.SVC(PTK), X, Y)
    unfit = [SVC(kernel="linear"), SVC(), OneClassSVM(kernel="linear"), PoissonRegressor()]
    for linear, y in [
        *((linear, GRADES) for linear in unfit),
        (RidgeClassifier(), np.eye(3)[GRADES]),
    ]:
        with pytest.raises(TypeError, match="expected a linear"):
            mapping.fold(linear.fit(mapping.transform(X), y))
    with pytest.raises(TypeError, match="expected a kernel model"):
        tk.explain(mapping, X[0])


@pytest.mark.parametrize("landmarks", ["boundary", "pivoted"])
@pytest.mark.parametrize("count", [11, 60])
def test_an_error_names_the_row_of_x(landmarks, count):
    mapping = tk.Nystroem(PTK, n_components=20, landmarks=landmarks)
    with pytest.raises(ValueError, match="example 2,"):
        mapping.fit([*X[:2], "(broken", *X[3:count]], Y[:count])
