"""Train a classifier, regressor, ranker or finder of outliers, and save it."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import replace

from treekernels.batches import size
from treekernels.cli.inputs import (
    add_input_arguments,
    add_negatives_argument,
    add_parse_argument,
    input_blocks,
    reading_for,
    shows_progress,
)
from treekernels.cli.kernel_flags import add_kernel_arguments, blank_kernel, build_kernel
from treekernels.cli.learner_flags import (
    add_learner_arguments,
    build_learner,
    build_relation_classifier,
    build_search,
)
from treekernels.cli.outputs import check_output, print_fields
from treekernels.formats.records import Examples, concatenate
from treekernels.formats.table import check_labels_recur
from treekernels.learners.composites import without_searches
from treekernels.learners.svm.tuned import TunedSVC
from treekernels.model_file.container import save
from treekernels.sentences.parsing import parse_text
from treekernels.sentences.sentence import Sentence


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", help="labelled examples; - is standard input")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    parser.add_argument(
        "--on-error",
        choices=["raise", "skip"],
        default="raise",
        help="skip leaves malformed rows out, with a warning (default: raise)",
    )
    add_parse_argument(parser)
    add_negatives_argument(parser)
    add_kernel_arguments(parser)
    add_learner_arguments(parser)
    add_input_arguments(parser)


def run(arguments: Namespace) -> None:
    check_output(arguments.output, [arguments.data, arguments.negatives])
    data = _read(arguments)
    if arguments.task == "classification" and data.names and not arguments.negatives:
        _check_headers(data, arguments.data)
    if arguments.task == "classification" and arguments.label_column is None:
        check_labels_recur(data, arguments.data)
    if _has_relations(data, arguments):
        model = build_relation_classifier(arguments)
    else:
        model = build_learner(arguments, build_kernel(arguments, data.X, data.names is not None))
    if arguments.tune:
        model = build_search(arguments, model, data.X, data.y)
    model.set_params(n_jobs=arguments.jobs, verbose=shows_progress())
    model.fit(data.X, data.y, **({"qid": data.qid} if arguments.task == "ranking" else {}))
    best = without_searches(model)
    save(best.set_params(n_jobs=None, verbose=False), arguments.output)

    if arguments.tune:
        _print_table(model)
    fields: dict[str, object] = {"examples": size(data.X)}
    if hasattr(best, "classes_"):
        fields["classes"] = len(best.classes_)
    fields["kernel"] = " ".join(repr(best.expansion_.kernel).split())
    print_fields(fields | {"support vectors": len(best.support_), "saved to": arguments.output})


def _read(arguments: Namespace) -> Examples:
    if arguments.parse and arguments.style != "grct":
        raise ValueError("--parse gives trees in the style grct only")
    reading = reading_for(
        blank_kernel(arguments) if arguments.kernel or arguments.tokens else None,
        arguments,
        content="text" if arguments.parse else None,
        needs_labels=arguments.task != "outliers",
        keeps_sentences=arguments.style == "grct",
    )
    data = concatenate(list(input_blocks(reading, arguments)))
    if isinstance(data.X[0], str) and not any(map(str.strip, data.X)):
        raise ValueError(f"every text of {arguments.data} is empty: check --input-column")
    if not arguments.parse:
        return data
    if not isinstance(data.X[0], str):
        raise ValueError(f"--parse applies to a column of texts, which {arguments.data} lacks")
    return replace(data, X=parse_text(data.X, arguments.parse, verbose=shows_progress()))


def _check_headers(data: Examples, name: str) -> None:
    labels = Counter(data.y.tolist() if data.y is not None else ())
    if len(labels) < 2 or 2 * len(labels) > labels.total():
        raise ValueError(
            f"the headers of {name}, such as {next(iter(labels))!r:.40}, are no labels of several "
            "classes: name a file of the other class with --negatives"
        )


def _has_relations(data: Examples, arguments: Namespace) -> bool:
    is_marked = isinstance(data.X[0], Sentence) and len(data.X[0].marks) == 2
    return is_marked and arguments.task == "classification" and not arguments.kernel


def _print_table(search: TunedSVC) -> None:
    results = search.cv_results_
    names = [name for name, values in search.grid.items() if len(values) > 1 or name == "C"]
    rows = [[*(name.replace("kernel__", "") for name in names), "accuracy", "±", ""]]
    for row, settings in enumerate(results["params"]):
        figures = (f"{results[f'{name}_test_score'][row]:.2%}" for name in ("mean", "std"))
        mark = "best" if row == search.best_index_ else ""
        rows.append([*(f"{settings[name]:g}" for name in names), *figures, mark])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for cells in rows:
        print("  ".join(map(str.rjust, cells, widths)).rstrip())
    print()
