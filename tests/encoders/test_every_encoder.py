"""Every encoder, through every learner, the index, files, explanations, Dask and the commands."""

import csv
import pickle
from collections import Counter
from dataclasses import fields
from pathlib import Path

import dask.bag
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import treekernels as tk
import treekernels.dask as tkd
from estimators import LEARNERS, outputs
from samples import MINILM, labelled_trees
from treekernels.catalogue import encoder_classes, kernel_classes
from treekernels.cli import main
from treekernels.encoders.base import Encoder, UnreadableError
from treekernels.parameters import parameters

NOUNS = ["Hamlet", "Oslo", "Troy", "Emma", "Paris", "Ibsen"]
FORMS = ["Who wrote {}?", "Where is the town of {}?", "How many people saw {} today?"]
TEXTS = [form.format(noun) for noun in NOUNS for form in FORMS]
BODIES = ["return x + {}", "for y in x:\n        print(y, {})", "if x:\n        raise Error({})"]
PROGRAMS = [f"def f(x):\n    {body.format([1] * n)}\n" for n in range(6) for body in BODIES]
TREES = list(map(str, labelled_trees(18)[0]))
Y = ["a", "b", "c"] * 6

PTK, LINEAR = tk.PartialTreeKernel(), tk.LinearKernel()
# By an encoder's name: a kernel of it, raw examples, and the flags for the same kernel.
CASES = {
    "parse": (PTK.of(tk.encoders.Parse()), TEXTS, "--parse en_core_web_sm"),
    "source": (PTK.of(tk.encoders.Source("python")), PROGRAMS, "--source python"),
    "fragments": (LINEAR.of(tk.encoders.Fragments(2)), TREES, "--kernel fragments --depth 2"),
    "ngrams": (LINEAR.of(tk.encoders.Ngrams(3)), TEXTS, "--kernel ngrams --max-words 3"),
    "embedding": (
        LINEAR.of(tk.encoders.Embedding(MINILM)),
        TEXTS,
        f"--kernel linear(embedding) --embedding {MINILM}",
    ),
    "text": (tk.TextKernel(), TEXTS, "--kernel text"),
    "chain": (
        LINEAR.of(tk.encoders.Fragments()).of(tk.encoders.Source("python"))
        + 0.5 * PTK.of(tk.encoders.Source("python")),
        PROGRAMS,
        "--kernel fragments+0.5*ptk --source python",
    ),
}


@pytest.fixture(params=CASES)
def case(request):
    if request.param == "parse":
        pytest.importorskip("en_core_web_sm", reason="spaCy's English model is absent")
    if request.param == "embedding":
        request.getfixturevalue("minilm")
    return CASES[request.param]


def test_the_table_has_every_encoder():
    assert {getattr(tk.encoders, name).name for name in dir(tk.encoders)} <= set(CASES)


@pytest.mark.parametrize("name", [*LEARNERS, "outliers", "tuned", "nystroem"])
def test_a_learner_answers_as_its_file_and_its_scorer_do(case, name, tmp_path):
    kernel, X, _ = case
    grades, new = np.arange(12) % 3, X[12:]
    X, y = (
        X[:12],
        {"multilabel": np.eye(3)[grades], "svr": grades, "rank": grades}.get(name, Y[:12]),
    )
    if name == "rerank":
        X, y, new = [X[at : at + 3] for at in range(0, 12, 3)], [[0, 1, 2]] * 4, [new]
    if name == "nystroem":
        model = tk.Nystroem(kernel, n_components=6).train(tk.SVC(LINEAR, C=10), X, y)
    else:
        others = {"outliers": tk.OneClassSVM(kernel), "tuned": tk.TunedSVC(kernel, cv=2)}
        model = clone((LEARNERS | others)[name]).set_params(kernel=kernel).fit(X, y)
    if name in ("ova", "ava", "joint"):
        assert model.predict(new).tolist() == Y[12:]
    tk.save(model, path := tmp_path / "m.tkm")
    for copy in (tk.load(path), tk.load_scorer(path), pickle.loads(pickle.dumps(model))):
        assert_allclose(outputs(copy, new), outputs(model, new), atol=1e-12)


