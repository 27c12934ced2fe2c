"""Kernels on vectors: rows of a dense or sparse matrix, or mappings from features to numbers."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, replace

from treekernels import _core, checks
from treekernels.batches import Batch
from treekernels.kernels.base import Grid
from treekernels.kernels.combinations import CombinableKernel, gamma_grid
from treekernels.kernels.features import to_features
from treekernels.kernels.kinds import Kind, kinds_of_vectors
from treekernels.kernels.splitters.base import Splitter
from treekernels.kernels.splitters.explicit import Vectors
from treekernels.lazy import kept
from treekernels.parameters import option, parameters
from treekernels.sparse_rows import PendingRows


class VectorKernel(CombinableKernel):
    _content = "vectors"

    normalize: bool

    @abstractmethod
    def _rule(self) -> _core.VectorRule:
        """The checked parameters."""

    @kept
    def _settings(self) -> _core.VectorRule:
        checks.flag("normalize", self.normalize)
        return self._rule()

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        return _core.bind_vectors(self._settings, to_features(batch, numbers), numbers, run)

    def _kinds(self, batch: Batch) -> set[Kind]:
        return kinds_of_vectors(batch)


@parameters
class LinearKernel(VectorKernel):
    """x · z

    Parameters
    ----------
    normalize : bool
        Gives the cosine.
    """

    _: KW_ONLY
    normalize: bool = option(False, "scale each example to length 1")

    _name = "linear"
    _is_linear = True

    def _rule(self) -> _core.VectorRule:
        return _core.VectorRule.linear(bool(self.normalize))

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        if isinstance(batch, PendingRows):
            return batch.source.bind(checks.flag("normalize", self.normalize), numbers)
        return super()._bind(batch, numbers, run)

    def _is_dot_product(self) -> bool:
        return self.normalize is False

    def _splitter(self) -> type[Splitter]:
        return Vectors


@parameters
class PolynomialKernel(VectorKernel):
    """(gamma · x · z + coef0) ** degree

    Parameters
    ----------
    degree : int
    gamma : float
    coef0 : float
    normalize : bool
        Divide by √(K(a, a) · K(b, b)).
    """

    degree: int = option(2, "the exponent")
    _: KW_ONLY
    gamma: float = option(1.0, "the factor gamma")
    coef0: float = option(1.0, "the constant term")
    normalize: bool = option(False, "scale each example to length 1")

    _name = "poly"

    def _grid(self, sample: Batch | None, run: _core.Run) -> Grid:
        return {"degree": [2, 3]}

    def _rule(self) -> _core.VectorRule:
        return _core.VectorRule.polynomial(
            checks.count("degree", self.degree),
            checks.positive("gamma", self.gamma),
            checks.real("coef0", self.coef0),
        )

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        _ = self._settings  # Checks the parameters.
        if self.normalize and self.degree > 1 and self.coef0 >= 0:
            # The power of the normalised value, which cannot overflow.
            base = replace(self, degree=1)._bind(batch, numbers, run)
            return _core.multiply([base], self.degree, numbers)
        bound = super()._bind(batch, numbers, run)
        return _core.normalize(bound, run) if self.normalize else bound


@parameters
class RBFKernel(VectorKernel):
    """exp(−gamma · ‖x − z‖²)

    Parameters
    ----------
    gamma : float
    normalize : bool
        Changes nothing, since K(x, x) is 1.
    """

    gamma: float = option(1.0, "the factor gamma")
    _: KW_ONLY
    normalize: bool = option(False, "scale each example to length 1")

    _name = "rbf"

    def _grid(self, sample: Batch | None, run: _core.Run) -> Grid:
        return gamma_grid(self.gamma, LinearKernel(), sample, run)

    def _rule(self) -> _core.VectorRule:
        return _core.VectorRule.rbf(checks.positive("gamma", self.gamma))
