"""What the operators and methods of a kernel build. All are evaluated in the core, as a whole."""

import copy
import math
from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any

from treekernels import _core, checks
from treekernels.batches import Batch, items, view_in
from treekernels.data_frames import is_frame
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.kinds import Kind


class CombinableKernel(Kernel):
    """A kernel with the operators and methods that build the kernels below."""

    # Makes `np.float64(2) * kernel` come here, instead of building an array.
    __array_ufunc__ = None

    def normalized(self) -> Any:
        """This kernel divided by √(K(a, a) · K(b, b))."""
        return NormalizedKernel(self)

    def gaussian(self, gamma: float = 1.0) -> Any:
        """exp(−gamma · (K(a, a) + K(b, b) − 2·K(a, b))): the RBF kernel on this one's distance."""
        return GaussianKernel(self, gamma=gamma)

    def on(self, view: Hashable | list[Hashable]) -> Any:
        """This kernel on `example[view]`, or on a DataFrame's column. A list gives a vector."""
        return ViewKernel(self, view=view)

    def __add__(self, other: Any) -> Any:
        return SumKernel(self, k2=other) if callable(other) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        if isinstance(other, int) and other == 0:  # Where `sum` starts.
            return self
        return SumKernel(other, k2=self) if callable(other) else NotImplemented

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Real):
            return ScaledKernel(self, weight=other)
        return ProductKernel(self, k2=other) if callable(other) else NotImplemented

    def __rmul__(self, other: Any) -> Any:
        if callable(other):
            return ProductKernel(other, k2=self)
        return self.__mul__(other)

    def __pow__(self, exponent: int) -> Any:
        return PowerKernel(self, exponent=exponent)


class _Binary(CombinableKernel):
    def __init__(self, k1: Any, *, k2: Any) -> None:
        self.k1 = k1
        self.k2 = k2

    def _parts(self) -> list[Kernel]:
        return [as_kernel(self.k1), as_kernel(self.k2)]

    def _takes_vectors(self) -> bool:
        return all(part._takes_vectors() for part in self._parts())

    def _views(self) -> list[Hashable] | None:
        first, second = (part._views() for part in self._parts())
        return None if first is None or second is None else first + second

    def _kinds(self, batch: Batch, numbers: Sequence[int]) -> list[set[Kind]]:
        return [kinds for part in self._parts() for kinds in part._kinds(batch, numbers)]


class SumKernel(_Binary):
    """`k1 + k2`"""

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        return _core.add([part._bind(batch, numbers, run) for part in self._parts()], numbers)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"({self.k1!r} + {self.k2!r})"


class ProductKernel(_Binary):
    """`k1 * k2`"""

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        parts = [part._bind(batch, numbers, run) for part in self._parts()]
        return _core.multiply(parts, 1, numbers)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"({self.k1!r} * {self.k2!r})"


class _Unary(CombinableKernel):
    kernel: Any

    def _takes_vectors(self) -> bool:
        return as_kernel(self.kernel)._takes_vectors()

    def _views(self) -> list[Hashable] | None:
        return as_kernel(self.kernel)._views()

    def _kinds(self, batch: Batch, numbers: Sequence[int]) -> list[set[Kind]]:
        return as_kernel(self.kernel)._kinds(batch, numbers)


class ScaledKernel(_Unary):
    """`weight * kernel`"""

    def __init__(self, kernel: Any, *, weight: Any) -> None:
        self.kernel = kernel
        self.weight = weight

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        weight = checks.non_negative("a kernel's weight", self.weight)
        return _core.scale(as_kernel(self.kernel)._bind(batch, numbers, run), weight)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"({self.weight!r} * {self.kernel!r})"


class PowerKernel(_Unary):
    """`kernel ** exponent`. Only whole exponents keep a kernel positive semi-definite."""

    def __init__(self, kernel: Any, *, exponent: int) -> None:
        self.kernel = kernel
        self.exponent = exponent

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        exponent = checks.count("a kernel's exponent", self.exponent)
        return _core.multiply(
            [as_kernel(self.kernel)._bind(batch, numbers, run)], exponent, numbers
        )

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"({self.kernel!r} ** {self.exponent!r})"


class GaussianKernel(_Unary):
    """`kernel.gaussian(gamma)`"""

    def __init__(self, kernel: Any, *, gamma: float) -> None:
        self.kernel = kernel
        self.gamma = gamma

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        gamma = checks.positive("gamma", self.gamma)
        return _core.gaussian(as_kernel(self.kernel)._bind(batch, numbers, run), gamma, run)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"{self.kernel!r}.gaussian({self.gamma!r})"


class NormalizedKernel(_Unary):
    """`kernel.normalized()`"""

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        if (moved := self._moved_inward()) is not self:
            return moved._bind(batch, numbers, run)
        return _core.normalize(as_kernel(self.kernel)._bind(batch, numbers, run), run)

    def _moved_inward(self) -> Kernel:
        """A basic kernel normalises itself, even where its raw values would overflow."""
        kernel = as_kernel(self.kernel)
        if hasattr(kernel, "normalize"):
            return copy.copy(kernel).set_params(normalize=True)  # type: ignore[no-any-return]
        if isinstance(kernel, ViewKernel):
            return ViewKernel(NormalizedKernel(kernel.kernel), view=kernel.view)
        return self

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"{self.kernel!r}.normalized()"


class ViewKernel(CombinableKernel):
    """`kernel.on(view)`"""

    def __init__(self, kernel: Any, *, view: Hashable | list[Hashable]) -> None:
        self.kernel = kernel
        self.view = view

    def _views(self) -> list[Hashable]:
        return self.view if isinstance(self.view, list) else [self.view]

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        return as_kernel(self.kernel)._bind(self._viewed(batch, numbers), numbers, run)

    def _kinds(self, batch: Batch, numbers: Sequence[int]) -> list[set[Kind]]:
        kernel = as_kernel(self.kernel)
        return kernel._kinds([], []) and kernel._kinds(self._viewed(batch, numbers), numbers)

    def _viewed(self, batch: Batch, numbers: Sequence[int]) -> list[Any]:
        columns = [_column(batch, view, numbers) for view in self._views()]
        return list(zip(*columns, strict=True)) if isinstance(self.view, list) else columns[0]

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"{self.kernel!r}.on({self.view!r})"


def _column(batch: Batch, view: Hashable, numbers: Sequence[int]) -> list[Any]:
    if (values := view_in(batch, view) if is_frame(batch) else None) is None:
        values = [
            _view_of(example, view, n) for example, n in zip(items(batch), numbers, strict=True)
        ]
    for value, number in zip(values, numbers, strict=True):
        if value is None or (isinstance(value, float) and math.isnan(value)):
            raise ValueError(f"example {number}: its view {view!r} is missing (None or NaN)")
    return list(values)


def _view_of(example: Any, view: Hashable, number: int) -> Any:
    has_keys = hasattr(example, "keys")
    try:
        # Asking first keeps a defaultdict from making the view up.
        if view in example if has_keys else not isinstance(example, str):
            return example[view]
    except (LookupError, TypeError):
        pass
    found = (
        f"it has {list(example.keys())[:20]}" if has_keys else f"it is a {type(example).__name__}"
    )
    raise ValueError(f"example {number} has no view {view!r}: {found}")
