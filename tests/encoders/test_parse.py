"""`Parse` never scores with another pipeline than the one it was trained with."""

import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import treekernels as tk
from treekernels.cli import main
from treekernels.encoders import Parse, outside, parse

spacy = pytest.importorskip("spacy")
pytest.importorskip("en_core_web_sm", reason="spaCy's English model is absent")

FORMS = ["Who wrote the {} book?", "Where is the old town of {}?"]
X, Y = [form.format(noun) for noun in ("Oslo", "Troy", "Rome") for form in FORMS], [0, 1] * 3
PTK = tk.PartialTreeKernel()


@pytest.fixture(scope="module")
def changed():
    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    nlp.add_pipe("merge_noun_chunks")
    return nlp


def test_a_changed_pipeline_must_be_given_to_load(changed, tmp_path):
    model = tk.SVC(PTK.of(Parse(changed))).fit(X, Y)
    tk.save(model, path := tmp_path / "m.tkm")
    for load in (tk.load, tk.load_scorer):
        with pytest.raises(ValueError, match="'en_core_web_sm' is not the one that training used"):
            load(path).predict(X)
        loaded = load(path, models={"en_core_web_sm": changed})
        assert loaded.decision_function(X).tolist() == model.decision_function(X).tolist()
        with pytest.raises(ValueError, match="not the one that training used"):
            load(path, models={"en_core_web_sm": "en_core_web_sm"})


def test_sentences_of_one_pipeline_never_meet_those_of_another(changed):
    model = tk.SVC(PTK.of(Parse())).fit(tk.parse_text(X, changed), Y)
    with pytest.raises(ValueError, match="not the one that training used"):
        model.predict(X)
    with pytest.raises(ValueError, match="that parsed example 0 is not"):
        model.predict(tk.parse_text(X))
    with pytest.raises(ValueError, match=r"encoders\.Parse"):
        tk.SVC(PTK).fit(tk.parse_text(X, changed), Y).predict(X)


def test_a_pipeline_that_changes_after_the_fit_is_refused(changed):
    model = tk.SVC(PTK.of(Parse(changed))).fit(X, Y)
    with changed.select_pipes(disable="lemmatizer"), pytest.raises(ValueError, match="fingerprint"):
        model.predict(X)
    assert model.predict(X).tolist() == Y


def test_a_folder_in_a_file_is_opened_only_if_the_user_names_it(changed, tmp_path, write, capsys):
    changed.to_disk(folder := tmp_path / "parser")
    tk.save(tk.SVC(PTK.of(Parse(folder)), C=10).fit(X, Y), path := tmp_path / "m.tkm")
    for use in (tk.load(path).predict, lambda X: clone(tk.load(path)).fit(X, Y)):
        with pytest.raises(ValueError, match="opened only if you name it"):
            use(X)
    assert tk.load_scorer(path, models={str(folder): folder}).predict(X).tolist() == Y
    command = ["predict", str(path), str(write("new.txt", "\n".join(X)))]
    assert main(command) == 1
    assert main([*command, "--parse", str(folder)]) == 0
    assert main([*command, "--models", f"{folder}={folder}"]) == 0
    assert capsys.readouterr().out.split() == list(map(str, Y)) * 2


def test_a_search_parses_each_text_once_and_scoring_keeps_nothing(monkeypatch):
    def counting(texts, *rest):
        parsed.extend(text for _, text in texts)
        return original(texts, *rest)

    parsed, original = [], parse.parse_numbered
    monkeypatch.setattr(parse, "parse_numbered", counting)
    monkeypatch.setattr(parse, "KEPT_OUTPUTS", outside.KeptOutputs())
    model = tk.SVC(PTK.of(Parse())).fit(X, Y)
    GridSearchCV(model, {"kernel__lam": [0.2, 0.4]}, cv=3).fit(X, Y)
    assert parsed == X
    model.predict(["Who is he?"] * 2)
    model.predict(["Who is he?"])
    assert parsed[6:] == ["Who is he?"] * 2


