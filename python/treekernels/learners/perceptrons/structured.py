"""The structured perceptron (Collins 2002), and ready pieces for it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from treekernels import checks
from treekernels.batches import as_batch, as_list, as_rows, items
from treekernels.learners import targets
from treekernels.learners.base import StructuredEstimator
from treekernels.parameters import parameters

FeatureMap: TypeAlias = Callable[[Any, Any], Mapping[Any, float]]


class Weights(dict[Hashable, float]):
    """Reads 0 for a feature that it lacks, without growing."""

    def __missing__(self, name: Hashable) -> float:
        return 0.0


@dataclass(frozen=True)
class BlockFeatures:
    """The multiclass encoding: Φ(x, y) holds `features(x)` under the names `(y, name)`."""

    features: Callable[[Any], Mapping[Any, float]]

    def __call__(self, x: Any, y: Hashable) -> dict[Hashable, float]:
        """The features of x, each under the name `(y, name)`."""
        return {(y, name): value for name, value in self.features(x).items()}


@dataclass(frozen=True)
class ArgmaxDecoder:
    """Tries each output in GEN(x): `candidates(x)`, or a fixed list. The first best wins."""

    features: FeatureMap
    candidates: Callable[[Any], Iterable[Any]] | list[Any]

    def __call__(self, x: Any, weights: Mapping[Any, float]) -> Any:
        """The output with the highest score under these weights."""

        def score(y: Any) -> float:
            return sum(weights.get(name, 0) * value for name, value in self.features(x, y).items())

        outputs = list(self.candidates(x) if callable(self.candidates) else self.candidates)
        if not outputs:
            raise ValueError(f"there are no candidates for {x!r:.60}")
        return max(outputs, key=score)


@parameters
class StructuredPerceptron(StructuredEstimator):
    """Learns w by w += learning_rate · (Φ(x, y) − Φ(x, ŷ)), where ŷ is `decode(x, w)`.

    It holds functions, so pickle it: `save` refuses it.

    Parameters
    ----------
    features : function (x, y) -> {name: value}
    decode : function (x, weights) -> the best y
        `weights` maps names to numbers, and reads 0 for any other name.
    averaged : bool
        Predict by the mean of the weights after each visit, instead of by the last.
    epochs : int
    learning_rate : float
    shuffle : bool
        Visit the examples in a new random order in each pass.
    random_state : int or None
    verbose : bool

    Attributes
    ----------
    weights_ : a dict from names to numbers
    """

    features: FeatureMap
    decode: Callable[[Any, Mapping[Any, float]], Any]
    _: KW_ONLY
    averaged: bool = True
    epochs: int = 10
    learning_rate: float = 1.0
    shuffle: bool = False
    random_state: Any = 0
    verbose: bool = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns from inputs and their right outputs. A weight scales its example's updates."""
        inputs, outputs = _paired(X, y)
        rate = checks.positive("learning_rate", self.learning_rate)
        steps = (rate * targets.sample_weights(sample_weight, len(inputs))).tolist()
        random, rows = check_random_state(self.random_state), np.arange(len(inputs))
        epochs = range(checks.count("epochs", self.epochs))
        order = np.concatenate([random.permutation(rows) if self.shuffle else rows for _ in epochs])

        # The mean of all weights is w − Σ (time · update) / visits, so it needs no work per visit.
        weights, timed = Weights(), Weights()
        for time, row in enumerate(tqdm(order.tolist(), "training", disable=not self.verbose)):
            x = inputs[row]
            if not _is_same(guess := self.decode(x, weights), outputs[row]):
                for output, step in ((outputs[row], steps[row]), (guess, -steps[row])):
                    for name, value in self.features(x, output).items():
                        change = step * checks.real(f"example {row}: a feature's value", value + 0)
                        weights[name] += change
                        timed[name] += time * change
        share = checks.flag("averaged", self.averaged) / len(order)
        self.weights_ = Weights({name: w - share * timed[name] for name, w in weights.items()})
        return self

    def predict(self, X: Any) -> list[Any]:
        """The best output for each input."""
        check_is_fitted(self)
        return [self.decode(x, self.weights_) for x in items(as_rows(as_batch(X)))]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of outputs that are wholly right."""
        inputs, outputs = _paired(X, y)
        are_right = list(map(_is_same, self.predict(inputs), outputs))
        return targets.weighted_mean(are_right, sample_weight)


def _paired(X: Any, y: Any) -> tuple[list[Any], list[Any]]:
    inputs, outputs = items(as_rows(as_batch(X))), as_list(y)
    targets.check_length("y", outputs, len(inputs))
    if not inputs:
        raise ValueError("X holds no examples")
    return inputs, outputs


def _is_same(a: Any, b: Any) -> bool:
    """A sequence is the same as a list, a tuple or an array."""
    if isinstance(a, list | tuple | np.ndarray) and isinstance(b, list | tuple | np.ndarray):
        return len(a) == len(b) and all(map(_is_same, a, b))
    return bool(a == b)
