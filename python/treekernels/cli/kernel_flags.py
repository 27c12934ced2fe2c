"""The flags that choose a kernel, and the kernel that suits the examples where they choose none."""

import operator
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping
from functools import reduce
from statistics import median
from typing import Any

from treekernels._core import Tree
from treekernels.cli.kernel_expressions import (
    ENCODERS,
    KERNELS,
    Part,
    build_one,
    parts_of,
    terms_of,
)
from treekernels.cli.parameter_flags import add_flags, flags_of, given_flags, refuse_unused
from treekernels.encoders.base import Encoder
from treekernels.formats.fasta import are_sequences
from treekernels.formats.records import Column
from treekernels.kernels.alphabets import is_dna
from treekernels.kernels.combinations import CombinableKernel
from treekernels.kernels.pooling import ForestKernel
from treekernels.kernels.similarity import WordSimilarity
from treekernels.sparse_rows import is_sparse

# Each applies to every part that has its parameter.
_FLAGS = flags_of(KERNELS | ENCODERS)


def add_kernel_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("kernel")
    group.add_argument(
        "--kernel",
        metavar="EXPRESSION",
        help=f"{', '.join(KERNELS)}; an encoder, alone or as in 'sst(parse)': "
        f"{', '.join(ENCODERS)}; NAME:VIEW for one view of the examples; or a sum of "
        "products, such as 'ptk+0.5*linear' "
        "(default: ptk for trees, linear for vectors, spectrum for texts, "
        "and gkm or mismatch for DNA and proteins)",
    )
    add_flags(group, _FLAGS)
    group.add_argument(
        "--gaussian", type=float, metavar="GAMMA", help="the RBF kernel on that kernel's distance"
    )
    group.add_argument("--word-pattern", metavar="REGEX", help="which labels are words")
    group.add_argument(
        "--forest",
        choices=["positional", "all"],
        default="positional",
        help="which of an example's several trees or vectors to compare (default: positional)",
    )


def given_kernel_flags(arguments: Namespace) -> dict[str, Any]:
    return given_flags(arguments, _FLAGS)


def has_kernel_flags(arguments: Namespace) -> bool:
    return bool(arguments.kernel or arguments.gaussian or given_kernel_flags(arguments))


def _switched_on(arguments: Namespace) -> tuple[Any, ...]:
    """The encoders whose own name is a flag that is given, such as `--parse`."""
    return tuple(ENCODERS[name] for name in given_kernel_flags(arguments) if name in ENCODERS)


def switched_encoders(arguments: Namespace) -> list[Encoder]:
    settings = {"style": arguments.style} | given_kernel_flags(arguments)
    return [build_one(kind, settings) for kind in _switched_on(arguments)]


def _expression(arguments: Namespace) -> str | None:
    switched = _switched_on(arguments)
    return arguments.kernel or (switched[0].name if switched else None)


def blank_kernel(arguments: Namespace) -> CombinableKernel | None:
    """The chosen kinds on the chosen views, to say what to read. None leaves it to the file."""
    if not (expression := _expression(arguments)) and not arguments.tokens:
        return None
    if not (parts := parts_of(expression or "spectrum", _switched_on(arguments))):
        raise ValueError("--kernel must name a kernel")
    if columns := _several_columns(arguments):
        return _sum(part.build(None).on(column) for part in parts for column in columns)
    return _sum(part.build(None).on(part.view) if part.view else part.build(None) for part in parts)


def _sum(kernels: Iterable[CombinableKernel]) -> CombinableKernel:
    return reduce(CombinableKernel.__add__, kernels)


def _several_columns(arguments: Namespace) -> list[Column]:
    """The input columns, if there are several and `--kernel` does not share them out."""
    columns: list[Column] = arguments.input_column or []
    names_views = arguments.kernel and any(part.view for part in parts_of(arguments.kernel))
    return columns if len(columns) > 1 and not names_views else []


def build_kernel(arguments: Namespace, X: Any, is_fasta: bool = False) -> CombinableKernel:
    if columns := _several_columns(arguments):
        if not isinstance(X[0], Mapping) or set(X[0]) != set(columns):
            raise ValueError("--input-column applies to tables only")
        whole = _sum(_kernel_for(arguments, [x[view] for x in X]).on(view) for view in columns)
    else:
        whole = _kernel_for(arguments, X, is_fasta)
    return whole if arguments.gaussian is None else whole.gaussian(arguments.gaussian)


