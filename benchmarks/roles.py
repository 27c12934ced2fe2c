"""The role labeller of `examples/semantic_roles.py` on PropBank, beside a linear model."""

import os
import sys
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"
sys.path.append(str(Path(__file__).parents[1] / "examples"))

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import semantic_roles
import treekernels as tk
from harness import data_path, percent, print_header, print_row, timed


def flat_features(example: tk.Tree) -> list[str]:
    """The example's features, without its cut tree."""
    features = [leaf.label for leaf in example.children[:-1]]
    return [*features, *(example.label + feature for feature in features)]


def main() -> None:
    train, dev, test = (
        semantic_roles.read(str(data_path(f"propbank/{part}.jsonl.gz")))
        for part in ("train", "dev", "test")
    )
    fitting, model = timed(lambda: semantic_roles.RoleLabeller(train), 1)
    baseline = make_pipeline(TfidfVectorizer(analyzer=flat_features), LinearSVC())
    baseline.fit(*semantic_roles.all_arguments(train))
    print_header("", "Set", "Roles right on gold spans, %", "The baseline", "F1 from end to end")
    for name, part in {"Development": dev, "Test": test}.items():
        arguments = semantic_roles.all_arguments(part)
        shares = [labeller.score(*arguments) for labeller in (model.labeller, baseline)]
        print_row(name, *map(percent, [*shares, semantic_roles.f1(part, model.predict(part))]))
    print(f"\nThe fit takes {fitting:.0f} s.")


if __name__ == "__main__":
    main()
