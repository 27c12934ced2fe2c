"""FASTA files of DNA or proteins."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from treekernels.formats.records import Examples, concatenate
from treekernels.formats.text import FilePath, TextFile

NO_LETTER = re.compile(r"[^A-Za-z*.-]")
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWYX*"


def read_fasta(path: FilePath, *, encoding: str = "utf-8") -> Examples:
    """The sequences of a FASTA file, as an object with `.X` and `.names`. It may be gzipped.

    A name is the first word of a header. Names may repeat, and a sequence may be empty.
    Where the headers are labels, `read_examples` gives them as `.y`.
    """
    if not (blocks := list(fasta_blocks(file := TextFile(path, encoding), has_labels=False))):
        raise ValueError(f"{file.name} holds no sequences: it is empty")
    return concatenate(blocks)


def are_sequences(texts: list[str]) -> bool:
    """Whether a sample of them is DNA, RNA or proteins, in either case."""
    sample = [text.strip()[:1000] for text in texts[:: 1 + len(texts) // 100] if text.strip()]
    letters = "".join(sample)
    counts = Counter(letters.upper().replace("-", ""))
    if not sample or counts.total() < 6 * len(sample):
        return False
    if sum(counts[base] for base in "ACGTUN") >= 0.9 * counts.total():
        return True
    # Words have a B, an O or a U, unless there are few of them.
    is_varied = len(counts) >= 15 or letters.isupper()
    return is_varied and sum(counts[acid] for acid in _AMINO_ACIDS) >= 0.99 * counts.total()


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
    if stray := NO_LETTER.search(letters := "".join(line.split())):
        hint = "; is a line break missing before a header?" if ">" in letters else ""
        raise file.error(number, f"{stray[0]!r} is no letter of a sequence{hint}")
    return letters


def _block(headers: list[str], records: list[list[str]], has_labels: bool) -> Examples:
    names = [header.split(maxsplit=1)[0] if header else "" for header in headers]
    labels = np.array(headers, str) if has_labels else None
    return Examples(list(map("".join, records)), labels, names=names)
