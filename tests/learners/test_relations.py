import re
import warnings

import numpy as np
import pytest

import treekernels as tk
from samples import marked_sentences
from treekernels.learners.relations.bonus import calibrate_favoured, favour_of
from treekernels.learners.relations.held_out import HeldOut, no_relation

X, Y = marked_sentences(60)
MARKS = {"e1": (0, 1), "e2": (2, 3)}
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
        model.fit([x.with_marks({}) for x in X], Y)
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


def noisy_pairs(count, seed, classes=("Other", "binds", "blocks")):
    """A verb makes its relation 40% likely, and any other never has one."""
    rng, X, y = np.random.default_rng(seed), [], []
    for _ in range(count):
        kind = rng.integers(len(classes))
        words = [f"n{rng.integers(10**6)}", f"v{kind}", f"n{rng.integers(10**6)}", "x"]
        X.append(tk.Sentence(words, words, "NVNN", [1, None, 1, 1], "sroo", marks=MARKS))
        y.append(classes[kind if rng.random() < 0.4 else 0])
    return X, np.array(y)


def cued_pairs(count, seed):
    """The word before the marks tells the relation, among names that tell nothing."""
    rng, X, y = np.random.default_rng(seed), [], []
    for _ in range(count):
        cue, names = (
            rng.permutation(["not", "only"]),
            [f"n{n}" for n in rng.integers(10**6, size=3)],
        )
        words, heads = [*cue, "then", names[0], "meets", *names[1:]], [4, 4, 4, 4, None, 4, 4]
        marks, types = {"e1": (3, 4), "e2": (5, 6)}, ["", "", "", "drug", "", "drug", "group"]
        X.append(
            tk.Sentence(words, words, "RRRNVNN", heads, "aaasroo", marks=marks, entities=types)
        )
        y.append("none" if cue[0] == "not" else "meets")
    return X, y


def test_names_are_hidden_where_that_helps(tmp_path):
    model = tk.RelationClassifier().fit(*cued_pairs(160, 0))
    tk.save(model, tmp_path / "m.tkm")
    new, labels = cued_pairs(10, 1)
    assert tk.load(tmp_path / "m.tkm").blind_
    assert tk.load_scorer(tmp_path / "m.tkm").predict(new).tolist() == labels
    assert not re.search(r"n\d", str(model.support_vectors_))
    assert "@entity" in str(tk.explain(model, new[0]).tree)
    sentences, _ = marked_sentences(400)
    by_name = [int(x.words[0][1:]) % 2 for x in sentences]
    assert not tk.RelationClassifier().fit(sentences, by_name).blind_


@pytest.mark.parametrize("classes", [("Other", "binds", "blocks"), (False, True), ("z", "a")])
def test_a_bonus_finds_unlikely_relations_and_says_how_unlikely(classes, tmp_path):
    train, (new, _) = noisy_pairs(300, 0, classes), noisy_pairs(30, 1, classes)
    plain, tuned = (tk.RelationClassifier(blind=True, recall=r).fit(*train) for r in (0, "auto"))
    assert set(plain.predict(new).tolist()) == {classes[0]}
    assert tuned.recall_ > 0
    assert set(tuned.predict(new).tolist()) - {classes[0]}
    lowered = tk.RelationClassifier(blind=True, recall=9, probability=False).fit(*train)
    assert classes[0] not in lowered.predict(new).tolist()
    tk.save(tuned, tmp_path / "m.tkm")
    chances = tk.load_scorer(tmp_path / "m.tkm").predict_proba(new)
    of_other = chances[:, sorted(classes).index(classes[0])]
    assert of_other.mean() == pytest.approx(np.mean(train[1] == classes[0]), abs=0.06)


def test_found_relations_are_as_sure_as_they_are_right():
    rng = np.random.default_rng(0)
    truth = rng.choice(3, 20_000, p=[0.8, 0.1, 0.1])
    decisions = np.eye(3)[truth] + rng.normal([0.9, 0, 0], 0.5, (len(truth), 3))
    favour = favour_of(0.8, 0, 3)
    calibration = calibrate_favoured(decisions, truth, np.ones(len(truth)), favour, 0)
    found = np.flatnonzero(predicted := (decisions + favour).argmax(axis=1))
    chances = calibration.probabilities(decisions + favour)[found, predicted[found]]
    assert chances.mean() == pytest.approx((predicted == truth)[found].mean(), abs=0.02)


