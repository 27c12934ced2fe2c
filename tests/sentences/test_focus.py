import pytest
from hypothesis import given
from hypothesis import strategies as st

import treekernels as tk
from samples import chain
from strategies import trees


def naive(node, start, marks, kept, begun=()):
    span = set(range(start, start + len(node.leaves())))
    if not span & kept:
        return None
    names = [name for name in sorted(marks) if span <= set(range(*marks[name]))]
    prefix, children = [name for name in names if name not in begun], []
    for child in node.children:
        children.append(naive(child, start, marks, kept, names))
        start += len(child.leaves())
    if prefix and not children:
        return tk.Tree("-".join(prefix), [node])
    return tk.Tree("-".join([*prefix, node.label]), filter(None, children))


@given(trees(max_nodes=12), st.sampled_from(["all", "enclosed", "minimal"]), st.data())
def test_cuts_equal_their_definition(tree, keep, data):
    count = len(tree.leaves())
    spans = st.lists(st.integers(0, count), min_size=2, max_size=2, unique=True).map(sorted)
    marks = data.draw(st.dictionaries(st.sampled_from("XYZ"), spans, min_size=1))
    marked = {word for span in marks.values() for word in range(*span)}
    kept = {"all": range(count), "enclosed": range(min(marked), max(marked) + 1)}.get(keep, marked)
    expected = naive(tree, 0, marks, set(kept))
    while keep != "all" and len(expected.children) == 1 and expected.label.islower():
        expected = expected.children[0]
    assert tk.focus_tree(tree, marks, keep) == expected
    assert all(tree.leaves()[start:stop] == node.leaves() for node, start, stop in tree.spans())


def test_tags_are_the_labels_above_the_leaves():
    assert tk.Tree.parse("(S (NP (D a) cat) (V sat) .)").tags() == ["D", "NP", "V", "S"]


def test_a_deep_tree():
    assert len(tk.focus_tree(chain(150_000), {"e": (0, 1)}).spans()) == 150_001


@pytest.mark.parametrize(
    ("marks", "message"), [({"e": (1, 3)}, "among 2"), ({"e": (-1, 1)}, "from 0"), ({}, "none")]
)
def test_bad_marks(marks, message):
    with pytest.raises(ValueError, match=message):
        tk.focus_tree("(A b c)", marks)
