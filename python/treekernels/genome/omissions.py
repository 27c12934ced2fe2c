"""The records of a file that get no answer, and whether the file belongs to the genome at all."""

import warnings
from collections import Counter
from enum import StrEnum

from treekernels.genome.reference import Genome

# After so many records, a file that fails for a known cause is not read to its end.
_ENOUGH = 4000


class Reason(StrEnum):
    UNKNOWN_CHROMOSOME = "unknown chromosome"
    OUTSIDE = "outside the chromosome"
    OTHER_REF = "REF differs from the genome"
    SYMBOLIC = "symbolic allele"
    TOO_LONG = "allele too long"
    WINDOW_OF_N = "window of N"


class Omissions:
    def __init__(self, file: str, genome: Genome, noun: str) -> None:
        self._file, self._genome, self._noun = file, genome, noun
        self._counts: Counter[Reason] = Counter()
        self._first: dict[Reason, tuple[int, str]] = {}
        self.total = 0

    def add(self, reason: Reason, line: int, chromosome: str) -> None:
        self._counts[reason] += 1
        self._first.setdefault(reason, (line, chromosome))

    def check(self, is_whole: bool) -> None:
        """Raises if most records do not fit the genome."""
        counts, genome = self._counts, self._genome
        unknown = counts[Reason.UNKNOWN_CHROMOSOME]
        misplaced = counts[Reason.OTHER_REF] + counts[Reason.OUTSIDE]
        if 2 * (unknown + misplaced) <= self.total or (self.total < _ENOUGH and not is_whole):
            return
        if misplaced >= unknown:
            cause = "The two are probably of different builds, such as hg19 and hg38"
            cause += ", or else the positions count from 0" * (counts[Reason.OTHER_REF] > 0)
        else:
            theirs = self._first[Reason.UNKNOWN_CHROMOSOME][1]
            if ours := genome.other_name(theirs):
                cause = f"It says {theirs!r} where the genome says {ours!r}: rename them in one"
            elif is_whole:
                known = ", ".join(list(genome.lengths)[:3])
                cause = f"The genome has no {theirs!r:.40}, but {known}: is it another build?"
            else:
                return  # A sorted file may begin with a contig that this genome lacks.
        raise ValueError(
            f"most {self._noun} of {self._file} do not fit {genome.name} "
            f"({self._listed()}, of {self.total:,} read). {cause}"
        )

    def warn(self, outcome: str) -> None:
        if count := self._counts.total():
            share = f"{count:,} of {self.total:,} {self._noun} of {self._file}"
            warnings.warn(f"{share} {outcome}: {self._listed()}", stacklevel=1)

    def _listed(self) -> str:
        return "; ".join(
            f"{reason}: {count:,}, first in line {self._first[reason][0]}"
            for reason, count in self._counts.most_common()
        )
