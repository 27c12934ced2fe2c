"""Kernels on vectors: rows of a dense or sparse matrix, or mappings from features to numbers."""

import copy
from abc import abstractmethod
from collections.abc import Sequence

from treekernels import _core, checks
from treekernels.batches import Batch
from treekernels.kernels.combinations import CombinableKernel
from treekernels.kernels.features import to_features
from treekernels.kernels.kinds import Kind, kinds_of_vectors


class VectorKernel(CombinableKernel):
    normalize: bool

    @abstractmethod
    def _rule(self) -> _core.VectorRule:
        """The checked parameters."""

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        checks.flag("normalize", self.normalize)
        rule, features = self._rule(), to_features(batch, numbers)
        return _core.bind_vectors(rule, features, numbers, run)

    def _takes_vectors(self) -> bool:
        return True

    def _kinds(self, batch: Batch, numbers: Sequence[int]) -> list[set[Kind]]:
        return [kinds_of_vectors(batch)]


class LinearKernel(VectorKernel):
    """x · z

    Parameters
    ----------
    normalize : bool
        Gives the cosine.
    """

    def __init__(self, *, normalize: bool = False) -> None:
        self.normalize = normalize

    def _rule(self) -> _core.VectorRule:
        return _core.VectorRule.linear(bool(self.normalize))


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

    def __init__(
        self, degree: int = 2, *, gamma: float = 1.0, coef0: float = 1.0, normalize: bool = False
    ) -> None:
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.normalize = normalize

    def _rule(self) -> _core.VectorRule:
        return _core.VectorRule.polynomial(
            checks.count("degree", self.degree),
            checks.positive("gamma", self.gamma),
            checks.real("coef0", self.coef0),
        )

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        self._rule()  # Checks the parameters.
        if self.normalize and self.degree > 1 and self.coef0 >= 0:
            # The power of the normalised value, which cannot overflow.
            base = copy.copy(self).set_params(degree=1)._bind(batch, numbers, run)
            return _core.multiply([base], self.degree, numbers)
        bound = super()._bind(batch, numbers, run)
        return _core.normalize(bound, run) if self.normalize else bound


class RBFKernel(VectorKernel):
    """exp(−gamma · ‖x − z‖²)

    Parameters
    ----------
    gamma : float
    normalize : bool
        Changes nothing, since K(x, x) is 1.
    """

    def __init__(self, gamma: float = 1.0, *, normalize: bool = False) -> None:
        self.gamma = gamma
        self.normalize = normalize

    def _rule(self) -> _core.VectorRule:
        return _core.VectorRule.rbf(checks.positive("gamma", self.gamma))
