"""Every change that a file of an earlier format version needs.

Each function changes one record in place. The records inside it are up to date by then.
"""

from collections.abc import Callable
from typing import TypeAlias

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
