"""Tree kernels. Each sums the weights of the fragments that two trees share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from treekernels import _core, checks
from treekernels._core import Tree
from treekernels.batches import Batch, items, size
from treekernels.conversion import to_trees
from treekernels.kernels.combinations import CombinableKernel
from treekernels.kernels.similarity import WordSimilarity, checked_similarity


class TreeKernel(CombinableKernel):
    """The Python side of one rule of the core. `docs/adding-a-kernel.md` shows how to add one."""

    # The rule's name in the core's `rules/mod.rs`, and the kernel's name on the command line.
    _rule: ClassVar[str]
    # Whether the rule declares fragments, so that `explain` can list them besides scoring nodes.
    _has_fragments: ClassVar[bool] = False

    normalize: bool

    @abstractmethod
    def _checked_parameters(self, trees: list[Tree]) -> dict[str, Any]:
        """What the rule reads in `Rule::new`, by name."""

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        trees = to_trees(items(batch), numbers, run)
        normalize = checks.flag("normalize", self.normalize)
        parameters = {**self._checked_parameters(trees), "normalize": normalize}
        return _core.bind_trees(self._rule, parameters, trees, numbers, run)

    def _keep(self, batch: Batch) -> Batch:
        return to_trees(items(batch), range(size(batch)), _core.Run(1))


def tree_kernels() -> dict[str, type[TreeKernel]]:
    """This module's kernels by their rules' names, for model files and the command line."""
    return {cls._rule: cls for cls in TreeKernel.__subclasses__() if cls.__module__ == __name__}


class SubtreeKernel(TreeKernel):
    """Counts the complete subtrees, down to the leaves, that two trees share (ST).

    Parameters
    ----------
    lam : float
        Decay per inner node of a subtree.
    normalize : bool
        Divide by √(K(a, a) · K(b, b)).
    """

    _rule = "st"
    _has_fragments = True

    def __init__(self, lam: float = 0.4, *, normalize: bool = True) -> None:
        self.lam = lam
        self.normalize = normalize

    def _checked_parameters(self, trees: list[Tree]) -> dict[str, Any]:
        return {"lam": checks.positive("lam", self.lam)}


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

    _rule = "sst"
    _has_fragments = True

    def __init__(self, lam: float = 0.4, *, leaves: bool = False, normalize: bool = True) -> None:
        self.lam = lam
        self.leaves = leaves
        self.normalize = normalize

    def _checked_parameters(self, trees: list[Tree]) -> dict[str, Any]:
        lam = checks.positive("lam", self.lam)
        return {"lam": lam, "leaves": checks.flag("leaves", self.leaves)}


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

    _rule = "ptk"
    _has_fragments = True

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

    def _checked_parameters(self, trees: list[Tree]) -> dict[str, Any]:
        cap = None if self.max_length is None else checks.count("max_length", self.max_length)
        return {**_decays(self), "max_length": cap}


class SmoothedPartialTreeKernel(TreeKernel):
    """The partial tree kernel, with nodes that match by the similarity of their labels (SPTK).

    Parameters
    ----------
    similarity : WordSimilarity
    lam, mu, leaf_weight, normalize
        As in `PartialTreeKernel`.
    """

    _rule = "sptk"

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

    def _checked_parameters(self, trees: list[Tree]) -> dict[str, Any]:
        return {**_decays(self), "lexicon": _lexicon(self.similarity, trees)}


class SemanticTreeKernel(TreeKernel):
    """The subset tree kernel, with preterminals that match by the similarity of their words.

    Parameters
    ----------
    similarity : WordSimilarity
    lam, normalize
        As in `SubsetTreeKernel`.
    """

    _rule = "semantic"

    def __init__(
        self, similarity: WordSimilarity, *, lam: float = 0.4, normalize: bool = True
    ) -> None:
        self.similarity = similarity
        self.lam = lam
        self.normalize = normalize

    def _checked_parameters(self, trees: list[Tree]) -> dict[str, Any]:
        lam = checks.positive("lam", self.lam)
        return {"lam": lam, "lexicon": _lexicon(self.similarity, trees)}


class ShallowSemanticTreeKernel(TreeKernel):
    """For predicate-argument trees with fixed slots: counts only fragments that reach a word.

    Parameters
    ----------
    lam, normalize
        As in `SubsetTreeKernel`.
    null_label : str
        The leaf of an empty slot, which counts for nothing.
    """

    _rule = "shallow"

    def __init__(
        self, lam: float = 0.4, *, null_label: str = "null", normalize: bool = True
    ) -> None:
        self.lam = lam
        self.null_label = null_label
        self.normalize = normalize

    def _checked_parameters(self, trees: list[Tree]) -> dict[str, Any]:
        if not isinstance(self.null_label, str):
            raise TypeError(f"null_label must be a str, not {self.null_label!r}")
        return {"lam": checks.positive("lam", self.lam), "null_label": self.null_label}


def _decays(kernel: PartialTreeKernel | SmoothedPartialTreeKernel) -> dict[str, float]:
    return {
        "lam": checks.positive("lam", kernel.lam),
        "mu": checks.positive("mu", kernel.mu),
        "leaf_weight": checks.non_negative("leaf_weight", kernel.leaf_weight),
    }


def _lexicon(similarity: WordSimilarity, trees: list[Tree]) -> _core.Lexicon:
    return checked_similarity(similarity)._lexicon(_core.distinct_labels(trees))
