"""A kept collection of programs: reading them, adding to them and forgetting them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, replace
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Self, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from treekernels import checks
from treekernels.formats.text import FilePath
from treekernels.lazy import Lazy
from treekernels.learners.base import check_part
from treekernels.parameters import parameters
from treekernels.running import one_thread_at_a_time
from treekernels.source.entries import Patterns
from treekernels.source.features import WEIGHTING, Features, Weighting
from treekernels.source.files import Paths, as_paths, origin_of
from treekernels.source.reading import Options, Reader
from treekernels.source.rereading import up_to_date
from treekernels.source.space import Space
from treekernels.source.tally import Tally
from treekernels.source.unit import SourceUnit


class Corpus:
    """It never changes, so that a search in one thread sees none of an `add` in another."""

    def __init__(self, units: list[SourceUnit]) -> None:
        self.units = units
        self.rows = {unit.name: row for row, unit in enumerate(units)}
        # By unit, a number for its owner. A unit without one has a number to itself.
        numbers: dict[str | int, int] = {}
        keys = (row if unit.owner is None else unit.owner for row, unit in enumerate(units))
        self.owners = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
        self.spaces: dict[int | None, Lazy[Space]] = {}  # By n_components.

    def row(self, name: FilePath) -> int:
        if not isinstance(name, str | os.PathLike):
            raise TypeError(f"expected a unit's name, such as index.names_[0], not {name!r:.40}")
        if (row := self.rows.get(text := os.fspath(name))) is not None:
            return row
        origin = origin_of(Path(text))
        if len(rows := [at for at, unit in enumerate(self.units) if unit.origin == origin]) == 1:
            return rows[0]
        hint = f"; its names are like {self.units[0].name!r}" if self.units else ""
        raise ValueError(f"the index holds no {text!r}{hint}")


@parameters
class SourceCollection(BaseEstimator):
    """The units of a `SourceIndex`, which describes the parameters."""

    unit: str = "file"
    _: KW_ONLY
    language: str | None = None
    layout: str = "auto"
    include: Patterns = None
    exclude: Patterns = None
    n_components: int | None = None
    n_jobs: int | None = None
    verbose: bool = False

    _stored = ("_units", "base_", "groups_", "_reading", "skipped_", "_weighting")
    read_ = layouts_ = cast(Sequence[str], ())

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
        reader = Reader(self.unit, self.language, tally := Tally(), (), self._options())
        units, unowned = reader.some_units(paths), self._options()._replace(layout=None)
        reader = Reader(self.unit, self.language, tally, (), unowned)
        known = [reader.some_units(group) for group in groups]
        self.base_ = _starter_code(base, self.unit, self.language, tally, unowned) if base else []
        self.groups_, self._units = known, units
        self._reading = self.unit, self.language  # Later changes of these must not count.
        self.read_, self.skipped_, self.layouts_ = sorted(tally.read), tally.skipped, tally.layouts
        return self

    @one_thread_at_a_time
    def add(self, paths: Paths) -> Self:
        """Reads more. A file or submission is known by its absolute path.

        One that has changed is replaced. One that can no longer be read is dropped, and `skipped_`
        says so. Every other entry stays, even if its file is gone.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(paths)
        reader = self._reader(tally := Tally())
        new = list(reader.units(paths := as_paths(paths)))
        stale = {unit.origin for unit in self._units} & reader.failed.keys()
        if not new and not stale:
            raise reader.nothing_in(paths)
        for origin in stale:
            tally.reasons[reader.failed[origin]] += "; its old entry is dropped from the index"
        self._units = _merged([unit for unit in self._units if unit.origin not in stale], new)
        self.read_, self.skipped_, self.layouts_ = sorted(tally.read), tally.skipped, tally.layouts
        return self

    @one_thread_at_a_time
    def remove(self, names: Paths) -> Self:
        """Forgets one unit or several. Those after them move up."""
        check_is_fitted(self)
        several = [names] if isinstance(names, str | os.PathLike) else names
        rows = set(map(self._corpus.row, several))
        cut = {self._units[row].origin for row in rows}
        kept = (unit for row, unit in enumerate(self._units) if row not in rows)
        self._units = [replace(old, is_whole=False) if old.origin in cut else old for old in kept]
        return self

    @property
    def _units(self) -> list[SourceUnit]:
        return self._corpus.units

    @_units.setter
    def _units(self, units: list[SourceUnit]) -> None:
        self._corpus = Corpus(units)
        self.__dict__["_units"] = units  # Where `save` looks for it.
        self._weighting = WEIGHTING  # A loaded index has its own, until its units change.

    @property
    def names_(self) -> list[str]:
        """The units' names, which the indices of results count through."""
        return list(self._corpus.rows)

    def locate(self, name: FilePath, line: int) -> tuple[str, int]:
        """The file that holds a line of `matches`, and the line's number there."""
        check_is_fitted(self)
        corpus = self._corpus
        for listing in corpus.units[corpus.row(name)].listings():
            if 0 <= line - listing.shift - listing.first_line < len(listing.lines()):
                return listing.path, line - listing.shift
        raise ValueError(f"{name} has no line {line}")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_corpus")

    def _components(self) -> int | None:
        return (
            None if self.n_components is None else checks.count("n_components", self.n_components)
        )

    def _add_base(self, base: Paths, tally: Tally) -> None:
        unowned = self._options()._replace(layout=None)
        every = self.base_ + _starter_code(base, *self._reading, tally, unowned)
        self.base_ = list(
            {(unit.packed_labels, unit.packed_nodes): unit for unit in every}.values()
        )
        self._units = self._units  # Forgets the weights.

    def _reader(self, tally: Tally) -> Reader:
        return Reader(*self._reading, tally, self._units, self._options())

    def _options(self) -> Options:
        # Programs that do one job lie in one folder, and are meant to find each other.
        layout = None if self.layout == "auto" and self.n_components else self.layout
        return Options(layout, self.include, self.exclude, self.n_jobs, self.verbose)

    def _searchable(self) -> tuple[Corpus, Space]:
        check_is_fitted(self)
        if not (corpus := self._corpus).units:
            raise ValueError("the index is empty: add files to it")
        build = partial(self._space_of, corpus.units, self._weighting)
        return corpus, corpus.spaces.setdefault(self._components(), Lazy()).get(build)

    def _space_of(self, units: list[SourceUnit], weighting: Weighting = WEIGHTING) -> Space:
        features = Features(units, self.base_, self.n_jobs, weighting)
        return Space(features, self.groups_, self._components())

    def _check_loaded(self) -> None:
        for unit in chain(self._units, self.base_, *self.groups_):
            check_part(unit, SourceUnit).check()
        if len(self._corpus.rows) != len(self._units):
            raise ValueError("two of its units have one name")
        if np.array(self._weighting[:-1], float).shape != np.shape(WEIGHTING[:-1]):
            raise ValueError("its weights are malformed")
        self._read_again()

    def __setstate__(self, state: dict[str, object]) -> None:
        super().__setstate__(state)
        if self.__sklearn_is_fitted__():
            self._read_again()

    def _read_again(self) -> None:
        """What another grammar or normalisation has read would not equal a new copy of itself."""
        old = [self._units, self.base_, *self.groups_]
        if (new := up_to_date(old, *self._reading)) != old:
            units, self.base_, *self.groups_ = new
            # Not through the setter: the files are the same, so a loaded index keeps its settings.
            self._corpus, self.__dict__["_units"] = Corpus(units), units


