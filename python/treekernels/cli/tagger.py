"""Train and run chunkers and other taggers on CoNLL column files."""

from argparse import ArgumentParser, Namespace
from typing import Any

import numpy as np

from treekernels import checks
from treekernels.cli.inputs import add_jobs_argument, open_input, shows_progress
from treekernels.cli.outputs import check_output, print_fields
from treekernels.cli.parameter_flags import Flags, add_flags, given_flags, refuse_unused
from treekernels.formats.columns import Rows, column_text, read_tagged, sentence_blocks
from treekernels.model_file.container import load, save
from treekernels.tagging.active import STRATEGIES, uncertainty
from treekernels.tagging.base import Tagger
from treekernels.tagging.chunk_metrics import chunk_scores
from treekernels.tagging.perceptron_tagger import PerceptronTagger
from treekernels.tagging.schemes import SCHEMES
from treekernels.tagging.svm_tagger import SVMTagger
from treekernels.tagging.voting_tagger import VotingTagger

_TAGGERS: dict[str, Any] = {
    "svm": SVMTagger,
    "perceptron": PerceptronTagger,
    "voting": VotingTagger,
}

_FLAGS: Flags = {
    "features": {"metavar": "TEMPLATES", "help": "svm, perceptron: as 'F:-2..2:0.. T:-2..-1'"},
    "degree": {"type": int, "help": "svm (default: 2)"},
    "C": {"type": float, "help": "svm (default: 1)"},
    "scheme": {"choices": SCHEMES, "help": "svm: the scheme to learn in (default: IOB2)"},
    "direction": {"choices": ["forward", "backward"], "help": "svm (default: forward)"},
    "beam": {"type": int, "help": "svm (default: 1)"},
    "multiclass": {"choices": ["joint", "ava", "ova"], "help": "svm (default: joint)"},
    "epochs": {"type": int, "help": "perceptron (default: 10)"},
    "weights": {"choices": ["cross_validation", "uniform"], "help": "voting"},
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
        data = command.add_argument("data", help="a column file; - is standard input")
        # Not nargs="?", with which argparse allows no flag between the two.
        data.required = action is not _score
        command.add_argument("--encoding", default="utf-8", help="default: utf-8")
        add_jobs_argument(command)
        command.set_defaults(action=action)
        return command

    train = add(_train, takes_model=False)
    train.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    train.add_argument("--tagger", choices=_TAGGERS, default="svm", help="default: svm")
    add_flags(train, _FLAGS)
    add(_tag)
    add(_score).add_argument("--strict", action="store_true", help="count well-formed chunks only")
    select = add(_select)
    select.add_argument("-n", type=int, default=20, help="how many sentences (default: 20)")
    select.add_argument("--strategy", choices=STRATEGIES, default="margin", help="default: margin")


def run(arguments: Namespace) -> None:
    arguments.action(arguments)


def _train(arguments: Namespace) -> None:
    """Train a tagger on a file whose last column is the tag."""
    check_output(arguments.output, [arguments.data])
    tagger = _TAGGERS[arguments.tagger](n_jobs=arguments.jobs, verbose=shows_progress())
    settings = given_flags(arguments, _FLAGS)
    refuse_unused(settings, tagger.get_params(deep=False), f"--tagger {arguments.tagger}")
    X, y = read_tagged(open_input(arguments.data, arguments))
    tagger.set_params(**settings).fit(X, y)
    save(tagger.set_params(n_jobs=None, verbose=False), arguments.output)
    print_fields({"sentences": len(X), "tokens": sum(map(len, X)), "saved to": arguments.output})


def _tag(arguments: Namespace) -> None:
    """Print the file with the predicted tag as one more column, as conlleval takes it."""
    tagger = _load(arguments)
    for sentences in sentence_blocks(open_input(arguments.data, arguments)):
        tags = tagger.predict(_tokens(tagger, sentences, arguments.data))
        print(column_text(sentences, tags), end="", flush=True)


def _score(arguments: Namespace) -> None:
    """Score a tagger on a tagged file; or else a file that ends in gold and predicted tags."""
    if arguments.data is None:
        arguments.model, arguments.data = None, arguments.model
    sentences, last = read_tagged(open_input(arguments.data, arguments))
    if arguments.model is None:
        gold, predicted = [[row[-1] for row in rows] for rows in sentences], last
    else:
        gold, predicted = last, _load(arguments).predict(sentences)
    print(chunk_scores(gold, predicted, strict=arguments.strict))


def _select(arguments: Namespace) -> None:
    """Print the sentences that are most worth annotating next, the best first."""
    tagger = _load(arguments)
    if arguments.strategy != "margin" and not isinstance(tagger, VotingTagger):
        raise ValueError(f"{arguments.strategy} needs a committee: train with --tagger voting")
    sentences = [
        rows for block in sentence_blocks(open_input(arguments.data, arguments)) for rows in block
    ]
    pool, committee = _tokens(tagger, sentences, arguments.data), getattr(tagger, "taggers_", [])
    order = np.argsort(-uncertainty(tagger, committee, pool, arguments.strategy), kind="stable")
    print(
        column_text(sentences[place] for place in order[: checks.count("-n", arguments.n)]), end=""
    )


def _load(arguments: Namespace) -> Any:
    tagger = load(arguments.model)
    if not isinstance(tagger, Tagger):
        raise ValueError(f"{arguments.model} holds no tagger, but a {type(tagger).__name__}")
    return tagger.set_params(n_jobs=arguments.jobs, verbose=False)


def _tokens(tagger: Tagger, sentences: list[Rows], name: str) -> list[Rows]:
    """Without the gold tag, if the file has one."""
    width, needed = len(sentences[0][0]), tagger.n_columns_
    if width not in (needed, needed + 1):
        raise ValueError(
            f"{name} has {width} column(s), but the tagger reads {needed}, and perhaps a tag"
        )
    return sentences if width == needed else [[row[:needed] for row in rows] for rows in sentences]
