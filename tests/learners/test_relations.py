import warnings

import numpy as np
import pytest

import treekernels as tk
from samples import marked_sentences

X, Y = marked_sentences(60)
VECTORS = {"causes": [1, 0], "triggers": [9, 1], "holds": [0, 1], "contains": [1, 9], "n1": [1, 1]}


@pytest.mark.parametrize(
    "kernel", [None, tk.SubsetTreeKernel(), tk.PartialTreeKernel().on("path")], ids=repr
)
def test_it_learns_relations_and_their_directions(kernel):
    model = tk.RelationClassifier(kernel, C=10).fit(X[:40], Y[:40])
    assert model.predict(iter(X[40:])).tolist() == Y[40:]
    assert model.classes_[model.predict_proba(X[40:]).argmax(axis=1)].tolist() == Y[40:]
    explanation = tk.explain(model, X[40])
    assert (explanation.tree, explanation.label) == (X[40].tree(keep="path"), Y[40])


def test_similar_verbs_match_through_a_saved_model(tmp_path):
    similarity = tk.WordSimilarity.from_vectors(VECTORS)
    tk.save(tk.RelationClassifier(similarity=similarity).fit(X, Y), tmp_path / "m.tkm")
    unseen = [["a", verb, "b", "c"] for verb in ("triggers", "contains")]
    parse = X[0].tags, X[0].heads, X[0].relations
    sentences = [tk.Sentence(words, words, *parse, marks=X[0].marks) for words in unseen]
    assert tk.load(tmp_path / "m.tkm").predict(sentences).tolist() == Y[:2]


def test_marks_that_overlap_or_are_not_the_models():
    model = tk.RelationClassifier().fit(X, Y)
    nested = X[0].with_marks({"e1": (0, 3), "e2": (1, 2)})
    assert np.isfinite(model.decision_function([nested])).all()
    with pytest.raises(ValueError, match=r"example 1: it needs the marks \['e1', 'e2'\]"):
        model.predict([X[0], X[0].with_marks({"a": (0, 1), "b": (1, 2)})])
    with pytest.raises(ValueError, match="example 0: it needs two marks"):
        model.fit([own.with_marks({}) for own in X], Y)
    with pytest.raises(TypeError, match="parse_text"):
        model.predict(["<e1>a</e1> causes <e2>b</e2>"])


def test_a_saved_model_scores_conllu_from_the_command_line(cli, write, tmp_path):
    tk.save(tk.RelationClassifier().fit(X, Y), tmp_path / "m.tkm")
    rows = [("a", "N", 2, "nsubj", "e2"), ("holds", "V", 0, "root", ""), ("b", "N", 2, "obj", "e1")]
    lines = (
        f"{at}\t{word}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\tEntity={mark}\n"
        for at, (word, tag, head, relation, mark) in enumerate(rows, 1)
    )
    path = write("a.conllu", "# relation = holds(e2,e1)\n" + "".join(lines))
    assert cli(f"predict {tmp_path}/m.tkm {path}") == "holds(e2,e1)\n"
    assert "(1 of 1)\nrelation F1: 100.00%" in cli(f"evaluate {tmp_path}/m.tkm {path}")
    assert "MARK##e2" in cli(f"explain {tmp_path}/m.tkm {path}")


@pytest.mark.parametrize("is_marked", [True, False])
def test_a_model_of_texts_parses_them_itself(is_marked, cli, write, tmp_path):
    pytest.importorskip("en_core_web_sm", reason="spaCy's English model is absent")
    form = "The <e1>{}</e1> {} the <e2>smoke</e2>." if is_marked else "The {} {} the smoke."
    verbs, path = ["causes", "holds"], tmp_path / "m.tkm"
    rows = [f"{form.format(noun, verb)},{verb}\n" for noun in ("fire", "box") for verb in verbs]
    table = write("a.csv", "text,label\n" + "".join(rows))
    cli(f"train {table} --parse en_core_web_sm -o {path}")
    texts = [form.format("oven", verb) for verb in verbs]
    new = write("new.txt", "\n\n".join(texts))
    with warnings.catch_warnings(action="ignore"):
        assert cli(f"predict {path} {new}").split() == ["causes", "NA", "holds"]
    assert "LEX##oven::n" in cli(f"explain {path} {new}")
    model = tk.load(path)
    assert isinstance(model, tk.RelationClassifier) == is_marked
    assert model.predict([texts[0], *tk.parse_text(texts[1:])]).tolist() == verbs


def test_a_model_of_conllu_scores_raw_text_with_a_parser(cli, write, tmp_path):
    pytest.importorskip("en_core_web_sm", reason="spaCy's English model is absent")
    tk.save(model := tk.RelationClassifier().fit(X, Y), tmp_path / "m.tkm")
    text = "<e1>Fire</e1> causes <e2>smoke</e2>, they say."
    printed = cli(f"predict {tmp_path}/m.tkm {write('a.txt', text)} --parse en_core_web_sm")
    assert printed.split() == model.predict(tk.parse_text([text])).tolist()


def test_relation_f1():
    gold = ["A(e1,e2)", "A(e2,e1)", "B(e1,e2)", "Other", "Other"]
    predicted = ["A(e1,e2)", "A(e1,e2)", "B(e1,e2)", "B(e2,e1)", "Other"]
    assert tk.relation_f1(gold, predicted) == pytest.approx((1 / 2 + 2 / 3) / 2)


def test_an_embedder_is_asked_for_the_lemmas_that_the_classifier_compares():
    sentence = tk.Sentence(["Fires"], ["Fire"], ["N"], [None], ["root"])
    similarity = tk.WordSimilarity.from_function(lambda words: np.eye(len(words)), [sentence])
    assert similarity.words == ["Fires", "fire"]
