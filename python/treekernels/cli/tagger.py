"""Train and run chunkers, concept taggers and frame parsers."""

import json
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

import numpy as np

import treekernels
from treekernels import checks
from treekernels.cli.inputs import add_jobs_argument, shows_progress
from treekernels.cli.outputs import check_output, print_fields
from treekernels.cli.parameter_flags import Flags, add_flags, given_flags, refuse_unused
from treekernels.cli.tagger_data import (
    FORMATS,
    Block,
    blocks,
    input_paths,
    read_classes,
    read_tagged,
)
from treekernels.formats.columns import Rows, column_text
from treekernels.tagging.annotation.usefulness import COMMITTEE_STRATEGIES, STRATEGIES, most_useful
from treekernels.tagging.chunks.metrics import chunk_scores
from treekernels.tagging.chunks.schemes import SCHEMES
from treekernels.tagging.concepts.sequences import Concept, concept_error_rate, tags_of, words_of
from treekernels.tagging.concepts.trees import STYLES
from treekernels.tagging.frames.slots import Frame, frames_of
from treekernels.tagging.scorers.base import TagScorer
from treekernels.tagging.scorers.confidence import CalibratedScorer
from treekernels.tagging.scorers.frames import FrameScorer
from treekernels.tagging.scorers.voting import VotingScorer

# By name, since only training may import scikit-learn.
_TAGGERS = {
    "svm": "SVMTagger",
    "perceptron": "PerceptronTagger",
    "crf": "CRFTagger",
    "voting": "VotingTagger",
    "generative": "GenerativeTagger",
    "reranking": "RerankingTagger",
    "frames": "FrameParser",
}

_FLAGS: Flags = {
    "features": {"metavar": "TEMPLATES", "help": "svm, perceptron, crf: as 'F:-2..2:0.. T:-2..-1'"},
    "degree": {"type": int, "help": "svm (default: 2)"},
    "C": {"type": float, "help": "svm (default: 1); reranking, frames (default: 0.05)"},
    "scheme": {"choices": SCHEMES, "help": "svm: the scheme to learn in (default: IOB2)"},
    "direction": {"choices": ["forward", "backward"], "help": "svm (default: forward)"},
    "beam": {"type": int, "help": "svm (default: 1)"},
    "multiclass": {"choices": ["joint", "ava", "ova"], "help": "svm (default: joint)"},
    "epochs": {"type": int, "help": "perceptron, crf, frames (default: 10)"},
    "weights": {"choices": ["cross_validation", "uniform"], "help": "voting"},
    "order": {
        "type": int,
        "help": "generative, reranking (default: 3); frames: a generative first pass",
    },
    "classes": {
        "action": "append",
        "metavar": "NAME=FILE",
        "help": "a class of words or phrases, one a line",
    },
    "similarity": {"metavar": "VECTORS", "help": "all but generative: a GloVe or word2vec file"},
    "tree": {"choices": STYLES, "help": "reranking, frames (default: enriched)"},
    "n_best": {"type": int, "help": "reranking, frames (default: 10)"},
}


def add_arguments(parser: ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="command")

    def add(action: Any, takes_model: bool = True) -> ArgumentParser:
        summary = action.__doc__
        command = commands.add_parser(
            action.__name__[1:], help=summary, description=summary, allow_abbrev=False
        )
        if takes_model:
            command.add_argument("model", help="a tagger's file")
        data = command.add_argument(
            "data", help="a file, or a folder with seq.in; - is standard input"
        )
        # Not nargs="?", with which argparse allows no flag between the two.
        data.required = action is not _score
        command.add_argument("--format", choices=FORMATS, help="text is an utterance a line")
        command.add_argument("--encoding", default="utf-8", help="default: utf-8")
        add_jobs_argument(command)
        command.set_defaults(action=action)
        return command

    train = add(_train, takes_model=False)
    train.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    train.add_argument("--tagger", choices=_TAGGERS, default="svm", help="default: svm")
    add_flags(train, _FLAGS)
    train.add_argument(
        "--probability",
        action=BooleanOptionalAction,
        help="learn confidences (default: for frames)",
    )
    tag = add(_tag)
    tag.add_argument("--details", action="store_true", help="print JSON lines with confidences")
    score = add(_score)
    score.add_argument("--strict", action="store_true", help="count well-formed chunks only")
    score.add_argument("--concepts", action="store_true", help="add the concept error rate")
    select = add(_select)
    select.add_argument("-n", type=int, default=20, help="how many sentences (default: 20)")
    select.add_argument("--strategy", choices=STRATEGIES, default="margin", help="default: margin")


