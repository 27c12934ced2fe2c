"""Print a label or a number for each example, as the examples arrive."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Any

from treekernels.cli.inputs import (
    add_input_arguments,
    add_parse_argument,
    blocks_to_score,
    has_no_parse,
    shows_progress,
)
from treekernels.cli.models import load_model
from treekernels.cli.outputs import label_text, number_rows


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a model file: ours, SVM-light-TK's or LS-GKM's")
    parser.add_argument("data", help="examples, with or without labels; - is standard input")
    parser.add_argument(
        "--scores",
        action="store_true",
        help="add the decision values, in the order of the classes that `info` prints",
    )
    parser.add_argument(
        "--probabilities",
        action="store_true",
        help="add the probabilities, in that order too; it needs `train --probability`",
    )
    add_parse_argument(parser)
    add_input_arguments(parser)


def run(arguments: Namespace) -> None:
    model = load_model(arguments)
    if arguments.probabilities and not hasattr(model, "predict_proba"):
        raise ValueError(f"{arguments.model} has no probabilities: train with --probability")
    # A bar would be torn apart by labels that go to the same terminal.
    progress = shows_progress() and not sys.stdout.isatty()
    for block in blocks_to_score(model, arguments, needs_labels=False, progress=progress):
        lines = _line_per_row(model, block.X, arguments)
        if block.names is not None:
            lines = map("\t".join, zip(block.names, lines, strict=True))
        print("\n".join(lines), flush=True)


def _line_per_row(model: Any, X: Any, arguments: Namespace) -> Iterable[str]:
    if not isinstance(X, list):
        return _lines(model, X, arguments)
    scored = [x for x in X if not has_no_parse(model, x)]
    lines = iter(_lines(model, scored, arguments) if scored else ())
    return ("" if has_no_parse(model, x) else next(lines) for x in X)


def _lines(model: Any, X: Any, arguments: Namespace) -> Iterable[str]:
    if not hasattr(model, "_decide"):
        return number_rows(model.predict(X)[:, None])
    decisions = model.decision_function(X)
    labels = model._decide(decisions).tolist()
    if getattr(model, "multilabel_", False) and not model.has_label_sets_:
        labels = [" ".join(map(str, row)) for row in labels]
    columns: list[Iterable[str]] = [map(label_text, labels)]
    if arguments.scores:
        columns.append(number_rows(decisions.reshape(len(decisions), -1)))
    if arguments.probabilities:
        columns.append(number_rows(model._calibration().probabilities(decisions)))
    return map("\t".join, zip(*columns, strict=True))
