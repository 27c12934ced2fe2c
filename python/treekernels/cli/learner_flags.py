"""The flags that choose a learner."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections import Counter
from types import MappingProxyType
from typing import Any

from treekernels.cli.kernel_flags import KernelFlags
from treekernels.cli.parameter_flags import Flags, add_flags, given_flags, refuse_unused
from treekernels.formats.labels import class_named
from treekernels.formats.records import LabelSet, are_label_sets
from treekernels.kernels.base import Kernel
from treekernels.kernels.similarity import WordSimilarity
from treekernels.learners.problems.duals import LOSSES
from treekernels.learners.ranking.rank_svm import RankSVM
from treekernels.learners.relations.classifier import RelationClassifier
from treekernels.learners.svm.multiclass_svc import MulticlassSVC
from treekernels.learners.svm.one_class import OneClassSVM
from treekernels.learners.svm.svc import SVC
from treekernels.learners.svm.svr import SVR
from treekernels.learners.svm.tuned import TunedSVC

_FOLDS = 5

_TASKS: dict[str, Any] = {
    "classification": SVC,
    "regression": SVR,
    "ranking": RankSVM,
    "outliers": OneClassSVM,
}


def bonus(text: str) -> str | float:
    return text if text == "auto" else float(text)


_FLAGS: Flags = {
    "C": {"type": float, "help": "the cost of errors (default: 10; fragments: 3; text, gkm: 1)"},
    "probability": {"action": "store_true", "help": "for `predict --probabilities`"},
    "nu": {"type": float, "help": "outliers: their share of the examples (default: 0.1)"},
    "multiclass": {"choices": ["ova", "ava", "ecoc", "joint"], "help": "default: ova"},
    "decoding": {"choices": ["loss", "hamming"], "help": "ecoc (default: loss)"},
    "slack": {"choices": ["per_class", "max"], "help": "joint (default: per_class)"},
    "loss": {"choices": LOSSES, "help": "default: hinge; for ranking or fragments, squared_hinge"},
    "epsilon": {"type": float, "help": "regression: errors that cost nothing (default: 0.1)"},
    "class_weight": {
        "metavar": "WEIGHTS",
        "help": "balanced, or factors on C, such as 1=3 or a=2,b=5",
    },
    "blind": {"action": BooleanOptionalAction, "help": "relations: hide the names (default: auto)"},
    "recall": {"type": bonus, "metavar": "BONUS", "help": "for any relation (default: auto)"},
    "other": {"metavar": "CLASS", "help": "the class of no relation (default: by its name)"},
    "random_state": {"type": int, "metavar": "SEED", "help": "of a random code (default: 0)"},
    "tol": {"type": float, "help": "when to stop (default: 0.001)"},
    "max_iter": {"type": int, "metavar": "N", "help": "a cap on the solver's steps"},
    "cache_size": {"type": float, "metavar": "MB", "help": "for kernel rows (default: 1024)"},
}


def add_learner_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("learner")
    group.add_argument("--task", choices=_TASKS, default="classification", help="what to learn")
    about = "choose -C, the kernel's decays and the weights of a sum by cross-validation"
    group.add_argument("--tune", action="store_true", help=about)
    add_flags(group, _FLAGS)


def build_learner(arguments: Namespace, kernel: Kernel) -> Any:
    settings = given_flags(arguments, _FLAGS)
    kind = _TASKS[arguments.task]
    if kind is SVC and arguments.multiclass == "joint":
        kind = MulticlassSVC
        del settings["multiclass"]
    if kind is SVC and arguments.multiclass == "ecoc":
        settings.setdefault("random_state", 0)
    learner = kind(kernel)
    accepted = learner.get_params(deep=False)
    refuse_unused(settings, accepted, kind.__name__)
    defaults = {"C": 10.0} | kernel._learner_defaults()
    learner.set_params(**{name: defaults[name] for name in defaults if name in accepted} | settings)
    return learner


def build_relation_classifier(arguments: Namespace, flags: KernelFlags, y: Any) -> Any:
    learner = RelationClassifier(encoder=flags.front_encoder())
    settings = given_flags(arguments, _FLAGS) | flags.given
    settings.pop(flags.front or "", None)
    unused = [*settings, *(name for name in ("tune", "gaussian") if getattr(arguments, name))]
    refuse_unused(unused, learner.get_params(), "marked sentences without --kernel")
    if "other" in settings:
        settings["other"] = class_named(settings["other"], list(set(y.tolist())))
    if "similarity" in settings:
        settings["similarity"] = WordSimilarity.from_vectors(settings["similarity"])
    return learner.set_params(**settings)


def weigh_classes(learner: Any, arguments: Namespace, y: Any) -> None:
    """The names in `--class-weight` become the classes that they mean."""
    if arguments.class_weight in (None, "balanced"):
        return
    classes, weights = {label for labels in y.tolist() for label in LabelSet.of(labels)}, {}
    for name, _, weight in (entry.rpartition("=") for entry in arguments.class_weight.split(",")):
        try:
            label = class_named(name.strip(), classes)
            weights[label] = float(weight)
        except ValueError:
            name = ""
        if not name:
            raise ValueError("--class-weight takes balanced, or CLASS=WEIGHT such as 1=3")
        if label not in classes:
            raise ValueError(f"--class-weight names {name!r}, which is not among the labels")
    learner.set_params(class_weight=weights)


def build_search(arguments: Namespace, learner: Any, y: Any) -> TunedSVC:
    """The default search, without the parameters that flags have set."""
    if type(learner) is not SVC:
        chosen = "--multiclass joint" if arguments.multiclass else f"--task {arguments.task}"
        raise ValueError(f"--tune applies to classification by binary problems, not to {chosen}")
    if max(Counter(y.tolist()).values()) < _FOLDS and not are_label_sets(y):
        raise ValueError(f"--tune needs a class with {_FOLDS} examples or more: leave it out")
    fixed = {name for name, value in vars(arguments).items() if value is not None}
    fixed |= {"gamma"} if arguments.gaussian else set()
    given = learner.get_params(deep=False)
    search = TunedSVC(learner.kernel, cv=_FOLDS)
    taken = search.get_params(deep=False).keys() & given.keys()
    search._settings = MappingProxyType({name: given[name] for name in given.keys() - taken})
    search._fixed = frozenset(fixed)
    search.set_params(**{name: given[name] for name in taken})
    return search
