"""The core's syntax trees, contexts and matches against plain definitions."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from tree_sitter import Parser

import treekernels as tk
from programs import LANGUAGES, program, rules_of
from strategies import trees
from treekernels import _core
from treekernels.source.grammars import syntax_of
from treekernels.source.languages import LANGUAGES as TABLES

PUNCTUATION = {*"(){}],;:.\"'`\n\0", "", '"""', "#endif"}
SLICES = ("slice", "slice_expression", "range_expression", "format_specifier")
STRING = "string_(literal_)?content|string_fragment|char_literal|interpreted_string_literal_content"
NAME = "label_name|metavariable|implicit_parameter|(?!scoped|qualified|nested).*identifier.*"
ANONYMOUS = ("arrow_function", "function_expression", "generator_function", "func_literal")
BINDING = "variable_declarator|assignment_expression|pair|(public_)?field_definition|var_spec"
IN_MACRO = r"""("(?:\\.?|[^"\\\n])*"?|'(?:\\.?|[^'\\\n])*'?)|\b[^\W\d]\w*|\s"""
LOOP = "(for|foreach|enhanced_for|while|do|loop)_(statement|expression|in_st|range)"


def literal(text):
    return b" ".join(text.split())[:80].decode(errors="ignore")


def last_name(node):
    if not node.named_children:
        return node
    parts = [part for part in node.named_children if not re.match("(type|template)_arg", part.type)]
    return last_name(parts[-1]) if parts and node.children[-1].type not in ("]", ")") else None


def declared(node):
    inner = node.child_by_field_name("name") or node.child_by_field_name("declarator")
    if inner is None and node.type.endswith("declarator") and node.named_children:
        inner = node.named_children[-1]
    return declared(inner) if inner else node


def defined_by(node):
    if node.type in ANONYMOUS and not node.child_by_field_name("name"):
        holder = node.parent.parent if node.parent.type == "expression_list" else node.parent
        name = re.fullmatch(BINDING, holder.type) and last_name(holder.named_children[0])
        return [name] if name else []
    if node.type == "operator_declaration":
        return node.children_by_field_name("operator")
    named = node.children_by_field_name("name") or node.children_by_field_name("declarator")
    types = [child for child in node.named_children if child.type == "type_identifier"]
    return list(map(declared, named or types[:1]))


def naive_syntax(text, language):
    """The kept nodes in preorder, and the names that are hidden."""
    table, code = TABLES[language], text.encode()
    synonyms = dict(pair.split("=") for pair in table.synonyms.split())
    ignored, unsaid = f"{table.ignored} {table.imports}".split(), {*table.modifiers.split()}
    nodes, called, defined = [], {}, set()

    def is_kept(node):
        kinds = [child.type for child in node.named_children]
        is_idle = node.type == "expression_statement" and kinds in ([], ["string"])
        is_ignored = "comment" in node.type or node.type in ignored
        return node.is_named and not is_ignored and not is_idle

    def visit(node, scope):
        kind, text, number = node.type, code[node.start_byte : node.end_byte], len(nodes)
        label, children, role = synonyms.get(kind, kind), [], None
        is_member = bool(re.search(rb"(self|this)\s*(\.|->)\s*\Z", code[: node.start_byte]))
        if re.fullmatch(NAME, kind) and (kind == "type_identifier" or node.start_byte in called):
            is_doubtful = is_member or called.get(node.start_byte, table.confuses_types)
            label, role = text.decode(), "doubtful" if is_doubtful else "reference"
        elif re.fullmatch(NAME, kind):
            is_constant = text.decode() in table.constants.split()
            label, role = (text.decode(), None) if is_constant else ("VAR", "variable")
        elif kind == "preproc_arg":
            label = re.sub(IN_MACRO, r"\1", text.decode()) or "VAR"
        elif re.fullmatch(STRING, kind):
            plain = re.sub(r"(?<=\{)[^\W\d]\w*(?=[:}])", "", text.decode()).encode()
            label = f'"{literal(plain if table.formats_strings else text)}"'
        elif nodes and not node.children:
            label = literal(text) or label
        else:
            children = list(filter(is_kept, node.children))
            tokens = [x.type for x in node.children if not x.is_named and x.type not in PUNCTUATION]
            kind_label, tokens = label, [token for token in tokens if token not in unsaid]
            label += "".join(f":{x}" for x in tokens if not x.isalpha() or x not in kind_label)
            if kind in table.calls.split():
                name, first = node.child_by_field_name("name"), node.named_children[:1]
                if callee := name or (first and last_name(first[0])):
                    called[callee.start_byte] = not name and callee == first[0]
            elif kind in SLICES:
                for part in reversed(node.named_children):
                    start, stop = (at - node.start_byte for at in part.byte_range)
                    text = text[:start] + b"_" * (not part.is_extra) + text[stop:]
                label = f"{kind_label}:{literal(b''.join(text.split()))}"
            elif kind in f"{table.functions} {table.definitions}".split():
                defined.update(names := [code[slice(*x.byte_range)] for x in defined_by(node)])
                is_function = kind in table.functions.split() and node.child_by_field_name("body")
                scope = number if scope is None and names and is_function else scope
            elif len(children) == 1 and not tokens and nodes:
                return visit(children[0], scope)
        kept = SimpleNamespace(label=label, role=role, scope=scope, text=text, is_member=is_member)
        kept.first = 1 + code[: node.start_byte].count(b"\n")
        kept.last = max(kept.first, 1 + code[: max(0, node.end_byte - 1)].count(b"\n"))
        nodes.append(kept)
        for child in children:
            visit(child, scope)
        kept.size = len(nodes) - number

    visit(Parser(rules_of(language)).parse(code).root_node, None)
    variables, first_uses, hidden = [x for x in nodes if x.role == "variable"], {}, set()
    for number, node in enumerate(nodes):
        is_variable = node.role == "variable"
        node.variable = first_uses.setdefault((node.scope, node.text), number) if is_variable else 0
        is_in_reach = node.role == "doubtful" and any(
            other.scope in (None, node.scope) or (other.is_member and node.is_member)
            for other in variables
            if other.text == node.text
        )
        if is_in_reach or (node.role in ("doubtful", "reference") and node.text in defined):
            hidden.add(node.label)
            node.label = "OWN"
    return nodes, hidden


