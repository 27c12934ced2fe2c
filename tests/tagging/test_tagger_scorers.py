"""What the files of taggers and frame parsers hold, and the scorers in them."""

import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from safetensors.numpy import load_file
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

import treekernels as tk
from estimators import TAGGERS
from released import CASES, FOLDER, case_of
from samples import flight_requests
from treekernels.tagging.taggers.condensing import condense_ngrams, condensed_trees

WORDS, Y, INTENTS = flight_requests(30)
# Words that occur in one utterance alone, in an order that no sorting gives.
SECRETS = [[letter + "q" * (number + 1) for letter in "mzak"] for number in range(len(WORDS))]
X = [words + secret for words, secret in zip(WORDS, SECRETS, strict=True)]
TAGS = [[*tags, *"OOOO"] for tags in Y]
FRAMES = [{"intent": intent, "slots": tags} for intent, tags in zip(INTENTS, TAGS, strict=True)]
RELEASED_FILES = sorted([*FOLDER.glob("tagger-*"), *FOLDER.glob("frames-*")])
SEQUENCES = tk.SubsequenceKernel(2, normalize=False)


def saved(model, path):
    tk.save(model := clone(model).fit(X, FRAMES if hasattr(model, "parse") else TAGS), path)
    return model


def spelled_out(path):
    """How many utterances' own words follow each other in the file."""
    tensors = load_file(path)
    text = (tensors["structure"].tobytes() + tensors["trees.text"].tobytes()).decode()
    return sum("".join(secret) in text.replace('","', "") for secret in SECRETS)


@pytest.mark.parametrize(
    "model",
    [
        tk.FrameParser(),
        tk.FrameParser(tk.RerankingTagger(), probability=False),
        tk.FrameParser(tk.CRFTagger(), intent=tk.SVC(tk.SpectrumKernel(3), probability=True)),
        *(TAGGERS[name] for name in ("crf", "perceptron", "calibrated", "generative", "reranking")),
    ],
    ids=repr,
)
def test_a_file_holds_no_utterance(model, tmp_path):
    assert saved(model, path := tmp_path / "m.tkm").n_examples_held_ == 0
    assert spelled_out(path) == tk.load_scorer(path).n_examples_held_ == 0


@pytest.mark.parametrize(
    "model",
    [
        tk.RerankingTagger(kernel=SEQUENCES),
        tk.FrameParser(tk.RerankingTagger(kernel=SEQUENCES), intent=tk.SVC(SEQUENCES)),
        tk.FrameParser(intent=tk.SVC(SEQUENCES), probability=False),
    ],
    ids=["reranker", "both", "intent"],
)
def test_the_utterances_that_other_kernels_need_are_counted(model, tmp_path, cli):
    count = saved(model, path := tmp_path / "m.tkm").n_examples_held_
    assert count == spelled_out(path) == tk.load(path).n_examples_held_ > 0
    assert f"held {count}" in " ".join(cli(f"info {path}").replace(":", "").split())


def test_support_tokens_long_ngrams_and_an_active_learners_examples_are_counted():
    svm = tk.SVMTagger("F:0:0")
    fitted = clone(svm).fit([["a"]] * 9 + [["b", "b"], []], [["x"]] * 9 + [["y", "y"], []])
    assert 2 <= fitted.n_examples_held_ <= min(10, len(fitted.scorer_.features))
    voter = tk.VotingTagger([svm, svm], weights="uniform").fit(X, TAGS)
    assert voter.n_examples_held_ == clone(svm).fit(X, TAGS).n_examples_held_ > 0
    assert tk.GenerativeTagger(5).fit(X, TAGS).n_examples_held_ == len(X)
    parser = tk.FrameParser(tk.PerceptronTagger())
    learner = tk.ActiveLearner(parser).teach(X[:5], [f | {"user": "bo"} for f in FRAMES[:5]])
    assert (learner.n_examples_held_, learner.y_) == (5, FRAMES[:5])


def test_an_active_learner_keeps_only_what_its_kernel_reads(tmp_path):
    examples = [{"tree": f"(A {word})", "patient": "Bo Berg"} for word in "ab"]
    learner = tk.ActiveLearner(tk.SVC(tk.SubsetTreeKernel().on("tree"))).teach(examples, [0, 1])
    tk.save(learner, path := tmp_path / "m.tkm")
    assert b"Bo Berg" not in path.read_bytes()
    assert tk.load(path).teach(examples, [0, 1]).predict(examples).tolist() == [0, 1]


