"""The flags that choose a kernel. `--kernel` takes a sum of products, such as `ptk:lct+0.5*rbf`."""

import inspect
import operator
import re
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

from scipy import sparse

from treekernels._core import Tree
from treekernels.batches import Batch
from treekernels.cli.parameter_flags import Flags, add_flags, given_flags, refuse_unused
from treekernels.kernels import string, tree, vector
from treekernels.kernels.combinations import CombinableKernel
from treekernels.kernels.pooling import ForestKernel
from treekernels.kernels.similarity import WordSimilarity

_KERNELS: dict[str, type[CombinableKernel]] = {
    **tree.tree_kernels(),
    "subsequence": string.SubsequenceKernel,
    "spectrum": string.SpectrumKernel,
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
    "length": {"type": int, "help": "subsequence, spectrum: the longest match (default: 5, 3)"},
    "min_length": {"type": int, "help": "subsequence, spectrum: the shortest match"},
    "degree": {"type": int, "help": "poly (default: 2)"},
    "gamma": {"type": float, "help": "poly, rbf (default: 1)"},
    "coef0": {"type": float, "help": "poly (default: 1)"},
    "similarity": {"metavar": "FILE", "help": "sptk, semantic, lexical: a file of word vectors"},
    "normalize": {"action": BooleanOptionalAction, "help": "each part (default: all but vectors)"},
}


class _Part(NamedTuple):
    kind: type[CombinableKernel]
    name: str
    view: str | None


def add_kernel_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("kernel")
    group.add_argument(
        "--kernel",
        metavar="EXPRESSION",
        help=f"{', '.join(_KERNELS)}; NAME:VIEW for one view of the examples; or a sum of "
        "products, such as 'ptk+0.5*linear' (default: ptk, or linear for plain vectors)",
    )
    add_flags(group, _FLAGS)
    group.add_argument("--word-pattern", metavar="REGEX", help="which labels are words")
    group.add_argument(
        "--forest",
        choices=["positional", "all"],
        default="positional",
        help="which of an example's several trees or vectors to compare (default: positional)",
    )


def has_kernel_flags(arguments: Namespace) -> bool:
    return bool(arguments.kernel or given_flags(arguments, _FLAGS))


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


def blank_kernel(arguments: Namespace) -> CombinableKernel:
    """The chosen kinds on the chosen views, to say what to read before there are examples."""
    parts = _parts(arguments.kernel or "ptk")
    if not parts:
        raise ValueError("--kernel must name a kernel")
    kernels = [part.kind(**dict.fromkeys(_parameters(part))) for part in parts]
    placed = [k.on(part.view) if part.view else k for k, part in zip(kernels, parts, strict=True)]
    return reduce(operator.add, placed)


def _parameters(part: _Part) -> list[str]:
    return list(inspect.signature(part.kind).parameters)


def build_kernel(arguments: Namespace, X: Batch) -> CombinableKernel:
    expression = arguments.kernel or ("linear" if sparse.issparse(X) else "ptk")
    settings = given_flags(arguments, _FLAGS)
    accepted = {name for part in _parts(expression) for name in _parameters(part)}
    refuse_unused(settings, accepted, expression)
    if "similarity" in accepted:
        if "similarity" not in settings:
            raise ValueError(f"{expression} needs word vectors: --similarity FILE")
        path = settings["similarity"]
        settings["similarity"] = WordSimilarity.from_vectors(path, arguments.word_pattern)

    def build(factor: _Part | float) -> Any:
        if not isinstance(factor, _Part):
            return factor
        own = {name: settings[name] for name in _parameters(factor) if name in settings}
        return _placed(factor, factor.kind(**own), X, arguments.forest)

    products = [reduce(operator.mul, map(build, term)) for term in _terms(expression)]
    if not all(isinstance(product, CombinableKernel) for product in products):
        raise ValueError("--kernel: each term of the sum must name a kernel")
    return reduce(operator.add, products)  # type: ignore[no-any-return]


def _placed(part: _Part, kernel: CombinableKernel, X: Batch, forest: str) -> Any:
    """The kernel on its view of the examples: the one named, or the only one that suits it."""
    example = X[0]
    if not isinstance(example, Mapping):
        if part.view is not None:
            raise ValueError(f"--kernel names the view {part.view}, but the examples have no views")
        return kernel
    view = part.view
    if view is None:
        suitable = [name for name, value in example.items() if _suits(kernel, name, value)]
        if len(suitable) != 1:
            raise ValueError(
                f"choose a view with --kernel {part.name}:VIEW; "
                f"the examples have {', '.join(map(str, example))}"
            )
        view = suitable[0]
    is_forest = isinstance(example.get(view), list)
    return (ForestKernel(kernel, mode=forest) if is_forest else kernel).on(view)


def _suits(kernel: CombinableKernel, view: str, value: object) -> bool:
    is_tree = isinstance(value, Tree) or (isinstance(value, list) and view == "trees")
    if isinstance(kernel, tree.TreeKernel):
        return is_tree
    return not is_tree and isinstance(value, str) != isinstance(kernel, vector.VectorKernel)
