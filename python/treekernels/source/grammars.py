"""A language's tree-sitter grammar, with the role that each kind of node plays for us."""

import importlib
from dataclasses import dataclass
from functools import cache
from typing import Any

from treekernels.source.languages import LANGUAGES, Language

# The roles. Plain integers, since the walk over a syntax tree compares them at every node.
IGNORED, PUNCTUATION, TOKEN, INNER, STATEMENT, CALL, FUNCTION, DEFINITION = range(8)
NAME, TYPE_NAME, LITERAL, MACRO_BODY = range(8, 12)

_PUNCTUATION = {*"(){}],;:.\"'`\n\0", "", '"""', "#endif"}
# These have children, such as escapes, but part of their text is in none of them.
_WHOLE_LITERALS = {"string_content", "char_literal", "format_specifier"}
_ERROR_KIND = 65_535


@dataclass(frozen=True)
class Grammar:
    language: Any
    # Both go by a node's `kind_id`.
    kinds: dict[int, str]
    roles: dict[int, int]
    constants: frozenset[bytes]

    def parse(self, code: bytes) -> Any:
        from tree_sitter import Parser

        return Parser(self.language).parse(code).root_node


@cache
def grammar_of(name: str) -> Grammar:
    table = LANGUAGES[name]
    module, _, function = table.grammar.partition(".")
    try:
        import tree_sitter

        language = tree_sitter.Language(getattr(importlib.import_module(module), function)())
    except ImportError as error:
        raise ImportError(
            f"reading {name} needs {error.name}: pip install 'treekernels[code]'"
        ) from None
    kinds = {own: language.node_kind_for_id(own) or "" for own in range(language.node_kind_count)}
    roles = {own: _role(kinds[own], language.node_kind_is_named(own), table) for own in kinds}
    constants = frozenset(table.constants.encode().split())
    return Grammar(
        language, kinds | {_ERROR_KIND: "ERROR"}, roles | {_ERROR_KIND: INNER}, constants
    )


def _role(kind: str, is_named: bool, table: Language) -> int:
    if not is_named:
        return PUNCTUATION if kind in _PUNCTUATION else TOKEN
    if "comment" in kind or kind in table.ignored.split():
        return IGNORED
    if "identifier" in kind and not kind.startswith(("scoped", "qualified", "nested")):
        return TYPE_NAME if kind == "type_identifier" else NAME
    listed = {CALL: table.calls, FUNCTION: table.functions, DEFINITION: table.definitions}
    listed |= {STATEMENT: "expression_statement", MACRO_BODY: "preproc_arg"}
    fallback = LITERAL if kind in _WHOLE_LITERALS else INNER
    return next((role for role, kinds in listed.items() if kind in kinds.split()), fallback)
