"""A small model of every kind, for each released format version, with the answers that it gave.

`python tests/released.py` saves those that `models/` lacks in the current format, and records
their answers. A file or an answer that is there already is never written again.
"""

import json
import re
import tempfile
from contextlib import chdir
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import treekernels as tk
from estimators import KERNEL, LEARNERS, TAGGERS, task
from programs import program, write_files
from samples import (
    ANSWERS,
    LSGKM_MODEL,
    MINILM,
    annotated,
    chunked_sentences,
    dna_with_motif,
    flight_requests,
    labelled_trees,
    marked_sentences,
    svmlight_model,
)
from treekernels.encoders import Ngrams, Parse, Source
from treekernels.model_file.container import FORMAT_VERSION

FOLDER = Path(__file__).parent / "models"

TREES, NEW_TREES = labelled_trees(9), labelled_trees(4, seed=1)[0]
CHUNKS, NEW_CHUNKS = chunked_sentences(8), chunked_sentences(3, seed=1)[0]
RELATIONS, NEW_RELATIONS = marked_sentences(8), marked_sentences(3, seed=1)[0]
WORDS, TAGS, INTENTS = flight_requests(12)
FRAMES = [{"intent": intent, "slots": tags} for intent, tags in zip(INTENTS, TAGS, strict=True)]
NEW_WORDS = flight_requests(3, seed=1)[0]
SPANS = annotated(["Ran [20:n]km in [Oslo:c].", "去[北京:c]", "An anti[viral:x] drug"] * 2)
DNA, NEW_DNA = dna_with_motif(6, 16), ["ACGATTACAGGCA", "ttccggaattctc"]
TEXTS = ["Play some Jazz!", "Don't book a table", "play rock, please", "Book 3.5 seats"], [0, 1] * 2
NEW_TEXTS = ["Play Jazz, please!", "book a table"]
QUESTIONS = ["Who wrote Hamlet?", "Where is Oslo?", "Who is Ibsen?", "Where was Troy?"], [0, 1] * 2
PAIRS = [row[:2] for row in ANSWERS[:4]], [row[2] for row in ANSWERS[:4]]
NEW_PAIRS = [row[:2] for row in ANSWERS[4:6]]
MARKED = ["The <e1>fire</e1> came from <e2>fuel</e2>.", "<e1>Rain</e1> caused a <e2>flood</e2>."]
PROGRAMS = [program("python", order) for order in ((0,), (1,), (3,), (0, 3))]
VECTORS = {"play": [1, 0], "Play": [1, 1], "jazz": [0, 1], "Jazz!": [2, 1], "book": [-1, 1]}
# Files of version 2 hold these words as they were given, with their accents apart.
NFD = [
    normalize("NFD", text).split()
    for text in ("un café crème", "le Thé glacé", "déjà un thé", "café à Noël", "été café givré")
]
NFD_TREES = ["(S ({} {}) (N {}))".format(*words) for words in NFD]
NFD_TEXTS = list(map(" ".join, NFD))
NFD_BAGS = [dict.fromkeys(words, 1) for words in NFD]
NFD_SENTENCES = [
    tk.Sentence(words, words, "NVN", [1, None, 1], "sro", marks={"e1": (0, 1), "e2": (2, 3)})
    for words in NFD
]
NFD_TAGS = [tags.split() for tags in ("O B-x I-x", "O B-x I-x", "O O B-x", "B-x O O", "O B-x O")]
NFD_FRAMES = [{"intent": "ab"[n % 2], "slots": tags} for n, tags in enumerate(NFD_TAGS)]
VIEWS = [
    {"trees": [f"(A {word})", None], "text": word, "pair": (sparse.eye(1, 2, k=k), [3, k])}
    for k, word in enumerate("bc")
]


def _fit(estimator, *data):
    return lambda: clone(estimator).fit(*data)


def _imported(read, text):
    def make():
        Path("model.txt").write_text(text)
        return read("model.txt")

    return make


def _source_index(**settings):
    def make():
        orders = {"a.py": (0, 1), "b.py": (1, 0, 2), "c.py": (3,), "d.py": (0, 3)}
        names = write_files(Path(), {name: program("python", o) for name, o in orders.items()})
        return tk.SourceIndex(**settings).fit(names)

    return make


def _from_command_line(kernel):
    def make():
        from treekernels.cli import main

        rows = (f"{label}\t{tree}\n" for tree, label in zip(*TREES, strict=True))
        Path("trees.tsv").write_text("".join(rows))
        assert main(["train", "trees.tsv", "--kernel", kernel, "-o", "made.tkm"]) == 0
        return tk.load("made.tkm")

    return make


def _pipeline(*steps):
    return _fit(make_pipeline(*steps), *TREES)


def _compiled(kernel, recheck):
    fit, sample = _fit(tk.SVC(kernel, probability=True), *TREES), labelled_trees(400, seed=2)[0]
    return lambda: tk.compile_model(fit(), sample, recheck, threshold=0.002)


