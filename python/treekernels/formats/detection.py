"""The format of a file whose suffix names none: by its first lines, and by what the model takes."""

import re
import warnings
from collections.abc import Collection, Iterable
from itertools import chain, islice

from treekernels.formats import fasta
from treekernels.formats.conllu import GLOBAL_COLUMNS
from treekernels.formats.records import Reading
from treekernels.formats.table_layout import INPUT_NAMES, NUMBER, USUAL_NAMES, opens_tree
from treekernels.formats.text import TextFile

_CONLLU_WORD = re.compile(r"1(-\d+)?(\t[^\t]+){9}")
_WITH_VIEWS = {"kelp": r"[^(]*\|B(T|V|DV|S):[^|]*\|", "svmlight-tk": r"[^(]*\|(BT|ET|BV|EV)\|"}
_JSON_OBJECT = re.compile(r'\s*\{\s*"[^"]*"\s*:.*\}\s*')
# Labels, with any separators if they are numbers, and then features.
_VECTOR = re.compile(
    r"([^\s,]++(\s*,\s*[^\s,]++)*\s+|[-+\d.,;\s]+\s)?(qid|\d+):\S+(\s+\d+:\S+)*\s*(#.*)?"
)
# A comment, or labels alone, which are an empty vector.
_SAYS_LITTLE = re.compile(r"#.*|[-+\d.]+(\s*,\s*[-+\d.]+)*,?\s*(#.*)?")


def detect_format(file: TextFile, reading: Reading) -> str:
    lines, takes, needs_columns = file.first_lines(), reading.takes, reading.needs_columns()
    if lines and all(map(_JSON_OBJECT.fullmatch, lines[:2])):
        return "jsonl"
    # A program that sends a text through a pipe waits for its answer, so look no further.
    may_be_lines = takes in ("texts", "sequences") and not needs_columns
    stripped = map(str.strip, lines if may_be_lines else file.peek())
    line = next((line for line in stripped if not _SAYS_LITTLE.fullmatch(line)), "")
    if _CONLLU_WORD.fullmatch(line) or any(map(GLOBAL_COLUMNS.match, lines[:1])):
        return "conllu"
    for name, pattern in _WITH_VIEWS.items():
        if not may_be_lines and re.match(pattern, line):
            return name
    if takes == "vectors" or (takes is None and _VECTOR.fullmatch(line)):
        return "svmlight"
    if takes != "trees" and _is_fasta(lines if may_be_lines else islice(file.peek(), 20), reading):
        return "fasta"
    if takes in ("trees", None):
        if line.startswith("(") and (line.endswith(")") or line.count("(") > line.count(")")):
            return "brackets"
        cells = chain.from_iterable(re.split("[\t,;]", line) for line in lines[:2])
        needs_columns |= takes == "trees" or any(map(opens_tree, cells))
    line = line or "".join(lines[:1])
    if needs_columns or (takes == "sequences" and csv_delimiter(line) in line):
        return "tsv" if "\t" in line or csv_delimiter(line) not in line else "csv"
    return _table_or_text(file.name, lines, reading.classes) if lines else "text"


def csv_delimiter(first_line: str) -> str:
    """The first comma, semicolon or tab outside quotes and trees."""
    found = re.search(r"[,;\t]|(?<!\S)\(", re.sub(r'"[^"]*("|$)', "", first_line))
    if found and found[0] == "(":
        found = re.search(r"[,;\t](?=[^)]*$)", first_line)
    return found[0] if found else ","


def _is_fasta(start: Iterable[str], reading: Reading) -> bool:
    """A text may begin with ">" too, as a quoted mail does."""
    lines = [line.strip() for line in start if not line.startswith(";")]
    if not lines or not lines[0].startswith(">"):
        return False
    body = [line for line in lines if not line.startswith(">")]
    if reading.takes == "texts" and not reading.needs_columns():
        return fasta.are_sequences(body)
    return reading.takes == "sequences" or not fasta.NO_LETTER.search(body[0] if body else " ")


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
