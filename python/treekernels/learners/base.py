"""What estimators share. Most end as an expansion over training examples."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from treekernels.batches import Batch, Floats, Indices, as_batch, chunks, items, size
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.form import check_one_form, columns_to_keep
from treekernels.kernels.vector import LinearKernel
from treekernels.learners.expansion import Expansion
from treekernels.learners.gram import cache_bytes, gram_of
from treekernels.learners.training import Training, training_run
from treekernels.memory import allocate_matrix
from treekernels.running import running
from treekernels.sentences.parsing import parser_of, with_texts_parsed

# What a fit notes about X. scikit-learn's `feature_names_in_` exists only where all names are text.
INPUT_ATTRIBUTES = ("n_features_in_", "feature_names_in_", "column_names_", "parser_")


class StructuredEstimator(BaseEstimator):
    """It needs y, and X is never a matrix."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags


class KernelEstimator(BaseEstimator):
    # The fitted attributes that a model file holds, where they exist.
    _stored: ClassVar[tuple[str, ...]] = ("expansion_", *INPUT_ATTRIBUTES)

    kernel: Any
    n_jobs: int | None
    verbose: bool
    expansion_: Expansion

    @property
    def support_(self) -> Indices:
        """The rows of the training set that the model keeps."""
        return self.expansion_.support

    @property
    def support_vectors_(self) -> Batch:
        """The examples in those rows; empty for a precomputed kernel."""
        return self.expansion_.examples

    @property
    def dual_coef_(self) -> Floats:
        """Signed coefficients: a row per problem, a column per support example."""
        coefficients = self.expansion_.coefficients
        if not sparse.issparse(coefficients):
            return np.asarray(coefficients)
        return np.asarray(coefficients.toarray(out=allocate_matrix(*coefficients.shape)))

    @property
    def intercept_(self) -> Floats:
        """One per problem."""
        return self.expansion_.intercept

    @property
    def coef_(self) -> Floats:
        """A weight vector per problem, for a plain `LinearKernel` fitted on a matrix."""
        if self.expansion_.kernel != LinearKernel() or not hasattr(self, "n_features_in_"):
            raise AttributeError("coef_ exists only for LinearKernel() on a matrix")
        weights = self.expansion_.coefficients @ self.support_vectors_
        return np.asarray(weights.toarray() if sparse.issparse(weights) else weights)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "expansion_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed()
        takes_vectors = isinstance(self.kernel, Kernel) and self.kernel._takes_vectors()
        tags.input_tags.two_d_array = takes_vectors or self._is_precomputed()
        tags.input_tags.sparse = takes_vectors
        tags.target_tags.required = True
        return tags

    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "precomputed"

    def _checked_kernel(self) -> Kernel | None:
        return None if self._is_precomputed() else as_kernel(self.kernel)

    def _validated_matrix(self, X: Any, reset: bool) -> Batch:
        """NaN is left for the kernel to find, which names the example."""
        return validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr",
            dtype=np.float64,
            ensure_all_finite=False,
            ensure_min_samples=int(reset),
        )

    def _training_batch(self, X: Any, reset: bool = True) -> Batch:
        if (kernel := self._checked_kernel()) is None:
            matrix = validate_data(self, X, dtype=np.float64)
            if matrix.shape[0] != matrix.shape[1]:
                raise ValueError(f"a precomputed kernel matrix must be square, not {matrix.shape}")
            return matrix
        batch = as_batch(X)
        if reset:
            for stale in INPUT_ATTRIBUTES:
                self.__dict__.pop(stale, None)
            if (names := columns_to_keep(kernel, batch)) is not None:
                self.column_names_ = names
            self._note_parser(batch)
            if kernel._takes_vectors() and _is_matrix(batch):
                batch = self._validated_matrix(batch, reset)
        else:
            batch = self._as_learned(batch)
        if size(batch) == 0:
            raise ValueError("X holds no examples")
        check_one_form(kernel, batch)
        if reset:
            kernel._check_learnable(batch)
        return batch

    def _note_parser(self, batch: Batch) -> None:
        """A model of parsed texts then takes raw ones too."""
        if isinstance(batch, list) and batch and (parser := parser_of(batch[0])):
            self.parser_ = parser

    def _parsed(self, X: Any) -> Any:
        if not hasattr(self, "parser_"):
            return X
        parts = (with_texts_parsed(items(batch), self.parser_) for batch, _ in chunks(X, 8192))
        examples = chain.from_iterable(parts)
        return examples if isinstance(X, Iterator) else list(examples)

    @contextmanager
    def _training(
        self, batch: Batch, problems: int = 1, kernel: Kernel | None = None
    ) -> Iterator[Training]:
        kernel, budget = kernel or self._checked_kernel(), cache_bytes(self.cache_size)
        with training_run(self, problems) as run:
            yield Training(kernel, batch, gram_of(kernel, batch, budget, run), self, run)

    def _scoring_batch(self, X: Any) -> Any:
        check_is_fitted(self)
        if self.expansion_.kernel is None:
            return validate_data(self, X, dtype=np.float64, reset=False)
        return self._as_learned(self._parsed(X))

    def _as_learned(self, X: Any) -> Any:
        """X in the form of the training examples."""
        names = getattr(self, "feature_names_in_", getattr(self, "column_names_", None))
        form = self.expansion_.form(None if names is None else list(names))
        if not hasattr(self, "n_features_in_") or not _is_matrix(X):
            return form.conform(X)
        # scikit-learn refuses columns in another order, but only if their names are text.
        batch = as_batch(X if hasattr(self, "feature_names_in_") else form.conform(X))
        return self._validated_matrix(batch, reset=False)

    def _scores(self, X: Any, finish: Callable[[Floats], Floats] = np.asarray) -> Floats:
        X = self._scoring_batch(X)
        total = len(X) if isinstance(X, list) else None
        with running(self.n_jobs, self.verbose, total=total, desc="scoring") as run:
            return self.expansion_.scores(X, run, finish)

    def _output_count(self) -> int:
        return 1

    def _check_loaded(self) -> None:
        with running(self.n_jobs) as run:
            check_part(self.expansion_, Expansion).check(
                self._output_count(), getattr(self, "n_features_in_", None), run
            )


def check_part(part: Any, kind: type) -> Any:
    """Raises unless a part of a model, as read from a file, is of that kind, and is fitted."""
    if not isinstance(part, kind):
        raise ValueError(f"it holds a {type(part).__name__} in place of a {kind.__name__}")
    if hasattr(part, "fit"):
        check_is_fitted(part)
    return part


def _is_matrix(X: Any) -> bool:
    """Whether scikit-learn's checks suit X: they know no mappings, sparse rows or iterators."""
    if isinstance(X, Iterator):
        return False
    batch = as_batch(X)
    if not isinstance(batch, list):
        return True
    return bool(batch) and not isinstance(batch[0], Mapping) and not sparse.issparse(batch[0])
