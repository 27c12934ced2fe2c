"""Telling which name a call or a definition is about, in any of the grammars."""

from typing import Any

_TYPE_ARGUMENTS = ("type_arguments", "type_argument_list", "template_argument_list")
_ANONYMOUS = ("arrow_function", "function_expression", "generator_function", "func_literal")
# The kinds of node that name the function which they hold, as `const f = () => 1` does.
_BINDINGS = (
    "variable_declarator",
    "assignment_expression",
    "pair",
    "field_definition",
    "public_field_definition",
    "var_spec",
)


def callee_of(call: Any) -> tuple[Any, bool]:
    """In `f(x)` that is `f`, and in `a.b.f<T>(x)` too; or None. Also whether it stands alone."""
    if (callee := call.child_by_field_name("name")) is not None:
        return callee, False
    callee = _last_name(first := call.named_child(0) if call.named_child_count else None)
    return callee, callee is not None and callee == first


def names_defined_by(node: Any) -> list[Any]:
    """`typedef struct {} A, *B` has two. A function that is given no name has none."""
    if node.type in _ANONYMOUS and node.child_by_field_name("name") is None:
        holder = node.parent.parent if node.parent.type == "expression_list" else node.parent
        if holder.type not in _BINDINGS:
            return []
        return list(filter(None, [_last_name(holder.named_child(0))]))
    if node.type == "operator_declaration":
        return list(node.children_by_field_name("operator"))
    named = node.children_by_field_name("name") or node.children_by_field_name("declarator")
    named = named or [own for own in node.named_children if own.type == "type_identifier"][:1]
    return list(map(_declared, named))


def _declared(node: Any) -> Any:
    """In C, `int *f(x)` nests its name in declarators."""
    while True:
        inner = node.child_by_field_name("name") or node.child_by_field_name("declarator")
        if inner is None and node.type.endswith("declarator") and node.named_child_count:
            inner = node.named_children[-1]
        if inner is None:
            return node
        node = inner


def _last_name(node: Any) -> Any:
    while node is not None and node.named_child_count:
        if node.child(node.child_count - 1).type in ("]", ")"):
            return None
        parts = [own for own in node.named_children if own.type not in _TYPE_ARGUMENTS]
        node = parts[-1] if parts else None
    return node
