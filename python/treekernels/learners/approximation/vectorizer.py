"""The encoder `Fragments`, as a step of scikit-learn's pipelines."""

from collections.abc import Iterator, Sized
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from treekernels import checks
from treekernels.batches import Batch, chunks
from treekernels.data_frames import is_frame
from treekernels.encoders.fragments import TREES_PER_CHUNK, Fragments
from treekernels.parameters import parameters
from treekernels.running import progress_bar, running


@parameters
class FragmentVectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turns trees into sparse rows of length 1, with a column for each small fragment.

    It is to trees what `TfidfVectorizer` is to text. Follow it with `SVC(LinearKernel())`, and
    training takes time in proportion to the number of trees. X may be an iterator.

    Parameters
    ----------
    depth, binary, idf, min_count
        As in `encoders.Fragments`.
    n_jobs, verbose
        As in `SVC`.
    """

    depth: int = Fragments.depth
    _: KW_ONLY
    binary: bool = Fragments.binary
    idf: float = Fragments.idf
    min_count: int = Fragments.min_count
    n_jobs: int | None = None
    verbose: bool = False

    _stored = ("encoder_",)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learns which fragments these trees hold, and how rare each is."""
        self._count(X, keeps_rows=False)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """`fit` and `transform` in one pass over the trees."""
        return self._count(X, keeps_rows=True).tocsr()

    def transform(self, X: Any) -> Any:
        """A CSR matrix with a row per tree. Fragments that `fit` did not see count for nothing."""
        check_is_fitted(self)
        parts, bar = (
            [],
            progress_bar(self.verbose, total=_total(X), desc="fragments", unit=" trees"),
        )
        with bar as advance, running(self.n_jobs) as run:
            for batch, numbers in _chunks(X):
                parts.append(self.encoder_.encode(batch, numbers, run).tocsr())
                advance(len(numbers))
        if not parts:
            return sparse.csr_matrix((0, self.encoder_.vocabulary_.width))
        return parts[0] if len(parts) == 1 else sparse.vstack(parts, format="csr")

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Each column's fragment, such as `(NP D N)` or `S > VP`. The most frequent come first."""
        check_is_fitted(self)
        with running(self.n_jobs) as run:
            return np.array(self.encoder_.vocabulary_.table.names(run), object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags

    def _count(self, X: Any, keeps_rows: bool) -> Any:
        encoder = Fragments(self.depth, binary=self.binary, idf=self.idf, min_count=self.min_count)
        with running(self.n_jobs) as run:
            rows = encoder._count(_chunks(X), _total(X), run, self.verbose, keeps_rows)
        self.encoder_: Fragments = encoder
        return rows

    def _check_loaded(self) -> None:
        checks.part(self.encoder_, Fragments).check_state()


def _total(X: Any) -> int | None:
    return len(X) if isinstance(X, Sized) and not sparse.issparse(X) else None


def _chunks(X: Any) -> Iterator[tuple[Batch, range]]:
    for batch, numbers in chunks(X, TREES_PER_CHUNK):
        if is_frame(batch):
            raise TypeError("FragmentVectorizer takes one column of trees, such as frame['tree']")
        yield batch, numbers