def _starter_code(
    base: Paths, unit: str, language: str | None, tally: Tally, options: Options
) -> list[SourceUnit]:
    """File by file, and also in the units that it will be compared with."""
    paths, again = as_paths(base), Reader(unit, language, Tally(), (), options)
    units = Reader("file", language, tally, (), options).some_units(paths)
    if unit == "folder":
        return units + list(again.submission(paths))
    return units + (list(again.units(paths)) if unit == "function" else [])


def _merged(old: list[SourceUnit], new: list[SourceUnit]) -> list[SourceUnit]:
    """What was read again keeps its place, and what has not changed keeps its name."""
    by_origin: dict[str, list[SourceUnit]] = {unit.origin: [] for unit in new}
    staying = {unit for unit in old if unit.origin not in by_origin} | (set(old) & set(new))
    taken = {unit.name for unit in staying}
    for unit in new:
        if unit not in staying and unit.name in taken:
            unit = replace(unit, name=_free_name(unit, taken))
        taken.add(unit.name)
        by_origin[unit.origin].append(unit)
    read_again, units = set(by_origin), []
    for unit in old:
        units += by_origin.pop(unit.origin, []) if unit.origin in read_again else [unit]
    return units + list(chain.from_iterable(by_origin.values()))


def _free_name(unit: SourceUnit, taken: set[str]) -> str:
    """For a relative path that was also given from another working folder."""
    function = unit.name.removeprefix(unit.listings()[0].path)
    absolute = unit.origin + (function if function.startswith(":") else "")
    names = chain([absolute], (f"{absolute}#{number}" for number in count(2)))
    return next(name for name in names if name not in taken)
