"""Finding the source files on disk."""

# Path's methods raise where a permission is lacking, and take longer than reading a small file.
# ruff: noqa: PTH112, PTH113, PTH118, PTH119

import os
import stat
from collections.abc import Iterable
from functools import cache
from os.path import isdir, islink, realpath
from pathlib import Path
from typing import TypeAlias

from treekernels.formats.text import FilePath
from treekernels.source.archives import Archives
from treekernels.source.entries import ARCHIVE, NOTEBOOK, Entry, Selection, suffix_of
from treekernels.source.git import ignored_by_git
from treekernels.source.tally import Tally

Paths: TypeAlias = FilePath | Iterable[FilePath]

_LINK_TO_FOLDER = "it is a link to a folder: name that folder"
_LINK_ELSEWHERE = "it is a link to something other than the code that is read"


def as_paths(paths: Paths) -> list[Path]:
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [path if isinstance(path, Path) else Path(path) for path in several]


def name_of(path: FilePath) -> str:
    """Bytes that are not text are spelled out, so that the name can be printed."""
    return os.fsencode(path).decode(errors="backslashreplace")


def origin_of(path: Path) -> str:
    """The same however the path is spelled. A link to a file is a file by itself."""
    return name_of(path.resolve() if isdir(path) else path.parent.resolve() / path.name)


def entries_at(paths: list[Path], selection: Selection, tally: Tally) -> list[Entry]:
    """Each path once, however often and in however many ways it is spelled."""
    search, roots, resolve = _Search(selection, tally), dict[str, Entry](), cache(realpath)
    # A link among other paths may be a student's, as in `submissions/*`.
    follows_links = all(map(islink, paths))
    for path in map(str, paths):
        mode = os.lstat(path).st_mode
        is_link = stat.S_ISLNK(mode) and not follows_links
        is_folder = isdir(path) if stat.S_ISLNK(mode) else stat.S_ISDIR(mode)
        folder, label = os.path.split(path)  # As `origin_of`, with each folder resolved once.
        origin = name_of(realpath(path) if is_folder else os.path.join(resolve(folder), label))
        root = Entry(os.path.basename(origin), name_of(path), origin, None if is_folder else path)
        if len(paths) > 1 and selection.excludes(root):  # As in `submissions/*`.
            tally.skip(root.listed_name, "it is excluded")
        elif is_link and is_folder:
            tally.skip(root.name, _LINK_TO_FOLDER)
        elif origin not in roots:
            roots[origin] = search.folder(root, path) if is_folder else search.file(root, is_link)
    search.check_links(roots.values())
    return list(roots.values())


class _Search:
    def __init__(self, selection: Selection, tally: Tally) -> None:
        self._selection, self._tally, self._archives = selection, tally, Archives(selection, tally)
        self._links: list[Entry] = []

    def file(self, file: Entry, is_link: bool) -> Entry:
        is_archive = suffix_of(file.label) == ARCHIVE
        if is_link:
            file.problem = _LINK_ELSEWHERE
            self._links += [file] * (not is_archive)
        elif is_archive and os.path.isfile(str(file.content)):
            return self._archives.opened(file)
        return file

    def folder(self, root: Entry, path: str) -> Entry:
        ignored = ignored_by_git(Path(path))
        pending = [(root, self._listed(root, path))]
        while pending:
            folder, listed = pending.pop()
            for found in listed:
                is_folder = isdir(found) if found.is_symlink() else found.is_dir()
                entry = folder.child(name_of(found.name), None if is_folder else found.path)
                reason = self._selection.reason_against(entry)
                if not reason and ignored and Path(found.path) in ignored:
                    reason = "git ignores it"
                if not reason and is_folder and found.is_symlink():
                    reason = _LINK_TO_FOLDER
                if not reason and is_folder:
                    inside = self._listed(entry, found.path)
                    reason = self._selection.reason_against(entry, [x.name for x in inside])
                    pending += [(entry, inside)] * (not reason)
                if reason:
                    self._tally.skip(
                        entry.name if found.is_symlink() else entry.listed_name, reason
                    )
                    folder.skipped.append(entry.label)
                else:
                    entry = entry if is_folder else self.file(entry, found.is_symlink())
                    folder.children.append(entry)
        return root

    def check_links(self, roots: Iterable[Entry]) -> None:
        """A link is read if it leads to another source file of the run."""
        files = (file for root in roots for file in root.files()) if self._links else ()
        suffixes = self._selection.suffixes
        targets = {
            file.origin
            for file in files
            if (suffix := suffix_of(file.label)) in suffixes or suffix == NOTEBOOK
        }
        for link in self._links:
            if name_of(realpath(str(link.content))) in targets:
                link.problem = None

    def _listed(self, folder: Entry, path: str) -> list[os.DirEntry[str]]:
        try:
            return sorted(os.scandir(path), key=lambda found: found.name)
        except OSError as error:
            self._tally.skip(folder.listed_name, str(error.strerror))
            return []
