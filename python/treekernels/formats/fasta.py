"""FASTA files of DNA or proteins."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np

from treekernels._core import FastaReader
from treekernels.formats.records import Examples, concatenate
from treekernels.formats.text import FilePath, TextFile

NO_LETTER = re.compile(r"[^A-Za-z*.-]")
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWYX*"


def read_fasta(path: FilePath, *, encoding: str = "utf-8") -> Examples:
    """The sequences of a FASTA file, as an object with `.X` and `.names`. It may be gzipped.

    A name is the first word of a header. Names may repeat, and a sequence may be empty.
    Where the headers are labels, `read_examples` gives them as `.y`.
    """
    with TextFile(path, encoding) as file:
        blocks = list(fasta_blocks(file, has_labels=False))
    if not blocks:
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
    reader = FastaReader(has_labels)
    for lines in chain(file.numbered_lines(comment=";"), [[]]):  # No lines end the last record.
        if records := reader.read(file, lines):
            headers, sequences = zip(*records, strict=True)
            names = [header.split(maxsplit=1)[0] if header else "" for header in headers]
            labels = np.array(headers, str) if has_labels else None
            yield Examples(list(sequences), labels, names=names)
