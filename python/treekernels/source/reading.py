"""From files and folders to units: the files, functions or submissions that are compared."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from treekernels import checks
from treekernels._core import Syntax, Tree, join_files
from treekernels.running import map_in_threads, progress_bar
from treekernels.source.entries import Entry, Patterns, Selection
from treekernels.source.files import Paths, as_paths, entries_at, name_of
from treekernels.source.grammars import syntax_of, with_plain_spaces
from treekernels.source.languages import checked_language, languages_by_suffix
from treekernels.source.layouts import LAYOUTS, submissions_in
from treekernels.source.tally import Skipped, Tally
from treekernels.source.texts import Code, code_of, with_plain_line_ends
from treekernels.source.unit import Source, SourceUnit, function_units, joined_unit, syntaxes_of

UNITS = ("file", "function", "folder")
# A thread takes up to so many files or submissions at once.
_MAX_BATCH = 64


@dataclass(frozen=True)
class Sources:
    """The trees `X`, their `names`, the files `read`, and those `skipped`, each with a reason."""

    X: list[Tree] = field(repr=False)
    names: list[str]
    skipped: Skipped
    read: list[str] = field(repr=False)


class _Job(NamedTuple):
    """A submission or a file, and whose it is."""

    entry: Entry
    owner: str | None = None


def parse_source(text: str, language: str) -> Tree:
    """A program's syntax tree, without its comments, layout, imports and the author's own names.

    It needs the `code` extra. Code with syntax errors gives a tree too.

    Parameters
    ----------
    text : str
    language : str
        "python", "java", "c", "cpp", "csharp", "javascript", "typescript", "tsx", "go", "rust",
        "kotlin", "php", "ruby" or "scala". Any other that Pygments knows, such as "r", "matlab" or
        "text", gives a tree of its tokens.
    """
    return _tree_of(_parsed_text(text, language))


def parse_source_with_spans(text: str, language: str) -> tuple[Tree, list[tuple[int, int]]]:
    """The tree of `parse_source`, and a span for each of its nodes and leaves, in preorder.

    A span `(start, stop)` says that the node stands for `text[start:stop]`.
    """
    syntax = _parsed_text(text, language)
    return _tree_of(syntax), syntax.spans_in(
        with_plain_spaces(text).encode(errors="replace").decode()
    )


def read_source(
    paths: Paths,
    unit: str = "file",
    language: str | None = None,
    *,
    layout: str = "auto",
    include: Patterns = None,
    exclude: Patterns = None,
    n_jobs: int | None = None,
) -> Sources:
    """The trees of `parse_source`, as an object with `.X`, `.names`, `.read` and `.skipped`.

    `.read` names the files that were read. `.skipped` has a name and a reason for every other one;
    a name that ends in "/" stands for a whole folder.

    Parameters
    ----------
    paths : a file, folder or zip file, or several
        They are searched in depth, without hidden files, vendored folders and links that lead
        elsewhere. In a folder that is itself a git checkout, what git ignores is skipped too.
    unit : "file", "function" or "folder"
        What gives one tree. A "folder" is one student's submission.
    language : str or None
        None goes by each file's suffix. With a language, a folder gives only its files in that
        language, and a file that is named is read in it, whatever its suffix.
    layout : "auto", "class", "submissions" or "project"
        With "class", each path holds a submission per entry. With "submissions", each path is one.
        A "project" has no students. "auto" goes by the folders' names and shapes.
    include, exclude : a pattern such as "*.R" or "tests/data", several, or None
        What else to read, and what to leave out. A file without a grammar is read by its tokens.
    n_jobs
        As in `SVC`.
    """
    options = Options(layout, include, exclude, n_jobs)
    units = list(Reader(unit, language, tally := Tally(), options=options).units(paths))
    trees, names = [found.nodes().tree() for found in units], [found.name for found in units]
    return Sources(trees, names, tally.skipped, sorted(tally.read))


class Options(NamedTuple):
    """What may differ from one reading into an index to the next."""

    # None is for files that are nobody's, such as starter code.
    layout: str | None = None
    include: Patterns = None
    exclude: Patterns = None
    n_jobs: int | None = None
    verbose: bool = False


class Reader:
    def __init__(
        self,
        unit: str,
        language: str | None,
        tally: Tally,
        known: Iterable[SourceUnit] = (),
        options: Options = Options(),  # noqa: B008
    ) -> None:
        """A file that has not changed since it gave its `known` units is not parsed again."""
        self.unit = checks.choice("unit", unit, UNITS)
        self.language = None if language is None else checked_language(language)
        self.tally, self._options = tally, options
        if options.layout is not None:
            checks.choice("layout", options.layout, LAYOUTS)
        self._by_suffix = languages_by_suffix(self.language)
        self._selection = Selection(self._by_suffix, options.include, options.exclude)
        # By origin, the names of the files or submissions that it tried to read and could not.
        self.failed: dict[str, str] = {}
        self._known: dict[Source, list[SourceUnit]] = {}
        self._owners: dict[str, str] = {}  # By origin.
        for old in known:
            if old.is_whole:
                self._known.setdefault((old.origin, old.digest), []).append(old)
            if old.owner and options.layout == "auto":
                self._owners[old.origin] = old.owner

    def units(self, paths: Paths) -> Iterator[SourceUnit]:
        return self._read(self._jobs(paths))

    def some_units(self, paths: Paths) -> list[SourceUnit]:
        """As `units`, but none at all is an error."""
        if not (units := list(self.units(paths := as_paths(paths)))):
            raise self.nothing_in(paths)
        return units

    def some_files(self, paths: Paths) -> list[Code]:
        """Their texts, unparsed. None at all is an error."""
        jobs = self._jobs(paths := as_paths(paths))
        if not (files := self._code_in(job.entry for job in jobs)):
            raise self.nothing_in(paths)
        self.tally.read.update(file.name for file in files)
        return files

    def nothing_in(self, paths: Paths) -> ValueError:
        causes = "; ".join(self.tally.by_reason()) or "it is empty"
        where = ", ".join(map(name_of, as_paths(paths)))
        return ValueError(f"found no source code in {where:.200}: {causes}")

    def submission(self, paths: list[Path]) -> Iterator[SourceUnit]:
        """All their files as one unit."""
        first, *_ = roots = entries_at(paths, self._selection, self.tally)
        return self._read([_Job(Entry(first.label, first.name, first.origin, children=roots))])

    def _jobs(self, paths: Paths) -> list[_Job]:
        roots = entries_at(as_paths(paths), self._selection, self.tally)
        classes = {Path(owner).parent for owner in set(self._owners.values())}
        # Without a layout, folders must still be told apart.
        layout = self._options.layout or ("auto" if self.unit == "folder" else "project")
        submissions, note = submissions_in(roots, layout, self.unit, classes)
        self.tally.layouts += [note] if note and self._options.layout else []
        if self.unit == "folder":
            return list({entry.origin: _Job(entry) for entry in submissions or ()}.values())
        jobs: dict[str, _Job] = {}  # Paths that overlap must not make a file a copy of itself.
        for entry in roots if submissions is None else submissions:
            for file in entry.files():
                owner = self._owners.get(file.origin) if submissions is None else entry.origin
                jobs.setdefault(file.origin, _Job(file, owner))
        return list(jobs.values())

    def _read(self, jobs: list[_Job]) -> Iterator[SourceUnit]:
        size = min(_MAX_BATCH, 1 + len(jobs) // 64)
        batches = [jobs[start : start + size] for start in range(0, len(jobs), size)]
        with progress_bar(self._options.verbose, total=len(jobs), desc="reading") as advance:
            for batch in map_in_threads(self._read_batch, batches, self._options.n_jobs):
                for units in batch:
                    yield from units
                advance(len(batch))

    def _read_batch(self, jobs: list[_Job]) -> list[list[SourceUnit]]:
        """Each step is taken for all at once, so that the parser's tables stay in the cache."""
        codes = [self._code_in(job.entry.files()) for job in jobs]
        sources = [
            (job.entry.origin, _digest(files)) for job, files in zip(jobs, codes, strict=True)
        ]
        syntaxes = [
            [] if source in self._known else syntaxes_of(files)
            for source, files in zip(sources, codes, strict=True)
        ]
        return list(map(self._units, jobs, sources, codes, syntaxes))

    def _units(
        self, job: _Job, source: Source, files: list[Code], syntaxes: list[Syntax]
    ) -> list[SourceUnit]:
        entry = job.entry
        try:
            if source in self._known:
                units = self._known[source]
            elif self.unit == "function" and files:
                units = function_units(entry.name, source, files[0], syntaxes[0])
            else:
                units = [joined_unit(entry.name, source, files, syntaxes)]
        except ValueError as reason:
            self.tally.skip(entry.listed_name, str(reason))
            if any(entry.files()):
                self.failed[entry.origin] = entry.listed_name
            return []
        self.tally.read.update(file.name for file in files)
        return [old if old.owner == job.owner else replace(old, owner=job.owner) for old in units]

    def _code_in(self, files: Iterable[Entry]) -> list[Code]:
        found = []
        for file in files:
            try:
                found.append(code_of(file, self.language, self._by_suffix))
            except ValueError as reason:
                self.tally.skip(file.name, str(reason))
        return found


def _digest(files: list[Code]) -> str:
    contents = "\0".join(f"{file.language}\0{file.text}" for file in files)
    return hashlib.sha256(contents.encode()).hexdigest()[:32]


def _parsed_text(text: str, language: str) -> Syntax:
    if not isinstance(text, str):
        raise TypeError(f"text must be the code as a str, not {type(text).__name__}")
    text = with_plain_line_ends(text.removeprefix("\ufeff"))
    return syntax_of(text, checked_language(language))


def _tree_of(syntax: Syntax) -> Tree:
    return join_files([(syntax, 0)])[1].tree()
