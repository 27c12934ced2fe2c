"""Tree kernels. Each sums the weights of the fragments that two trees share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any, ClassVar

from treekernels import _core, checks
from treekernels._core import Tree
from treekernels.batches import Batch, items
from treekernels.conversion import to_trees
from treekernels.kernels.base import Grid
from treekernels.kernels.combinations import CombinableKernel
from treekernels.kernels.similarity import WordSimilarity, checked_similarity
from treekernels.kernels.splitters.base import Splitter
from treekernels.kernels.splitters.recursive import Nodes, NodesAndFragments
from treekernels.lazy import kept
from treekernels.parameters import REQUIRED, option, parameters

_PARTIAL_GRID: Grid = {"mu": [0.1, 0.2, 0.4], "lam": [0.4, 0.8]}


class TreeKernel(CombinableKernel):
    """The Python side of one rule of the core. `docs/adding-a-kernel.md` shows how to add one."""

    # Also the rule's name in the core's `rules/mod.rs`.
    _name: ClassVar[str]
    _content = "trees"
    # Whether the rule declares fragments, so that `explain` can list them besides scoring nodes.
    _has_fragments: ClassVar[bool] = False
    _tuned: ClassVar[Grid] = {"lam": [0.1, 0.2, 0.4, 0.7]}

    normalize: bool

    @abstractmethod
    def _checked_parameters(self) -> dict[str, Any]:
        """What the rule reads in `Rule::new`, by name."""

    @kept
    def _settings(self) -> dict[str, Any]:
        return {"normalize": checks.flag("normalize", self.normalize), **self._checked_parameters()}

    def _settings_for(self, trees: list[Tree]) -> dict[str, Any]:
        """With anything that depends on the trees."""
        return self._settings

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        trees = to_trees(items(batch), numbers, run)
        return _core.bind_trees(self._name, self._settings_for(trees), trees, numbers, run)

    def _grid(self, sample: Batch | None, run: _core.Run) -> Grid:
        return {name: values for name, values in self._tuned.items() if hasattr(self, name)}

    def _splitter(self) -> type[Splitter]:
        return NodesAndFragments if self._has_fragments else Nodes


@parameters
class SubtreeKernel(TreeKernel):
    """Counts the complete subtrees, down to the leaves, that two trees share (ST).

    Parameters
    ----------
    lam : float
        Decay per inner node of a subtree.
    normalize : bool
        Divide by √(K(a, a) · K(b, b)).
    """

    lam: float = option(0.4, "the decay lambda")
    _: KW_ONLY
    normalize: bool = option(True, "scale each example to length 1")

    _name = "st"
    _has_fragments = True

    def _checked_parameters(self) -> dict[str, Any]:
        return {"lam": checks.positive("lam", self.lam)}


@parameters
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

    Examples
    --------
    >>> kernel = tk.SubsetTreeKernel(lam=1, normalize=False)
    >>> kernel.pair("(NP (D a) (N cat))", "(NP (D a) (N dog))")
    3.0
    """

    lam: float = option(0.4, "the decay lambda")
    _: KW_ONLY
    leaves: bool = option(False, "also count equal leaves")
    normalize: bool = option(True, "scale each example to length 1")

    _name = "sst"
    _has_fragments = True

    def _checked_parameters(self) -> dict[str, Any]:
        lam = checks.positive("lam", self.lam)
        return {"lam": lam, "leaves": checks.flag("leaves", self.leaves)}


@parameters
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

    Examples
    --------
    These trees have no production in common, but both have a D before an N.

    >>> a, b = "(NP (D a) (N cat))", "(NP (D the) (A old) (N dog))"
    >>> tk.SubsetTreeKernel().pair(a, b), round(tk.PartialTreeKernel().pair(a, b), 2)
    (0.0, 0.46)
    """

    lam: float = option(0.4, "the decay lambda")
    _: KW_ONLY
    mu: float = option(0.4, "the decay mu")
    leaf_weight: float = option(1.0, "the factor on matching leaves")
    max_length: int | None = option(None, "the most children that a fragment's node keeps")
    normalize: bool = option(True, "scale each example to length 1")

    _name = "ptk"
    _tuned = _PARTIAL_GRID
    _has_fragments = True

    def _checked_parameters(self) -> dict[str, Any]:
        cap = None if self.max_length is None else checks.count("max_length", self.max_length)
        return {**_decays(self), "max_length": cap}


@parameters
class SmoothedPartialTreeKernel(TreeKernel):
    """The partial tree kernel, with nodes that match by the similarity of their labels (SPTK).

    Parameters
    ----------
    similarity : WordSimilarity
    lam, mu, leaf_weight, normalize
        As in `PartialTreeKernel`.
    """

    similarity: WordSimilarity = option(REQUIRED, "a FILE of word vectors")
    _: KW_ONLY
    lam: float = option(0.4, "the decay lambda")
    mu: float = option(0.4, "the decay mu")
    leaf_weight: float = option(1.0, "the factor on matching leaves")
    normalize: bool = option(True, "scale each example to length 1")

    _name = "sptk"
    _tuned = _PARTIAL_GRID

    def _checked_parameters(self) -> dict[str, Any]:
        return _decays(self)

    def _settings_for(self, trees: list[Tree]) -> dict[str, Any]:
        return self._settings | _lexicon(self.similarity, trees)


@parameters
class SemanticTreeKernel(TreeKernel):
    """The subset tree kernel, with preterminals that match by the similarity of their words.

    Parameters
    ----------
    similarity : WordSimilarity
    lam, normalize
        As in `SubsetTreeKernel`.
    """

    similarity: WordSimilarity = option(REQUIRED, "a FILE of word vectors")
    _: KW_ONLY
    lam: float = option(0.4, "the decay lambda")
    normalize: bool = option(True, "scale each example to length 1")

    _name = "semantic"

    def _checked_parameters(self) -> dict[str, Any]:
        return {"lam": checks.positive("lam", self.lam)}

    def _settings_for(self, trees: list[Tree]) -> dict[str, Any]:
        return self._settings | _lexicon(self.similarity, trees)


@parameters
class ShallowSemanticTreeKernel(TreeKernel):
    """For predicate-argument trees with fixed slots: counts only fragments that reach a word.

    Parameters
    ----------
    lam, normalize
        As in `SubsetTreeKernel`.
    null_label : str
        The leaf of an empty slot, which counts for nothing.
    """

    lam: float = option(0.4, "the decay lambda")
    _: KW_ONLY
    null_label: str = option("null", "the leaf of an empty slot")
    normalize: bool = option(True, "scale each example to length 1")

    _name = "shallow"

    def _checked_parameters(self) -> dict[str, Any]:
        if not isinstance(self.null_label, str):
            raise TypeError(f"null_label must be a str, not {self.null_label!r}")
        return {"lam": checks.positive("lam", self.lam), "null_label": self.null_label}


def _decays(kernel: PartialTreeKernel | SmoothedPartialTreeKernel) -> dict[str, float]:
    return {
        "lam": checks.positive("lam", kernel.lam),
        "mu": checks.positive("mu", kernel.mu),
        "leaf_weight": checks.non_negative("leaf_weight", kernel.leaf_weight),
    }


def _lexicon(similarity: WordSimilarity, trees: list[Tree]) -> dict[str, _core.Lexicon]:
    return {"lexicon": checked_similarity(similarity)._lexicon(_core.distinct_labels(trees))}
