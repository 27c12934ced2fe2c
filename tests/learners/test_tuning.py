import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold

import treekernels as tk
from samples import labelled_trees

X, Y = make_classification(300, 6, n_informative=4, n_classes=3, random_state=0)
GRID = {"C": [30, 0.1, 3], "kernel__gamma": np.array([0.01, 0.3]), "tol": [1e-7]}
RARE = np.r_[Y[:-1], 7]


@pytest.mark.parametrize(
    ("grid", "options", "y", "fit"),
    [
        (GRID, {}, Y, {}),
        (GRID, {"scoring": "roc_auc"}, Y == 0, {}),
        (GRID, {"scoring": "f1_macro", "cv": GroupKFold(3)}, Y, {"groups": np.arange(300) % 7}),
        (GRID, {"cv": KFold(3)}, RARE, {"sample_weight": 1.0 + np.arange(300) % 3}),
        (GRID, {"cv": 3}, np.column_stack([Y == 0, Y < 2]).astype(int), {}),
        (GRID | {"multiclass": ["ova", "ava"], "class_weight": [None, "balanced"]}, {}, Y, {}),
        ([GRID, {"kernel": [tk.LinearKernel()], "loss": ["squared_hinge"]}], {"cv": 2}, Y, {}),
    ],
)
def test_it_chooses_as_grid_search_does(grid, options, y, fit):
    ours = tk.TunedSVC(tk.RBFKernel(), grid=grid, **options).fit(X, y, **fit)
    theirs = GridSearchCV(tk.SVC(tk.RBFKernel()), grid, **options).fit(X, y, **fit)
    assert ours.best_params_ == theirs.best_params_
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    assert list(ours.cv_results_) == [name for name in theirs.cv_results_ if "time" not in name] + [
        "tol"
    ]
    for name in ("split1_test_score", "std_test_score", "rank_test_score"):
        assert_allclose(ours.cv_results_[name], theirs.cv_results_[name])
    assert_array_equal(ours.decision_function(X), theirs.decision_function(X))
    assert ours.score(X, y) == theirs.score(X, y)


def test_on_many_examples_only_the_contenders_are_solved_to_the_end():
    X, y = make_classification(4200, 6, n_informative=4, class_sep=1.5, random_state=0)
    grid = {"C": [0.003, 0.3, 1, 3], "kernel__gamma": [0.3, 0.003]}
    ours = tk.TunedSVC(tk.RBFKernel(), grid=grid, cv=2).fit(X, y)
    theirs = GridSearchCV(tk.SVC(tk.RBFKernel()), grid, cv=2).fit(X, y)
    assert (ours.best_params_, ours.best_score_) == (theirs.best_params_, theirs.best_score_)
    means, tolerances = theirs.cv_results_["mean_test_score"], ours.cv_results_["tol"]
    assert set(tolerances[means > means.max() - 0.002]) == {1e-3} < set(tolerances)
    assert_allclose(ours.cv_results_["mean_test_score"], means, atol=0.01)


def test_kernel_values_are_computed_once_for_all_folds_and_costs():
    rows = []

    def kernel(A, B):
        rows.append(len(A))
        return tk.RBFKernel(0.3)(A, B)

    tk.TunedSVC(kernel, grid={"C": [0.1, 1, 10, 100]}).fit(X, Y)
    assert sum(rows) <= 2 * len(X)  # The search, and the refit.


def test_a_precomputed_kernel_and_a_scorer_of_probabilities():
    settings = {"scoring": "neg_log_loss", "probability": True, "cv": 3}
    ours = tk.TunedSVC("precomputed", **settings).fit(tk.RBFKernel(0.3)(X), Y)
    grid = {"C": ours.cv_results_["param_C"].tolist()}
    theirs = GridSearchCV(
        tk.SVC(tk.RBFKernel(0.3), probability=True), grid, scoring="neg_log_loss", cv=3
    )
    assert ours.best_score_ == pytest.approx(theirs.fit(X, Y).best_score_, abs=0.01)


@pytest.mark.parametrize(
    ("kernel", "tuned"),
    [
        (tk.SubsetTreeKernel(), {"kernel__lam"}),
        (tk.PartialTreeKernel(), {"kernel__lam", "kernel__mu"}),
        (tk.SubtreeKernel().gaussian(), {"kernel__gamma", "kernel__kernel__lam"}),
        (
            tk.SpectrumKernel() + tk.SubsetTreeKernel(),
            {"kernel__k1__length", "kernel__k2__lam", "kernel__k2_weight"},
        ),
    ],
)
def test_the_default_grid_follows_the_kernel(kernel, tuned):
    trees, labels = labelled_trees(45)
    before = repr(kernel)
    model = tk.TunedSVC(kernel, cv=2).fit(list(map(str, trees)), labels)
    assert set(model.best_params_) == {"C", *tuned}
    assert model.best_score_ > 0.9
    assert repr(kernel) == before


@pytest.mark.parametrize("kernel", [tk.LinearKernel(), tk.RBFKernel()], ids=repr)
def test_the_default_grid_follows_the_scale_of_the_data(kernel):
    plain, large = (tk.TunedSVC(kernel, cv=2).fit(factor * X, Y) for factor in (1, 1000))
    assert large.best_score_ == pytest.approx(plain.best_score_, abs=0.01)


