"""Tree kernels. Each sums the weights of the fragments that two trees share."""

from abc import abstractmethod
from collections.abc import Sequence

from treekernels import _core, checks
from treekernels.batches import Batch, items, size
from treekernels.conversion import to_trees
from treekernels.kernels.base import Kernel


class TreeKernel(Kernel):
    normalize: bool

    @abstractmethod
    def _rule(self) -> _core.TreeRule:
        """The checked parameters."""

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        rule, normalize = self._rule(), checks.flag("normalize", self.normalize)
        trees = to_trees(items(batch), numbers, run)
        return _core.Batch.trees(rule, normalize, trees, numbers, run)

    def _keep(self, batch: Batch, run: _core.Run) -> Batch:
        return to_trees(items(batch), range(size(batch)), run)


class SubtreeKernel(TreeKernel):
    """Counts the complete subtrees, down to the leaves, that two trees share (ST).

    Parameters
    ----------
    lam : float
        Decay per inner node of a subtree.
    normalize : bool
        Divide by √(K(a, a) · K(b, b)).
    """

    def __init__(self, lam: float = 0.4, *, normalize: bool = True) -> None:
        self.lam = lam
        self.normalize = normalize

    def _rule(self) -> _core.TreeRule:
        return _core.TreeRule.subtree(checks.positive("lam", self.lam))


class SubsetTreeKernel(TreeKernel):
    """Counts the shared fragments that are made of whole productions (SST).

    Parameters
    ----------
    lam : float
        Decay per production of a fragment.
    leaves : bool
        Also count each pair of equal leaves, as `lam`.
    normalize : bool
        Divide by √(K(a, a) · K(b, b)).
    """

    def __init__(self, lam: float = 0.4, *, leaves: bool = False, normalize: bool = True) -> None:
        self.lam = lam
        self.leaves = leaves
        self.normalize = normalize

    def _rule(self) -> _core.TreeRule:
        lam = checks.positive("lam", self.lam)
        return _core.TreeRule.subset(lam, checks.flag("leaves", self.leaves))


class PartialTreeKernel(TreeKernel):
    """Counts the shared fragments in which a node keeps any subsequence of its children (PTK).

    Parameters
    ----------
    lam : float
        Decay per skipped child.
    mu : float
        Decay per node of a fragment.
    leaf_weight : float
        Factor on a match of two leaves; its root where a leaf meets an inner node.
    max_length : int or None
        The most children that a node of a fragment may keep.
    normalize : bool
        Divide by √(K(a, a) · K(b, b)).
    """

    def __init__(
        self,
        lam: float = 0.4,
        *,
        mu: float = 0.4,
        leaf_weight: float = 1.0,
        max_length: int | None = None,
        normalize: bool = True,
    ) -> None:
        self.lam = lam
        self.mu = mu
        self.leaf_weight = leaf_weight
        self.max_length = max_length
        self.normalize = normalize

    def _rule(self) -> _core.TreeRule:
        return _core.TreeRule.partial(
            checks.positive("lam", self.lam),
            checks.positive("mu", self.mu),
            checks.non_negative("leaf_weight", self.leaf_weight),
            None if self.max_length is None else checks.count("max_length", self.max_length),
        )
