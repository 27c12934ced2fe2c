"""Imports point one way, as docs/design.md says."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import treekernels

# A module imports from its own package, and from lower layers.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"__init__", "dask", "spacy_component"},
    {"model_file"},
    {"compiling", "encoders.source"},
    {"source", "genome"},
    {"tagging", "inspection", "search"},
    {"learners"},
    {"scoring"},
    {"kernels"},
    {"encoders"},
    {"formats", "transformer"},
    {"focus"},
    {"conversion", "eigen", "memory", "pairs"},
    {"batches", "lazy"},
    {"data_frames", "sentences", "sparse_rows"},
    {"catalogue", "checks", "parameters", "running"},
    {"_core"},
]
DEPTH = {package: depth for depth, layer in enumerate(LAYERS) for package in layer}

ROOT = Path(treekernels.__file__).parent
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path
    for path in [*ROOT.rglob("*.py"), ROOT / "_core.pyi"]
}


def dotted_names(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def imports(module):
    """The package's modules that it names, inside functions too."""
    for package, *parts in dotted_names(SOURCES[module]):
        if package == "treekernels":
            candidates = [parts, parts[:-1], [*parts, "__init__"], [*parts[:-1], "__init__"]]
            yield next(name for name in map(".".join, candidates) if name in SOURCES)


def test_imports_lead_to_lower_layers():
    for module in SOURCES:
        for imported in imports(module):
            ours, theirs = (
                name if name in DEPTH else name.partition(".")[0] for name in (module, imported)
            )
            assert ours == theirs or DEPTH[ours] < DEPTH[theirs], f"{module} imports {imported}"


def test_there_is_no_cycle():
    graph = {module: set(imports(module)) for module in SOURCES}
    TopologicalSorter(graph).prepare()


def test_there_is_no_cycle_between_the_folders_of_a_package():
    def folder(module):
        return ".".join(module.split(".")[:2])

    graph = {folder(module): set() for module in SOURCES}
    for module in SOURCES:
        graph[folder(module)] |= set(map(folder, imports(module))) - {folder(module)}
    TopologicalSorter(graph).prepare()
