import pickle
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import treekernels as tk

CONLLU = """\
# newdoc
# relation = Cause(e2,e1)
# text = The fire's from old fuel = bad
1\tThe\tthe\tDET\tDT\tDefinite=Def\t2\tdet\t2:det\t_
2-3\tfire's\t_\t_\t_\t_\t_\t_\t_\t_
2\tfire\tfire\tNOUN\tNN\t_\t3\tnsubj\t_\tEntity=e1|SpaceAfter=No
3\t's\tbe\tAUX\t_\t_\t0\troot\t_\t_
4\tfrom\t_\tADP\tIN\t_\t3\tprep\t_\t_
5\told\told\tADJ\tJJ\t_\t6\tamod\t_\tEntity=e2
6\tfuel\tfuel\tNOUN\tNN\t_\t4\tpobj\t_\tEntity=e2
"""


@pytest.fixture
def sentence(write):
    return tk.read_sentences(write("a.conllu", CONLLU))[0]


def test_nothing_is_dropped(sentence):
    assert sentence.words == ("The", "fire", "'s", "from", "old", "fuel")
    assert (sentence.lemmas[2:4], sentence.tags[1:3]) == (("be", "from"), ("NN", "AUX"))
    assert sentence.heads == (1, 2, None, 2, 5, 3)
    assert sentence.marks == {"e1": (1, 2), "e2": (4, 6)}
    assert sentence.misc[:2] == ({}, {"Entity": "e1", "SpaceAfter": "No"})
    comments = {"newdoc": "", "relation": "Cause(e2,e1)", "text": "The fire's from old fuel = bad"}
    assert sentence.metadata == comments
    first = sentence.universal_tags[0], sentence.features[0], sentence.enhanced[0]
    assert first == ("DET", "Definite=Def", "2:det")
    assert sentence.other_rows == (("2-3", "fire's", *"_" * 8),)
    assert repr(sentence) == 'Sentence("The <e1>fire</e1> \'s from <e2>old fuel</e2>")'


def test_a_file_as_windows_saves_it(sentence, write):
    text = "\ufeff" + f"\n{CONLLU}\n\n{CONLLU}".replace("\n", "\r\n")
    assert tk.read_sentences(write("b.conllu", text)) == [sentence, sentence]


def test_conllu_plus_is_read_by_its_columns(sentence, write):
    def arranged(names):
        standard = [
            "ID",
            "FORM",
            "LEMMA",
            "UPOS",
            "XPOS",
            "FEATS",
            "HEAD",
            "DEPREL",
            "DEPS",
            "MISC",
        ]
        lines = [f"# global.columns = {names}"]
        for line in CONLLU.splitlines():
            cells = dict(zip(standard, line.split("\t"), strict=False))
            row = "\t".join(cells.get(name, "x") for name in names.split())
            lines.append(line if line.startswith("#") else row)
        return "\n".join(lines) + "\n\n"

    swapped = arranged("ID LEMMA FORM XPOS UPOS FEATS HEAD DEPREL DEPS MISC")
    path = write("a.conllup", swapped + arranged("FORM HEAD ID PARSEME:MWE"))
    first, second = tk.read_sentences(path)
    assert first == sentence
    assert (second.words, second.heads) == (sentence.words, sentence.heads)
    assert second.misc[0] == {"PARSEME:MWE": "x"}
    for name in ("b.conllup", "b.txt"):
        assert tk.read_examples(write(name, arranged("FORM HEAD ID"))).X[0].words == sentence.words
    with pytest.raises(ValueError, match=r"line 1: global\.columns must name FORM and HEAD"):
        tk.read_sentences(write("c.conllup", arranged("ID FORM UPOS")))


def test_other_uses_of_entity_are_no_marks(write):
    text = CONLLU.replace("Entity=e1", "Entity=e2").replace("2:det\t_", "_\tEntity=(1-event")
    assert tk.read_sentences(write("a.conllu", text))[0].marks == {}


