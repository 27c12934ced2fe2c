"""The kernel for plain texts."""

from treekernels.encoders.ngrams import Ngrams
from treekernels.kernels.base import Kernel
from treekernels.kernels.recipe import RecipeKernel
from treekernels.kernels.vector import LinearKernel
from treekernels.parameters import parameters


@parameters
class TextKernel(RecipeKernel):
    """Compares texts by the tf-idf of their words and characters. The default C suits it."""

    def _build(self) -> Kernel:
        return 3.0 * LinearKernel().of(Ngrams())