def test_a_name_in_the_grid():
    model = tk.TunedSVC(tk.RBFKernel(), grid={"gamma": [0.3]}).fit(X, Y)
    assert model.best_estimator_.kernel.gamma == 0.3
    with pytest.raises(ValueError, match="Invalid parameter 'gama'"):
        model.set_params(grid={"gama": [1]}).fit(X, Y)


def test_groups_keep_copies_out_of_the_folds_for_probabilities():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(40, 30)), random.integers(2, size=40)
    copies, groups = np.tile(X, (5, 1)), np.tile([f"g{n}" for n in range(40)], 5)
    search = tk.TunedSVC(tk.RBFKernel(0.03), grid={"C": [10]}, probability=True)
    new = random.normal(size=(200, 30))
    # The labels are noise. Folds that part the copies would find every held-out answer right.
    assert search.fit(copies, np.tile(y, 5), groups=groups).best_score_ < 0.7
    assert search.predict_proba(new).max(axis=1).mean() < 0.62
    assert search.fit(copies, np.tile(y, 5)).predict_proba(new).max(axis=1).mean() > 0.7


@pytest.mark.parametrize("scoring", [None, "neg_log_loss", "f1_macro"])
@pytest.mark.parametrize(("others", "rare"), [("ab", 1), ("ab", 3), ("a", 1), ("a", 3)])
def test_a_rare_class(others, rare, scoring):
    y = np.array([*others * 10, *"z" * rare])
    X = (y[:, None] == list("abz")) + np.random.default_rng(0).normal(0, 0.1, (len(y), 3))
    search = tk.TunedSVC(tk.LinearKernel(), scoring=scoring, probability=True).fit(X, y)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert search.predict(X[:10]).tolist() == y[:10].tolist()
    assert np.isfinite(search.score(X[:10], y[:10]))


def signal_and_noise(noise_scale=1):
    noise = noise_scale * np.random.default_rng(0).normal(size=(120, 6))
    return [{"signal": a, "noise": b} for a, b in zip(X[:120], noise, strict=True)], Y[:120]


@pytest.mark.parametrize("noise_scale", [1, 1000])
def test_it_weighs_down_a_part_of_a_sum_that_is_noise(noise_scale):
    kernel = tk.RBFKernel(0.2).on("signal") + tk.LinearKernel().on("noise")
    search = tk.TunedSVC(kernel, cv=2)
    search._settings = {"max_iter": 2000}  # Where the noise drowns the signal, solving is slow.
    with warnings.catch_warnings(action="ignore"):
        search.fit(*signal_and_noise(noise_scale))
    assert search.best_params_["kernel__k2_weight"] * 6 * noise_scale**2 < 0.3
    assert search.best_score_ > 0.6


@pytest.mark.parametrize("matrices", [1, 2, 3, 100])
def test_sums_score_as_in_grid_search_whatever_the_cache_holds(matrices):
    inner = (tk.RBFKernel(0.2) + 0.5 * tk.PolynomialKernel(normalize=True)).on("signal")
    kernel = inner + tk.RBFKernel(0.2).on("noise")
    grid = {
        "kernel__k2_weight": [0, 3],
        "kernel__k1__kernel__k2__weight": [0.1, 2],
        "kernel__k2__kernel__gamma": [0.2, 0.01],
        "tol": [1e-8],
    }
    options = {"cv": 2, "scoring": lambda model, X, y: model.decision_function(X)[:, 0].std()}
    ours = tk.TunedSVC(kernel, grid=grid, cache_size=matrices * 8 * 120**2 / 2**20, **options)
    theirs = GridSearchCV(tk.SVC(kernel), grid, **options)
    found = [one.fit(*signal_and_noise()).cv_results_["mean_test_score"] for one in (ours, theirs)]
    assert_allclose(*found, atol=1e-6)


@pytest.mark.parametrize("matrices", [3, 100])
def test_a_sums_parts_are_computed_once_for_all_weights(matrices):
    values = []

    def kernel(A, B):
        values.append(len(A) * len(B))
        return tk.RBFKernel(0.3)(A, B)

    cache_size = matrices * 8 * len(X) ** 2 / 2**20
    search = tk.TunedSVC(tk.LinearKernel(normalize=True) + kernel, cv=2, cache_size=cache_size)
    assert len(set(search.fit(X, Y).cv_results_["param_kernel__k2_weight"])) == 5
    samples = 6 * 150**2  # For the size of its values.
    assert sum(values) <= 2 * len(X) ** 2 + samples  # The search, and the refit.


def test_the_default_search_reaches_through_a_normalised_view():
    kernel = (tk.RBFKernel() + tk.LinearKernel()).on("signal").normalized()
    found = tk.TunedSVC(kernel, cv=2).fit(*signal_and_noise()).best_params_
    assert set(found) == {
        "C",
        *(f"kernel__kernel__kernel__{n}" for n in ("k1__gamma", "k2_weight")),
    }