def test_what_a_search_keeps_is_bounded(monkeypatch):
    monkeypatch.setattr(outside, "_MAX_KEPT_CHARACTERS", 4)
    kept = outside.KeptOutputs()
    for texts in (["aa", "bb", "cc"], ["dd"]):
        assert kept.get("model", texts, lambda new: new, keeps=True) == texts
    found = kept.get("model", ["aa", "bb", "dd"], lambda new: list(map(str.upper, new)), False)
    assert found == ["aa", "BB", "dd"]


@pytest.mark.parametrize("style", ["grct", "lct", "loct"])
def test_a_word_gets_the_scores_of_its_nodes(style):
    model = tk.SVC(tk.PartialTreeKernel(max_length=1, mu=0.01).of(Parse(style=style)), C=1e3)
    why = tk.explain(
        model.fit(["I like <e1>tea</e1>", "I hate <e1>tea</e1>"], [1, 0]), "We like <e1>it</e1>", 1
    )
    assert [word for word, _ in why.word_scores] == ["We", "like", "it"]
    assert max(why.word_scores, key=lambda pair: pair[1])[0] == "like"
    assert why.position_scores.sum() == pytest.approx(why.node_scores.sum())


def test_sentences_and_trees_pass_through_and_an_error_names_its_example():
    model, sentences = tk.SVC(PTK.of(Parse())).fit(X, Y), tk.parse_text(X[:3])
    mixed = [sentences[0], sentences[1].tree(), str(sentences[2].tree()), X[3]]
    assert model.decision_function(mixed).tolist() == model.decision_function(X[:4]).tolist()
    with pytest.raises(ValueError, match="example 4 has no words"):
        model.predict([*mixed, " "])
    pipeline = make_pipeline(tk.FragmentVectorizer(), tk.SVC(tk.LinearKernel()))
    of_texts = tk.SVC(tk.LinearKernel().of(tk.encoders.Fragments()).of(Parse())).fit(X, Y)
    expected = pipeline.fit(tk.parse_text(X), Y).decision_function(sentences)
    assert of_texts.decision_function(X[:3]) == pytest.approx(expected)


def test_a_pipeline_is_fingerprinted_even_if_training_has_only_trees(changed, tmp_path):
    trees = [str(sentence.tree()) for sentence in tk.parse_text(X, changed)]
    tk.save(tk.SVC(PTK.of(Parse(changed))).fit(trees, Y), tmp_path / "m.tkm")
    with pytest.raises(ValueError, match="not the one that training used"):
        tk.load(tmp_path / "m.tkm").predict(X)


def test_brackets_are_a_tree_only_if_they_are_well_formed(questions):
    trees, kernel = questions[0][:4], PTK.of(Parse())
    assert kernel(list(map(str, trees))).tolist() == PTK(trees).tolist()
    texts = ["(Who is he)", "(a (or b) is it"]
    assert kernel(texts).tolist() == PTK(tk.parse_text(texts)).tolist()


def test_steps_that_are_only_code_count_for_the_fingerprint(changed, monkeypatch, tmp_path):
    class Splitter:
        def __init__(self, gap):
            self.gap = gap

        def __call__(self, text):
            return spacy.tokens.Doc(changed.vocab, text.split(self.gap))

    models = []
    for gap in " |":
        monkeypatch.setattr(changed, "tokenizer", Splitter(gap))
        models.append(tk.SVC(tk.SpectrumKernel(1).of(Parse(changed))).fit(["a b|c", "d"], [0, 1]))
    assert models[0].support_vectors_ != models[1].support_vectors_
    with pytest.raises(ValueError, match="fingerprint"):
        models[0].predict(["a"])


def test_names_of_outside_models(changed, tmp_path):
    both = PTK.of(Parse(changed)) + PTK.of(Parse(spacy.blank("en")))
    both.k2.encoder.nlp.meta["name"] = "core_web_sm"
    with pytest.raises(ValueError, match="both called 'en_core_web_sm'"):
        tk.save(both, path := tmp_path / "m.tkm")
    tk.save(tk.SVC(PTK.of(Parse(changed))).fit(X, Y), path)
    changed.to_disk(folder := tmp_path / "local")
    tk.save(tk.load(path, {"en_core_web_sm": folder}), path)
    assert str(folder).encode() not in path.read_bytes()
