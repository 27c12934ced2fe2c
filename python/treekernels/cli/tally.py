"""How a command that reads source code ends."""

import sys
import warnings

from treekernels.cli.outputs import label_text
from treekernels.source.tally import Tally


def print_tally(tally: Tally) -> None:
    sys.stdout.flush()  # So that it follows the results in a log of both streams.
    for line in tally.by_reason():
        warnings.warn(label_text(line), stacklevel=1)
    print(f"treekernels: {tally.counts()}", file=sys.stderr)
