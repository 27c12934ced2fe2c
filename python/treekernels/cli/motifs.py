"""Hypothetical scores, in the two files that TF-MoDISco reads."""

import shlex
import sys
import warnings
from collections.abc import Iterable
from itertools import compress
from pathlib import Path

import numpy as np

from treekernels.batches import Floats, items
from treekernels.formats.output import whole_file
from treekernels.formats.records import Examples
from treekernels.inspection.hypothetical import hypothetical_scores
from treekernels.inspection.terms import routes_to
from treekernels.kernels.windows import WindowKernel
from treekernels.scoring.kernel import KernelScorer

_MAX_NUMBERS = 2**30


def sequences_path(path: str) -> str:
    return str(Path(path).with_suffix(".onehot.npz"))


def write_scores(
    scorer: KernelScorer, blocks: Iterable[Examples], path: str, label: object, problem: int | None
) -> None:
    """Each file's `arr_0` is sequences × symbols × positions."""
    hypothetical_scores(scorer, [], label, problem=problem)  # It refuses other models at once.
    route = routes_to(scorer.expansion.kernel, None)[0]
    kernel = next(leaf for leaf, _, _ in route.kernel._leaves([], []))
    assert isinstance(kernel, WindowKernel)
    alphabet = kernel._alphabet()
    rows: list[int] = []
    names: list[str] = []
    sequences: list[str] = []
    scores: list[Floats] = []
    for block in blocks:
        is_scored = scorer.can_score(block.X)
        X = list(compress(items(block.X), is_scored))
        found = hypothetical_scores(scorer, X, label, problem=problem)
        scores += (shares.astype(np.float32) for shares in found)
        for view in route.views:
            X = [x[view] for x in X]
        sequences += X
        rows += (len(names) + np.flatnonzero(is_scored)).tolist()
        names += block.names or map(str, range(len(names), len(names) + block.size))
        shape = len(names), len(alphabet.symbols), max(map(len, sequences), default=0)
        if np.prod(shape) > _MAX_NUMBERS:
            raise ValueError(
                f"the limit is {_MAX_NUMBERS:,} scores: give fewer or shorter sequences"
            )
    if not scores:
        raise ValueError("no example has anything to score: they are blank, too short or all N")
    if unscored := len(names) - len(rows):
        message = f"{unscored:,} example(s) got zeros: they are blank, too short or all N"
        warnings.warn(message, stacklevel=1)
    shortest, width = min(map(len, sequences)), shape[2]
    if shortest < width:
        message = (
            f"the sequences have {shortest:,} to {width:,} symbols, and are centred among zeros"
        )
        warnings.warn(message, stacklevel=1)
    padded, one_hot = np.zeros(shape, np.float32), np.zeros(shape, np.int8)
    for row, sequence, shares in zip(rows, sequences, scores, strict=True):
        place = slice(start := width // 2 - len(sequence) // 2, start + len(sequence))
        codes = np.frombuffer(alphabet.encode([sequence], [row]), np.uint8)
        padded[row, :, place] = shares.T
        one_hot[row, :, place] = codes == np.arange(shape[1])[:, None]
    with whole_file(path) as first, whole_file(sequences_path(path)) as second:
        np.savez(first, padded, names=np.array(names))
        np.savez(second, one_hot, names=np.array(names))
    files = shlex.join(["-s", sequences_path(path), "-a", path])
    command = f"modisco motifs {files} -w {shortest - shortest % 2} -n 2000"
    print(
        f"treekernels: wrote the scores of {len(scores):,} sequences for: {command}",
        file=sys.stderr,
    )
