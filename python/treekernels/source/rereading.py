"""Kept units whose trees came from another grammar or normalisation, read again from their code."""

import warnings
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from treekernels.source.entries import suffix_of
from treekernels.source.grammars import syntax_of, version_of
from treekernels.source.languages import languages_by_suffix
from treekernels.source.lexers import PLAIN_TEXT
from treekernels.source.texts import Code
from treekernels.source.unit import SourceUnit, function_units, joined_unit, syntaxes_of

# What the lines of a function may need around them to be parsed. None adds a line before them.
_FRAMES = ("%s", "class _ { %s\n}", "_ = { %s\n}", "class _ { int _ { %s\n} }", "var %s")


def up_to_date(
    lists: list[list[SourceUnit]], unit: str, language: str | None
) -> list[list[SourceUnit]]:
    current, lines_only = [], 0
    for units in lists:
        current.append(found := list[SourceUnit]())
        for _, together in groupby(units, lambda old: old.whole_file or old):
            first, *_ = same_file = list(together)
            with suppress(ValueError):  # Today's rules may find no code in it.
                if not (files := _outdated_files(first, language)):
                    pass
                elif first.whole_file:
                    whole = files[0]._replace(text=first.whole_file.text())
                    same_file = _from_file(same_file, whole)
                elif unit == "function" and _after_path(first):
                    same_file, lines_only = [_from_lines(first, files[0])], lines_only + 1
                else:
                    new = joined_unit(
                        first.name, (first.origin, first.digest), files, syntaxes_of(files)
                    )
                    same_file = [replace(new, owner=first.owner)]
            found += same_file
    if lines_only:
        warnings.warn(
            f"the index holds only the lines of {lines_only:,} of its functions, and those were "
            "read again without the rest of their files; add their folders again for exact scores",
            stacklevel=2,
        )
    return current


def _outdated_files(unit: SourceUnit, language: str | None) -> list[Code]:
    """A unit whose grammar is not installed keeps its tree, since no new file can meet it."""
    kept = unit.versions.split(";") if unit.versions else []
    languages = [version.partition(" ")[0] for version in kept]
    if kept and kept == list(map(version_of, languages)):
        return []
    listings = unit.listings()
    if not kept:
        by_suffix = languages_by_suffix(language)
        languages = [language or by_suffix.get(suffix_of(x.path), PLAIN_TEXT) for x in listings]
    files = [Code(x.path, y, x.text) for x, y in zip(listings, languages, strict=True)]
    return files if all(map(version_of, languages)) else []


def _after_path(function: SourceUnit) -> str:
    """The ":line:name" that its name ends in. Starter code is also kept as files, without one."""
    listing = function.listings()[0]
    _, line, name = function.name.rpartition(f":{listing.first_line}:")
    return line + name if line and function.name != listing.path else ""


def _from_file(functions: list[SourceUnit], file: Code) -> list[SourceUnit]:
    """Also finds those that were overlooked, unless some were removed."""
    old, lines = functions[0], {function.listings()[0].first_line for function in functions}
    path = old.name.removesuffix(_after_path(old))
    syntax = syntax_of(file.text, file.language)
    return [
        replace(new, is_whole=old.is_whole, owner=old.owner)
        for new in function_units(path, (old.origin, old.digest), file, syntax)
        if old.is_whole or new.listings()[0].first_line in lines
    ]


def _from_lines(old: SourceUnit, lines: Code) -> SourceUnit:
    """What its file defined stays hidden. It is no longer whole, so `add` replaces it."""
    before, readings = "\n" * (old.listings()[0].first_line - 1), []
    name = _after_path(old).split(":", 2)[2]
    for frame in _FRAMES:
        syntax = syntax_of(before + frame % lines.text, lines.language)
        for found, hidden, nodes in syntax.functions():
            # Its lines may hold other functions too.
            is_other = found not in (name, name.rpartition("#")[0])
            misfit = is_other, syntax.has_errors(), nodes.tree().label != old.nodes().tree().label
            readings.append((misfit, abs(len(nodes) - len(old.nodes())), hidden, nodes))
        if any(not any(misfit) for misfit, *_ in readings):
            break
    if not readings:
        raise ValueError("it holds no functions")
    *_, hidden, nodes = min(readings, key=lambda reading: reading[:2])
    names = frozenset(f"{old.own_names} {hidden}".split())
    parts = " ".join(sorted(names)), nodes.hiding(names), old.listings()
    new = SourceUnit.of(old.name, (old.origin, old.digest), *parts, [lines])
    return replace(new, is_whole=False, owner=old.owner)
