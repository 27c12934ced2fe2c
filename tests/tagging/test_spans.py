"""Taggers on raw text: spans in, spans out, and the files of annotation tools."""

import json
import pickle
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import treekernels as tk
from estimators import TAGGERS
from released import FOLDER
from samples import annotated
from treekernels.cli import main
from treekernels.tagging.texts.tokeniser import PLAIN
from treekernels.tagging.texts.training import bounds_of

PLACES = ["Paris", "Oslo", "New York", "Köln", "Rome"]
TEXTS, SPANS = annotated(
    [
        form.format(place)
        for place in PLACES
        for form in ("I live in [{}:LOC].", "We flew to [{}:LOC], they said.", "No news today.")
    ]
)
MODELS = TAGGERS | {"voting": tk.VotingTagger(weights="uniform")}


@pytest.fixture(scope="module")
def crf():
    return tk.CRFTagger().fit(TEXTS, SPANS)


def values(model, text):
    [spans] = model.spans([text])
    assert all(text[span["char_start"] : span["char_end"]] == span["value"] for span in spans)
    return [span["value"] for span in spans]


def as_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@pytest.mark.parametrize("tagger", MODELS.values(), ids=MODELS)
def test_every_tagger_learns_from_spans_and_gives_them(tagger, tmp_path):
    tk.save(model := clone(tagger).fit(TEXTS, SPANS), tmp_path / "m.tkm")
    assert model.score(TEXTS, SPANS) == 1
    queries = ["", " 😀 We  flew to\n(New York), they said!!", "No news."]
    found = model.spans(queries)
    assert [[span["value"] for span in spans] for spans in found] == [[], ["New York"], []]
    assert ("confidence" in found[1][0]) == isinstance(tagger, tk.CalibratedTagger)
    assert tk.load_scorer(tmp_path / "m.tkm").spans(iter(queries)) == found
    assert pickle.loads(pickle.dumps(model)).predict(queries) == found


def test_a_tagger_that_learned_from_tokens_reads_texts(cli, write, tmp_path):
    X = [["i", "live", "in", *place.lower().split()] for place in PLACES]
    y = [["O"] * 3 + ["B-LOC"] + ["I-LOC"] * (len(words) - 4) for words in X]
    tk.save(model := tk.CRFTagger().fit(X, y), path := tmp_path / "m.tkm")
    assert values(model, "I live in Paris.") == ["Paris"]
    command = f"tagger tag {path} {write('a.txt', 'I live in New * York.')} --format text"
    assert cli(command).split("\n")[3:7] == ["New B-LOC", "* I-LOC", "York I-LOC", ". O"]
    assert json.loads(cli(f"{command} --details"))["spans"][0]["char_start"] == 10


def test_a_file_without_a_tokeniser_reads_texts():
    assert values(tk.load_scorer(FOLDER / "nfd-crf-v2.tkm"), "un café crème.")[0][:4] == "café"


@pytest.mark.parametrize(
    ("training", "text", "expected"),
    [
        (["明天[北京:c]天气", "今天[上海:c]天气", "天气好"], "今天北京天气？", ["北京"]),
        (["ไป[กรุงเทพ:c]วันนี้", "วันนี้ฝนตก"], "วันนี้ไปกรุงเทพ", ["กรุงเทพ"]),
        (["ran [20:n]km", "ran [7:n]km today"], "ran 35.5km.", ["35.5"]),
        (["[aspirin:d]-induced pain", "a well-known pain"], "heparin-induced pain", ["heparin"]),
        (["[서울:c]에서 왔다", "[부산:c]에서 왔다"], "인천에서 왔다", ["인천"]),
        (["an anti[viral:x] drug", "an anti[fungal:x] drug"], "an antitoxic drug", ["toxic"]),
        (["call get[User:x] now", "call set[Name:x] now"], "call putFile now", ["File"]),
    ],
)
def test_a_span_may_lie_inside_a_word(training, text, expected):
    texts, spans = annotated(training * 4)
    frames = [{"intent": None, "slots": slots} for slots in spans]
    for model in (
        tk.CRFTagger().fit(texts, spans),
        tk.FrameParser(tk.CRFTagger(), probability=False).fit(texts, frames),
    ):
        assert model.spans(texts) == spans
        assert values(model, text) == expected


