"""The classes that a model file may name. Loading creates no others.

These names, the classes' parameters and their `_stored` attributes are part of the file format.
"""

from typing import Any

from treekernels.kernels.tree import PartialTreeKernel, SubsetTreeKernel, SubtreeKernel
from treekernels.learners.expansion import Expansion
from treekernels.learners.svc import SVC

CLASSES: dict[str, Any] = {
    cls.__name__: cls
    for cls in (SVC, Expansion, PartialTreeKernel, SubsetTreeKernel, SubtreeKernel)
}
