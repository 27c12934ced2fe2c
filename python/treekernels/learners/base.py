"""What estimators share. `fit` makes a scorer, and every answer is that scorer's."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from treekernels import checks
from treekernels.batches import Batch, Floats, Indices, Paired, as_batch, items, size
from treekernels.encoders.base import Encoding, UnreadableError
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.columns import in_column_order
from treekernels.kernels.intake import check_readable, columns_to_keep, fit_kernel
from treekernels.learners.gram import cache_bytes, gram_of
from treekernels.learners.training import Training, TrainingSet, training_run
from treekernels.memory import allocate_matrix
from treekernels.running import answering, running
from treekernels.scoring.base import Scorer
from treekernels.scoring.expansion import Expansion
from treekernels.scoring.kernel import KernelScorer
from treekernels.sparse_rows import is_sparse

Part = TypeVar("Part")
AnyScorer = TypeVar("AnyScorer", bound=Scorer)
Scoring = TypeVar("Scoring", bound=KernelScorer)

# What scikit-learn notes about a matrix X. The names exist only where all are text.
MATRIX_ATTRIBUTES = ("n_features_in_", "feature_names_in_")


class StructuredEstimator(BaseEstimator):
    """It needs y, and X is never a matrix."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags


class ScoringEstimator(BaseEstimator, Generic[AnyScorer]):
    """An estimator whose answers are those of its scorer."""

    _scorer_class: ClassVar[type[Scorer]]

    n_jobs: int | None
    verbose: bool
    scorer_: AnyScorer

    def _scorer(self) -> AnyScorer:
        if "scorer_" not in vars(self):
            check_is_fitted(self)
        return self.scorer_.using(self.n_jobs, self.verbose)

    def _check_loaded(self) -> None:
        checks.part(self.scorer_, self._scorer_class)


