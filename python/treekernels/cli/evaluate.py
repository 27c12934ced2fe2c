"""Measure a model on labelled examples."""

import re
import warnings
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels.cli.inputs import add_negatives_argument, shows_progress
from treekernels.cli.models import add_model_arguments, answers, blocks_to_score, load_model
from treekernels.cli.outputs import label_text, print_fields
from treekernels.formats.labels import amount, class_named
from treekernels.formats.records import (
    Examples,
    LabelSet,
    are_label_sets,
    as_label_sets,
    concatenate,
)
from treekernels.scoring.kernel import OutlierScorer, RankScorer

# As in "Cause-Effect(e2,e1)".
_RELATION = re.compile(r".+\(\w+, ?\w+\)")


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser, "labelled examples")
    add_negatives_argument(parser)


def run(arguments: Namespace) -> None:
    model = load_model(arguments)
    if getattr(model, "labels", None) == "matrix":
        raise ValueError(
            "a model of a 0/1 matrix has no names for its labels; use its score method"
        )
    if isinstance(model, OutlierScorer):
        raise ValueError("a model of outliers has no labels to measure: use `predict --scores`")
    if arguments.negatives and set(map(amount, getattr(model, "classes_", []))) != {-1, 1}:
        raise ValueError("--negatives needs a model with the classes -1 and 1")
    blocks = blocks_to_score(model, arguments, needs_labels=True, progress=shows_progress())
    (_evaluate_classes if hasattr(model, "classes_") else _evaluate_numbers)(
        model, _scored(model, blocks)
    )


def _scored(model: Any, blocks: Iterable[Examples]) -> Iterator[Examples]:
    """With decision values in place of the examples, and without those that have none."""
    scored = left_out = 0
    for block in blocks:
        decisions, is_scored = answers(model, model.decision_function, block.X)
        scored, left_out = scored + len(decisions), left_out + block.size - len(decisions)
        y, qid = (None if column is None else column[is_scored] for column in (block.y, block.qid))
        yield replace(block, X=decisions, y=y, qid=qid)
    if not scored:
        raise ValueError("no example has anything to score: they are blank, too short or all N")
    if left_out:
        message = f"left out {left_out:,} example(s) that are blank, too short or all N"
        warnings.warn(message, stacklevel=1)


def _evaluate_numbers(model: Any, blocks: Iterable[Examples]) -> None:
    from sklearn.metrics import r2_score

    from treekernels.learners.ranking.metrics import ranking_scores
    from treekernels.learners.targets import as_numbers

    data = concatenate([replace(block, X=block.X.tolist()) for block in blocks])
    y, predictions = as_numbers("the label column", data.y, data.size), np.array(data.X)
    if not isinstance(model, RankScorer):
        errors = np.abs(y - predictions)
        figures = {"MAE": errors.mean(), "RMSE": np.sqrt(np.mean(errors**2))}
        figures["R2"] = r2_score(y, predictions)
    elif data.qid is None and model.has_queries:
        raise ValueError("the model was trained on queries, but these examples have no qid")
    else:
        scores = ranking_scores(y, predictions, data.qid)
        figures = {"MAP": scores.map, "MRR": scores.mrr, "NDCG": scores.ndcg}
        figures["queries with a relevant item"] = len(scores.per_query)
    print_fields({name: f"{value:.6g}" for name, value in figures.items()})


def _evaluate_classes(model: Any, blocks: Iterable[Examples]) -> None:
    outcomes: Counter[tuple[LabelSet, LabelSet]] = Counter()
    classes, ranked = model.classes_.tolist(), []
    class_name = cache(lambda label: label_text(class_named(label, classes)))
    for block in blocks:
        assert block.y is not None
        decisions, is_fasta = block.X, block.names is not None
        outcomes.update(zip(*map(as_label_sets, (block.y, model._decide(decisions))), strict=True))
        if decisions.ndim == 1 and not are_label_sets(block.y):
            is_positive = [
                class_name(label) == label_text(classes[1]) for label in block.y.tolist()
            ]
            ranked.append((np.array(is_positive, bool), decisions))

    gold: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    right: Counter[str] = Counter()
    wholly_right = 0
    for (labels, predictions), count in outcomes.items():
        ours = set(map(class_name, labels))
        theirs = set(map(label_text, predictions))
        for tally, names in ((gold, ours), (predicted, theirs), (right, ours & theirs)):
            tally.update(dict.fromkeys(names, count))
        wholly_right += count * (ours == theirs)
    if unknown := sorted(gold.keys() - set(map(label_text, classes))):
        if is_fasta and len(unknown) == len(gold):
            raise ValueError(
                "the headers are no classes of the model: give the other class as --negatives"
            )
        warnings.warn(f"the model has no class {', '.join(unknown[:10])}", stacklevel=1)
    total = outcomes.total()
    print(f"accuracy: {wholly_right / total:.2%} ({wholly_right} of {total})")
    if model.labels == "one" and any(_RELATION.fullmatch(str(label)) for label in classes):
        _report_relations(outcomes)
    _report(gold, predicted, right)
    if ranked:
        truth, scores = map(np.concatenate, zip(*ranked, strict=True))
        _report_ranking(truth, scores, classes[1])


def _report_ranking(
    is_positive: NDArray[np.bool_], scores: NDArray[np.float64], positive: object
) -> None:
    from sklearn.metrics import average_precision_score, roc_auc_score

    if 0 < is_positive.sum() < len(is_positive):
        precision = average_precision_score(is_positive, scores)
        print(f"\nAUC: {roc_auc_score(is_positive, scores):.4f}")
        print(f"average precision: {precision:.4f} (of the class {label_text(positive)})")


def _report_relations(outcomes: Counter[tuple[LabelSet, LabelSet]]) -> None:
    from treekernels.learners.relations.metrics import relation_f1

    truths, guesses = zip(*((*a, *b) for a, b in outcomes.elements()), strict=True)
    if set(truths) != {"Other"}:
        print(
            f"relation F1: {relation_f1(truths, guesses):.2%} (directions count, Other is left out)"
        )


def _report(gold: Counter[str], predicted: Counter[str], right: Counter[str]) -> None:
    names = sorted(gold | predicted)
    f1 = {name: 2 * right[name] / (gold[name] + predicted[name]) for name in names}
    print(f"macro F1: {sum(f1.values()) / max(1, len(f1)):.2%}\n")
    width = max(map(len, ["class", *names]))
    print(f"{'class':<{width}}  precision   recall       F1  examples")
    for name in names:
        precision = right[name] / max(1, predicted[name])
        recall = right[name] / max(1, gold[name])
        print(f"{name:<{width}}{precision:>11.2%}{recall:>9.2%}{f1[name]:>9.2%}{gold[name]:>10}")
