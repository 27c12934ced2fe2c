"""Train and run chunkers, concept taggers and frame parsers."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

import treekernels
from treekernels import checks
from treekernels.cli.inputs import add_jobs_argument
from treekernels.cli.models import add_models_argument, outside_models
from treekernels.cli.tagger_data import FORMATS, Block, blocks, read_tagged
from treekernels.cli.tagger_scores import print_by_type, print_conlleval
from treekernels.cli.tagger_training import add_training_arguments, train
from treekernels.formats.columns import Rows, column_text
from treekernels.formats.spans import SPAN_KEYS
from treekernels.tagging.annotation.usefulness import COMMITTEE_STRATEGIES, STRATEGIES, most_useful
from treekernels.tagging.concepts.sequences import words_of
from treekernels.tagging.scorers.base import TagScorer
from treekernels.tagging.scorers.confidence import CalibratedScorer
from treekernels.tagging.scorers.frames import FrameScorer
from treekernels.tagging.scorers.voting import VotingScorer
from treekernels.tagging.texts.offsets import typed_tokens


def add_arguments(parser: ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="command")

    def add(action: Callable[[Namespace], None], takes_model: bool = True) -> ArgumentParser:
        summary = action.__doc__
        command = commands.add_parser(
            action.__name__.lstrip("_"), help=summary, description=summary, allow_abbrev=False
        )
        if takes_model:
            command.add_argument("model", help="a tagger's file")
            add_models_argument(command)
        data = command.add_argument(
            "data", help="a file, or a folder with seq.in; - is standard input"
        )
        # Not nargs="?", with which argparse allows no flag between the two.
        data.required = action is not _score
        command.add_argument(
            "--format",
            choices=FORMATS,
            help="text has a text a line, and jsonl a text with its spans",
        )
        command.add_argument("--encoding", default="utf-8", help="default: utf-8")
        add_jobs_argument(command)
        command.set_defaults(action=action)
        return command

    add_training_arguments(add(train, takes_model=False))
    tag = add(_tag)
    tag.add_argument(
        "--details", action="store_true", help="print JSON lines, with offsets and confidences"
    )
    score = add(_score)
    score.add_argument("--strict", action="store_true", help="count well-formed chunks only")
    score.add_argument("--concepts", action="store_true", help="add the concept error rate")
    select = add(_select)
    select.add_argument("-n", type=int, default=20, help="how many sentences (default: 20)")
    select.add_argument("--strategy", choices=STRATEGIES, default="margin", help="default: margin")


def run(arguments: Namespace) -> None:
    arguments.action(arguments)


def _tag(arguments: Namespace) -> None:
    """Print the predicted tag as one more column, for conlleval; or JSON lines."""
    model, tagger = _load(arguments)
    reads_text = _reads_text(model, tagger)
    for block in blocks(arguments, "text" if reads_text else "columns"):
        is_json = arguments.details or block.records or (reads_text and block.lines)
        if is_json or model is not tagger:
            for record in _records(model, tagger, block, arguments):
                print(json.dumps(record, ensure_ascii=False))
        else:
            print(_columns(tagger, block, arguments.data), end="")
        sys.stdout.flush()


def _reads_text(model: object, tagger: TagScorer) -> bool:
    if model is not tagger:
        return tagger.n_columns == 1
    return bool(tagger.tokeniser and tagger.tokeniser.is_from_texts)


def _columns(tagger: TagScorer, block: Block, name: str) -> str:
    """Columns cannot hold an empty sentence."""
    if block.lines is None:
        sentences = list(filter(None, block.sentences))
        return column_text(sentences, tagger.predict(_tokens(tagger, sentences, name)))
    texts = list(filter(str.strip, block.lines))
    read, offsets = tagger._read_texts(texts)
    tags = tagger.predict(read.words())
    return column_text(*typed_tokens(texts, tags, offsets, tagger.scheme))


def _records(model: Any, tagger: TagScorer, block: Block, arguments: Namespace) -> list[Any]:
    """Offsets count the characters of a text as it was typed."""
    if arguments.details and not (block.lines and model is tagger):
        _check_confidence(model, arguments.model)
    X: list[Any] = block.lines or _tokens(tagger, block.sentences, arguments.data)
    texts = [" ".join(words_of(sentence)) for sentence in X]
    if block.lines and (arguments.details or model is tagger):
        texts = block.lines
    if isinstance(model, FrameScorer):
        answers = model.predict(X, details=arguments.details)
    elif block.lines:
        answers = [{"spans": spans} for spans in model.spans(X)]
    else:
        answers = [{"chunks": chunks} for chunks in model.chunks(X)]
    given = [
        {
            key: cell
            for key, cell in record.items()
            if key not in SPAN_KEYS or type(cell) is not list
        }
        for record in block.records or [{"text": text} for text in texts]
    ]
    return [record | answer for record, answer in zip(given, answers, strict=True)]


def _score(arguments: Namespace) -> None:
    """Score a model on a tagged file; or else a file that ends in gold and predicted tags."""
    if arguments.data is None:
        arguments.model, arguments.data = None, arguments.model
    data = read_tagged(arguments)
    if arguments.model is None and (data.intents or data.has_texts):
        raise ValueError(f"{arguments.data} holds no predicted tags: name a model before it")
    model = None if arguments.model is None else _load(arguments)[0]
    if not data.has_texts:
        print_conlleval(model, data, arguments)
    elif arguments.concepts:
        raise ValueError("--concepts applies to tagged tokens, not to texts with spans")
    else:
        print_by_type(model, data)


def _select(arguments: Namespace) -> None:
    """Print the sentences that are most worth annotating next, the best first."""
    model, tagger = _load(arguments)
    reads_text = model is tagger and _reads_text(model, tagger)
    if arguments.strategy == "confidence":
        _check_confidence(model, arguments.model)
    else:
        model = (
            tagger.tagger.using(arguments.jobs) if isinstance(tagger, CalibratedScorer) else tagger
        )
    if arguments.strategy in COMMITTEE_STRATEGIES and not isinstance(model, VotingScorer):
        raise ValueError(f"{arguments.strategy} needs a committee: train with --tagger voting")
    pool: list[Any] = []
    shown: list[str] = []
    for block in blocks(arguments, "text" if reads_text else "columns"):
        X = block.lines or _tokens(tagger, block.sentences, arguments.data)
        for at in (at for at, sentence in enumerate(X) if words_of(sentence)):
            pool.append(X[at])
            if block.records:
                shown.append(json.dumps(block.records[at], ensure_ascii=False) + "\n")
            else:
                shown.append(
                    f"{X[at]}\n"
                    if reads_text and block.lines
                    else column_text([block.sentences[at]])
                )
    committee = [member.using(arguments.jobs) for member in getattr(model, "taggers", [])]
    chosen = most_useful(
        model, committee, pool, arguments.strategy, checks.count("-n", arguments.n)
    )
    print("".join(shown[position] for position in chosen), end="")


def _check_confidence(model: object, name: str) -> None:
    if not (isinstance(model, CalibratedScorer) or getattr(model, "confidences", None)):
        raise ValueError(f"{name} has learned no confidences: train it again with --probability")


def _load(arguments: Namespace) -> tuple[Any, TagScorer]:
    """The model's scorer, and the tagger's that it is or holds."""
    model = treekernels.load_scorer(arguments.model, arguments.jobs, outside_models(arguments))
    tagger = model.tagger.using(arguments.jobs) if isinstance(model, FrameScorer) else model
    if not isinstance(tagger, TagScorer):
        raise ValueError(f"{arguments.model} holds no tagger: use `treekernels predict`")
    return model, tagger


def _tokens(tagger: TagScorer, sentences: list[Rows], name: str) -> list[Rows]:
    """Without the gold tag, if the file has one."""
    needed = tagger.n_columns
    width = next((len(rows[0]) for rows in sentences if rows), needed)
    if width not in (needed, needed + 1):
        hint = "; for a text a line, pass --format text" * (needed == 1)
        raise ValueError(
            f"{name} has {width} column(s), but the tagger reads {needed}, and perhaps a tag{hint}"
        )
    return sentences if width == needed else [[row[:needed] for row in rows] for rows in sentences]
