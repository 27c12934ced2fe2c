"""One file's syntax, without what a copier changes first: comments, layout and names."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from treekernels.source.grammars import (
    CALL,
    DEFINITION,
    FUNCTION,
    INNER,
    MACRO_BODY,
    NAME,
    SLICE,
    STATEMENT,
    STRING,
    TOKEN,
    TYPE_NAME,
    Grammar,
)
from treekernels.source.names import callee_of, names_defined_by

# The labels in place of a variable or a field, and of a function or type that the author named.
VARIABLE, OWN_NAME = "VAR", "OWN"

_MAX_LITERAL_BYTES = 80
_OWN_OBJECT = (b"self.", b"this.")
# The grammars leave a macro's body as text. Strings stay; comments, names and spaces go.
_IN_MACRO = re.compile(rb"""("(?:\\.|[^"\\])*"|'.')|//.*|/\*.*?\*/|\b[^\W\d]\w*|[\s\\]+""")
_FORMATTED_NAME = re.compile(rb"(?<=\{)[^\W\d]\w*(?=[:}])")


@dataclass
class Syntax:
    """The kept nodes in preorder."""

    labels: list[str] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    # Each node's first byte, and the one after its last.
    starts: list[int] = field(default_factory=list)
    stops: list[int] = field(default_factory=list)
    # These go by node. Variables, named functions, and the names that are called or are types.
    variables: dict[int, bytes] = field(default_factory=dict)
    functions: dict[int, bytes] = field(default_factory=dict)
    references: dict[int, bytes] = field(default_factory=dict)
    # The names of the functions and types that it defines.
    defined: set[bytes] = field(default_factory=set)
    # The references that have turned out to be the author's own.
    hidden: set[int] = field(default_factory=set)

    def hide(self, own_names: set[bytes]) -> None:
        """Only the names from libraries stay, since a copier cannot change those."""
        self.hidden.update(node for node, name in self.references.items() if name in own_names)
        for node in self.hidden:
            self.labels[node] = OWN_NAME

    @cached_property
    def scopes(self) -> list[int]:
        """By node, the outermost named function that it is in, or −1."""
        scopes = [-1] * len(self.parents)
        for node, parent in enumerate(self.parents):
            outer = scopes[parent] if node else -1
            scopes[node] = node if outer < 0 and node in self.functions else outer
        return scopes


def syntax_of(code: bytes, grammar: Grammar) -> Syntax:
    """Tokens such as operators join their parent's label. A node that only wraps another goes."""
    syntax, kinds, roles = Syntax(), grammar.kinds, grammar.roles
    labels, parents, starts, stops = syntax.labels, syntax.parents, syntax.starts, syntax.stops
    # By a called name's first byte, whether it stands alone, as a variable could.
    called: dict[int, bool] = {}
    # The references that may be variables after all.
    doubtful, fields = [], set()
    pending = [(grammar.parse(code), -1)]
    while pending:
        node, parent = pending.pop()
        kind, start, stop, number = node.kind_id, node.start_byte, node.end_byte, len(labels)
        role = roles[kind]
        if role == NAME and start not in called:
            if (name := code[start:stop]) in grammar.constants:
                label = name.decode()
            else:
                label, syntax.variables[number] = VARIABLE, name
                if code.endswith(_OWN_OBJECT, 0, start):
                    fields.add(name)
        elif role in (NAME, TYPE_NAME):
            syntax.references[number] = name = code[start:stop]
            label = name.decode()
            if called.get(start, grammar.table.confuses_types) or code.endswith(
                _OWN_OBJECT, 0, start
            ):
                doubtful.append(number)
        elif role == MACRO_BODY:
            label = _IN_MACRO.sub(rb"\1", code[start:stop]).decode() or VARIABLE
        elif role == STRING:
            text = code[start:stop]
            text = _FORMATTED_NAME.sub(b"", text) if grammar.table.formats_strings else text
            label = f'"{_literal(text)}"'
        elif parent >= 0 and not node.child_count:
            label = _literal(code[start:stop]) or kinds[kind]
        else:
            label, children, has_tokens = kinds[kind], [], False
            for child in node.children:
                child_role = roles[child_kind := child.kind_id]
                if child_role == TOKEN:
                    has_tokens = True
                    # The "if" of an "if_statement" adds nothing.
                    if not (token := kinds[child_kind]).isalpha() or token not in kinds[kind]:
                        label = f"{label}:{token}"
                elif child_role >= INNER and not (child_role == STATEMENT and _is_idle(child)):
                    children.append((child, number))
            if role == CALL:
                callee, is_alone = callee_of(node)
                called[callee.start_byte if callee else -1] = is_alone
            elif role == SLICE:
                label = kinds[kind] + ":" + _shape(node, code)
            elif role in (FUNCTION, DEFINITION):
                _note_definition(node, role, code, syntax)
            elif len(children) == 1 and not has_tokens and parent >= 0:
                pending.append((children[0][0], parent))
                continue
            pending += reversed(children)
        labels.append(label)
        parents.append(parent)
        starts.append(start)
        stops.append(stop)
    scopes = syntax.scopes
    in_reach = {(scopes[node], name) for node, name in syntax.variables.items()}
    for number in doubtful:
        name = syntax.references[number]
        is_field = name in fields and code.endswith(_OWN_OBJECT, 0, starts[number])
        if is_field or (-1, name) in in_reach or (scopes[number], name) in in_reach:
            syntax.hidden.add(number)
    return syntax


def _literal(text: bytes) -> str:
    return b" ".join(text.split())[:_MAX_LITERAL_BYTES].decode(errors="ignore")


def _shape(node: Any, code: bytes) -> str:
    """Its own text, with "_" for each part. That tells `a[1:]` from `a[:1]`."""
    parts, at = [], node.start_byte
    for child in node.named_children:
        parts += [code[at : child.start_byte], b"" if child.is_extra else b"_"]
        at = child.end_byte
    return _literal(b"".join(b"".join([*parts, code[at : node.end_byte]]).split()))


def _is_idle(statement: Any) -> bool:
    """A lone semicolon, or a docstring."""
    count = statement.named_child_count
    return not count or (count == 1 and statement.named_child(0).type == "string")


def _note_definition(node: Any, role: int, code: bytes, syntax: Syntax) -> None:
    names = [code[own.start_byte : own.end_byte] for own in names_defined_by(node)]
    syntax.defined.update(names)
    if role == FUNCTION and names and node.child_by_field_name("body") is not None:
        syntax.functions[len(syntax.labels)] = names[0]
