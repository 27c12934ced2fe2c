"""The three styles of dependency tree of Croce, Moschitti & Basili (2011)."""

from treekernels._core import Tree

STYLES = ("grct", "lct", "loct")
# The least of a tree that shows its style.
OUTLINES = {"grct": "(SYNT## LEX##)", "lct": "(LEX## SYNT##)", "loct": "(LEX##)"}


def style_of(tree: object) -> str | None:
    if not isinstance(tree, Tree):
        return None
    top = tree.children[0] if tree.label == "ROOT" and tree.children else tree
    has_relations = any(child.label.startswith("SYNT##") for child in top.children)
    by_root = {"SYNT": "grct", "LEX": "lct" if has_relations else "loct"}
    return by_root.get(top.label.split("##")[0])


def check_style(style: str, like: Tree | None) -> None:
    """Refuses to build trees that would share next to nothing with `like`."""
    if (found := style_of(like) or style) != style:
        raise ValueError(f"the model's trees are in the style {found}: pass --style {found}")