def test_a_model_is_that_of_the_kernels_matrix(case):
    kernel, X, _ = case
    plain = tk.SVC("precomputed", tol=1e-8).fit(kernel(X[:12]), Y[:12])
    model = tk.SVC(kernel, tol=1e-8).fit(X[:12], Y[:12])
    expected = plain.decision_function(kernel(X[12:], X[:12]))
    assert_allclose(model.decision_function(iter(X[12:])), expected, atol=1e-5)
    assert not any(name.endswith("_") for step in kernel._encoders() for name in vars(step))
    assert clone(model).kernel == kernel


def test_an_index_never_refits(case, tmp_path):
    kernel, X, _ = case
    tk.save(tk.KernelIndex(kernel).fit(iter(X[:9])).add(X[9:12]), tmp_path / "index.tkm")
    index = tk.load(tmp_path / "index.tkm")
    similarities, indices = index.query(X[12:], 12)
    by_example = np.take_along_axis(similarities, indices.argsort(axis=1), 1)
    assert_allclose(by_example[:, :9], kernel(X[12:], X[:9]), atol=1e-12)
    assert len(index.pairs(-1)[0]) == 66  # A cosine may be negative.
    assert tk.mean_similarity(kernel, X[:9], X[12:]) == pytest.approx(by_example[:, :9].mean())


@pytest.mark.parametrize("wrap", ["alone", "view", "forest", "normalised sum"])
def test_an_explanation_adds_up_over_the_raw_input(case, wrap):
    kernel, X, _ = case
    kernel, X = {
        "alone": (kernel, X),
        "view": (kernel.on("x"), [{"x": x} for x in X]),
        "forest": (tk.ForestKernel(kernel), [[x, None] for x in X]),
        "normalised sum": ((kernel + 2 * kernel).normalized(), X),
    }[wrap]
    model = tk.SVC(kernel, C=10).fit(X[:12], Y[:12])
    why = tk.explain(model, X[13])
    assert (why.label, why.other) == ("b", 0)
    assert why.score == pytest.approx(model.decision_function([X[13]])[0, 1])
    found = [scores for scores in (why.node_scores, why.position_scores) if scores is not None]
    assert [scores.sum() + why.intercept for scores in found] == pytest.approx(
        [why.score] * len(found)
    )
    if case is CASES["embedding"]:  # A dimension is from no part of the text.
        assert sum(why.feature_scores.values()) + why.intercept == pytest.approx(why.score)
    else:
        assert (why.symbols is None) == (case[1] is TREES)
    assert why.fragments(1, sign=1)[0].weight > 0 < tk.class_fragments(model, "b", sign=1)[0].weight
    assert "<" in why.to_html()


def test_dask(case):
    kernel, X, _ = case
    model, bag = tk.SVC(kernel).fit(X, Y), dask.bag.from_sequence(X, npartitions=3)
    with dask.config.set(scheduler="sync"):
        for answering in (model, model.scorer_):
            assert tkd.predict(answering, bag).compute() == model.predict(X).tolist()
        assert_allclose(tkd.kernel_matrix(kernel, bag).compute(), kernel(X), atol=1e-12)
        matrix = tkd.kernel_matrix(kernel, X[:5], X[5:], block_size=4).compute()
    assert_allclose(matrix, kernel(X[:5], X[5:]), atol=1e-12)


def test_the_command_line(case, tmp_path, monkeypatch, capsys):
    def run(command):
        assert main(command.split()) == 0, capsys.readouterr().err
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    kernel, X, flags = case
    for name, rows in [("train.csv", slice(12)), ("test.csv", slice(12, None))]:
        with Path(name).open("w", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *zip(X[rows], Y[rows], strict=True)])
    run(f"train train.csv {flags} -o m.tkm")
    assert tk.load("m.tkm").kernel == kernel
    assert run("predict m.tkm test.csv").split() == Y[12:]
    assert "accuracy: 100.00%" in run("evaluate m.tkm test.csv")
    assert run("explain m.tkm test.csv").count("<section>") == 6
    assert_allclose(np.loadtxt(run(f"gram train.csv {flags}").splitlines()), kernel(X[:12]))
    assert len(run(f"search train.csv test.csv -k 1 {flags}").splitlines()) == 6
    assert "best" in run(f"train train.csv {flags} --tune -o m.tkm".replace("train.csv", _whole(X)))