TREES = st.recursive(
    st.sampled_from("abc").map(tk.Tree),
    lambda children: st.builds(tk.Tree, st.sampled_from("abc"), st.lists(children, max_size=3)),
    max_leaves=6,
)


@given(st.lists(st.tuples(TREES, st.integers(-3, 3)), min_size=1), TREES, st.floats(0.1, 1))
def test_condensed_trees_score_as_the_trees_did(support, query, decay):
    kernel = tk.PartialTreeKernel(decay, mu=0.9, max_length=1, normalize=False)
    trees, coefficients = zip(*support, strict=True)
    scores = [
        sum(weight * kernel([query], [tree])[0, 0] for tree, weight in zip(*model, strict=True))
        for model in [(trees, coefficients), condensed_trees(trees, coefficients, 0.5)]
    ]
    assert_allclose(*scores, atol=1e-9)


@given(
    st.lists(st.lists(st.sampled_from("abc"), max_size=5), min_size=3, max_size=8),
    st.sampled_from([(1, 1), (1, 2), (2, 3)]),
    st.booleans(),
)
def test_condensed_ngrams_score_as_the_utterances_did(utterances, lengths, normalize):
    kernel = tk.SpectrumKernel(lengths[1], min_length=lengths[0], normalize=normalize)
    utterances = [*utterances, list("abca")]
    model = tk.SVC(kernel).fit(utterances, np.arange(len(utterances)) % 3)
    expected = model.decision_function(utterances)
    assert condense_ngrams(model)
    assert max(map(len, model.support_vectors_), default=0) <= lengths[1]
    assert_allclose(model.decision_function(utterances), expected, atol=1e-9)


def answers(model, X):
    found = {
        name: getattr(model, name)(X) for name in ("predict", "chunks") if hasattr(model, name)
    }
    found["nbest"] = hasattr(model, "nbest") and model.nbest(X, 2)
    return found | {"parse": hasattr(model, "parse") and model.parse(X[0], details=True)}


@pytest.mark.parametrize("path", RELEASED_FILES, ids=lambda path: path.stem)
def test_a_released_file_gives_a_scorer(path):
    model, scorer, queries = tk.load(path), tk.load_scorer(path, n_jobs=2), CASES[case_of(path)][1]
    assert answers(scorer, queries) == answers(model, queries)
    holding_none = ["crf", "perceptron", "calibrated", "r-gen"]
    if not path.stem.endswith(("-v1", "-v2")):  # Since then a re-ranker keeps weights alone.
        holding_none += ["frames", "reranking"]
    assert bool(scorer.n_examples_held_) != any(name in path.name for name in holding_none)


def test_scoring_imports_neither_scikit_learn_nor_scipy(tmp_path, write):
    vectors = tk.WordSimilarity.from_vectors({"oslo": [1, 0], "rome": [0, 1]})
    parser = saved(tk.FrameParser(similarity=vectors), path := tmp_path / "m.tkm")
    texts, columns = write("a.txt", " ".join(X[0])), write("b.txt", "d1 D B-NP\n")
    commands = [["tagger", "tag", str(path), str(texts), "--details"]]
    commands += [
        ["tagger", action, str(old), str(columns)]
        for old in FOLDER.glob("tagger-*")
        for action in ("tag", "score", "select")
    ]
    program = f"""
import sys
from treekernels.cli import main
assert not any(map(main, {commands!r}))
assert not {{"sklearn", "scipy", "pandas", "tqdm", "narwhals"}} & sys.modules.keys()
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    text = " ".join(X[0])
    assert json.loads(output.splitlines()[0]) == {"text": text, **parser.parse(text, details=True)}


def test_a_new_beam_or_list_length_reaches_the_file(tmp_path):
    tagger = tk.RerankingTagger().fit(X, TAGS).set_params(n_best=2)
    tk.save(tagger, path := tmp_path / "m.tkm")
    assert len(tk.load_scorer(path).nbest(X[:1], 5)[0]) == 2


def test_a_parser_takes_a_tagger_and_a_classifier_of_the_users_own():
    class Last:
        def fit(self, X, y):
            return self

        def predict(self, X):
            return [["O"] * (len(words) - 1) + [f"B-{words[0]}"] for words in X]

    parser = tk.FrameParser(Last(), intent=DummyClassifier(strategy="constant", constant="fares"))
    frame = parser.fit(X, FRAMES).parse("show oslo", details=True)
    assert (frame["intent"], frame["slots"][0]["name"]) == ("fares", "show")
    assert frame["confidence"] < 0.2
