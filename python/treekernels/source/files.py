"""Finding source files, and telling which are not worth parsing."""

import errno
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from treekernels.formats.text import FilePath

Paths: TypeAlias = FilePath | Iterable[FilePath]
# Each is a name and the reason.
Skipped: TypeAlias = list[tuple[str, str]]

_MAX_BYTES = 2_000_000
# Longer texts with longer lines than this, on average, are minified.
_MINIFIED_LENGTH, _MINIFIED_LINE = 3000, 500


def as_paths(paths: Paths) -> list[Path]:
    found = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    for path in found:
        if not path.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    return found


def name_of(path: Path) -> str:
    """Bytes that are not text are spelled out, so that the name can be printed."""
    return os.fsencode(path).decode(errors="backslashreplace")


def origin_of(path: Path) -> str:
    """The same however the path is spelled. A link to a file is a file of its own."""
    return name_of(path.resolve() if path.is_dir() else path.parent.resolve() / path.name)


def source_files(root: Path, suffixes: Mapping[str, str], skipped: Skipped) -> Iterator[Path]:
    """Sorted. Hidden files and folders are left out, and so is what a `.gitignore` names."""
    if not root.is_dir():
        yield root
        return

    def note(error: OSError) -> None:
        skipped.append((name_of(Path(error.filename)), str(error.strerror)))

    rules_in: dict[Path, list[tuple[Path, Any]]] = {root: []}
    for name, below, files in os.walk(root, onerror=note):
        rules = rules_in.pop(folder := Path(name))
        if (folder / ".gitignore").is_file():
            rules = [(folder, _rules(folder / ".gitignore")), *rules]
        below[:] = sorted(own for own in below if not _is_ignored(folder / own, "/", rules))
        for own in below:
            rules_in[folder / own] = rules
            if (folder / own).is_symlink():
                skipped.append((name_of(folder / own), "it is a link to a folder: name it itself"))
        for path in (folder / own for own in sorted(files)):
            if path.suffix.lower() in suffixes and not _is_ignored(path, "", rules):
                yield path


def _rules(path: Path) -> Any:
    try:
        from pathspec import GitIgnoreSpec
    except ImportError:
        raise ImportError(
            "reading folders needs pathspec: pip install 'treekernels[code]'"
        ) from None
    patterns: list[Any] = []
    for line in path.read_text("utf-8-sig", "replace").splitlines():
        try:
            patterns += GitIgnoreSpec.from_lines([line]).patterns
        except ValueError:
            continue  # Git passes over a malformed line too.
    return GitIgnoreSpec(patterns)


def _is_ignored(path: Path, ending: str, rules: list[tuple[Path, Any]]) -> bool:
    """The innermost `.gitignore` that has a say decides."""
    if path.name.startswith("."):
        return True
    for folder, own in rules:
        verdict = own.check_file(path.relative_to(folder).as_posix() + ending).include
        if verdict is not None:
            return bool(verdict)
    return False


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
