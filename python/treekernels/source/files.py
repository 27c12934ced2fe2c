"""Finding source files, and telling which are not worth parsing."""

# Path's methods raise where a permission is lacking, and `isdir` and `islink` do not.
# ruff: noqa: PTH112, PTH114

import errno
import os
from collections.abc import Container, Iterable, Iterator
from os.path import isdir, islink
from pathlib import Path
from typing import TypeAlias

from treekernels.formats.text import FilePath
from treekernels.source.git import ignored_by_git
from treekernels.source.tally import Tally

Paths: TypeAlias = FilePath | Iterable[FilePath]

_MAX_BYTES = 2_000_000
# Longer texts with longer lines than this, on average, are minified.
_MINIFIED_LENGTH, _MINIFIED_LINE = 3000, 500
_LINK_TO_FOLDER = "it is a link to a folder: name that folder"


def as_paths(paths: Paths) -> list[Path]:
    found = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    for path in found:
        if not islink(path) and not path.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    return found


def name_of(path: FilePath) -> str:
    """Bytes that are not text are spelled out, so that the name can be printed."""
    return os.fsencode(path).decode(errors="backslashreplace")


def listed_name(path: Path) -> str:
    """Among what is skipped, a folder ends in a slash and stands for all that it holds."""
    return name_of(path) + "/" * (isdir(path) and not islink(path))


def origin_of(path: Path) -> str:
    """The same however the path is spelled. A link to a file is a file by itself."""
    return name_of(path.resolve() if isdir(path) else path.parent.resolve() / path.name)


def distinct(paths: Iterable[Path]) -> list[Path]:
    """Paths that overlap, or are spelled in two ways, must not make a file a copy of itself."""
    first_spellings: dict[str, Path] = {}
    for path in paths:
        first_spellings.setdefault(origin_of(path), path)
    return list(first_spellings.values())


def source_files(
    roots: list[Path], suffixes: Container[str], tally: Tally
) -> tuple[dict[Path, list[Path]], set[Path]]:
    """Each root's files, and those among them that are links to anything but the others."""
    # A link among other paths may be a student's, as in `submissions/*`.
    chosen_links = set(roots) if all(map(islink, roots)) else set()
    folder_links = {root for root in roots if islink(root) and isdir(root)} - chosen_links
    for link in folder_links:
        tally.skip(name_of(link), _LINK_TO_FOLDER)
    found = {
        root: list(_files_below(root, suffixes, tally)) if isdir(root) else [root]
        for root in distinct(root for root in roots if root not in folder_links)
    }
    files = [path for members in found.values() for path in members]
    links = set(filter(islink, files)) - chosen_links
    targets = {origin_of(path) for path in files if links and path.suffix.lower() in suffixes}
    return found, {link for link in links if name_of(os.path.realpath(link)) not in targets}


def _files_below(root: Path, suffixes: Container[str], tally: Tally) -> Iterator[Path]:
    ignored = ignored_by_git(root)

    def is_wanted(path: Path, is_folder: bool) -> bool:
        if path.name.startswith("."):
            reason = "it is hidden"
        elif path in ignored:
            reason = "git ignores it"
        elif is_folder and islink(path):
            reason = _LINK_TO_FOLDER
        elif not is_folder and path.suffix.lower() not in suffixes:
            reason = "its suffix is of no language that is read"
        else:
            return True
        tally.skip(listed_name(path), reason)
        return False

    def skip_unreadable(error: OSError) -> None:
        tally.skip(listed_name(Path(error.filename)), str(error.strerror))

    for folder, below, names in os.walk(root, onerror=skip_unreadable):
        below[:] = sorted(name for name in below if is_wanted(Path(folder, name), True))
        paths = (Path(folder, name) for name in sorted(names))
        yield from (path for path in paths if is_wanted(path, False))


def read_code(path: Path) -> str:
    """Raises a `ValueError` that says why the file is to be skipped."""
    try:
        if not path.is_file():
            raise ValueError("it is not a regular file")
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"it is too large: the limit is {_MAX_BYTES // 10**6} MB")
        text = path.read_text("utf-8-sig", "replace")
    except OSError as error:
        raise ValueError(error.strerror) from None
    # UTF-16 is half zeros. One in a hundred bytes, or a few in a short file, are only strays.
    if text.count("\0") + text.count("\ufffd") > 2 + len(text) / 100 and "\0" in text:
        raise ValueError("it is binary, or else UTF-16 text: save that as UTF-8")
    if len(text) > max(_MINIFIED_LENGTH, _MINIFIED_LINE * (1 + text.count("\n"))):
        raise ValueError(f"it is minified: its lines average over {_MINIFIED_LINE} characters")
    return text
