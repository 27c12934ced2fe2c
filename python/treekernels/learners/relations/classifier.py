"""A classifier of marked sentences."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, replace
from typing import Any

from sklearn.utils import Tags

from treekernels.batches import Floats
from treekernels.encoders.base import Encoder
from treekernels.encoders.relation_views import RelationViews
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.combinations import EncodedKernel, ViewKernel
from treekernels.kernels.similarity import WordSimilarity, checked_similarity
from treekernels.kernels.string import LexicalKernel, SpectrumKernel
from treekernels.kernels.tree import PartialTreeKernel, SmoothedPartialTreeKernel
from treekernels.kernels.vector import LinearKernel
from treekernels.learners.svm.classifier import SupportVectorClassifier, Task
from treekernels.learners.svm.svc import SVC
from treekernels.parameters import parameters

_WORD_LABEL = r"LEX##(?P<word>.+)::(?P<group>.)"


@parameters
class RelationClassifier(SupportVectorClassifier):
    """Tells how the two marked spans of a `Sentence` are related.

    The kernel sums views of a sentence: the "path" between the marks' heads, the lemmas "between"
    the marks, and the features "entities", "spelling", "context" and "words". It adds the square
    of that sum.

    Parameters
    ----------
    kernel : kernel or None
        A tree kernel takes the place of PTK on the path. A kernel on views, such as
        `SubsetTreeKernel().on("path")`, takes the place of the whole sum.
    similarity : WordSimilarity or None
        Word vectors for lemmas in lower case, by which similar words match too.
    encoder : encoder or None
        What makes the sentences: with `encoders.Parse()`, X may hold marked texts.
    C : float or None
        None is 1, which suits the sum.
    class_weight, probability, tol, cache_size, n_jobs, verbose
        As in `SVC`.
    """

    kernel: Any = None
    _: KW_ONLY
    similarity: WordSimilarity | None = None
    encoder: Encoder | None = None
    C: float | None = None
    class_weight: Mapping[Any, float] | str | None = None
    probability: bool = True
    tol: float = 0.001
    cache_size: float = 1024
    n_jobs: int | None = None
    verbose: bool = False

    max_iter = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = tags.input_tags.sparse = False
        return tags

    def _checked_kernel(self) -> Kernel:
        kernel = None if self.kernel is None else as_kernel(self.kernel)
        if kernel is None or kernel._views() is None:
            similarity = None if self.similarity is None else checked_similarity(self.similarity)
            kernel = _relation_kernel(kernel, similarity)
        elif self.similarity is not None:
            raise ValueError("similarity does not apply to a kernel on views: put it in there")
        of_sentences = EncodedKernel(kernel, encoder=RelationViews())
        return of_sentences if self.encoder is None else of_sentences.of(self.encoder)

    def _task(self, y: Any, weights: Floats) -> Task:
        cost = 1.0 if self.C is None else self.C
        return SVC(None, C=cost, class_weight=self.class_weight)._task(y, weights)


def _relation_kernel(on_path: Kernel | None, similarity: WordSimilarity | None) -> Kernel:
    """The weights were chosen on splits of SemEval-2010's training set."""
    tree: Kernel = on_path or PartialTreeKernel(0.8, leaf_weight=3)
    if on_path is None and similarity is not None:
        of_labels = replace(similarity, pattern=_WORD_LABEL)
        tree = SmoothedPartialTreeKernel(of_labels, lam=0.8, leaf_weight=3)
    between = SpectrumKernel(3, min_length=1).on("between")
    kernel = 2 * ViewKernel(tree, view="path") + between
    for view, weight in {"entities": 0.5, "spelling": 0.5, "context": 0.2, "words": 0.3}.items():
        kernel += weight * LinearKernel(normalize=True).on(view)
    if similarity is not None:
        of_words = LexicalKernel(replace(similarity, pattern=None), normalize=True)
        kernel += of_words.on("first") + of_words.on("second") + 0.5 * of_words.on("between")
    # The square pairs the views up, since what "in" means depends on the entities.
    return kernel + 0.2 * kernel**2
