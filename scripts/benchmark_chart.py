"""Draws docs/benchmarks.svg from the ratios in the tree tables of docs/benchmarks.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parents[1] / "docs"
# The titles of the panels, by their columns.
JOBS = {
    "Million kernel values a second": "Kernel values",
    "Training two classes, s": "Training, two classes",
    "Trees scored a second, two classes": "Scoring, two classes",
}
COLOURS = {"SST": "#1f6fb2", "PTK": "#d9822b"}


def rows(page: str, name: str) -> list[dict[str, str]]:
    block = page.split(f"<!-- table: {name} -->")[1].split("<!-- end -->")[0]
    header, _, *body = (line.split(" | ") for line in re.findall(r"(?m)^\| (.*) \|$", block))
    return [dict(zip(header, cells, strict=True)) for cells in body]


def ratios(page: str, column: str) -> dict[str, float]:
    return {
        row["Corpus"]: float(re.findall(r"\((.+)×", row[column])[0].replace(",", ""))
        for row in rows(page, "trees") + rows(page, "trees-harder")
    }


def main() -> None:
    page = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.family": "sans-serif"})
    figure, panels = plt.subplots(1, len(JOBS), figsize=(9, 3.2), sharey=True, layout="constrained")
    for panel, (column, title) in zip(panels, JOBS.items(), strict=True):
        names, lengths = zip(*ratios(page, column).items(), strict=True)
        bars = panel.barh(names, lengths, color=[COLOURS[name[-3:]] for name in names])
        panel.bar_label(bars, fmt="{:,.0f}×", padding=3)
        panel.set(title=title, xticks=[], xlim=(0, 1.3 * max(lengths)))
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.suptitle("Times faster than SVM-light-TK, on one thread")
    figure.savefig(
        DOCS / "benchmarks.svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )


if __name__ == "__main__":
    main()