def _whole(X):
    with Path("whole.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(X, Y, strict=True)])
    return "whole.csv"


def test_a_weight_does_not_change_the_learner(cli, write, tmp_path):
    data = write("a.tsv", "".join(f"{y}\t{x}\n" for x, y in zip(TREES, Y, strict=True)))
    for expression in ("fragments", "1*fragments", "linear(fragments)"):
        main(["train", str(data), "--kernel", expression, "-o", str(tmp_path / "m.tkm")])
        model = tk.load(tmp_path / "m.tkm")
        assert (model.C, model.loss) == (3, "squared_hinge")


CALLS = []


@parameters
class Letters(Encoder):
    shift: int = 0

    takes, gives, state = "texts", "vectors", ("known_",)

    def learn(self, examples):
        CALLS.append(("learn", len(examples)))
        self.known_ = set("".join(examples))

    def encode_one(self, example):
        CALLS.append("encode")
        return {ord(letter) + self.shift: 1 for letter in example if letter in self.known_}


def test_equal_encoders_run_once_and_others_apart():
    X = [{"a": text, "b": text.upper()} for text in TEXTS]
    kernel = LINEAR.of(Letters()).on("a") + tk.RBFKernel().of(Letters()).on("a")
    kernel += LINEAR.of(Letters()).on("b") * LINEAR.of(Letters(1)).on("b")
    CALLS.clear()
    model = tk.SVC(kernel).fit(X, Y)
    assert (CALLS.count(("learn", 18)), CALLS.count("encode")) == (3, 3 * 18)
    CALLS.clear()
    model.predict(X[:1])
    assert CALLS == ["encode"] * 3


def test_a_search_and_its_calibration_fit_an_encoder_once():
    CALLS.clear()
    search = tk.TunedSVC(tk.RBFKernel().of(Letters()), cv=3, probability=True).fit(TEXTS, Y)
    assert set(search.best_params_) == {"C", "kernel__gamma"}
    assert CALLS == [("learn", 18)] + ["encode"] * 18


def test_parameters_keep_their_names_through_an_encoder():
    kernel = (tk.PolynomialKernel() + LINEAR).of(tk.encoders.Fragments())
    grid = {"kernel__k1__degree": [3], "kernel__encoder__depth": [1]}
    expected = (tk.PolynomialKernel(3) + LINEAR).of(tk.encoders.Fragments(1))
    for search in (GridSearchCV(tk.SVC(kernel), grid, cv=2), tk.TunedSVC(kernel, grid=grid, cv=2)):
        assert search.fit(TREES, Y).best_estimator_.kernel == expected
    assert tk.SVC(PTK.of(tk.encoders.Parse())).get_params()["kernel__lam"] == 0.4
    assert repr(expected).endswith("+ LinearKernel()).of(Fragments(depth=1))")
    with pytest.raises(ValueError, match="Invalid parameter 'mu'"):
        clone(kernel).set_params(mu=1)


def test_more_examples_do_not_refit_a_perceptron():
    model = tk.KernelPerceptron(CASES["fragments"][0]).partial_fit(TREES[:6], Y[:6], Y[:3])
    width = model.support_vectors_.shape[1]
    assert model.partial_fit(TREES[6:], Y[6:]).support_vectors_.shape[1] == width
    assert model.score(TREES, Y) > 0.9


@pytest.mark.parametrize(
    ("kernel", "X", "message"),
    [
        (CASES["source"][0], ["x = 1", None], "example 1: expected a str, not NoneType"),
        (CASES["source"][0], [{"code": "x"}] * 2, r"kernel\.on\(name\)"),
        (CASES["fragments"][0], ["(A b)", "Who is he?"], r"example 1.*of\(encoders.Parse\(\)\)"),
        (PTK.of(tk.encoders.Fragments()), TREES[:2], "takes trees, but Fragments.. gives vectors"),
        (PTK.of(str.lower), TREES[:2], "of takes an encoder"),
        (tk.SpectrumKernel(), [("a b", "c d"), ("d e f", "g")], "pair of texts"),
    ],
)
def test_wrong_input_is_named(kernel, X, message):
    for call in (kernel, lambda X: tk.SVC(kernel).fit(X, [0, 1]), tk.KernelIndex(kernel).fit):
        with pytest.raises((TypeError, ValueError), match=message):
            call(X)


@parameters
class Numbers(Encoder):
    mistake: str = ""

    takes, gives, state = "texts", "vectors", ("largest_",)

    def learn(self, examples):
        largest = max(map(float, examples))
        name = "other_" if self.mistake == "name" else "largest_"
        setattr(self, name, Counter() if self.mistake == "counter" else largest)

    def encode_one(self, example):
        if not example:
            raise UnreadableError("no digits")
        return example if self.mistake == "gives" else {"x": float(example), "one": 1}

    def origins(self, example):
        return {"pair": [("x", (0, 1))], "part": [("y", 0, 1)], "past": [("x", 0, 9)]}[self.mistake]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("name", r"learn sets \['other_'\], but its state is"),
        ("counter", "keep a plain dict"),
        ("gives", "says that it gives vectors, but gave a str"),
        ("pair", r"must be \(part, start, stop\)"),
        ("part", "no origin of Numbers.* names a part"),
        ("past", "ends past the example's length, 1"),
    ],
)
def test_a_mistake_in_an_encoder_is_named(mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tk.explain(tk.SVC(LINEAR.of(Numbers(mistake))).fit(["1", "2"], [0, 1]), "3")


def test_a_mistake_in_an_encoders_class_is_named():
    with pytest.raises(ValueError, match="what Oops takes or gives must be one of"):
        type("Oops", (Encoder,), {"gives": "tokens"})
    with pytest.raises(TypeError, match="needs @parameters"):
        type("Oops", (Encoder,), {"__annotations__": {"size": int}, "size": 1})(size=2)


def test_an_encoders_errors_name_their_example():
    model = tk.SVC(LINEAR.of(Numbers()))
    with pytest.raises(ValueError, match="example 1: could not convert"):
        model.fit(["1", "two", "3"], [0, 1, 1])
    assert model.fit(["1", "2"], [0, 1]).can_score(["", "3", ""]).tolist() == [False, True, False]


def test_no_name_or_flag_has_two_meanings():
    named = [(kind._name, kind) for kind in kernel_classes() if getattr(kind, "_name", None)]
    named += [(kind.name, kind) for kind in encoder_classes() if kind.name]
    assert len(dict(named)) == len(named)
    types = {}
    for _, kind in named:
        for option in filter(lambda option: option.metadata, fields(kind)):
            flag, plain = option.metadata["flag"] or option.name, str(option.type)
            plain = plain.removesuffix(" | None").removeprefix("<class '").removesuffix("'>")
            # In Python an encoder may stand for its model's name. No flag gives one.
            plain = plain.partition(" | treekernels.encoders.")[0]
            assert types.setdefault(flag, plain) == plain, f"{kind.__name__}: --{flag}"


def test_a_chain_of_encoders_lists_the_parameters_that_it_takes():
    kernel = tk.LinearKernel().of(tk.encoders.Fragments()).of(tk.encoders.Source("python"))
    assert kernel.set_params(**kernel.get_params()) == kernel
    assert kernel.set_params(base__encoder__depth=2).get_params()["base__encoder__depth"] == 2
    assert {"normalize", "encoder__language"} <= kernel.get_params().keys()
    assert "Fragments" in tk.encoders.__all__
