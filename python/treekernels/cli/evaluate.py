"""Measure a model on labelled examples."""

import operator
import re
import warnings
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels.batches import Floats
from treekernels.cli.inputs import add_negatives_argument, shows_progress
from treekernels.cli.models import add_model_arguments, answers, blocks_to_score, load_model
from treekernels.cli.outputs import label_text, print_class_table, print_fields
from treekernels.encoders.relation_views import RelationViews
from treekernels.formats.labels import amount, class_named
from treekernels.formats.records import Examples, LabelSet, are_label_sets, concatenate
from treekernels.pairs import first_texts
from treekernels.scoring.kernel import KernelScorer, OutlierScorer, RankScorer

# As in "Cause-Effect(e2,e1)".
_RELATION = re.compile(r".+\(\w+, ?\w+\)")


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser, "labelled examples")
    add_negatives_argument(parser)


def run(arguments: Namespace) -> None:
    model = load_model(arguments, takes_taggers=True)
    if not isinstance(model, KernelScorer):
        from treekernels.cli.tagger_scores import evaluate_tagger

        evaluate_tagger(model, arguments)
        return
    if getattr(model, "labels", None) == "matrix":
        raise ValueError("a model of a 0/1 matrix has no names for labels: use its score method")
    if isinstance(model, OutlierScorer):
        raise ValueError("a model of outliers has no labels to measure: use `predict --scores`")
    flag = "--negatives" if arguments.negatives else "--genome" if arguments.genome else None
    if flag and set(map(amount, getattr(model, "classes_", []))) != {-1, 1}:
        raise ValueError(f"{flag} needs a model with the classes -1 and 1")
    data = _scored(model, arguments)
    assert data.y is not None
    if hasattr(model, "classes_"):
        _evaluate_classes(model, data.y, np.array(data.X), are_headers=data.names is not None)
    else:
        _evaluate_numbers(model, data)


def _scored(model: Any, arguments: Namespace) -> Examples:
    """With decision values in place of the examples, and without those that have none."""
    blocks, total = [], 0
    for block in blocks_to_score(model, arguments, needs_labels=True, progress=shows_progress()):
        decisions, is_scored = answers(model, block.X)
        if block.qid is None and isinstance(model, RankScorer) and _takes_pairs(model):
            block = replace(block, qid=first_texts(block.X))
        y, qid = (None if column is None else column[is_scored] for column in (block.y, block.qid))
        blocks.append(replace(block, X=list(decisions), y=y, qid=qid))
        total += block.size
    if not (data := concatenate(blocks)).size:
        raise ValueError("no example has anything to score: they are blank, too short or all N")
    if data.size < total:
        message = f"left out {total - data.size:,} example(s) that are blank, too short or all N"
        warnings.warn(message, stacklevel=1)
    return data


def _takes_pairs(model: RankScorer) -> bool:
    return model.expansion.kernel is not None and model.expansion.kernel._takes_pairs()


def _evaluate_numbers(model: Any, data: Examples) -> None:
    from sklearn.metrics import r2_score

    from treekernels.learners.ranking.metrics import ranking_scores
    from treekernels.learners.targets import as_numbers

    y, predictions = as_numbers("the label column", data.y, data.size), np.array(data.X)
    if not isinstance(model, RankScorer):
        errors = np.abs(y - predictions)
        figures = {"MAE": errors.mean(), "RMSE": np.sqrt(np.mean(errors**2))}
        figures["R2"] = r2_score(y, predictions)
        if np.ptp(y) and np.ptp(predictions):
            figures["Pearson"] = np.corrcoef(y, predictions)[0, 1]
    elif data.qid is None and model.has_queries:
        raise ValueError("the model was trained on queries, but these examples have no qid")
    else:
        scores = ranking_scores(y, predictions, data.qid)
        figures = {"MAP": scores.map, "MRR": scores.mrr, "NDCG": scores.ndcg}
        figures["queries with a relevant item"] = len(scores.per_query)
    print_fields({name: f"{value:.6g}" for name, value in figures.items()})


def _evaluate_classes(model: Any, y: NDArray[Any], decisions: Floats, are_headers: bool) -> None:
    classes, predictions = model.classes_.tolist(), model._decide(decisions).tolist()

    @cache
    def names_of(label: Hashable) -> frozenset[str]:
        return frozenset(label_text(class_named(one, classes)) for one in LabelSet.of(label))

    truths, guesses = list(map(names_of, y.tolist())), list(map(names_of, predictions))
    gold, predicted = Counter(chain(*truths)), Counter(chain(*guesses))
    if unknown := sorted(gold.keys() - set(map(label_text, classes))):
        if are_headers and len(unknown) == len(gold):
            advice = "give the other class as --negatives"
            raise ValueError(f"the headers are no classes of the model: {advice}")
        warnings.warn(f"the model has no class {', '.join(unknown[:10])}", stacklevel=1)
    wholly_right = sum(map(operator.eq, truths, guesses))
    print(f"accuracy: {wholly_right / len(y):.2%} ({wholly_right} of {len(y)})")
    has_relations = any(_RELATION.fullmatch(str(label)) for label in classes)
    if model.labels == "one" and has_relations and set(gold) != {"Other"}:
        from treekernels.learners.relations.metrics import relation_f1

        f1 = relation_f1(y.tolist(), predictions)
        print(f"relation F1: {f1:.2%} (directions count, Other is left out)")
    right = Counter(chain(*map(operator.and_, truths, guesses)))
    encoders = model.expansion.kernel._encoders()
    if model.labels == "one" and any(isinstance(one, RelationViews) for one in encoders):
        _report_relations(gold, predicted, right)
    print_class_table(gold, predicted, right)
    if decisions.ndim == 1 and not are_label_sets(y):
        _report_ranking(label_text(classes[1]), truths, decisions)


def _report_relations(gold: Counter[str], predicted: Counter[str], right: Counter[str]) -> None:
    """All relations together, without the class that means none."""
    from treekernels.learners.relations.held_out import no_relation

    names = sorted(gold | predicted)
    other = no_relation(names, np.array([gold[name] for name in names]) / gold.total())
    if other is not None:
        present, found, hits = (x.total() - x[names[other]] for x in (gold, predicted, right))
        rates = hits / max(1, found), hits / max(1, present), 2 * hits / max(1, found + present)
        print("without {}: precision {:.2%}, recall {:.2%}, F1 {:.2%}".format(names[other], *rates))


def _report_ranking(positive: str, truths: list[frozenset[str]], scores: Floats) -> None:
    from sklearn.metrics import average_precision_score, roc_auc_score

    if len(set(is_positive := [positive in names for names in truths])) == 2:
        precision = average_precision_score(is_positive, scores)
        print(f"\nAUC: {roc_auc_score(is_positive, scores):.4f}")
        print(f"average precision: {precision:.4f} (of the class {positive})")
