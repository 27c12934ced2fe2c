"""Word vectors in the text formats of GloVe and word2vec, and in word2vec's binary one."""

import re
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from treekernels import _core
from treekernels.formats.text import FilePath, TextFile, open_bytes

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


def read_word_vectors(path: FilePath, encoding: str) -> dict[str, NDArray[np.floating]]:
    """If a word recurs, its first vector counts."""
    if Path(path).is_file() and _is_binary(Path(path)):  # A pipe cannot be looked into first.
        return _read_binary(Path(path), encoding)
    with TextFile(path, encoding) as file:
        return _read_text(file)


def _is_binary(path: Path) -> bool:
    """Both of word2vec's formats open with two counts and a word. Then come digits, or bytes."""
    try:
        with open_bytes(path) as stream:
            start = stream.read(1 << 16)
    except (OSError, EOFError, zlib.error):
        return False  # The reader of text names the cause.
    if start.startswith(_FASTTEXT_MAGIC):
        raise ValueError(f"{path} is a fastText model: give its word vectors, the .vec file")
    if not (head := re.match(rb"[0-9]+ ([0-9]+) *\n[^ ]* ", start)):
        return False
    width, rest = int(head[1]), start[head.end() :]
    numbers = rest.partition(b"\n")[0].split()[-width:]
    if len(numbers) == width and all(re.fullmatch(rb"[-+.0-9eE]+", x) for x in numbers):
        return False
    return bool(re.search(rb"[^\t\r\n -~]", rest[: 4 * width]))


def _read_binary(path: Path, encoding: str) -> dict[str, NDArray[np.floating]]:
    fault = f"{path} is not a whole word2vec file"
    try:
        with open_bytes(path) as stream:
            count, width = map(int, stream.readline().split())
            data = stream.read()
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{fault}: {error}") from None
    try:
        words = _core.word2vec_words(data, min(count, len(data) + 1), min(width, len(data)))
    except ValueError as error:
        promise = f"it promises {count} vectors of {width} numbers"
        raise ValueError(f"{fault}, or its header is wrong: {promise}, but {error}") from None
    vectors: dict[str, NDArray[np.floating]] = {}
    for start, stop in words:
        # The tool cuts a long word at a number of bytes, even inside a character.
        word = data[start:stop].decode(encoding, "replace")
        vectors.setdefault(word, np.frombuffer(data, "<f4", width, stop + 1))
    return vectors


def _read_text(file: TextFile) -> dict[str, NDArray[np.floating]]:
    """A word and its numbers in each line."""
    vectors: dict[str, NDArray[np.floating]] = {}
    reader, count = _core.WordVectorReader(), 0
    for lines in file.numbered_lines():
        for word, vector in reader.read(file, lines):
            vectors.setdefault(word, vector)
            count += 1
    if (promised := reader.promised) not in (None, count) or count == 0:
        expected = "" if promised is None else f", but its header promises {promised}"
        raise ValueError(f"{file.name} holds {count} word vectors{expected}")
    return vectors
