"""A compiled model is the exact one at threshold 0, and else as near to it as it reports."""

import pickle
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

import treekernels as tk
from estimators import LEARNERS, task
from samples import labelled_trees, marked_sentences, svmlight_model
from strategies import tree_kernels, trees, wide_trees
from treekernels import _core, compiling
from treekernels.cli import main
from treekernels.encoders.base import Encoder
from treekernels.scoring.classes import ClassScorer
from treekernels.scoring.compiled import Recheck
from treekernels.scoring.expansion import Expansion
from treekernels.scoring.kernel import behind

RUN = _core.Run(1)
ST, SST, PTK = tk.SubtreeKernel(), tk.SubsetTreeKernel(), tk.PartialTreeKernel()


@pytest.fixture(autouse=True)
def any_gain_pays(monkeypatch):
    """So that no test depends on a clock."""
    monkeypatch.setattr(compiling, "_timed", lambda job: (job(RUN), 1.0))
    monkeypatch.setattr(compiling, "MIN_GAIN", 0)


def noisy(count, seed, classes=3):
    """Bracket strings of which many lie near a boundary."""
    X, rng = list(map(str, labelled_trees(count, seed)[0])), random.Random(seed)
    nouns = [int(x.split("(N n")[1].partition(")")[0]) for x in X]
    return X, [noun % classes if rng.random() < 0.9 else rng.randrange(classes) for noun in nouns]


SAMPLE, UNSEEN = noisy(1000, 1)[0], noisy(2000, 2)[0]


def scorer_with(kernel, support, outputs=3):
    coefficients = np.random.default_rng(0).normal(size=(outputs, len(support)))
    rows, intercept = np.arange(len(support)), np.arange(outputs) / 10
    expansion = Expansion(kernel, rows, support, coefficients, intercept)
    return ClassScorer(expansion, np.arange(max(2, outputs)))


def at_zero(scorer, recheck=False):
    return replace(scorer, expansion=compiling.Compiler(scorer, recheck, 512, RUN).at(0))


def assert_same_scores(found, expected):
    assert_allclose(found, expected, rtol=1e-9, atol=1e-10 * np.abs(expected).max(initial=1))


LABELS = st.sampled_from(["a", "a", "b", "", "\\", "( )", "\\n", "é", "x" * 16, "x" * 17, "y" * 70])


@given(
    tree_kernels(),
    st.lists(trees() | trees(LABELS, 5), min_size=1, max_size=5),
    st.lists(trees() | trees(LABELS, 5) | wide_trees, max_size=4),
    st.sampled_from([1, 3, 9]),
)
def test_at_threshold_0_it_is_the_exact_model(kernel, support, others, outputs):
    exact, X = scorer_with(kernel, support, outputs), support + others
    X += [str(tree) for tree in X if "()" not in str(tree) and tree.label]
    assert_same_scores(at_zero(exact).decision_function(X), exact.decision_function(X))


@given(tree_kernels(), st.lists(trees(), min_size=1, max_size=4), trees())
def test_at_threshold_0_it_explains_as_the_exact_model(kernel, support, x):
    exact = scorer_with(kernel, support)
    ours, theirs = (tk.explain(model, x, 1) for model in (at_zero(exact), exact))
    assert_same_scores(ours.node_scores, theirs.node_scores)
    assert ours.other == pytest.approx(0, abs=1e-9)
    for lists in [
        (ours.fragments(999), theirs.fragments(999)),
        [tk.class_fragments(model, 1, 999) for model in (at_zero(exact), exact)],
    ]:
        found, expected = ({tree: w for tree, w in one if abs(w) > 1e-9} for one in lists)
        assert found == pytest.approx(expected)


@pytest.mark.parametrize("kernel", [ST, SST, PTK, tk.PartialTreeKernel(1, mu=1)], ids=repr)
def test_huge_and_oddly_spelled_trees_score_as_in_the_exact_model(kernel):
    exact = scorer_with(kernel, ["(A (A (A b) c) (A b) (A b))", "(é (A b) c)"])
    X = [
        "(A " * 1500 + "b" + ")" * 1500,
        "(A " + "(A (A b) c) (A b) " * 300 + ")",
        "(S " + "".join(f"(x{n} (A (A (A b) c) (A b) (A b)))" for n in range(700)) + ")",
        "( (A (A b) c) )",
        " ( A\r\n\t(A(b))c)\n",
        "(e\u0301 (A b) c)",
    ]
    assert_same_scores(at_zero(exact).decision_function(X), exact.decision_function(X))


