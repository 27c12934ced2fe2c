"""What the operators and methods of a kernel build. All are evaluated in the core, as a whole."""

from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY
from math import log10
from numbers import Real
from typing import Any, cast

import numpy as np

from treekernels import _core, checks
from treekernels.batches import Batch, Paired, Reads, size
from treekernels.encoders.base import Encoder, Encoding
from treekernels.kernels.base import Grid, Kernel, Members, Numbered
from treekernels.kernels.callback import KernelLike, as_kernel
from treekernels.kernels.columns import column_of
from treekernels.kernels.splitters.base import Splitter
from treekernels.parameters import Content, parameters

_GAMMAS = (0.1, 0.3, 1, 3)
_WEIGHTS = (1, 0.3, 3, 0.1, 10)
# What an encoder must not give, by what its kernel takes.
_UNSUITABLE: dict[Content | None, tuple[Content, ...]] = {
    "trees": ("texts", "vectors"),
    "texts": ("trees",),
    "vectors": ("sentences", "texts", "trees"),
}


class CombinableKernel(Kernel):
    """A kernel with the operators and methods that build the kernels below."""

    # Makes `np.float64(2) * kernel` come here, instead of building an array.
    __array_ufunc__ = None

    def normalized(self) -> "CombinableKernel":
        """This kernel divided by √(K(a, a) · K(b, b))."""
        return NormalizedKernel(self)

    def gaussian(self, gamma: float = 1.0) -> "CombinableKernel":
        """exp(−gamma · (K(a, a) + K(b, b) − 2·K(a, b))): the RBF kernel on this one's distance."""
        return GaussianKernel(self, gamma=gamma)

    def on(self, view: Hashable | list[Hashable]) -> "CombinableKernel":
        """This kernel on `example[view]`, or on a DataFrame's column. A list gives a vector."""
        return ViewKernel(self, view=view)

    def of(self, encoder: Encoder) -> "CombinableKernel":
        """This kernel on what the encoder gives. It takes what the encoder takes."""
        return EncodedKernel(self, encoder=encoder)

    def __add__(self, other: KernelLike) -> "CombinableKernel":
        return SumKernel(self, k2=other) if callable(other) else NotImplemented

    def __radd__(self, other: KernelLike | int) -> "CombinableKernel":
        if isinstance(other, int) and other == 0:  # Where `sum` starts.
            return self
        return SumKernel(other, k2=self) if callable(other) else NotImplemented

    def __mul__(self, other: KernelLike | float) -> "CombinableKernel":
        if isinstance(other, Real):
            return ScaledKernel(self, weight=cast(float, other))
        return ProductKernel(self, k2=other) if callable(other) else NotImplemented

    def __rmul__(self, other: KernelLike | float) -> "CombinableKernel":
        return ProductKernel(other, k2=self) if callable(other) else self.__mul__(other)

    def __pow__(self, exponent: int) -> "CombinableKernel":
        return PowerKernel(self, exponent=exponent)


@parameters
class _Binary(CombinableKernel):
    k1: KernelLike
    _: KW_ONLY
    k2: KernelLike

    def _parts(self) -> dict[str, Kernel]:
        return {"k1__": as_kernel(self.k1), "k2__": as_kernel(self.k2)}

    def _encoders(self) -> list[Encoder]:
        return as_kernel(self.k1)._encoders() + as_kernel(self.k2)._encoders()

    def _encode(self, batch: Batch, numbers: Sequence[int], encoding: Encoding) -> Batch:
        if not self._encoders():
            return batch
        return Paired(*(part._encode(batch, numbers, encoding) for part in self._parts().values()))

    def _inputs(self, batch: Batch, numbers: Sequence[int]) -> list[Numbered]:
        if isinstance(batch, Paired):
            return [(batch.first, numbers), (batch.second, numbers)]
        # The members of a forest come one by one, as pairs.
        if isinstance(batch, list) and batch and type(batch[0]) is tuple and self._encoders():
            return [([pair[side] for pair in batch], numbers) for side in (0, 1)]
        return [(batch, numbers)] * 2

    def _bind_parts(
        self, batch: Batch, numbers: Sequence[int], run: _core.Run
    ) -> list[_core.Batch]:
        first, second = self._inputs(batch, numbers)
        return [as_kernel(self.k1)._bind(*first, run), as_kernel(self.k2)._bind(*second, run)]

    def _keep(self, batch: Batch) -> Batch:
        if not self._encoders():
            return super()._keep(batch)
        parts = zip(self._parts().values(), self._inputs(batch, ()), strict=True)
        return Paired(*(part._keep(examples) for part, (examples, _) in parts))