def test_it_cannot_change_and_survives_copies(sentence, tmp_path):
    with pytest.raises(AttributeError):
        sentence.words = ()
    for mapping in (sentence.marks, sentence.metadata, sentence.misc[0]):
        with pytest.raises(TypeError, match="cannot be changed"):
            mapping["a"] = "b"
    assert sentence.with_marks({"x": (0, 1)}).marks == {"x": (0, 1)} != sentence.marks
    tk.save(sentence, tmp_path / "s.tkm")
    assert len({sentence, pickle.loads(pickle.dumps(sentence)), tk.load(tmp_path / "s.tkm")}) == 1


def test_it_stands_for_a_tree_or_for_tokens(sentence, tmp_path):
    X = [sentence, tk.Sentence(["Go", "on"], ["go", "on"], "VP", [None, 0], ["root", "prt"])]
    trees, words = [x.tree() for x in X], [list(x.words) for x in X]
    assert_array_equal(tk.PartialTreeKernel()(X), tk.PartialTreeKernel()(trees))
    assert_array_equal(tk.SubsequenceKernel()(X), tk.SubsequenceKernel()(words))
    assert tk.FragmentVectorizer().fit(X).transform(trees).nnz > 0
    model = tk.SVC(tk.SubsetTreeKernel() + tk.SpectrumKernel(1)).fit(X, [0, 1])
    tk.save(model, tmp_path / "m.tkm")
    assert tk.load(tmp_path / "m.tkm").predict(X).tolist() == [0, 1]
    assert tk.explain(model, sentence).tree == trees[0]
    tags = [list(x.tags) for x in X]
    assert tk.PerceptronTagger().fit(X, tags).predict(words) == tags
    with pytest.raises(TypeError, match="put it in a list"):
        model.predict(sentence)


def test_labels_come_from_a_comment(sentence, write, cli, tmp_path):
    other = CONLLU.replace("Cause(e2,e1)", "Cause(e1,e2)").replace("=e1", "=e3")
    path = write("a.conllu", f"{CONLLU}\n{other}")
    data = tk.read_examples(path)
    assert (data.X[0], data.y.tolist()) == (sentence, ["Cause(e2,e1)", "Cause(e1,e2)"])
    for flags in ("--kernel ptk", "--style lct"):
        cli(f"train {path} --label-column relation {flags} -o {tmp_path}/m.tkm")
        style = flags if "style" in flags else ""
        assert cli(f"predict {tmp_path}/m.tkm {path} {style}").split() == data.y.tolist()
    with pytest.raises(ValueError, match="line 1: the comment `# topic"):
        tk.read_examples(path, label_column="topic")
    assert "MARK" not in str(tk.read_conllu(path)[0])


@st.composite
def marked_parses(draw):
    count = draw(st.integers(1, 8))
    order, heads = draw(st.permutations(range(count))), [None] * count
    for rank, word in enumerate(order):
        heads[word] = draw(st.sampled_from([*order[:rank] * 4, None]))
    spans = st.lists(st.integers(0, count), min_size=2, max_size=2, unique=True).map(sorted)
    marks = draw(st.dictionaries(st.sampled_from("abc"), spans, min_size=1))
    words = list(map(str, range(count)))
    return tk.Sentence(words, words, "T" * count, heads, "r" * count, marks=marks)


@given(marked_parses(), st.sampled_from(["path", "enclosed"]))
def test_cuts_equal_their_definition(sentence, keep):
    def upwards(word):
        return [] if word is None else [word, *upwards(sentence.heads[word])]

    spans = [range(*span) for span in sentence.marks.values()]
    ends = [max(span, key=lambda word: (-len(upwards(word)), word)) for span in spans]
    assert ends == list(map(sentence.head_of, sentence.marks))
    if keep == "enclosed":
        ends = range(min(span[0] for span in spans), max(span.stop for span in spans))
    paths = [set(upwards(a)) ^ set(upwards(b)) for a in ends for b in ends]
    shared = [word for word in upwards(ends[0]) if all(word in upwards(end) for end in ends)]
    tree = sentence.tree(keep=keep)
    assert {int(leaf[5]) for leaf in tree.leaves()} == {*ends, *shared[:1]}.union(*paths)
    labels = [node.label[6:] for node, _, _ in tree.spans() if node.label.startswith("MARK##")]
    assert sorted("+".join(labels).split("+")) == sorted(sentence.marks)


