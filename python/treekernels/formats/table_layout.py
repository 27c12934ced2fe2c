"""Whether a table has a header, and what its columns hold. Where two could be meant, it asks."""

import re
from collections import Counter
from typing import NamedTuple

from treekernels.formats.fasta import are_sequences
from treekernels.formats.records import Column, Columns, Reading, Row, shown
from treekernels.formats.text import ASCII_SPACE, TextFile
from treekernels.pairs import in_pair_order
from treekernels.parameters import Content

_PLAIN_LABEL_NAMES = {"label", "labels"}
_LABEL_NAMES = _PLAIN_LABEL_NAMES | {
    *("class", "category", "target", "y", "intent", "sentiment", "polarity", "topic", "tag"),
    *("gold", "rating", "score"),
}
INPUT_NAMES = {
    *("tree", "parse", "text", "sentence", "utterance", "question", "query", "review", "message"),
    *("tweet", "comment", "document", "content", "phrase", "sequence", "seq", "input"),
}
_QUERY_NAMES = ("question", "query")
# One of a pair of texts, such as "answer", "sentence_A" or "question2".
_PAIR_NAME = re.compile(
    r"(question|query|answer|candidate|passage|premise|hypothesis|sentence|text)[ _]?[ab12]?"
)
USUAL_NAMES = _LABEL_NAMES | INPUT_NAMES
# Row numbers, as pandas and R name them, and identifiers.
_INDEX_NAME = re.compile(r"|unnamed: 0|__index_level_0__|index|idx|(.*[_ .])?id")
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")
# Chinese and Japanese have no spaces, and about two characters to a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")
_SAMPLE_ROWS = 5000


class Sample:
    """A column's top cell, and what the first cells below it are like."""

    def __init__(self, position: int, top: str, cells: list[str], takes: Content | None) -> None:
        self.position, self.top, self.cells = position, top, cells or [top]
        self.name = top.lower()
        self.key: Column = top or position
        self.recurs = bool(top) and top in cells
        self.variety = len(set(self.cells))
        first = self.cells[:100]
        self.mean_words = sum(len(_WORD.findall(cell)) for cell in first) / len(first)
        self.holds_numbers = all(map(NUMBER.fullmatch, self.cells))
        are_trees = 2 * sum(map(opens_tree, first)) >= len(first)
        self.holds_trees = are_trees and takes in ("trees", None)
        text: Content = "sequences" if are_sequences(self.cells) else "texts"
        found = "trees" if self.holds_trees else text
        self.content: Content = "texts" if takes == "pairs" else takes or found

    def is_index(self) -> bool:
        """A column such as `class_id` is none, since its values recur."""
        is_unique = self.variety == len(self.cells) and not self.holds_trees
        return is_unique and bool(_INDEX_NAME.fullmatch(self.name))

    def could_be_examples(self) -> bool:
        if self.name in USUAL_NAMES:
            return self.name in INPUT_NAMES
        if 2 * self.variety <= len(self.cells):
            return self.mean_words >= 8
        return self.mean_words >= 3 or are_sequences(self.cells)

    def could_be_in_pair(self) -> bool:
        """A question recurs with each of its answers, so its column may have few values."""
        written = "".join(self.cells[:100])
        is_prose = self.content == "texts" and 2 * sum(map(str.isalpha, written)) > len(written)
        least_words = 2 if _PAIR_NAME.fullmatch(self.name) else 4
        is_long = self.mean_words >= least_words or self.could_be_examples()
        return is_prose and is_long and self.name not in _LABEL_NAMES


class Layout(NamedTuple):
    has_header: bool
    names: list[str]  # Its top row.
    inputs: list[Sample]
    label: Sample | None
    qid: Sample | None
    columns: Columns
    holds_pairs: bool

    @property
    def width(self) -> int:
        return len(self.names)


def opens_tree(cell: str) -> bool:
    return cell.lstrip(ASCII_SPACE).startswith(("(", '"('))


