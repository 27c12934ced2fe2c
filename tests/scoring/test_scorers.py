"""A scorer answers as its model does, without scikit-learn or SciPy."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import treekernels as tk
from released import CASES, FOLDER, assert_alike, case_of, plain, recorded, tolerance_of

ANSWERS = {name: found for name, found in recorded().items() if "predict" in found}
HEAVY = ["sklearn", "scipy", "pandas", "narwhals", "tqdm"]


def heavy_modules(program, *arguments, heavy=HEAVY):
    check = f"import sys\n{program}\nprint([name for name in {heavy} if name in sys.modules])"
    return subprocess.check_output([sys.executable, "-c", check, *arguments], text=True).split("\n")


@pytest.mark.parametrize("name", ANSWERS)
def test_the_scorer_of_a_released_file_answers_as_its_model_did(name, tmp_path, request):
    tolerance = tolerance_of(name, request)
    X, scorer = CASES[case_of(FOLDER / name)][1], tk.load_scorer(FOLDER / name, n_jobs=1)
    tk.save(scorer, tmp_path / "again.tkm")
    for copy in (
        scorer,
        tk.load_scorer(tmp_path / "again.tkm"),
        pickle.loads(pickle.dumps(scorer)),
    ):
        assert hasattr(copy, "predict_proba") == ("predict_proba" in ANSWERS[name])
        for method in {"predict", "decision_function", "predict_proba", "chunks"} & {
            *ANSWERS[name]
        }:
            assert_alike(plain(getattr(copy, method)(X)), ANSWERS[name][method], tolerance)


def test_scoring_imports_nothing_heavy(tmp_path):
    kinds = [
        "ava",
        "probabilities",
        "voted",
        "pipeline",
        "fragments-sum",
        "words",
        "gkm",
        "svmlight",
    ]
    jobs = [(str(path), CASES[kind][1]) for kind in kinds for path in FOLDER.glob(f"{kind}-v*")]
    (tmp_path / "jobs").write_bytes(pickle.dumps(jobs))
    program = """
import pickle, treekernels
for path, X in pickle.load(open(sys.argv[1], "rb")):
    scorer = treekernels.load_scorer(path)
    getattr(scorer, "predict_proba", scorer.predict)(X)
"""
    assert heavy_modules(program, tmp_path / "jobs")[0] == "[]"


def test_the_command_that_predicts_imports_nothing_heavy(write):
    program = "from treekernels.cli import main; main(sys.argv[1:])"
    path = write("a.mrg", "(A (B c))\n")
    needless = [*HEAVY, "csv", "decimal", "secrets", "statistics", "treekernels.formats.table"]
    assert heavy_modules(program, "predict", FOLDER / "ova-v1.tkm", path, heavy=needless)[1] == "[]"


def test_the_package_and_its_help_import_no_numpy():
    program = "import sys, treekernels.cli as c; c._parser([]).format_help(); print(*sys.modules)"
    assert (
        "numpy" not in subprocess.check_output([sys.executable, "-c", program], text=True).split()
    )


def test_a_scorer_checks_its_input_itself(tmp_path):
    frame = pd.DataFrame(np.eye(3), columns=list("abc"))
    model = tk.SVC(tk.RBFKernel()).fit(frame, [0, 1, 2])
    assert model.scorer_.predict(frame[list("cab")]).tolist() == [0, 1, 2]
    precomputed = tk.SVC("precomputed").fit(np.eye(3), [0, 1, 2]).scorer_
    for scorer in (model.scorer_, precomputed):
        for wrong in (np.eye(2), np.eye(4), np.full((1, 3), np.nan)):
            with pytest.raises(ValueError, match=r"features|NaN|3 finite"):
                scorer.predict(wrong)
    with pytest.raises(ValueError, match="holds a KernelIndex, which predicts nothing"):
        tk.load_scorer(FOLDER / "index-v2.tkm")