class KernelModel(BaseEstimator):
    """An estimator that ends as an expansion over training examples."""

    kernel: Any
    n_jobs: int | None
    verbose: bool

    @property
    def _expansion(self) -> Expansion:
        """The support examples with their coefficients."""
        raise NotImplementedError

    @property
    def support_(self) -> Indices:
        """The rows of the training set that the model keeps."""
        return self._expansion.support

    @property
    def support_vectors_(self) -> Batch:
        """What the kernel reads of those examples, after any encoder; empty if precomputed."""
        examples = self._expansion.examples
        return items(examples) if isinstance(examples, Paired) else examples

    @property
    def dual_coef_(self) -> Floats:
        """Signed coefficients: a row per problem, a column per support example."""
        if not sparse.issparse(matrix := self._expansion.matrix):
            return np.asarray(matrix)
        return np.asarray(matrix.toarray(out=allocate_matrix(*matrix.shape)))

    @property
    def intercept_(self) -> Floats:
        """The constant that each binary problem adds to its decision value."""
        return self._expansion.intercept

    def can_score(self, X: Any) -> NDArray[np.bool_]:
        """False for an example in which the kernel finds nothing, such as DNA that is all N."""
        with answering(X, self.n_jobs) as run:
            checked = self._checked(X)
            return self._expansion.can_score(checked, run)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_expansion")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed()
        takes_vectors = isinstance(self.kernel, Kernel) and self.kernel._takes_vectors()
        tags.input_tags.two_d_array = takes_vectors or self._is_precomputed()
        tags.input_tags.sparse = takes_vectors
        return tags

    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "precomputed"

    def _checked_kernel(self) -> Kernel | None:
        return None if self._is_precomputed() else as_kernel(self.kernel)

    def _validated_matrix(self, X: Any, reset: bool) -> Batch:
        """NaN is left for the kernel to find, which names the example."""
        options = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": False}
        return validate_data(self, X, reset=reset, ensure_min_samples=int(reset), **options)  # type: ignore[no-any-return]

    def _training_set(self, X: Any) -> TrainingSet:
        """The examples before any encoder runs, so that a fault in y is found first."""
        for stale in MATRIX_ATTRIBUTES:
            self.__dict__.pop(stale, None)
        names: list[Hashable] | None = None
        if (kernel := self._checked_kernel()) is None:
            batch = validate_data(self, X, dtype=np.float64)
            if batch.shape[0] != batch.shape[1]:
                raise ValueError(f"a precomputed kernel matrix must be square, not {batch.shape}")
        else:
            names = columns_to_keep(kernel, batch := as_batch(X))
            if kernel._takes_vectors() and _is_matrix(batch):
                batch = self._validated_matrix(batch, reset=True)
        if size(batch) == 0:
            raise ValueError("X holds no examples")
        return TrainingSet(kernel, batch, names, getattr(self, "n_features_in_", None))

    def _encoded(self, data: TrainingSet, encoding: Encoding | None = None) -> TrainingSet:
        """With a copy of the kernel whose encoders are fitted, and the examples that they give."""
        if data.kernel is None:
            return data
        with running(self.n_jobs) as run:
            encoding = encoding or Encoding(run, is_fitting=True, verbose=self.verbose)
            kernel, examples = fit_kernel(data.kernel, data.examples, encoding)
        try:
            check_readable(kernel, examples, range(size(examples)))
        except UnreadableError as error:
            if len(error.numbers) == size(examples):
                kernel._bind_all(examples, encoding.run)  # It may have more to say.
                advice = "lower length, or check the alphabet"
                raise ValueError(f"each example has {error.lack}: {advice}") from None
        return data._replace(kernel=kernel, examples=as_batch(examples))

    @contextmanager
    def _training(self, encoded: TrainingSet, problems: int = 1) -> Iterator[Training]:
        budget = cache_bytes(self.cache_size)
        with training_run(self, problems) as run:
            gram = gram_of(encoded.kernel, encoded.examples, budget, run)
            yield Training(encoded, gram, self, run)

    def _checked(self, X: Any) -> Any:
        """X after scikit-learn's own checks of a matrix."""
        try:
            expansion = self._expansion
        except AttributeError:
            check_is_fitted(self)  # It takes too long for every call.
            raise
        if expansion.kernel is None:
            return validate_data(self, X, dtype=np.float64, reset=False)
        if not hasattr(self, "n_features_in_") or not _is_matrix(X):
            return X
        # scikit-learn refuses columns in another order, but only if their names are text.
        batch, names = as_batch(X), expansion.column_names
        if names is not None and not hasattr(self, "feature_names_in_"):
            batch = in_column_order(batch, names)
        return self._validated_matrix(batch, reset=False)


class KernelEstimator(KernelModel, ScoringEstimator[Scoring]):
    # The fitted attributes that a model file holds, where they exist.
    _stored: ClassVar[tuple[str, ...]] = ("scorer_", "n_iter_", *MATRIX_ATTRIBUTES)
    _scorer_class: ClassVar[type[KernelScorer]] = KernelScorer

    @property
    def _expansion(self) -> Expansion:
        """The support examples with their coefficients."""
        return self.scorer_.expansion

    @property
    def n_examples_held_(self) -> int:
        """How many training examples a model file of it holds."""
        return self.scorer_.n_examples_held_

    @property
    def coef_(self) -> Floats:
        """A weight vector per problem, for a plain `LinearKernel` fitted on a matrix."""
        kernel = self._expansion.kernel
        if not (kernel and kernel._is_dot_product() and hasattr(self, "n_features_in_")):
            raise AttributeError("coef_ exists only for LinearKernel() on a matrix")
        weights = self._expansion.matrix @ self.support_vectors_
        return np.asarray(weights.toarray() if sparse.issparse(weights) else weights)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def check_part(part: object, kind: type[Part]) -> Part:
    """Raises unless a part of a model, as read from a file, is of that kind, and is fitted."""
    if hasattr(checked := checks.part(part, kind), "fit"):
        check_is_fitted(checked)
    return checked


def _is_matrix(X: Any) -> bool:
    """Whether scikit-learn's checks suit X: they know no mappings, sparse rows or iterators."""
    if isinstance(X, Iterator):
        return False
    batch = as_batch(X)
    if not isinstance(batch, list):
        return True
    return bool(batch) and not isinstance(batch[0], Mapping) and not is_sparse(batch[0])
