"""The views that the flags of SVM-light-TK can ask for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from treekernels import _core
from treekernels._core import Tree
from treekernels.batches import Batch, is_instance
from treekernels.data_frames import column_names, is_frame, to_matrix
from treekernels.encoders.base import Encoder
from treekernels.sparse_rows import SparseRows, is_sparse


class SvmLightViews(Encoder):
    """It takes mappings with "trees" and "vectors", single trees, or the rows of a matrix."""

    def encode(self, examples: Batch, numbers: Sequence[int], run: _core.Run) -> Batch:
        if is_frame(examples) and "trees" not in column_names(examples):
            examples = to_matrix(examples)
        if is_sparse(examples) or isinstance(examples, np.ndarray):
            rows = SparseRows.of(examples)
            features = np.split(rows.indices + 1, rows.indptr[1:])
            values = np.split(rows.data, rows.indptr[1:])
            examples = [
                {"trees": [], "vectors": [dict(zip(keys.tolist(), row.tolist(), strict=True))]}
                for keys, row in zip(features[:-1], values[:-1], strict=True)
            ]
        return super().encode(examples, numbers, run)

    def encode_one(self, example: Any) -> dict[str, Any]:
        if isinstance(example, Tree | str) or is_instance(example, "nltk", "Tree"):
            example = {"trees": [example], "vectors": []}
        if not isinstance(example, Mapping) or not {"trees", "vectors"} <= example.keys():
            raise ValueError("it must be a mapping with the views 'trees' and 'vectors'")
        views = {name: list(example[name]) for name in ("trees", "vectors")}
        for name, members in list(views.items()):
            half = len(members) // 2
            views[f"{name} by half"] = [members[:half], members[half : 2 * half]]
        return views | {"first vector": next(iter(example["vectors"]), {})}