@parameters
class SumKernel(_Binary):
    """`k1 + k2`. A search can set `k2_weight`, a factor on the second part."""

    _: KW_ONLY
    k2_weight: float = 1.0

    _is_additive = True

    def _part_weights(self) -> tuple[float, float]:
        return 1, checks.non_negative("k2_weight", self.k2_weight)

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        (first, second), weight = self._bind_parts(batch, numbers, run), self._part_weights()[1]
        return _core.add([first, second if weight == 1 else _core.scale(second, weight)], numbers)

    def _descend(
        self, members: Members, part: int, position: int, is_support: bool, run: _core.Run
    ) -> Members:
        members = super()._descend(members, part, position, is_support, run)
        weight = self._part_weights()[part] if is_support else 1
        return members._replace(factors=members.factors * weight)

    def _weights(self, sample: Batch, run: _core.Run) -> Grid:
        """Around the power of ten that gives the two parts values of one size."""
        bound = self._bind_parts(sample, range(size(sample)), run)
        first, second = (float(part.diagonal(run).sum()) for part in bound)
        even = 10.0 ** round(log10(first) - log10(second)) if first > 0 and second > 0 else 1
        return super()._weights(sample, run) | {"k2_weight": weights_around(even, self.k2_weight)}

    def __repr__(self) -> str:
        factor = "" if self.k2_weight == 1 else f"{self.k2_weight!r} * "
        return f"({self.k1!r} + {factor}{self.k2!r})"


def weights_around(middle: float, given: float) -> list[float]:
    return list(dict.fromkeys([given, *(float(f"{middle * factor:.2g}") for factor in _WEIGHTS)]))


class ProductKernel(_Binary):
    """`k1 * k2`"""

    _is_product = True

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        return _core.multiply(self._bind_parts(batch, numbers, run), 1, numbers)

    def __repr__(self) -> str:
        return f"({self.k1!r} * {self.k2!r})"


@parameters
class Wrapper(CombinableKernel):
    """A kernel with one part."""

    kernel: KernelLike

    @property
    def _inner(self) -> Kernel:
        return as_kernel(self.kernel)

    def _parts(self) -> dict[str, Kernel]:
        return {"kernel__": self._inner}

    def _encoders(self) -> list[Encoder]:
        return self._inner._encoders()

    def _encode(self, batch: Batch, numbers: Sequence[int], encoding: Encoding) -> Batch:
        return self._inner._encode(batch, numbers, encoding)

    def _keep(self, batch: Batch) -> Batch:
        is_passed_on = self._reads() is None or self._encoders()
        return self._inner._keep(batch) if is_passed_on else super()._keep(batch)


@parameters
class ScaledKernel(Wrapper):
    """`weight * kernel`"""

    _: KW_ONLY
    weight: float

    _is_additive = True

    def _part_weights(self) -> tuple[float]:
        return (checks.non_negative("a kernel's weight", self.weight),)

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        [weight] = self._part_weights()
        return _core.scale(self._inner._bind(batch, numbers, run), weight)

    def _descend(
        self, members: Members, part: int, position: int, is_support: bool, run: _core.Run
    ) -> Members:
        return members._replace(factors=members.factors * (self.weight if is_support else 1))

    def __repr__(self) -> str:
        return f"({self.weight!r} * {self.kernel!r})"


@parameters
class PowerKernel(Wrapper):
    """`kernel ** exponent`. Only whole exponents keep a kernel positive semi-definite."""

    _: KW_ONLY
    exponent: int

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        exponent = checks.count("a kernel's exponent", self.exponent)
        return _core.multiply([self._inner._bind(batch, numbers, run)], exponent, numbers)

    def __repr__(self) -> str:
        return f"({self.kernel!r} ** {self.exponent!r})"


@parameters
class GaussianKernel(Wrapper):
    """`kernel.gaussian(gamma)`"""

    _: KW_ONLY
    gamma: float

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        gamma = checks.positive("gamma", self.gamma)
        return _core.gaussian(self._inner._bind(batch, numbers, run), gamma, run)

    def _grid(self, sample: Batch | None, run: _core.Run) -> Grid:
        return gamma_grid(self.gamma, self._inner, sample, run) | super()._grid(sample, run)

    def _splitter(self) -> type[Splitter] | None:
        inner = self._inner._splitter()
        return inner and inner.under_gaussian(self._inner)

    def __repr__(self) -> str:
        return f"{self.kernel!r}.gaussian({self.gamma!r})"


def gamma_grid(given: float, inner: Kernel, sample: Batch | None, run: _core.Run) -> Grid:
    """Around 1 over the examples' mean squared distance, or else around the value given."""
    if sample is not None:
        inner._bind_all(sample, run).fill_symmetric(matrix := np.empty((size(sample),) * 2), run)
        square = 2 * (np.diag(matrix).mean() - matrix.mean())
        given = 1 / square if square > 1e-12 * np.diag(matrix).mean() else given
    return {"gamma": [float(f"{given * factor:.2g}") for factor in _GAMMAS]}