def find_layout(file: TextFile, rows: list[Row], reading: Reading) -> Layout:
    columns, line = _samples(rows, reading.takes), rows[0].line

    def find(key: Column) -> Sample:
        found = [column for column in columns if key in (column.top, column.position)]
        if len(found) != 1:
            count, tops = "more than one" if found else "no", shown([c.top for c in columns])
            raise file.error(line, f"there is {count} column {key!r} among {tops}")
        return found[0]

    def only(candidates: list[Sample], role: str) -> Sample:
        if len(candidates) != 1:
            raise file.error(
                line,
                f"cannot tell which of the {len(columns)} columns holds the {role}s, among "
                f"{shown([column.key for column in candidates or columns])}: "
                f"name it with --{role}-column or {role}_column=",
            )
        return candidates[0]

    wanted = reading.input_column
    keys = [reading.label_column, reading.qid_column]
    keys += wanted if isinstance(wanted, list) else [wanted]
    label, qid, *named_inputs = named = [None if key is None else find(key) for key in keys]
    inputs, given = list(filter(None, named_inputs)), list(filter(None, named))
    if len(set(given)) < len(given):
        raise ValueError("one column is named twice: the inputs, labels and qids each need theirs")
    if len(columns) == 1 and reading.needs_labels:
        raise file.error(
            line,
            f"expected a label and an example, but found the one column {shown([columns[0].top])}; "
            "remove any title row, or name the separator with delimiter= or --delimiter",
        )
    if (has_header := reading.header) is None:
        is_named = any(isinstance(key, str) for key in keys) or _names_a_pair(columns, reading)
        has_header = is_named or _has_header(file, rows, columns)
    if has_header and len(rows) == 1 and len(columns) > 1:
        raise ValueError(f"{file.name} holds no examples: it has only a header")

    free = [c for c in columns if c not in given and (c.top or any(c.cells))]
    if has_header:
        qid = qid or next((column for column in free if column.top == "qid"), None)
        free = [column for column in free if column is not qid and not column.is_index()] or free
    else:
        for column in columns:
            column.name, column.key = "", column.position
    may_pair = reading.takes == "pairs" or reading.allows_pairs
    if may_pair and not inputs:
        inputs = _possible_pair(free, reading, needs_label=reading.needs_labels and not label)
    if reading.takes == "pairs" and len(inputs) != 2:
        raise file.error(
            line,
            f"expected two columns of texts among {shown([column.key for column in columns])}: "
            "name each with --input-column, or both with input_column=",
        )
    inputs = inputs or [only(_possible_inputs(free, may_hold_labels=not label), "input")]
    if holds_pairs := may_pair and [column.content for column in inputs] == ["texts"] * 2:
        inputs = list(
            map(find, in_pair_order([column.key for column in inputs], reading.pair_names))
        )
    rest = [column for column in free if column not in inputs]
    label = (label or only(_possible_labels(rest), "label")) if reading.needs_labels else None

    left_out = [column.key for column in columns if column not in (label, qid, *inputs)]
    label_key, qid_key = (column.key if column else None for column in (label, qid))
    told = Columns([column.key for column in inputs], label_key, qid_key, left_out)
    tops = [column.top for column in columns]
    return Layout(has_header, tops, inputs, label, qid, told, holds_pairs)


def _samples(rows: list[Row], takes: Content | None) -> list[Sample]:
    top, *body = ([cell.strip() for cell in row.cells] for row in rows[:_SAMPLE_ROWS])
    width = max(row.filled_width() for row in rows[:100])
    is_short = width > len(top) and all(len(cells) == len(top) + 1 for cells in body)
    if is_short and USUAL_NAMES & set(map(str.lower, top)):
        top = ["", *top]  # R names no column for its row names.
    return [
        Sample(at, name, ["".join(cells[at : at + 1]) for cells in body], takes)
        for at, name in enumerate(top[:width])
    ]


