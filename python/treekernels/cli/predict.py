"""Print a label for each example, as the examples arrive."""

import sys
from argparse import ArgumentParser, Namespace

from treekernels.cli.inputs import add_input_arguments, blocks_to_score, load_model, shows_progress
from treekernels.cli.outputs import label_text, number_rows


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a model file, ours or SVM-light-TK's")
    parser.add_argument("data", help="examples, with or without labels; - is standard input")
    parser.add_argument(
        "--scores",
        action="store_true",
        help="add the decision values, in the order of the classes that `info` prints",
    )
    add_input_arguments(parser)


def run(arguments: Namespace) -> None:
    model = load_model(arguments)
    # A bar would be torn apart by labels that go to the same terminal.
    progress = shows_progress() and not sys.stdout.isatty()
    for block in blocks_to_score(model, arguments, needs_labels=False, progress=progress):
        decisions = model.decision_function(block.X)
        columns = [map(label_text, model._decide(decisions).tolist())]
        if arguments.scores:
            columns.append(map(str, number_rows(decisions.reshape(len(decisions), -1))))
        print("\n".join(map("\t".join, zip(*columns, strict=True))), flush=True)