def test_a_mark_may_cover_several_spans(sentence, tmp_path):
    marked = sentence.with_marks({"x": [[4, 6], (0, 1), (1, 2)], "y": [(3, 4)]})
    assert marked.marks == {"x": ((0, 1), (1, 2), (4, 6)), "y": (3, 4)}
    assert (marked.head_of("x"), marked.spans_of("y")) == (1, ((3, 4),))
    assert repr(marked) == 'Sentence("<x>The</x> <x>fire</x> \'s <y>from</y> <x>old fuel</x>")'
    tagged = [node.leaves() for node, _, _ in marked.tree().spans() if node.label == "MARK##x"]
    assert tagged == [["LEX##the::d"], ["LEX##fire::n"], ["LEX##fuel::n"]]
    assert [len(marked.tree(keep=keep).leaves()) for keep in ("path", "enclosed")] == [5, 6]
    tk.save(marked, tmp_path / "s.tkm")
    assert tk.load(tmp_path / "s.tkm") == marked
    cut = tk.focus_tree("(S (A a) (B b) (C c))", {"x": [(0, 1), (2, 3)]}, "minimal")
    assert str(cut) == "(S (x-A a) (x-C c))"


def test_entity_types_are_kept(sentence, write, tmp_path):
    text = CONLLU.replace("Entity=e2", "NER=B-ORG").replace("Entity=e1", "NE=OBJ")
    (typed,) = tk.read_sentences(write("b.conllu", text.replace("2:det\t_", "_\tner=O")))
    assert (typed.entities, sentence.entities) == (("", "OBJ", "", "", "ORG", "ORG"), ("",) * 6)
    model = tk.SVC(tk.SpectrumKernel(1)).fit([typed, sentence], [0, 1])
    tk.save(model, tmp_path / "m.tkm")
    assert tk.load(tmp_path / "m.tkm").support_vectors_[0].entities == typed.entities
    assert pickle.loads(pickle.dumps(typed)) == typed


