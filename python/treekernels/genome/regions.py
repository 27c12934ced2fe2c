"""The regions of BED and narrowPeak files, and the windows that are cut for them."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from treekernels.formats.text import TextFile
from treekernels.genome.omissions import Omissions, Reason
from treekernels.genome.reference import Genome

_BLOCK = 4096
_MAX_BASES = 1_000_000
_NO_REGION = re.compile(r"\s*((track|browser)\s|chr(om|omosome)?\s+(chrom)?start\s)", re.IGNORECASE)
_COMPLEMENT = str.maketrans("ACGTRYKMBVDH", "TGCAYRMKVBHD")


class Region(NamedTuple):
    """From 0, and without its end."""

    chromosome: str
    start: int
    end: int
    is_reversed: bool = False

    def __str__(self) -> str:
        return f"{self.chromosome}:{self.start}-{self.end}{'(-)' * self.is_reversed}"

    def bases(self, genome: Genome) -> str:
        bases = genome.bases(self.chromosome, self.start, self.end).upper()
        return bases[::-1].translate(_COMPLEMENT) if self.is_reversed else bases


class Peak(NamedTuple):
    whole: Region
    window: Region
    bases: str  # The window's. Empty, if it is not in the genome.


def peak_blocks(
    file: TextFile, genome: Genome, width: int | None, usual_width: int
) -> Iterator[list[Peak]]:
    """Without a `width`, summits get the usual one, and other regions stay whole."""
    omissions, rows = Omissions(file.name, genome, "regions"), _rows(file)
    while block := list(islice(rows, _BLOCK)):
        peaks = []
        for line, whole, summit in block:
            length, window, bases = genome.lengths.get(whole.chromosome), whole, ""
            if length is None or whole.end > length:
                reason = Reason.UNKNOWN_CHROMOSOME if length is None else Reason.OUTSIDE
                omissions.add(reason, line, whole.chromosome)
            else:
                if width or summit is not None:
                    window = _around(whole, summit, width or usual_width, length)
                if window.end - window.start > _MAX_BASES:
                    raise file.error(line, f"the limit is {_MAX_BASES:,} bases: give --width")
                bases = window.bases(genome)
            peaks.append(Peak(whole, window, bases))
        omissions.total += len(block)
        omissions.check(is_whole=len(block) < _BLOCK)
        yield peaks
    if not omissions.total:
        raise ValueError(f"{file.name} holds no regions: it is empty")
    omissions.check(is_whole=True)
    omissions.warn("have no sequence")


def _around(whole: Region, summit: int | None, width: int, length: int) -> Region:
    """At a chromosome's end, it moves inwards."""
    middle = (whole.start + whole.end) // 2 if summit is None else summit
    start = max(0, min(middle - width // 2, length - width))
    return whole._replace(start=start, end=min(start + width, length))


def _rows(file: TextFile) -> Iterator[tuple[int, Region, int | None]]:
    """Each with its line, and with its summit if it is narrowPeak, the only BED of ten columns."""
    for number, line in chain.from_iterable(file.numbered_lines(comment="#")):
        cells = list(map(str.strip, line.strip().split("\t" if "\t" in line else None)))
        if len(cells) < 3 or not (cells[1].isdecimal() and cells[2].isdecimal()):
            if _NO_REGION.match(line):
                continue
            message = f"expected BED's chromosome, start and end between tabs, not {line!r:.60}"
            raise file.error(number, message)
        region = Region(cells[0], int(cells[1]), int(cells[2]), cells[5:6] == ["-"])
        if region.end < region.start:
            raise file.error(number, "the region ends before its start")
        summit = None
        if len(cells) == 10 or file.suffix == ".narrowpeak":
            offset = cells[9] if cells[9:] else ""
            if offset == "-1":
                summit = (region.start + region.end) // 2
            elif offset.isdecimal() and int(offset) <= region.end - region.start:
                summit = region.start + int(offset)
            elif file.suffix == ".narrowpeak":
                message = "column 10 must be the summit's distance from the peak's start, or -1"
                raise file.error(number, message)
        yield number, region, summit
