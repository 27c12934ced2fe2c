"""The commands of the migration page give the scores that SVM-light-TK gave."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import treekernels as tk
from treekernels.cli import main

PAGE = (Path(__file__).parents[2] / "docs" / "migrating.md").read_text(encoding="utf-8")
PAIRS = dict(re.findall(r"^\| `(-t 5.*) -c [\d.]+` \| `(.+)` \|$", PAGE, re.MULTILINE))

# The tool's stored predictions, by its flags.
PREDICTIONS = {
    "-t 5": "F1",
    "-t 5 -F 2": "F2",
    "-t 5 -F 3 -L 0.7 -M 0.3": "F3_L7_M3_c10",
    "-t 5 -C V": "CV",
    "-t 5 -C V -V A": "CV_VA",
    "-t 5 -C +": "Cplus",
    "-t 5 -C '*'": "Cmul",
    "-t 5 -C + -T 0.3 -S 0": "Cplus_T03_S0",
    "-t 5 -C + -N 0": "N0",
    "-t 5 -z r": "regression",
}


@pytest.mark.parametrize("theirs", sorted(PAIRS | PREDICTIONS))
def test_a_pair_of_commands(theirs, data, tmp_path, cli, capsys):
    folder, model = data / "svmlight-tk/examples", str(tmp_path / "m.tkm")
    assert main(["train", str(folder / "train.dat"), *shlex.split(PAIRS[theirs]), "-o", model]) == 0
    capsys.readouterr()
    lines = cli(f"predict {model} {folder / 'test.dat'} --scores").splitlines()
    expected = np.loadtxt(folder / f"{PREDICTIONS[theirs]}.pred")
    scores, trained = np.array([float(line.split()[-1]) for line in lines]), tk.load(model)
    if np.allclose(np.abs(trained.dual_coef_), trained.C):  # Then the intercept is not unique.
        scores, expected = scores - scores.mean(), expected - expected.mean()
    assert_allclose(scores, expected, atol=0.005)


def test_every_command_with_a_polynomial_names_its_degree():
    commands = re.findall(r"--kernel [^`\n]*poly[^`\n]*", PAGE)
    assert commands
    assert [own for own in commands if "--degree 3" not in own] == []
