"""A language's tree-sitter grammar, with the role that each kind of node plays for us."""

import importlib
from dataclasses import dataclass
from functools import cache
from typing import Any

from treekernels.source.languages import LANGUAGES, Language

# The roles. Plain integers, since the walk over a syntax tree compares them at every node.
IGNORED, PUNCTUATION, TOKEN, INNER, STATEMENT, CALL, FUNCTION, DEFINITION = range(8)
SLICE, NAME, TYPE_NAME, STRING, MACRO_BODY = range(8, 13)

_PUNCTUATION = {*"(){}],;:.\"'`\n\0", "", '"""', "#endif"}
_ROLES_IN_ALL = {
    STATEMENT: "expression_statement",
    SLICE: "slice slice_expression range_expression format_specifier",
    NAME: "label_name metavariable",
    STRING: "string_content string_fragment string_literal_content char_literal "
    "interpreted_string_literal_content",
    MACRO_BODY: "preproc_arg",
}
_ERROR_KIND = 65_535


@dataclass(frozen=True)
class Grammar:
    table: Language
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
    synonyms = dict(own.split("=") for own in table.synonyms.split())
    kinds = {own: synonyms.get(kind, kind) for own, kind in kinds.items()}
    constants = frozenset(table.constants.encode().split())
    return Grammar(
        table, language, kinds | {_ERROR_KIND: "ERROR"}, roles | {_ERROR_KIND: INNER}, constants
    )


def _role(kind: str, is_named: bool, table: Language) -> int:
    if not is_named:
        return PUNCTUATION if kind in _PUNCTUATION else TOKEN
    if "comment" in kind or kind in table.ignored.split():
        return IGNORED
    if "identifier" in kind and not kind.startswith(("scoped", "qualified", "nested")):
        return TYPE_NAME if kind == "type_identifier" else NAME
    listed = {CALL: table.calls, FUNCTION: table.functions, DEFINITION: table.definitions}
    each = (listed | _ROLES_IN_ALL).items()
    return next((role for role, kinds in each if kind in kinds.split()), INNER)
