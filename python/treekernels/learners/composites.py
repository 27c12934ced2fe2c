"""Pipelines and searches, as the models that they hold."""

import copy
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from treekernels.learners.approximation.nystroem import Nystroem
from treekernels.learners.approximation.vectorizer import FragmentVectorizer
from treekernels.learners.base import KernelEstimator
from treekernels.learners.svm.tuned import TunedSVC


def without_searches(model: Any) -> Any:
    """With each fitted search, such as `GridSearchCV`, replaced by its best model."""
    if isinstance(model, TunedSVC) or hasattr(model, "refit"):
        check_is_fitted(model)
        if not hasattr(model, "best_estimator_"):
            raise ValueError(f"this {type(model).__name__} has no best model: set refit=True")
        return without_searches(model.best_estimator_)
    if isinstance(model, Pipeline):
        model = copy.copy(model)
        model.steps = [(name, without_searches(step)) for name, step in model.steps]
    return model


def as_one_model(model: Any) -> Any:
    """A pipeline or search as one kernel model with its scores, where there is such a model."""
    if not isinstance(model := without_searches(model), Pipeline):
        return model
    *steps, learner = _steps(model) or [model]
    for step in reversed(steps):
        if isinstance(step, Nystroem) and hasattr(learner, "coef_"):
            learner = step.fold(learner)
        elif isinstance(step, FragmentVectorizer) and isinstance(learner, KernelEstimator):
            learner = step._fold(learner)
        else:
            return model
    return learner


def _steps(model: Any) -> list[Any]:
    if isinstance(model, Pipeline):
        return [own for _, step in model.steps for own in _steps(step)]
    return [] if model is None or isinstance(model, str) else [model]
