"""Learn which package of Python's standard library a function is from, by its syntax tree."""

import ast
import sysconfig
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

from sklearn.model_selection import train_test_split

from treekernels._core import Tree
from treekernels.cli.inputs import add_jobs_argument, shows_progress
from treekernels.cli.outputs import print_fields
from treekernels.compiling import compile_model
from treekernels.formats.python_ast import from_ast
from treekernels.inspection.explanation import explain
from treekernels.kernels.tree import PartialTreeKernel
from treekernels.learners.svm.svc import SVC

_PACKAGES = ("asyncio", "email", "http", "importlib", "logging", "multiprocessing", "urllib", "xml")
_NEW_FUNCTION = """async def finished(self):
    await self._loop.create_future()"""


def add_arguments(parser: ArgumentParser) -> None:
    add_jobs_argument(parser)


def _functions(package: str) -> Iterator[Tree]:
    for path in sorted(Path(sysconfig.get_path("stdlib"), package).rglob("*.py")):
        nodes = ast.walk(ast.parse(path.read_bytes()))
        functions = [n for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)]
        yield from map(from_ast, sorted(functions, key=lambda function: function.lineno))


def run(arguments: Namespace) -> None:
    # One entry per distinct tree, so that no held-out function has a copy in the training set.
    package_of = {tree: package for package in _PACKAGES for tree in _functions(package)}
    if not package_of:
        raise ValueError("this Python has no source files in its standard library")
    trees, packages = list(package_of), list(package_of.values())
    train, test, train_packages, test_packages = train_test_split(
        trees, packages, test_size=0.25, stratify=packages, random_state=0
    )
    print(f"Which package is a function from? One of {', '.join(sorted(set(packages)))}.\n")

    model = SVC(PartialTreeKernel(), C=10, n_jobs=arguments.jobs, verbose=shows_progress())
    started = time.perf_counter()
    model.fit(train, train_packages)
    trained = time.perf_counter()
    accuracy = model.score(test, test_packages)
    scored = time.perf_counter()

    [(majority, _)] = Counter(train_packages).most_common(1)
    baseline = test_packages.count(majority) / len(test)
    print_fields(
        {
            "training": f"{len(train):,} syntax trees in {trained - started:.1f} s",
            "held-out accuracy": f"{accuracy:.1%} on {len(test):,} trees",
            "majority baseline": f"{baseline:.1%} (always {majority})",
            "scoring": f"{len(test) / (scored - trained):,.0f} trees a second",
        }
    )
    _show_compiling(model, test)
    _show_explaining(model)


def _show_compiling(model: SVC, unseen: list[Tree]) -> None:
    sample, others = unseen[::2], unseen[1::2]
    print(f"\nThe same model, compiled into a table of fragments with a sample of {len(sample)}.\n")
    compiled = compile_model(model, sample)
    same = (compiled.predict(others) == model.predict(others)).sum()
    print_fields(
        {
            "scoring": f"{compiled.report_['gain']:.1f} times as fast",
            "labels unchanged": f"{same:,} of {len(others):,} other trees",
        }
    )


def _show_explaining(model: SVC) -> None:
    why = explain(model, from_ast(ast.parse(_NEW_FUNCTION).body[0]))
    print(f"\nA new function:\n\n{indent(_NEW_FUNCTION, '    ')}\n")
    print(f"The model says {why.label}, above all for these fragments of its tree:\n")
    for fragment, weight in why.fragments(4, sign=1):
        print(f"    {weight:+.2f}  {fragment}")
