import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import treekernels as tk
from samples import SVMLIGHT_SUPPORT, svmlight_model


def test_scores_by_hand(write, tmp_path, cli):
    model = tk.load_svmlight_model(write("m", svmlight_model()))
    path = write("x.dat", "1 |BT| (A (B c)) |ET| 2:4 |EV|\n")
    assert model.decision_function(tk.read_examples(path).X) == 2 * 1.5 - (0.5 + 4) - 0.25
    assert model.predict(["(A (B c))"]) == 1
    assert cli(f"predict {tmp_path / 'm'} {path} --scores") == "-1\t-1.75\n"
    assert "(0 of 1)" in cli(f"evaluate {tmp_path / 'm'} {path}")
    table = write("x.tsv", "1\t(A (B c))\n")
    assert "(1 of 1)" in cli(f"evaluate {tmp_path / 'm'} {table}")
    assert "SvmLightModel" in cli(f"info {tmp_path / 'm'}")


def test_a_vector_model_scores_a_plain_file(write):
    model = tk.load_svmlight_model(write("m", svmlight_model(1, ["2 1:1 #", "-1 2:1 #"])))
    X = tk.read_examples(write("x.dat", "1 1:2\n1\n")).X
    assert model.decision_function(X).tolist() == [2 * 9 - 1 - 0.25, 2 - 1 - 0.25]


def test_an_rbf_model(write):
    model = tk.load_svmlight_model(write("m", svmlight_model(2, ["2 1:1 #", "-1 2:1 #"], g=0.5)))
    assert_allclose(model.decision_function(np.array([[1, 0]])), 2 - np.exp(-0.5 * 2) - 0.25)


def test_a_closed_list_of_vectors_holds_one_that_is_empty(write):
    model = tk.load_svmlight_model(write("m", svmlight_model(S=1)))
    X = tk.read_examples(write("x.dat", "1 |BT| (X y) |ET| |EV|\n1 |BT| (X y) |ET|\n")).X
    # The polynomial kernel with an empty vector is 1.
    assert model.decision_function(X).tolist() == [2 - 1 - 0.25, -0.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (svmlight_model(3), "-t 3 .*sigmoid"),
        (svmlight_model(S=2), "-S 2 .*RBF"),
        (svmlight_model(U=1), "-U 1"),
        (svmlight_model(4), "-t 4 is a custom"),
        (svmlight_model(F=6), "-F 6"),
        (svmlight_model(L=0), "lam must"),
        (svmlight_model(support=SVMLIGHT_SUPPORT[:1]), "1 of its 2 support vectors"),
        (svmlight_model()[:200], "cut short"),
        ("1 1:1\n", "no SVM-light model"),
    ],
)
def test_what_cannot_be_reproduced_is_refused_by_name(write, text, message):
    with pytest.raises(ValueError, match=message):
        tk.load_svmlight_model(write("m", text))


def test_the_tools_own_predictions(data):
    paths = sorted((data / "svmlight-tk/examples").glob("*.model"))
    assert len(paths) == 18
    for path in paths:
        is_pair = path.stem.startswith(("WA", "WS", "rerank", "v121"))
        X = tk.read_examples(path.with_name("pairs.test.dat" if is_pair else "test.dat")).X
        expected = np.loadtxt(path.with_suffix(".pred"))
        scores = tk.load_svmlight_model(path).decision_function(X)
        assert_allclose(scores, expected, atol=1e-5, rtol=0, err_msg=path.name)


def test_a_real_model_fits_its_training_set(data):
    model = tk.load_svmlight_model(data / "svmlight-tk/question-focus/svm.model")
    train = tk.read_examples(data / "svmlight-tk/question-focus/svm.train")
    assert model.dual_coef_.shape == (1, 1514)
    assert model.score(train.X, train.y) > 0.9
    assert_array_equal(model.classes_, [-1, 1])
