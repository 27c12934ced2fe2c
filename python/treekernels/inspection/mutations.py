"""What each single substitution does to a sequence's score."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from treekernels.batches import Floats
from treekernels.inspection.outputs import checked_model, choose_output
from treekernels.kernels.combinations import (
    GaussianKernel,
    NormalizedKernel,
    PowerKernel,
    ProductKernel,
    ScaledKernel,
    SumKernel,
    ViewKernel,
)
from treekernels.kernels.windows import Substitution, WindowKernel
from treekernels.running import running


def mutation_scores(
    model: Any, sequence: str, label: Any = None, *, problem: int | None = None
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
    model = checked_model(model)
    expansion, parts = model.expansion_, list(_basic_kernels(model.expansion_.kernel))
    alphabets = [own._alphabet() for own in parts if isinstance(own, WindowKernel)]
    views = set(expansion.kernel._views() or ()) if alphabets else set()
    if len({own.symbols for own in alphabets}) != 1 or len(views) > 1:
        raise ValueError(
            "mutation_scores needs a GappedKmerKernel or MismatchKernel, and a model that reads "
            f"one sequence and nothing else, but the kernel is {expansion.kernel}"
        )
    if not isinstance(sequence, str):
        raise TypeError(f"sequence must be one str, not {type(sequence).__name__}")
    symbols, codes = alphabets[0].symbols, alphabets[0].encode([sequence], [0])
    is_new = np.frombuffer(codes, np.uint8)[:, None] != np.arange(len(symbols))
    mutants = (Substitution(sequence, at, symbols[own]) for at, own in np.argwhere(is_new).tolist())

    def viewed(examples: Iterable[Any]) -> Iterator[Any]:
        return (dict.fromkeys(views, own) if views else own for own in examples)

    with running(model.n_jobs) as run:
        scores = expansion.scores(viewed([sequence]), run)[0]
        mixture = choose_output(model, label, problem, scores, prefers_positive=True).mixture
        # Any other kernel must see each mutant whole.
        examples = mutants if len(alphabets) == len(parts) else map(str, mutants)
        changes = np.zeros(is_new.shape)
        changes[is_new] = expansion.scores(
            viewed(examples), run, lambda own: (own - scores) @ mixture
        )
    return changes


def _basic_kernels(kernel: Any) -> Iterator[Any]:
    if isinstance(kernel, SumKernel | ProductKernel):
        yield from (*_basic_kernels(kernel.k1), *_basic_kernels(kernel.k2))
    elif isinstance(
        kernel, ScaledKernel | PowerKernel | GaussianKernel | NormalizedKernel | ViewKernel
    ):
        yield from _basic_kernels(kernel.kernel)
    else:
        yield kernel
