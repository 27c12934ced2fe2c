import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

import treekernels as tk
from naive import assert_every_path_is_right
from strategies import vector_kernels


def matrix(count, seed):
    """Its columns run from empty to full, so both halves of the index are used."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(count, 9)) * (rng.random((count, 9)) < np.linspace(0, 1, 9) ** 3)


@given(vector_kernels(), st.integers(1, 4), st.sampled_from([1, 5, 33, 70]), st.integers(0, 99))
def test_vector_kernels_equal_their_formulas(kernel, rows, columns, seed):
    assert_every_path_is_right(kernel, list(matrix(rows, seed)), list(matrix(columns, seed + 1)))


FORMS = {
    "fortran": np.asfortranarray,
    "lists": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "csc": sparse.csc_array,
    "csr": sparse.csr_matrix,
    "sparse rows": lambda X: list(sparse.csr_matrix(X)),
    "flat sparse rows": lambda X: list(sparse.csr_array(X)),
    "mappings": lambda X: [{j: x for j, x in enumerate(row) if x} for row in X],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_vectors_gives_the_same(form):
    X, Y = matrix(5, 0), matrix(40, 1)
    assert_allclose(tk.RBFKernel(0.3)(form(X), Y), rbf_kernel(X, Y, 0.3))
    assert_allclose(tk.RBFKernel(0.3)(X, form(Y)), rbf_kernel(X, Y, 0.3))


def test_named_features_and_repeated_entries():
    assert tk.LinearKernel()([{"a": 2, "1": 3, 1: 5}], [{"b": 7, "a": 1, "1": 1}]) == 5
    repeated = sparse.csr_matrix(([1.0, 2.0], [0, 0], [0, 2]), shape=(1, 1))
    assert tk.LinearKernel().diag(repeated) == 9


def test_rbf_far_from_the_origin():
    X = matrix(40, 0)
    assert_allclose(tk.RBFKernel()(X + 1e8), rbf_kernel((X + 1e8) - 1e8, gamma=1), rtol=1e-9)
    assert tk.RBFKernel()([[1e200], [0.0]]).tolist() == [[1, 0], [0, 1]]
    assert_allclose(tk.LinearKernel(normalize=True)([[1e200], [-1e-200]]), [[1, -1], [-1, 1]])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.array([[1, 2], [3, np.nan]]), "example 1: .*NaN"),
        (sparse.csr_array([[0, 0], [0, 0], [np.inf, 0]]), "example 2: .*infinity"),
        ([{"a": 1}, {"a": float("nan")}], "example 1: .*NaN"),
        ([{"a": 1}, {"a": "(A b)"}], "example 1: .*kernel.on"),
        ([[1, 2], [1]], "example 1 has 1 features"),
        ([[1, 2], "12"], "example 1 must hold real numbers"),
        (np.ones((1, 3)), "has 3 features, .* n_features="),
    ],
)
def test_bad_vectors_are_named(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tk.LinearKernel()(X, np.ones((1, 2)))


def test_overflow_is_refused():
    with pytest.raises(OverflowError, match="example 1"):
        tk.PolynomialKernel(400)([[0.0], [10.0]])


def test_a_normalised_power_whose_raw_value_overflows():
    value = tk.PolynomialKernel(100, normalize=True).pair([100, 1], [99, 2])
    assert_allclose(value, (9903 / np.sqrt(10002 * 9806)) ** 100)
