"""Draws docs/benchmarks.svg from the ratios in the tree kernels' table of docs/benchmarks.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parents[1] / "docs"
# The titles of the panels, by how their rows start.
JOBS = {
    "Million kernel values": "Kernel values",
    "Training": "Training, two classes",
    "Trees scored": "Scoring, two classes",
}
COLOURS = {"SST": "#1f6fb2", "PTK": "#d9822b"}


def cells(page: str, start: str) -> list[str]:
    row = next(line for line in page.splitlines() if line.startswith(f"| {start}"))
    return [cell.strip() for cell in row.split("|")[2:-1]]


def main() -> None:
    page = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    names = cells(page, "Job")
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.family": "sans-serif"})
    figure, panels = plt.subplots(1, len(JOBS), figsize=(9, 3.2), sharey=True, layout="constrained")
    for panel, (start, title) in zip(panels, JOBS.items(), strict=True):
        texts = [re.findall(r"\(([\d,]+×)\)", cell)[0] for cell in cells(page, start)]
        ratios = [int(re.sub(r"\D", "", text)) for text in texts]
        bars = panel.barh(names, ratios, color=[COLOURS[name[-3:]] for name in names])
        panel.bar_label(bars, texts, padding=3)
        panel.set(title=title, xticks=[], xlim=(0, 1.3 * max(ratios)))
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.suptitle("Times faster than SVM-light-TK, on one thread")
    figure.savefig(
        DOCS / "benchmarks.svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )


if __name__ == "__main__":
    main()
