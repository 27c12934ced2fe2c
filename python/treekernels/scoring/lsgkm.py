"""The scorers of models that LS-GKM trained."""

import math
import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from treekernels.formats.text import FilePath, TextFile
from treekernels.kernels.base import Kernel
from treekernels.kernels.windows import GappedKmerKernel, Weights
from treekernels.scoring.classes import ClassScorer
from treekernels.scoring.imported import imported_expansion
from treekernels.scoring.kernel import NumberScorer

# Its -t from 0 to 6: the weights, whether the middle weighs more, and whether it is an RBF.
KERNEL_TYPES: dict[str, tuple[Weights, bool, bool]] = {
    "gkm_cnt": ("gapped", False, False),
    "gkm_estfull": ("estimated", False, False),
    "gkm_esttrunc": ("truncated", False, False),
    "gkmrbf": ("truncated", False, True),
    "wgkm": ("truncated", True, False),
    "wgkmrbf": ("truncated", True, True),
    "gkm_cnt_rbf": ("gapped", False, True),
}
_KNOWN_FIELDS = (
    "svm_type kernel_type L k d gamma M H norc nr_class total_sv rho label nr_sv probA probB"
)
_CLASSIFIERS, _REGRESSORS = ("c_svc", "nu_svc"), ("epsilon_svr", "nu_svr")


def lsgkm_scorer(path: FilePath) -> ClassScorer | NumberScorer:
    with TextFile(path) as file:
        lines = chain.from_iterable(file.numbered_lines())
        header = _read_header(file, lines)
        support = [_support_vector(file, number, line) for number, line in lines]
    try:
        if len(support) != int(header["total_sv"]):
            raise ValueError(f"it holds {len(support)} of its {header['total_sv']} support vectors")
        if not file.ends_with_line_break:
            raise ValueError("its last line is cut short")
        if header.get("norc", "0") not in ("0", "1"):
            raise ValueError("norc must be 0 or 1")
        if header["nr_class"] != "2" or not math.isfinite(rho := float(header["rho"])):
            raise ValueError("it must have two classes, and a finite rho")
        weights = np.array([weight for weight, _ in support], np.float64)
        if (kind := header.get("svm_type", "c_svc")) not in (known := _CLASSIFIERS + _REGRESSORS):
            raise ValueError(f"its svm_type must be one of {', '.join(known)}")
        sequences = [bases for _, bases in support]
        expansion = imported_expansion(_kernel(header), sequences, weights, rho)
        if kind in _REGRESSORS:
            return NumberScorer(expansion)
        return ClassScorer(expansion, np.array([-1, 1]))
    except KeyError as error:
        raise ValueError(f"cannot load {file.name}: its header lacks {error}") from None
    except (ValueError, OverflowError) as error:
        raise ValueError(f"cannot load {file.name}: {error}") from None


def _read_header(file: TextFile, lines: Iterator[tuple[int, str]]) -> dict[str, str]:
    header: dict[str, str] = {}
    for number, line in lines:
        name, *values = line.split() or [""]
        if name == "SV":
            return header
        if name not in _KNOWN_FIELDS.split():
            raise file.error(number, f"{name!r:.40} is no field of an LS-GKM model")
        header[name] = " ".join(values)
    raise ValueError(f"{file.name} is empty or cut short: it lacks the line SV")


def _support_vector(file: TextFile, number: int, line: str) -> tuple[float, str]:
    try:
        weight, sequence = line.split()
        if re.search("[^A-Za-z*.-]", sequence):
            raise ValueError
        # LS-GKM learned from this sequence with an A for each other letter.
        return float(weight), re.sub("[^ACGT]", "A", sequence.upper())
    except ValueError:
        raise file.error(number, "expected a coefficient and a sequence") from None


def _kernel(header: dict[str, str]) -> Kernel:
    if header["kernel_type"] not in KERNEL_TYPES:
        raise ValueError(f"its kernel_type must be one of {', '.join(KERNEL_TYPES)}")
    weights, is_centred, is_gaussian = KERNEL_TYPES[header["kernel_type"]]
    kernel = GappedKmerKernel(
        int(header["L"]),
        informative=int(header["k"]),
        max_mismatches=int(header["d"]),
        weights=weights,
        both_strands=header.get("norc", "0") == "0",
    )
    if is_centred and header["M"] == "255":
        raise ValueError("LS-GKM's weights go wrong with -M 255: train it again with -M 254")
    if is_centred:
        kernel.set_params(half_life=float(header["H"]), peak=int(header["M"]))
    return kernel.gaussian(float(header["gamma"]) / 2) if is_gaussian else kernel
