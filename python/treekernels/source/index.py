"""The search for programs that are alike."""

import warnings
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from treekernels import checks
from treekernels.batches import Floats, Indices
from treekernels.formats.text import FilePath
from treekernels.lazy import Lazy
from treekernels.search.index import KernelIndex
from treekernels.source.collection import Corpus, SourceCollection
from treekernels.source.features import Match
from treekernels.source.files import Paths
from treekernels.source.space import Space
from treekernels.source.tally import Tally


class SourceIndex(SourceCollection):
    """Finds copied and similar code. It needs the `code` extra.

    A similarity is the cosine of two programs' features, from 0 to 1. A feature counts for more
    the fewer programs of the index hold it. So scores shift a little with each `add` or `remove`,
    and always equal those of a fresh `fit`.

    Parameters
    ----------
    unit, language, layout, include, exclude
        As in `read_source`. In a class, the files or functions of one student make no pair.
    n_components : int or None
        Compare along so many directions, such as 32, in which the programs differ most. That finds
        programs that do the same job, and not copies. Similarities are then from −1 to 1.
    n_jobs, verbose
        As in `SVC`.

    Attributes
    ----------
    read_ : the names of the files that the last `fit` or `add` read; they are not saved
    skipped_ : a name and a reason for every other file that it met, as in `read_source`
    layouts_ : sentences that say how it read the folders; they are not saved
    """

    def similarity(self, a: FilePath, b: FilePath) -> float:
        """Of two units, by their names."""
        corpus, space = self._searchable()
        first, second = sparse.csr_matrix(space.vectors([corpus.row(a), corpus.row(b)]))
        return float(np.clip(first.multiply(second).sum(), -1, 1))

    def matches(self, a: FilePath, b: FilePath) -> list[Match]:
        """`((first, last line in a), (first, last line in b), weight)`, the heaviest first.

        Lines count from 1. A weight is the part of the similarity that those lines give, before
        any `n_components`. A submission's lines run on through its files: see `locate`.
        """
        corpus, space = self._searchable()
        return space.features.matches(*(corpus.units[corpus.row(name)] for name in (a, b)))

    def pairs(self, threshold: float) -> tuple[Floats, Indices]:
        """`(similarities, indices)` of the pairs at or above the threshold, the best first.

        `indices` has a row `(i, j)` for each, with i < j. Units of one owner are no pair.
        """
        if not -1 <= checks.real("threshold", threshold) <= 1:
            raise ValueError(f"threshold must be a similarity from 0 to 1, not {threshold}")
        values, pairs = self._kernel_index().pairs(threshold)
        first, second = self._corpus.owners[pairs.T]
        return values[first != second].clip(-1, 1), pairs[first != second]

    def query(self, paths: Paths, k: int = 10) -> tuple[Floats, Indices]:
        """`(similarities, indices)` of the k best units, for files that need not be in the index.

        There is a row for each of the names that `read_source` gives for these paths.
        """
        k, (_, space) = checks.count("k", k), self._searchable()
        units = self._reader(tally := Tally()).some_units(paths)
        if tally.skipped:
            warnings.warn("; ".join([*tally.by_reason(), tally.counts()]), stacklevel=2)
        values, indices = self._kernel_index().query(space.vectors_of(units), k)
        return values.clip(-1, 1), indices

    def nearest(self, k: int = 10) -> tuple[Floats, Indices]:
        """As `query`, with a row for each of its own units, which finds none of its owner's."""
        k, owners = checks.count("k", k), self._searchable()[0].owners
        values, indices = self._kernel_index()._nearest_others(k + np.bincount(owners).max() - 1)
        is_owners = owners[indices] == owners[:, None]
        order = np.argsort(is_owners, kind="stable")[:, : min(k, (~is_owners).sum(axis=1).min())]
        values, indices = (np.take_along_axis(found, order, 1) for found in (values, indices))
        return values.clip(-1, 1), indices

    def _searchable(self) -> tuple[Corpus, Space]:
        check_is_fitted(self)
        if not (corpus := self._corpus).units:
            raise ValueError("the index is empty: add files to it")
        components = self._components()
        build = partial(Space, corpus.units, self.base_, self.groups_, components, self.n_jobs)
        return corpus, corpus.spaces.setdefault(components, Lazy()).get(build)

    def _kernel_index(self) -> KernelIndex:
        return self._searchable()[1].index(self.n_jobs, self.verbose)
