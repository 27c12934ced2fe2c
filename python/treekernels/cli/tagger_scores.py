"""How well a tagger or a frame parser does on a tagged file."""

from argparse import Namespace
from collections import Counter
from typing import Any

import numpy as np

from treekernels.cli.outputs import print_class_table, print_fields
from treekernels.cli.tagger_data import Corpus, read_tagged
from treekernels.formats.spans import checked_extents
from treekernels.tagging.chunks.metrics import Counts, chunk_scores
from treekernels.tagging.concepts.sequences import Concept, concept_error_rate, concepts_of, tags_of
from treekernels.tagging.scorers.frames import FrameScorer


def print_conlleval(model: Any, data: Corpus, arguments: Namespace) -> None:
    """Without a model, each token ends in its gold tag, and `data.y` is predicted."""
    rates: dict[str, float] = {}
    if model is None:
        gold, predicted = [[row[-1] for row in rows] for rows in data.X], data.y
    else:
        gold, (predicted, rates) = data.y, _answers(model, data)
    print(chunk_scores(gold, predicted, strict=arguments.strict))
    if arguments.concepts or data.intents:
        rates = {
            "concept error rate": concept_error_rate(gold, predicted),
            "with values": concept_error_rate(gold, predicted, words=data.X),
        } | rates
    if rates:
        print_fields({name: f"{rate:.2%}" for name, rate in rates.items()})


def evaluate_tagger(model: Any, arguments: Namespace) -> None:
    """`arguments` are those of `evaluate`."""
    if len(arguments.data) > 1:
        raise ValueError("name one file for a tagger")
    print_by_type(model, read_tagged(Namespace(**vars(arguments) | {"data": arguments.data[0]})))


def print_by_type(model: Any, data: Corpus) -> None:
    """Precision, recall and F1. A plain tag, such as a part of speech, counts token by token."""
    predicted, rates = _answers(model, data)
    is_plain = not isinstance(model, FrameScorer) and model.scheme is None
    gold, found = (_chunks(data, answers, is_plain) for answers in (data.y, predicted))
    whole = Counts(len(gold), len(found), len(gold & found))
    rates = {"precision": whole.precision, "recall": whole.recall, "F1": whole.f1} | rates
    print_fields({name: f"{rate:.2%}" for name, rate in rates.items()})
    of_gold, of_found, right = (
        Counter(name for _, name, _, _ in chunks) for chunks in (gold, found, gold & found)
    )
    print_class_table(of_gold, of_found, right, title="type")


def _chunks(data: Corpus, answers: list[Any], is_plain: bool) -> set[tuple[int, str, int, int]]:
    """Each with the number of its sentence."""
    lists: list[Any]
    if data.has_texts:
        lists = [checked_extents(*pair, True) for pair in zip(data.X, answers, strict=True)]
    elif is_plain:
        lists = [[(tag, at, at) for at, tag in enumerate(tags) if tag != "O"] for tags in answers]
    else:
        lists = concepts_of(answers, are_chunks=True)
    return {(row, name, a, z) for row, chunks in enumerate(lists) for name, a, z in chunks}


def _answers(model: Any, data: Corpus) -> tuple[list[Any], dict[str, float]]:
    """The tags or spans, and for frames the shares of right intents and of right frames."""
    if not isinstance(model, FrameScorer):
        return model.predict(data.X), {}
    frames = model.predict(data.X, details=data.has_texts)
    if data.has_texts:
        found = [frame["slots"] for frame in frames]
    else:
        slots = ([Concept(s["name"], s["start"], s["end"]) for s in f["slots"]] for f in frames)
        found = list(map(tags_of, slots, map(len, data.X)))
    if not any(data.intents):
        return found, {}
    is_right = np.array([f["intent"] == i for f, i in zip(frames, data.intents, strict=True)])
    rates = {"intent accuracy": float(is_right.mean())}
    is_right[[row for row, *_ in _chunks(data, found, False) ^ _chunks(data, data.y, False)]] = (
        False
    )
    return found, rates | {"frame accuracy": float(is_right.mean())}
