"""FASTA files of DNA or proteins."""

import re
from collections.abc import Iterator

import numpy as np

from treekernels.formats.records import Examples, concatenate
from treekernels.formats.text import FilePath, TextFile

SUFFIXES = (".fa", ".fasta", ".fna", ".faa", ".fas")

_NO_LETTER = re.compile(r"[^A-Za-z*.-]")


def read_fasta(path: FilePath, *, encoding: str = "utf-8") -> Examples:
    """The sequences of a FASTA file, as an object with `.X` and `.names`. It may be gzipped.

    A name is the first word of a header. Names may repeat, and a sequence may be empty.
    Where the headers are labels, `read_examples` gives them as `.y`.
    """
    if not (blocks := list(fasta_blocks(file := TextFile(path, encoding), has_labels=False))):
        raise ValueError(f"{file.name} holds no sequences: it is empty")
    return concatenate(blocks)


def begins_like_fasta(file: TextFile) -> bool:
    """A header, and then letters alone. A text may begin with ">" too, as a quoted mail does."""
    lines = (line.strip() for line in file.peek() if not line.startswith(";"))
    if next(lines, "").startswith(">"):
        return not _NO_LETTER.search(next((own for own in lines if own[0] != ">"), " "))
    return False


def fasta_blocks(file: TextFile, has_labels: bool) -> Iterator[Examples]:
    """A block has the records that are known to be whole."""
    headers: list[str] = []
    records: list[list[str]] = []
    for lines in file.numbered_lines(comment=";"):
        for number, line in lines:
            if (text := line.strip()).startswith(">"):
                headers.append(text[1:].strip())
                records.append([])
                if has_labels and not headers[-1]:
                    raise file.error(number, "the header is empty, but must be a label")
            elif not records:
                kind = "FASTQ: convert it to FASTA" if text.startswith("@") else "no header"
                raise file.error(
                    number, f"expected a header that begins with '>', but this is {kind}"
                )
            else:
                is_plain = text.isascii() and text.encode().isalpha()
                records[-1].append(text if is_plain else _letters(file, number, text))
        if len(records) > 1:
            yield _block(headers[:-1], records[:-1], has_labels)
            del headers[:-1], records[:-1]
    if records:
        yield _block(headers, records, has_labels)


def _letters(file: TextFile, number: int, line: str) -> str:
    if stray := _NO_LETTER.search(letters := "".join(line.split())):
        hint = "; is a line break missing before a header?" if ">" in letters else ""
        raise file.error(number, f"{stray[0]!r} is no letter of a sequence{hint}")
    return letters


def _block(headers: list[str], records: list[list[str]], has_labels: bool) -> Examples:
    names = [header.split(maxsplit=1)[0] if header else "" for header in headers]
    labels = np.array(headers, str) if has_labels else None
    return Examples(list(map("".join, records)), labels, names=names)
