"""Which files were read, and why the others were not."""

from dataclasses import dataclass, field
from typing import TypeAlias

# Each is a name and the reason.
Skipped: TypeAlias = list[tuple[str, str]]

_MAX_NAMES = 10


@dataclass
class Tally:
    read: set[str] = field(default_factory=set)
    reasons: dict[str, str] = field(default_factory=dict)
    # Sentences that say how the folders were read.
    layouts: list[str] = field(default_factory=list)

    def skip(self, name: str, reason: str) -> None:
        """The first reason stands."""
        self.reasons.setdefault(name, reason)

    @property
    def skipped(self) -> Skipped:
        """A hidden file, say, may have been named too, and so read."""
        return sorted(entry for entry in self.reasons.items() if entry[0] not in self.read)

    def by_reason(self) -> list[str]:
        """A line for each reason, so that many files of one kind bury no other."""
        names_for: dict[str, list[str]] = {}
        for name, reason in self.skipped:
            names_for.setdefault(reason, []).append(name)
        lines = []
        for reason, names in names_for.items():
            more = f" and {len(names) - _MAX_NAMES:,} more" if names[_MAX_NAMES:] else ""
            lines.append(f"skipped {', '.join(names[:_MAX_NAMES])}{more}: {reason}")
        return lines

    def counts(self) -> str:
        are_folders = [name.endswith("/") for name, _ in self.skipped]
        folders = f" and {counted(sum(are_folders), 'folder')}" if any(are_folders) else ""
        files = counted(are_folders.count(False), "file")
        return f"read {counted(len(self.read), 'file')}; skipped {files}{folders}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
