"""Makes each guide's picture from the result of that guide's first Python block.

    python scripts/pictures.py [GUIDE ...]

It needs the test group, the `code` extra, spaCy's English model and a Chromium.
"""

import hashlib
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import chdir
from html import escape
from io import BytesIO, StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from matplotlib.figure import Figure
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from playwright.sync_api import Page, sync_playwright

import treekernels as tk
from treekernels.cli import main as treekernels

DOCS = Path(__file__).resolve().parents[1] / "docs"
STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #111; background: #fff; margin: 0;
  padding: 12px 18px; width: max-content; max-width: 900px }
body > svg { display: block; margin: 6px auto; max-width: 100%; height: auto }
p { margin: .4em 0 } td, th { padding: .1em .6em; text-align: left } details { display: none }
.row { display: flex; flex-wrap: wrap; gap: 10px; align-items: flex-start }
figure { margin: 0; padding: 4px 10px; border: 1px solid #ccc; text-align: center }
.span { padding: .15em .35em; border-radius: 4px } .span small { font-weight: 700 }
"""
COLOURS = "#bfdff5", "#fbd9ad", "#c8ebc8", "#ecd0ec"


def first_block(guide: str, language: str) -> str:
    page = (DOCS / f"{guide}.md").read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)[0]


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    head = "".join(f"<th>{name}</th>" for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><tr>{head}</tr>{body}</table>"


def captioned_trees(trees: Iterable[tuple[str, tk.Tree]]) -> str:
    figures = (
        f"<figure><figcaption>{caption}</figcaption>{tree._repr_svg_()}</figure>"
        for caption, tree in trees
    )
    return f'<div class="row">{"".join(figures)}</div>'


def with_spans(text: str, spans: list[dict], names: list[str]) -> str:
    """A span's colour goes by the place of its name among the `names`."""
    html, done = "", 0
    for span in spans:
        colour = COLOURS[names.index(span["name"])]
        html += escape(text[done : span["char_start"]])
        html += f'<span class="span" style="background: {colour}">{escape(span["value"])} '
        html += f"<small>{span['name']}</small></span>"
        done = span["char_end"]
    return f'<p style="font-size: 1.15em; line-height: 1.9">{html}{escape(text[done:])}</p>'


def heaviest_fragments(fragments: Iterable[tuple[tk.Tree, float]]) -> str:
    return captioned_trees((f"{weight:+.3f}", tree) for tree, weight in fragments)


def source_code(_: SimpleNamespace) -> str:
    """The report, from the command that follows the block."""
    assert treekernels(shlex.split(first_block("source-code", "sh"))[1:]) == 0
    return Path("report.html").read_text(encoding="utf-8")


def tagging(block: SimpleNamespace) -> str:
    names = sorted({span["name"] for spans in block.found for span in spans})
    return "".join(with_spans(*pair, names) for pair in zip(block.new, block.found, strict=True))


def texts(block: SimpleNamespace) -> str:
    return table(["Text", "Intent"], ([why.to_html(), why.label] for why in block.reasons))


def concepts(block: SimpleNamespace) -> str:
    names = sorted({slot["name"] for frame in block.frames for slot in frame["slots"]})
    pairs = zip(block.requests, block.frames, strict=True)
    rows = ([with_spans(text, frame["slots"], names), frame["intent"]] for text, frame in pairs)
    return table(["Request", "Intent"], rows)


def compiling(block: SimpleNamespace) -> str:
    exact, compiled = (model.decision_function(block.new) for model in (block.model, block.fast))
    same = (block.model.predict(block.new) == block.fast.predict(block.new)).sum()
    axes = (figure := Figure((4.6, 3.4), layout="constrained")).subplots()
    axes.axhline(0, color="#bbb", linewidth=0.8)
    axes.axvline(0, color="#bbb", linewidth=0.8)
    axes.scatter(exact, compiled, s=4, color="#0072b2", zorder=2)
    title = f"{same:,} of {len(exact):,} labels are the same"
    axes.set(xlabel="Exact score", ylabel="Compiled score", title=title)
    figure.savefig(svg := StringIO(), format="svg")
    return svg.getvalue()


def scaling(block: SimpleNamespace) -> str:
    hits = zip(block.similarities[0], block.indices[0], strict=True)
    trees = [
        ("The query", block.query),
        *((f"Similarity {x:.2f}", block.trees[i]) for x, i in hits),
    ]
    return captioned_trees((caption, tk.Tree.parse(tree)) for caption, tree in trees)


# Each gives HTML, from the variables that its guide's first block leaves behind.
DRAWINGS: dict[str, Callable[[SimpleNamespace], str]] = {
    "compiling": compiling,
    "concepts": concepts,
    "dna": lambda block: block.why.to_svg(),
    "encoders": lambda block: block.why.to_html(),
    "explaining": lambda block: block.why.to_svg() + heaviest_fragments(block.why.fragments(5)),
    "fragments": lambda block: heaviest_fragments(block.reasons),
    "pairs": lambda block: block.why.to_html(),
    "recipes": lambda block: block.tree._repr_svg_(),
    "scaling": scaling,
    "sentences": lambda block: block.why.to_svg(),
    "source-code": source_code,
    "tagging": tagging,
    "texts": texts,
    "tutorial": lambda block: block.tree._repr_svg_(),
}


def screenshot(page: Page, html: str) -> Image.Image:
    is_whole_page = html.startswith("<!doctype")
    page.goto("about:blank")
    page.set_content(html if is_whole_page else f"<!doctype html><style>{STYLE}</style>{html}")
    shot = page.locator("html" if is_whole_page else "body").screenshot()
    return Image.open(BytesIO(shot)).convert("RGB")


def make_picture(guide: str, page: Page) -> None:
    code, names = first_block(guide, "python"), {}
    with TemporaryDirectory() as folder, chdir(folder):
        exec(code, names)
        image = screenshot(page, DRAWINGS[guide](SimpleNamespace(**names)))
    # A test compares this with the guide, and so finds a picture that is out of date.
    (info := PngInfo()).add_text("block", hashlib.sha256(code.encode()).hexdigest())
    path = DOCS / "pictures" / f"{guide}.png"
    image.quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True, pnginfo=info)
    print(f"{path.name}: {image.width} × {image.height}, {path.stat().st_size / 1000:.0f} kB")


def main(guides: list[str]) -> None:
    with sync_playwright() as driver:
        chromium = shutil.which("chromium") or shutil.which("google-chrome")
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": 1000, "height": 400})
        for guide in guides or DRAWINGS:
            make_picture(guide, page)


if __name__ == "__main__":
    main(sys.argv[1:])
