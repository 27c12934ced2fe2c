"""Train a classifier on labelled examples and save it."""

from argparse import ArgumentParser, Namespace

from treekernels.batches import size
from treekernels.cli.inputs import add_input_arguments, open_input, reading_for, shows_progress
from treekernels.cli.kernel_flags import add_kernel_arguments, blank_kernel, build_kernel
from treekernels.cli.outputs import check_output, print_fields
from treekernels.learners.svc import SVC
from treekernels.learners.training import LOSSES
from treekernels.model_file.container import save


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", help="labelled examples; - is standard input")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    add_kernel_arguments(parser)
    group = parser.add_argument_group("learner")
    group.add_argument("-C", type=float, default=10.0, help="the cost of errors (default: 10)")
    group.add_argument("--loss", choices=LOSSES, default="hinge", help="default: hinge")
    group.add_argument("--class-weight", choices=["balanced"], help="weigh rare classes up")
    group.add_argument("--tol", type=float, default=1e-3, help="when to stop (default: 0.001)")
    group.add_argument("--max-iter", type=int, metavar="N", help="a cap on the solver's steps")
    group.add_argument(
        "--cache-size", type=float, default=1024, metavar="MB", help="for rows (default: 1024)"
    )
    add_input_arguments(parser)


def run(arguments: Namespace) -> None:
    check_output(arguments.output, [arguments.data])
    reading = reading_for(blank_kernel(arguments), arguments)
    data = reading.whole(open_input(arguments.data, arguments))
    model = SVC(
        build_kernel(arguments, data.X),
        C=arguments.C,
        loss=arguments.loss,
        class_weight=arguments.class_weight,
        tol=arguments.tol,
        max_iter=arguments.max_iter,
        cache_size=arguments.cache_size,
        n_jobs=arguments.jobs,
        verbose=shows_progress(),
    )
    model.fit(data.X, data.y)
    save(model.set_params(n_jobs=None, verbose=False), arguments.output)
    print_fields(
        {
            "examples": size(data.X),
            "classes": len(model.classes_),
            "support vectors": len(model.support_),
            "saved to": arguments.output,
        }
    )
