"""Pipelines and searches, as the models that they hold."""

import copy
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from treekernels.learners.approximation.nystroem import Nystroem
from treekernels.learners.svm.tuned import TunedSVC
from treekernels.scoring.base import Scorer
from treekernels.scoring.kernel import behind


def without_searches(model: Any) -> Any:
    """With each fitted search, such as `GridSearchCV`, replaced by its best model."""
    if isinstance(model, TunedSVC) or (hasattr(model, "refit") and hasattr(model, "estimator")):
        check_is_fitted(model)
        if not hasattr(model, "best_estimator_"):
            raise ValueError(f"this {type(model).__name__} has no best model: set refit=True")
        return without_searches(model.best_estimator_)
    if isinstance(model, Pipeline):
        model = copy.copy(model)
        model.steps = [(name, without_searches(step)) for name, step in model.steps]
    return model


def scorer_of(model: Any) -> Scorer:
    """For explaining an estimator, a search or a pipeline. A linear model folds into `Nystroem`."""
    *steps, last = _steps(model := without_searches(model)) or [model]
    for part in (*steps, last):
        if hasattr(part, "fit"):
            check_is_fitted(part)
    is_mapped = steps and isinstance(steps[-1], Nystroem)
    if is_mapped and (folded := steps[-1]._fold(last, ("predict", "decision_function"))):
        steps, last = steps[:-1], folded
    if not hasattr(last, "scorer_") or not all(hasattr(step, "encoder_") for step in steps):
        if isinstance(model, Pipeline):
            raise TypeError(
                f"the steps {', '.join(model.named_steps)} do not fold into one kernel model: only "
                "FragmentVectorizer and Nystroem do. Explain pipeline[-1] on what it is given"
            )
        raise TypeError(f"expected a kernel model, such as an SVC, not a {type(model).__name__}")
    return behind(last.scorer_.using(last.n_jobs), [step.encoder_ for step in steps])


def _steps(model: Any) -> list[Any]:
    if isinstance(model, Pipeline):
        return [inner for _, step in model.steps for inner in _steps(step)]
    return [] if model is None or isinstance(model, str) else [model]
