"""The settings that `TunedSVC` tries unless it is given a grid."""

from collections.abc import Container

import numpy as np

from treekernels import _core
from treekernels.kernels.base import Grid
from treekernels.learners.training import TrainingSet

_COSTS = np.array([0.3, 1, 3, 10, 30, 100])
# Each setting of the kernel costs a kernel matrix. Parts of a sum beyond this keep their values.
_MAX_KERNEL_SETTINGS = 16


def costs(encoded: TrainingSet, run: _core.Run) -> list[float]:
    """What C does depends on the size of the kernel's values."""
    typical = np.median(np.diag(encoded.sample_matrix(run)))
    scaled = _COSTS / 10 ** np.round(np.log10(typical)) if typical > 0 else _COSTS
    return [float(f"{cost:.2g}") for cost in scaled]


def weight_grid(encoded: TrainingSet, fixed: Container[str], run: _core.Run) -> Grid:
    """The weights of the kernel's sums, which are searched one after another."""
    offered = encoded.kernel._weights(encoded.sample()[0], run) if encoded.kernel else {}
    return _of_learner(offered, fixed)


def parameter_grid(encoded: TrainingSet, fixed: Container[str], run: _core.Run) -> Grid:
    """The kernel's other parameters, which are searched together."""
    offered = encoded.kernel._grid(encoded.sample()[0], run) if encoded.kernel else {}
    grid, settings = {}, 1
    for name, values in _of_learner(offered, fixed).items():
        if settings * len(values) <= _MAX_KERNEL_SETTINGS:
            grid[name], settings = values, settings * len(values)
    return grid


def _of_learner(offered: Grid, fixed: Container[str]) -> Grid:
    return {
        f"kernel__{name}": values
        for name, values in offered.items()
        if name.rpartition("__")[2] not in fixed
    }
