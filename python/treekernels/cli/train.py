"""Train a classifier, regressor, ranker or finder of outliers, and save it."""

import warnings
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import Any

from treekernels.cli import inputs, regions
from treekernels.cli.kernel_flags import KernelFlags, add_kernel_arguments
from treekernels.cli.learner_flags import (
    add_learner_arguments,
    build_learner,
    build_relation_classifier,
    build_search,
    weigh_classes,
)
from treekernels.cli.outputs import check_output, print_fields
from treekernels.encoders.base import Encoder
from treekernels.formats.labels import amount
from treekernels.formats.records import Examples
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
    about = "skip leaves malformed rows out, with a warning (default: raise)"
    parser.add_argument("--on-error", choices=["raise", "skip"], default="raise", help=about)
    inputs.add_negatives_argument(parser)
    about = "with --genome, those that measure the model: chr8,chr9 or none (default: a tenth)"
    parser.add_argument("--held-out", metavar="CHROMOSOMES", help=about)
    add_kernel_arguments(parser)
    add_learner_arguments(parser)
    inputs.add_input_arguments(parser)


def run(arguments: Namespace) -> None:
    check_output(arguments.output, [arguments.data, arguments.negatives, arguments.genome])
    flags, task = KernelFlags(arguments, for_texts="text"), arguments.task
    options = {"needs_labels": task != "outliers", "keeps_sentences": arguments.style == "grct"}
    options["allows_pairs"] = flags.allow_pairs()
    data = inputs.read_whole(arguments.data, flags.outline(), arguments, **options)
    data, held_out = regions.split_by_chromosome(data, arguments)
    if (are_pairs := isinstance(data.X[0], tuple)) and not arguments.kernel:
        arguments.kernel = "pair"
        flags = KernelFlags(arguments)
    if isinstance(data.X[0], str) and not any(map(str.strip, data.X)):
        raise ValueError(f"every text of {arguments.data} is empty: check --input-column")
    if task == "ranking" and data.qid is None and isinstance(data.X[0], str):
        _check_candidates(data)
    if task == "classification" and not arguments.negatives:
        _check_classes(data, arguments)

    X, marks = data.X, set[str]()
    if task == "classification" and not arguments.kernel:
        X = _as_sentences(X, flags.front_encoder(), arguments.jobs)
        marks = _relation_marks(X)
    if marks:
        X = [x.with_marks({name: x.marks[name] for name in x.marks if name in marks}) for x in X]
        model = build_relation_classifier(arguments, flags, data.y)
    else:
        model = build_learner(arguments, flags.kernel_for(data))
    weigh_classes(model, arguments, data.y)
    if arguments.tune:
        model = build_search(arguments, model, data.y)
    model.set_params(n_jobs=arguments.jobs, verbose=inputs.shows_progress())
    model.fit(X, data.y, **({"qid": data.qid} if task == "ranking" else {}))
    best = without_searches(model)
    if are_pairs and data.columns:  # So that a later table may have them in another order.
        best._expansion.column_names = list(data.columns.inputs)
    save(best.set_params(n_jobs=None, verbose=False), arguments.output)

    if arguments.tune:
        _print_table(model)
    fields: dict[str, object] = {"examples": data.size}
    if hasattr(best, "classes_"):
        fields["classes"] = len(best.classes_)
    if marks:
        fields["names hidden"] = "yes" if best.blind_ else "no"
        fields["recall bonus"] = f"{best.recall_:g}"
    fields["kernel"] = " ".join(repr(best._expansion.kernel).split())
    fields["support vectors"] = len(best.support_)
    if held_out:
        fields |= regions.held_out_fields(best.scorer_, held_out)
    print_fields(fields | {"saved to": arguments.output})


def _check_candidates(data: Examples) -> None:
    """Texts that mostly recur are the queries, and their candidates were not read."""
    if data.columns and data.columns.left_out and 2 * len(set(data.X)) <= data.size:
        raise ValueError(
            f"column {data.columns.inputs[0]!r} seems to hold the queries, and no candidates were "
            "read: give --input-column twice, first for the queries and then for the candidates"
        )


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
            message = f"{spellings[number]!r} and {label!r} are two classes"
            warnings.warn(f"{message}; if they are one, spell them alike", stacklevel=1)
            break


def _as_sentences(X: Any, encoder: Encoder | None, n_jobs: int | None) -> Any:
    """Only their sentences tell whether texts have marks. The model's own parser passes them on."""
    if encoder is None or encoder.gives != "sentences" or not isinstance(X[0], str):
        return X
    with running(n_jobs) as run:
        return encoder.learn_and_encode(X, range(len(X)), run, inputs.shows_progress())


def _relation_marks(X: Any) -> set[str]:
    """The two marks of relations, if these are any. No single sentence's other marks decide it."""
    if not isinstance(X[0], Sentence):
        return set()
    counts = Counter(name for sentence in X for name in sentence.marks)
    usual = {name for name, count in counts.items() if 2 * count > len(X)}
    if {"e1", "e2"} <= counts.keys() and (len(usual) != 2 or usual & {"e1", "e2"}):
        return {"e1", "e2"}
    return usual if len(usual) == 2 else set()


def _print_table(search: TunedSVC) -> None:
    results = search.cv_results_
    names = list(search.best_params_)
    rows = [[*(name.replace("kernel__", "") for name in names), "accuracy", "±", ""]]
    for row, settings in enumerate(results["params"]):
        figures = (f"{results[f'{name}_test_score'][row]:.2%}" for name in ("mean", "std"))
        mark = "best" if row == search.best_index_ else ""
        rows.append([*(f"{settings[name]:g}" for name in names), *figures, mark])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for cells in rows:
        print("  ".join(map(str.rjust, cells, widths)).rstrip())
    print()
