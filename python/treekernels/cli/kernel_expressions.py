"""What `--kernel` takes: a sum of products, such as `ptk(parse):question + 0.5 * ngrams:answer`."""

import re
from dataclasses import MISSING
from typing import Any, NamedTuple

from treekernels.catalogue import encoder_classes, kernel_classes
from treekernels.cli.parameter_flags import options_of
from treekernels.kernels.combinations import CombinableKernel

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

    def build(self, settings: dict[str, Any] | None) -> CombinableKernel:
        """From the flags' values. Without any, it only tells what it takes."""
        kernel, *encoders = (build_one(kind, settings) for kind in self.kinds)
        for encoder in encoders:
            kernel = kernel.of(encoder)
        return kernel  # type: ignore[no-any-return]


def build_one(kind: Any, settings: dict[str, Any] | None) -> Any:
    options, given = options_of(kind), settings or {}
    required = [flag for flag, option in options.items() if option.default is MISSING]
    if settings is not None and (missing := [flag for flag in required if flag not in settings]):
        about = options[missing[0]].metadata["help"]
        raise ValueError(f"{kind.__name__} needs --{missing[0].replace('_', '-')}: {about}")
    wanted = [flag for flag in options if flag in given or flag in required]
    return kind(**{options[flag].name: given.get(flag) for flag in wanted})


def terms_of(expression: str, outer: tuple[Any, ...] = ()) -> list[list[Part | float]]:
    """Each part is also of the `outer` encoders, unless the expression names them itself."""
    named = re.findall(r"(?:^|[+*(])\s*(\w+)", expression)
    outer = tuple(kind for kind in outer if kind.name not in named)
    terms = re.split(r"(?<!\de)\+", expression)
    return [[_factor(text.strip(), outer) for text in term.split("*")] for term in terms]


def parts_of(expression: str, outer: tuple[Any, ...] = ()) -> list[Part]:
    factors = (factor for term in terms_of(expression, outer) for factor in term)
    return [factor for factor in factors if isinstance(factor, Part)]


def _factor(text: str, outer: tuple[Any, ...]) -> Part | float:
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
    return Part((KERNELS[names[0]], *map(ENCODERS.get, names[1:]), *outer), call, view or None)
