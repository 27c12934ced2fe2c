"""Describe a model file."""

from argparse import ArgumentParser, Namespace

from sklearn import config_context

from treekernels.cli.outputs import label_text, print_fields
from treekernels.model_file.container import load


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a model file")


def run(arguments: Namespace) -> None:
    model = load(arguments.model)
    fields: dict[str, object] = {"model": type(model).__name__}
    with config_context(print_changed_only=False):
        for name, value in model.get_params(deep=False).items():
            if name not in ("n_jobs", "verbose"):
                fields[name] = " ".join(str(value).split())
    if hasattr(model, "classes_"):
        fields["classes"] = ", ".join(map(label_text, model.classes_.tolist()))
    if hasattr(model, "support_"):
        fields["support vectors"] = len(model.support_)
    print_fields(fields)
