"""The flags that choose a kernel. `--kernel` takes a sum of products, such as `ptk:lct+0.5*rbf`."""

import inspect
import operator
import re
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterable, Mapping
from functools import reduce
from statistics import median
from typing import Any, NamedTuple

from scipy import sparse

from treekernels._core import Tree
from treekernels.batches import Batch
from treekernels.cli.parameter_flags import Flags, add_flags, given_flags, refuse_unused
from treekernels.formats.fasta import are_sequences
from treekernels.formats.records import Column
from treekernels.kernels import string, tree, vector, windows
from treekernels.kernels.alphabets import is_dna
from treekernels.kernels.combinations import CombinableKernel
from treekernels.kernels.fragments import FragmentKernel
from treekernels.kernels.pooling import ForestKernel
from treekernels.kernels.similarity import WordSimilarity
from treekernels.learners.approximation.vectorizer import FragmentVectorizer

_KERNELS: dict[str, Any] = {
    **tree.tree_kernels(),
    "fragments": FragmentVectorizer,  # It is fitted on the examples, and then gives a kernel.
    "subsequence": string.SubsequenceKernel,
    "spectrum": string.SpectrumKernel,
    "gkm": windows.GappedKmerKernel,
    "mismatch": windows.MismatchKernel,
    "lexical": string.LexicalKernel,
    "linear": vector.LinearKernel,
    "poly": vector.PolynomialKernel,
    "rbf": vector.RBFKernel,
}

# Each applies to every part that has its parameter.
_FLAGS: Flags = {
    "lam": {"type": float, "help": "the decay lambda (default: 0.4; subsequence: 0.5)"},
    "mu": {"type": float, "help": "ptk, sptk: the decay mu (default: 0.4)"},
    "leaf_weight": {"type": float, "help": "ptk, sptk: the factor on matching leaves (default: 1)"},
    "max_length": {"type": int, "help": "ptk: the most children that a fragment's node keeps"},
    "leaves": {"action": "store_true", "help": "sst: also count equal leaves"},
    "null_label": {"help": "shallow: the leaf of an empty slot (default: null)"},
    "length": {
        "type": int,
        "help": "subsequence, spectrum, gkm, mismatch: the longest match (default: 5, 3, 11, 5)",
    },
    "informative": {
        "type": int,
        "help": "gkm: the bases of a window that are no gaps (default: 7)",
    },
    "max_mismatches": {"type": int, "help": "gkm: between windows that count (default: 3)"},
    "weights": {"choices": windows.WEIGHTS, "help": "gkm (default: gapped)"},
    "half_life": {"type": float, "help": "gkm: windows so far from the middle weigh half"},
    "peak": {"type": int, "help": "gkm: with --half-life, the middle's weight (default: 50)"},
    "both_strands": {"action": BooleanOptionalAction, "help": "gkm (default: both)"},
    "mismatches": {"type": int, "help": "mismatch (default: 1)"},
    "alphabet": {"help": "mismatch: protein, dna or the symbols (default: by the sequences)"},
    "min_length": {"type": int, "help": "subsequence, spectrum: the shortest match"},
    "tokens": {"choices": string.TOKENS, "help": "subsequence, spectrum: the symbols of a text"},
    "depth": {"type": int, "help": "fragments: the most levels of a fragment (default: 3)"},
    "binary": {"action": BooleanOptionalAction, "help": "fragments: count each once (the default)"},
    "idf": {"type": float, "help": "fragments: the exponent on their rarity (default: 0.5)"},
    "min_count": {"type": int, "help": "fragments: the fewest trees that hold one (default: 1)"},
    "degree": {"type": int, "help": "poly (default: 2)"},
    "gamma": {"type": float, "help": "poly, rbf (default: 1)"},
    "coef0": {"type": float, "help": "poly (default: 1)"},
    "similarity": {"metavar": "FILE", "help": "sptk, semantic, lexical: a file of word vectors"},
    "normalize": {"action": BooleanOptionalAction, "help": "each part (default: all but vectors)"},
}


class _Part(NamedTuple):
    kind: Any
    name: str
    view: str | None


def add_kernel_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("kernel")
    group.add_argument(
        "--kernel",
        metavar="EXPRESSION",
        help=f"{', '.join(_KERNELS)}; NAME:VIEW for one view of the examples; or a sum of "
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


def _terms(expression: str) -> list[list[_Part | float]]:
    terms = re.split(r"(?<!\de)\+", expression)
    return [[_factor(text.strip()) for text in term.split("*")] for term in terms]


def _factor(text: str) -> _Part | float:
    name, _, view = text.partition(":")
    if name in _KERNELS:
        return _Part(_KERNELS[name], name, view or None)
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"--kernel: {name!r} is none of {', '.join(_KERNELS)}") from None


def _parts(expression: str) -> list[_Part]:
    return [factor for term in _terms(expression) for factor in term if isinstance(factor, _Part)]


def blank_kernel(arguments: Namespace) -> CombinableKernel | None:
    """The chosen kinds on the chosen views, to say what to read. None leaves it to the file."""
    if not arguments.kernel and not arguments.tokens:
        return None
    parts = _parts(arguments.kernel or "spectrum")
    if not parts:
        raise ValueError("--kernel must name a kernel")
    if columns := _several_columns(arguments):
        return _sum(_blank(part).on(column) for part in parts for column in columns)
    return _sum(_blank(part).on(part.view) if part.view else _blank(part) for part in parts)


