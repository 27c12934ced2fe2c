"""Text from a file, a gzipped file or standard input, in pieces."""

import codecs
import gzip
import io
import os
import sys
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, nullcontext
from itertools import count, islice
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar

FilePath: TypeAlias = str | os.PathLike[str]
Lines: TypeAlias = list[tuple[int, str]]  # Each with its number.

ASCII_SPACE = " \t\n\r\f\v"
_PIECE_BYTES = 1 << 20
_BOMS = codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE

Line = TypeVar("Line")
Parsed = TypeVar("Parsed")


class LineError(ValueError):
    """A fault of one line, which leaves the others readable."""


def open_bytes(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() in (".gz", ".bgz") else path.open("rb")


def with_plain_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def lines_of(piece: str) -> list[str]:
    """Not `splitlines`, which also cuts at separators that can be part of a word."""
    return with_plain_ends(piece).removesuffix("\n").split("\n")


class TextFile:
    """Can be read once. Each piece is what has arrived, so a pipe is answered at once."""

    def __init__(
        self, path: FilePath | None, encoding: str = "utf-8", skips_errors: bool = False
    ) -> None:
        self._skips_errors = skips_errors
        self._skipped: list[str] = []
        self.path = None if path is None else Path(path)
        self.name = "standard input" if path is None else os.fspath(path)
        self.suffix = Path(self.name.lower().removesuffix(".gz").removesuffix(".bgz")).suffix
        self.encoding, self.has_bom = encoding, False
        self._streams = ExitStack()
        self._unread = self._decode(encoding)
        self._peeked: list[str] = []
        self.ends_with_line_break = True  # Known once it has been read.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """An error leaves the file half read, and Windows lets nobody mend it while it is open."""
        self._streams.close()

    def error(self, line: int, message: object, column: int | None = None) -> LineError:
        unit = "row" if self.suffix in (".parquet", ".xlsx") else "line"
        position = f"{unit} {line}" if column is None else f"{unit} {line}, column {column}"
        return LineError(f"{self.name}, {position}: {message}")

    def skip_or_raise(self, error: LineError) -> None:
        if not self._skips_errors:
            raise error from None
        self._skipped.append(str(error))

    def parsed(
        self, blocks: Iterable[list[Line]], parse: Callable[[list[Line]], Parsed]
    ) -> Iterator[Parsed]:
        """Each block's result. To skip a faulty line, its block is halved until it is alone."""
        for block in blocks:
            try:
                yield parse(block)
            except LineError as error:
                if self._skips_errors and (half := len(block) // 2):
                    yield from self.parsed([block[:half], block[half:]], parse)
                else:
                    self.skip_or_raise(error)

    def report_skipped(self, is_all: bool) -> None:
        if self._skipped:
            message = f"skipped {len(self._skipped)} malformed row(s), the first {self._skipped[0]}"
            if is_all:
                raise ValueError(f"no example is left: {message}")
            warnings.warn(message, stacklevel=5)

    def pieces(self) -> Iterator[str]:
        """Runs of whole lines, with every line end as "\\n"."""
        return map(with_plain_ends, self.verbatim_pieces())

    def verbatim_pieces(self) -> Iterator[str]:
        while self._peeked:
            yield self._peeked.pop(0)
        yield from self._unread

    def line_blocks(self) -> Iterator[list[str]]:
        return map(lines_of, self.verbatim_pieces())

    def numbered_lines(self, comment: str | None = None) -> Iterator[Lines]:
        """Blocks, none empty, of the lines that are not blank and do not begin a comment."""
        first = 1
        for block in self.line_blocks():
            lines = [(n, line) for n, line in enumerate(block, first) if line.strip(ASCII_SPACE)]
            if comment is not None:
                lines = [(n, line) for n, line in lines if not line.lstrip().startswith(comment)]
            first += len(block)
            if lines:
                yield lines

    def paragraphs(self) -> Iterator[list[Lines]]:
        """Blocks of the runs of lines between blank ones."""
        first = 1
        unfinished: Lines = []
        for block in self.line_blocks():
            finished = []
            for number, line in enumerate(block, first):
                if line.strip(ASCII_SPACE):
                    unfinished.append((number, line))
                elif unfinished:
                    finished.append(unfinished)
                    unfinished = []
            first += len(block)
            yield finished
        if unfinished:
            yield [unfinished]

    def peek(self) -> Iterator[str]:
        """The lines that are not blank, without using them up. Call it before reading."""
        for position in count():
            if position == len(self._peeked):
                if (piece := next(self._unread, None)) is None:
                    return
                self._peeked.append(piece)
            yield from (line for line in lines_of(self._peeked[position]) if line.strip())

    def first_lines(self) -> list[str]:
        """Some that are not blank, as `peek` gives them, but without waiting for a second piece."""
        self._peeked = self._peeked or list(islice(self._unread, 1))
        return [line for line in lines_of("".join(self._peeked[:1]))[:100] if line.strip()]

    def open(self) -> Any:
        if self.path is None:
            return nullcontext(sys.stdin.buffer)
        return self._streams.enter_context(open_bytes(self.path))

    def _decode(self, encoding: str) -> Iterator[str]:
        try:
            codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        except LookupError:
            raise ValueError(f"unknown encoding {encoding!r}") from None
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(codec)(), False)
        unfinished = ""
        try:
            with self.open() as stream:
                while data := stream.read1(_PIECE_BYTES):
                    self.has_bom |= data.startswith(_BOMS)
                    text = decoder.decode(data)
                    if end := max(text.rfind("\n"), text.rfind("\r")) + 1:
                        yield unfinished + text[:end]
                        unfinished = ""
                    unfinished += text[end:]
            if unfinished := unfinished + decoder.decode(b"", final=True):
                self.ends_with_line_break = unfinished.endswith(("\n", "\r"))
                yield unfinished
        except UnicodeError as error:
            if getattr(error, "object", b"")[:2] == b"\x1f\x8b":
                raise ValueError(f"{self.name} is gzipped: unzip it, or name it .gz") from None
            raise ValueError(
                f"{self.name} is not {encoding} text ({error}); "
                "name its encoding with encoding= or --encoding"
            ) from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{self.name} is not a whole gzip file: {error}") from None
