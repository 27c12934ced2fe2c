"""From files and folders to units: the files, functions or submissions that are compared."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from treekernels import checks
from treekernels._core import MAX_NODES, Syntax, Tree, join_files
from treekernels.running import progress_bar
from treekernels.source.files import (
    Paths,
    as_paths,
    distinct,
    listed_name,
    name_of,
    origin_of,
    read_code,
    source_files,
)
from treekernels.source.grammars import syntax_of
from treekernels.source.languages import checked_language, languages_by_suffix
from treekernels.source.tally import Skipped, Tally
from treekernels.source.unit import Listing, Source, SourceUnit

UNITS = ("file", "function", "folder")


@dataclass(frozen=True)
class Sources:
    """The trees `X`, their `names`, the files `read`, and those `skipped`, each with a reason."""

    X: list[Tree] = field(repr=False)
    names: list[str]
    skipped: Skipped
    read: list[str] = field(repr=False)


class _File(NamedTuple):
    name: str
    language: str
    text: str


def parse_source(text: str, language: str) -> Tree:
    """A program's syntax tree, without its comments, layout, imports and the author's own names.

    It needs the `code` extra. Code with syntax errors gives a tree too.

    Parameters
    ----------
    text : str
    language : str
        "python", "java", "c", "cpp", "csharp", "javascript", "typescript", "tsx", "go" or "rust".
    """
    return _tree_of(_parsed_text(text, language))


def parse_source_with_spans(text: str, language: str) -> tuple[Tree, list[tuple[int, int]]]:
    """The tree of `parse_source`, and a span for each of its nodes and leaves, in preorder.

    A span `(start, stop)` says that the node stands for `text[start:stop]`.
    """
    syntax = _parsed_text(text, language)
    return _tree_of(syntax), syntax.spans_in(text.encode(errors="replace").decode())


def read_source(paths: Paths, unit: str = "file", language: str | None = None) -> Sources:
    """The trees of `parse_source`, as an object with `.X`, `.names`, `.read` and `.skipped`.

    `.read` names the files that were read. `.skipped` has a name and a reason for every other one;
    a name that ends in "/" stands for a whole folder.

    Parameters
    ----------
    paths : a file or folder, or several
        Folders are searched in depth, without hidden files and links that lead elsewhere. In a
        folder that is itself a git checkout, what git ignores is skipped too.
    unit : "file", "function" or "folder"
        What gives one tree. With "folder", several paths are a submission each. A single folder
        holds a submission per entry, unless at least half of its entries are source files.
    language : str or None
        None goes by each file's suffix. With a language, a folder gives only its files in that
        language, and a file that is named is read in it, whatever its suffix.
    """
    units = list(Reader(unit, language, tally := Tally()).units(paths))
    trees, names = [found.nodes().tree() for found in units], [found.name for found in units]
    return Sources(trees, names, tally.skipped, sorted(tally.read))


class Reader:
    def __init__(
        self,
        unit: str,
        language: str | None,
        tally: Tally,
        known: Iterable[SourceUnit] = (),
        verbose: bool = False,
    ) -> None:
        """A file that has not changed since it gave its `known` units is not parsed again."""
        self.unit = checks.choice("unit", unit, UNITS)
        self.language = None if language is None else checked_language(language)
        self.suffixes = languages_by_suffix(self.language)
        self.tally, self.verbose = tally, verbose
        # By origin, the names of the files or submissions that it tried to read and could not.
        self.failed: dict[str, str] = {}
        self._outward_links: set[Path] = set()
        self._known: dict[Source, list[SourceUnit]] = {}
        for old in known:
            if old.is_whole:
                self._known.setdefault((old.origin, old.digest), []).append(old)

    def units(self, paths: Paths) -> Iterator[SourceUnit]:
        return self._read(self._groups(as_paths(paths)))

    def some_units(self, paths: Paths) -> list[SourceUnit]:
        """As `units`, but none at all is an error."""
        if not (units := list(self.units(paths := as_paths(paths)))):
            raise self.nothing_in(paths)
        return units

    def some_files(self, paths: Paths) -> list[_File]:
        """Their texts, unparsed. None at all is an error."""
        if not (files := list(filter(None, map(self._file, self._groups(as_paths(paths)))))):
            raise self.nothing_in(paths)
        self.tally.read.update(file.name for file in files)
        return files

    def nothing_in(self, paths: Paths) -> ValueError:
        causes = "; ".join(self.tally.by_reason()) or "it is empty"
        where = ", ".join(map(name_of, as_paths(paths)))
        hint = "; for other suffixes, name the files and their language" * ("suffix" in causes)
        return ValueError(f"found no source code in {where:.200}: {causes}{hint}")

    def submission(self, paths: list[Path]) -> Iterator[SourceUnit]:
        """All their files as one unit."""
        return self._read({paths[0]: list(chain.from_iterable(self._found(paths).values()))})

    def _read(self, groups: dict[Path, list[Path]]) -> Iterator[SourceUnit]:
        with progress_bar(self.verbose, total=len(groups), desc="reading") as advance:
            for path, members in groups.items():
                files = list(filter(None, map(self._file, members)))
                contents = json.dumps([(file.language, file.text) for file in files]).encode()
                source = origin_of(path), hashlib.sha256(contents).hexdigest()[:32]
                try:
                    yield from self._known.get(source) or self._units(name_of(path), source, files)
                except ValueError as reason:
                    self.tally.skip(listed_name(path), str(reason))
                    if members:
                        self.failed[source[0]] = listed_name(path)
                else:
                    self.tally.read.update(file.name for file in files)
                advance(1)

    def _found(self, roots: list[Path]) -> dict[Path, list[Path]]:
        found, self._outward_links = source_files(roots, self.suffixes, self.tally)
        return found

    def _groups(self, roots: list[Path]) -> dict[Path, list[Path]]:
        """The files of each submission; for the other units, each file alone."""
        found = self._found(roots)
        if self.unit != "folder":
            return {path: [path] for path in distinct(chain.from_iterable(found.values()))}
        if len(roots) > 1 or not roots or not (root := roots[0]).is_dir():
            return found
        entries: dict[Path, list[Path]] = {}
        for path in found[root]:
            entries.setdefault(root / path.relative_to(root).parts[0], []).append(path)
        if 2 * sum(entry.is_dir() for entry in entries) <= len(entries):
            return found
        folders = (entry for entry in root.iterdir() if listed_name(entry).endswith("/"))
        return dict(sorted(({folder: [] for folder in folders} | entries).items()))

    def _file(self, path: Path) -> _File | None:
        try:
            if path in self._outward_links:
                raise ValueError("it is a link to something other than the code that is read")
            if (language := self.language or self.suffixes.get(path.suffix.lower())) is None:
                raise ValueError("it is of no known language: name the language")
            return _File(name_of(path), language, read_code(path))
        except ValueError as reason:
            self.tally.skip(name_of(path), str(reason))
            return None

    def _units(self, name: str, source: Source, files: list[_File]) -> list[SourceUnit]:
        if not files:
            raise ValueError("it holds no source file that can be read")
        syntaxes = [syntax_of(file.text, file.language) for file in files]
        if all(len(syntax) == 1 for syntax in syntaxes):
            raise ValueError("it holds no code")
        if sum(map(len, syntaxes)) >= MAX_NODES:
            raise ValueError(f"it is too large: the limit is {MAX_NODES:,} nodes")
        if self.unit == "function":
            return _functions(files[0], source, syntaxes[0])
        listings, shift = [], 0
        for file in files:
            listings.append(Listing(file.name, 1, shift, file.text))
            shift += len(listings[-1].lines())
        parts = list(zip(syntaxes, (listing.shift for listing in listings), strict=True))
        return [SourceUnit.of(name, source, *join_files(parts), listings)]


def _parsed_text(text: str, language: str) -> Syntax:
    if not isinstance(text, str):
        raise TypeError(f"text must be the code as a str, not {type(text).__name__}")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return syntax_of(text, checked_language(language))


def _tree_of(syntax: Syntax) -> Tree:
    return join_files([(syntax, 0)])[1].tree()


def _functions(file: _File, source: Source, syntax: Syntax) -> list[SourceUnit]:
    units, lines, seen = [], file.text.split("\n"), Counter[str]()
    for function, own_names, nodes in syntax.functions():
        first, last = nodes.lines()
        seen[name := f"{file.name}:{first}:{function}"] += 1
        name += f"#{seen[name]}" if seen[name] > 1 else ""
        listing = Listing(file.name, first, 0, "\n".join(lines[first - 1 : last]))
        units.append(SourceUnit.of(name, source, own_names, nodes, [listing]))
    if not units:
        raise ValueError("it holds no functions")
    return units
