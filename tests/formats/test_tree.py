import ast
import copy
import pickle

import nltk
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strategies import trees
from treekernels import Tree, from_ast

awkward_labels = st.text("()\\ \t\n\r\v\u00a0\"'#/aя猫", min_size=1) | st.text(min_size=1)


@given(trees(awkward_labels))
def test_printing_and_parsing_round_trip(tree):
    assert Tree.parse(str(tree)) == tree == eval(repr(tree))


@given(trees(st.text(max_size=2)))
def test_copies_are_equal(tree):
    for other in (pickle.loads(pickle.dumps(tree)), copy.deepcopy(tree)):
        assert other == tree == Tree(tree.label, tree.children)
        assert hash(other) == hash(tree)


@given(st.text("() \\a\né"))
def test_any_text_parses_or_is_located(text):
    try:
        printed = str(Tree.parse(text))
    except ValueError as error:
        printed = str(error)
    assert printed.startswith(("(", "line "))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(A(B(x)))", Tree("A", [Tree("B", ["x"])])),
        ("(S a\n\tb)", Tree("S", ["a", "b"])),
        ("(HYPH )", Tree("HYPH")),
        ("( (S x) )", Tree("S", ["x"])),
        ("((a)(b))", Tree("", ["a", "b"])),
        ("(N 10\u00a0km)", Tree("N", ["10\u00a0km"])),
        (r"(CD 1\/2 \( a\ b \\)", Tree("CD", [r"1\/2", "(", "a b", "\\"])),
        ('(LEX##"it\'s"::n)', Tree('LEX##"it\'s"::n')),
    ],
)
def test_notation(text, expected):
    assert Tree.parse(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n (é (b c)", "line 2, column 2: .* never closed"),
        ("(é b))", "line 1, column 6: .* closes nothing"),
        ("(a b) (c d)", "line 1, column 7: expected one tree"),
        ("(a ())", "line 1, column 4: empty brackets"),
        ("a cat", r"expected '\('"),
        ("", r"expected '\('"),
    ],
)
def test_faults_are_located(text, message):
    with pytest.raises(ValueError, match=message):
        Tree.parse(text)


def test_parts():
    tree = Tree.parse("(S (NP (D a) (N cat)) sleeps)")
    assert tree.label == "S"
    assert tree.children == (Tree.parse("(NP (D a) (N cat))"), Tree("sleeps"))
    assert tree.leaves() == ["a", "cat", "sleeps"]
    assert tree.to_nltk() == nltk.Tree.fromstring(str(tree))
    assert tree != str(tree)
    assert np.array([tree, tree]).shape == (2,)
    with pytest.raises(AttributeError):
        tree.label = "X"


@pytest.mark.parametrize("arguments", [(1,), ("A", "word"), ("A", [1]), ("A", Tree("b"))])
def test_wrong_types(arguments):
    with pytest.raises(TypeError):
        Tree(*arguments)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("f(x, 1)", "(Call (Name f) (args (Name x) (Constant 1)))"),
        ("a.b + None", "(BinOp (Attribute (Name a) b) Add (Constant None))"),
        ("{**a, '': 0}", "(Dict (keys None (Constant '')) (values (Name a) (Constant 0)))"),
    ],
)
def test_from_ast(source, expected):
    assert from_ast(ast.parse(source, mode="eval").body) == Tree.parse(expected)


def test_from_ast_does_not_recurse():
    node = ast.Name("x")
    for _ in range(5000):
        node = ast.UnaryOp(ast.Not(), node)
    assert from_ast(node).leaves() == ["Not"] * 5000 + ["x"]
