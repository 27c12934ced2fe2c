"""A file's format: by its suffix, or else by its first lines and by what the model takes."""

import re
import warnings
from collections.abc import Collection
from itertools import chain, islice

from treekernels.formats import fasta
from treekernels.formats.conllu import GLOBAL_COLUMNS
from treekernels.formats.records import Takes
from treekernels.formats.rows import csv_delimiter
from treekernels.formats.table_header import INPUT_NAMES, NUMBER, USUAL_NAMES, opens_tree
from treekernels.formats.text import TextFile

FORMATS = (
    *("tsv", "csv", "jsonl", "parquet", "xlsx", "text"),
    *("svmlight", "letor", "svmlight-tk", "kelp", "brackets", "conllu", "fasta"),
)
BY_SUFFIX = {
    **{f".{name}": name for name in ("tsv", "csv", "jsonl", "parquet", "xlsx", "conllu")},
    **{".ndjson": "jsonl", ".json": "jsonl", ".pq": "parquet", ".xls": "xlsx", ".klp": "kelp"},
    **dict.fromkeys([".mrg", ".ptb"], "brackets"),
    **dict.fromkeys(fasta.SUFFIXES, "fasta"),
}
# No text begins like these.
_UNMISTAKABLE = {
    "kelp": r"[^(]*\|B(T|V|DV|S):[^|]*\|",
    "svmlight-tk": r"[^(]*\|(BT|ET|BV|EV)\|",
    "conllu": r"1(-\d+)?(\t[^\t]+){9}$",
}
_JSON_OBJECT = re.compile(r'\s*\{\s*"[^"]*"\s*:.*\}\s*')
# Labels, with any separators if they are numbers, and then features.
_VECTOR = re.compile(
    r"([^\s,]++(\s*,\s*[^\s,]++)*\s+|[-+\d.,;\s]+\s)?(qid|\d+):\S+(\s+\d+:\S+)*\s*(#.*)?"
)
# A comment, or labels alone, which are an empty vector.
_SAYS_LITTLE = re.compile(r"#.*|[-+\d.]+(\s*,\s*[-+\d.]+)*,?\s*(#.*)?")


def detect_format(
    file: TextFile, takes: Takes | None, needs_columns: bool, classes: Collection[str]
) -> str:
    if file.suffix in BY_SUFFIX:
        return BY_SUFFIX[file.suffix]
    lines = file.first_lines()
    if lines and GLOBAL_COLUMNS.match(lines[0]):
        return "conllu"
    if lines and all(map(_JSON_OBJECT.fullmatch, lines[:2])):
        return "jsonl"
    # A program that sends a text through a pipe waits for its answer, so look no further.
    may_be_lines = takes in ("texts", "sequences") and not needs_columns
    stripped = map(str.strip, lines if may_be_lines else file.peek())
    line = next((line for line in stripped if not _SAYS_LITTLE.fullmatch(line)), "")
    for name, pattern in _UNMISTAKABLE.items():
        if re.match(pattern, line):
            return name
    if takes == "vectors" or (takes is None and _VECTOR.fullmatch(line)):
        return "svmlight"
    if takes != "trees" and _is_fasta(
        lines if may_be_lines else list(islice(file.peek(), 20)), takes, needs_columns
    ):
        return "fasta"
    if takes in ("trees", None):
        if line.startswith("(") and (line.endswith(")") or line.count("(") > line.count(")")):
            return "brackets"
        cells = chain.from_iterable(re.split("[\t,;]", line) for line in lines[:2])
        needs_columns |= takes == "trees" or any(map(opens_tree, cells))
    line = line or "".join(lines[:1])
    if needs_columns or (takes == "sequences" and csv_delimiter(line) in line):
        return "tsv" if "\t" in line or csv_delimiter(line) not in line else "csv"
    return _table_or_text(file.name, lines, classes) if lines else "text"


def _is_fasta(lines: list[str], takes: Takes | None, needs_columns: bool) -> bool:
    """A text may begin with ">" too, as a quoted mail does."""
    lines = [line.strip() for line in lines if not line.startswith(";")]
    if not lines or not lines[0].startswith(">"):
        return False
    body = [line for line in lines if not line.startswith(">")]
    if takes == "texts" and not needs_columns:
        return fasta.are_sequences(body)
    return takes == "sequences" or not fasta.NO_LETTER.search(body[0] if body else " ")


def _table_or_text(name: str, lines: list[str], classes: Collection[str]) -> str:
    """A comma or a tab in a text says nothing about columns. A header or labels do."""
    delimiter = "\t" if "\t" in lines[0] else csv_delimiter(lines[0])
    names = [cell.strip(' "').lower() for cell in lines[0].split(delimiter)]
    if len(names) > 1 and {*names} <= USUAL_NAMES | {"id", ""} and all(names[1:]):
        return "tsv" if delimiter == "\t" else "csv"
    if not all("\t" in line.strip() for line in lines):
        return "text"
    if len(lines) > 1 and INPUT_NAMES & {*names}:
        return "tsv"
    rows = [[cell.strip() for cell in line.split("\t")] for line in lines]
    for cells in zip(*rows[1:] or rows, strict=False):
        if 2 * sum(cell in classes or bool(NUMBER.fullmatch(cell)) for cell in cells) > len(cells):
            return "tsv"
    if len(lines) > 1:
        message = f"each line of {name} is one text, tabs and all; for columns, give --format tsv"
        warnings.warn(message, stacklevel=1)
    return "text"
