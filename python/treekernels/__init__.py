"""Fast, exact kernel learning on trees, strings and sequences.

The names below are the public interface. Submodules are internal.
"""

from importlib.metadata import version as _version

from treekernels._core import Tree
from treekernels.formats.brackets import read_trees
from treekernels.formats.examples import read_examples
from treekernels.formats.python_ast import from_ast
from treekernels.kernels.tree import PartialTreeKernel, SubsetTreeKernel, SubtreeKernel
from treekernels.learners.svc import SVC
from treekernels.model_file.container import load, save

__version__ = _version("treekernels")

__all__ = [
    "SVC",
    "PartialTreeKernel",
    "SubsetTreeKernel",
    "SubtreeKernel",
    "Tree",
    "from_ast",
    "load",
    "read_examples",
    "read_trees",
    "save",
]
