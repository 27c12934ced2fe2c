"""`tagger train`: its flags, and the tagger that they describe."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

import treekernels
from treekernels.cli.inputs import shows_progress
from treekernels.cli.outputs import check_output, print_fields
from treekernels.cli.parameter_flags import Flags, add_flags, given_flags, refuse_unused
from treekernels.cli.tagger_data import input_paths, read_classes, read_tagged
from treekernels.tagging.chunks.schemes import SCHEMES
from treekernels.tagging.concepts.trees import STYLES


def _recall(text: str) -> str | float:
    return text if text == "auto" else float(text)


_recall.__name__ = "bonus"  # What argparse calls a value that it refuses.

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
    "recall": {"type": _recall, "metavar": "BONUS", "help": "for each chunk (default: auto)"},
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
    "embedding": {
        "metavar": "MODEL",
        "help": "crf, perceptron, voting, frames: a hub name or a folder",
    },
    "tree": {"choices": STYLES, "help": "reranking, frames (default: enriched)"},
    "n_best": {"type": int, "help": "reranking, frames (default: 10)"},
}


def add_training_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    parser.add_argument("--tagger", choices=_TAGGERS, default="crf", help="default: crf")
    add_flags(parser, _FLAGS)
    about = "learn confidences (default: for frames)"
    parser.add_argument("--probability", action=BooleanOptionalAction, help=about)


def train(arguments: Namespace) -> None:
    """Train a tagger on a column file, on texts with spans, or on tagged utterances."""
    check_output(arguments.output, input_paths(arguments))
    tagger = _tagger(arguments).set_params(n_jobs=arguments.jobs, verbose=shows_progress())
    data = read_tagged(arguments)
    tagger.fit(data.X, data.frames() if arguments.tagger == "frames" else data.y)
    treekernels.save(tagger.set_params(n_jobs=None, verbose=False), arguments.output)
    fields: dict[str, object] = (
        {"texts": len(data.X), "spans": sum(map(len, data.y))}
        if data.has_texts
        else {"sentences": len(data.X), "tokens": sum(map(len, data.X))}
    )
    if tagger.recall_:
        fields["recall bonus"] = f"{tagger.recall_:g}"
    print_fields(fields | {"saved to": arguments.output})


def _tagger(arguments: Namespace) -> Any:
    tagger = getattr(treekernels, _TAGGERS[arguments.tagger])()
    settings, is_parser = given_flags(arguments, _FLAGS), arguments.tagger == "frames"
    if "order" in settings and arguments.tagger in ("frames", "reranking"):
        tagger.set_params(**{"tagger__" * is_parser + "base__order": settings["order"]})
    # A flag finds its parameter in the outermost part that has it.
    whole = treekernels.FrameParser(tagger._part("tagger")) if is_parser else tagger
    deepest_first = sorted(whole.get_params(), key=lambda path: -path.count("__"))
    paths = {path.rpartition("__")[2]: path for path in deepest_first}
    try:
        refuse_unused(settings, paths, f"--tagger {arguments.tagger}")
    except ValueError as error:
        is_svms = settings.keys() <= treekernels.SVMTagger().get_params().keys()
        raise ValueError(f"{error}{': add --tagger svm' * is_svms}") from None
    if "classes" in settings:
        settings["classes"] = read_classes(settings["classes"], arguments.encoding)
    if path := settings.get("similarity"):
        settings["similarity"] = treekernels.WordSimilarity.from_vectors(
            path, encoding=arguments.encoding
        )
    tagger.set_params(**{paths[name]: value for name, value in settings.items()})
    if arguments.probability and not is_parser:
        tagger = treekernels.CalibratedTagger(tagger.set_params(recall="auto"))
        tagger.set_params(recall=settings.get("recall", "auto"))
    elif arguments.probability is False and is_parser:
        tagger.set_params(probability=False)
    return tagger