def test_the_bonus_has_the_best_f1_or_is_none():
    truth = np.tile([1, 1, 0, 0, 0, 0, 0, 0], 100)
    leads = np.tile([-0.5, -0.5, -0.5, -1.5, -1.5, -1.5, -1.5, -1.5], 100)
    found = HeldOut(leads, truth, np.ones(800), 0)
    assert found.best_bonus() == pytest.approx(1, abs=0.1)
    assert found.f1(1) == pytest.approx(0.8, abs=0.01)
    assert HeldOut(2.0 * truth - 1, truth, np.ones(800), 1).best_bonus() == 0


@pytest.mark.parametrize(
    ("classes", "shares", "expected"),
    [
        (["Cause", "NO_RELATION"], [0.9, 0.1], 1),
        (["advise", "false", "int"], [0.3, 0.4, 0.3], 1),
        ([-1.0, 1.0], [0.5, 0.5], 0),
        ([0, 1, 2], [0.4, 0.3, 0.3], None),
        (["a", "keine"], [0.2, 0.8], 1),
    ],
)
def test_which_class_means_no_relation(classes, shares, expected):
    assert no_relation(classes, np.array(shares)) == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"blind": "yes"}, "blind must be"),
        ({"recall": "best"}, "recall must be"),
        ({"recall": 1}, "name it with other="),
        ({"other": "nothing"}, "but the classes are"),
        ({"kernel": tk.LinearKernel().on("vectors")}, "embedding="),
        ({"kernel": tk.LinearKernel().on("colour")}, "no view 'colour'"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        tk.RelationClassifier(**settings).fit(X, Y)


def conllu(sentences, labels):
    lines = []
    for sentence, label in zip(sentences, labels, strict=True):
        lines.append(f"# relation = {label}")
        marks = {start: f"Entity={name}" for name, (start, _) in sentence.marks.items()}
        for at, (word, head) in enumerate(zip(sentence, sentence.heads, strict=True)):
            cells = at + 1, word, "_", "N", "_", "_", 0 if head is None else head + 1, "dep", "_"
            lines.append("\t".join(map(str, [*cells, marks.get(at, "_")])))
        lines.append("")
    return "\n".join(lines)


def test_the_command_line_sets_blindness_and_recall(cli, write, tmp_path):
    path, model = write("a.conllu", conllu(*cued_pairs(20, 0))), tmp_path / "m.tkm"
    printed = cli(f"train {path} --blind --recall 0.25 --other none -o {model}")
    assert re.search(r"names hidden: +yes\nrecall bonus: +0.25\n", printed)
    printed = cli(f"evaluate {model} {path}")
    assert "without none: precision 100.00%, recall 100.00%, F1 100.00%" in printed


def test_an_embedding_tells_words_that_training_lacks(minilm, cli, write, tmp_path, monkeypatch):
    def sentences(nouns):
        words = [["he", "saw", noun, "there"] for noun in nouns.split()]
        return [tk.Sentence(x, x, "NNNN", [1, None, 1, 1], ["dep"] * 4, marks=MARKS) for x in words]

    known, labels = sentences("dog cat horse car bus truck"), ["animal"] * 3 + ["vehicle"] * 3
    new, path = sentences("cow van"), tmp_path / "m.tkm"
    cli(f"train {write('a.conllu', conllu(known, labels))} --embedding {minilm} -o {path}")
    assert tk.load_scorer(path).predict(new).tolist() == ["animal", "vehicle"]
    embedded, embed = [], tk.encoders.Embedding.word_vectors

    def recorded(encoder, words, run):
        embedded.extend(words)
        return embed(encoder, words, run)

    monkeypatch.setattr(tk.encoders.Embedding, "word_vectors", recorded)
    model = tk.RelationClassifier(embedding=tk.encoders.Embedding(minilm))
    tk.save(model.fit(known * 20, labels * 20), path)
    assert len(embedded) == len(known)
    assert tk.load(path).predict_proba(new).tolist() == model.predict_proba(new).tolist()
    assert tk.explain(model, new[0]).label == "animal"
