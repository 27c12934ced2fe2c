"""The flags that choose a kernel, and the kernel that suits the examples where they choose none."""

import operator
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from functools import reduce
from statistics import median
from typing import Any

from treekernels._core import Tree
from treekernels.cli.kernel_expressions import ENCODERS, KERNELS, Part, parts_of, terms_of
from treekernels.cli.parameter_flags import (
    add_flags,
    build,
    flags_of,
    given_flags,
    options_of,
    refuse_unused,
)
from treekernels.encoders.base import Encoder
from treekernels.formats.fasta import are_sequences
from treekernels.formats.records import Examples
from treekernels.kernels.alphabets import is_dna
from treekernels.kernels.combinations import CombinableKernel
from treekernels.kernels.pair import PairKernel
from treekernels.kernels.pooling import ForestKernel
from treekernels.kernels.similarity import WordSimilarity
from treekernels.sparse_rows import is_sparse

_FLAGS = flags_of(KERNELS | ENCODERS)


def add_kernel_arguments(parser: ArgumentParser) -> None:
    about = "In brackets are the kernels and encoders that a flag applies to, with their defaults."
    add = (group := parser.add_argument_group("kernel", about)).add_argument
    add(
        "--kernel",
        metavar="EXPRESSION",
        help=f"{', '.join(KERNELS)}; an encoder, alone or as in 'sst(parse)': "
        f"{', '.join(ENCODERS)}; NAME:VIEW for one view of the examples; or a sum of products, "
        "such as 'ptk+0.5*linear' (default: ptk for trees, linear for vectors, gkm or mismatch for "
        "DNA and proteins, and for texts text or pair in train, and spectrum elsewhere)",
    )
    add_flags(group, _FLAGS)
    add("--gaussian", type=float, metavar="GAMMA", help="the RBF kernel on that kernel's distance")
    add("--word-pattern", metavar="REGEX", help="with --similarity, which labels are words")
    about = "which of an example's several trees or vectors to compare (default: positional)"
    add("--forest", choices=["positional", "all"], default="positional", help=about)


