"""Measure a model on labelled examples."""

import warnings
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import Any

from treekernels.cli.inputs import add_input_arguments, blocks_to_score, load_model, shows_progress
from treekernels.cli.outputs import label_text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a model file, ours or SVM-light-TK's")
    parser.add_argument("data", help="labelled examples; - is standard input")
    add_input_arguments(parser)


def run(arguments: Namespace) -> None:
    model = load_model(arguments)
    outcomes: Counter[tuple[Any, Any]] = Counter()
    for block in blocks_to_score(model, arguments, needs_labels=True, progress=shows_progress()):
        assert block.y is not None
        outcomes.update(zip(block.y.tolist(), model.predict(block.X).tolist(), strict=True))

    classes = model.classes_.tolist()
    gold: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for (label, prediction), count in outcomes.items():
        name = _class_name(label, classes)
        gold[name] += count
        predicted[label_text(prediction)] += count
        right[name] += count * (name == label_text(prediction))
    if unknown := sorted(gold.keys() - set(map(label_text, classes))):
        warnings.warn(f"the model has no class {', '.join(unknown[:10])}", stacklevel=1)
    _report(gold, predicted, right)


def _class_name(label: object, classes: list[Any]) -> str:
    """Numbers match however they are written, unless both are text: "+1" is the class 1."""
    for known in classes:
        is_text = isinstance(known, str) and isinstance(label, str)
        if not is_text and _as_number(label) is not None and _as_number(label) == _as_number(known):
            return label_text(known)
    return label_text(label)


def _as_number(label: Any) -> float | None:
    try:
        return float(label)
    except (TypeError, ValueError):
        return None


def _report(gold: Counter[str], predicted: Counter[str], right: Counter[str]) -> None:
    names = sorted(gold | predicted)
    f1 = {name: 2 * right[name] / (gold[name] + predicted[name]) for name in names}
    print(f"accuracy: {right.total() / gold.total():.2%} ({right.total()} of {gold.total()})")
    print(f"macro F1: {sum(f1.values()) / len(f1):.2%}\n")
    width = max(map(len, ["class", *names]))
    print(f"{'class':<{width}}  precision   recall       F1  examples")
    for name in names:
        precision = right[name] / max(1, predicted[name])
        recall = right[name] / max(1, gold[name])
        print(f"{name:<{width}}{precision:>11.2%}{recall:>9.2%}{f1[name]:>9.2%}{gold[name]:>10}")
