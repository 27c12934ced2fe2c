"""Tree kernels. Each sums the weights of the fragments that two trees share."""

from abc import abstractmethod
from collections.abc import Sequence

from treekernels import _core, checks
from treekernels._core import Tree
from treekernels.batches import Batch, items, size
from treekernels.conversion import to_trees
from treekernels.kernels.base import Kernel
from treekernels.kernels.similarity import WordSimilarity, checked_similarity


class TreeKernel(Kernel):
    normalize: bool

    @abstractmethod
    def _rule(self, trees: list[Tree]) -> _core.TreeRule:
        """The checked parameters."""

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        trees = to_trees(items(batch), numbers, run)
        normalize = checks.flag("normalize", self.normalize)
        return _core.bind_trees(self._rule(trees), normalize, trees, numbers, run)

    def _keep(self, batch: Batch) -> Batch:
        return to_trees(items(batch), range(size(batch)), _core.Run(1))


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

    def _rule(self, trees: list[Tree]) -> _core.TreeRule:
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

    def _rule(self, trees: list[Tree]) -> _core.TreeRule:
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

    def _rule(self, trees: list[Tree]) -> _core.TreeRule:
        cap = None if self.max_length is None else checks.count("max_length", self.max_length)
        return _core.TreeRule.partial(*_decays(self), cap, None)


class SmoothedPartialTreeKernel(TreeKernel):
    """The partial tree kernel, with nodes that match by the similarity of their labels (SPTK).

    Parameters
    ----------
    similarity : WordSimilarity
    lam, mu, leaf_weight, normalize
        As in `PartialTreeKernel`.
    """

    def __init__(
        self,
        similarity: WordSimilarity,
        *,
        lam: float = 0.4,
        mu: float = 0.4,
        leaf_weight: float = 1.0,
        normalize: bool = True,
    ) -> None:
        self.similarity = similarity
        self.lam = lam
        self.mu = mu
        self.leaf_weight = leaf_weight
        self.normalize = normalize

    def _rule(self, trees: list[Tree]) -> _core.TreeRule:
        return _core.TreeRule.partial(*_decays(self), None, _lexicon(self.similarity, trees))


class SemanticTreeKernel(TreeKernel):
    """The subset tree kernel, with preterminals that match by the similarity of their words.

    Parameters
    ----------
    similarity : WordSimilarity
    lam, normalize
        As in `SubsetTreeKernel`.
    """

    def __init__(
        self, similarity: WordSimilarity, *, lam: float = 0.4, normalize: bool = True
    ) -> None:
        self.similarity = similarity
        self.lam = lam
        self.normalize = normalize

    def _rule(self, trees: list[Tree]) -> _core.TreeRule:
        lam = checks.positive("lam", self.lam)
        return _core.TreeRule.semantic(lam, _lexicon(self.similarity, trees))


class ShallowSemanticTreeKernel(TreeKernel):
    """For predicate-argument trees with fixed slots: counts only fragments that reach a word.

    Parameters
    ----------
    lam, normalize
        As in `SubsetTreeKernel`.
    null_label : str
        The leaf of an empty slot, which counts for nothing.
    """

    def __init__(
        self, lam: float = 0.4, *, null_label: str = "null", normalize: bool = True
    ) -> None:
        self.lam = lam
        self.null_label = null_label
        self.normalize = normalize

    def _rule(self, trees: list[Tree]) -> _core.TreeRule:
        if not isinstance(self.null_label, str):
            raise TypeError(f"null_label must be a str, not {self.null_label!r}")
        return _core.TreeRule.shallow(checks.positive("lam", self.lam), self.null_label)


def _decays(kernel: PartialTreeKernel | SmoothedPartialTreeKernel) -> tuple[float, float, float]:
    return (
        checks.positive("lam", kernel.lam),
        checks.positive("mu", kernel.mu),
        checks.non_negative("leaf_weight", kernel.leaf_weight),
    )


def _lexicon(similarity: WordSimilarity, trees: list[Tree]) -> _core.Lexicon:
    return checked_similarity(similarity)._lexicon(_core.distinct_labels(trees))
