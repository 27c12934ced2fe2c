"""Word vectors in the text formats of GloVe and word2vec."""

import re

import numpy as np

from treekernels.batches import Floats
from treekernels.formats.text import ASCII_SPACE, FilePath, TextFile


def read_word_vectors(path: FilePath, encoding: str) -> dict[str, Floats]:
    """A word and its numbers in each line. If a word recurs, its first vector counts."""
    file = TextFile(path, encoding)
    vectors: dict[str, Floats] = {}
    promised, width, count = None, None, 0
    for block in file.numbered_lines():
        for number, line in block:
            fields = line.strip(ASCII_SPACE).replace("\t", " ").split(" ")
            fields = list(filter(None, fields))
            if width is None and re.fullmatch(r"[0-9]+ [0-9]+", " ".join(fields)):
                promised, width = map(int, fields)  # word2vec's header.
                continue
            width = width or len(fields) - 1
            # Some of GloVe's words hold spaces, but none ends in a number.
            name, values = fields[:-width], fields[-width:]
            try:
                if not name or (len(name) > 1 and re.fullmatch(r"-?[0-9]*\.[0-9e-]+", name[-1])):
                    raise ValueError(f"it has {len(fields) - 1}")
                vectors.setdefault(" ".join(name), np.array(values, dtype=np.float64))
            except ValueError as error:
                message = f"expected a word and {width or 'its'} numbers, but {error}"
                raise file.error(number, message) from None
            count += 1
    if count == 0 or promised not in (None, count):
        expected = "" if promised is None else f", but its header promises {promised}"
        raise ValueError(f"{file.name} holds {count} word vectors{expected}")
    return vectors
