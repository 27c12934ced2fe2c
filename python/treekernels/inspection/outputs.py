"""Which linear function of a model's support examples gives the score for a label."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from treekernels.batches import Floats
from treekernels.learners.base import KernelEstimator
from treekernels.learners.composites import as_one_model


@dataclass(frozen=True)
class Output:
    label: Any
    mixture: Floats  # A factor on each of the expansion's outputs.


def checked_model(model: Any) -> Any:
    """The kernel model that it is, or that a search or a pipeline comes to."""
    if isinstance(model := as_one_model(model), Pipeline):
        raise TypeError(
            f"the steps {', '.join(model.named_steps)} do not fold into one kernel model: only "
            "FragmentVectorizer and Nystroem do. Explain pipeline[-1] on what the others give it"
        )
    if not isinstance(model, KernelEstimator) or not hasattr(model, "predict"):
        raise TypeError(f"expected a kernel model, such as an SVC, not a {type(model).__name__}")
    check_is_fitted(model)
    if getattr(getattr(model, "mistakes_", None), "variant", None) == "voted":
        raise ValueError("a voted perceptron's decision is a vote, not a sum over fragments")
    return model


def choose_output(
    model: Any,
    label: Any,
    problem: int | None,
    scores: Floats | None,
    prefers_positive: bool = False,
) -> Output:
    """`scores` are the expansion's outputs for an example, which decide if the label is None.

    With `prefers_positive`, the second of two classes is taken instead.
    """
    count = len(model.intercept_)
    if problem is not None:
        if label is not None or not isinstance(problem, Integral) or not 0 <= problem < count:
            raise ValueError(f"problem must be from 0 to {count - 1}, and without a label")
        return Output(None, np.eye(1, count, int(problem))[0])
    if not hasattr(model, "classes_"):
        if label is not None:
            raise ValueError(f"a {type(model).__name__} has no labels")
        return Output(None, np.ones(1))
    if getattr(model, "decoder_", None) is not None:
        raise ValueError(
            "this model's decision is a vote, not a sum over fragments: "
            "choose one binary classifier with problem= or --problem, a column of its code_"
        )
    classes, outputs = model.classes_.tolist(), np.eye(count)
    if len(classes) == 2 and not getattr(model, "multilabel_", False):
        second = outputs[0] if len(outputs) == 1 else outputs[1] - outputs[0]
        outputs = np.array([-second, second])
        label = classes[1] if label is None and prefers_positive else label
    if label is None and scores is not None:
        label = classes[int((outputs @ scores).argmax())]
    if label not in classes:
        raise ValueError(f"label must be one of {classes}, not {label!r}")
    return Output(label, outputs[classes.index(label)])
