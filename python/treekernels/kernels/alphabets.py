"""The letters of DNA, of proteins, or of any other alphabet, as small numbers."""

import re
import string
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

# Both are ASCII, which `str.translate` handles fastest.
_UNKNOWN, _REFUSED = 126, 127
_GAPS = "-.*"

# Its symbols, and the others that a sequence may hold, which count for nothing.
_NAMED = {
    "dna": ("ACGT", "NRYKMSWBDHVUX" + _GAPS),
    "protein": ("ACDEFGHIKLMNPQRSTVWY", string.ascii_uppercase + _GAPS),
}


class _Codes(dict[int, int]):
    otherwise = _UNKNOWN

    def __missing__(self, _: int) -> int:
        return self.otherwise


class Alphabet:
    def __init__(self, name: str) -> None:
        self.name = name
        self.symbols, others = _NAMED.get(name, (name, ""))
        if not 2 <= len(set(self.symbols)) == len(self.symbols) < _UNKNOWN:
            raise ValueError(
                f"alphabet must be 'dna', 'protein', or from 2 to {_UNKNOWN - 1} different "
                f"symbols, not {name!r}"
            )
        if name.lower() in ("rna", "amino", "proteins", "nucleotides"):
            raise ValueError(
                f"alphabet must be 'dna', 'protein' or the symbols, such as 'ACGU', not {name!r}"
            )
        numbered = dict.fromkeys(others, _UNKNOWN) | {
            letter: n for n, letter in enumerate(self.symbols)
        }
        in_other_case = {letter.swapcase(): code for letter, code in numbered.items()}
        # `a` and `A` are one symbol, unless the alphabet has both.
        both = in_other_case | numbered
        self._codes = _Codes(
            {ord(letter): code for letter, code in both.items() if len(letter) == 1}
        )
        self._letters = "".join(chr(key) for key, code in self._codes.items() if code != _UNKNOWN)
        self._ascii = self._letters.replace("?", "").encode("ascii", "ignore")
        self._codes.otherwise = _REFUSED if others else _UNKNOWN

    def encode(self, sequences: Sequence[str], numbers: Sequence[int]) -> bytes:
        """All sequences end to end. `numbers` name them in error messages."""
        text = "".join(sequences)
        codes = text.translate(self._codes).encode()
        if (at := codes.find(_REFUSED)) >= 0:
            row = bisect_right(list(accumulate(map(len, sequences))), at)
            raise ValueError(
                f"example {numbers[row]} ({sequences[row][:20]!r}) holds {text[at]!r}, "
                f"{self._advice(text[at])}"
            )
        if self.name == "dna" and _UNKNOWN in codes and ("U" in text or "u" in text):
            for sequence, number in zip(map(str.upper, sequences), numbers, strict=True):
                if sequence.count("U") > 1 and "T" not in sequence:
                    raise ValueError(f"example {number} looks like RNA: replace each U by T")
        return codes

    def lack_windows(self, sequences: Sequence[str], length: int) -> list[int]:
        """The positions of those without so many of its symbols in a row."""
        others = "".join(sequences).encode(errors="replace").translate(None, self._ascii)
        if not others and min(map(len, sequences), default=length) >= length:
            return []  # The usual case, several times as fast.
        window = re.compile(f"[{re.escape(self._letters)}]{{{length}}}")
        return [at for at, sequence in enumerate(sequences) if not window.search(sequence)]

    def _advice(self, symbol: str) -> str:
        if self.name == "dna" and symbol in string.ascii_letters:
            return "which is no letter of DNA. For proteins, set the kernel's alphabet to protein"
        return "which is no letter of a sequence: give the letters alone, as read_fasta does"


@lru_cache(maxsize=32)
def _alphabet(name: str) -> Alphabet:
    return Alphabet(name.lower() if name.lower() in _NAMED else name)


def alphabet_of(name: object) -> Alphabet:
    if not isinstance(name, str):
        raise TypeError(f"alphabet must be 'dna', 'protein' or a string of symbols, not {name!r}")
    return _alphabet(name)


def is_dna(sequences: Sequence[str]) -> bool:
    """By a sample of them."""
    sample = _sample(sequences)
    return sum(map(sample.count, "ACGTUN")) >= 0.9 * len(sample)


def is_plainly_dna(sequences: Sequence[str], least: int) -> bool:
    """A, C, G, T and N are amino acids too. So it takes `least` letters that no protein has."""
    sample = _sample(sequences)
    others = len(sample) - sum(map(sample.count, "ACGTUN"))
    return 10 * others <= len(sample) - least and sum(base in sample for base in "ACGT") >= 3


def _sample(sequences: Sequence[str]) -> str:
    return "".join(sequences[:: 1 + len(sequences) // 100]).upper().replace("-", "")
