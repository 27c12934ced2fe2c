"""Make a classifier of trees several times faster, at the price of a few changed labels."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from treekernels.cli.models import add_model_arguments, blocks_to_score, load_model
from treekernels.cli.outputs import check_output, print_fields, report_fields
from treekernels.compiling import compile_model
from treekernels.formats.records import concatenate
from treekernels.model_file.saving import save


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser, "a sample of 400 or more unseen examples, with or without labels")
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help="the compiled model")
    about = "send examples near the boundary to the exact model (default), or keep no examples"
    add("--recheck", action=BooleanOptionalAction, default=True, help=about)
    about = "the least share of a fragment that is kept (default: chosen on the sample)"
    add("--threshold", type=float, help=about)
    add("--max-memory", type=float, default=512, metavar="MB", help="for mining (default: 512)")


def run(arguments: Namespace) -> None:
    check_output(arguments.output, [arguments.model, *arguments.data])
    model = load_model(arguments)
    sample = concatenate(list(blocks_to_score(model, arguments, False, progress=False))).X
    if isinstance(sample, list):
        sample = [x for x in sample if not (x is None or (isinstance(x, str) and not x.strip()))]
    settings = {"threshold": arguments.threshold, "max_memory": arguments.max_memory}
    save(compiled := compile_model(model, sample, arguments.recheck, **settings), arguments.output)
    print_fields(report_fields(compiled.report_))
