"""The kernel matrix of a fit, in the form in which the solver reads it fastest."""

import numpy as np
from scipy import sparse

from treekernels import _core, checks
from treekernels.batches import Batch
from treekernels.kernels.base import Kernel
from treekernels.kernels.vector import LinearKernel
from treekernels.memory import available_bytes
from treekernels.sparse_rows import check_rows, is_sparse


class BorrowedRows(LinearKernel):
    """The linear kernel on a dense matrix that its owner keeps, so that no row is copied."""

    def _takes_vectors(self) -> bool:
        return False


def cache_bytes(cache_size: float) -> int:
    wanted = min(checks.positive("cache_size", cache_size), 2**40) * 2**20
    return int(min(wanted, 0.75 * available_bytes()))


def gram_of(kernel: Kernel | None, batch: Batch, budget: int, run: _core.Run) -> _core.Gram:
    """Without a kernel, the batch holds the kernel values."""
    if kernel is None:
        return _core.Gram.precomputed(np.require(batch, np.float64, ["C", "A"]))
    if isinstance(kernel, BorrowedRows):
        return _core.Gram.dense(np.asarray(batch))
    if kernel._is_dot_product() and _is_dense(batch):
        return _core.Gram.dense(np.require(batch, np.float64, ["C", "A"]))
    if kernel._is_dot_product() and is_sparse(batch) and _is_plain_csr(batch.tocsr()):
        columns = np.require(batch.indices, np.int32, ["C", "A"]).view(np.uint32)
        values = np.require(batch.data, np.float64, ["C", "A"])
        return _core.Gram.sparse(batch.indptr.tolist(), columns, values, batch.shape[1])
    return _core.Gram.cached(kernel._bind_all(batch, run), budget, run)


def _is_dense(batch: Batch) -> bool:
    """Values that are not finite are left for the kernel to refuse by their example."""
    return bool(
        isinstance(batch, np.ndarray)
        and 4 * np.count_nonzero(batch) > batch.size
        and np.isfinite(batch).all()
    )


def _is_plain_csr(batch: sparse.csr_matrix) -> bool:
    """Whether the solver can read it as it is, with a weight for each of its columns."""
    if batch.ndim != 2 or batch.dtype != np.float64:
        return False
    check_rows(batch)
    is_narrow = batch.shape[1] <= min(batch.nnz, np.iinfo(np.int32).max)
    return bool(is_narrow and batch.has_canonical_format and np.isfinite(batch.data).all())
