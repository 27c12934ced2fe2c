"""CoNLL-U files."""

import re
from collections.abc import Iterator

from treekernels import checks
from treekernels._core import Tree
from treekernels.formats.dependencies import STYLES, CycleError, Token, dependency_tree
from treekernels.formats.text import FilePath, Lines, TextFile


def read_conllu(path: FilePath, style: str = "grct", *, encoding: str = "utf-8") -> list[Tree]:
    """A dependency tree for each sentence of a CoNLL-U file.

    Parameters
    ----------
    path : path
    style : "grct", "lct" or "loct"
        Inner nodes are grammatical relations; or words, with their tags and relations as leaves;
        or there are only words.
    encoding : str
    """
    file = TextFile(path, encoding)
    trees = [tree for block in conllu_blocks(file, style) for tree in block]
    if not trees:
        raise ValueError(f"{file.name} holds no sentences: it is empty")
    return trees


def conllu_blocks(file: TextFile, style: str) -> Iterator[list[Tree]]:
    checks.choice("style", style, STYLES)
    for sentences in file.paragraphs():
        words = (_words(file, lines) for lines in sentences)
        yield [_tree(file, rows, style) for rows in words if rows]


def _words(file: TextFile, lines: Lines) -> list[tuple[int, list[str]]]:
    """The lines that are nodes: no comments, multiword ranges or empty nodes."""
    rows: list[tuple[int, list[str]]] = []
    for number, line in lines:
        if line.startswith("#"):
            continue
        cells = line.rstrip("\t ").split("\t")
        if len(cells) != 10:
            raise file.error(number, f"expected 10 columns separated by tabs, not {len(cells)}")
        if cells[0] == str(len(rows) + 1):
            rows.append((number, cells))
        elif not re.fullmatch(r"\d+[-.]\d+", cells[0]):
            message = f"expected word {len(rows) + 1}, not {cells[0]!r}; is a blank line missing?"
            raise file.error(number, message)
    return rows


def _tree(file: TextFile, rows: list[tuple[int, list[str]]], style: str) -> Tree:
    tokens = []
    for number, (_, form, lemma, upos, xpos, _, head, relation, _, _) in rows:
        if not head.isdecimal() or int(head) > len(rows):
            raise file.error(number, f"the head must be from 0 to {len(rows)}, not {head!r}")
        lemma, tag = form if lemma == "_" else lemma, upos if xpos == "_" else xpos
        tokens.append(Token(lemma, tag, relation, int(head) - 1 if int(head) else None))
    try:
        return dependency_tree(tokens, style)
    except ValueError as error:
        raise file.error(
            rows[error.position if isinstance(error, CycleError) else 0][0], error
        ) from None
