"""Describe a model file."""

from argparse import ArgumentParser, Namespace

from sklearn import config_context
from sklearn.pipeline import Pipeline

from treekernels.cli.models import load_foreign
from treekernels.cli.outputs import label_text, print_fields, report_fields
from treekernels.model_file.loading import load
from treekernels.scoring.kernel import KernelScorer


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a model file")


def run(arguments: Namespace) -> None:
    model = load_foreign(arguments.model) or load(arguments.model)
    fields: dict[str, object] = {"model": type(model).__name__}
    held = _examples_held(model)
    if isinstance(model, Pipeline):
        fields |= {name: " ".join(str(step).split()) for name, step in model.steps[:-1]}
        name, model = model.steps[-1]
        fields[name] = type(model).__name__
    parameters = model.get_params(deep=False) if hasattr(model, "get_params") else {}
    if isinstance(model, KernelScorer):
        parameters["kernel"] = model.expansion.kernel
    with config_context(print_changed_only=False):
        for name, value in parameters.items():
            if name not in ("n_jobs", "verbose"):
                fields[name] = " ".join(str(value).split())
    if fields.get("recall") == "auto" and hasattr(model, "recall_"):
        fields["recall"] = f"auto, which chose {model.recall_:g}"
    for name, attribute in {"classes": "classes_", "intents": "intents_"}.items():
        if hasattr(model, attribute):
            fields[name] = ", ".join(map(label_text, getattr(model, attribute)))
    for name, attribute in {"support vectors": "support_", "units": "_units"}.items():
        if hasattr(model, attribute):
            fields[name] = len(getattr(model, attribute))
    if hasattr(model, "n_examples_"):
        fields["examples"] = model.n_examples_
    if hasattr(model, "report_"):
        fields |= report_fields(model.report_)
    print_fields(fields | {"training examples held": held})


def _examples_held(model: object) -> int:
    if isinstance(model, Pipeline):
        return sum(_examples_held(step) for _, step in model.steps)
    return len(getattr(model, "_units", ())) or getattr(model, "n_examples_held_", 0)
