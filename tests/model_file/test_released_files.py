"""Files of every released format version load, and answer as they did when they were saved."""

import pickle

import pytest

import treekernels as tk
from released import CASES, FOLDER, answers, assert_alike, case_of, recorded, tolerance_of

RECORDED = recorded()
FILES = sorted(FOLDER.glob("*.tkm"))


def test_every_file_has_its_answers():
    assert {path.name for path in FILES} == set(RECORDED)
    assert set(map(case_of, FILES)) == set(CASES)


@pytest.mark.filterwarnings("ignore:the index holds only the lines")
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_released_file_answers_as_it_did(path, tmp_path, request):
    tolerance = tolerance_of(path.name, request)
    X, model = CASES[case_of(path)][1], tk.load(path)
    assert_alike(answers(model, X), RECORDED[path.name], tolerance)
    tk.save(model, tmp_path / "again.tkm")
    for copy in (tk.load(tmp_path / "again.tkm"), pickle.loads(pickle.dumps(model))):
        assert_alike(answers(copy, X), RECORDED[path.name], tolerance)
