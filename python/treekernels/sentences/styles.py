"""The three styles of dependency tree of Croce, Moschitti & Basili (2011)."""

from treekernels._core import Tree

STYLES = ("grct", "lct", "loct")


def check_style(style: str, like: Tree | None) -> None:
    """Refuses to build trees that would share next to nothing with `like`."""
    if like is None:
        return
    top = like.children[0] if like.label == "ROOT" and like.children else like
    has_relations = any(child.label.startswith("SYNT##") for child in top.children)
    by_root = {"SYNT": "grct", "LEX": "lct" if has_relations else "loct"}
    if (found := by_root.get(top.label.split("##")[0], style)) != style:
        raise ValueError(f"the model's trees are in the style {found}: pass --style {found}")