class NormalizedKernel(Wrapper):
    """`kernel.normalized()`"""

    _is_additive = True

    def _parts(self) -> dict[str, Kernel]:
        return {"kernel__": self._inner._normalizing() or self._inner}

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        if normalizing := self._inner._normalizing():
            return normalizing._bind(batch, numbers, run)
        return _core.normalize(self._inner._bind(batch, numbers, run), run)

    def _descend(
        self, members: Members, part: int, position: int, is_support: bool, run: _core.Run
    ) -> Members:
        if self._inner._normalizing() or not len(members.owners):
            return members
        squares = self._inner._bind_all(members.values, run).diagonal(run)
        lengths = np.sqrt(np.where(squares > 0, squares, np.inf))
        return members._replace(factors=members.factors / lengths)

    def _grid(self, sample: Batch | None, run: _core.Run) -> Grid:
        """The parameters are those of the kernel as it was given, and not of its part."""
        return ScaledKernel(self.kernel, weight=1)._grid(sample, run)

    def _weights(self, sample: Batch, run: _core.Run) -> Grid:
        return ScaledKernel(self.kernel, weight=1)._weights(sample, run)

    def __repr__(self) -> str:
        return f"{self.kernel!r}.normalized()"


@parameters
class ViewKernel(Wrapper):
    """`kernel.on(view)`"""

    _: KW_ONLY
    view: Hashable | list[Hashable]

    _is_additive = True

    def _part_weights(self) -> tuple[float]:
        return (1,)

    def _reads(self) -> Reads:
        if isinstance(self.view, list):
            return dict.fromkeys(self.view)
        return {self.view: self._inner._reads()}

    def _step(self) -> tuple[Hashable, ...]:
        return (tuple(self.view) if isinstance(self.view, list) else self.view,)

    def _encode(self, batch: Batch, numbers: Sequence[int], encoding: Encoding) -> Batch:
        if not self._encoders():
            return batch
        viewed = encoding.once(self._step(), batch, lambda: self._viewed(batch, numbers))
        return self._inner._encode(viewed, numbers, encoding)

    def _inputs(self, batch: Batch, numbers: Sequence[int]) -> list[Numbered]:
        return [(batch if self._encoders() else self._viewed(batch, numbers), numbers)]

    def _viewed(self, batch: Batch, numbers: Sequence[int]) -> list[Any]:
        if not isinstance(self.view, list):
            return column_of(batch, self.view, numbers)
        return list(zip(*(column_of(batch, view, numbers) for view in self.view), strict=True))

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        return self._inner._bind(*self._inputs(batch, numbers)[0], run)

    def _normalizing(self) -> Kernel:
        return ViewKernel(NormalizedKernel(self.kernel), view=self.view)

    def __repr__(self) -> str:
        return f"{self.kernel!r}.on({self.view!r})"


@parameters
class EncodedKernel(CombinableKernel):
    """`base.of(encoder)`. The base's parameters keep their names, beside those of `encoder`."""

    base: Kernel
    _: KW_ONLY
    encoder: Encoder

    _is_additive = True

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The base's parameters, and `base`, `encoder` and its own, as in `encoder__depth`."""
        found = super().get_params(deep)
        # An encoder further in keeps its prefix, as in `base__encoder__depth`.
        inner = ("base__base", "base__encoder")
        return {
            name if name.startswith(inner) else name.removeprefix("base__"): value
            for name, value in found.items()
        }

    def __getattr__(self, name: str) -> Any:
        if "base" in vars(self) and name in self.base.get_params():
            return self.base.get_params()[name]
        raise AttributeError(f"a kernel of an encoder has no attribute {name!r}")

    def _set(self, path: str, value: object) -> None:
        if path.partition("__")[0] in ("base", "encoder"):
            super()._set(path, value)
        else:
            self.base._set(path, value)

    def _parts(self) -> dict[str, Kernel]:
        return {"": self.base}

    def _part_weights(self) -> tuple[float]:
        return (1,)

    def _encoders(self) -> list[Encoder]:
        if not isinstance(self.encoder, Encoder):
            raise TypeError(f"of takes an encoder, such as encoders.Parse(), not {self.encoder!r}")
        return [self.encoder, *self.base._encoders()]

    def _encode(self, batch: Batch, numbers: Sequence[int], encoding: Encoding) -> Batch:
        takes, gives = self.base._takes(), self._encoders()[0].gives
        if gives in _UNSUITABLE.get(takes, ()):
            raise TypeError(f"{self.base!r} takes {takes}, but {self.encoder!r} gives {gives}")
        # While fitting, this kernel is a private copy. Equal encoders become one.
        self.encoder, output = encoding.apply(self.encoder, batch, numbers)
        return self.base._encode(output, numbers, encoding)

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        return self.base._bind(batch, numbers, run)

    def _keep(self, batch: Batch) -> Batch:
        return self.base._keep(batch)

    def _normalizing(self) -> Kernel:
        return EncodedKernel(NormalizedKernel(self.base), encoder=self.encoder)

    def _takes(self) -> Content | None:
        return self._encoders()[0].takes

    def _reads(self) -> Reads:
        return None

    def _step(self) -> tuple[Hashable, ...]:
        return (self.encoder,)

    def _grid(self, sample: Batch | None, run: _core.Run) -> Grid:
        return self.base._grid(sample, run)

    def _learner_defaults(self) -> dict[str, Any]:
        suited = self.encoder.linear_defaults if self._is_dot_product() else {}
        return self.base._learner_defaults() or suited

    def _is_dot_product(self) -> bool:
        return self.base._is_dot_product()

    def __repr__(self) -> str:
        return f"{self.base!r}.of({self.encoder!r})"
