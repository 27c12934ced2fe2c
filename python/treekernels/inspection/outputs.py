"""Which linear function of a model's support examples gives the score for a label."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from treekernels.batches import Floats
from treekernels.scoring.base import Scorer
from treekernels.scoring.classes import ClassScorer
from treekernels.scoring.kernel import KernelScorer


@dataclass(frozen=True)
class Output:
    label: Any
    mixture: Floats  # A factor on each of the expansion's outputs.


def kernel_scorer(model: Any) -> KernelScorer:
    """The scorer that it is, or that an estimator, a search or a pipeline comes to."""
    scorer = model
    if not isinstance(model, Scorer):
        from treekernels.learners.composites import scorer_of

        scorer = scorer_of(model)
    if not isinstance(scorer, KernelScorer):
        raise TypeError(f"expected a kernel model, such as an SVC, not a {type(model).__name__}")
    if isinstance(scorer, ClassScorer) and scorer.voters is not None:
        raise ValueError("a voted perceptron's decision is a vote, not a sum over fragments")
    return scorer


def choose_output(
    scorer: KernelScorer,
    label: Any,
    problem: int | None,
    scores: Floats | None,
    prefers_positive: bool = False,
) -> Output:
    """`scores` are the expansion's outputs for an example, which decide if the label is None.

    With `prefers_positive`, the second of two classes is taken instead.
    """
    count = len(scorer.expansion.intercept)
    if problem is not None:
        if label is not None or not isinstance(problem, Integral) or not 0 <= problem < count:
            raise ValueError(f"problem must be from 0 to {count - 1}, and without a label")
        return Output(None, np.eye(1, count, int(problem))[0])
    if not isinstance(scorer, ClassScorer):
        if label is not None:
            raise ValueError("this model has no labels")
        return Output(None, np.ones(1))
    if scorer.decoder is not None:
        raise ValueError(
            "this model's decision is a vote, not a sum over fragments: "
            "choose one binary classifier with problem= or --problem, a column of its code_"
        )
    classes, outputs = scorer.classes_.tolist(), np.eye(count)
    if len(classes) == 2 and scorer.labels == "one":
        second = outputs[0] if len(outputs) == 1 else outputs[1] - outputs[0]
        outputs = np.array([-second, second])
        label = classes[1] if label is None and prefers_positive else label
    if label is None and scores is not None:
        label = classes[int((outputs @ scores).argmax())]
    if label not in classes:
        raise ValueError(f"label must be one of {classes}, not {label!r}")
    return Output(label, outputs[classes.index(label)])
