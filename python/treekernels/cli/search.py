"""Find the nearest trees in a file, or the nearest functions in a folder of source code."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from treekernels import checks
from treekernels._core import Tree
from treekernels.batches import Batch, concatenate, items, size, take
from treekernels.cli.inputs import (
    add_input_arguments,
    first_tree,
    read_whole,
    reading_for,
    shows_progress,
)
from treekernels.cli.kernel_flags import (
    add_kernel_arguments,
    blank_kernel,
    build_kernel,
    has_kernel_flags,
)
from treekernels.cli.models import add_models_argument, outside_models
from treekernels.cli.outputs import label_text
from treekernels.cli.tally import print_tally
from treekernels.model_file.loading import load
from treekernels.search.index import KernelIndex, least_similarity
from treekernels.source.languages import languages_by_suffix
from treekernels.source.reading import Reader
from treekernels.source.tally import Tally
from treekernels.sparse_rows import is_sparse


class _Corpus(NamedTuple):
    X: Batch
    names: list[str]
    is_fasta: bool = False


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("corpus", help="a file of examples, source code, or an index saved as .tkm")
    parser.add_argument("queries", nargs="?", help="likewise (default: the corpus's own examples)")
    parser.add_argument("-k", type=int, help="hits per query (default: 10; with --threshold, all)")
    parser.add_argument(
        "--threshold", type=float, help="the least similarity; without queries, each pair once"
    )
    parser.add_argument("--trees", action="store_true", help="add each hit's brackets or text")
    add_kernel_arguments(parser)
    add_models_argument(parser)
    add_input_arguments(parser)


def run(arguments: Namespace) -> None:
    if arguments.k is not None:
        checks.count("-k", arguments.k)
    index = _saved_index(arguments.corpus, arguments)
    if index is not None and has_kernel_flags(arguments):
        raise ValueError(f"{arguments.corpus} has its own kernel: leave the kernel's flags out")
    tally = Tally()
    corpus = _read(arguments.corpus, arguments, tally) if index is None else _held_by(index)
    if arguments.trees and not isinstance(items(take(corpus.X, [0]))[0], Tree | str):
        raise ValueError("--trees needs examples that are one tree or text each")
    if index is None:
        index = KernelIndex(
            build_kernel(arguments, corpus.X, corpus.is_fasta), n_jobs=arguments.jobs
        ).fit(corpus.X)
    queries = corpus
    if arguments.queries is not None:
        width = (
            corpus.X.shape[1] if index.kernel_._takes_vectors() and is_sparse(corpus.X) else None
        )
        queries = _read(arguments.queries, arguments, tally, width, index)
    index.set_params(n_jobs=arguments.jobs, verbose=shows_progress())
    for query, hit, similarity in _hits(index, queries.X, arguments):
        cells = [queries.names[query], f"{similarity:.6g}", corpus.names[hit]]
        print("\t".join(map(label_text, [*cells, corpus.X[hit]] if arguments.trees else cells)))
    if tally.read:
        print_tally(tally)


def _hits(index: KernelIndex, X: Batch, arguments: Namespace) -> Iterator[tuple[int, int, float]]:
    threshold, is_corpus = arguments.threshold, arguments.queries is None
    if threshold is not None and is_corpus and arguments.k is None:
        similarities, pairs = index.pairs(threshold)
        yield from zip(*pairs.T.tolist(), similarities.tolist(), strict=True)
        return
    if is_corpus:
        found: Iterable[Any] = index._nearest_others(arguments.k or 10)
    else:
        found = (
            index.query(X, arguments.k or 10) if threshold is None else index.within(X, threshold)
        )
    floor = -math.inf if threshold is None else least_similarity(threshold)
    for query, (similarities, hits) in enumerate(zip(*found, strict=True)):
        best = zip(hits[: arguments.k], similarities, strict=False)
        yield from ((query, hit, value) for hit, value in best if value >= floor)


def _saved_index(name: str, arguments: Namespace) -> KernelIndex | None:
    if not name.endswith(".tkm"):
        return None
    if (
        not isinstance(index := load(name, outside_models(arguments)), KernelIndex)
        or not index.n_examples_
    ):
        raise ValueError(f"{name} holds no KernelIndex with examples")
    return index


def _held_by(index: KernelIndex) -> _Corpus:
    return _numbered(reduce(concatenate, (segment.examples for segment in index.segments_)))


def _numbered(X: Batch) -> _Corpus:
    return _Corpus(X, [str(number) for number in range(1, size(X) + 1)])


def _read(
    name: str,
    arguments: Namespace,
    tally: Tally,
    width: int | None = None,
    index: KernelIndex | None = None,
) -> _Corpus:
    """Names an example by its number or its FASTA name, and a function by file, line and name."""
    like = None if index is None else first_tree(index.segments_[0].examples)
    is_program = arguments.format is None and Path(name).suffix.lower() in languages_by_suffix(None)
    kernel = blank_kernel(arguments) if index is None else index.kernel_
    if Path(name).is_dir() or (is_program and not (kernel and kernel._takes() == "programs")):
        if like is not None and like.label in ("FunctionDef", "AsyncFunctionDef"):
            raise ValueError("the index holds trees of from_ast: build it from read_source's")
        units = Reader("function", None, tally, verbose=shows_progress()).some_units(name)
        return _Corpus([unit.nodes().tree() for unit in units], [unit.name for unit in units])
    reading = reading_for(kernel, arguments, needs_labels=False, n_features=width, like=like)
    data = read_whole(name, replace(reading, keeps_blanks=index is not None), arguments)
    return _Corpus(data.X, data.names, True) if data.names else _numbered(data.X)
