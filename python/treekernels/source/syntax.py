"""One file's syntax, without what a copier changes first: comments, layout and names."""

import re
from dataclasses import dataclass, field
from typing import Any

from treekernels.source.grammars import (
    CALL,
    DEFINITION,
    FUNCTION,
    INNER,
    LITERAL,
    MACRO_BODY,
    NAME,
    STATEMENT,
    TOKEN,
    TYPE_NAME,
    Grammar,
)

# The labels in place of a variable or a field, and of a function or type that the author named.
VARIABLE, OWN_NAME = "VAR", "OWN"

_MAX_LITERAL_BYTES = 80
# The grammars leave a macro's body as text.
_COMMENT_NAME_OR_SPACE = re.compile(rb"//.*|\b[^\W\d]\w*|[\s\\]+")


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

    def hide(self, own_names: set[bytes]) -> None:
        """Only the names from libraries stay, since a copier cannot change those."""
        for node, name in self.references.items():
            if name in own_names:
                self.labels[node] = OWN_NAME


def syntax_of(code: bytes, grammar: Grammar) -> Syntax:
    """Tokens such as operators join their parent's label. A node that only wraps another goes."""
    syntax, kinds, roles = Syntax(), grammar.kinds, grammar.roles
    labels, parents, starts, stops = syntax.labels, syntax.parents, syntax.starts, syntax.stops
    # By a called name's first byte, whether it stands alone, as a variable could.
    called: dict[int, bool] = {}
    called_alone = []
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
        elif role in (NAME, TYPE_NAME):
            syntax.references[number] = name = code[start:stop]
            label = name.decode()
            if called.get(start):
                called_alone.append(number)
        elif role == MACRO_BODY:
            label = _COMMENT_NAME_OR_SPACE.sub(b"", code[start:stop]).decode() or VARIABLE
        elif parent >= 0 and (role == LITERAL or not node.child_count):
            text = b" ".join(code[start:stop].split())[:_MAX_LITERAL_BYTES]
            label = text.decode(errors="ignore") or kinds[kind]
        else:
            label, children, has_tokens = kinds[kind], [], False
            for child in node.children:
                child_role = roles[child_kind := child.kind_id]
                if child_role == TOKEN:
                    has_tokens = True
                    # The "if" of an "if_statement" adds nothing.
                    if (token := kinds[child_kind]) not in label:
                        label = f"{label}:{token}"
                elif child_role >= INNER and not (child_role == STATEMENT and _is_idle(child)):
                    children.append((child, number))
            if role == CALL:
                _note_callee(node, called)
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
    variables = set(syntax.variables.values())
    for number in called_alone:
        if syntax.references[number] in variables:
            labels[number] = OWN_NAME
    return syntax


def _is_idle(statement: Any) -> bool:
    """A lone semicolon, or a docstring."""
    count = statement.named_child_count
    return not count or (count == 1 and statement.named_child(0).type == "string")


def _note_callee(call: Any, called: dict[int, bool]) -> None:
    """In `f(x)` that is `f`, and in `a.b.f(x)` too."""
    if (callee := call.child_by_field_name("name")) is not None:
        called[callee.start_byte] = False
        return
    callee = first = call.named_child(0)
    while callee is not None and callee.named_child_count:
        if callee.child(callee.child_count - 1).type in ("]", ")"):
            return
        callee = callee.named_child(callee.named_child_count - 1)
    if callee is not None:
        called[callee.start_byte] = callee == first


def _note_definition(node: Any, role: int, code: bytes, syntax: Syntax) -> None:
    named = node
    # `const f = () => ...` names a function too.
    if role == FUNCTION and node.type in ("arrow_function", "function_expression"):
        named = node.parent if node.parent.type == "variable_declarator" else node
    # In C, `int *f(x)` nests its name in declarators.
    while inner := named.child_by_field_name("name") or named.child_by_field_name("declarator"):
        named = inner
    if not named.child_count:
        syntax.defined.add(name := code[named.start_byte : named.end_byte])
        if role == FUNCTION:
            syntax.functions[len(syntax.labels)] = name
