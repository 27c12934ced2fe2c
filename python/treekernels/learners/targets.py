"""Labels and weights of the training examples."""

from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from treekernels import checks
from treekernels.batches import Floats, Indices
from treekernels.formats.records import are_label_sets


def check_length(name: str, values: Sized, count: int) -> None:
    if len(values) != count:
        raise ValueError(
            f"X and {name} have inconsistent numbers of samples: "
            f"{count} examples, but {name} has length {len(values)}"
        )


def as_labels(y: Any, count: int, name: str = "y") -> NDArray[Any]:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    if are_label_sets(y):
        raise ValueError(
            f"{name} holds sets of labels, and only SVC(multiclass='ova') learns multilabel data"
        )
    labels = np.asarray(y)
    if labels.dtype.kind == "U" and not isinstance(y, np.ndarray):
        # numpy would make text of the 1 in [1, "a"], and garble the members of a str enum.
        objects = np.asarray(y, dtype=object)
        if not set(map(type, objects.flat)) <= {str, np.str_}:
            labels = objects
    elif labels.dtype.kind == "f" and isinstance(y, list | tuple) and set(map(type, y)) == {int}:
        labels = np.array(y, dtype=object)  # It would round integers beyond int64.
    if labels.ndim != 1:
        labels = np.asarray(column_or_1d(labels, warn=True))
    check_length(name, labels, count)
    return labels


def as_numbers(name: str, values: Any, count: int) -> Floats:
    labels = as_labels(values, count, name)
    if labels.dtype.kind == "c":
        raise ValueError(f"Complex data not supported in {name}")
    try:
        numbers = labels.astype(np.float64)
    except (TypeError, ValueError) as error:
        hint = "; write 1 for yes, and 0 for no" * (len(set(map(str, labels.flat))) == 2)
        raise ValueError(f"{name} must hold numbers: {error}{hint}") from None
    if len(bad := np.flatnonzero(~np.isfinite(numbers))):
        raise ValueError(f"example {bad[0]}: its {name} is NaN or infinity")
    return numbers


def as_indicators(y: Any, count: int) -> NDArray[np.bool_] | None:
    """Examples × labels, if y is a matrix of two columns or more."""
    matrix = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if matrix.ndim != 2 or matrix.shape[1] < 2:
        return None
    check_length("y", matrix, count)
    if matrix.dtype.kind not in "biufO" or not np.isin(matrix, (0, 1)).all():
        raise ValueError("a matrix y means multilabel, so it must hold only 0 and 1")
    return np.asarray(matrix, bool)


def indicators_of_sets(y: Any, count: int) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The sorted labels of multilabel data, and the matrix of examples × labels."""
    check_length("y", sets := list(y), count)
    labels = [label for members in sets for label in members]
    classes, indices = distinct(as_labels(labels, len(labels)))
    if len(classes) < 2:
        raise ValueError("multilabel data needs two different labels or more")
    matrix = np.zeros((count, len(classes)), bool)
    matrix[np.repeat(np.arange(count), list(map(len, sets))), indices] = True
    return classes, matrix


def distinct(labels: NDArray[Any], name: str = "label") -> tuple[NDArray[Any], Indices]:
    """The sorted distinct values, and each label's index among them."""
    if labels.dtype.kind in "fO":
        for number, label in enumerate(labels.tolist()):
            # NaN differs from itself, and pandas' NA does not know.
            if label is None or not isinstance(same := label == label, bool | np.bool_) or not same:
                raise ValueError(f"example {number}: its {name} is missing (None or NaN)")
    if labels.dtype.kind != "O":
        return np.unique(labels, return_inverse=True)
    try:
        ordered = sorted(set(labels))
    except TypeError:
        ordered = sorted(set(labels), key=lambda label: (type(label).__name__, repr(label)))
    classes = np.fromiter(ordered, object)
    return classes, indices_among(classes, labels)


def indices_among(classes: NDArray[Any], labels: NDArray[Any]) -> Indices:
    indices = {label: index for index, label in enumerate(classes.tolist())}
    try:
        return np.array([indices[label] for label in labels.tolist()], np.intp)
    except KeyError as error:
        raise ValueError(f"the label {error} is not among the classes") from None


def as_classes(labels: Any) -> NDArray[Any]:
    return weighted_classes(labels, np.ones(len(labels)), None)[0]


def weighted_classes(
    y: Any, weights: Floats, class_weight: Any
) -> tuple[NDArray[Any], Indices, Floats]:
    """The classes, each example's index among them, and its weight times its class's."""
    labels = as_labels(y, len(weights))
    classes, indices = distinct(labels)
    if labels.dtype.kind in "fc":
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
    weights = weights * class_weights(class_weight, classes, np.bincount(indices, weights))[indices]
    if len(np.unique(indices[weights > 0])) < 2:
        cause = "has a weight above zero" if len(classes) > 1 else f"is in y: {classes[0]}"
        raise ValueError(f"a classifier needs two classes or more, but only one class {cause}")
    return classes, indices, weights


def sample_weights(sample_weight: Any, count: int) -> Floats:
    if sample_weight is None:
        return np.ones(count)
    weights = np.array(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(count, weights)
    if weights.ndim != 1:
        raise ValueError("sample_weight must hold one number per example")
    check_length("sample_weight", weights, count)
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise ValueError(
            f"example {bad[0]}: sample_weight must be finite and at least 0, not {weights[bad[0]]}"
        )
    if count and not weights.any():
        raise ValueError("every sample_weight is zero")
    return weights


def weighted_mean(values: Any, sample_weight: Any) -> float:
    return float(np.average(values, weights=sample_weights(sample_weight, len(values))))


def class_weights(class_weight: Any, classes: NDArray[Any], totals: NDArray[Any]) -> Floats:
    """A factor per class. `totals` are the classes' sums of sample weights."""
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        present = totals > 0
        return np.where(present, totals[present].mean() / np.where(present, totals, 1), 1.0)
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            f"class_weight must be None, 'balanced' or a mapping, not {class_weight!r}"
        )
    labels = classes.tolist()
    unknown = [label for label in class_weight if label not in labels]
    # A fold of a cross-validation may lack a class; a typing slip also leaves one unweighted.
    if unknown and any(label not in class_weight for label in labels):
        raise ValueError(f"class_weight names {unknown[0]!r}, which is not among the labels")
    factors = [class_weight.get(label, 1.0) for label in labels]
    return np.array([checks.non_negative("class_weight", factor) for factor in factors])
