"""One class under several spellings."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from decimal import Decimal, InvalidOperation

_WHOLE_NUMBER = re.compile(r"(?:\+|(-))?(0|[1-9][0-9]*)(?:\.0*)?")


def plain_spelling(label: str) -> str:
    """Undoes what programs do to a label on its way: `1.0` and `+1` are `1`, and `TRUE` is `true`.

    `01` and `1.10` stay, since a zip code or a section's number is no amount.
    """
    if whole := _WHOLE_NUMBER.fullmatch(label):
        return "0" if whole[2] == "0" else (whole[1] or "") + whole[2]
    return (
        label.lower() if label.lower() in ("true", "false") else unicodedata.normalize("NFC", label)
    )


def amount(label: object) -> Decimal | None:
    """The number that a label is or spells, exactly."""
    try:
        number = Decimal(str(int(label) if isinstance(label, bool) else label))
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def class_named(label: Hashable, classes: Iterable[Hashable]) -> Hashable:
    """The class that a file's label means, or else the label. Beside a number, text is a number."""
    matches = [
        known
        for known in classes
        if plain_spelling(str(known)) == plain_spelling(str(label))
        or (
            not (isinstance(known, str) and isinstance(label, str))
            and amount(label) is not None
            and amount(label) == amount(known)
        )
    ]
    return min(matches, key=lambda known: str(known) != str(label), default=label)
