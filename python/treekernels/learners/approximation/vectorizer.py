"""Trees as sparse vectors of their small fragments, for a linear learner."""

import copy
from collections.abc import Iterator, Sized
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from treekernels import _core, checks
from treekernels.batches import Batch, chunks, items
from treekernels.conversion import to_trees_or_brackets
from treekernels.data_frames import is_frame
from treekernels.kernels.fragments import FragmentKernel, Vocabulary, checked_settings
from treekernels.learners.base import INPUT_ATTRIBUTES, KernelEstimator, check_part
from treekernels.learners.expansion import Expansion
from treekernels.running import running

_TREES_PER_CHUNK = 8192

# By a learner's own expansion. Each keeps its indexes, so a pipeline's second explanation is quick.
_folded: WeakKeyDictionary[Expansion, Expansion] = WeakKeyDictionary()


class FragmentVectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turns trees into sparse rows of length 1, with a column for each small fragment.

    It is to trees what `TfidfVectorizer` is to text. Follow it with `SVC(LinearKernel())`, and
    training takes time in proportion to the number of trees. X may be an iterator.

    Parameters
    ----------
    depth : int
        The depth at which subtrees are cut. It also counts the nodes of a path, and the
        ancestors that a word is paired with.
    binary : bool
        Count a fragment once in a tree, however often it occurs there.
    idf : float
        The exponent on a fragment's weight, 1 + ln((1 + trees) / (1 + trees that hold it)).
        0 weighs all alike.
    min_count : int
        The fewest training trees that must hold a fragment for it to get a column.
    n_jobs, verbose
        As in `SVC`.
    """

    _stored = ("fragments_",)

    def __init__(
        self,
        depth: int = 3,
        *,
        binary: bool = True,
        idf: float = 0.5,
        min_count: int = 1,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.depth = depth
        self.binary = binary
        self.idf = idf
        self.min_count = min_count
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learns which fragments these trees hold, and how rare each is."""
        self._count(X, keeps_rows=False)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """`fit` and `transform` in one pass over the trees."""
        values, columns, starts = self._count(X, keeps_rows=True)
        # NumPy's own arrays lie in huge pages, where a solver reads rows at random much faster.
        values = values.copy()
        columns = columns.copy()
        return self.fragments_.matrix((values, columns, starts))

    def transform(self, X: Any) -> Any:
        """A CSR matrix with a row per tree. Fragments that `fit` did not see count for nothing."""
        check_is_fitted(self)
        parts = []
        with self._running(X) as progress, running(self.n_jobs) as run:
            for batch, numbers in _chunks(X):
                parts.append(self.fragments_.vectors(batch, numbers, run))
                progress.advance(len(numbers))
        if not parts:
            return sparse.csr_matrix((0, self.fragments_.width))
        return parts[0] if len(parts) == 1 else sparse.vstack(parts, format="csr")

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Each column's fragment, such as `(NP D N)` or `S > VP`. The most frequent come first."""
        check_is_fitted(self)
        with running(self.n_jobs) as run:
            return np.array(self.fragments_.table.names(run), object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags

    def _running(self, X: Any) -> AbstractContextManager[_core.Run]:
        total = len(X) if isinstance(X, Sized) and not sparse.issparse(X) else None
        return running(self.n_jobs, self.verbose, total=total, desc="fragments", unit=" trees")

    def _count(self, X: Any, keeps_rows: bool) -> tuple[Any, Any, Any]:
        settings = checked_settings(self.depth, self.binary, self.idf)
        min_count = checks.count("min_count", self.min_count)
        counter = _core.FragmentCounter(*settings, keeps_rows)
        with self._running(X) as progress, running(self.n_jobs) as run:
            for batch, numbers in _chunks(X):
                counter.add(to_trees_or_brackets(items(batch), numbers, run), numbers, run)
                progress.advance(len(numbers))
            counts, rows = counter.finish(min_count, run)
        vocabulary = Vocabulary(*settings, **counts)
        if not vocabulary.tree_count:
            raise ValueError("X holds no examples")
        if not vocabulary.width:
            raise ValueError(f"no fragment is in {min_count} trees or more: lower min_count")
        self.fragments_ = vocabulary
        return rows

    def _fold(self, learner: KernelEstimator) -> KernelEstimator:
        """One model of trees, from a learner that was fitted on these vectors."""
        check_is_fitted(self)
        check_is_fitted(learner)
        if getattr(learner, "n_features_in_", None) != self.fragments_.width:
            raise ValueError("the learner was not fitted on this FragmentVectorizer's vectors")
        model, inner = copy.copy(learner), learner.expansion_
        model.kernel = FragmentKernel(inner.kernel, vocabulary=self.fragments_)
        if inner not in _folded or _folded[inner].kernel != model.kernel:
            _folded[inner] = replace(inner, kernel=model.kernel)
        model.expansion_ = _folded[inner]
        for name in INPUT_ATTRIBUTES:
            model.__dict__.pop(name, None)
        return model

    def _check_loaded(self) -> None:
        len(check_part(self.fragments_, Vocabulary).table)


def _chunks(X: Any) -> Iterator[tuple[Batch, range]]:
    for batch, numbers in chunks(X, _TREES_PER_CHUNK):
        if is_frame(batch):
            raise TypeError("FragmentVectorizer takes one column of trees, such as frame['tree']")
        yield batch, numbers