def rows_of(nodes):
    labels, table = nodes.packed()
    rows = np.frombuffer(table, "<i4").reshape(5, -1).T.tolist()
    return [(labels.decode().split("\0")[label], *rest) for label, *rest in rows]


def assert_equals_its_definition(text, language):
    """Of the code that the parser gets. test_disguises.py checks how that is rewritten."""
    text = syntax_of(text, language).parsed_code().decode()
    assume(syntax_of(text, language).parsed_code().decode() == text)
    expected, hidden = naive_syntax(text, language)
    own_names, nodes = _core.join_files([(syntax := syntax_of(text, language), 0)])
    rows = [(x.label, x.size, x.first, x.last, x.variable) for x in expected]
    assert (rows_of(nodes), own_names) == (rows, " ".join(sorted(hidden)))
    roots = [number for number, node in enumerate(expected) if node.scope == number]
    functions = [rows_of(function) for _, _, function in syntax.functions()]
    assert functions == [rows[root : root + expected[root].size] for root in roots]


@given(st.sampled_from(list(LANGUAGES)), st.data())
def test_syntax_equals_its_definition(language, data):
    text = program(language)
    start = data.draw(st.integers(0, len(text)))
    pieces = ["self.", "this.", "f", "(", ")", "[1:]", "a", ".", " ", "\n", "=>", "=", ";", "é"]
    stray = "".join(data.draw(st.lists(st.sampled_from(pieces), max_size=6)))
    rest = text[start + data.draw(st.integers(0, 40)) :]
    assert_equals_its_definition(text[:start] + stray + rest, language)


@given(st.lists(st.sampled_from([*"\"'\\/*{}:a1_ é\n", "/*", "*/", "{a}", "é" * 39]), max_size=12))
def test_macros_and_format_strings_equal_their_definition(pieces):
    assert_equals_its_definition(f"#define A(x) x{''.join(pieces)}\n", "c")
    assert_equals_its_definition(f'fn f() {{ g("{"".join(pieces)}"); }}', "rust")


def nodes_of(tree, variables):
    """Node n is on line n + 1, and ends where its last descendant does."""
    sizes = _core.pack_trees([tree])[0].tolist()
    labels, numbers = [node.label for node, _, _ in tree.spans()], np.arange(len(sizes))
    table = np.array([numbers, sizes, numbers + 1, numbers + sizes, variables[: len(sizes)]], "<i4")
    return _core.Nodes("\0".join(labels).encode(), table.tobytes())


KINDS = st.sampled_from(["for_statement", "do_range:x", "if_statement", "a:statement", "é", "VAR"])


