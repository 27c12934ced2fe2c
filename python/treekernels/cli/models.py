"""Loading the model that a command names, and reading examples for it."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels._core import Tree
from treekernels.batches import Batch, Floats, items, take
from treekernels.cli.inputs import add_input_arguments, first_tree, read_blocks
from treekernels.encoders.base import Encoder, UnreadableError
from treekernels.encoders.embedding import Embedding
from treekernels.encoders.parse import Parse
from treekernels.formats.records import Examples
from treekernels.formats.text import TextFile
from treekernels.model_file.loading import load_scorer
from treekernels.running import progress_bar
from treekernels.scoring.base import Scorer
from treekernels.scoring.kernel import KernelScorer, ListScorer, behind
from treekernels.sentences.sentence import Sentence
from treekernels.sentences.styles import OUTLINES, check_style


def add_model_arguments(parser: ArgumentParser, data_help: str) -> None:
    parser.add_argument("model", help="a model file: ours, SVM-light-TK's or LS-GKM's")
    about = f"{data_help}; - is standard input. A model of programs takes files and folders"
    parser.add_argument("data", nargs="+", help=about)
    parser.add_argument("--parse", metavar="MODEL", help="parse texts with this spaCy model")
    about = "the hub name or the folder of the embedding model that training used"
    parser.add_argument("--embedding", metavar="MODEL", help=about)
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


def _first_bytes(path: str) -> bytes:
    with Path(path).open("rb") as file:
        start = file.read(12)
    is_gzipped = start.startswith(b"\x1f\x8b\x08")  # Ours never are.
    return next(TextFile(path).peek(), "").encode() if is_gzipped else start


def load_foreign(path: str) -> Any:
    """A model of SVM-light-TK or LS-GKM; None for any other file."""
    start = _first_bytes(path)
    if b"svm_type" in start:
        from treekernels.learners.svm.lsgkm_model import load_lsgkm_model

        return load_lsgkm_model(path)
    if b"SVM-light" in start:
        from treekernels.learners.svm.svmlight_model import load_svmlight_model

        return load_svmlight_model(path)
    return None


def load_model(arguments: Namespace, takes_taggers: bool = False) -> Any:
    """The scorer of a kernel model, or perhaps of a tagger."""
    models = outside_models(arguments)
    if arguments.parse:
        models[Parse] = arguments.parse
    if arguments.embedding:
        models[Embedding] = arguments.embedding
    scorer = load_any_scorer(arguments.model, models, takes_taggers)
    if not isinstance(scorer, KernelScorer):
        return scorer.using(arguments.jobs)
    if arguments.embedding and not _embeds(scorer):
        raise ValueError(f"{arguments.model} was trained without an embedding: leave it out")
    return (_parsing(scorer, arguments) if arguments.parse else scorer).using(arguments.jobs)


def load_any_scorer(path: str, models: dict[Any, object], takes_taggers: bool = False) -> Any:
    """From a file of ours, or of another tool's."""
    if b"svm_type" in _first_bytes(path):  # Its estimator would import scikit-learn.
        from treekernels.scoring.lsgkm import lsgkm_scorer

        return lsgkm_scorer(path)
    foreign = load_foreign(path)
    scorer = foreign.scorer_ if foreign else load_scorer(path, models=models)
    if not isinstance(scorer, KernelScorer):
        if takes_taggers:
            return scorer
        raise ValueError(f"{path} holds a tagger: use `treekernels tagger`")
    if isinstance(scorer, ListScorer) or scorer.expansion.kernel is None:
        raise ValueError(f"{path} holds no model that can score examples from a file")
    return scorer


def _parsing(scorer: KernelScorer, arguments: Namespace) -> Scorer:
    """A model that learned from CoNLL-U has no parser of its own, and gets that of `--parse`."""
    if any(isinstance(encoder, Parse) or encoder.takes == "pairs" for encoder in _encoders(scorer)):
        return scorer
    like = _tree_like(scorer)
    if not _reads_sentences(scorer) and "LEX##" not in str(like):
        raise ValueError("--parse needs a model that learned from CoNLL-U or parsed texts")
    check_style(arguments.style, like)
    parser = Parse(arguments.parse, style=arguments.style)
    parser.fingerprint_ = None  # No file says which parser made it, so any is accepted.
    return behind(scorer, [parser])


def blocks_to_score(
    scorer: KernelScorer,
    arguments: Namespace,
    needs_labels: bool,
    progress: bool,
    keeps_table: bool = False,
) -> Iterator[Examples]:
    blocks = read_blocks(
        arguments.data,
        scorer.expansion.kernel,
        arguments,
        needs_labels=needs_labels,
        n_features=scorer.expansion.n_features,
        pair_names=scorer.expansion.column_names,
        like=_tree_like(scorer),
        width=_common_length(scorer) if arguments.genome else None,
        classes=set(map(str, getattr(scorer, "classes_", ()))),
        keeps_sentences=_reads_sentences(scorer),
        keeps_blanks=not needs_labels,
        keeps_table=keeps_table,
    )
    with progress_bar(progress, desc="scoring", unit=" examples") as advance:
        for block in blocks:
            yield block
            advance(block.size)


def answers(scorer: Any, X: Batch) -> tuple[Floats, NDArray[np.bool_]]:
    """The decision values of the examples that the model can score, and which these are."""
    try:
        return (found := scorer.decision_function(X)), np.ones(len(found), bool)
    except UnreadableError:
        is_scored = scorer.can_score(X)
        return scorer.decision_function(take(X, np.flatnonzero(is_scored))), is_scored


def _tree_like(scorer: KernelScorer) -> Tree | None:
    if outline := OUTLINES.get(getattr(scorer.expansion, "style", "")):
        return Tree.parse(outline)
    return first_tree(scorer.expansion.examples)


def _common_length(scorer: KernelScorer) -> int | None:
    lengths = {len(x) for x in items(scorer.expansion.examples) if isinstance(x, str)}
    return lengths.pop() if len(lengths) == 1 else None


def _encoders(scorer: KernelScorer) -> list[Encoder]:
    return scorer.expansion.kernel._encoders() if scorer.expansion.kernel else []


def _embeds(scorer: KernelScorer) -> bool:
    """An embedding may be a parameter of another encoder."""
    parts = (part for one in _encoders(scorer) for part in (one, *one.get_params().values()))
    return any(isinstance(part, Embedding) for part in parts)


def _reads_sentences(scorer: KernelScorer) -> bool:
    if any("sentences" in (encoder.takes, encoder.gives) for encoder in _encoders(scorer)):
        return True
    examples = scorer.expansion.examples
    return isinstance(examples, list) and isinstance(next(iter(examples), None), Sentence)
