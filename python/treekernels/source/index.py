"""A kept collection of programs, and the search for those that are alike."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from treekernels import checks
from treekernels.batches import Floats, Indices
from treekernels.lazy import Lazy
from treekernels.learners.base import check_part
from treekernels.running import one_thread_at_a_time
from treekernels.source.files import Paths, Skipped, as_paths, origin_of
from treekernels.source.matches import Match, matches_of
from treekernels.source.reading import Reader
from treekernels.source.space import Space
from treekernels.source.unit import SourceUnit


class Corpus:
    """It never changes, so that a search in one thread sees none of an `add` in another."""

    def __init__(self, units: list[SourceUnit]) -> None:
        self.units = units
        self.rows = {unit.name: row for row, unit in enumerate(units)}
        self.spaces: dict[int | None, Lazy[Space]] = {}  # By n_components.

    def row(self, name: Any) -> int:
        if not isinstance(name, str | os.PathLike):
            raise TypeError(f"expected a unit's name, such as index.names_[0], not {name!r:.40}")
        if (row := self.rows.get(text := os.fspath(name))) is not None:
            return row
        origin = origin_of(Path(text))
        if len(rows := [at for at, own in enumerate(self.units) if own.origin == origin]) == 1:
            return rows[0]
        hint = f"; its names are like {self.units[0].name!r}" if self.units else ""
        raise ValueError(f"the index holds no {text!r}{hint}")


class SourceIndex(BaseEstimator):
    """Finds copied and similar code. It needs the `code` extra.

    A similarity is the cosine of two programs' features, from 0 to 1. A feature counts for more
    the fewer programs of the index hold it. So scores shift a little with each `add` or `remove`,
    and always equal those of a fresh `fit`.

    Parameters
    ----------
    unit, language
        As in `read_source`.
    n_components : int or None
        Compare along so many directions, such as 32, in which the programs differ most. That finds
        programs that do the same job, and not copies. Similarities are then from −1 to 1.
    n_jobs, verbose
        As in `SVC`.

    Attributes
    ----------
    skipped_ : a name and a reason for each file that the last `fit` or `add` left out
    """

    _stored = ("_units", "base_", "groups_", "_reading", "skipped_")

    base_: list[SourceUnit]
    groups_: list[list[SourceUnit]]
    skipped_: Skipped
    _reading: tuple[str, str | None]  # The unit and the language, as they were at `fit`.

    def __init__(
        self,
        unit: str = "file",
        *,
        language: str | None = None,
        n_components: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.unit = unit
        self.language = language
        self.n_components = n_components
        self.n_jobs = n_jobs
        self.verbose = verbose

    @one_thread_at_a_time
    def fit(self, paths: Paths, base: Paths | None = None, *, groups: Iterable[Paths] = ()) -> Self:
        """Reads a file or folder, or several.

        Parameters
        ----------
        paths : path or paths
        base : path, paths or None
            Starter code, which counts for nothing.
        groups : a list of paths, or of lists of paths
            For `n_components`: each holds programs that do one job, such as the solutions of an
            earlier exercise. They teach it to overlook style, and are not searched.
        """
        if isinstance(groups, str | os.PathLike):
            raise TypeError("groups must be a list, with a folder or a list of files for each job")
        groups = list(groups)
        if self._components() is None and groups:
            raise ValueError("groups apply only with n_components")
        known = [read_all(Reader(self.unit, self.language), own) for own in groups]
        starter = _starter_code(base, self.unit, self.language) if base else []
        units = read_all(reader := Reader(self.unit, self.language, (), self.verbose), paths)
        self.base_, self.groups_, self.skipped_, self._units = starter, known, reader.skipped, units
        self._reading = self.unit, self.language
        return self

    @one_thread_at_a_time
    def add(self, paths: Paths) -> Self:
        """Reads more. A file or submission that it has already is replaced, if it has changed."""
        if not self.__sklearn_is_fitted__():
            return self.fit(paths)
        new = read_all(reader := self._reader(), paths)
        self._units = _merged(self._units, new, reader.origins)
        self.skipped_ = reader.skipped
        return self

    @one_thread_at_a_time
    def remove(self, names: Any) -> Self:
        """Forgets one unit or several. Those after them move up."""
        check_is_fitted(self)
        several: Iterable[Any] = [names] if isinstance(names, str | os.PathLike) else names
        rows = set(map(self._corpus.row, several))
        cut = {self._units[row].origin for row in rows}
        kept = (unit for row, unit in enumerate(self._units) if row not in rows)
        self._units = [replace(own, is_whole=False) if own.origin in cut else own for own in kept]
        return self

    @property
    def _units(self) -> list[SourceUnit]:
        return self._corpus.units

    @_units.setter
    def _units(self, units: list[SourceUnit]) -> None:
        self._corpus = Corpus(units)
        self.__dict__["_units"] = units  # Where `save` looks for it.

    @property
    def names_(self) -> list[str]:
        """The units' names, which the indices of results count through."""
        return list(self._corpus.rows)

    def similarity(self, a: Any, b: Any) -> float:
        """Of two units, by their names."""
        corpus, space = self._searchable()
        first, second = sparse.csr_matrix(space.vectors([corpus.row(a), corpus.row(b)]))
        return float(np.clip(first.multiply(second).sum(), -1, 1))

    def matches(self, a: Any, b: Any) -> list[Match]:
        """`((first, last line in a), (first, last line in b), weight)`, the heaviest first.

        Lines count from 1. A weight is the part of the similarity that those lines give, before
        any `n_components`. A submission's lines run on through its files: see `locate`.
        """
        corpus, space = self._searchable()
        return matches_of(space.features, *(corpus.units[corpus.row(own)] for own in (a, b)))

    def locate(self, name: Any, line: int) -> tuple[str, int]:
        """The file that holds a line of `matches`, and the line's number there."""
        check_is_fitted(self)
        corpus = self._corpus
        for own in corpus.units[corpus.row(name)].listings():
            if 0 <= line - own.shift - own.first_line < len(own.lines()):
                return own.path, line - own.shift
        raise ValueError(f"{name} has no line {line}")

    def pairs(self, threshold: float) -> tuple[Floats, Indices]:
        """`(similarities, indices)` of the pairs at or above the threshold, the best first.

        `indices` has a row `(i, j)` for each, with i < j.
        """
        if not -1 <= checks.real("threshold", threshold) <= 1:
            raise ValueError(f"threshold must be a similarity from 0 to 1, not {threshold}")
        return self._searchable()[1].within(None, threshold, self.verbose)

    def query(self, paths: Paths, k: int = 10) -> tuple[Floats, Indices]:
        """`(similarities, indices)` of the k best units, for files that need not be in the index.

        There is a row for each of the names that `read_source` gives for these paths.
        """
        k, (_, space) = checks.count("k", k), self._searchable()
        units = read_all(reader := self._reader(), paths)
        if reader.skipped:
            warnings.warn(summary_of(reader.skipped), stacklevel=2)
        return space.nearest(space.vectors_of(units), k, self.verbose)

    def nearest(self, k: int = 10) -> tuple[Floats, Indices]:
        """As `query`, with a row for each of its own units, which does not find itself."""
        values, indices = self._searchable()[1].nearest(
            None, checks.count("k", k) + 1, self.verbose
        )
        is_itself = indices == np.arange(len(indices))[:, None]
        # Among more than k exact copies, a unit may not be in its own row.
        is_itself[~is_itself.any(axis=1), -1] = True
        shape = len(indices), indices.shape[1] - 1
        return values[~is_itself].reshape(shape), indices[~is_itself].reshape(shape)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_corpus")

    def _components(self) -> int | None:
        return (
            None if self.n_components is None else checks.count("n_components", self.n_components)
        )

    def _with_base(self, base: Paths) -> Self:
        self.base_, self._units = _starter_code(base, *self._reading), self._units
        return self

    def _reader(self) -> Reader:
        return Reader(*self._reading, self._units, self.verbose)

    def _searchable(self) -> tuple[Corpus, Space]:
        check_is_fitted(self)
        if not (corpus := self._corpus).units:
            raise ValueError("the index is empty: add files to it")
        count = self._components()
        build = partial(Space, corpus.units, self.base_, self.groups_, count, self.n_jobs)
        return corpus, corpus.spaces.setdefault(count, Lazy()).get(build)

    def _check_loaded(self) -> None:
        for unit in chain(self._units, self.base_, *self.groups_):
            check_part(unit, SourceUnit).check()
        if len(self._corpus.rows) != len(self._units):
            raise ValueError("two of its units have one name")