def run(arguments: Namespace) -> None:
    arguments.action(arguments)


def _train(arguments: Namespace) -> None:
    """Train a tagger on a column file that ends in the tag, or on tagged utterances."""
    check_output(arguments.output, input_paths(arguments))
    tagger = getattr(treekernels, _TAGGERS[arguments.tagger])()
    settings, is_parser = given_flags(arguments, _FLAGS), arguments.tagger == "frames"
    if "order" in settings and arguments.tagger in ("frames", "reranking"):
        tagger.set_params(**{"tagger__" * is_parser + "base__order": settings["order"]})
    # A flag finds its parameter in the outermost part that has it.
    whole = treekernels.FrameParser(tagger._part("tagger")) if is_parser else tagger
    deepest_first = sorted(whole.get_params(), key=lambda path: -path.count("__"))
    paths = {path.rpartition("__")[2]: path for path in deepest_first}
    refuse_unused(settings, paths, f"--tagger {arguments.tagger}")
    if "classes" in settings:
        settings["classes"] = read_classes(settings["classes"], arguments.encoding)
    if path := settings.get("similarity"):
        settings["similarity"] = treekernels.WordSimilarity.from_vectors(
            path, encoding=arguments.encoding
        )
    tagger.set_params(**{paths[name]: value for name, value in settings.items()})
    if arguments.probability and not is_parser:
        tagger = treekernels.CalibratedTagger(tagger)
    elif arguments.probability is False and is_parser:
        tagger.set_params(probability=False)
    tagger.set_params(n_jobs=arguments.jobs, verbose=shows_progress())
    X, y, intents = read_tagged(arguments)
    tagger.fit(X, _frames(X, y, intents) if is_parser else y)
    treekernels.save(tagger.set_params(n_jobs=None, verbose=False), arguments.output)
    print_fields({"sentences": len(X), "tokens": sum(map(len, X)), "saved to": arguments.output})


def _tag(arguments: Namespace) -> None:
    """Print the predicted tag as one more column, for conlleval; or frames as JSON lines."""
    model, tagger = _load(arguments)
    if arguments.details:
        _check_confidence(model, arguments.model)
    reads_text = model is not tagger and tagger.n_columns == 1
    for block in blocks(arguments, "text" if reads_text else "columns"):
        if model is tagger and not arguments.details:
            sentences = list(filter(None, block.sentences))  # Columns cannot hold an empty one.
            tags = model.predict(_tokens(tagger, sentences, arguments.data))
            print(column_text(sentences, tags), end="", flush=True)
        else:
            for record in _records(model, tagger, block, arguments):
                print(json.dumps(record, ensure_ascii=False))
            sys.stdout.flush()


def _records(model: Any, tagger: TagScorer, block: Block, arguments: Namespace) -> list[Any]:
    tokens = _tokens(tagger, block.sentences, arguments.data)
    texts = [" ".join(words_of(rows)) for rows in tokens]
    if isinstance(model, CalibratedScorer):
        answers = [{"chunks": chunks} for chunks in model.chunks(tokens)]
    else:
        # Offsets count the characters of a line as it was typed.
        texts = block.lines if block.lines and arguments.details else texts
        answers = model.predict(texts if block.lines else tokens, details=arguments.details)
    return [{"text": text, **answer} for text, answer in zip(texts, answers, strict=True)]


