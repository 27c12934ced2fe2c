"""The settings that `TunedSVC` tries unless it is given a grid."""

import numpy as np

from treekernels import _core
from treekernels.kernels.base import Grid
from treekernels.learners.training import TrainingSet

_COSTS = np.array([0.3, 1, 3, 10, 30, 100])
# Each setting of the kernel costs a kernel matrix. Parts of a sum beyond this keep their values.
_MAX_KERNEL_SETTINGS = 16


def default_grid(encoded: TrainingSet, run: _core.Run) -> Grid:
    # What C does depends on the size of the kernel's values.
    typical = np.median(np.diag(encoded.sample_matrix(run)))
    costs = _COSTS / 10 ** np.round(np.log10(typical)) if typical > 0 else _COSTS
    grid, settings = {"C": [float(f"{cost:.2g}") for cost in costs]}, 1
    offered = encoded.kernel._grid(encoded.sample()[0], run) if encoded.kernel else {}
    for name, values in offered.items():
        if settings * len(values) <= _MAX_KERNEL_SETTINGS:
            grid[f"kernel__{name}"], settings = values, settings * len(values)
    return grid
