"""Constituency trees, cut around marked spans."""

from typing import Any

from treekernels import _core, checks
from treekernels._core import Tree
from treekernels.conversion import to_trees
from treekernels.sentences.marks import Marks, checked_marks, spans_in


def focus_tree(tree: Any, marks: Marks, keep: str = "enclosed") -> Tree:
    """The part of a constituency tree around some spans of its leaves, with those labelled.

    The highest node that covers just a mark's words gets its name in front: `NP` becomes `e1-NP`.
    Where there is no such node, the largest nodes inside the span all do.

    Parameters
    ----------
    tree : tree
    marks : mapping from names to `(start, stop)`, or to a list of such spans
        Leaves count from 0, and `stop` is excluded.
    keep : "enclosed", "minimal" or "all"
        The words from the first mark to the last, or the marked words alone, each with the nodes
        that connect them; or the whole tree.
    """
    checks.choice("keep", keep, ["enclosed", "minimal", "all"])
    checked = checked_marks(marks)
    spans = [(name, span) for name in sorted(checked) for span in spans_in(checked[name])]
    if not spans and keep != "all":
        raise ValueError(f"keep={keep!r} cuts around marks, but there are none")
    tree = tree if isinstance(tree, Tree) else to_trees([tree], [0], _core.Run(1))[0]
    return _core.focus_tree(tree, spans, keep)
