"""Files and folders, on disk or in a zip file, and which of them are wanted."""

import os
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TypeAlias

Patterns: TypeAlias = str | Iterable[str] | None

_CONTAINERS = ARCHIVE, NOTEBOOK = ".zip", ".ipynb"
# Folders of other people's code, and of what tools write.
VENDORED = frozenset(
    "venv site-packages __pypackages__ node_modules bower_components vendor vendored _vendor "  # noqa: SIM905
    "third_party thirdparty third-party 3rdparty Pods CMakeFiles __pycache__ __MACOSX".split()
)
# Whatever its name, a folder that holds one of these is an environment, or a build of .NET.
_MARKS_OF_VENDORED = frozenset({"pyvenv.cfg", "conda-meta", "project.assets.json"})


@dataclass(slots=True, eq=False)
class Entry:
    """A file, or a folder of them. A zip file is a folder."""

    # Its last part, its whole name as the user spelled it, and its absolute path.
    label: str
    name: str
    origin: str
    # A file's path on disk, or its bytes.
    content: str | bytes | None = None
    # Why a file must not be read.
    problem: str | None = None
    children: list["Entry"] = field(default_factory=list)
    # The labels of what a folder holds besides.
    skipped: list[str] = field(default_factory=list)

    @property
    def is_folder(self) -> bool:
        return self.content is None

    @property
    def is_archive(self) -> bool:
        return self.is_folder and suffix_of(self.label) == ARCHIVE

    @property
    def listed_name(self) -> str:
        """Among what is skipped, a folder ends in a slash and stands for all that it holds."""
        return self.name + "/" * (self.is_folder and not self.is_archive)

    def child(self, label: str, content: str | bytes | None = None) -> "Entry":
        """It is not yet among the children."""
        name = label if self.name == "." else self.name.removesuffix(os.sep) + os.sep + label
        return Entry(label, name, self.origin.removesuffix(os.sep) + os.sep + label, content)

    def files(self) -> Iterator["Entry"]:
        """A folder's own come before those of its folders."""
        pending = [self]
        while pending:
            if not (entry := pending.pop()).is_folder:
                yield entry
            elif entry.children:
                pending += sorted(entry.children, key=lambda x: (x.is_folder, x.label))[::-1]


class Selection:
    def __init__(self, suffixes: Container[str], include: Patterns, exclude: Patterns) -> None:
        self.suffixes = suffixes
        self._include, self._exclude = _patterns("include", include), _patterns("exclude", exclude)

    def excludes(self, entry: Entry) -> bool:
        return _fits(entry.name, self._exclude)

    def reason_against(self, entry: Entry, labels_inside: Collection[str] = ()) -> str | None:
        """For what is found in a folder."""
        if self.excludes(entry):
            return "it is excluded"
        if _fits(entry.name, self._include):
            return None
        if entry.label.startswith("."):
            return "it is hidden"
        if entry.is_folder:
            if entry.label in VENDORED or self._is_environment(labels_inside):
                return "it is vendored or generated; --include reads it"
        elif (suffix := suffix_of(entry.label)) not in self.suffixes and suffix not in _CONTAINERS:
            return "its suffix is of no language that is read; --include reads any text"
        return None

    def _is_environment(self, labels: Collection[str]) -> bool:
        """After `python -m venv .`, a student's own files lie beside the mark."""
        has_code = (suffix_of(label) in (NOTEBOOK, ".py") for label in labels)
        return not _MARKS_OF_VENDORED.isdisjoint(labels) and not any(has_code)


def suffix_of(label: str) -> str:
    return label[at:].lower() if (at := label.rfind(".")) > 0 else ""


def _patterns(name: str, given: Patterns) -> list[str]:
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    patterns = [] if given is None else list(several)
    if not all(isinstance(pattern, str | os.PathLike) for pattern in patterns):
        raise TypeError(f"{name} must be a pattern such as '*.txt', or several, not {given!r}")
    return [
        _comparable(str(pattern)).removeprefix("./").removeprefix("**/") for pattern in patterns
    ]


def _comparable(path: str) -> str:
    return path.replace(os.sep, "/").rstrip("/").lower()


def _fits(name: str, patterns: Sequence[str]) -> bool:
    """A pattern is matched against as many of the path's last parts as it has."""
    parts = _comparable(name).split("/") if patterns else []
    for pattern in patterns:
        starts = range(len(parts)) if "**" in pattern else [-1 - pattern.count("/")]
        if any(fnmatchcase("/".join(parts[start:]), pattern) for start in starts):
            return True
    return False
