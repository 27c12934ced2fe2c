"""Zip files, read in memory. Nothing is written to disk."""

import io
import re
import stat
import zlib
from contextlib import suppress
from typing import TypeAlias
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from treekernels.source.entries import ARCHIVE, Entry, Selection, suffix_of
from treekernels.source.tally import Tally
from treekernels.source.texts import check_size

# Each folder's members and folders, by their labels.
_Contents: TypeAlias = dict[str, "ZipInfo | _Contents"]

MAX_DEPTH = 4
# Of one zip file, and of those inside it each by itself.
MAX_ENTRIES, MAX_CODE_BYTES = 200_000, 500 * 10**6
# Of all the zip files of a run.
MAX_UNPACKED_BYTES = 2 * 10**9
_BYTES_PER_ENTRY = 1000
_MAX_NAME = 1000
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, OverflowError)


class Archives:
    def __init__(self, selection: Selection, tally: Tally) -> None:
        self._selection, self._tally, self._room = selection, tally, MAX_UNPACKED_BYTES

    def opened(self, file: Entry, depth: int = 1) -> Entry:
        """As a folder, which is empty if it cannot be read."""
        folder = Entry(file.label, file.name, file.origin)
        assert file.content is not None
        source = io.BytesIO(file.content) if isinstance(file.content, bytes) else file.content
        try:
            if depth > MAX_DEPTH:
                raise ValueError(f"zip files may be nested only {MAX_DEPTH} deep")
            with ZipFile(source) as archive:
                self._fill(folder, archive, depth)
        except (*_DAMAGE, UnicodeError) as error:
            self._tally.skip(file.name, f"it is no zip file that can be read ({error})")
        except ValueError as reason:
            self._tally.skip(file.name, str(reason))
        else:
            return folder
        return Entry(file.label, file.name, file.origin)

    def _fill(self, top: Entry, archive: ZipFile, depth: int) -> None:
        if len(archive.infolist()) > MAX_ENTRIES:
            raise ValueError(f"it holds too many entries: the limit is {MAX_ENTRIES:,}")
        members = self._wanted(top, _contents(archive))
        sizes = (info.file_size for _, file, info in members if suffix_of(file.label) != ARCHIVE)
        if sum(sizes) > MAX_CODE_BYTES:
            raise ValueError(f"it holds too much code: the limit is {MAX_CODE_BYTES // 10**6} MB")
        for folder, file, info in members:
            is_archive = suffix_of(file.label) == ARCHIVE
            try:
                # An inner zip file is let go once it is read, so only its growth counts.
                self._spend(max(0, info.file_size - is_archive * info.compress_size))
                with archive.open(info) as member:
                    file.content = member.read(info.file_size + 1)
            except _DAMAGE:
                file.problem = "it is damaged in its zip file"
            except ValueError as reason:
                file.problem = str(reason)
            is_opened = is_archive and not file.problem
            folder.children.append(self.opened(file, depth + 1) if is_opened else file)
            if is_opened:
                file.content = b""

    def _wanted(self, top: Entry, contents: _Contents) -> list[tuple[Entry, Entry, ZipInfo]]:
        """Makes the folders, and returns the files to unpack, each with its folder."""
        pending, members = [(top, contents)], []
        while pending:
            folder, contents = pending.pop()
            self._spend(_BYTES_PER_ENTRY * len(contents))
            for label, inside in sorted(contents.items()):
                entry = folder.child(label, None if isinstance(inside, dict) else b"")
                labels = inside if isinstance(inside, dict) else ()
                if reason := self._selection.reason_against(entry, labels):
                    self._tally.skip(entry.listed_name, reason)
                    folder.skipped.append(label)
                elif isinstance(inside, dict):
                    folder.children.append(entry)
                    pending.append((entry, inside))
                else:
                    try:
                        _check_member(label, inside)
                        members.append((folder, entry, inside))
                    except ValueError as problem:
                        entry.problem = str(problem)
                        folder.children.append(entry)
        return members

    def _spend(self, size: int) -> None:
        if size > self._room:
            limit = MAX_UNPACKED_BYTES // 10**9
            raise ValueError(f"the zip files unpack to over {limit} GB: unpack them yourself")
        self._room -= size


def _contents(archive: ZipFile) -> _Contents:
    top: _Contents = {}
    for info in archive.infolist():
        if len(name := info.filename) > _MAX_NAME:
            raise ValueError(f"a name in it is too long: the limit is {_MAX_NAME:,} characters")
        if not info.flag_bits & _UTF8_NAME:
            with suppress(UnicodeError):  # macOS and Linux write UTF-8, and do not say so.
                name = name.encode("cp437").decode()
        # PowerShell separates by backslashes.
        *labels, last = re.split(r"[/\\]", name)
        folder = top
        for label in (label for label in labels if label not in ("", ".", "..")):
            while not isinstance(inside := folder.setdefault(label, {}), dict):
                label = f"_{label}"
            folder = inside
        # Two members may have one name, and the one must not hide the other.
        if last:
            folder[f"{len(folder)}_{last}" if last in folder else last] = info
    return top


def _check_member(label: str, info: ZipInfo) -> None:
    if info.flag_bits & _ENCRYPTED:
        raise ValueError("it is encrypted: unpack its zip file yourself")
    if stat.S_ISLNK(info.external_attr >> 16):
        raise ValueError("it is a link in a zip file")
    # Python puts no bound on what the other methods unpack at once.
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError("it is compressed by a rare method: unpack its zip file yourself")
    check_size(label, info.file_size)
