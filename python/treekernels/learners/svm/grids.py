"""The settings that `TunedSVC` tries unless it is given a grid."""

from typing import Any

import numpy as np

from treekernels.batches import Batch, size, take
from treekernels.kernels import string, tree, vector
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.combinations import GaussianKernel

_COSTS = np.array([0.3, 1, 3, 10, 30, 100])
_GAMMAS = np.array([0.1, 0.3, 1, 3])
# Each setting of the kernel costs a kernel matrix. Parts of a sum beyond this keep their values.
_MAX_KERNEL_SETTINGS = 16
_SAMPLE = 200


def default_grid(kernel: Kernel | None, batch: Batch) -> dict[str, list[Any]]:
    """Without a kernel, the batch holds the kernel values."""
    if kernel is None:
        return {"C": _costs(np.diag(batch))}
    sample = take(batch, np.arange(0, size(batch), 1 + size(batch) // _SAMPLE))
    grid, settings = {"C": _costs(kernel.diag(sample))}, 1
    parts = {"kernel": kernel} | {f"kernel__{key}": own for key, own in kernel.get_params().items()}
    for prefix, part in parts.items():
        # Only the outermost kernel is sure to take the examples as they are.
        for name, values in _values(part, sample if part is kernel else None).items():
            if settings * len(values) <= _MAX_KERNEL_SETTINGS:
                grid[f"{prefix}__{name}"], settings = values, settings * len(values)
    return grid


def _values(kernel: object, sample: Batch | None) -> dict[str, list[Any]]:
    match kernel:
        case tree.PartialTreeKernel() | tree.SmoothedPartialTreeKernel():
            return {"mu": [0.1, 0.2, 0.4], "lam": [0.4, 0.8]}
        case tree.TreeKernel() if hasattr(kernel, "lam"):
            return {"lam": [0.1, 0.2, 0.4, 0.7]}
        case string.SubsequenceKernel():
            return {"lam": [0.25, 0.5, 0.75]}
        case string.SpectrumKernel():
            lengths = range(max(kernel.min_length or 1, kernel.length - 2), kernel.length + 2)
            return {"length": list(lengths)}
        case vector.PolynomialKernel():
            return {"degree": [2, 3]}
        case vector.RBFKernel():
            return {"gamma": _gammas(kernel.gamma, vector.LinearKernel(), sample)}
        case GaussianKernel():
            return {"gamma": _gammas(kernel.gamma, as_kernel(kernel.kernel), sample)}
    return {}


def _costs(self_kernels: Any) -> list[float]:
    """What C does depends on the size of the kernel's values."""
    typical = float(np.median(self_kernels))
    return _rounded(_COSTS / 10 ** np.round(np.log10(typical)) if typical > 0 else _COSTS)


def _gammas(given: float, inner: Kernel, sample: Batch | None) -> list[float]:
    """Around 1 over the examples' mean squared distance, or else around the value given."""
    if sample is not None:
        matrix = inner(sample)
        square = 2 * (np.diag(matrix).mean() - matrix.mean())
        given = 1 / square if square > 1e-12 * np.diag(matrix).mean() else given
    return _rounded(given * _GAMMAS)


def _rounded(values: Any) -> list[float]:
    return [float(f"{value:.2g}") for value in values]