def _has_header(file: TextFile, rows: list[Row], columns: list[Sample]) -> bool:
    """The top row may also be an example whose tree is broken, or whose label is "question"."""
    names = {column.name for column in columns}
    has_title = "" in names and len(names) == 2 and not names & USUAL_NAMES
    for row in rows[:10]:
        cells = {cell.strip().lower() for cell in row.cells}
        are_short = all(len(_WORD.findall(cell)) <= 2 for cell in cells)
        if cells & INPUT_NAMES and (cells & _LABEL_NAMES or (has_title and are_short)):
            if row is rows[0]:
                return True
            raise file.error(row.line, "this looks like the header: remove the rows above it")
    if len(columns) == 1 and names & USUAL_NAMES:
        return True
    if any(column.recurs for column in columns):
        return False
    if trees := [column for column in columns if column.holds_trees]:
        return all(column.top and not {"(", ")"} & set(column.top) for column in trees)
    if names & (_PLAIN_LABEL_NAMES | {"class", "category"}):
        return True
    if any(map(NUMBER.fullmatch, names)):
        return False
    if len(columns) > 1 and any(column.holds_numbers for column in columns):
        return True
    longest_name = max(len(_WORD.findall(name)) for name in names)
    if longest_name == 1 and names & (USUAL_NAMES - {"y", "target"}):
        return True

    # Unknown names look like a text that is far too short, or a class that never comes again.
    texts = max(columns, key=lambda column: sum(map(len, column.cells)))
    shortest = min(map(len, texts.cells))
    is_short = 2 * len(texts.top) <= shortest or (" " not in texts.top and texts.mean_words >= 2)
    classes = Counter(min(columns, key=lambda column: column.variety).cells)
    lone_classes = list(classes.values()).count(1)
    is_lone = 20 * (1 + lone_classes) <= classes.total()
    if longest_name > 2 or len(rows) < 3 or not texts.top or not (is_short or is_lone):
        return False
    if is_short and len(columns) > 1 and not lone_classes and len(texts.top) <= shortest:
        return True
    raise file.error(
        rows[0].line,
        f"cannot tell whether {shown(rows[0].cells)} is a header or an example: "
        "say so with --header or --no-header, or header=",
    )


def _possible_inputs(columns: list[Sample], may_hold_labels: bool) -> list[Sample]:
    trees = [column for column in columns if column.holds_trees]
    if likely := trees or [column for column in columns if column.could_be_examples()]:
        return likely
    unnamed = [column for column in columns if column.name not in _LABEL_NAMES]
    found = [column for column in unnamed if not column.holds_numbers] or unnamed
    if not (may_hold_labels and len(found) == len(columns) == 2):
        return found
    # Labels come first, unless the second column is plainly more like labels.
    first, second = found
    has_phrases = first.mean_words > 1.5 and second.mean_words == 1
    return [first if has_phrases or first.variety >= max(4, 2 * second.variety) else second]


def _names_a_pair(columns: list[Sample], reading: Reading) -> bool:
    known = reading.pair_names or ()
    count = sum(c.top in known or bool(_PAIR_NAME.fullmatch(c.name)) for c in columns)
    return count >= 2 and (reading.takes == "pairs" or reading.allows_pairs)


def _possible_pair(columns: list[Sample], reading: Reading, needs_label: bool) -> list[Sample]:
    """Two columns, or none. One that is named as a query comes first."""
    by_key = {column.key: column for column in columns}
    choices = [
        [key for key in by_key if key in (reading.pair_names or ())],
        [column.key for column in columns if column.could_be_in_pair()],
    ]
    if not needs_label or any(column.name in _LABEL_NAMES for column in columns):
        # Their names suffice, as where each answer is one word.
        choices.append([column.key for column in columns if _PAIR_NAME.fullmatch(column.name)])
    if reading.takes == "pairs":
        choices.append(
            [c.key for c in columns if not c.holds_numbers and c.name not in _LABEL_NAMES]
        )
    keys = next((keys for keys in choices if len(keys) == 2), [])
    if len(columns) < 2 + needs_label:
        return []
    keys.sort(key=lambda key: by_key[key].name not in _QUERY_NAMES)
    return [by_key[key] for key in keys]


def _possible_labels(columns: list[Sample]) -> list[Sample]:
    columns = [column for column in columns if not column.could_be_examples()]
    named = [column for column in columns if column.name in _LABEL_NAMES]
    if not named or any(column.name in _PLAIN_LABEL_NAMES for column in named):
        return named or columns
    # Beside a vaguer name, such as "target", any column of a few values could be meant.
    return [c for c in columns if c in named or 1 < c.variety <= max(5, len(c.cells) // 2)]