def test_a_slots_value_may_lie_in_a_word_or_in_text_without_spaces():
    texts, slots = ["明天北京天气", "run 20km"], [[("city", "北京")], [("n", "20")]]
    frames = [{"intent": "a", "slots": pairs} for pairs in slots]
    parser = tk.FrameParser(probability=False).fit(texts * 3, frames * 3)
    assert [values(parser, text) for text in texts] == [["北京"], ["20"]]


@pytest.mark.parametrize("words", [["明天", "北京", "天气"], list("明天北京天气")], ids=len)
def test_text_without_spaces_is_cut_as_the_training_tokens_were(words):
    tags = [{"北": "B-c", "京": "I-c"}.get(word[0], "O") for word in words]
    model = tk.CRFTagger().fit([words] * 3, [tags] * 3)
    assert model.scorer_._read_texts(["明天北京天气"])[0].words() == [words]
    assert values(model, "明天北京天气。") == ["北京"]


def naive_tokens(text):
    """Of the alphabet below: marks come off the edges of words, and a Han character is a token."""
    for word in re.findall(r"京|[^\s京]+", text):
        head, body, tail = re.fullmatch(r"([!(,]*)(.*?)([!(,]*)", word).groups()
        yield from [*head, *filter(None, [body]), *tail]


@given(st.text("aé1!(,-京 \n", max_size=12), st.sampled_from(["NFC", "NFD"]))
def test_the_plain_tokeniser_equals_its_definition(text, form):
    typed = unicodedata.normalize(form, text)
    [bounds] = bounds_of(PLAIN, [typed])
    assert bounds.tokens(typed) == list(naive_tokens(typed))


@given(st.lists(st.sampled_from([*PLACES, " in ", *" \n.’()İß😀京\u0301하"]), max_size=12))
def test_offsets_hold_for_any_text(crf, parts):
    text = "".join(parts)
    assert all(value == value.strip() != "" for value in values(crf, text))
    _, offsets = crf.scorer_._read_texts([text])
    assert offsets.ravel().tolist() == sorted(offsets.ravel())


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([(0, 4, "a"), (3, 7, "b")], r"a at 0\.\.4 \('to o'\) and b at 3\.\.7 .* overlap"),
        ([(3, 8, "a")], "outside its text, which has 7"),
        ([(-1, 2, "a")], "outside its text"),
        ([(2, 3, "a")], "holds no word"),
        ([(3, 7, "O")], "other than O"),
        ([("3", 7, "a")], "integers"),
        ([{"label": "a", "start": 2, "end": 6, "text": "oslo"}], "covers ' osl', not 'oslo'"),
        (["O", "B-a"], "split the text"),
    ],
)
def test_bad_spans_are_named_with_their_text_or_line(spans, message, write):
    with pytest.raises(ValueError, match=f"text 1: .*{message}"):
        tk.CRFTagger().fit(["hi", "to oslo"], [[], spans])
    lines = as_lines([{"text": "hi"}]) + "\n" + as_lines([{"text": "to oslo", "spans": spans}])
    with pytest.raises(ValueError, match=f"a.jsonl, line 3: .*{message}"):
        tk.read_spans(write("a.jsonl", lines))


@pytest.mark.parametrize(
    "record",
    [
        {"spans": [{"start": 3, "end": 7, "label": "c", "token_start": 1}], "answer": "accept"},
        {"spans": [{"start": 2, "end": 7, "label": "c"}] * 2, "label": "travel"},
        {"label": [[3, 7, "c"]], "Comments": []},
        {"labels": [[3, 7, "c"]]},
        {"entities": [{"id": 1, "label": "c", "start_offset": 3, "end_offset": 7}]},
        {"spans": [{"name": "c", "char_start": 3, "char_end": 7}]},
    ],
)
def test_the_layouts_of_prodigy_and_doccano(record, write):
    lines = as_lines([{"text": "to oslo"} | record, {"text": "a\u2028b"}])
    found = tk.read_spans(write("a.jsonl", "\ufeff" + lines.replace("\n", "\r\n\r\n")))
    [[span], _] = found[1]
    assert span.pop("id", None) == (1 if '"id": 1' in json.dumps(record.get("entities")) else None)
    assert found == annotated(["to [oslo:c]", "a\u2028b"])


