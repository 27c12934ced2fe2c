"""Kernels on DNA and proteins that compare windows, and allow for mismatches."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from functools import lru_cache
from numbers import Integral
from typing import Any, Literal, TypeAlias

from treekernels import _core, checks
from treekernels.batches import Batch, items
from treekernels.encoders.base import check_texts
from treekernels.kernels import window_weights
from treekernels.kernels.alphabets import Alphabet, alphabet_of, is_dna, is_plainly_dna
from treekernels.kernels.combinations import CombinableKernel
from treekernels.kernels.kinds import Kind
from treekernels.kernels.splitters.base import Splitter
from treekernels.kernels.splitters.windows import Windows
from treekernels.lazy import kept
from treekernels.parameters import option, parameters

Weights: TypeAlias = Literal["gapped", "estimated", "truncated"]

_WEIGHTS = {
    "gapped": window_weights.gapped,
    "estimated": window_weights.estimated,
    "truncated": window_weights.truncated,
}

_MAX_SYMBOLS = 1_000_000
_MAX_PEAK = 1000
# So many bases show that it is DNA. One query, which may be any peptide, needs more.
_BASES_OF_EXAMPLES, _BASES_OF_QUERIES = 10, 20
_ALPHABET_HELP = "protein, dna or the symbols; left out, the sequences decide"


@dataclass(frozen=True, slots=True)
class Substitution:
    """A sequence with one symbol replaced. A batch of them must be of one sequence."""

    sequence: str
    position: int
    symbol: str

    def __str__(self) -> str:
        return self.sequence[: self.position] + self.symbol + self.sequence[self.position + 1 :]


class WindowKernel(CombinableKernel):
    _content = "sequences"

    length: int
    alphabet: str
    normalize: bool
    both_strands = False

    def _alphabet(self) -> Alphabet:
        return alphabet_of(self.alphabet)

    @abstractmethod
    def _rule(self) -> _core.WindowRule:
        """Checks the parameters."""

    @kept
    def _settings(self) -> tuple[_core.WindowRule, Alphabet]:
        return self._rule(), self._alphabet()

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        (rule, alphabet), examples = self._settings, items(batch)
        if examples and isinstance(examples[0], Substitution):
            original = alphabet.encode([examples[0].sequence], [0])
            changes = [(new.position, alphabet.symbols.index(new.symbol)) for new in examples]
            return rule.bind_substitutions(original, changes, numbers, run)
        check_texts(examples, numbers)
        lengths = list(map(len, examples))
        if (longest := max(lengths, default=0)) > _MAX_SYMBOLS:
            raise ValueError(
                f"example {numbers[lengths.index(longest)]} has {longest:,} symbols, and the limit "
                f"is {_MAX_SYMBOLS:,}: cut it into pieces"
            )
        return rule.bind(alphabet.encode(examples, numbers), lengths, numbers, run)

    def _check_examples(self, batch: Batch) -> None:
        if is_plainly_dna(self._read_as_proteins(batch), _BASES_OF_EXAMPLES):
            raise ValueError(
                "the sequences are DNA or RNA, but the kernel would read their letters, N too, as "
                "amino acids: give alphabet='dna', or 'ACGU' for RNA"
            )

    def _kinds(self, batch: Batch) -> set[Kind] | None:
        if is_plainly_dna(sequences := self._read_as_proteins(batch), _BASES_OF_QUERIES):
            return {Kind.DNA}
        return None if is_dna(sequences) else {Kind.PROTEINS}

    def _read_as_proteins(self, batch: Batch) -> list[str]:
        examples = items(batch) if self._alphabet().name == "protein" else []
        return [example for example in examples if isinstance(example, str)]

    def _readable(self, batch: Batch, numbers: Sequence[int]) -> set[int]:
        check_texts(examples := items(batch), numbers)
        lacking = set(self._alphabet().lack_windows(examples, self._checked_length()))
        return {n for at, n in enumerate(numbers) if at not in lacking} if lacking else {*numbers}

    def _lack(self) -> str:
        return f"no {self.length} symbols of {self._alphabet().symbols} in a row"

    def _splitter(self) -> type[Splitter]:
        return Windows

    def _checked_length(self) -> int:
        """A window must fit a machine word."""
        longest = 64 // (len(self._alphabet().symbols) - 1).bit_length()
        return _within("length", self.length, 1, longest)


@parameters
class GappedKmerKernel(WindowKernel):
    """The kernel of gkm-SVM and LS-GKM on DNA, and of FastSK on proteins.

    The defaults suit DNA. For proteins, start from `length=8, informative=4, max_mismatches=4`.

    Parameters
    ----------
    length : int
        The symbols in a window: up to 32 for DNA, and 12 for proteins. Up to 12 bases, scoring
        takes one look-up per base.
    informative : int
        Those of them that are no gaps.
    max_mismatches : int
        Two windows that differ in more positions count for nothing.
    weights : "gapped", "estimated" or "truncated"
        What a pair of windows counts for: its shared gapped k-mers, or their estimate of whole
        words, with the full or the truncated filter. LS-GKM's default, `-t 2`, is "truncated".
    half_life : float or None
        Windows so many bases from the middle of a sequence weigh half. None weighs all alike.
    peak : int
        With `half_life`, the weight in the middle. Weights are whole numbers, and at least 1.
    both_strands : bool
        Whether a window of DNA also matches the reverse complement. Proteins have one strand.
    alphabet : "dna", "protein" or a string of symbols
        As in `MismatchKernel`.
    normalize : bool
        Divide by √(K(a, a) · K(b, b)).

    Examples
    --------
    >>> kernel = tk.GappedKmerKernel(8, informative=6)
    >>> round(kernel.pair("TTGATTACAGGTC", "GACCTGTAATCAA"), 6)  # Its reverse complement
    1.0
    """

    length: int = option(11, "the longest match")
    _: KW_ONLY
    informative: int = option(7, "the bases of a window that are no gaps")
    max_mismatches: int = option(3, "the most bases in which two windows may differ")
    weights: Weights = option("gapped", "what a pair of windows counts for")
    half_life: float | None = option(None, "windows this far from the middle weigh half")
    peak: int = option(50, "with --half-life, the middle's weight")
    both_strands: bool = option(True, "also match the reverse complement")
    alphabet: str = option("dna", _ALPHABET_HELP)
    normalize: bool = option(True, "scale each example to length 1")

    _name = "gkm"

    def _learner_defaults(self) -> dict[str, Any]:
        """As in LS-GKM, where the RBF of this kernel does want the usual 10."""
        return {"C": 1.0}

    def _rule(self) -> _core.WindowRule:
        length, peak = self._checked_length(), _within("peak", self.peak, 1, _MAX_PEAK)
        size = len((alphabet := self._alphabet()).symbols)
        return _rule(
            _WEIGHTS[checks.choice("weights", self.weights, _WEIGHTS)],
            (length, _within("informative (by default 7)", self.informative, 1, length), size),
            size,
            _within("max_mismatches", self.max_mismatches, 0, 32),
            None
            if self.half_life is None
            else (checks.positive("half_life", self.half_life), peak),
            checks.flag("both_strands", self.both_strands) and alphabet.symbols == "ACGT",
            checks.flag("normalize", self.normalize),
        )


@parameters
class MismatchKernel(WindowKernel):
    """For each pair of windows, counts the words that are within `mismatches` of both.

    Parameters
    ----------
    length : int
        The symbols in a window: up to 12 for proteins, and 32 for DNA.
    mismatches : int
    alphabet : "protein", "dna" or a string of symbols
        A window with another symbol, such as X or N, counts for nothing. `a` and `A` are one
        symbol, unless the string has both. DNA is read on one strand, and "protein" refuses it.
    normalize : bool
        Divide by √(K(a, a) · K(b, b)).
    """

    length: int = option(5, "the longest match")
    _: KW_ONLY
    mismatches: int = option(1, "the most letters in which a window and a word may differ")
    alphabet: str = option("protein", _ALPHABET_HELP)
    normalize: bool = option(True, "scale each example to length 1")

    _name = "mismatch"

    def _rule(self) -> _core.WindowRule:
        length, size = self._checked_length(), len(self._alphabet().symbols)
        settings = length, _within("mismatches", self.mismatches, 0, length), size
        normalize = checks.flag("normalize", self.normalize)
        return _rule(window_weights.mismatch, settings, size, length, None, False, normalize)


@lru_cache(maxsize=32)
def _rule(
    weigh: Callable[..., list[Fraction]],
    settings: tuple[int, ...],
    alphabet: int,
    radius: int,
    decay: tuple[float, int] | None,
    both_strands: bool,
    normalize: bool,
) -> _core.WindowRule:
    """`settings` are the arguments of `weigh`, and begin with the length."""
    by_mismatches = list(map(float, weigh(*settings)[: radius + 1]))
    while not by_mismatches[-1]:
        by_mismatches.pop()
    by_distance = window_weights.by_distance(*decay, _MAX_SYMBOLS // 2) if decay else []
    length = settings[0]
    return _core.WindowRule(length, alphabet, by_mismatches, by_distance, both_strands, normalize)


def _within(name: str, value: object, least: int, most: int) -> int:
    if not isinstance(value, (int, Integral)) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} must be from {least} to {most} here, not {value}")
    return int(value)
