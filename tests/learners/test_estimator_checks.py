"""scikit-learn's own contract, on vector kernels."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import treekernels as tk

ESTIMATORS = [
    tk.SVC(tk.LinearKernel()),
    tk.SVC(tk.RBFKernel(0.5), loss="squared_hinge"),
    tk.SVC(tk.PolynomialKernel(normalize=True) + 0.5 * tk.RBFKernel()),
    tk.SVC("precomputed"),
    tk.SVC(tk.RBFKernel(0.5), multiclass="ava"),
    tk.SVC(tk.LinearKernel(), multiclass="ecoc"),
    tk.MulticlassSVC(tk.LinearKernel()),
    tk.MulticlassSVC(tk.RBFKernel(0.5), slack="max"),
    tk.SVC(tk.RBFKernel(0.5), probability=True),
    tk.MulticlassSVC(tk.RBFKernel(0.5), probability=True),
    tk.TunedSVC(tk.RBFKernel(0.5), grid={"C": [1, 10]}, cv=2),
    tk.OneClassSVM(tk.RBFKernel(0.5)),
    tk.Nystroem(tk.RBFKernel(0.5), n_components=100),
    tk.SVR(tk.LinearKernel()),
    tk.RankSVM(tk.LinearKernel()),
    tk.KernelPerceptron(tk.LinearKernel()),
    tk.KernelPerceptron(tk.RBFKernel(0.5), variant="voted"),
]


def excused(estimator):
    reason = "as for scikit-learn's SVC: weights equal repetition only to within tol"
    if isinstance(estimator, tk.KernelPerceptron):
        reason = "as for scikit-learn's Perceptron: a weight scales an update, and repeats none"
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@pytest.mark.filterwarnings("default")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=excused)
def test_estimator_checks(estimator, check):
    check(estimator)
