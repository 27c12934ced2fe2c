"""Which folders and files are whose: telling a class from a project, and finding its students."""

import re
from collections.abc import Container
from os.path import lexists
from pathlib import Path
from statistics import median

from treekernels.source.entries import Entry

LAYOUTS = ("auto", "class", "submissions", "project")

# How Moodle, Canvas and Blackboard begin the name of what a student hands in.
_EXPORTED = re.compile(
    r"(.+_\d+)_assignsubmission_"
    r"|(.+?)_(?:(?i:late)_)?(\d{3,})_(?:question_\d+_)?\d{3,}_."
    r"|.+_([^_]+)_attempt_\d{4}-"
)
# Folders that are the parts of some work, and no one's names.
_PART = re.compile(
    r"(?i)(src|source|lib|include|inc|bin|app|main|test|testing|spec|doc|example|script|tool|util"
    r"|core|common|model|view|controller|service|component|api|cli|client|server|backend|frontend"
    r"|pkg|cmd|internal|package|java|python|com|org|static|public|build|dist|benchmark)s?"
)
_EXERCISE_OR_YEAR = re.compile(
    r"(?i)(hw|homework|lab|week|day|assignment|ex|exercise|q|question|task|part|problem|project"
    r"|chapter|section|v|y|year|fall|spring)[-_ ]?\d+\w?|(19|20)\d\d"
)
_FILES_OF_PROJECT = frozenset(
    ".git __init__.py pyproject.toml setup.py package.json Cargo.toml go.mod pom.xml "  # noqa: SIM905
    "build.gradle build.gradle.kts build.sbt CMakeLists.txt composer.json Gemfile".split()
)


def submissions_in(
    roots: list[Entry], layout: str, unit: str, known_classes: Container[Path]
) -> tuple[list[Entry] | None, str | None]:
    """None for one project. Also a sentence that says how they were read, if there was a choice."""
    with_code = _with_code(roots)
    if layout == "auto":
        is_known = all(Path(root.origin).parent in known_classes for root in with_code)
        layout = "submissions" if known_classes and is_known else _guess(with_code, unit)
    where = _some_of(roots)
    if layout == "project" and unit != "folder":
        folders = [root for root in roots if root.is_folder]
        is_flat = len(folders) < 2 and not any(x.is_folder for y in folders for x in y.children)
        note = f"read {where} as one project; if it is students' work, use --layout class or "
        # In a flat folder, a file is all that one student could have.
        return None, None if is_flat and unit == "file" else note + "submissions"
    if layout == "class":
        found = [student for root in roots for student in _students_in(root)]
        held, other = "a class" if len(roots) == 1 else "classes", "submissions or project"
    else:
        found = _by_student(roots)
        held, other = "one submission" + " each" * (len(roots) > 1), "class"
    if found != roots:
        count = len(students := _with_code(found))
        held = f"{held if layout == 'class' else 'a class'} of {count:,} ({_some_of(students)})"
    within = "" if unit == "folder" else f", and compared {unit}s only across submissions"
    return found, f"read {where} as {held}{within}; if that is wrong, use --layout {other}"


def _guess(roots: list[Entry], unit: str) -> str:
    """Folders must be someone's. But owners hide pairs of files, so those need more evidence."""
    classes = [_unwrapped(root) for root in roots]
    holds_students = _holds_folders if unit == "folder" else _holds_students
    if roots and all(_is_export(x.children) or holds_students(x.children) for x in classes):
        # Students who divide their work alike, as into `sorting` and `graphs`, are no classes.
        labels = [{child.label for child in _with_code(x.children)} for x in classes]
        fewest, are_apart = min(map(len, labels)), not set.intersection(*labels)
        if all(_EXERCISE_OR_YEAR.fullmatch(label) for label in labels[0]):
            fewest = 0
        if (
            len(roots) == 1
            or any(_is_export(x.children) for x in classes)
            or (are_apart and fewest > 1)
            or fewest > max(5, len(roots))
        ) and (unit == "folder" or not any(map(_is_project, classes))):
            return "class"
    if unit == "folder" or _is_export(roots):
        return "submissions"
    are_students = _holds_students(roots) and not _is_in_checkout(Path(roots[0].origin).parent)
    return "submissions" if are_students else "project"


