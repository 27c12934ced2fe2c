"""The default kernels on the views of a relation."""

from dataclasses import replace

from treekernels.encoders.relation_views import VECTORS
from treekernels.kernels.base import Kernel
from treekernels.kernels.combinations import ViewKernel
from treekernels.kernels.similarity import WordSimilarity
from treekernels.kernels.string import LexicalKernel, SpectrumKernel
from treekernels.kernels.tree import PartialTreeKernel, SmoothedPartialTreeKernel
from treekernels.kernels.vector import LinearKernel

_WORD_LABEL = r"LEX##(?P<word>.+)::(?P<group>.)"
# By view, its weights with the entities' words and without. The former were chosen on folds of
# SemEval-2010's training set, and the latter on folds of DDI's.
_WEIGHTS = {
    "path": (2, 1),
    "walk": (0.5, 1),
    "between": (1, 1),
    "before": (0, 0.5),
    "after": (0, 0.5),
    "beside": (0, 0.5),
    "pair": (1, 1),
    "entities": (0.5, 0),
    "spelling": (0.5, 0),
    "context": (0.2, 0),
    "words": (0.3, 0.3),
    VECTORS: (4.5, 1.5),
}
_LONGEST_NGRAMS = {"walk": 3, "between": 3, "before": 2, "after": 2}


def relation_kernel(
    on_path: Kernel | None, similarity: WordSimilarity | None, is_blind: bool, has_vectors: bool
) -> Kernel:
    tree: Kernel = on_path or PartialTreeKernel(0.8, leaf_weight=3)
    if on_path is None and similarity is not None:
        of_labels = replace(similarity, pattern=_WORD_LABEL)
        tree = SmoothedPartialTreeKernel(of_labels, lam=0.8, leaf_weight=3)
    kernels = {view: SpectrumKernel(n, min_length=1) for view, n in _LONGEST_NGRAMS.items()}
    special: dict[str, Kernel] = {"path": tree, **kernels}
    parts = [
        weights[is_blind] * ViewKernel(special.get(view, LinearKernel(normalize=True)), view=view)
        for view, weights in _WEIGHTS.items()
        if weights[is_blind] and (has_vectors or view != VECTORS)
    ]
    if similarity is not None:
        of_words = LexicalKernel(replace(similarity, pattern=None), normalize=True)
        parts += [] if is_blind else [of_words.on("first"), of_words.on("second")]
        parts.append(0.5 * of_words.on("between"))
    kernel = sum(parts[1:], parts[0])
    # The square pairs the views up, since what "in" means depends on the entities.
    return kernel + 0.2 * kernel**2
