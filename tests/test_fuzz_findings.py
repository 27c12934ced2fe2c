"""The fuzz targets stay in working order, and what they found stays mended."""

import copy
import runpy
from pathlib import Path

import pytest
from scipy import sparse

import treekernels as tk

fuzz = runpy.run_path(str(Path(__file__).parents[1] / "fuzz" / "targets.py"))
MODELS = Path(__file__).parent / "models"


@pytest.mark.parametrize("name", fuzz["TARGETS"])
def test_the_seeds_are_accepted_and_damaged_ones_break_nothing(name):
    target = fuzz["TARGETS"][name]
    for seed in fuzz["SEEDS"][name]:
        assert target(seed), "fuzzing would not get past the first check"
        target(seed[: len(seed) // 2])
        target(seed + bytes([0, 7, 1, 3]))


def test_row_starts_that_fall():
    matrix = sparse.csr_matrix((2, 2))
    matrix.indptr[1] = 1
    with pytest.raises(ValueError, match="row starts that fall"):
        tk.LinearKernel()(matrix)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("tagger_.base_.scorer_", None, "NoneType in place of a GenerativeScorer"),
        ("tagger_.base_.scorer_.tags", ["I-a"] * 7, "can begin a sentence"),
        ("tagger_.base_", tk.GenerativeTagger(), "not fitted"),
        ("tagger_.reranker_.scorer_", 3, "int in place of"),
        ("intent_", tk.LinearKernel(), "LinearKernel in place of"),
        ("scorer_.intents.classifier", tk.LinearKernel(), "in place of a ClassScorer"),
    ],
)
def test_parts_of_the_wrong_kind(path, value, message, tmp_path):
    holder = model = tk.load(MODELS / "frames-v1.tkm")
    *steps, name = path.split(".")
    for step in steps:
        holder = getattr(holder, step)
    setattr(holder, name, copy.copy(value))
    tk.save(model, tmp_path / "m.tkm")
    with pytest.raises(ValueError, match=message):
        tk.load(tmp_path / "m.tkm")
