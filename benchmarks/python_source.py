"""Large corpora of distinct trees: the functions and statements of the installed Python code."""

import ast
import random
import sysconfig
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import treekernels as tk

KINDS = {
    "functions": (ast.FunctionDef, ast.AsyncFunctionDef),
    "statements": (ast.stmt,),
}
# A statement that holds others is cut off here, or the few largest would be most of the work.
MAX_STATEMENT_LINES = 5
HELD_OUT = 5000


def _nodes(kind: str) -> Iterator[tuple[str, ast.AST]]:
    installed, standard = (Path(sysconfig.get_path(name)) for name in ("purelib", "stdlib"))
    for root in (installed, standard):
        for path in sorted(root.rglob("*.py")):
            parts = path.relative_to(root).parts
            if parts[0] == "site-packages":
                continue
            try:
                with warnings.catch_warnings(action="ignore"):
                    module = ast.parse(path.read_bytes())
            except (SyntaxError, ValueError, RecursionError):
                continue
            for node in ast.walk(module):
                if isinstance(node, KINDS[kind]) and (
                    kind == "functions" or node.end_lineno - node.lineno < MAX_STATEMENT_LINES
                ):
                    yield parts[0] if root == installed else "stdlib", node


def corpus_file(kind: str) -> Path:
    """Rows of package and tree, shuffled. It is made once, and kept among the temporary files."""
    path = Path(tempfile.gettempdir(), f"treekernels-{kind}.tsv")
    if not path.exists():
        package_of = {str(tk.from_ast(node)): package for package, node in _nodes(kind)}
        rows = [f"{package}\t{tree}\n" for tree, package in package_of.items()]
        random.Random(0).shuffle(rows)
        path.write_text("".join(rows), encoding="utf-8")
    return path


def rows(kind: str, count: int) -> Iterator[list[str]]:
    with corpus_file(kind).open(encoding="utf-8", newline="\n") as file:
        for _ in range(count):
            if not (line := file.readline()):
                raise SystemExit(f"there are fewer than {count:,} {kind}: install more packages")
            yield line.rstrip("\n").split("\t", 1)


def load(kind: str, count: int) -> tuple[list[tk.Tree], list[str]]:
    pairs = [(tk.Tree.parse(tree), package) for package, tree in rows(kind, count)]
    return [tree for tree, _ in pairs], [package for _, package in pairs]


def four_classes(packages: Sequence[str]) -> list[str]:
    """Which of the three largest packages each tree is from, or that it is from another."""
    largest = dict(Counter(packages[:HELD_OUT]).most_common(3))
    return [name if name in largest else "other" for name in packages]
