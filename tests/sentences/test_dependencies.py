import pytest
import spacy
from spacy.tokens import Doc

import treekernels as tk
from treekernels import Tree, from_spacy, read_conllu
from treekernels.cli import main

ROWS = [
    "# text = Cats don't purr",
    "1\tCats\tcat\tNOUN\tNNS\t_\t4\tnsubj\t_\t_",
    "2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_",
    "2\tDo\t_\tAUX\t_\t_\t4\taux\t_\t_",
    "3\tn't\tnot\tPART\tRB\t_\t2\tneg\t_\t_",
    "3.1\tgap\t_\t_\t_\t_\t_\t_\t_\t_",
    "4\tpurr\tpurr\tVERB\tVB\t_\t0\troot\t_\t_",
]
EXPECTED = {
    "grct": """(SYNT##root (SYNT##nsubj (POS##NNS LEX##cat::n))
        (SYNT##aux (POS##AUX LEX##do::a) (SYNT##neg (POS##RB LEX##not::r)))
        (POS##VB LEX##purr::v))""",
    "lct": """(LEX##purr::v (LEX##cat::n POS##NNS SYNT##nsubj)
        (LEX##do::a (LEX##not::r POS##RB SYNT##neg) POS##AUX SYNT##aux) POS##VB SYNT##root)""",
    "loct": "(LEX##purr::v LEX##cat::n (LEX##do::a LEX##not::r))",
}


def sentence(*heads):
    return "".join(f"{n}\tw\tw{n}\tX\tX\t_\t{h}\tdep\t_\t_\n" for n, h in enumerate(heads, 1))


@pytest.mark.parametrize("style", EXPECTED)
def test_styles_from_conllu_and_spacy(write, style):
    expected = Tree.parse(EXPECTED[style])
    text = "\r\n".join([*ROWS, "", " ", *ROWS])
    assert read_conllu(write("a.conllu", "\ufeff" + text), style) == [expected] * 2

    doc = Doc(
        spacy.blank("en").vocab,
        words=["Cats", "Do", "n't", "purr"] * 2,
        lemmas=["cat", "", "not", "purr"] * 2,
        tags=["NNS", "", "RB", "VB"] * 2,
        pos=["NOUN", "AUX", "PART", "VERB"] * 2,
        heads=[3, 3, 1, 3, 7, 7, 5, 7],
        deps=["nsubj", "aux", "neg", "ROOT"] * 2,
    )
    assert [from_spacy(span, style) for span in doc.sents] == [expected] * 2
    assert from_spacy(doc, style) == Tree("ROOT", [expected] * 2)
    assert from_spacy(doc[:1], "loct") == Tree("LEX##cat::n")


def test_white_space_is_no_node():
    def tree(words, heads):
        relations = ["dep"] * len(words)
        return from_spacy(Doc(spacy.blank("en").vocab, words, heads=heads, deps=relations), "loct")

    plain = tree(["Cats", "purr"], [1, 1])
    assert tree(["Cats", " ", "purr", "\n\n"], [2, 0, 2, 2]) == plain
    assert tree(["Cats", " ", "\t", "purr"], [1, 2, 3, 3]) == plain
    assert tree(["\n", "Cats", "purr"], [0, 2, 0]) == plain
    with pytest.raises(ValueError, match="empty"):
        tree(["\n"], [0])


def test_spacy_without_a_parse():
    with pytest.raises(ValueError, match="no dependency parse"):
        from_spacy(spacy.blank("en")("Cats purr"))


def test_several_roots_and_great_depth(write):
    forest, deep = read_conllu(
        write("a.conllu", sentence(0, 0) + "\n" + sentence(*range(5000))), "loct"
    )
    assert forest == Tree("ROOT", ["LEX##w1::x", "LEX##w2::x"])
    assert deep.leaves() == ["LEX##w5000::x"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (sentence(0, 3, 2), "line 2: the heads form a cycle"),
        (sentence(1), "line 1: the heads form a cycle"),
        (sentence(0, 3), "line 2: the head must be from 0 to 2"),
        (sentence("_"), "line 1: the head must"),
        (sentence(0) + sentence(0), "line 2: .* blank line"),
        (sentence(0).replace("\t", " "), "line 1: expected 10 columns separated by tabs"),
        ("# nothing\n", "no sentences"),
    ],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(ValueError, match=message):
        read_conllu(write("a.conllu", text))


def test_english_web_treebank(data):
    counts = [len(read_conllu(data / f"ud/en_ewt-ud-{part}.conllu")) for part in ("dev", "test")]
    assert counts == [2001, 2077]


def test_a_model_refuses_trees_of_another_style(write, capsys):
    rows = "1\tCats\tcat\tN\tNNS\t_\t2\tnsubj\t_\t_\n2\tpurr\t_\tV\t_\t_\t0\troot\t_\t_\n"
    path = write("a.conllu", rows + "\n" + rows.replace("cat", "lion"))
    for style in ("grct", "lct", "loct"):
        model = tk.SVC(tk.PartialTreeKernel()).fit(tk.read_conllu(path, style), [0, 1])
        tk.save(model, f"{path}.tkm")
        for other in ("grct", "lct", "loct"):
            assert main(f"predict {path}.tkm {path} --style {other}".split()) == (other != style)
        assert capsys.readouterr().err.count(f"pass --style {style}") == 2
