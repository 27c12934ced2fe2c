"""Files of bracketed trees."""

import warnings
from collections.abc import Iterator

from treekernels import _core, checks
from treekernels._core import Tree
from treekernels.formats.text import FilePath, TextFile
from treekernels.running import running


def tree_blocks(file: TextFile, n_jobs: int | None) -> Iterator[list[Tree]]:
    reader = _core.TreeReader()
    try:
        with running(n_jobs) as run:
            for piece in file.pieces():
                yield reader.feed(piece, False, run)
            yield reader.feed("", True, run)
    except _core.TreeSyntaxError as error:
        raise file.error(error.line, error.reason, error.column) from None


def read_trees(
    path: FilePath,
    *,
    encoding: str = "utf-8",
    on_error: str = "raise",
    strip_tags: bool = False,
    strip_traces: bool = False,
    n_jobs: int | None = None,
) -> list[Tree]:
    """The trees of a bracket file, however they are spread over lines.

    Parameters
    ----------
    path : path
        A name that ends in `.gz` is unzipped.
    encoding : str
    on_error : "raise" or "skip"
        "skip" leaves malformed trees out, and warns with their count.
    strip_tags : bool
        Cut function tags and indices off inner nodes: `NP-SBJ-1` becomes `NP`.
    strip_traces : bool
        Remove `-NONE-` nodes, and the nodes that hold nothing else.
    n_jobs : int or None
        Threads that parse.
    """
    with TextFile(path, encoding) as file:
        if checks.choice("on_error", on_error, ["raise", "skip"]) == "raise":
            trees = [tree for block in tree_blocks(file, n_jobs) for tree in block]
        else:
            trees, skipped, first = _core.read_skipping_errors("".join(file.pieces()), _core.Run(1))
            if skipped:
                message = f"{file.name}: skipped {skipped} malformed tree(s), the first at {first}"
                warnings.warn(message, stacklevel=2)
    if not trees:
        raise ValueError(f"{file.name} holds no trees: it is empty or malformed throughout")
    if strip_tags or strip_traces:
        return [_core.strip_tree(tree, strip_tags, strip_traces) for tree in trees]
    return trees
