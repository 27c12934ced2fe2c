"""What `--kernel` takes: a sum of products, such as `ptk(parse):question + 0.5 * ngrams:answer`."""

import re
from typing import Any, NamedTuple

from treekernels.catalogue import encoder_classes, kernel_classes
from treekernels.cli.parameter_flags import build, options_of
from treekernels.kernels.combinations import CombinableKernel
from treekernels.kernels.recipe import RecipeKernel

KERNELS = {kind._name: kind for kind in kernel_classes() if getattr(kind, "_name", None)}
ENCODERS = {kind.name: kind for kind in encoder_classes() if kind.name}
# For an encoder that is named without a kernel, by what it gives.
_DEFAULTS = {"vectors": "linear", "texts": "spectrum", "sequences": "mismatch"}


class Part(NamedTuple):
    """A kernel with the encoders that it is of, the one nearest to the raw input last."""

    kinds: tuple[Any, ...]
    text: str
    view: str | None

    def flags(self) -> list[str]:
        return [flag for kind in self.kinds for flag in options_of(kind)]

    def build(self, settings: dict[str, Any]) -> CombinableKernel:
        kernel: CombinableKernel = build(self.kinds[0], settings)
        for kind in self.kinds[1:]:
            kernel = kernel.of(build(kind, settings))
        return kernel


def terms_of(expression: str, front: str | None = None) -> list[list[Part | float]]:
    """Each part is also of the encoder `front`, unless the expression names that itself."""
    named = re.findall(r"(?:^|[+*(])\s*(\w+)", expression)
    outer = [front] if front and front not in named else []
    texts = (term.split("*") for term in re.split(r"(?<!\de)\+", expression))
    terms = [[_factor(text.strip(), outer) for text in term] for term in texts]
    if not all(any(isinstance(factor, Part) for factor in term) for term in terms):
        raise ValueError("--kernel: each term of the sum must name a kernel")
    return terms


def parts_of(expression: str, front: str | None = None) -> list[Part]:
    return [part for term in terms_of(expression, front) for part in term if isinstance(part, Part)]


def _factor(text: str, outer: list[str]) -> Part | float:
    try:
        return float(text)
    except ValueError:
        call, _, view = text.partition(":")
    names = [name.strip() for name in call.rstrip(") ").split("(")]
    if names[0] in ENCODERS:
        names.insert(0, _DEFAULTS.get(ENCODERS[names[0]].gives, "ptk"))
    for name, known in zip(names, [KERNELS] + [ENCODERS] * len(names), strict=False):
        if name not in known:
            raise ValueError(f"--kernel: {name!r} is none of {', '.join(known | ENCODERS)}")
    if call.count("(") != call.count(")"):
        raise ValueError(f"--kernel: {call!r} has a bracket too few; write it as in ptk(parse)")
    if issubclass(KERNELS[names[0]], RecipeKernel):  # It has its own encoders.
        outer = []
    return Part((KERNELS[names[0]], *map(ENCODERS.get, names[1:] + outer)), call, view or None)
