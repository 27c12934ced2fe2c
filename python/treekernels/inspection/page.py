"""Explanations as one HTML page, with no scripts and nothing to fetch."""

from collections.abc import Iterable
from typing import Any

from treekernels._core import AGAINST, FOR, Tree, as_markup, draw_tree
from treekernels.inspection.explanation import Explanation

_STYLE = f"""
body {{ font: 15px/1.5 system-ui, sans-serif; color: #111; background: #fff; margin: 2rem auto;
  max-width: 70rem; padding: 0 1rem }}
section {{ border-top: 1px solid #ccc; margin-top: 2rem }}
.tree, figure {{ overflow: auto; max-height: 85vh; max-width: 100% }}
.fragments {{ display: flex; flex-wrap: wrap; gap: .6rem; align-items: flex-start }}
code {{ white-space: pre; background: #f3f3f3 }} td, th {{ padding: 0 .6rem; text-align: left }}
figure {{ margin: 0; padding: .3rem .6rem; border: 1px solid #ddd; text-align: center }}
.for {{ border-top: 4px solid {FOR} }} .against {{ border-top: 4px solid {AGAINST} }}
"""


def section(title: str, explanation: Explanation | None, fragment_count: int) -> str:
    if explanation is None:
        return f"<section><h2>{as_markup(title)}</h2><p>It has nothing to score.</p></section>\n"
    label = "" if explanation.label is None else f": {as_markup(explanation.label)}"
    share = explanation.score - explanation.intercept - explanation.other
    parts = {"this example": share, "intercept": explanation.intercept}
    parts |= {"other kernels": explanation.other} if explanation.other else {}
    shares = ", ".join(f"{name} {share:+.4g}" for name, share in parts.items())
    return (
        f"<section><h2>{as_markup(title)}{label}</h2>"
        f"<p>Score <b>{explanation.score:+.4g}</b>: {shares}</p>"
        f'<div class="tree">{explanation.to_html()}</div>'
        f"{_heaviest(explanation, fragment_count)}</section>\n"
    )


def _heaviest(explanation: Explanation, count: int) -> str:
    if explanation.feature_scores is not None:
        return ""
    if any(term.splitter.lists_fragments for term in explanation._terms):
        fragments = explanation.fragments(count)
        note = "" if fragments else "No single fragment weighs anything."
        if not fragments.is_complete:
            note = "The search was cut off: heavier ones may exist."
        return f"<h3>Heaviest fragments</h3>{note}{_figures(fragments)}"
    if explanation._has_logo():
        return ""
    words = sorted(explanation.word_scores or [], key=lambda pair: -abs(pair[1]))
    return f"<h3>Heaviest words</h3>{_figures(words[:count])}" if words else ""


def _figures(fragments: Iterable[tuple[Any, float]]) -> str:
    figures = "".join(
        f'<figure class="{"for" if weight > 0 else "against"}">'
        f"<figcaption>{weight:+.3g}</figcaption>{_shown(fragment)}</figure>"
        for fragment, weight in fragments
    )
    return f'<div class="fragments">{figures}</div>'


def _shown(fragment: Any) -> str:
    if isinstance(fragment, Tree):
        return draw_tree(fragment)
    text = " ".join(map(str, fragment)) if isinstance(fragment, tuple) else str(fragment)
    return f"<code>{as_markup(text)}</code>"


def page(title: str, sections: Iterable[str]) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{as_markup(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{as_markup(title)}</h1><p>Blue speaks for the label, and orange against it. "
        "A node stands for the fragments rooted there. In a logo, letters above the axis speak "
        "for the label. Point at a node, word or letter for its score.</p>\n"
        f"{''.join(sections)}</body></html>\n"
    )
