"""The flags that choose a kernel."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

from treekernels.kernels.base import Kernel
from treekernels.kernels.tree import PartialTreeKernel, SubsetTreeKernel, SubtreeKernel

_KERNELS: dict[str, type[Kernel]] = {
    "st": SubtreeKernel,
    "sst": SubsetTreeKernel,
    "ptk": PartialTreeKernel,
}

# By the kernel parameter that each sets. A flag that is left out keeps the kernel's default.
_FLAGS: dict[str, dict[str, Any]] = {
    "lam": {"type": float, "help": "the decay lambda (default: 0.4)"},
    "mu": {"type": float, "help": "ptk: the decay mu (default: 0.4)"},
    "leaf_weight": {"type": float, "help": "ptk: the factor on matching leaves (default: 1)"},
    "max_length": {"type": int, "help": "ptk: the most children that a fragment's node keeps"},
    "leaves": {"action": "store_true", "help": "sst: also count equal leaves"},
    "normalize": {"action": BooleanOptionalAction, "help": "scale self-similarity to 1 (default)"},
}


def _flag(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


def add_kernel_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("kernel")
    group.add_argument("--kernel", choices=_KERNELS, default="ptk", help="default: ptk")
    for parameter, settings in _FLAGS.items():
        group.add_argument(_flag(parameter), default=None, **settings)


def build_kernel(arguments: Namespace) -> Kernel:
    kernel = _KERNELS[arguments.kernel]()
    for parameter in _FLAGS:
        if (value := getattr(arguments, parameter)) is not None:
            if parameter not in kernel.get_params():
                raise ValueError(f"{_flag(parameter)} does not apply to {arguments.kernel}")
            kernel.set_params(**{parameter: value})
    return kernel
