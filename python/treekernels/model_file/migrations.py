"""Every change that a file of an earlier format version needs.

Each function changes one record in place. The records inside it are up to date by then.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias
from unicodedata import is_normalized

import numpy as np

from treekernels.model_file.record import Record

Migration: TypeAlias = Callable[[Record], None]

_MIGRATIONS: list[tuple[int, tuple[str, ...], Migration]] = []


def migrate(record: Record, version: int) -> None:
    for needless_from, names, migration in _MIGRATIONS:
        if version < needless_from and record.name in names:
            migration(record)


def _before(version: int, *names: str) -> Callable[[Migration], Migration]:
    """Registers a migration of the records with these names, in files before that version."""

    def register(migration: Migration) -> Migration:
        _MIGRATIONS.append((version, names, migration))
        return migration

    return register


@_before(3, "RerankingTagger")
def _keep_decomposed_affixes(tagger: Record) -> None:
    if "base_" in tagger.fitted:
        tagger.fitted["decomposes_"] = _is_decomposed(tagger.fitted["base_"])


def _is_decomposed(value: object) -> bool:
    """Whether it learned from texts in NFD. All input is now put in NFC."""
    texts = [part for part in _parts(value) if isinstance(part, str) and not part.isascii()]
    return all(is_normalized("NFD", text) for text in texts) and not _are_composed(texts)


def _are_composed(parts: Iterable[object]) -> bool:
    return all(is_normalized("NFC", part) for part in parts if isinstance(part, str))


def _parts(value: object) -> Iterator[object]:
    """A value, and all that is inside it."""
    pending, seen = [value], set()
    while pending:
        yield (part := pending.pop())
        if isinstance(part, Record) and part not in seen:
            seen.add(part)
            pending += part.parameters, part.fitted
        elif isinstance(part, dict):
            pending += [*part, *part.values()]
        elif isinstance(part, list | tuple):
            pending += part
        elif isinstance(part, np.ndarray) and part.dtype.kind in "OU":
            pending += part.ravel().tolist()
