"""Encoders turn raw input into what a kernel reads. `kernel.of(encoder)` attaches one.

Each file of this folder holds one, and is found by itself. `__init__.pyi` names the public ones.
"""

from treekernels.catalogue import encoder_classes


def __getattr__(name: str) -> type | list[str]:
    if name == "__all__":
        return __dir__()
    found = (kind for kind in encoder_classes(name) if kind.__name__ == name and kind.name)
    if not name[0].isupper() or (kind := next(found, None)) is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return kind


def __dir__() -> list[str]:
    return sorted(kind.__name__ for kind in encoder_classes() if kind.name)
