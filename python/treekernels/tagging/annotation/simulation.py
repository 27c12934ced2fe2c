"""What active learning would save, simulated on a corpus that is annotated already."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from treekernels import checks
from treekernels.batches import as_batch, items, size, take
from treekernels.tagging.annotation.active import ActiveLearner
from treekernels.tagging.annotation.usefulness import STRATEGIES
from treekernels.tagging.chunks.metrics import chunk_scores
from treekernels.tagging.chunks.schemes import Chunks, Tags
from treekernels.tagging.taggers.base import Tagger

_ORDERS = ("corpus", "random")


@dataclass(frozen=True)
class LearningCurves:
    """`curves` has `(annotated, score)` points by strategy; `baseline` is the fixed F1."""

    curves: dict[str, list[tuple[int, float]]]
    baseline: float | None
    unit: str

    def cost_of(self, score: float, strategy: str = "margin") -> int | None:
        """How much that strategy had annotated when it first reached the score; None if never."""
        return next((cost for cost, reached in self.curves[strategy] if reached >= score), None)

    def plot(self, ax: Any = None) -> Any:
        """Draws on matplotlib axes, new ones by default, and returns them."""
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots()[1]
        for name, points in self.curves.items():
            label = f"{name} order" if name in _ORDERS else name.replace("_", " ")
            ax.plot(*zip(*points, strict=True), marker=".", label=label)
        if self.baseline is not None:
            ax.axhline(self.baseline, color="grey", linestyle="--", label="fixed chunker")
        ax.set(xlabel=f"{self.unit} annotated", ylabel="F1" if self.unit == "words" else "score")
        ax.legend()
        return ax


def simulate_annotation(
    estimator: Any,
    pool: tuple[Any, Any],
    test: tuple[Any, Any],
    *,
    strategies: Sequence[str] = ("margin", "corpus", "random"),
    step: int = 2000,
    budget: int = 50_000,
    baseline: Any = None,
    random_state: Any = 0,
) -> LearningCurves:
    """Teaches an estimator from a labelled pool, a step at a time, and scores it after each.

    Parameters
    ----------
    estimator : tagger or classifier
    pool, test : (X, y)
    strategies : those of `ActiveLearner`, "corpus" (the pool's order) and "random"
        Active strategies take their first step in the pool's order.
    step, budget : int
        In words for a tagger, else in examples. A step ends with the sentence that completes it.
    baseline : a fixed chunker, or None
        An NLTK chunk parser such as `RegexpParser`, a fitted tagger, or a function from a sentence
        to its tags.
    random_state : int or None
    """
    X, y = as_batch(pool[0]), list(pool[1])
    step, budget = checks.count("step", step), checks.count("budget", budget)
    is_tagger = isinstance(estimator, Tagger)
    costs = np.array([len(tags) for tags in y] if is_tagger else [1] * size(X))
    level = None if baseline is None else _baseline_f1(baseline, items(as_batch(test[0])), test[1])
    curves: dict[str, list[tuple[int, float]]] = {}
    for strategy in [checks.choice("strategy", s, STRATEGIES + _ORDERS) for s in strategies]:
        asks = strategy if strategy in STRATEGIES else "margin"
        learner = ActiveLearner(estimator, strategy=asks, random_state=random_state)
        left, spent, curves[strategy] = np.arange(len(y)), 0, []
        if strategy == "random":
            left = check_random_state(random_state).permutation(left)
        for goal in range(step, budget + step, step):
            if len(left) == 0:
                break
            if strategy in STRATEGIES and spent:
                asked = learner.query(take(X, left), step)
                left = np.r_[left[asked], np.delete(left, asked)]
            count = np.searchsorted(spent + np.cumsum(costs[left]), min(goal, budget)) + 1
            chosen, left = left[:count], left[count:]
            spent += int(costs[chosen].sum())
            if hasattr(learner.teach(take(X, chosen), take(y, chosen)), "estimator_"):
                curves[strategy].append((spent, learner.score(*test)))
    return LearningCurves(curves, level, "words" if is_tagger else "examples")


def _baseline_f1(chunker: Any, X: list[Any], y: Any) -> float:
    if hasattr(chunker, "predict"):
        predicted = chunker.predict(X)
    elif hasattr(chunker, "parse"):
        predicted = [_parsed_tags(chunker, sentence) if sentence else [] for sentence in X]
    else:
        predicted = [chunker(sentence) for sentence in X]
    if Chunks(Tags.of(y)).suffixes == ("",):  # A corpus of one untyped kind, such as baseNP.
        predicted = [
            [tag[0] for tag in tags] for tags in Tags.of(predicted).in_scheme("IOB2").lists()
        ]
    return chunk_scores(y, predicted).f1


def _parsed_tags(parser: Any, sentence: list[Any]) -> list[str]:
    """Each token's innermost chunk, since a cascade of rules nests them."""
    tree = parser.parse([tuple(token[:2]) for token in sentence])
    tags, previous = [], None
    for position in tree.treepositions("leaves"):
        chunk = position[:-1]
        tags.append(f"{'I' if chunk == previous else 'B'}-{tree[chunk].label()}" if chunk else "O")
        previous = chunk
    return tags