def _starter_code(base: Paths, unit: str, language: str | None) -> list[SourceUnit]:
    """File by file, and also in the units that it will be compared with."""
    units = read_all(reader := Reader("file", language), paths := as_paths(base), "the base")
    if reader.skipped:
        warnings.warn(f"in the base, {summary_of(reader.skipped)}", stacklevel=4)
    if unit == "folder":
        return units + list(Reader(unit, language).submission(paths))
    return units + (list(Reader(unit, language).units(paths)) if unit == "function" else [])


def _merged(old: list[SourceUnit], new: list[SourceUnit], read: set[str]) -> list[SourceUnit]:
    """What was read again keeps its place. So does a file that has only moved with its folder."""
    moved = {(unit.name, unit.digest): unit.origin for unit in new}
    by_origin: dict[str, list[SourceUnit]] = {origin: [] for origin in read}
    origins = [moved.get((unit.name, unit.digest), unit.origin) for unit in old]
    taken = {unit.name for unit, origin in zip(old, origins, strict=True) if origin not in read}
    for unit in new:
        if unit.name in taken:  # The same relative path, from another working folder.
            rest = unit.name.removeprefix(unit.listings()[0].path)
            unit = replace(unit, name=unit.origin + rest * rest.startswith(":"))
        by_origin[unit.origin].append(unit)
    units = []
    for unit, origin in zip(old, origins, strict=True):
        units += by_origin.pop(origin, []) if origin in read else [unit]
    return units + [own for unit in new for own in by_origin.pop(unit.origin, [])]


def read_all(reader: Reader, paths: Paths, subject: str = "") -> list[SourceUnit]:
    if not (units := list(reader.units(paths))):
        cause = f"it has no file with a suffix of {reader.language or 'a known language'}"
        cause += "; for other suffixes, name the files themselves and their language"
        raise ValueError(
            f"found no source code in {subject or f'{paths!s:.200}'}: "
            f"{summary_of(reader.skipped) if reader.skipped else cause}"
        )
    return units


def summary_of(skipped: Skipped) -> str:
    more = f", and {len(skipped) - 1} more" if skipped[1:] else ""
    return f"skipped {skipped[0][0]} ({skipped[0][1]}){more}"