class Unwrapped(Encoder):
    takes, gives = "texts", "trees"

    def encode(self, examples, numbers, run):
        return [tk.Tree.parse(text.removeprefix("tree: ")) for text in examples]


SMALL = [tk.Tree.parse(f"(S (A {a}) (B {b} {a}))") for a in "xyz" for b in "xyw"]
FORESTS = [
    [x, None, y][: 1 + n % 3] for n, (x, y) in enumerate(zip(SMALL, SMALL[::-1], strict=True))
]
VIEWS = [
    {"tree": x, "forest": y, "row": [n, 1]}
    for n, (x, y) in enumerate(zip(SMALL, FORESTS, strict=True))
]
ON_TREE = SST.on("tree")


@pytest.mark.parametrize(
    ("kernel", "X", "needs_examples"),
    [
        (SST + 0.5 * PTK + ST, SMALL, False),
        ((tk.SubsetTreeKernel(normalize=False) + 2 * PTK).normalized(), SMALL, False),
        (tk.PartialTreeKernel(normalize=False).normalized(), SMALL, False),
        (PTK + 3 * SST**2, SMALL, True),
        (tk.ForestKernel(PTK), FORESTS, False),
        (tk.ForestKernel(SST + ST * PTK, mode="all"), FORESTS, True),
        (ON_TREE + tk.ForestKernel(PTK, mode="all").on("forest"), VIEWS, False),
        ((ON_TREE + tk.RBFKernel().on("row")).normalized(), VIEWS, True),
        (PTK + tk.LinearKernel().of(tk.encoders.Fragments()), SMALL, True),
        (PTK.of(Unwrapped()) + SST.of(Unwrapped()), [f"tree: {x}" for x in SMALL], False),
    ],
)
def test_a_part_of_any_sum_compiles(kernel, X, needs_examples):
    exact = tk.SVC(kernel).fit(X[:6], [0, 1, 2] * 2).scorer_
    compiled = at_zero(exact, recheck=needs_examples)
    assert_same_scores(compiled.decision_function(X), exact.decision_function(X))
    ours, theirs = (tk.explain(model, X[-1], 0) for model in (compiled, exact))
    assert_same_scores([*ours.node_scores, ours.other], [*theirs.node_scores, theirs.other])
    if needs_examples:
        with pytest.raises(ValueError, match="needs the training examples"):
            tk.compile_model(exact, X * 50, recheck=False)
    else:
        assert compiled.n_examples_held_ == 0


def test_an_encoder_can_be_put_in_front_of_a_compiled_model():
    exact = scorer_with(PTK + SST**2, SMALL)
    moved = behind(at_zero(exact, recheck=True), [Unwrapped()])
    found = moved.decision_function([f"tree: {x}" for x in SMALL])
    assert_same_scores(found, exact.decision_function(SMALL))


def test_an_imported_model_compiles(write):
    exact = tk.load_svmlight_model(write("model.txt", svmlight_model())).scorer_
    X = ["(A (B c))", "(A (B e))"]
    assert_same_scores(at_zero(exact, True).decision_function(X), exact.decision_function(X))


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("kernel", [ST, SST, PTK], ids=repr)
def test_unseen_labels_agree_as_promised(kernel, classes):
    model = tk.SVC(kernel, C=10).fit(*noisy(300, 0, classes))
    labels = model.predict(UNSEEN)
    fast, safe = (tk.compile_model(model, SAMPLE, recheck) for recheck in (False, True))
    assert np.mean(fast.predict(UNSEEN) == labels) >= (0.99 if classes == 2 else 0.985)
    assert np.mean(safe.predict(UNSEEN) == labels) >= 0.999
    assert (fast.n_examples_held_, fast.report_["rechecked"]) == (0, 0)
    assert safe.n_examples_held_ == model.n_examples_held_
    assert (safe.report_["compiled"], safe.report_["measured_on"]) == (True, 500)
    is_close = safe.expansion.recheck(safe.expansion.estimates(UNSEEN, RUN))
    assert is_close.mean() == pytest.approx(safe.report_["rechecked"], abs=0.06)
    expected = np.where(
        is_close, model.decision_function(UNSEEN).T, fast.decision_function(UNSEEN).T
    )
    assert_same_scores(safe.decision_function(UNSEEN).T, expected)


