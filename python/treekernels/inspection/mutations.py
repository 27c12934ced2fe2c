"""What each single substitution does to a sequence's score."""

from collections.abc import Iterable, Iterator

import numpy as np

from treekernels.batches import Floats, chunks
from treekernels.inspection.outputs import choose_output, kernel_scorer
from treekernels.kernels.base import Numbered
from treekernels.kernels.windows import Substitution, WindowKernel
from treekernels.running import running


def mutation_scores(
    model: object, sequence: str, label: object = None, *, problem: int | None = None
) -> Floats:
    """The exact change of the score for each substitution: positions × the alphabet.

    The columns are A, C, G and T, or the amino acids in alphabetical order, or the symbols of the
    kernel's own alphabet. The symbol that is there already gets 0.

    Parameters
    ----------
    model : fitted model
        With `GappedKmerKernel` or `MismatchKernel`, alone or combined.
    sequence : str
    label, problem
        As in `explain`. But without either, a model of two classes gives the change of its
        `decision_function`, whichever class it predicts.
    """
    expansion = (scorer := kernel_scorer(model)).expansion
    kernel = expansion.kernel if expansion.kernel and not expansion.kernel._encoders() else None
    parts = [leaf for leaf, _, _ in kernel._leaves([], [])] if kernel else []
    alphabets = [leaf._alphabet() for leaf in parts if isinstance(leaf, WindowKernel)]
    views = (kernel and kernel._views()) or []
    if len({alphabet.symbols for alphabet in alphabets}) != 1 or len(views) > 1:
        raise ValueError(
            "mutation_scores needs a GappedKmerKernel or MismatchKernel, and a model that reads "
            f"one sequence and nothing else, but the kernel is {expansion.kernel}"
        )
    if not isinstance(sequence, str):
        raise TypeError(f"sequence must be one str, not {type(sequence).__name__}")
    symbols, codes = alphabets[0].symbols, alphabets[0].encode([sequence], [0])
    is_new = np.frombuffer(codes, np.uint8)[:, None] != np.arange(len(symbols))
    mutants = (Substitution(sequence, at, symbols[new]) for at, new in np.argwhere(is_new).tolist())

    def viewed(examples: Iterable[object]) -> Iterator[Numbered]:
        return chunks((dict.fromkeys(views, x) if views else x for x in examples), 8192)

    with running(scorer.n_jobs) as run:
        scores = expansion.scores_of_read(viewed([sequence]), run)[0]
        mixture = choose_output(scorer, label, problem, scores, prefers_positive=True).mixture
        # Any other kernel must see each mutant whole.
        examples = mutants if len(alphabets) == len(parts) else map(str, mutants)
        changes = np.zeros(is_new.shape)
        changes[is_new] = expansion.scores_of_read(
            viewed(examples), run, lambda mutated: (mutated - scores) @ mixture
        )
    return changes
