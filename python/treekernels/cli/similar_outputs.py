"""The forms in which `treekernels similar` writes its pairs and groups."""

import csv
import io
import json
from math import isfinite

from treekernels.cli.outputs import label_text
from treekernels.formats.output import no_formula
from treekernels.source.comparison import Comparison, Group, Pair
from treekernels.source.report import report
from treekernels.source.tally import counted
from treekernels.source.unit import SourceUnit

# Of the groups on standard error, and of the members of each.
_MAX_GROUPS, _MAX_MEMBERS = 20, 8


def summary(found: Comparison) -> str:
    """The first groups, for the formats that have only pairs."""
    text = _groups(found, _MAX_GROUPS, _MAX_MEMBERS)
    if len(found.groups) > _MAX_GROUPS or any(g.units[_MAX_MEMBERS:] for g in found.groups):
        text += f"--format groups lists all {counted(len(found.groups), 'group')} in full\n"
    return text


def _groups(found: Comparison, most: int | None = None, most_members: int | None = None) -> str:
    lines = []
    for number, group in enumerate(found.groups[:most], 1):
        saving = f"{counted(group.saved_lines, 'line')} to save; " * found.finds_clones
        size = counted(len(group.units), found.index.unit)
        lines.append(f"group {number}: {size}; {saving}{_measures(group)}")
        lines += (f"  {label_text(unit.name)}" for unit in group.units[:most_members])
        if most_members and (others := group.units[most_members:]):
            lines.append(f"  and {len(others):,} more")
    return "".join(f"{line}\n" for line in lines)


def _measures(group: Group) -> str:
    """The range of each over the group's links, and which of them flag it."""
    shown, flags = [], []
    for name, digits in {"similarity": 2, "containment": 2, "shared_part": 0}.items():
        values = [getattr(link, name) for link in group.links]
        ends = dict.fromkeys(f"{end(values):.{digits}f}" for end in (min, max))
        shown.append(f"{name} {' to '.join(ends)}")
        flags += [name] * any(name in link.flags for link in group.links)
    return f"{', '.join(shown)}; flagged by {', '.join(flags)}".replace("_", " ")


def _as_text(found: Comparison) -> str:
    return "".join(
        f"{pair.similarity:.3f}\t{label_text(pair.first.name)}\t{label_text(pair.second.name)}\n"
        for pair in found.pairs
    )


def _as_tsv(found: Comparison) -> str:
    writer = csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n")
    writer.writerows([f"{pair.similarity:.3f}", *_name_cells(pair)] for pair in found.pairs)
    return text.getvalue()


def _name_cells(pair: Pair) -> list[str]:
    return [no_formula(label_text(unit.name)) for unit in (pair.first, pair.second)]


def _as_csv(found: Comparison) -> str:
    # On Windows, standard output puts a CR before each LF itself.
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(
        ["similarity", "first", "second", "containment", "shared_part", "flags", "group"]
    )
    numbers = _group_numbers(found)
    for pair in found.pairs:
        others = f"{pair.containment:.6g}", f"{pair.shared_part:.1f}", " ".join(pair.flags)
        group = numbers[pair.first] if pair.flags else ""
        writer.writerow([f"{pair.similarity:.6g}", *_name_cells(pair), *others, group])
    return text.getvalue()


def _as_json(found: Comparison) -> str:
    numbers = _group_numbers(found)
    result = {
        "pairs": [
            _pair(pair)
            | {"group": numbers[pair.first] if pair.flags else None}
            | {"matches": _matches(found, pair)}
            for pair in found.pairs
        ],
        "groups": [
            {
                "members": [unit.name for unit in group.units],
                "saved_lines": group.saved_lines,
                "links": list(map(_pair, group.links)),
            }
            for group in found.groups
        ],
        "bars": {
            name: bar if isfinite(bar) else None for name, bar in found.bars._asdict().items()
        },
        "notes": found.notes,
        "layouts": found.tally.layouts,
        "read": sorted(found.tally.read),
        "skipped": [{"name": name, "reason": reason} for name, reason in found.tally.skipped],
    }
    return json.dumps(result, indent=1) + "\n"


def _group_numbers(found: Comparison) -> dict[SourceUnit, int]:
    return {unit: number for number, group in enumerate(found.groups, 1) for unit in group.units}


def _pair(pair: Pair) -> dict[str, object]:
    return pair._asdict() | {"first": pair.first.name, "second": pair.second.name}


def _matches(found: Comparison, pair: Pair) -> list[dict[str, object]]:
    """Lines are counted in their files, also for a submission."""
    sides = pair.first.listings(), pair.second.listings()

    def place(side: int, first: int, last: int) -> dict[str, object]:
        listing = [listing for listing in sides[side] if listing.shift < first][-1]
        return {"path": listing.path, "lines": [first - listing.shift, last - listing.shift]}

    return [
        {"first": place(0, *ours), "second": place(1, *theirs), "weight": weight}
        for ours, theirs, weight in found.matches(pair.first, pair.second)
    ]


WRITERS = {
    "text": _as_text,
    "groups": _groups,
    "csv": _as_csv,
    "tsv": _as_tsv,
    "json": _as_json,
    "html": report,
}