@given(trees(KINDS, 20), st.lists(st.integers(0, 2), min_size=20, max_size=20))
def test_contexts_equal_their_definition(tree, variables):
    """Each is compared by the nodes at which it occurs."""
    expected, uses, in_order, numbers = {}, {}, [], iter(range(20))

    def visit(node, above, position, loops):
        number, found = next(numbers), [(5, node.label)]
        if node.children and not re.match(r"\w*statement", node.label):
            found.append((1, node.label, *(child.label for child in node.children), min(loops, 4)))
        if variables[number]:
            earlier, place = uses.setdefault(variables[number], []), (*above[-2:], min(position, 3))
            found += [(2 + n, *earlier[-1 - n :], place) for n in (0, 1) if len(earlier) > n]
            if in_order and number - in_order[-1][0] <= 3:
                found.append((4, in_order[-1][1], tuple(earlier[-1:]), place))
            in_order.append((number, tuple(earlier[-1:])))
            earlier.append(place)
        for feature in found:
            expected.setdefault(feature, []).append(number)
        for at, child in enumerate(node.children):
            visit(child, [*above, node.label], at, loops + bool(re.match(LOOP, node.label)))

    visit(tree, [tree.label] * 2, 0, 0)
    table, *_ = _core.FeatureTable.of([nodes := nodes_of(tree, variables)], _core.Run(1))
    columns, places = table.occurrences(nodes)
    found = [(kind, sorted(places[columns == at])) for at, kind in enumerate(table.kinds()) if kind]
    assert sorted(found) == sorted((feature[0], where) for feature, where in expected.items())


def naive_tiles(a, b):
    """Again and again, the longest run of equal labels that are all still free."""
    a, b, pairs, shortest = list(a), list(b), [], min(6, len(a), len(b))

    def length(i, j):
        return 1 + length(i + 1, j + 1) if a[i : i + 1] == b[j : j + 1] != [] else 0

    while True:
        runs = [(-length(i, j), i, j) for i in range(len(a)) for j in range(len(b))]
        minus_length, i, j = min(runs)
        if -minus_length < shortest:
            return sorted(pairs)
        for step in range(-minus_length):
            a[i + step], b[j + step] = 0, 1
            pairs.append((i + step, j + step))


@given(st.data())
def test_matches_equal_greedy_tiling(data):
    # No run of six comes over eight times, so none is left untried.
    blocks = st.lists(st.sampled_from(["abcdef", "abc", "def", "ghijklmnopq", "x"]), max_size=6)
    a, b = (root + "".join(data.draw(blocks)) for root in "RS")
    shares = np.random.default_rng(data.draw(st.integers(0, 99))).choice(9, (2, 70)) / 8
    stretches = []
    for i, j in naive_tiles(a, b):
        if shares[0, i] and shares[1, j]:
            last = stretches[-1][-1] if stretches else (i, j)
            if not (0 < i - last[0] <= 10 and 0 < j - last[1] <= 10):
                stretches.append([])
            stretches[-1].append((i, j))
    expected = [
        ((i[0] + 1, i[-1] + 1), (j[0] + 1, j[-1] + 1), (shares[0, i] + shares[1, j]).sum() / 2)
        for i, j in map(np.transpose, stretches)
    ]
    first, second = (nodes_of(tk.Tree(text[0], list(text[1:])), [0] * 70) for text in (a, b))
    found = first.matches(second, shares[0, : len(a)], shares[1, : len(b)])
    assert found == sorted(expected, key=lambda match: -match[2])


@given(st.lists(st.integers(-1, 3), max_size=20), st.sampled_from([b"a", b"a\0b", b"\xff"]))
def test_stored_nodes_are_a_tree_or_refused(numbers, labels):
    table = np.array(numbers, "<i4").tobytes()
    try:
        nodes = _core.Nodes(labels, table)
    except ValueError as error:
        assert str(error) == "its code is malformed"  # noqa: PT017
    else:
        assert nodes.packed() == (labels, table)
        assert len(nodes.tree().spans()) == len(numbers) / 5


@pytest.mark.parametrize("sizes", [[2, 1, 1], [3, 0, 1], [3, 1, 2], [4, 1, 1]])
def test_sizes_that_do_not_nest_are_refused(sizes):
    table = np.array([[0] * 3, sizes, [1] * 3, [1] * 3, [0] * 3], "<i4")
    with pytest.raises(ValueError, match="malformed"):
        _core.Nodes(b"a", table.tobytes())
