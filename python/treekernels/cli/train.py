"""Train a classifier, regressor or ranker on labelled examples and save it."""

from argparse import ArgumentParser, Namespace

from treekernels.batches import size
from treekernels.cli.inputs import add_input_arguments, open_input, reading_for, shows_progress
from treekernels.cli.kernel_flags import add_kernel_arguments, blank_kernel, build_kernel
from treekernels.cli.learner_flags import add_learner_arguments, build_learner
from treekernels.cli.outputs import check_output, print_fields
from treekernels.formats.table import check_labels_recur
from treekernels.model_file.container import save


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", help="labelled examples; - is standard input")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    parser.add_argument(
        "--on-error",
        choices=["raise", "skip"],
        default="raise",
        help="skip leaves malformed rows out, with a warning (default: raise)",
    )
    add_kernel_arguments(parser)
    add_learner_arguments(parser)
    add_input_arguments(parser)


def run(arguments: Namespace) -> None:
    check_output(arguments.output, [arguments.data])
    reading = reading_for(blank_kernel(arguments), arguments)
    data = reading.whole(open_input(arguments.data, arguments))
    if arguments.task == "classification" and arguments.label_column is None:
        check_labels_recur(data, arguments.data)
    model = build_learner(arguments, build_kernel(arguments, data.X))
    model.set_params(n_jobs=arguments.jobs, verbose=shows_progress())
    model.fit(data.X, data.y, **({"qid": data.qid} if arguments.task == "ranking" else {}))
    save(model.set_params(n_jobs=None, verbose=False), arguments.output)

    fields: dict[str, object] = {"examples": size(data.X)}
    if hasattr(model, "classes_"):
        fields["classes"] = len(model.classes_)
    print_fields(fields | {"support vectors": len(model.support_), "saved to": arguments.output})
