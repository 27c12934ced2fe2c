"""No two Rust modules use each other, as docs/design.md says."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

RUST = Path(__file__).parents[1] / "rust"


def used_paths(source):
    """`use a::{b, c::D};` gives ("a", "b") and ("a", "c", "D")."""
    for statement in re.findall(r"(?m)^(?:pub\S* )?use ([^;]+);", source):
        prefixes = [()]
        for path, bracket in re.findall(r"([\w:]+)(?: as \w+)?(\{?)|\}", statement):
            parts = (*prefixes[-1], *filter(None, path.split("::")))
            if bracket:
                prefixes.append(parts)
            elif path:
                yield parts
            else:
                prefixes.pop()


def modules_of(crate):
    """Each module's path from the crate's root, with the paths that it uses."""
    root = RUST / crate / "src"
    modules = {}
    for file in root.rglob("*.rs"):
        parts = file.relative_to(root).with_suffix("").parts
        if "tests" not in parts:
            module = parts[:-1] if parts[-1] in ("mod", "lib") else parts
            modules[module] = list(used_paths(file.read_text(encoding="utf-8")))
    return modules


def defining_module(modules, module, path):
    """Follows a path from a module, through re-exports too."""
    for name in path:
        if name in ("crate", "super", "self"):
            module = {"crate": (), "super": module[:-1], "self": module}[name]
        elif (*module, name) in modules:
            module = (*module, name)
        else:
            source = next((own for own in modules[module] if own[-1] == name and own != path), None)
            return module if source is None else defining_module(modules, module, source)
    return module


@pytest.mark.parametrize("crate", ["core", "bindings"])
def test_sibling_modules_form_no_cycle(crate):
    modules, graph = modules_of(crate), defaultdict(set)
    for module, paths in modules.items():
        for path in paths:
            used = defining_module(modules, module, path)
            differences = (n for n, (a, b) in enumerate(zip(module, used, strict=False)) if a != b)
            if (depth := next(differences, None)) is not None:
                graph[module[: depth + 1]].add(used[: depth + 1])
    assert len(graph) > 5
    TopologicalSorter(graph).prepare()
