"""A program's syntax, through its language's tree-sitter grammar."""

import importlib
from functools import cache
from typing import TYPE_CHECKING

from treekernels._core import Grammar, Syntax
from treekernels.source.languages import LANGUAGES

if TYPE_CHECKING:
    from tree_sitter import Language


def syntax_of(text: str, language: str) -> Syntax:
    """Without what a copier changes first: comments, layout and names."""
    rules, grammar = grammar_of(language)  # It names the extra, if that is missing.
    from tree_sitter import Parser

    code = text.replace("\0", "").encode(errors="replace")
    return Syntax(Parser(rules).parse(code), code, grammar)


@cache
def grammar_of(language: str) -> tuple["Language", Grammar]:
    """The parser's rules, and the role that each kind of node plays for us."""
    module, _, function = LANGUAGES[language].grammar.partition(".")
    try:
        import tree_sitter

        rules = tree_sitter.Language(getattr(importlib.import_module(module), function)())
    except ImportError as error:
        raise ImportError(
            f"reading {language} needs {error.name}: pip install 'treekernels[code]'"
        ) from None
    ids = range(rules.node_kind_count)
    kinds = [(rules.node_kind_for_id(kind) or "", rules.node_kind_is_named(kind)) for kind in ids]
    return rules, Grammar(LANGUAGES[language], kinds)
