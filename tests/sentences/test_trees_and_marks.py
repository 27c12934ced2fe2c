"""The core's dependency trees and inline marks against plain definitions."""

import re
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treekernels as tk
from treekernels import Tree, _core

INLINE, BLOCK = {"a", "b", "i", "s", "sub"}, {"p", "h1"}


def naive_tree(sentence, style):
    """Each label is followed by `@` and its word."""

    def below(head):
        return [word for word, other in enumerate(sentence.heads) if other == head]

    def tree(word):
        names = "+".join(sorted(x for x in sentence.marks if sentence.head_of(x) == word))
        tag = f"MARK##{names}@{word}" if names else f"POS##{sentence.tags[word]}@{word}"
        lemma = f"LEX##{sentence.lemmas[word].lower()}::{sentence.tags[word][:1].lower()}@{word}"
        relation = f"SYNT##{sentence.relations[word]}@{word}"
        if style == "grct":
            parts = sorted([*below(word), word])
            return Tree(relation, [Tree(tag, [lemma]) if x == word else tree(x) for x in parts])
        last = [tag, relation] if style == "lct" else [tag] * bool(names)
        return Tree(lemma, [*map(tree, below(word)), *last])

    roots = list(map(tree, below(None)))
    return roots[0] if len(roots) == 1 else Tree("ROOT", roots)


@given(st.integers(1, 7), st.sampled_from(["grct", "lct", "loct"]), st.data())
def test_trees_and_cycles_equal_their_definition(count, style, data):
    def column(elements):
        return data.draw(st.lists(elements, min_size=count, max_size=count))

    heads = column(st.none() | st.integers(0, count - 1))
    lemmas, tags, relations = (column(st.text("aÉΣİ\u0301", max_size=3)) for _ in range(3))
    spans = st.lists(st.integers(0, count), min_size=2, max_size=2, unique=True).map(sorted)
    marks = data.draw(st.dictionaries(st.sampled_from("bac"), spans))
    above = heads
    for _ in range(count):
        above = [None if word is None else heads[word] for word in above]
    if lost := [word + 1 for word, head in enumerate(above) if head is not None]:
        with pytest.raises(ValueError, match=f"cycle: word {lost[0]} never"):
            tk.Sentence(lemmas, lemmas, tags, heads, relations)
        return
    sentence = tk.Sentence(lemmas, lemmas, tags, heads, relations, marks=marks)
    expected = str(naive_tree(sentence, style))
    assert sentence.tree(style) == Tree.parse(re.sub(r"@\d", "", expected))
    words = [None] * (heads.count(None) > 1) + list(map(int, re.findall(r"@(\d)", expected)))
    assert _core.dependency_tree(sentence, style, "all")[1] == words


@pytest.mark.parametrize("head", [2, -1, 0.0, "0", 2**70])
def test_a_head_must_be_a_position(head):
    with pytest.raises(ValueError, match=f"from 0 to 1, or None for a root, not {head!r}"):
        tk.Sentence(["a", "b"], "ab", "ab", [None, head], "ab")


def naive_marks(text):
    parts = re.split(r"<(/?)([A-Za-z][\w-]*)>", text)
    tags = list(zip(parts[1::3], parts[2::3], parts[3::3], strict=True))
    sides = {name: [side for side, other, _ in tags if other == name] for _, name, _ in tags}
    paired = [name for name in sides if sides[name] == ["", "/"]]
    entities = [name for name in sides if re.fullmatch(r"[eE]\d+", name)]
    if broken := [name for name in entities if name not in paired]:
        return f"a mark needs one <{broken[0]}> and then one </{broken[0]}>"
    found = set() if entities else set(map(str.lower, paired))
    usual = [pair for pair in ({"a", "b"}, {"s", "o"}, {"sub", "obj"}) if pair <= found]
    html = [x for x in sides if x.lower() in (INLINE | BLOCK).difference(*usual)]
    html = [name for name in html if sides[name].count("") == sides[name].count("/")]
    plain, piece, bounds = "", parts[0], {}
    for side, name, after in tags:
        if name in paired + html:
            plain += normalize("NFC", piece) + " " * (name.lower() in BLOCK)
            bounds[name, side], piece = len(plain), after
        else:
            piece += f"<{side}{name}>{after}"
    marks = [(x, (bounds[x, ""], bounds[x, "/"])) for x in paired if x not in html]
    return plain + normalize("NFC", piece), marks


NAMES = st.sampled_from(["a", "B", "i", "s", "o", "sub", "obj", "p", "H1", "e1", "E٣", "x-é", "1"])
PIECES = st.text("<>/ e\u0301😀", max_size=3) | st.builds(
    "<{}{}>".format, st.text("/", max_size=1), NAMES
)
MARKED = st.recursive(
    PIECES,
    lambda inner: st.builds("<{0}>{1}</{0}>".format, NAMES, inner) | st.lists(inner).map("".join),
    max_leaves=8,
)


@given(MARKED)
def test_inline_marks_equal_their_definition(text):
    try:
        plain, marks = _core.without_tags(text)
        found = plain, list(marks.items())
    except ValueError as error:
        found = str(error)
    assert found == naive_marks(text)
