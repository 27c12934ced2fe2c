"""Print a label or a number for each example, as the examples arrive."""

import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from typing import Any

from treekernels.batches import Floats
from treekernels.cli.inputs import shows_progress
from treekernels.cli.models import add_model_arguments, answers, blocks_to_score, load_model
from treekernels.cli.outputs import label_text, number_rows
from treekernels.scoring.kernel import NumberScorer

_NO_ANSWER = "NA"


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser, "examples, with or without labels")
    about = "add the decision values, in the order of the classes that `info` prints"
    parser.add_argument("--scores", action="store_true", help=about)
    about = "add the probabilities, in that order too; it needs `train --probability`"
    parser.add_argument("--probabilities", action="store_true", help=about)


def run(arguments: Namespace) -> None:
    scorer, unanswered = load_model(arguments), 0
    if arguments.probabilities and not hasattr(scorer, "predict_proba"):
        raise ValueError(f"{arguments.model} has no probabilities: train with --probability")
    # A bar would be torn apart by labels that go to the same terminal.
    progress = shows_progress() and not sys.stdout.isatty()
    for block in blocks_to_score(scorer, arguments, needs_labels=False, progress=progress):
        decisions, is_scored = answers(scorer, block.X)
        found, width = _lines(scorer, decisions, arguments)
        lines: Iterable[str] = found
        if missing := len(is_scored) - len(decisions):
            blank, unanswered = "\t".join([_NO_ANSWER] * width), unanswered + missing
            lines = [next(found) if has_answer else blank for has_answer in is_scored]
        if block.names is not None:
            lines = map("\t".join, zip(map(label_text, block.names), lines, strict=True))
        print("\n".join(lines), flush=True)
    if unanswered:
        message = f"{unanswered:,} example(s) got {_NO_ANSWER}: they are blank, too short or all N"
        warnings.warn(message, stacklevel=1)


def _lines(scorer: Any, decisions: Floats, arguments: Namespace) -> tuple[Iterator[str], int]:
    """With their number of columns."""
    scores = decisions if decisions.ndim == 2 else decisions[:, None]
    if isinstance(scorer, NumberScorer):
        return iter(number_rows(scores)), 1
    labels = scorer._decide(decisions).tolist()
    if getattr(scorer, "labels", None) == "matrix":
        labels = [" ".join(map(str, row)) for row in labels]
    matrices = [scores] if arguments.scores else []
    matrices += [scorer.calibration.probabilities(decisions)] if arguments.probabilities else []
    rows = zip(map(label_text, labels), *map(number_rows, matrices), strict=True)
    return map("\t".join, rows), 1 + sum(matrix.shape[1] for matrix in matrices)
