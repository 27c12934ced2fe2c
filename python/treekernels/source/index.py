"""The search for programs that are alike."""

import warnings

import numpy as np

from treekernels import checks
from treekernels.batches import Floats, Indices
from treekernels.formats.text import FilePath
from treekernels.search.index import KernelIndex
from treekernels.source.collection import SourceCollection
from treekernels.source.comparison import Comparison, compare
from treekernels.source.features import Match
from treekernels.source.files import Paths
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

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("a.py").write_text("def mean(xs): return sum(xs) / len(xs)")
    >>> _ = Path("b.py").write_text("def average(v): return sum(v)/len(v)  # Mine.")
    >>> index = tk.SourceIndex().fit(["a.py", "b.py"])
    >>> round(index.similarity("a.py", "b.py"), 6)
    1.0
    """

    def similarity(self, a: FilePath, b: FilePath) -> float:
        """The similarity of two units, given by their names."""
        corpus, space = self._searchable()
        return float(space.similarities(np.array([[corpus.row(a), corpus.row(b)]]))[0])

    def containment(self, a: FilePath, b: FilePath) -> float:
        """How much of the smaller unit the other holds, from 0 to 1. Padding does not lower it."""
        corpus, space = self._searchable()
        return float(space.containments(np.array([[corpus.row(a), corpus.row(b)]]))[0])

    def shared_part(self, a: FilePath, b: FilePath) -> float:
        """The size in nodes of the largest stretch that both have. Common code counts for less."""
        corpus, space = self._searchable()
        return float(space.shared_parts(np.array([[corpus.row(a), corpus.row(b)]]), 1)[0])

    def compare(
        self, threshold: float | None = None, *, top: int | None = None, min_size: int | None = None
    ) -> Comparison:
        """What `treekernels similar` finds: an object with `.pairs`, `.groups` and `.notes`.

        Parameters
        ----------
        threshold : float or None
            The similarity from which a pair is flagged. None flags the pairs that stand out from
            the rest by any measure or, among functions without owners, those from 0.7.
        top : int or None
            The most pairs to list. None is 100, or with a threshold all. Groups are never cut.
        min_size : int or None
            Units of fewer nodes are left out. None is 40 for functions, and 0 otherwise.
        """
        return compare(self, None, threshold, top, min_size=min_size)

    def matches(self, a: FilePath, b: FilePath) -> list[Match]:
        """`((first, last line in a), (first, last line in b), weight)`, the heaviest first.

        Lines count from 1. A weight is the part of the similarity that those lines give, before
        any `n_components`. A submission's lines run on through its files: see `locate`.
        """
        corpus, space = self._searchable()
        return space.features.matches(corpus.row(a), corpus.row(b))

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
        owners = self._searchable()[0].owners
        values, indices = self._kernel_index()._nearest_others(k, owners)
        return values.clip(-1, 1), indices

    def _kernel_index(self) -> KernelIndex:
        return self._searchable()[1].index(self.n_jobs, self.verbose)
