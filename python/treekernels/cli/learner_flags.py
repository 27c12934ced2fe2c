"""The flags that choose a learner."""

from argparse import ArgumentParser, Namespace
from typing import Any

from treekernels.cli.parameter_flags import Flags, add_flags, given_flags, refuse_unused
from treekernels.kernels.base import Kernel
from treekernels.learners.problems.duals import LOSSES
from treekernels.learners.ranking.rank_svm import RankSVM
from treekernels.learners.svm.multiclass_svc import MulticlassSVC
from treekernels.learners.svm.svc import SVC
from treekernels.learners.svm.svr import SVR

_TASKS: dict[str, Any] = {"classification": SVC, "regression": SVR, "ranking": RankSVM}

_FLAGS: Flags = {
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
    add_flags(group, _FLAGS)


def build_learner(arguments: Namespace, kernel: Kernel) -> Any:
    settings = given_flags(arguments, _FLAGS)
    kind = _TASKS[arguments.task]
    if kind is SVC and arguments.multiclass == "joint":
        kind = MulticlassSVC
        del settings["multiclass"]
    if kind is SVC and arguments.multiclass == "ecoc":
        settings.setdefault("random_state", 0)
    learner = kind(kernel, C=arguments.C)
    refuse_unused(settings, learner.get_params(deep=False), kind.__name__)
    return learner.set_params(**settings)