def _score(arguments: Namespace) -> None:
    """Score a model on a tagged file; or else a file that ends in gold and predicted tags."""
    if arguments.data is None:
        arguments.model, arguments.data = None, arguments.model
    X, last, intents = read_tagged(arguments)
    model = None
    if arguments.model is None and intents:
        raise ValueError(f"{arguments.data} holds no predicted tags: name a model before it")
    if arguments.model is None:
        gold, predicted = [[row[-1] for row in rows] for rows in X], last
    else:
        model, tagger = _load(arguments)
        found = model.predict(X)
        gold, predicted = last, found if model is tagger else list(map(_tags_of_frame, found, X))
    print(chunk_scores(gold, predicted, strict=arguments.strict))
    rates = {}
    if arguments.concepts or intents:
        rates["concept error rate"] = concept_error_rate(gold, predicted)
        rates["with values"] = concept_error_rate(gold, predicted, words=X)
    if isinstance(model, FrameScorer) and any(intents):
        rates["intent accuracy"] = float(
            np.mean([f["intent"] == i for f, i in zip(found, intents, strict=True)])
        )
        pairs = zip(found, _frames(X, gold, intents), strict=True)
        rates["frame accuracy"] = float(np.mean([ours == theirs for ours, theirs in pairs]))
    if rates:
        print_fields({name: f"{rate:.2%}" for name, rate in rates.items()})


def _select(arguments: Namespace) -> None:
    """Print the sentences that are most worth annotating next, the best first."""
    model, tagger = _load(arguments)
    if arguments.strategy == "confidence":
        _check_confidence(model, arguments.model)
    else:
        model = (
            tagger.tagger.using(arguments.jobs) if isinstance(tagger, CalibratedScorer) else tagger
        )
    if arguments.strategy in COMMITTEE_STRATEGIES and not isinstance(model, VotingScorer):
        raise ValueError(f"{arguments.strategy} needs a committee: train with --tagger voting")
    sentences = [rows for block in blocks(arguments) for rows in block.sentences if rows]
    pool = _tokens(tagger, sentences, arguments.data)
    committee = [member.using(arguments.jobs) for member in getattr(model, "taggers", [])]
    chosen = most_useful(
        model, committee, pool, arguments.strategy, checks.count("-n", arguments.n)
    )
    print(column_text(sentences[position] for position in chosen), end="")


def _check_confidence(model: object, name: str) -> None:
    if not (isinstance(model, CalibratedScorer) or getattr(model, "confidences", None)):
        raise ValueError(f"{name} has learned no confidences: train it again with --probability")


def _tags_of_frame(frame: Frame, tokens: Rows) -> list[str]:
    concepts = [Concept(slot["name"], slot["start"], slot["end"]) for slot in frame["slots"]]
    return tags_of(concepts, len(tokens))


def _frames(X: list[Rows], tags: list[list[str]], intents: list[str | None]) -> list[Frame]:
    return frames_of(X, tags, intents or [None] * len(X))


def _load(arguments: Namespace) -> tuple[Any, TagScorer]:
    """The model's scorer, and the tagger's that it is or holds."""
    model = treekernels.load_scorer(arguments.model, arguments.jobs)
    tagger = model.tagger.using(arguments.jobs) if isinstance(model, FrameScorer) else model
    if not isinstance(tagger, TagScorer):
        raise ValueError(f"{arguments.model} holds no tagger: use `treekernels predict`")
    return model, tagger


def _tokens(tagger: TagScorer, sentences: list[Rows], name: str) -> list[Rows]:
    """Without the gold tag, if the file has one."""
    needed = tagger.n_columns
    width = next((len(rows[0]) for rows in sentences if rows), needed)
    if width not in (needed, needed + 1):
        hint = "; for an utterance a line, pass --format text" * (needed == 1)
        raise ValueError(
            f"{name} has {width} column(s), but the tagger reads {needed}, and perhaps a tag{hint}"
        )
    return sentences if width == needed else [[row[:needed] for row in rows] for rows in sentences]