def test_rejected_lines_are_named_and_overlaps_can_be_read(write):
    record = {"text": "ab", "label": [[0, 2, "x"], [1, 2, "y"]]}
    path = write("a.jsonl", as_lines([record, record | {"answer": "reject"}]))
    with pytest.warns(UserWarning, match="left out 1 line.*line 2"):
        [spans] = tk.read_spans(path, overlaps=True)[1]
    assert [span["value"] for span in spans] == ["ab", "b"]
    for lines, message in [('[{"text": "a"}]', "line 1: .*a line"), ('{"text": "a"}', "no line")]:
        with pytest.raises(ValueError, match=message):
            tk.read_spans(write("b.jsonl", lines))


def test_spans_for_relations_keep_their_order_ids_and_parts(write):
    spans = [
        {"id": 9, "label": "b", "start_offset": 9, "end_offset": 13},
        {"name": "a", "char_start": [0, 14], "char_end": [4, 19]},
    ]
    path = write("a.jsonl", as_lines([{"text": "loop and thia drugs", "entities": spans}]))
    [[first, second]] = tk.read_spans(path, overlaps=True)[1]
    assert first == {"name": "b", "value": "thia", "char_start": 9, "char_end": 13, "id": 9}
    assert second == spans[1] | {"value": "loop drugs"}
    with pytest.raises(ValueError, match=r"line 1: .*no discontinuous span"):
        tk.read_spans(path)


def test_offsets_that_count_an_emoji_twice_are_refused(write):
    def read(span):
        return tk.read_spans(
            write("a.jsonl", as_lines([{"text": "😀 in Oslo now", "label": [span]}]))
        )

    with pytest.raises(ValueError, match=r"line 1: .*UTF-16"):
        read([6, 10, "city"])
    assert read([5, 9, "city"])[1][0][0]["value"] == "Oslo"
    assert read({"label": "x", "start": 6, "end": 10, "value": "slo"})[1][0][0]["value"] == "slo"


def test_train_does_not_take_spans_for_classes(write, tmp_path, capsys):
    data = write("a.jsonl", as_lines([{"text": t, "label": [[0, 1, "x"]]} for t in TEXTS]))
    assert main(["train", str(data), "-o", str(tmp_path / "m.tkm")]) == 1
    assert "treekernels tagger train" in capsys.readouterr().err


def test_the_commands_go_from_json_lines_to_offsets(cli, crf, write, tmp_path, capsys):
    records = [{"id": 7, "text": t, "spans": s} for t, s in zip(TEXTS, SPANS, strict=True)]
    data, model = write("a.jsonl", as_lines(records)), tmp_path / "m.tkm"
    cli(f"tagger train {data} -o {model}")
    assert type(tk.load(model)) is tk.CRFTagger
    assert list(map(json.loads, cli(f"tagger tag {model} {data}").splitlines())) == records
    texts = write("a.txt", "\nI live in Oslo.")
    lines = cli(f"tagger tag {model} {texts}").splitlines()
    assert [json.loads(line)["spans"] for line in lines] == crf.spans(["", "I live in Oslo."])
    assert json.loads(cli(f"tagger select {model} {data} -n 1")) in records

    records[0]["spans"] = [(0, 1, "PER")]
    gold = write("b.jsonl", as_lines(records))
    report = cli(f"evaluate {model} {gold}")
    assert report == cli(f"tagger score {model} {gold}")
    assert "LOC 90.00% 100.00% 94.74% 9 PER 0.00% 0.00% 0.00% 1" in " ".join(report.split())
    assert main(["tagger", "train", str(data), "-o", str(model), "--degree", "3"]) == 1
    assert "add --tagger svm" in capsys.readouterr().err


def test_evaluate_takes_column_files(cli, crf, write, tmp_path):
    tk.save(crf, model := tmp_path / "m.tkm")
    data = write("a.txt", "I B-PER\nlive O\nin O\nOslo B-LOC\n")
    report = cli(f"evaluate {model} {data}")
    assert report.split()[:6] == ["precision:", "100.00%", "recall:", "50.00%", "F1:", "66.67%"]


def test_an_active_learner_takes_texts():
    learner = tk.ActiveLearner(tk.CRFTagger()).teach(TEXTS, SPANS)
    assert learner.query([TEXTS[0], "Zork flew, Quux lives."], 1).tolist() == [1]


def test_a_tagger_of_several_columns_says_why_it_takes_no_text():
    model = tk.PerceptronTagger().fit([[("a", "DT")]], [["B-NP"]])
    with pytest.raises(TypeError, match="reads 2 columns"):
        model.spans(["a"])
