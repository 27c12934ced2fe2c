"""Kernels that are defined by an expression of other kernels."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from treekernels import _core, checks
from treekernels.batches import Batch
from treekernels.encoders.base import Encoder, Encoding
from treekernels.kernels.base import Grid, Kernel
from treekernels.kernels.combinations import CombinableKernel
from treekernels.lazy import kept


class RecipeKernel(CombinableKernel):
    """It has parameters of its own, and `_build` makes from them the kernel that does its work.

    A fitted copy keeps that kernel, with the fitted encoders, as `expression_`. So does a model
    file, whose answers therefore stay the same when a recipe changes.
    """

    # The parameters that name outside models, or are None, and the encoders that get them.
    _outside: ClassVar[dict[str, type[Encoder]]] = {}

    _is_additive = True
    _stored = ("expression_",)

    @abstractmethod
    def _build(self) -> Kernel:
        """Checks the parameters, and gives a new, unfitted kernel."""

    def _build_for(self, batch: Batch) -> Kernel:
        """As `_build`, for a recipe that depends on the raw training examples."""
        return self._build()

    @kept
    def _settings(self) -> Kernel:
        return self._build()

    @property
    def _expression(self) -> Kernel:
        return self.expression_ if "expression_" in vars(self) else self._settings

    def _encode(self, batch: Batch, numbers: Sequence[int], encoding: Encoding) -> Batch:
        if encoding.is_fitting:  # Then this kernel is a private copy.
            self.expression_: Kernel = self._build_for(batch)
        return self._expression._encode(batch, numbers, encoding)

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        return self._expression._bind(batch, numbers, run)

    def _keep(self, batch: Batch) -> Batch:
        return self._expression._keep(batch)

    def _parts(self) -> dict[str, Kernel]:
        return {"": self._expression}

    def _part_weights(self) -> tuple[float]:
        return (1,)

    def _encoders(self) -> list[Encoder]:
        return self._expression._encoders()

    def _grid(self, sample: Batch | None, run: _core.Run) -> Grid:
        """The expression's parameters cannot be set, so a subclass offers its own."""
        return {}

    def _weights(self, sample: Batch, run: _core.Run) -> Grid:
        return {}

    @classmethod
    def _outside_parameters(cls) -> dict[str, type[Encoder]]:
        return cls._outside

    def _set(self, path: str, value: object) -> None:
        super()._set(path, value)
        vars(self).pop("expression_", None)

    def _cloned(self, name: str, value: object) -> object:
        """An outside model is large, and no fit changes it."""
        is_shared = name in self._outside and not isinstance(value, Encoder)
        return value if is_shared else super()._cloned(name, value)

    def _check_loaded(self) -> None:
        checks.part(self.expression_, Kernel)