@pytest.mark.parametrize(
    "learner",
    [LEARNERS[name] for name in ("ava", "ecoc", "joint", "averaged")]
    + [tk.SVC(SST, C=10, multiclass="ecoc", decoding="hamming"), tk.TunedSVC(SST, cv=2)],
    ids=repr,
)
def test_every_kind_of_classifier_compiles(learner):
    model = pickle.loads(pickle.dumps(learner)).fit(*noisy(150, 0))
    compiled = tk.compile_model(make_pipeline(model), SAMPLE)
    assert compiled.report_["compiled"]
    assert np.mean(compiled.predict(UNSEEN) == model.predict(UNSEEN)) >= 0.999


def test_several_labels_and_many_classes_compile():
    X, y = noisy(200, 0, 12)
    several = np.array([[label % 2, label % 3 == 0, label > 5] for label in y], int)
    for model in (tk.SVC(SST).fit(X, several), tk.SVC(SST, C=10, multiclass="ava").fit(X, y)):
        compiled = tk.compile_model(model, SAMPLE)
        assert compiled.report_["compiled"]
        assert np.mean(compiled.predict(UNSEEN) == model.predict(UNSEEN)) >= 0.999


@pytest.mark.parametrize("decoding", ["hamming", "loss", None])
def test_a_label_that_is_not_rechecked_survives_every_error_within_the_margin(decoding):
    settings = {"multiclass": "ecoc", "decoding": decoding} if decoding else {"multiclass": "ava"}
    decoder = tk.SVC(SST, **settings).fit(*noisy(40, 0, 4)).scorer_.decoder
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2000, decoder.code.shape[1]))
    moved = scores + rng.choice([-0.1, 0.1], scores.shape)
    changes = decoder.decisions(scores).argmax(axis=1) != decoder.decisions(moved).argmax(axis=1)
    is_close = Recheck(0.1, decoder, False)(scores)
    assert changes.any()
    assert is_close[changes].all()
    assert not is_close.all()


@pytest.fixture(scope="module")
def exact():
    return tk.SVC(PTK, C=10, probability=True).fit(*noisy(300, 0))


