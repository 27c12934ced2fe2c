"""Finding the package's kernels and encoders, for model files and the command line.

Modules are imported as the search reaches them, so one that ends early imports few.
"""

from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

_KERNEL_MODULES = ("combinations", "tree", "string", "vector", "pooling", "windows", "text", "pair")


def kernel_classes() -> Iterator[Any]:
    return _subclasses("kernels", _KERNEL_MODULES, "Kernel")


def encoder_classes(wanted: str = "") -> Iterator[Any]:
    """The file that is named like the `wanted` class comes first."""
    from pkgutil import iter_modules

    modules = [module.name for module in iter_modules([str(Path(__file__).with_name("encoders"))])]
    modules.sort(key=lambda module: module.replace("_", "") != wanted.lower())
    taken: dict[str, str] = {}
    for kind in _subclasses("encoders", modules, "Encoder"):
        for name in filter(None, (kind.__name__, kind.name)):
            if taken.setdefault(name, kind.__module__) != kind.__module__:
                raise TypeError(
                    f"{taken[name]} and {kind.__module__} both have an encoder {name!r}"
                )
        yield kind


def _subclasses(package: str, modules: Iterable[str], base_name: str) -> Iterator[Any]:
    base = getattr(import_module(f"treekernels.{package}.base"), base_name)
    for module in (import_module(f"treekernels.{package}.{name}") for name in modules):
        for kind in list(vars(module).values()):
            if isinstance(kind, type) and issubclass(kind, base) and kind is not base:
                yield from [kind] if kind.__module__ == module.__name__ else []
