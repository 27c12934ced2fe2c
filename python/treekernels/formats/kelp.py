"""KeLP's example files: labels, then named views."""

from collections.abc import Iterator

import numpy as np

from treekernels import _core
from treekernels.formats.records import Examples, LabelSet
from treekernels.formats.text import Lines, TextFile
from treekernels.running import running


def kelp_blocks(file: TextFile, needs_labels: bool, n_jobs: int | None) -> Iterator[Examples]:
    """With several labels in a line, each label of the block is a set."""

    def parse(lines: Lines) -> Examples:
        with running(n_jobs) as run:
            labels, X = zip(*_core.kelp_examples(file, lines, needs_labels, run), strict=True)
        is_single = all(len(label_set) == 1 for label_set in labels)
        y = np.array(labels)[:, 0] if is_single else np.fromiter(map(LabelSet, labels), object)
        return Examples(list(X), y)

    return file.parsed(file.numbered_lines(), parse)