def _decomposed(estimator, X, y=(0, 1, 0, 1)):
    """The last example is new to the model."""
    return _fit(estimator, X[:-1], list(y[:4])), X


_LINEAR = tk.SVC(tk.LinearKernel(), probability=True)
_WORD_KERNEL = tk.SpectrumKernel(2, min_length=1, tokens="words")
_SIMILARITY = tk.WordSimilarity.from_vectors(VECTORS)
_NFD_SIMILARITY = tk.WordSimilarity.from_vectors({w[1]: [1, n] for n, w in enumerate(NFD)})

# By name: what makes the model, or None if only an old file has it; and the examples that it gets.
CASES = {
    **{
        name: (_fit(learner, *task(name, 9)), [NEW_TREES] if name == "rerank" else NEW_TREES)
        for name, learner in LEARNERS.items()
    },
    **{f"tagger-{name}": (_fit(tagger, *CHUNKS), NEW_CHUNKS) for name, tagger in TAGGERS.items()},
    "svc": (None, ["(A b)", "(C d e)", "(E (F g))"]),
    "kernels": (None, VIEWS),
    "sparse": (None, pd.DataFrame(np.eye(12)[:3], columns=range(1, 13))),
    "label-sets": (None, np.eye(2)),
    "precomputed": (_fit(tk.SVC("precomputed"), np.eye(3), list("abc")), np.eye(3) + 0.1),
    "matrix": (_fit(tk.SVC(tk.RBFKernel()), np.eye(3), list("abc")), np.eye(3) + 0.1),
    "probabilities": (_fit(tk.SVC(KERNEL, probability=True), *TREES), NEW_TREES),
    "compiled": (_compiled(KERNEL + tk.SubsetTreeKernel() ** 2, recheck=True), NEW_TREES),
    "compiled-alone": (_compiled(tk.PartialTreeKernel() + KERNEL, recheck=False), NEW_TREES),
    "outliers": (_fit(tk.OneClassSVM(KERNEL, nu=0.5), *TREES), NEW_TREES),
    "index": (_fit(tk.KernelIndex(KERNEL), *TREES), NEW_TREES),
    "nystroem": (_fit(tk.Nystroem(KERNEL, n_components=3), *TREES), NEW_TREES),
    "pipeline": (_pipeline(tk.FragmentVectorizer(), _LINEAR), NEW_TREES),
    "vectorizer": (_fit(tk.FragmentVectorizer(1), *TREES), NEW_TREES[:1]),
    "fragments": (_from_command_line("fragments"), NEW_TREES),
    "fragments-sum": (_from_command_line("fragments+0.5*ptk"), NEW_TREES),
    "words": (_fit(tk.SVC(_WORD_KERNEL + tk.SubsequenceKernel(2)), *TEXTS), NEW_TEXTS),
    "ngrams": (_fit(tk.SVC(tk.LinearKernel().of(Ngrams())), *TEXTS), NEW_TEXTS),
    "text": (
        _fit(tk.SVC((tk.TextKernel() + _WORD_KERNEL).set_params(k2_weight=2)), *TEXTS),
        NEW_TEXTS,
    ),
    "programs": (_fit(tk.SVC(KERNEL.of(Source("python"))), PROGRAMS[:-1], [0, 1, 1]), PROGRAMS),
    "lexical": (_fit(tk.SVC(tk.LexicalKernel(_SIMILARITY)), *TEXTS), NEW_TEXTS),
    "sentences": (_fit(tk.SVC(KERNEL + tk.SpectrumKernel(1)), *RELATIONS), NEW_RELATIONS),
    "relations": (_fit(tk.RelationClassifier(), *RELATIONS), NEW_RELATIONS),
    "relations-blind": (
        _fit(tk.RelationClassifier(blind=True, recall=0.5, other=RELATIONS[1][0]), *RELATIONS),
        NEW_RELATIONS,
    ),
    "parsed": (_fit(tk.SVC(tk.PartialTreeKernel().of(Parse())), *QUESTIONS), ["Who was Homer?"]),
    "parsed-relations": (_fit(tk.RelationClassifier(encoder=Parse()), MARKED, ["a", "b"]), MARKED),
    "parsed-pairs": (_fit(tk.RankSVM(tk.PairKernel()), *PAIRS), NEW_PAIRS),
    "parsed-pairs-embedded": (
        _fit(tk.SVC(tk.PairKernel(embedding=MINILM, symmetric=True, fragments=True)), *PAIRS),
        NEW_PAIRS,
    ),
    "text-embedded": (_fit(tk.SVC(tk.TextKernel(MINILM)), *TEXTS), NEW_TEXTS),
    "gkm": (_fit(tk.SVC(tk.GappedKmerKernel(6, informative=4)), *DNA), NEW_DNA),
    "gkm-proteins": (
        _fit(
            tk.SVC(tk.GappedKmerKernel(4, informative=2, alphabet="protein")),
            ["MKVLEEF", "WWPQRHI", "MKVLAEF", "WYPQRHL"],
            [1, 0, 1, 0],
        ),
        ["AMKVLEE", "PQRHIKK"],
    ),
    "mismatch": (_fit(tk.SVR(tk.MismatchKernel(4, alphabet="dna")), *DNA), NEW_DNA),
    "lsgkm": (_imported(tk.load_lsgkm_model, LSGKM_MODEL), NEW_DNA),
    "svmlight": (_imported(tk.load_svmlight_model, svmlight_model()), ["(A (B c))", "(A (B e))"]),
    "active": (lambda: tk.ActiveLearner(tk.SVC(KERNEL)).teach(*TREES), NEW_TREES),
    "spans": (_fit(tk.CRFTagger(recall=1), *SPANS), ["Ran 35km in Oslo!", "明天北京"]),
    "frames": (_fit(tk.FrameParser(), WORDS, FRAMES), NEW_WORDS),
    "frames-generative": (_fit(tk.FrameParser(tk.RerankingTagger()), WORDS, FRAMES), NEW_WORDS),
    "nfd-trees": _decomposed(tk.SVC(tk.SmoothedPartialTreeKernel(_NFD_SIMILARITY)), NFD_TREES),
    "nfd-fragments": _decomposed(
        make_pipeline(tk.FragmentVectorizer(), tk.SVC(tk.LinearKernel())), NFD_TREES
    ),
    "nfd-bags": _decomposed(tk.SVC(tk.LexicalKernel(_NFD_SIMILARITY)), NFD_BAGS),
    "nfd-texts": _decomposed(tk.SVC(_WORD_KERNEL + tk.SubsequenceKernel(2)), NFD_TEXTS),
    "nfd-index": _decomposed(tk.KernelIndex(tk.SpectrumKernel(2)), NFD_TEXTS),
    "nfd-relations": _decomposed(tk.RelationClassifier(), NFD_SENTENCES),
    "nfd-crf": _decomposed(tk.CRFTagger(similarity=_NFD_SIMILARITY), NFD, NFD_TAGS),
    "nfd-reranking": _decomposed(tk.RerankingTagger(), NFD, NFD_TAGS),
    "nfd-frames": _decomposed(tk.FrameParser(), NFD, NFD_FRAMES),
    "source-files": (_source_index(), None),
    "source-functions": (_source_index(unit="function", n_components=2), None),
}


