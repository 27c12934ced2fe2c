"""Examples from BED files and a genome: their windows, their negatives, and those held out."""

import sys
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from treekernels import checks
from treekernels.formats.records import Examples, Reading
from treekernels.formats.text import TextFile
from treekernels.genome.negatives import composition, matched_negatives
from treekernels.genome.reference import Genome, open_genome
from treekernels.genome.regions import Peak, peak_blocks
from treekernels.scoring.classes import ClassScorer

_WIDTH = 200
_SHORTEST = 20
_HELD_OUT_SHARE = 0.1
# A negative that differs by more in GC or in repeats is a poor match.
_TOLERANCE = 0.05


def region_blocks(file: TextFile, reading: Reading, arguments: Namespace) -> Iterator[Examples]:
    """If they need labels, they are of the class 1, and negatives are drawn for them."""
    width = None if arguments.width is None else checks.count("--width", arguments.width)
    if reading.needs_labels and getattr(arguments, "task", "classification") != "classification":
        raise ValueError("the regions of a BED file have no targets: they train classifiers only")
    with open_genome(arguments.genome) as genome:
        blocks = peak_blocks(file, genome, width, reading.width or _WIDTH)
        if reading.needs_labels:
            seed = getattr(arguments, "random_state", None) or 0
            yield _with_negatives(list(chain.from_iterable(blocks)), genome, seed)
            return
        for block in blocks:
            peaks = block if reading.keeps_blanks else [peak for peak in block if peak.bases]
            if peaks:
                yield Examples([x.bases for x in peaks], names=[str(x.window) for x in peaks])


def _with_negatives(peaks: list[Peak], genome: Genome, seed: int) -> Examples:
    found = {peak.window: peak.bases for peak in peaks if peak.bases}
    usable = [window for window, bases in found.items() if 2 * bases.count("N") < len(bases)]
    if 2 * sum(len(bases) >= _SHORTEST for bases in found.values()) <= len(found):
        raise ValueError(f"most regions have under {_SHORTEST} bases: give --width, such as 200")
    pairs = matched_negatives(usable, [peak.whole for peak in peaks], genome, seed)
    if 2 * len(pairs) <= len(usable):
        raise ValueError(
            f"{genome.name} has room for only {len(pairs):,} negatives outside the peaks and runs "
            "of N: give the whole genome, or --negatives"
        )
    if len(usable) < len(found):
        message = f"left out {len(found) - len(usable):,} window(s) that are mostly N"
        warnings.warn(message, stacklevel=1)
    negatives = [negative for _, negative in pairs]
    ours, theirs = composition([pair[0] for pair in pairs], genome), composition(negatives, genome)
    (gc, repeats), (other_gc, other_repeats) = ours.mean(axis=0), theirs.mean(axis=0)
    near = (np.abs(ours - theirs).max(axis=1) <= _TOLERANCE).mean()
    masking = "the genome marks no repeats by lower case"
    if repeats or other_repeats:
        masking = f"repeats {other_repeats:.1%} for {repeats:.1%}"
    print(
        f"treekernels: drew {len(pairs):,} negatives for {len(usable):,} peaks: GC {other_gc:.1%} "
        f"for {gc:.1%}; {masking}; {near:.0%} within {100 * _TOLERANCE:.0f} points of their peak",
        file=sys.stderr,
    )
    X = [found[window] for window in usable] + [region.bases(genome) for region in negatives]
    y = np.repeat([1, -1], [len(usable), len(negatives)])
    return Examples(X, y, names=list(map(str, usable + negatives)))


def split_by_chromosome(data: Examples, arguments: Namespace) -> tuple[Examples, Examples | None]:
    """Those to train on, and those held out."""
    if (names := arguments.held_out) and (not arguments.genome or data.y is None):
        raise ValueError("--held-out applies only to a classifier of peaks, with --genome")
    if names == "none" or not arguments.genome or data.y is None:
        return data, None
    chromosomes = _chromosomes(data)
    peaks = Counter(compress(chromosomes, data.y == 1))
    chosen = set(names.split(",")) if names else _tenth(peaks)
    if unknown := chosen - peaks.keys():
        raise ValueError(f"--held-out names {min(unknown)!r}, which has no peaks")
    is_held = np.array([chromosome in chosen for chromosome in chromosomes])
    if all(len(set(data.y[side])) == 2 for side in (is_held, ~is_held)):
        return _part(data, ~is_held), _part(data, is_held)
    message = "holding out needs peaks and negatives on the chromosomes of both sides"
    if names:
        raise ValueError(f"{message}: change --held-out")
    warnings.warn(f"there is no AUC, since {message}", stacklevel=1)
    return data, None


def _chromosomes(data: Examples) -> list[str]:
    return [name.rpartition(":")[0] for name in data.names or ()]


def _tenth(peaks: Counter[str]) -> set[str]:
    """Chromosomes with about a tenth of the peaks. Similar files get the same ones."""
    chosen, count, wanted = set(), 0, _HELD_OUT_SHARE * peaks.total()
    for name in sorted(peaks, key=lambda name: crc32(name.encode())):
        if count < wanted and count + peaks[name] <= 2 * wanted:
            chosen.add(name)
            count += peaks[name]
    if count < wanted / 2 and (large := peaks.keys() - chosen):
        return {min(large, key=lambda name: (peaks[name], name))}
    return chosen


def _part(data: Examples, is_kept: NDArray[np.bool_]) -> Examples:
    assert data.y is not None
    names = list(compress(data.names or (), is_kept))
    return replace(data, X=list(compress(data.X, is_kept)), y=data.y[is_kept], names=names)


def held_out_fields(scorer: ClassScorer, data: Examples) -> dict[str, object]:
    from sklearn.metrics import roc_auc_score

    scored = _part(data, scorer.can_score(data.X))
    names = ", ".join(sorted(set(_chromosomes(data))))
    auc = roc_auc_score(scored.y, scorer.decision_function(scored.X))
    return {"held out": f"{scored.size:,} examples on {names}", "held-out AUC": f"{auc:.4f}"}
