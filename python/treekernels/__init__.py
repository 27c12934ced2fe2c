"""Fast, exact kernel learning on trees, strings and sequences.

The names in `__init__.pyi` and `treekernels.dask` are the public interface. Each is imported when
it is first used. Other submodules are internal.
"""

from importlib import import_module

import lazy_loader

_public_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("treekernels")
    return globals().setdefault(name, _public_name(name))
