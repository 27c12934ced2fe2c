"""Write a model of DNA for another tool: as LS-GKM's model, or as deltaSVM's word weights."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

import numpy as np

from treekernels.cli.inputs import add_jobs_argument
from treekernels.cli.models import load_any_scorer
from treekernels.cli.outputs import check_output, output_stream
from treekernels.genome.lsgkm import lsgkm_lines
from treekernels.genome.variants import DnaModel

_LONGEST = 12
_WORDS_AT_ONCE = 1 << 16


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", help="a model file: ours or LS-GKM's")
    about = "a model for gkmpredict and gkmexplain, or the table of word weights for deltasvm.pl"
    add("--to", required=True, choices=["lsgkm", "deltasvm"], help=about)
    add("-o", "--output", metavar="FILE", help="gzipped if it ends in .gz (default: print)")
    add("--length", type=int, metavar="N", help="deltasvm: of its words (default: the kernel's)")
    add_jobs_argument(parser)


def run(arguments: Namespace) -> None:
    check_output(path := None if arguments.output == "-" else arguments.output, [arguments.model])
    scorer = load_any_scorer(arguments.model, {}).using(arguments.jobs)
    if arguments.to == "deltasvm":
        pieces = _word_weights(DnaModel(scorer, arguments.model), arguments.length)
    elif arguments.length is not None:
        raise ValueError("--length applies only to --to deltasvm")
    else:
        pieces = iter(lsgkm_lines(scorer))
    with output_stream(path) as stream:
        stream.writelines(map(str.encode, pieces))


def _word_weights(model: DnaModel, length: int | None) -> Iterator[str]:
    """Each word's score, intercept and all, as LS-GKM's manual makes the table."""
    length = model.word_length if length is None else length
    if not model.word_length <= length <= _LONGEST or length == 1:
        raise ValueError(f"--length must be at least the kernel's, and from 2 to {_LONGEST}")
    if len(model.classes) > 1:
        raise ValueError(
            "deltaSVM's table has one weight a word, but the model has several classes"
        )
    shifts, letters = 2 * np.arange(length)[::-1], np.array(list("ACGT"))
    for first in range(0, 4**length, _WORDS_AT_ONCE):
        numbers = np.arange(first, min(first + _WORDS_AT_ONCE, 4**length))
        bases = numbers[:, None] >> shifts & 3
        if model.reads_both_strands:  # Of a word and its reverse complement, the first is listed.
            bases = bases[numbers <= (3 - bases[:, ::-1]) @ (1 << shifts)]
        words = letters[bases].view(f"U{length}").ravel().tolist()
        yield "".join(map("{}\t{:.9g}\n".format, words, model.scores(words)[:, 0].tolist()))