class KernelFlags:
    """What a command's flags say about its kernel."""

    def __init__(self, arguments: Namespace, for_texts: str = "spectrum") -> None:
        """`for_texts` is the kernel that texts get where the flags choose none."""
        self.arguments, self.given = arguments, given_flags(arguments, _FLAGS)
        has_spectrum_flag = self.given.keys() & options_of(KERNELS["spectrum"]).keys()
        self.for_texts = "spectrum" if has_spectrum_flag else for_texts
        # A flag that has an encoder's name, such as `--parse`, puts it in front of every part,
        # unless a kernel takes the flag itself.
        named = [part.kinds[0] for part in parts_of(arguments.kernel or self.for_texts)]
        taken = {flag for kind in named for flag in options_of(kind)}
        fronts = [name for name in self.given if name in ENCODERS and name not in taken]
        if len(fronts) > 1:
            raise ValueError(f"give --{fronts[0]} or --{fronts[1]}, not both")
        self.front = fronts[0] if fronts else None
        self.expression: str | None = arguments.kernel or self.front
        if self.front and not arguments.kernel and self.given.keys() & taken & ENCODERS.keys():
            self.expression = f"{self.for_texts} + {self.front}"
        self.parts = parts_of(self.expression, self.front) if self.expression else []
        # Several input columns get a kernel each, unless the expression shares them out.
        columns = arguments.input_column or []
        are_shared_out = any(part.view or part.kinds[0] is PairKernel for part in self.parts)
        self.columns = columns if columns[1:] and not are_shared_out else []

    def allow_pairs(self) -> bool:
        """Whether two columns of texts would get `PairKernel`: nothing says otherwise."""
        return not self.arguments.kernel and self.given.keys() <= options_of(PairKernel).keys()

    def front_encoder(self) -> Encoder | None:
        return build(ENCODERS[self.front], self._settings(self.given)) if self.front else None

    def outline(self) -> CombinableKernel | None:
        """Enough of the kernel to say what to read. None leaves that to the file."""
        kernels = []
        takes_texts = self.given.keys() & {"tokens", "embedding"}
        for part in self.parts or (parts_of(self.for_texts) if takes_texts else []):
            kernel = part.build(self._settings(self.given))
            views = [part.view] if part.view else self.columns
            kernels += [kernel.on(view) for view in views] or [kernel]
        return _sum(kernels) if kernels else None

    def kernel_for(self, data: Examples) -> CombinableKernel:
        X, gamma = data.X, self.arguments.gaussian
        if self.columns and (not isinstance(X[0], Mapping) or set(X[0]) != set(self.columns)):
            raise ValueError("--input-column applies to tables only")
        views = [self._kernel([x[column] for x in X]).on(column) for column in self.columns]
        whole = _sum(views) if views else self._kernel(X, is_fasta=data.names is not None)
        return whole if gamma is None else whole.gaussian(gamma)

    def _settings(self, flags: dict[str, Any]) -> dict[str, Any]:
        return {"style": self.arguments.style} | flags

    def _kernel(self, X: Any, is_fasta: bool = False) -> CombinableKernel:
        expression, flags = self.expression, dict(self.given)
        if expression is None:
            expression, flags = _default_for(X, is_fasta, flags, self.for_texts)
        accepted = {flag for part in parts_of(expression, self.front) for flag in part.flags()}
        refuse_unused(flags, accepted, expression)
        if "peak" in flags and "half_life" not in flags:
            raise ValueError("--peak applies only with --half-life")
        if "embedding_weight" in flags and "embedding" not in flags:
            raise ValueError("--embedding-weight applies only with --embedding")
        if "alphabet" in accepted and isinstance(X[0], str):
            flags.setdefault("alphabet", "dna" if is_dna(X) else "protein")
        if path := flags.get("similarity"):
            flags["similarity"] = WordSimilarity.from_vectors(path, self.arguments.word_pattern)
        terms = terms_of(expression, self.front)
        built = ([self._factor(factor, flags, X[0]) for factor in term] for term in terms)
        return _sum([reduce(operator.mul, factors) for factors in built])

    def _factor(self, factor: Part | float, flags: dict[str, Any], example: object) -> Any:
        if isinstance(factor, float):
            return factor
        kernel, view, name = factor.build(self._settings(flags)), factor.view, factor.text
        if not isinstance(example, Mapping):
            if view is not None:
                raise ValueError(f"--kernel names the view {view}, but the examples have no views")
            if isinstance(example, str) and kernel._takes() == "vectors":
                raise ValueError(f"{name} takes vectors, but these are texts: leave --kernel out")
            return kernel
        views = [view] if view else [key for key in example if _suits(kernel, key, example[key])]
        if len(views) != 1:
            known = ", ".join(map(str, example))
            raise ValueError(f"choose a view with --kernel {name}:VIEW; the examples have {known}")
        if isinstance(example.get(views[0]), list):
            kernel = ForestKernel(kernel, mode=self.arguments.forest)
        return kernel.on(views[0])


def _sum(kernels: list[CombinableKernel]) -> CombinableKernel:
    return reduce(CombinableKernel.__add__, kernels)


def _suits(kernel: CombinableKernel, view: str, value: object) -> bool:
    is_tree = isinstance(value, Tree) or (isinstance(value, list) and view == "trees")
    if kernel._takes() == "trees":
        return is_tree
    return not is_tree and isinstance(value, str) != (kernel._takes() == "vectors")


def _default_for(
    X: Any, is_fasta: bool, given: dict[str, Any], for_texts: str
) -> tuple[str, dict[str, Any]]:
    """A kernel's name, and its flags."""
    if not isinstance(X[0], str):
        return "linear" if is_sparse(X) else "ptk", given
    sample = X[:: 1 + len(X) // 1000]
    if given.keys() & {"tokens", "embedding"} or not (is_fasta or are_sequences(X)):
        if for_texts != "spectrum":
            return for_texts, given
        # Words and their pairs; or runs of characters, for texts without spaces such as Chinese.
        has_words = 2 * sum(len(text.split(maxsplit=1)) > 1 for text in sample) >= len(sample)
        tokens = given.get("tokens", "words" if has_words else "characters")
        length = max(given.get("min_length", 1), 2 if tokens == "words" else 5)
        return "spectrum", {"tokens": tokens, "length": length, "min_length": 1} | given
    # The defaults of gapped k-mers suit DNA, and need longer windows than the mismatch kernel.
    if not is_dna(X):
        return "mismatch", given
    if (letters := "".join(sample).upper()).count("U") > letters.count("T"):
        return "mismatch", {"alphabet": "ACGU"} | given
    fits = median(map(len, sample)) >= given.get("length", KERNELS["gkm"].length)
    return "gkm" if fits else "mismatch", given
