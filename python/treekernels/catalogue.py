"""Finding the package's kernels and encoders, for model files and the command line.

Modules are imported as the search reaches them, so one that ends early imports few.
"""

from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

_KERNEL_MODULES = ("combinations", "tree", "string", "vector", "pooling", "windows")


def kernel_classes() -> Iterator[Any]:
    return _subclasses("kernels", _KERNEL_MODULES, "Kernel")


def encoder_classes() -> Iterator[Any]:
    from pkgutil import iter_modules

    modules = iter_modules([str(Path(__file__).with_name("encoders"))])
    return _subclasses("encoders", [module.name for module in modules], "Encoder")


def _subclasses(package: str, modules: Iterable[str], base_name: str) -> Iterator[Any]:
    base = getattr(import_module(f"treekernels.{package}.base"), base_name)
    for module in (import_module(f"treekernels.{package}.{name}") for name in modules):
        for kind in list(vars(module).values()):
            if isinstance(kind, type) and issubclass(kind, base) and kind is not base:
                yield from [kind] if kind.__module__ == module.__name__ else []
