"""One class under several spellings."""

import math
import re
import unicodedata
from collections.abc import Hashable, Iterable
from contextlib import suppress

_WHOLE_NUMBER = re.compile(r"(?:\+|(-))?(0|[1-9][0-9]*)(?:\.0*)?")


def plain_spelling(label: str) -> str:
    """Undoes what programs do to a label on its way: `1.0` and `+1` are `1`, and `TRUE` is `true`.

    `01` and `1.10` stay, since a zip code or a section's number is no amount.
    """
    if whole := _WHOLE_NUMBER.fullmatch(label):
        return "0" if whole[2] == "0" else (whole[1] or "") + whole[2]
    if label.lower() in ("true", "false"):
        return label.lower()
    return unicodedata.normalize("NFC", label)


def amount(label: object) -> float | None:
    """The number that a label is or spells. A whole one is exact, however long."""
    text = str(int(label) if isinstance(label, bool) else label)
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        return float(text) if math.isfinite(float(text)) else None
    return None


def class_named(label: Hashable, classes: Iterable[Hashable]) -> Hashable:
    """The class that a file's label means, or else the label. Beside a number, text is a number."""

    def is_meant(known: Hashable) -> bool:
        are_texts = isinstance(known, str) and isinstance(label, str)
        is_equal = not are_texts and amount(label) is not None and amount(label) == amount(known)
        return is_equal or plain_spelling(str(known)) == plain_spelling(str(label))

    return min(filter(is_meant, classes), key=lambda known: str(known) != str(label), default=label)
