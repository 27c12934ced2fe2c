"""Plain objects of parameters, which work in scikit-learn's searches without importing it."""

import copy
import sys
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, Literal, Self, TypeAlias, TypeVar, cast, dataclass_transform

Value = TypeVar("Value")

# What a kernel or an encoder takes, or an encoder gives. Sequences are DNA or proteins.
Content: TypeAlias = Literal[
    "trees", "sentences", "texts", "pairs", "programs", "sequences", "vectors"
]

REQUIRED: Any = MISSING


@dataclass_transform(eq_default=False)
def parameters(cls: type[Value]) -> type[Value]:
    """Makes the annotated attributes a class's arguments, which `__init__` only stores."""
    return dataclass(eq=False, repr=False)(cls)


def option(default: Value, help: str, *, flag: str | None = None) -> Value:
    """A parameter with a flag on the command line, by default of the parameter's own name."""
    return field(default=default, metadata={"help": help, "flag": flag})


@parameters
class Parameterized:
    """Its parameters are checked when it is used."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters by name. With `deep`, those of its parts too, as in `k1__lam`."""
        found = {name: getattr(self, name) for name in sorted(one.name for one in fields(self))}
        for name, value in list(found.items()):
            if deep and isinstance(value, Parameterized):
                found |= {f"{name}__{key}": inner for key, inner in value.get_params().items()}
        return found

    def set_params(self, **parameters: Any) -> Self:
        """Changes the parameters that `get_params` names, and returns this object."""
        for path in sorted(parameters, key=len):  # A part is replaced before it is changed.
            self._set(path, parameters[path])
        return self

    def _set(self, path: str, value: object) -> None:
        name, _, rest = path.partition("__")
        if name not in (known := [parameter.name for parameter in fields(self)]):
            raise ValueError(f"Invalid parameter {name!r} for {self!r}, which has {known}")
        if rest:
            getattr(self, name).set_params(**{rest: value})
        else:
            setattr(self, name, value)

    def __sklearn_clone__(self) -> Self:
        """An unfitted copy, which later changes to this object leave alone."""
        given = self.get_params(deep=False)
        return type(self)(**{name: self._cloned(name, value) for name, value in given.items()})

    def _cloned(self, name: str, value: object) -> object:
        is_ours = isinstance(value, Parameterized)
        return cast(Parameterized, value).__sklearn_clone__() if is_ours else copy.deepcopy(value)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return self.get_params(deep=False) == other.get_params(deep=False)

    def __hash__(self) -> int:
        # Parameters can change, and a hash must not.
        return hash(type(self))

    def __repr__(self) -> str:
        sklearn = sys.modules.get("sklearn")
        shows_all = sklearn is not None and not sklearn.get_config()["print_changed_only"]
        defaults = {parameter.name: repr(parameter.default) for parameter in fields(self)}
        shown = (
            f"{name}={value!r}"
            for name, value in self.get_params(deep=False).items()
            if shows_all or repr(value) != defaults[name]
        )
        return f"{type(self).__name__}({', '.join(shown)})"
