"""Find the nearest trees in a file, or the nearest functions in a folder of source code."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from functools import reduce
from pathlib import Path
from typing import Any

from treekernels import checks
from treekernels._core import Tree
from treekernels.batches import Batch, concatenate, items, take
from treekernels.cli.inputs import add_input_arguments, first_tree, read_whole, shows_progress
from treekernels.cli.kernel_flags import KernelFlags, add_kernel_arguments
from treekernels.cli.models import add_models_argument, outside_models
from treekernels.cli.outputs import label_text, print_tally
from treekernels.formats.records import Examples
from treekernels.kernels.base import Kernel
from treekernels.model_file.loading import load
from treekernels.search.index import KernelIndex, least_similarity
from treekernels.source.languages import languages_by_suffix
from treekernels.source.reading import Options, Reader
from treekernels.source.tally import Tally
from treekernels.sparse_rows import is_sparse


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", help="a file of examples, source code, or an index saved as .tkm")
    add("queries", nargs="?", help="likewise (default: the corpus's own examples)")
    add("-k", type=int, help="hits per query (default: 10; with --threshold, all)")
    add("--threshold", type=float, help="the least similarity; without queries, each pair once")
    add("--trees", action="store_true", help="add each hit's brackets or text")
    add_kernel_arguments(parser)
    add_models_argument(parser)
    add_input_arguments(parser)


def run(arguments: Namespace) -> None:
    if arguments.k is not None:
        checks.count("-k", arguments.k)
    flags, tally = KernelFlags(arguments), Tally()
    if arguments.corpus.endswith(".tkm"):
        index = _saved_index(arguments, flags)
        corpus = Examples(reduce(concatenate, (segment.examples for segment in index.segments_)))
    else:
        corpus = _read(arguments.corpus, flags.outline(), arguments, tally)
        index = KernelIndex(flags.kernel_for(corpus), n_jobs=arguments.jobs).fit(corpus.X)
    if arguments.trees and not isinstance(items(take(corpus.X, [0]))[0], Tree | str):
        raise ValueError("--trees needs examples that are one tree or text each")
    queries = corpus
    if arguments.queries is not None:
        is_matrix = index.kernel_._takes_vectors() and is_sparse(corpus.X)
        options = {"n_features": corpus.X.shape[1] if is_matrix else None, "keeps_blanks": True}
        like = first_tree(index.segments_[0].examples)
        queries = _read(arguments.queries, index.kernel_, arguments, tally, like, **options)
    index.set_params(n_jobs=arguments.jobs, verbose=shows_progress())
    for query, hit, similarity in _hits(index, queries.X, arguments):
        cells = [_name(queries, query), f"{similarity:.6g}", _name(corpus, hit)]
        print("\t".join(map(label_text, [*cells, corpus.X[hit]] if arguments.trees else cells)))
    if tally.read:
        print_tally(tally)


def _hits(index: KernelIndex, X: Batch, arguments: Namespace) -> Iterator[tuple[int, int, float]]:
    k, threshold, is_corpus = arguments.k or 10, arguments.threshold, arguments.queries is None
    if threshold is not None and is_corpus and arguments.k is None:
        similarities, pairs = index.pairs(threshold)
        yield from zip(*pairs.T.tolist(), similarities.tolist(), strict=True)
        return
    if is_corpus:
        found: Iterable[Any] = index._nearest_others(k)
    else:
        found = index.query(X, k) if threshold is None else index.within(X, threshold)
    floor = -math.inf if threshold is None else least_similarity(threshold)
    for query, (similarities, hits) in enumerate(zip(*found, strict=True)):
        best = zip(hits[: arguments.k], similarities, strict=False)
        yield from ((query, hit, value) for hit, value in best if value >= floor)


def _saved_index(arguments: Namespace, flags: KernelFlags) -> KernelIndex:
    index = load(arguments.corpus, outside_models(arguments))
    if not isinstance(index, KernelIndex) or not index.n_examples_:
        raise ValueError(f"{arguments.corpus} holds no KernelIndex with examples")
    if arguments.kernel or arguments.gaussian or flags.given:
        raise ValueError(f"{arguments.corpus} has its own kernel: leave the kernel's flags out")
    return index


def _name(examples: Examples, position: int) -> str:
    return examples.names[position] if examples.names else str(position + 1)


def _read(
    path: str,
    kernel: Kernel | None,
    arguments: Namespace,
    tally: Tally,
    like: Tree | None = None,
    **options: Any,
) -> Examples:
    """Source code gives the trees of its functions, unless the kernel takes whole programs."""
    is_program = arguments.format is None and Path(path).suffix.lower() in languages_by_suffix(None)
    if not (is_program or Path(path).is_dir()) or (kernel and kernel._takes() == "programs"):
        return read_whole(path, kernel, arguments, needs_labels=False, like=like, **options)
    if like is not None and like.label in ("FunctionDef", "AsyncFunctionDef"):
        raise ValueError("the index holds trees of from_ast: build it from read_source's")
    units = Reader("function", None, tally, options=Options(verbose=shows_progress())).some_units(
        path
    )
    return Examples([unit.nodes().tree() for unit in units], names=[unit.name for unit in units])
