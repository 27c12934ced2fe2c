"""Measure a model on labelled examples."""

import warnings
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, r2_score, roc_auc_score

from treekernels.cli.inputs import (
    add_input_arguments,
    add_negatives_argument,
    add_parse_argument,
    blocks_to_score,
    shows_progress,
)
from treekernels.cli.models import load_model
from treekernels.cli.outputs import label_text, print_fields
from treekernels.formats.labels import amount, class_named
from treekernels.formats.records import (
    Examples,
    LabelSet,
    are_label_sets,
    as_label_sets,
    concatenate,
)
from treekernels.learners.ranking.metrics import ranking_scores
from treekernels.learners.ranking.rank_svm import RankSVM
from treekernels.learners.relations.classifier import RelationClassifier
from treekernels.learners.relations.metrics import relation_f1
from treekernels.learners.svm.one_class import OneClassSVM
from treekernels.learners.targets import as_numbers


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a model file: ours, SVM-light-TK's or LS-GKM's")
    parser.add_argument("data", help="labelled examples; - is standard input")
    add_negatives_argument(parser)
    add_parse_argument(parser)
    add_input_arguments(parser)


def run(arguments: Namespace) -> None:
    model = load_model(arguments)
    if getattr(model, "multilabel_", False) and not model.has_label_sets_:
        raise ValueError(
            "a model of a 0/1 matrix has no names for its labels; use its score method"
        )
    if isinstance(model, OneClassSVM):
        raise ValueError("a model of outliers has no labels to measure: use `predict --scores`")
    if arguments.negatives and set(map(amount, getattr(model, "classes_", []))) != {-1, 1}:
        raise ValueError("--negatives needs a model with the classes -1 and 1")
    blocks = blocks_to_score(model, arguments, needs_labels=True, progress=shows_progress())
    (_evaluate_classes if hasattr(model, "classes_") else _evaluate_numbers)(model, blocks)


def _evaluate_numbers(model: Any, blocks: Iterable[Examples]) -> None:
    data = concatenate(
        [Examples(model.predict(block.X).tolist(), block.y, block.qid) for block in blocks]
    )
    y, predictions = as_numbers("the label column", data.y, data.size), np.array(data.X)
    if not isinstance(model, RankSVM):
        errors = np.abs(y - predictions)
        figures = {"MAE": errors.mean(), "RMSE": np.sqrt(np.mean(errors**2))}
        figures["R2"] = r2_score(y, predictions)
    elif data.qid is None and model.has_queries_:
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
        is_fasta = block.names is not None
        decisions = model.decision_function(block.X)
        outcomes.update(zip(*map(as_label_sets, (block.y, model._decide(decisions))), strict=True))
        if decisions.ndim == 1 and not are_label_sets(block.y):
            is_positive = [
                class_name(label) == label_text(classes[1]) for label in block.y.tolist()
            ]
            ranked.append((np.array(is_positive), decisions))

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
    if isinstance(model, RelationClassifier) and any("(" in str(label) for label in classes):
        _report_relations(outcomes)
    _report(gold, predicted, right)
    if ranked:
        truth, scores = map(np.concatenate, zip(*ranked, strict=True))
        _report_ranking(truth, scores, classes[1])


def _report_ranking(
    is_positive: NDArray[np.bool_], scores: NDArray[np.float64], positive: object
) -> None:
    if 0 < is_positive.sum() < len(is_positive):
        precision = average_precision_score(is_positive, scores)
        print(f"\nAUC: {roc_auc_score(is_positive, scores):.4f}")
        print(f"average precision: {precision:.4f} (of the class {label_text(positive)})")


def _report_relations(outcomes: Counter[tuple[LabelSet, LabelSet]]) -> None:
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
