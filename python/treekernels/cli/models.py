"""Loading the model that a command names, and reading examples for it."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels.batches import Batch, take
from treekernels.cli.inputs import add_input_arguments, first_tree, input_blocks, reading_for
from treekernels.encoders.base import UnreadableError
from treekernels.formats.records import Examples
from treekernels.formats.text import TextFile
from treekernels.model_file.loading import load_scorer
from treekernels.running import progress_bar
from treekernels.scoring.kernel import KernelScorer, ListScorer, behind
from treekernels.sentences.dependency_trees import check_style
from treekernels.sentences.sentence import Sentence


def add_model_arguments(parser: ArgumentParser, data_help: str) -> None:
    parser.add_argument("model", help="a model file: ours, SVM-light-TK's or LS-GKM's")
    parser.add_argument("data", help=f"{data_help}; - is standard input")
    parser.add_argument("--parse", metavar="MODEL", help="parse texts with this spaCy model")
    add_models_argument(parser)
    add_input_arguments(parser)


def add_models_argument(parser: ArgumentParser) -> None:
    help_text = "the folder of an outside model that the file names"
    parser.add_argument("--models", action="append", metavar="NAME=FOLDER", help=help_text)


def outside_models(arguments: Namespace) -> dict[Any, object]:
    pairs = [entry.partition("=") for entry in arguments.models or []]
    if not all(name and folder for name, _, folder in pairs):
        raise ValueError(f"--models takes NAME=FOLDER, not {' '.join(arguments.models)}")
    return {name: folder for name, _, folder in pairs}


def load_foreign(path: str) -> Any:
    """A model of SVM-light-TK or LS-GKM; None for any other file."""
    with Path(path).open("rb") as file:
        start = file.read(12)
    if start.startswith(b"\x1f\x8b\x08"):  # Gzipped, as ours never are.
        start = next(TextFile(path).peek(), "").encode()
    if b"svm_type" in start:
        from treekernels.learners.svm.lsgkm_model import load_lsgkm_model

        return load_lsgkm_model(path)
    if b"SVM-light" in start:
        from treekernels.learners.svm.svmlight_model import load_svmlight_model

        return load_svmlight_model(path)
    return None


def load_model(arguments: Namespace) -> Any:
    """The scorer of a kernel model."""
    models = outside_models(arguments)
    if arguments.parse:
        from treekernels.encoders.parse import Parse

        models[Parse] = arguments.parse
    foreign = load_foreign(arguments.model)
    scorer = foreign.scorer_ if foreign else load_scorer(arguments.model, models=models)
    if not isinstance(scorer, KernelScorer):
        raise ValueError(f"{arguments.model} holds a tagger: use `treekernels tagger`")
    if isinstance(scorer, ListScorer) or (kernel := scorer.expansion.kernel) is None:
        raise ValueError(f"{arguments.model} holds no model that can score examples from a file")
    if arguments.parse and not any(isinstance(step, Parse) for step in kernel._encoders()):
        like = first_tree(scorer.expansion.examples)
        if not _reads_sentences(scorer) and "LEX##" not in str(like):
            raise ValueError("--parse needs a model that learned from CoNLL-U or parsed texts")
        check_style(arguments.style, like)
        parser = Parse(arguments.parse, style=arguments.style)
        parser.fingerprint_ = None
        scorer = behind(scorer, [parser])
    return scorer.using(arguments.jobs)


def blocks_to_score(
    scorer: KernelScorer, arguments: Namespace, needs_labels: bool, progress: bool
) -> Iterator[Examples]:
    reading = reading_for(
        scorer.expansion.kernel,
        arguments,
        needs_labels=needs_labels,
        n_features=scorer.expansion.n_features,
        like=first_tree(scorer.expansion.examples),
        classes=set(map(str, getattr(scorer, "classes_", ()))),
        keeps_sentences=_reads_sentences(scorer),
        keeps_blanks=not needs_labels,
    )
    with progress_bar(progress, desc="scoring", unit=" examples") as advance:
        for block in input_blocks(reading, arguments):
            yield block
            advance(block.size)


def answers(
    scorer: KernelScorer, method: Callable[[Batch], NDArray[Any]], X: Batch
) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Those for the examples that the model can score, and which these are."""
    try:
        return (found := method(X)), np.ones(len(found), bool)
    except UnreadableError:
        is_scored = scorer.can_score(X)
        return method(take(X, np.flatnonzero(is_scored))), is_scored


def _reads_sentences(scorer: KernelScorer) -> bool:
    kernel, examples = scorer.expansion.kernel, scorer.expansion.examples
    if kernel and any("sentences" in (step.takes, step.gives) for step in kernel._encoders()):
        return True
    return isinstance(examples, list) and isinstance(next(iter(examples), None), Sentence)
