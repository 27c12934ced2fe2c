"""Trees from Python's `ast` module."""

import ast
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from treekernels._core import Tree, build_tree

# Whether a name is loaded or stored follows from where it stands; the rest is no syntax.
_SKIPPED_FIELDS = {"ctx", "kind", "type_comment", "type_ignores"}

# A node, or the name of a field with the list that it holds.
_Part: TypeAlias = ast.AST | tuple[str, list[object]]


def from_ast(node: ast.AST) -> Tree:
    """The tree of a Python syntax node, such as a module or a function.

    Inner nodes are named after their classes, and a field that holds a list after the field.
    Identifiers and the `repr` of constants are leaves:
    `f(x, 1)` gives `(Call (Name f) (args (Name x) (Constant 1)))`.
    """
    if not isinstance(node, ast.AST):
        raise TypeError(f"expected a node from ast.parse, not {type(node).__name__}")
    root: _Part = node
    return build_tree(root, _expand)


def _expand(node: _Part) -> tuple[str, Iterable[_Part | str]]:
    if isinstance(node, tuple):
        field, members = node
        return field, map(_as_child, members)
    if isinstance(node, ast.Constant | ast.MatchSingleton):
        return type(node).__name__, [repr(node.value)]
    return type(node).__name__, _fields(node)


def _fields(node: ast.AST) -> Iterator[_Part | str]:
    for field, value in ast.iter_fields(node):
        if field not in _SKIPPED_FIELDS and value is not None and value != []:
            yield (field, value) if isinstance(value, list) else _as_child(value)


def _as_child(value: object) -> ast.AST | str:
    return value if isinstance(value, ast.AST) else str(value)
