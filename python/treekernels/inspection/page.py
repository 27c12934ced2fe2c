"""Explanations as one HTML page, with no scripts and nothing to fetch."""

from collections.abc import Iterable

from treekernels.inspection.drawing import AGAINST, FOR, as_markup, draw
from treekernels.inspection.explanation import Explanation
from treekernels.inspection.fragments import Fragments

_STYLE = f"""
body {{ font: 15px/1.5 system-ui, sans-serif; color: #111; background: #fff; margin: 2rem auto;
  max-width: 70rem; padding: 0 1rem }}
section {{ border-top: 1px solid #ccc; margin-top: 2rem }}
.tree, figure {{ overflow: auto; max-height: 85vh; max-width: 100% }}
.fragments {{ display: flex; flex-wrap: wrap; gap: .6rem; align-items: flex-start }}
figure {{ margin: 0; padding: .3rem .6rem; border: 1px solid #ddd; text-align: center }}
.for {{ border-top: 4px solid {FOR} }} .against {{ border-top: 4px solid {AGAINST} }}
"""


def section(title: str, explanation: Explanation, fragments: Fragments) -> str:
    label = "" if explanation.label is None else f": {as_markup(explanation.label)}"
    parts = {"fragments": explanation.node_scores.sum(), "intercept": explanation.intercept}
    parts |= {"other kernels": explanation.other} if explanation.other else {}
    shares = ", ".join(f"{name} {share:+.4g}" for name, share in parts.items())
    figures = "".join(
        f'<figure class="{"for" if weight > 0 else "against"}">'
        f"<figcaption>{weight:+.3g}</figcaption>{draw(tree)}</figure>"
        for tree, weight in fragments
    )
    note = "" if fragments else "No single fragment weighs anything."
    if not fragments.is_complete:
        note = "The search was cut off: heavier ones may exist."
    return (
        f"<section><h2>{as_markup(title)}{label}</h2>"
        f"<p>Score <b>{explanation.score:+.4g}</b>: {shares}</p>"
        f'<div class="tree">{explanation.to_svg()}</div><h3>Heaviest fragments</h3>{note}'
        f'<div class="fragments">{figures}</div></section>\n'
    )


def page(title: str, sections: Iterable[str]) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{as_markup(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{as_markup(title)}</h1><p>A node's colour is the weight of the fragments "
        "rooted there: blue for the label, orange against it. Point at a node for the number.</p>\n"
        f"{''.join(sections)}</body></html>\n"
    )