def _kernel_for(arguments: Namespace, X: Any, is_fasta: bool = False) -> CombinableKernel:
    expression, settings = _expression(arguments), given_kernel_flags(arguments)
    are_strings = expression is None and not arguments.tokens and isinstance(X[0], str)
    if are_strings and (is_fasta or are_sequences(X)):
        expression, settings = _for_sequences(X, settings)
    if expression is None and isinstance(X[0], str):
        expression, settings = "spectrum", _for_texts(X, settings)
    expression = expression or ("linear" if is_sparse(X) else "ptk")
    outer = _switched_on(arguments)
    accepted = {flag for part in parts_of(expression, outer) for flag in part.flags()}
    refuse_unused(settings, accepted, expression)
    if "peak" in settings and "half_life" not in settings:
        raise ValueError("--peak applies only with --half-life")
    if "alphabet" in accepted and isinstance(X[0], str) and is_dna(X):
        settings.setdefault("alphabet", "dna")
    if "similarity" in settings:
        path = settings["similarity"]
        settings["similarity"] = WordSimilarity.from_vectors(path, arguments.word_pattern)

    def build(factor: Part | float) -> Any:
        if not isinstance(factor, Part):
            return factor
        kernel, view = factor.build({"style": arguments.style} | settings), _view_for(factor, X[0])
        if isinstance(X[0], str) and kernel._takes() == "vectors":
            raise ValueError(
                f"{factor.text} takes vectors, but these are texts: leave --kernel out"
            )
        if view is None:
            return kernel
        is_forest = isinstance(X[0].get(view), list)
        return (ForestKernel(kernel, mode=arguments.forest) if is_forest else kernel).on(view)

    products = [reduce(operator.mul, map(build, term)) for term in terms_of(expression, outer)]
    if not all(isinstance(product, CombinableKernel) for product in products):
        raise ValueError("--kernel: each term of the sum must name a kernel")
    return _sum(products)


def _for_sequences(sequences: list[str], given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Gapped k-mers know only DNA, and need longer windows than the mismatch kernel."""
    if not is_dna(sequences):
        return "mismatch", given
    sample = [sequence.upper() for sequence in sequences[:: 1 + len(sequences) // 100]]
    if (letters := "".join(sample)).count("U") > letters.count("T"):
        return "mismatch", {"alphabet": "ACGU"} | given
    fits = median(map(len, sample)) >= given.get("length", KERNELS["gkm"].length)
    return "gkm" if fits else "mismatch", given


def _for_texts(texts: list[str], given: dict[str, Any]) -> dict[str, Any]:
    """Words and their pairs; or runs of characters, for texts without spaces such as Chinese."""
    sample = texts[:: 1 + len(texts) // 1000]
    has_words = 2 * sum(len(text.split(maxsplit=1)) > 1 for text in sample) >= len(sample)
    tokens = given.get("tokens", "words" if has_words else "characters")
    length = given.get("length", max(given.get("min_length", 1), 2 if tokens == "words" else 5))
    return {"tokens": tokens, "length": length, "min_length": 1} | given


def _view_for(part: Part, example: Any) -> str | None:
    """The view that is named, or the only one that suits the kernel; None if there are no views."""
    if not isinstance(example, Mapping):
        if part.view is not None:
            raise ValueError(f"--kernel names the view {part.view}, but the examples have no views")
        return None
    if part.view is not None:
        return part.view
    suitable = [name for name, value in example.items() if _suits(part.build(None), name, value)]
    if len(suitable) != 1:
        raise ValueError(
            f"choose a view with --kernel {part.text}:VIEW; "
            f"the examples have {', '.join(map(str, example))}"
        )
    return str(suitable[0])


def _suits(kernel: CombinableKernel, view: str, value: object) -> bool:
    is_tree = isinstance(value, Tree) or (isinstance(value, list) and view == "trees")
    if kernel._takes() == "trees":
        return is_tree
    return not is_tree and isinstance(value, str) != (kernel._takes() == "vectors")
