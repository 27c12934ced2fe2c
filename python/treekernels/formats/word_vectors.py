"""Word vectors in the text formats of GloVe and word2vec, and in word2vec's binary one."""

import re
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from treekernels.formats.text import ASCII_SPACE, FilePath, TextFile, open_bytes

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_DECIMAL = re.compile(r"-?[0-9]*\.[0-9e-]+")
# In a binary file: a word with its space, and any further bytes that could be words of a phrase.
_WORDS = re.compile(rb"\n?+(.[^ ]* )((?:[^\0- ]* )*+)", re.DOTALL)


def read_word_vectors(path: FilePath, encoding: str) -> dict[str, NDArray[np.floating]]:
    """If a word recurs, its first vector counts."""
    if Path(path).is_file() and _is_binary(Path(path)):  # A pipe cannot be looked into first.
        return _read_binary(Path(path), encoding)
    return _read_text(TextFile(path, encoding))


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
    fault += f", or its header is wrong: it promises {count} vectors of {width} numbers"
    vectors: dict[str, NDArray[np.floating]] = {}
    at, last_start = 0, len(data) - 4 * width
    for number in range(count):
        if not (words := _WORDS.match(data, at)) or (start := words.end(1)) > last_start:
            raise ValueError(f"{fault}, but ends after {number}")
        if words[2]:
            start = _end_of_phrase(data, range(start, min(words.end(), last_start) + 1), width)
        # The tool cuts a long word at a number of bytes, even inside a character.
        word = data[words.start(1) : start - 1].decode(encoding, "replace")
        vectors.setdefault(word, np.frombuffer(data, "<f4", width, start))
        at = start + 4 * width
    if data[at:].strip(b"\r\n"):
        raise ValueError(f"{fault}, but {len(data) - at} bytes follow those")
    return vectors


def _end_of_phrase(data: bytes, ends: range, width: int) -> int:
    """The format does not say at which space a phrase ends. But floats that are read from the wrong
    byte on have exponents from all over their range."""

    def oddness(end: int) -> float:
        vector = np.frombuffer(data, "<f4", width, end)
        exponents = np.abs(np.frexp(vector)[1]).sum() if np.isfinite(vector).all() else np.inf
        # A short vector may look like words, and the next one is then as likely as itself.
        return float(exponents) + 2 * (end - ends.start)

    return min((end for end in ends if data[end - 1] == ord(" ")), key=oddness)


def _read_text(file: TextFile) -> dict[str, NDArray[np.floating]]:
    """A word and its numbers in each line."""
    vectors: dict[str, NDArray[np.floating]] = {}
    promised, width, count = None, None, 0
    for block in file.numbered_lines():
        for number, line in block:
            fields = line.strip(ASCII_SPACE).replace("\t", " ").split(" ")
            fields = list(filter(None, fields))
            if width is None and re.fullmatch(r"[0-9]+ [0-9]+", " ".join(fields)):
                promised, width = map(int, fields)  # word2vec's header.
                continue
            is_bare = len(fields) == width if width else _DECIMAL.fullmatch(fields[0])
            if line[0] in ASCII_SPACE and is_bare:
                fields.insert(0, line[0])  # The word is white space itself.
            width = width or len(fields) - 1
            # Some of GloVe's words hold spaces, but none ends in a number.
            name, values = fields[:-width], fields[-width:]
            try:
                if not name or (len(name) > 1 and _DECIMAL.fullmatch(name[-1])):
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
