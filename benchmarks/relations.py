"""Relations on DDI and on SemEval-2010 task 8, beside a linear model of n-grams. One thread."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from xml.etree import ElementTree
from zipfile import ZipFile

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

import treekernels as tk
from harness import cpu_time, data_path, percent, print_header, print_row
from treekernels.encoders.relation_views import VECTORS, RelationViews
from treekernels.running import running

EMBEDDING = "Xenova/all-MiniLM-L6-v2"
Part = tuple[list[tk.Sentence], np.ndarray]
Measure = Callable[[np.ndarray, np.ndarray], float]


def ddi(folder: str) -> Part:
    """Every pair of gold entities."""
    texts, spans, kinds = [], [], {}
    with ZipFile(data_path("ddi/DDICorpus-2013.zip")) as archive:
        names = [x for x in archive.namelist() if x.startswith(folder) and x.endswith(".xml")]
        documents = [ElementTree.fromstring(archive.read(name)) for name in sorted(names)]
    for sentence in (sentence for document in documents for sentence in document.iter("sentence")):
        entities = sentence.findall("entity")
        ids = [entity.get("id") for entity in entities]
        for pair in sentence.iter("pair"):
            ends = sorted(ids.index(pair.get(end)) for end in ("e1", "e2"))
            kinds[len(texts), *ends] = pair.get("type") if pair.get("ddi") == "true" else None
        texts.append(sentence.get("text"))
        spans.append(list(map(ddi_span, entities)))
    pairs = tk.relation_candidates(texts, spans)
    assert len(pairs) == len(kinds)
    return pairs, np.array([kinds[pair.origin] or "Other" for pair in pairs])


def ddi_span(entity: ElementTree.Element) -> dict[str, object]:
    parts = np.array([part.split("-") for part in entity.get("charOffset").split(";")], int)
    return {"name": entity.get("type"), "char_start": parts[:, 0], "char_end": parts[:, 1] + 1}


def semeval(name: str) -> Part:
    data = tk.read_examples(data_path(f"semeval/{name}.conllu.gz"))
    return data.X, data.y


def micro_f1(gold: np.ndarray, predicted: np.ndarray) -> float:
    return f1_score(gold, predicted, labels=sorted(set(gold) - {"Other"}), average="micro")


def ngrams(sentence: tk.Sentence, is_blind: bool) -> list[str]:
    """The marks' heads and types, and runs of up to three lemmas before, between and after them."""
    pairs = zip(sentence.lemmas, sentence.entities, strict=True)
    lemmas = ["@" if kind and is_blind else lemma.lower() for lemma, kind in pairs]
    (start, gap_start), (gap_stop, stop) = sorted(sentence.spans_of(x)[0] for x in sentence.marks)
    heads = {name: sentence.head_of(name) for name in sentence.marks}
    features = [f"{name}={lemmas[at]} {sentence.entities[at]}" for name, at in heads.items()]
    features.append(f"same={len({sentence.lemmas[at].lower() for at in heads.values()})}")
    parts = [lemmas[gap_start:gap_stop], *([lemmas[:start], lemmas[stop:]] if is_blind else [])]
    for side, part in enumerate(parts):
        run = ["<", *(lemma for lemma, _ in groupby(part)), ">"]
        features += [
            f"{side} {run[at : at + n]}" for n in (1, 2, 3) for at in range(len(run) - n + 1)
        ]
    return features


def baseline(train: Part, X: list[tk.Sentence], f1: Measure, embedding: str | None) -> np.ndarray:
    """It gets what ours has: hidden names on DDI, the word vectors, and a bonus from a fifth."""
    known, y = train
    is_blind = any(known[0].entities)
    vectorizer = TfidfVectorizer(analyzer=partial(ngrams, is_blind=is_blind), binary=True)
    rows, new = vectorizer.fit_transform(known), vectorizer.transform(X)
    if embedding:
        encoder = RelationViews(
            [VECTORS], blind=is_blind, embedding=tk.encoders.Embedding(embedding)
        )
        with running(1) as run:
            views = encoder.learn_and_encode(known, range(len(known)), run, False)
            rows = with_vectors(rows, views)
            new = with_vectors(new, encoder.encode(X, range(len(X)), run))

    def predicted(model: LinearSVC, rows: sparse.csr_matrix, bonus: float) -> np.ndarray:
        scores = model.decision_function(rows) - bonus * (model.classes_ == "Other")
        return model.classes_[scores.argmax(axis=1)]

    is_held = np.arange(len(y)) // 200 % 5 == 0
    trial = LinearSVC(tol=0.01).fit(rows[~is_held], y[~is_held])
    bonus = max(
        np.arange(16) / 10, key=lambda b: f1(y[is_held], predicted(trial, rows[is_held], b))
    )
    return predicted(LinearSVC(tol=0.01).fit(rows, y), new, bonus)


def with_vectors(rows: sparse.csr_matrix, views: Sequence[dict]) -> sparse.csr_matrix:
    return sparse.hstack([rows, 0.5 * np.array([view[VECTORS] for view in views])], format="csr")


def calibration_error(confidences: np.ndarray, are_right: np.ndarray) -> float:
    bins = (10 * confidences).astype(int).clip(max=9)
    return np.abs(np.bincount(bins, confidences - are_right)).sum() / len(bins)


def measure(train: Part, test: Part, f1: Measure, embedding: str | None) -> dict[str, object]:
    """One column of the table."""
    (X, y), model = test, tk.RelationClassifier(embedding=embedding)
    fitting, _ = cpu_time(lambda: model.fit(*train))
    scoring, decisions = cpu_time(lambda: model.decision_function(X))
    predicted = model.classes_[best := decisions.argmax(axis=1)]
    without_bonus = (decisions + model.recall_ * (model.classes_ == "Other")).argmax(axis=1)
    chances = model.scorer_.calibration.probabilities(decisions)[np.arange(len(y)), best]
    is_found = predicted != "Other"
    error = calibration_error(chances[is_found], (predicted == y)[is_found])
    plain = tk.RelationClassifier(blind=False, recall=0, probability=False)
    return {
        "F1 of the baseline": percent(f1(y, baseline(train, X, f1, embedding))),
        "F1 of `RelationClassifier()`": percent(f1(y, predicted)),
        "With `recall=0`": percent(f1(y, model.classes_[without_bonus])),
        "With `blind=False` too": "" if embedding else percent(f1(y, plain.fit(*train).predict(X))),
        "It chose to hide names": "Yes" if model.blind_ else "No",
        "The bonus that it chose": model.recall_,
        "Calibration error, points": percent(error),
        "Fit, s": fitting,
        "Pairs scored a second": len(X) / scoring,
    }


def main() -> None:
    corpora = [
        (ddi("DDICorpus/Train"), ddi("DDICorpus/Test/Test for DDI Extraction task"), micro_f1),
        (semeval("train"), semeval("test"), tk.relation_f1),
    ]
    columns = [measure(*corpus, model) for corpus in corpora for model in (None, EMBEDDING)]
    print_header("", "On the test set", "DDI", "With MiniLM", "SemEval", "With MiniLM")
    for row in columns[0]:
        print_row(row, *(column[row] for column in columns))


if __name__ == "__main__":
    main()
