"""From files and folders to units: the files, functions or submissions that are compared."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from treekernels import checks
from treekernels._core import Tree
from treekernels.source.files import (
    Paths,
    Skipped,
    as_paths,
    name_of,
    origin_of,
    read_code,
    source_files,
)
from treekernels.source.grammars import grammar_of
from treekernels.source.languages import checked_language, languages_by_suffix
from treekernels.source.nodes import MAX_NODES, Nodes
from treekernels.source.syntax import Syntax, syntax_of
from treekernels.source.unit import Listing, SourceUnit

UNITS = ("file", "function", "folder")


@dataclass(frozen=True)
class Sources:
    """The trees `X`, their `names`, and a name and a reason for each file that is `skipped`."""

    X: list[Tree] = field(repr=False)
    names: list[str]
    skipped: Skipped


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
    if not isinstance(text, str):
        raise TypeError(f"text must be the code as a str, not {type(text).__name__}")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    [(_, nodes)] = _parsed([_File("", checked_language(language), text)])
    return nodes.tree()


def read_source(paths: Paths, unit: str = "file", language: str | None = None) -> Sources:
    """The trees of `parse_source`, as an object with `.X`, `.names` and `.skipped`.

    `.skipped` has a name and a reason for each binary, minified, huge or empty file.

    Parameters
    ----------
    paths : a file or folder, or several
        Folders are searched in depth, without hidden files and those that a `.gitignore` names.
    unit : "file", "function" or "folder"
        What gives one tree. With "folder", several paths are a submission each. A single folder
        holds a submission per entry, unless at least half of its entries are source files.
    language : str or None
        None goes by each file's suffix. With a language, a folder gives only its files in that
        language, and a file that is named is read in it, whatever its suffix.
    """
    units = list((reader := Reader(unit, language)).units(paths))
    trees = [own.nodes().tree() for own in units]
    return Sources(trees, [own.name for own in units], reader.skipped)


class Reader:
    def __init__(
        self,
        unit: str,
        language: str | None,
        known: Iterable[SourceUnit] = (),
        verbose: bool = False,
    ) -> None:
        """A file that has not changed since it gave its `known` units is not parsed again."""
        self.unit = checks.choice("unit", unit, UNITS)
        self.language = None if language is None else checked_language(language)
        self.suffixes = languages_by_suffix(self.language)
        self.verbose = verbose
        self.skipped: Skipped = []
        self.origins: set[str] = set()  # Those whose text it has read.
        self._known: dict[tuple[str, str], list[SourceUnit]] = {}
        for own in known:
            if own.is_whole:
                self._known.setdefault((own.origin, own.digest), []).append(own)

    def units(self, paths: Paths) -> Iterator[SourceUnit]:
        return self._read(self._groups(as_paths(paths)))

    def submission(self, paths: list[Path]) -> Iterator[SourceUnit]:
        """All their files as one unit."""
        files = [own for root in paths for own in source_files(root, self.suffixes, self.skipped)]
        return self._read({paths[0]: files})

    def _read(self, groups: dict[Path, list[Path]]) -> Iterator[SourceUnit]:
        for path, members in tqdm(groups.items(), "reading", disable=not self.verbose):
            if not (files := list(filter(None, map(self._file, members)))):
                continue
            contents = json.dumps([(own.language, own.text) for own in files]).encode()
            source = origin_of(path), hashlib.sha256(contents).hexdigest()[:32]
            self.origins.add(source[0])
            try:
                yield from self._known.get(source) or self._units(name_of(path), source, files)
            except ValueError as reason:
                self.skipped.append((name_of(path), str(reason)))

    def _groups(self, roots: list[Path]) -> dict[Path, list[Path]]:
        """The files of each submission; for the other units, each file alone."""
        found = {
            root: list(source_files(root, self.suffixes, self.skipped)) for root in _distinct(roots)
        }
        if self.unit != "folder":
            return {path: [path] for path in _distinct(chain.from_iterable(found.values()))}
        if len(roots) == 1 and roots[0].is_dir():
            entries: dict[Path, list[Path]] = {}
            for path in found[roots[0]]:
                entries.setdefault(roots[0] / path.relative_to(roots[0]).parts[0], []).append(path)
            if 2 * sum(entry.is_dir() for entry in entries) > len(entries):
                folders = (
                    own for own in roots[0].iterdir() if own.is_dir() and not own.is_symlink()
                )
                found = {own: [] for own in folders if not own.name.startswith(".")} | entries
                found = dict(sorted(found.items()))
        empty = (name_of(folder) for folder, members in found.items() if not members)
        self.skipped += [(name, "it holds no source files, or only ignored ones") for name in empty]
        return found

    def _file(self, path: Path) -> _File | None:
        try:
            if (language := self.language or self.suffixes.get(path.suffix.lower())) is None:
                raise ValueError("its suffix is of no known language: name the language")
            return _File(name_of(path), language, read_code(path))
        except ValueError as reason:
            self.skipped.append((name_of(path), str(reason)))
            return None

    def _units(self, name: str, source: tuple[str, str], files: list[_File]) -> list[SourceUnit]:
        parsed = _parsed(files)
        if all(len(nodes) == 1 for _, nodes in parsed):
            raise ValueError("it holds no code")
        if sum(len(nodes) for _, nodes in parsed) >= MAX_NODES:
            raise ValueError(f"it is too large: the limit is {MAX_NODES:,} nodes")
        if self.unit == "function":
            return _functions(files[0], source, *parsed[0])
        listings, shift = [], 0
        for file in files:
            listings.append(Listing(file.name, 1, shift, file.text))
            shift += len(listings[-1].lines())
        parts = [nodes for _, nodes in parsed]
        nodes = Nodes.joined(parts, [own.shift for own in listings]) if parts[1:] else parts[0]
        own_names = {syntax.references[node] for syntax, _ in parsed for node in syntax.hidden}
        return [SourceUnit.of(name, source, own_names, nodes, listings)]


def _distinct(paths: Iterable[Path]) -> list[Path]:
    """Paths that overlap, or are spelled in two ways, must not make a file its own copy."""
    first_spellings: dict[str, Path] = {}
    for path in paths:
        first_spellings.setdefault(origin_of(path), path)
    return list(first_spellings.values())


def _parsed(files: list[_File]) -> list[tuple[Syntax, Nodes]]:
    """What one of the files defines is the author's own in all of them."""
    codes = [own.text.replace("\0", "").encode(errors="replace") for own in files]
    syntaxes = [
        syntax_of(code, grammar_of(own.language)) for own, code in zip(files, codes, strict=True)
    ]
    defined = {name for syntax in syntaxes for name in syntax.defined}
    for syntax in syntaxes:
        syntax.hide(defined)
    return [(syntax, Nodes.of(syntax, code)) for syntax, code in zip(syntaxes, codes, strict=True)]


def _functions(
    file: _File, source: tuple[str, str], syntax: Syntax, whole: Nodes
) -> list[SourceUnit]:
    units, lines, seen = [], file.text.split("\n"), Counter[str]()
    own_names = defaultdict(set)
    for node in syntax.hidden:
        own_names[syntax.scopes[node]].add(syntax.references[node])
    for root in (own for own in syntax.functions if syntax.scopes[own] == own):
        function, nodes = syntax.functions[root].decode(), whole.subtree(root)
        first, last = int(nodes.first_lines[0]), int(nodes.last_lines[0])
        seen[name := f"{file.name}:{first}:{function}"] += 1
        name += f"#{seen[name]}" if seen[name] > 1 else ""
        listing = Listing(file.name, first, 0, "\n".join(lines[first - 1 : last]))
        units.append(SourceUnit.of(name, source, own_names[root], nodes, [listing]))
    if not units:
        raise ValueError("it holds no functions")
    return units
