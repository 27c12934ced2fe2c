"""A file of accepted groups, so that a check fails only on new copies.

It holds no line numbers, and paths from its own folder, so it outlasts edits and other checkouts.
"""

import hashlib
import json
import os
import re
from collections import Counter
from pathlib import Path

from treekernels.source.comparison import Group
from treekernels.source.unit import SourceUnit

# Scores shift a little as other code changes. So groups are recorded from this share of the bar,
# and one that was just below it does not fail a later check.
LENIENCY = 0.9

# The two ways to know a unit again: one outlasts edits, and the other moves and renaming.
_KEYS = "name", "fingerprint"


class Baseline:
    def __init__(self, path: str) -> None:
        self._path, self._folder = path, Path(path).resolve().parent
        # By key and value, the groups that have it, each as how often it has each value.
        self._groups: dict[tuple[str, str], list[Counter[str]]] = {}

    def read(self, remedy: str = "--accept writes one") -> None:
        try:
            for group in json.loads(Path(self._path).read_bytes())["accepted"]:
                for key in _KEYS:
                    for value in (values := Counter(member[key] for member in group)):
                        self._groups.setdefault((key, value), []).append(values)
        except FileNotFoundError:
            raise ValueError(f"there is no baseline {self._path}: {remedy}") from None
        except (ValueError, TypeError, KeyError, RecursionError):
            raise ValueError(f"{self._path} is no baseline of accepted groups: {remedy}") from None

    def accepts(self, units: list[SourceUnit]) -> bool:
        """Whether one accepted group has them all. A further copy of an accepted clone is new."""
        members = list(map(self._member, units))
        return any(
            Counter(member[key] for member in members) <= accepted
            for key in _KEYS
            for accepted in self._groups.get((key, members[0][key]), [])
        )

    def text_for(self, groups: list[Group]) -> str:
        """In the order of the names, so that it changes little from one commit to the next."""
        members = (map(self._member, group.units) for group in groups)
        ordered = [sorted(group, key=lambda member: [*member.values()]) for group in members]
        ordered.sort(key=lambda group: [*group[0].values()])
        return json.dumps({"accepted": ordered}, indent=1) + "\n"

    def _member(self, unit: SourceUnit) -> dict[str, str]:
        path = Path(os.path.relpath(unit.origin, self._folder)).as_posix()
        function = re.search(r":\d+(:[^/\\]*?)(#\d+)?$", unit.name)
        tree = str(unit.nodes().tree()).encode(errors="replace")
        return {
            "name": path + (function[1] if function else ""),
            "fingerprint": hashlib.sha256(tree).hexdigest()[:16],
        }