def case_of(path):
    return re.sub(r"-v\d+$", "", path.stem)


def answers(model, X):
    """Those of all its methods, as JSON holds them."""
    if isinstance(model, tk.SourceIndex):
        similarities, pairs = model.pairs(0.01)
        named = {" ".join(model.names_[row] for row in pair) for pair in pairs}
        return plain({"similarities": similarities, "pairs": sorted(named)})
    calls = ("predict", "decision_function", "predict_proba", "transform", "chunks")
    found = {name: getattr(model, name)(X) for name in calls if hasattr(model, name)}
    found |= {
        name: getattr(model, name)(X, 2)
        for name in ("query", "nbest")
        if hasattr(model, name) and not (name == "nbest" and isinstance(X[0], str))
    }
    if isinstance(model, tk.FrameParser):
        found["details"] = model.predict(
            [" ".join(words).title() + "!" for words in X], details=True
        )
    return plain(found)


def plain(value):
    if isinstance(value, dict):
        return {key: plain(member) for key, member in value.items()}
    if sparse.issparse(value):
        return plain(value.toarray())
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, float):
        return float(f"{value:.10g}")
    return value if value is None or isinstance(value, int) else str(value)


def tolerance_of(name, request):
    """For the answers of this file. The test skips if a model that the file needs is absent."""
    if "parsed" in name:
        pytest.importorskip("en_core_web_sm", reason="spaCy's English model is absent")
    if "embedded" in name:
        request.getfixturevalue("minilm")
        return 1e-4  # The network's 32-bit sums round differently on each processor.
    return 1e-8


def assert_alike(found, expected, tolerance=1e-8):
    if isinstance(expected, dict):
        for key, member in expected.items():
            assert_alike(found[key], member, tolerance)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_alike(*pair, tolerance)
    elif isinstance(expected, float):
        # Answers are recorded to ten digits, and taggers add up in 32 bits.
        assert found == pytest.approx(expected, rel=1e-6, abs=tolerance)
    else:
        assert found == expected


def recorded():
    lines = (FOLDER / "answers.jsonl").read_text(encoding="utf-8").splitlines()
    return dict(map(json.loads, lines))


def main():
    with tempfile.TemporaryDirectory(prefix="examples") as folder, chdir(folder):
        for name, (make, _) in CASES.items():
            if make and not (path := FOLDER / f"{name}-v{FORMAT_VERSION}.tkm").exists():
                tk.save(make(), path)
    with (FOLDER / "answers.jsonl").open("a", encoding="utf-8") as file:
        for path in sorted(set(FOLDER.glob("*.tkm")) - {FOLDER / name for name in recorded()}):
            found = answers(tk.load(path), CASES[case_of(path)][1])
            print(json.dumps([path.name, found]), file=file)


if __name__ == "__main__":
    main()