def _sum(kernels: Iterable[CombinableKernel]) -> CombinableKernel:
    return reduce(CombinableKernel.__add__, kernels)


def _several_columns(arguments: Namespace) -> list[Column]:
    """The input columns, if there are several and `--kernel` does not share them out."""
    columns: list[Column] = arguments.input_column or []
    names_views = arguments.kernel and any(part.view for part in _parts(arguments.kernel))
    return columns if len(columns) > 1 and not names_views else []


def _blank(part: _Part) -> Any:
    if part.kind is FragmentVectorizer:
        return tree.SubtreeKernel()  # It reads the same.
    return part.kind(**dict.fromkeys(_parameters(part)))


def _parameters(part: _Part) -> list[str]:
    return list(inspect.signature(part.kind).parameters)


def build_kernel(arguments: Namespace, X: Batch, is_fasta: bool = False) -> CombinableKernel:
    if columns := _several_columns(arguments):
        if not isinstance(X[0], Mapping) or set(X[0]) != set(columns):
            raise ValueError("--input-column applies to tables only")
        whole = _sum(_kernel_for(arguments, [x[view] for x in X]).on(view) for view in columns)
    else:
        whole = _kernel_for(arguments, X, is_fasta)
    return whole if arguments.gaussian is None else whole.gaussian(arguments.gaussian)


def _kernel_for(arguments: Namespace, X: Batch, is_fasta: bool = False) -> CombinableKernel:
    expression, settings = arguments.kernel, given_kernel_flags(arguments)
    are_strings = expression is None and not arguments.tokens and isinstance(X[0], str)
    if are_strings and (is_fasta or are_sequences(X)):
        expression, settings = _for_sequences(X, settings)
    if expression is None and isinstance(X[0], str):
        expression, settings = "spectrum", _for_texts(X, settings)
    expression = expression or ("linear" if sparse.issparse(X) else "ptk")
    accepted = {name for part in _parts(expression) for name in _parameters(part)}
    refuse_unused(settings, accepted, expression)
    if "peak" in settings and "half_life" not in settings:
        raise ValueError("--peak applies only with --half-life")
    if "alphabet" in accepted and isinstance(X[0], str) and is_dna(X):
        settings.setdefault("alphabet", "dna")
    if "similarity" in accepted:
        if "similarity" not in settings:
            raise ValueError(f"{expression} needs word vectors: --similarity FILE")
        path = settings["similarity"]
        settings["similarity"] = WordSimilarity.from_vectors(path, arguments.word_pattern)

    def build(factor: _Part | float) -> Any:
        if not isinstance(factor, _Part):
            return factor
        parameters = {name: settings[name] for name in _parameters(factor) if name in settings}
        view = _view_for(factor, X[0])
        if isinstance(X[0], str) and issubclass(factor.kind, vector.VectorKernel):
            raise ValueError(
                f"{factor.name} takes vectors, but these are texts: leave --kernel out"
            )
        if factor.kind is FragmentVectorizer:
            kernel = _fragment_kernel(
                FragmentVectorizer(**parameters, n_jobs=arguments.jobs), X, view
            )
        else:
            kernel = factor.kind(**parameters)
        if view is None:
            return kernel
        is_forest = isinstance(X[0].get(view), list)
        return (ForestKernel(kernel, mode=arguments.forest) if is_forest else kernel).on(view)

    products = [reduce(operator.mul, map(build, term)) for term in _terms(expression)]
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
    fits = median(map(len, sample)) >= given.get("length", windows.GappedKmerKernel().length)
    return "gkm" if fits else "mismatch", given


def _for_texts(texts: list[str], given: dict[str, Any]) -> dict[str, Any]:
    """Words and their pairs; or runs of characters, for texts without spaces such as Chinese."""
    sample = texts[:: 1 + len(texts) // 1000]
    has_words = 2 * sum(len(text.split(maxsplit=1)) > 1 for text in sample) >= len(sample)
    tokens = given.get("tokens", "words" if has_words else "characters")
    length = given.get("length", max(given.get("min_length", 1), 2 if tokens == "words" else 5))
    return {"tokens": tokens, "length": length, "min_length": 1} | given


def _fragment_kernel(vectorizer: FragmentVectorizer, X: Batch, view: str | None) -> FragmentKernel:
    cells = X if view is None else (example.get(view) for example in X)
    members = (tree for cell in cells for tree in (cell if isinstance(cell, list) else [cell]))
    vocabulary = vectorizer.fit(tree for tree in members if tree is not None).fragments_
    return FragmentKernel(vector.LinearKernel(), vocabulary=vocabulary)


def _view_for(part: _Part, example: Any) -> str | None:
    """The view that is named, or the only one that suits the kernel; None if there are no views."""
    if not isinstance(example, Mapping):
        if part.view is not None:
            raise ValueError(f"--kernel names the view {part.view}, but the examples have no views")
        return None
    if part.view is not None:
        return part.view
    suitable = [name for name, value in example.items() if _suits(_blank(part), name, value)]
    if len(suitable) != 1:
        raise ValueError(
            f"choose a view with --kernel {part.name}:VIEW; "
            f"the examples have {', '.join(map(str, example))}"
        )
    return str(suitable[0])


def _suits(kernel: CombinableKernel, view: str, value: object) -> bool:
    is_tree = isinstance(value, Tree) or (isinstance(value, list) and view == "trees")
    if isinstance(kernel, tree.TreeKernel):
        return is_tree
    return not is_tree and isinstance(value, str) != isinstance(kernel, vector.VectorKernel)
