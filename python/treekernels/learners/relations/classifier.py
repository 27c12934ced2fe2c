"""A classifier of marked sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.utils import Tags

from treekernels.batches import Batch, Floats, as_batch, items
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.similarity import WordSimilarity, checked_similarity
from treekernels.learners.relations.views import relation_kernel, views_of
from treekernels.learners.svm.classifier import Task
from treekernels.learners.svm.svc import SVC
from treekernels.sentences.sentence import Sentence


class RelationClassifier(SVC):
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
    C : float or None
        None is 1, which suits the sum.
    class_weight, probability, tol, cache_size, n_jobs, verbose
        As in `SVC`.
    """

    _stored = (*SVC._stored, "mark_names_")

    multiclass, max_iter = "ova", None
    mark_names_: list[str]

    def __init__(
        self,
        kernel: Any = None,
        *,
        similarity: WordSimilarity | None = None,
        C: float | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        probability: bool = True,
        tol: float = 1e-3,
        cache_size: float = 1024,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.similarity = similarity
        self.C = C  # type: ignore[assignment]
        self.class_weight = class_weight
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "RelationClassifier":
        """Learns from sentences that all have the same two marks, and their labels."""
        sentences = items(as_batch(X))
        first = sentences[0] if sentences else None
        names = sorted(first.marks) if isinstance(first, Sentence) else []
        super().fit(list(_views(sentences, names)), y, sample_weight)
        self.mark_names_ = names
        self._note_parser(sentences)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = tags.input_tags.sparse = False
        return tags

    def _checked_kernel(self) -> Kernel:
        own = None if self.kernel is None else as_kernel(self.kernel)
        if own is not None and own._views() is not None:
            if self.similarity is not None:
                raise ValueError("similarity does not apply to a kernel on views: put it in there")
            return own
        similarity = None if self.similarity is None else checked_similarity(self.similarity)
        return relation_kernel(own, similarity)

    def _task(self, y: Any, weights: Floats) -> Task:
        cost = 1.0 if self.C is None else self.C
        return SVC(None, C=cost, class_weight=self.class_weight)._task(y, weights)

    def _as_learned(self, X: Any) -> Batch:
        is_stream = isinstance(X, Iterator)
        views = _views(X if is_stream else items(as_batch(X)), self.mark_names_)
        return super()._as_learned(views if is_stream else list(views))


def _views(sentences: Any, names: list[str]) -> Iterator[dict[str, Any]]:
    for number, sentence in enumerate(sentences):
        if not isinstance(sentence, Sentence):
            raise TypeError(
                f"example {number}: expected a Sentence, from read_sentences or parse_text, "
                f"not {type(sentence).__name__}; on the command line, add --parse en_core_web_sm"
            )
        if len(names) != 2 or sorted(sentence.marks) != names:
            wanted = f"the marks {names}" if len(names) == 2 else "two marks"
            raise ValueError(f"example {number} needs {wanted}, but has {sorted(sentence.marks)}")
        yield views_of(sentence)