def _holds_folders(entries: list[Entry]) -> bool:
    """Whether most are folders, and are not named like the parts of one work."""
    entries = _with_code(entries)
    folders = [entry for entry in entries if entry.is_folder]
    parts = [folder for folder in folders if _PART.fullmatch(folder.label)]
    return 2 * len(folders) > len(entries) and 2 * len(parts) <= len(folders)


def _holds_students(entries: list[Entry]) -> bool:
    """A class has many students with a few files each, unlike years or exercises."""
    entries = _with_code(entries)
    folders = [x for x in entries if x.is_folder and not _PART.fullmatch(x.label)]
    folders = [x for x in folders if not _EXERCISE_OR_YEAR.fullmatch(x.label)]
    if len(folders) < 2 or 4 * len(folders) < 3 * len(entries):
        return False
    sizes = [sum(1 for _ in folder.files()) for folder in folders]
    return median(sizes) <= 3 * len(folders) or all(folder.is_archive for folder in folders)


def _is_project(folder: Entry) -> bool:
    labels = [*folder.skipped, *(child.label for child in folder.children)]
    is_marked = not _FILES_OF_PROJECT.isdisjoint(labels)
    is_kept = _is_in_checkout(Path(folder.origin)) and not folder.is_archive
    are_zips = all(child.is_archive for child in _with_code(folder.children))
    return (is_marked or is_kept) and not (are_zips or _is_export(folder.children))


def _is_in_checkout(folder: Path) -> bool:
    return any(lexists(above / ".git") for above in (folder, *folder.parents))


def _is_export(entries: list[Entry]) -> bool:
    return 2 * sum(bool(_EXPORTED.match(entry.label)) for entry in entries) > len(entries)


def _unwrapped(folder: Entry) -> Entry:
    """The class, if it is all that the folder holds. Zipping a folder wraps it so."""
    inner = folder
    while len(children := _with_code(inner.children)) == 1 and children[0].is_folder:
        if _is_export(inner.children):
            break
        inner = children[0]
    return inner if _is_export(inner.children) or _holds_folders(inner.children) else folder


def _students_in(root: Entry) -> list[Entry]:
    if not (folder := _unwrapped(root)).is_folder:
        return [root]
    if folder.is_archive and len(children := _with_code(folder.children)) == 1:
        folder = children[0] if children[0].is_folder and not _is_export(children) else folder
    students = []
    for entry in _by_student(folder.children):
        # An export beside others, such as another section's, is no student.
        is_export = not _EXPORTED.match(entry.label) and _is_export(_unwrapped(entry).children)
        is_export &= not _is_export(folder.children)
        students += _by_student(_unwrapped(entry).children) if is_export else [entry]
    return students


def _by_student(entries: list[Entry]) -> list[Entry]:
    """An export may put everyone's files side by side, and tell them apart by their names."""
    if not _is_export(entries):
        return entries
    students: dict[str, Entry] = {}
    for entry in entries:
        if (found := _EXPORTED.match(entry.label)) is None:
            students[entry.origin] = entry
            continue
        label = "_".join(filter(None, found.groups()))
        name, origin = (
            path.removesuffix(entry.label) + label for path in (entry.name, entry.origin)
        )
        students.setdefault(origin, Entry(label, name, origin)).children.append(entry)
    return list(students.values())


def _with_code(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if not entry.is_folder or any(entry.files())]


def _some_of(entries: list[Entry]) -> str:
    return ", ".join(entry.name for entry in entries[:2]) + ", ..." * (len(entries) > 2)