def test_a_long_chain_of_heads():
    count = 30_000
    words, marks = ["w"] * count, {"a": (0, 1), "b": (count - 2, count - 1)}
    sentence = tk.Sentence(words, words, words, [*range(1, count), None], words, marks=marks)
    assert len(sentence.tree("lct", "path").spans()) == 3 * (count - 1)


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ({"e1": (0, 7)}, "no span of words among 6"),
        ({"e1": (2, 2)}, "stop is excluded"),
        ({"e1": 2}, r"a name with \(start, stop\)"),
        ([(0, 1)], "marks map names to spans"),
        ({}, "has none"),
        ({"e1": []}, "or with several"),
        ({"e1": [(0, 1), 2]}, "or with several"),
        ({"e1": [(0, 1), (5, 7)]}, "no span of words among 6"),
        ({"e1": [(0, 2), (1, 3)]}, "join them"),
    ],
)
def test_bad_marks(sentence, marks, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sentence.with_marks(marks).tree(keep="path")


def test_word_vectors_from_a_function(sentence):
    def embed(words):
        return [[1, len(word)] for word in words]

    similarity = tk.WordSimilarity.from_function(embed, [sentence, "coal"], "LEX##(?P<word>.+)::.")
    assert similarity.words == ["be", "coal", "fire", "from", "fuel", "old", "the"]
    assert similarity("LEX##coal::n", "LEX##fuel::n") == pytest.approx(1)
    assert tk.WordSimilarity.from_function(embed, [["a", "b"], "c"]).words == ["a", "b", "c"]


@pytest.fixture(scope="module")
def nlp():
    return pytest.importorskip("en_core_web_sm", reason="spaCy's English model is absent").load()


def test_marks_survive_tokenisation(nlp):
    texts = [
        "The <e1>fire</e1> didn't come from <e2>old fuel</e2>.",
        " A <e1>bird</e1>house\n\n has<e2> a <in>roof</in> </e2>.  It is <br> red. ",
    ]
    first, second = tk.parse_text(texts)
    assert first.tree(keep="path").leaves() == [
        f"LEX##{word}" for word in ("fire::n", "come::v", "from::i", "fuel::n")
    ]
    assert first.with_marks({}).tree() == tk.from_spacy(nlp("The fire didn't come from old fuel."))
    assert marked_words(second) == {"e1": "bird", "e2": "a roof", "in": "roof"}
    assert second.metadata["text"].startswith("A birdhouse has a roof . It is <br> red.")
    assert second.heads.count(None) == 2
    assert tk.parse_text(iter(texts), nlp) == [first, second]


def test_entities_are_found_on_request(nlp):
    texts, types = ["She flew to Paris in 1990.", "No."], ("", "", "", "GPE", "", "DATE", "")
    typed, bare = tk.parse_text(texts, nlp), tk.parse_text(texts, nlp, entities=False)
    assert (typed[0].entities, any(bare[0].entities)) == (types, False)
    models = [
        tk.SVC(tk.SpectrumKernel(1).of(tk.encoders.Parse(nlp, entities=wanted))).fit(texts, [0, 1])
        for wanted in (False, True)
    ]
    assert [model.support_vectors_[0].entities for model in models] == [("",) * 7, types]
    assert [model.predict(typed).tolist() for model in models] == [[0, 1]] * 2
    with pytest.raises(ValueError, match="example 0 needs parsing with entities=True"):
        models[1].predict(bare)


def marked_words(sentence):
    return {name: " ".join(sentence.words[slice(*span)]) for name, span in sentence.marks.items()}


def test_marks_stay_on_their_words_where_a_pipeline_merges_some(nlp):
    nlp.add_pipe("merge_noun_chunks")
    try:
        text = "The big  red <e1>fire</e1> in the old town came from <e2>fuel</e2> on a hot day."
        (sentence,) = tk.parse_text([text], nlp)
    finally:
        nlp.remove_pipe("merge_noun_chunks")
    assert marked_words(sentence) == {"e1": "The big red fire", "e2": "fuel"}


@pytest.mark.parametrize(
    ("text", "plain", "marks"),
    [
        ("<i>Old</i> <e1>CO<sub>2</sub></e1> is <B>bad</B>", "Old CO2 is bad", {"e1": "CO2"}),
        ("<p><i>Cats</i></p><p><i>purr</i></p>", "Cats purr ", {}),
        ("<a>Cats</a> eat <b>fish</b>", "Cats eat fish", {"a": "Cats", "b": "fish"}),
        ("<a>Cats</a> <e1>eat</e1> <b>fish</b>", "Cats eat fish", {"e1": "eat"}),
        ("A cafe\u0301 has <e1>the\u0301</e1>", "A café has thé", {"e1": "thé"}),
    ],
)
def test_html_is_no_mark(nlp, text, plain, marks):
    (sentence,) = tk.parse_text([text], nlp)
    assert (sentence.metadata["text"], marked_words(sentence)) == (plain, marks)


def test_long_texts_reach_the_parser_in_small_batches(nlp, monkeypatch):
    batches, pipe = [], nlp.pipe

    def recorded(documents, **options):
        if options.get("as_tuples"):
            batches.append([len(document) for document, _ in documents])
        return pipe(documents, **options)

    monkeypatch.setattr(nlp, "pipe", recorded)
    monkeypatch.setattr("treekernels.sentences.parsing._WORDS_PER_BATCH", 10)
    lengths = [12, 4, 4, 4, 6]
    sentences = tk.parse_text(["go " * length for length in lengths], nlp)
    assert list(map(len, sentences)) == lengths
    assert batches == [[12], [4, 4], [4, 6]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a <e1>b", "text 1: a mark needs one <e1> and then one </e1>"),
        ("a <e1> </e1>", "text 1: the mark <e1> holds no word"),
        (" ", "text 1: it is empty"),
        (None, "text 1 must be a str"),
    ],
)
def test_bad_texts(nlp, text, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tk.parse_text(["Fine.", text], nlp)


def test_what_is_missing_is_named(monkeypatch):
    with pytest.raises(ValueError, match="python -m spacy download xx_absent_sm"):
        tk.parse_text(["a"], "xx_absent_sm")
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(ImportError, match=r"treekernels\[text\]"):
        tk.parse_text(["a"], "xx_absent_sm")
