"""Models that LS-GKM trained."""

import math
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from treekernels.formats.text import FilePath, TextFile
from treekernels.kernels.windows import GappedKmerKernel, Weights
from treekernels.learners.svm.imported import (
    ImportedClassifier,
    ImportedRegressor,
    imported_expansion,
)

# Its -t from 0 to 6: the weights, whether the middle weighs more, and whether it is an RBF.
_KERNEL_TYPES: dict[str, tuple[Weights, bool, bool]] = {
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


class LsGkmModel(ImportedClassifier):
    """Scores DNA as `gkmpredict` does, with the classes −1 and 1.

    It cannot be fitted again, so `clone` keeps it fitted.
    """


class LsGkmRegressor(ImportedRegressor):
    """As `LsGkmModel`, for a model of `gkmtrain -y 3`. It predicts numbers."""


_MODELS: dict[str, type[LsGkmModel | LsGkmRegressor]] = {
    "c_svc": LsGkmModel,
    "nu_svc": LsGkmModel,
    "epsilon_svr": LsGkmRegressor,
    "nu_svr": LsGkmRegressor,
}


def load_lsgkm_model(path: FilePath) -> LsGkmModel | LsGkmRegressor:
    """A classifier or regressor from a model file of LS-GKM's `gkmtrain`, which may be gzipped.

    Its `decision_function` gives the scores of `gkmpredict`. It explains, and can be saved.
    """
    file = TextFile(path)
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
        if header.setdefault("svm_type", "c_svc") not in _MODELS:
            raise ValueError(f"its svm_type must be one of {', '.join(_MODELS)}")
        model = _MODELS[header["svm_type"]](kernel := _kernel(header))
        return model._adopt(
            imported_expansion(kernel, [bases for _, bases in support], weights, rho)
        )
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


def _kernel(header: dict[str, str]) -> Any:
    if header["kernel_type"] not in _KERNEL_TYPES:
        raise ValueError(f"its kernel_type must be one of {', '.join(_KERNEL_TYPES)}")
    weights, is_centred, is_gaussian = _KERNEL_TYPES[header["kernel_type"]]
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
