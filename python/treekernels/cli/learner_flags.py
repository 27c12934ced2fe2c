"""The flags that choose a learner."""

from argparse import ArgumentParser, Namespace
from typing import Any

from treekernels.kernels.base import Kernel
from treekernels.learners.duals import LOSSES
from treekernels.learners.multiclass_svc import MulticlassSVC
from treekernels.learners.rank_svm import RankSVM
from treekernels.learners.svc import SVC
from treekernels.learners.svr import SVR

_TASKS: dict[str, Any] = {"classification": SVC, "regression": SVR, "ranking": RankSVM}

# By the parameter that each sets. A flag that is left out keeps the learner's default.
_FLAGS: dict[str, dict[str, Any]] = {
    "multiclass": {"choices": ["ova", "ava", "ecoc", "joint"], "help": "default: ova"},
    "decoding": {"choices": ["loss", "hamming"], "help": "ecoc (default: loss)"},
    "slack": {"choices": ["per_class", "max"], "help": "joint (default: per_class)"},
    "loss": {"choices": LOSSES, "help": "default: hinge; for ranking, squared_hinge"},
    "epsilon": {"type": float, "help": "regression: errors that cost nothing (default: 0.1)"},
    "class_weight": {"choices": ["balanced"], "help": "weigh rare classes up"},
    "random_state": {"type": int, "metavar": "SEED", "help": "of a random code (default: 0)"},
    "tol": {"type": float, "help": "when to stop (default: 0.001)"},
    "max_iter": {"type": int, "metavar": "N", "help": "a cap on the solver's steps"},
    "cache_size": {"type": float, "metavar": "MB", "help": "for kernel rows (default: 1024)"},
}


def add_learner_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("learner")
    group.add_argument("--task", choices=_TASKS, default="classification")
    group.add_argument("-C", type=float, default=10.0, help="the cost of errors (default: 10)")
    for parameter, settings in _FLAGS.items():
        group.add_argument("--" + parameter.replace("_", "-"), **settings)


def build_learner(arguments: Namespace, kernel: Kernel) -> Any:
    settings = {name: value for name in _FLAGS if (value := getattr(arguments, name)) is not None}
    kind = _TASKS[arguments.task]
    if kind is SVC and arguments.multiclass == "joint":
        kind = MulticlassSVC
        del settings["multiclass"]
    if kind is SVC and arguments.multiclass == "ecoc":
        settings.setdefault("random_state", 0)
    learner = kind(kernel, C=arguments.C)
    if unused := [name for name in settings if name not in learner.get_params(deep=False)]:
        raise ValueError(f"--{unused[0].replace('_', '-')} does not apply to {kind.__name__}")
    return learner.set_params(**settings)
