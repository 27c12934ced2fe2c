"""Our models as LS-GKM's files."""

import copy
import math
import re

import numpy as np

from treekernels.batches import items
from treekernels.formats.output import gzipped_by_name
from treekernels.formats.text import FilePath
from treekernels.inspection.outputs import kernel_scorer
from treekernels.kernels import window_weights
from treekernels.kernels.combinations import GaussianKernel
from treekernels.kernels.windows import GappedKmerKernel
from treekernels.scoring.classes import ClassScorer
from treekernels.scoring.lsgkm import KERNEL_TYPES

_LONGEST = 2047  # It cuts longer sequences.


def save_lsgkm_model(model: object, path: FilePath) -> None:
    """Writes a file with which LS-GKM's `gkmpredict` gives the model's `decision_function`.

    The model has two classes or predicts a number, under a `GappedKmerKernel` of DNA or its
    `.gaussian()`. Settings that LS-GKM lacks raise `ValueError`. A name with `.gz` is gzipped.
    """
    lines = lsgkm_lines(model)
    with gzipped_by_name(path) as file:
        file.writelines(map(str.encode, lines))


def lsgkm_lines(model: object) -> list[str]:
    scorer = kernel_scorer(model)
    expansion, mixture = scorer.expansion, np.ones(1)
    if isinstance(scorer, ClassScorer):
        if len(scorer.classes_) != 2 or scorer.labels != "one":
            raise ValueError(
                "LS-GKM has one score, for two classes or a number, but the model has more"
            )
        # Its decision is linear in its outputs.
        mixture = scorer._decisions(np.eye(len(expansion.intercept)))
    kernel, gamma = expansion.kernel, None
    if isinstance(kernel, GaussianKernel):
        gamma = 2 * float(kernel.gamma)
        kernel = kernel._inner
    if not isinstance(kernel, GappedKmerKernel) or kernel._alphabet().symbols != "ACGT":
        raise ValueError(
            "LS-GKM has only GappedKmerKernel on DNA and its .gaussian(), "
            f"but the kernel is {expansion.kernel}"
        )
    header: dict[str, object] = {"svm_type": "c_svc", **_kernel_fields(kernel, gamma)}
    support = []
    weights = np.asarray(mixture @ expansion.matrix).tolist()
    for weight, bases in zip(weights, map(str.upper, items(expansion.examples)), strict=True):
        if not bases.strip("ACGT") and kernel.length <= len(bases) <= _LONGEST:
            support.append((weight, bases))
        elif gamma is None:
            support += ((weight * factor, piece) for factor, piece in _pieces(kernel, bases))
        else:
            raise ValueError(
                f"LS-GKM would misread the support sequence {bases!r:.30}...: under .gaussian(), "
                f"train on sequences of {kernel.length} to {_LONGEST:,} bases without N"
            )
    support.sort(key=lambda vector: vector[0] <= 0)
    positives = sum(weight > 0 for weight, _ in support)
    header |= {
        "nr_class": 2,
        "total_sv": len(support),
        "rho": -float(mixture @ expansion.intercept),
    }
    if isinstance(scorer, ClassScorer):
        header |= {"label": "1 -1", "nr_sv": f"{positives} {len(support) - positives}"}
    else:
        header["svm_type"] = "epsilon_svr"
    fields = (f"{name} {value}\n" for name, value in header.items())
    return [*fields, "SV\n", *(f"{weight} {bases}\n" for weight, bases in support)]


def _kernel_fields(kernel: GappedKmerKernel, gamma: float | None) -> dict[str, object]:
    is_centred = kernel.half_life is not None
    names = {settings: name for name, settings in KERNEL_TYPES.items()}
    name = names.get((kernel.weights, is_centred, gamma is not None))
    # Past that, gapped k-mers share nothing anyway.
    farthest = kernel.length - kernel.informative * (kernel.weights == "gapped")
    lacks = {
        f"weights={kernel.weights!r} with {'half_life' if is_centred else '.gaussian()'}": not name,
        "normalize=False": not kernel.normalize,
        "a length outside 2 to 12": not 2 <= kernel.length <= 12,
        "a peak above 254": is_centred and kernel.peak > 254,
    }
    if lack := next((lack for lack, holds in lacks.items() if holds), None):
        raise ValueError(f"LS-GKM has no kernel of {lack}: train the model again without that")
    fields: dict[str, object] = {"kernel_type": name, "L": kernel.length, "k": kernel.informative}
    fields["d"] = min(kernel.max_mismatches, farthest)
    # The fork with gkmexplain reads no file that has this field.
    fields |= {} if kernel.both_strands else {"norc": 1}
    fields |= {} if gamma is None else {"gamma": gamma}
    return fields | ({"M": kernel.peak, "H": kernel.half_life} if is_centred else {})


def _pieces(kernel: GappedKmerKernel, bases: str) -> list[tuple[float, str]]:
    """Sequences that LS-GKM reads rightly, with factors under which they add up to this one."""
    length, middle = kernel.length, (len(bases) - kernel.length + 1) // 2
    # Where windows weigh by their places, each is a piece of its own.
    step, weights = _LONGEST - length + 1, []
    if kernel.half_life is not None:
        step, weights = 1, window_weights.by_distance(kernel.half_life, kernel.peak, middle + 1)
    pieces, factors = [], []
    for run in re.finditer(f"[ACGT]{{{length},}}", bases):
        for start in range(run.start(), run.end() - length + 1, step):
            pieces.append(bases[start : min(start + step + length - 1, run.end())])
            weight = weights[abs(start - middle)] if abs(start - middle) < len(weights) else 1
            factors.append(weight / weights[0] if weights else 1.0)
    whole, *squares = copy.copy(kernel).set_params(normalize=False).diag([bases, *pieces]).tolist()
    each = zip(factors, squares, pieces, strict=True)
    return [(factor * math.sqrt(square / whole), piece) for factor, square, piece in each]