@pytest.mark.parametrize("recheck", [True, False])
def test_it_is_a_scorer_like_any_other(exact, recheck, tmp_path):
    compiled, X = tk.compile_model(exact, iter(SAMPLE), recheck), UNSEEN[:600]
    scores = compiled.decision_function(X)
    assert_allclose(compiled.predict_proba(X), exact.predict_proba(X), atol=0.1)
    tk.save(compiled, path := tmp_path / "fast.tkm")
    for copy in (tk.load(path), tk.load_scorer(path, 3), pickle.loads(pickle.dumps(compiled))):
        assert_array_equal(copy.decision_function(X), scores)
        assert copy.report_ == compiled.report_
    assert_array_equal(compiled.decision_function(list(map(tk.Tree.parse, X))), scores)
    assert compiled.decision_function([]).shape == (0, 3)
    for x, row in zip(X[:60], scores, strict=False):
        assert_same_scores(compiled.decision_function([x])[0], row)
        why = tk.explain(compiled, x)
        assert why.node_scores.sum() + why.intercept == pytest.approx(row.max())

    program = f"""
import sys, treekernels as tk
for load in (tk.load, tk.load_scorer):
    load(sys.argv[1]).predict_proba({X[:60]})
assert not {{"sklearn", "scipy"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program, path], check=True)
    bag, tkd = pytest.importorskip("dask.bag"), pytest.importorskip("treekernels.dask")
    labels = tkd.predict(compiled, bag.from_sequence(X, npartitions=2))
    assert labels.compute(scheduler="threads") == compiled.predict(X).tolist()


def test_an_error_names_its_example(exact):
    compiled = tk.compile_model(exact, SAMPLE, recheck=False)
    with pytest.raises(ValueError, match="example 9000, line 1, column 1: unbalanced"):
        compiled.predict([SAMPLE[0]] * 9000 + ["(A (B c)"])
    with pytest.raises(TypeError, match="example 1: expected a Tree"):
        compiled.predict([SAMPLE[0], 3])
    with pytest.raises(ValueError, match=r"example 700, .*for raw text"):
        tk.compile_model(exact, [*SAMPLE[:700], "no tree"])


@pytest.mark.parametrize("sample", [[], SAMPLE[:399], SAMPLE[:50] * 20])
def test_a_sample_that_is_too_small_is_refused(exact, sample):
    with pytest.raises(ValueError, match="too small to tell"):
        tk.compile_model(exact, sample)


def test_the_training_set_as_the_sample_does_not_hide_the_errors():
    X, y = noisy(1000, 0, 2)
    model = tk.SVC(SST, C=10).fit(X, y)
    with pytest.warns(UserWarning, match="has training examples"):
        compiled = tk.compile_model(model, X, recheck=False)
    assert np.mean(compiled.predict(UNSEEN) == model.predict(UNSEEN)) >= 0.99


@pytest.mark.parametrize(
    ("reason", "settings"),
    [
        ("memory limit of 0.01 MB", {"max_memory": 0.01, "threshold": 0}),
        ("of the labels would change", {"threshold": 100}),
        ("would not pay", {}),
        ("is not ST, SST or PTK", {}),
    ],
)
def test_it_keeps_the_exact_model_or_refuses(exact, reason, settings, monkeypatch):
    monkeypatch.setattr(compiling, "MIN_GAIN", 1.2)
    model = tk.SVC(SST**2).fit(*noisy(30, 0)) if "ST" in reason else exact
    with pytest.raises(ValueError, match=f"without the recheck: .*{reason}"):
        tk.compile_model(model, SAMPLE, recheck=False, **settings)
    if "labels" not in reason:  # The recheck would mend those.
        with pytest.warns(UserWarning, match=f"the exact model is kept: .*{reason}"):
            kept = tk.compile_model(model, SAMPLE, **settings)
        assert not kept.report_["compiled"]
        assert_array_equal(kept.decision_function(SAMPLE), model.decision_function(SAMPLE))


def test_mining_a_wide_tree_stops_at_the_limit():
    wide = tk.Tree("A", [f"x{n % 50}" for n in range(3000)])
    assert compiling.Compiler(scorer_with(PTK, [wide]), False, 10, RUN).at(0) is None


def test_only_a_classifier_with_its_examples_compiles(exact):
    for name in ("svr", "voted"):
        model = pickle.loads(pickle.dumps(LEARNERS[name])).fit(*task(name, 9))
        with pytest.raises((TypeError, ValueError), match=r"only a classifier|a vote"):
            tk.compile_model(model, SAMPLE)
    again = tk.compile_model(tk.compile_model(exact, SAMPLE), SAMPLE, recheck=False)
    assert again.report_ == tk.compile_model(exact, SAMPLE, recheck=False).report_
    with pytest.raises(ValueError, match="no examples left"):
        tk.compile_model(again, SAMPLE)


@pytest.mark.parametrize(("array", "value"), [(1, 10**6), (2, 7), (3, 3), (4, np.nan), (0, None)])
def test_a_malformed_table_does_not_load(array, value, tmp_path):
    compiled = at_zero(scorer_with(PTK, SMALL))
    [listing] = compiled.expansion.listings.values()
    listing[array][0] = listing[0][1] if value is None else value
    tk.save(compiled, tmp_path / "bad.tkm")
    with pytest.raises(ValueError, match=r"cannot load .* its table"):
        tk.load_scorer(tmp_path / "bad.tkm")


def test_the_command(exact, cli, write, tmp_path, capsys):
    tk.save(exact, slow := tmp_path / "slow.tkm")
    sample, fast = write("sample.mrg", "\ufeff" + "\r\n\r\n".join(SAMPLE)), tmp_path / "fast.tkm"
    for flag, held in [("", exact.n_examples_held_), ("--no-recheck", 0)]:
        printed = cli(f"compile {slow} {sample} -o {fast} {flag}")
        assert all(f"{name}:" in printed for name in ("agreement", "rechecked", "gain"))
        fields = dict(line.split(":", 1) for line in cli(f"info {fast}").splitlines())
        assert (fields["scoring"].strip(), int(fields["training examples held"])) == (
            "compiled",
            held,
        )
        labels = cli(f"predict {fast} {sample}").split()
        assert labels == list(map(str, tk.load(fast).predict(SAMPLE)))
        assert "<svg" in cli(f"explain {fast} {write('one.mrg', SAMPLE[0])}")
    before = fast.read_bytes()
    assert main(["compile", str(slow), str(write("few.mrg", SAMPLE[0])), "-o", str(fast)]) == 1
    assert "too small" in capsys.readouterr().err
    assert fast.read_bytes() == before


def test_a_model_without_examples_still_knows_the_style_of_its_trees(write, tmp_path, capsys):
    X = [sentence.tree("lct") for sentence in marked_sentences(4)[0]]
    tk.save(at_zero(scorer_with(SST, X)), path := tmp_path / "fast.tkm")
    rows = write("new.conllu", "1\tgo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n\n")
    assert main(["predict", str(path), str(rows)]) == 1
    assert "pass --style lct" in capsys.readouterr().err
    assert main(["predict", str(path), str(rows), "--style", "lct"]) == 0
