"""Models that SVM-light-TK trained."""

import math
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from treekernels.encoders.svmlight_views import SvmLightViews
from treekernels.formats.svmlight import svmlight_tk_blocks
from treekernels.formats.text import FilePath, Lines, TextFile
from treekernels.kernels.base import Kernel
from treekernels.kernels.combinations import CombinableKernel, EncodedKernel
from treekernels.kernels.pooling import ForestKernel, PreferenceKernel
from treekernels.kernels.tree import PartialTreeKernel, SubsetTreeKernel, SubtreeKernel
from treekernels.kernels.vector import LinearKernel, PolynomialKernel, RBFKernel
from treekernels.learners.svm.imported import ImportedClassifier
from treekernels.scoring.imported import imported_expansion


class SvmLightModel(ImportedClassifier):
    """Scores examples as `svm_classify` does, with the classes −1 and 1.

    Its file does not say whether it was trained for regression or ranking: `decision_function` is
    then the prediction. It cannot be fitted again, so `clone` keeps it fitted.
    """


def load_svmlight_model(path: FilePath, *, encoding: str = "utf-8") -> SvmLightModel:
    """A model from a model file of SVM-light-TK, or of SVM-light.

    Its `decision_function` and `predict` take `read_examples(...).X`, and it can be saved.
    A model whose kernel cannot be reproduced is refused.
    """
    with TextFile(path, encoding) as file:
        blocks = file.numbered_lines()
        header, rest = _read_header(file, blocks)
        support = list(svmlight_tk_blocks(file, filter(None, chain([rest], blocks)), None))
    examples = [example for block in support for example in block.X]
    try:
        kernel = _kernel(header)
        promised, threshold = int(header["count"]) - 1, float(header["threshold"])
        weights = np.array([[y for block in support for y in np.asarray(block.y)]], np.float64)
        if len(examples) != promised:
            raise ValueError(f"it holds {len(examples)} of its {promised} support vectors")
        if not math.isfinite(threshold):
            raise ValueError("its threshold is not finite")
        viewing = EncodedKernel(kernel, encoder=SvmLightViews())
        expansion = imported_expansion(viewing, examples, weights[0], threshold)
        return SvmLightModel(kernel)._adopt(expansion)
    except KeyError as error:
        raise ValueError(f"cannot load {file.name}: its header lacks {error}") from None
    except ValueError as error:
        raise ValueError(f"cannot load {file.name}: {error}") from None


def _read_header(file: TextFile, blocks: Iterator[Lines]) -> tuple[dict[str, str], Lines]:
    """The settings by flag, and the lines that follow them in their block."""
    if not next(file.peek(), "").startswith("SVM-light"):
        raise ValueError(f"{file.name} is no SVM-light model: it lacks the version line")
    names = {"kernel type": "-t", "number of support": "count", "threshold": "threshold"}
    header = {}
    for lines in blocks:
        for index, (_, line) in enumerate(lines):
            value, _, comment = line.partition("#")
            if found := re.search(r"kernel type|number of support|threshold|-\w\b", comment):
                header[names.get(found[0], found[0])] = value.strip()
            if "threshold" in header:
                return header, lines[index + 1 :]
    raise ValueError(f"{file.name} is cut short: its header lacks the threshold b")


def _kernel(header: dict[str, str]) -> Kernel:
    if header["-t"] != "5":
        return _vector_kernel(header, "-t", normalize=False).on("first vector")
    if header.get("-U", "0") != "0":
        raise ValueError("-U 1 (per-tree parameters from another file) cannot be reproduced")
    normalized = int(_supported(header, "-N", "0", "1", "2", "3"))

    def trees() -> Any:
        return _over_members(_tree_kernel(header, normalized in (1, 3)), header, "-W", "trees")

    def vectors() -> Any:
        kernel = _vector_kernel(header, "-S", normalized in (2, 3))
        return _over_members(kernel, header, "-V", "vectors")

    combinations = {
        "T": trees,
        "V": vectors,
        "+": lambda: float(header["-T"]) * trees() + vectors(),
        "*": lambda: trees() * vectors(),
    }
    return combinations[_supported(header, "-C", *combinations)]()  # type: ignore[no-any-return]


def _supported(header: dict[str, str], flag: str, *values: str) -> str:
    if header[flag] not in values:
        raise ValueError(
            f"{flag} {header[flag]} is a custom or undocumented kernel that cannot be reproduced; "
            f"{flag} may be {', '.join(values)}"
        )
    return header[flag]


def _vector_kernel(header: dict[str, str], flag: str, normalize: bool) -> CombinableKernel:
    if (flag, header[flag]) == ("-t", "2"):
        return RBFKernel(float(header["-g"]))
    if header[flag] in ("2", "3"):
        cause = "an RBF that the tool computes wrongly" if header[flag] == "2" else "the sigmoid"
        raise ValueError(f"{flag} {header[flag]} cannot be reproduced: it is {cause}")
    if _supported(header, flag, "0", "1") == "0":
        return LinearKernel(normalize=normalize)
    degree, gamma, coef0 = int(header["-d"]), float(header["-s"]), float(header["-r"])
    return PolynomialKernel(degree, gamma=gamma, coef0=coef0, normalize=normalize)


def _tree_kernel(header: dict[str, str], normalize: bool) -> CombinableKernel:
    lam = float(header["-L"])
    if "-D" in header:  # Version 1.2, whose -F only turns the fast evaluation on.
        _supported(header, "-F", "0", "1")
        code = _supported({"-D": f"{float(header['-D']):g}"}, "-D", "0", "1")
    else:
        code = _supported(header, "-F", "0", "1", "2", "3")
    if code == "0":
        return SubtreeKernel(lam, normalize=normalize)
    if code == "3":
        return PartialTreeKernel(lam, mu=float(header["-M"]), max_length=5, normalize=normalize)
    return SubsetTreeKernel(lam, leaves=code == "2", normalize=normalize)


def _over_members(kernel: Kernel, header: dict[str, str], flag: str, view: str) -> Any:
    mode = _supported(header, flag, "S", "A", "R")
    if mode == "R":
        return PreferenceKernel(ForestKernel(kernel)).on(f"{view} by half")
    return ForestKernel(kernel, mode="all" if mode == "A" else "positional").on(view)
