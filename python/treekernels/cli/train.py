"""Train a classifier, regressor, ranker or finder of outliers, and save it."""

import warnings
from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import replace

from treekernels.cli.inputs import (
    add_input_arguments,
    add_negatives_argument,
    input_blocks,
    reading_for,
    shows_progress,
)
from treekernels.cli.kernel_flags import (
    add_kernel_arguments,
    blank_kernel,
    build_kernel,
    switched_encoders,
)
from treekernels.cli.learner_flags import (
    add_learner_arguments,
    build_learner,
    build_relation_classifier,
    build_search,
)
from treekernels.cli.outputs import check_output, print_fields
from treekernels.encoders.base import Encoder, Encoding
from treekernels.formats.labels import amount
from treekernels.formats.records import Examples, concatenate
from treekernels.learners.composites import without_searches
from treekernels.learners.svm.tuned import TunedSVC
from treekernels.model_file.saving import save
from treekernels.running import running
from treekernels.sentences.sentence import Sentence

# Among this many rows, real labels recur.
_ENOUGH_ROWS = 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", help="labelled examples; - is standard input")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    parser.add_argument(
        "--on-error",
        choices=["raise", "skip"],
        default="raise",
        help="skip leaves malformed rows out, with a warning (default: raise)",
    )
    add_negatives_argument(parser)
    add_kernel_arguments(parser)
    add_learner_arguments(parser)
    add_input_arguments(parser)


def run(arguments: Namespace) -> None:
    check_output(arguments.output, [arguments.data, arguments.negatives])
    data = _read(arguments)
    is_classification = arguments.task == "classification"
    if is_classification and not arguments.negatives:
        _check_classes(data, arguments)
    may_be_relations = is_classification and not arguments.kernel
    data, parser = _parsed(data, arguments) if may_be_relations else (data, None)
    if may_be_relations and (marks := _relation_marks(data)):
        data = replace(data, X=[_with_only(marks, sentence) for sentence in data.X])
        model = build_relation_classifier(arguments, parser)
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
    fields: dict[str, object] = {"examples": data.size}
    if hasattr(best, "classes_"):
        fields["classes"] = len(best.classes_)
    fields["kernel"] = " ".join(repr(best._expansion.kernel).split())
    print_fields(fields | {"support vectors": len(best.support_), "saved to": arguments.output})


def _read(arguments: Namespace) -> Examples:
    reading = reading_for(
        blank_kernel(arguments),
        arguments,
        needs_labels=arguments.task != "outliers",
        keeps_sentences=arguments.style == "grct",
    )
    data = concatenate(list(input_blocks(reading, arguments)))
    if isinstance(data.X[0], str) and not any(map(str.strip, data.X)):
        raise ValueError(f"every text of {arguments.data} is empty: check --input-column")
    return data


def _parsed(data: Examples, arguments: Namespace) -> tuple[Examples, Encoder | None]:
    """Only their sentences tell whether texts have marks. The model's own parser passes them on."""
    encoders = switched_encoders(arguments)
    if not isinstance(data.X[0], str) or [encoder.gives for encoder in encoders] != ["sentences"]:
        return data, None
    with running(arguments.jobs) as run:
        _, X = Encoding(run, True, shows_progress()).apply(encoders[0], data.X, range(data.size))
    return replace(data, X=X), encoders[0]


def _check_classes(data: Examples, arguments: Namespace) -> None:
    labels, name = Counter(data.y.tolist() if data.y is not None else ()), arguments.data
    example = f"such as {next(iter(labels))!r:.40}"
    if data.names and (len(labels) < 2 or 2 * len(labels) > data.size):
        raise ValueError(
            f"the headers of {name}, {example}, are no labels of several classes: "
            "name a file of the other class with --negatives"
        )
    if not arguments.label_column and data.size >= _ENOUGH_ROWS and len(labels) > 0.95 * data.size:
        raise ValueError(
            f"{name} has {len(labels):,} different labels in {data.size:,} rows, {example}. "
            "If its columns are mixed up, choose them with --label-column and --input-column; "
            "if they are amounts, train with --task regression"
        )
    spellings: dict[object, object] = {}
    for label in labels:
        if (number := amount(label)) is not None and spellings.setdefault(number, label) != label:
            pair = f"{spellings[number]!r} and {label!r}"
            warnings.warn(
                f"{pair} are two classes; if they are one, spell them alike", stacklevel=1
            )
            break


def _relation_marks(data: Examples) -> set[str]:
    """The two marks of relations, if these are any. No single sentence's other marks decide it."""
    if not isinstance(data.X[0], Sentence):
        return set()
    counts = Counter(name for sentence in data.X for name in sentence.marks)
    usual = {name for name, count in counts.items() if 2 * count > data.size}
    if {"e1", "e2"} <= counts.keys() and (len(usual) != 2 or usual & {"e1", "e2"}):
        return {"e1", "e2"}
    return usual if len(usual) == 2 else set()


def _with_only(names: set[str], sentence: Sentence) -> Sentence:
    return sentence.with_marks(
        {name: span for name, span in sentence.marks.items() if name in names}
    )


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
