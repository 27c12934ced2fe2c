"""`FrameParser` on text as people type it, and its details."""

import json
import unicodedata
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import treekernels as tk
from samples import flight_requests
from treekernels.tagging.taggers import reranking
from treekernels.tagging.texts.tokeniser import Tokeniser

X, Y, INTENTS = flight_requests(120)
FRAMES = [{"intent": intent, "slots": tags} for intent, tags in zip(INTENTS, Y, strict=True)]
TEXT = "show fares from new york to rome landing at about 7"


@pytest.fixture(scope="module")
def parser():
    return tk.FrameParser().fit(X, FRAMES)


def without_values(frame):
    return frame["intent"], [(slot["name"], slot["start"], slot["end"]) for slot in frame["slots"]]


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        (f"{TEXT}.", ["new york", "rome", "7"]),
        (f"{TEXT.upper()} !!! 😀", ["NEW YORK", "ROME", "7"]),
        (
            ' Show fares, from "New\t York" to (Rome), landing at about 7?',
            ["New York", "Rome", "7"],
        ),
    ],
)
def test_punctuation_and_capitals_change_nothing(parser, typed, values):
    frame = parser.parse(typed, details=True)
    assert without_values(frame) == without_values(parser.parse(TEXT))
    assert [slot["value"] for slot in frame["slots"]] == values
    spans = [typed[slot["char_start"] : slot["char_end"]] for slot in frame["slots"]]
    assert [" ".join(span.split()) for span in spans] == values
    assert frame["confidence"] == parser.parse(TEXT, details=True)["confidence"]
    assert parser.score([typed], [parser.parse(typed)]) == 1


def test_the_kernel_looks_further_only_where_that_saves_errors(monkeypatch, parser):
    assert parser.tagger_.scorer_.reach == 4
    monkeypatch.setattr(reranking, "_LEAST_SENTENCES", len(X))
    # Within no reach at all, the kernel could mend nothing.
    for reaches, expected in [((1e-9, 30), 30), ((30, 40), 30)]:
        monkeypatch.setattr(reranking, "_REACHES", reaches)
        short_sighted = tk.RerankingTagger(tk.CRFTagger("F:0:0 F:-1:0"))
        model = tk.FrameParser(short_sighted, probability=False).fit(X, FRAMES)
        assert (model.tagger_.scorer_.reach, model.score(X, FRAMES)) == (expected, 1)


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC"), ("NFD", "NFD")], ids=" ".join)
def test_both_spellings_are_one_word_and_offsets_count_what_was_typed(forms):
    texts = ["été au Café's, 한국", "été au cafe, 한국"]
    learned, typed = ([unicodedata.normalize(form, text) for text in texts] for form in forms)
    end = learned[0].index("'")
    places = [{"name": "bar", "char_start": learned[0].index("C"), "char_end": end}]
    frames = [{"intent": "a", "slots": [*places, ("land", "한국")]}, {"intent": "b", "slots": []}]
    found = (
        tk.FrameParser(probability=False).fit(learned * 5, frames * 5).predict(typed, details=True)
    )
    assert [frame["intent"] for frame in found] == ["a", "b"]
    values = [unicodedata.normalize(forms[1], value) for value in ("Café", "한국")]
    assert [slot["value"] for slot in found[0]["slots"]] == values
    assert [typed[0][slot["char_start"] : slot["char_end"]] for slot in found[0]["slots"]] == values


def test_only_details_add_keys(parser):
    plain, detailed = parser.parse(TEXT), json.loads(json.dumps(parser.parse(TEXT, details=True)))
    assert list(plain) == ["intent", "slots"]
    assert list(plain["slots"][0]) == ["name", "value", "start", "end"]
    assert detailed.keys() - plain.keys() == {"confidence"}
    assert list(detailed["slots"][0])[4:] == ["char_start", "char_end", "confidence"]
    assert parser.predict([], details=True) == []


@given(st.lists(st.sampled_from([*TEXT.split(), *" \n.,'’-()İß😀", "  ", "\u0301"]), max_size=14))
def test_offsets_and_word_numbers_hold_for_any_text(parser, parts):
    text = "".join(part + " " * (len(part) > 2) for part in parts)
    frame = parser.parse(text, details=True)
    assert without_values(frame) == without_values(parser.parse(text))
    for slot in frame["slots"]:
        assert slot["value"] == " ".join(text[slot["char_start"] : slot["char_end"]].split()) != ""
        assert slot["value"] in " ".join(text.split()[slot["start"] : slot["end"]])
    assert all(0 < answer["confidence"] < 1 for answer in [frame, *frame["slots"]])


@pytest.mark.parametrize(
    ("training", "typed", "tokens"),
    [
        ("what s on", "What's on?", "what s on"),
        ("what's on in st. louis", "What’s on in St. Louis.", "what's on in st. louis"),
        ("do n't , it 's ok .", "Don't, Bob's ok.", "do n't , bob 's ok ."),
        ("st . louis", "St. Paul.", "st . paul"),
        ("hip hop at 7:30", "hip-hop at 8:45, -5 or .5 $9 c++", "hip hop at 8:45 -5 or .5 $9 c++"),
        ("set it", "set 21.5, 1,000 or 4/5 at 7:30", "set 21.5 1,000 or 4/5 at 7:30"),
        ("at 7 pm", "\ufeff*At* 7 P.M.? in D.C.~ `ok`🙂 👍🏽", "at 7 pm in d.c. ok"),
        ("Call will will Will", "Call Will", "Call Will"),
        ("fly to Rome", "FLY TO ROME", "fly to Rome"),
        ("pay the bill to Bill", "Pay Bill the bill", "pay Bill the bill"),
    ],
)
def test_text_is_tokenised_as_the_training_data_was(training, typed, tokens):
    tokeniser = Tokeniser().having_seen([words := training.split()], [["O"] * len(words)])
    pieces = tokeniser.core.pieces(typed.split(), True)
    assert [piece[0] for piece in pieces] == tokens.split()


def test_training_texts_may_have_punctuation_around_values():
    texts = ['Play "Help!" now.', "Play Wham!", "Play Help (live), please."]
    values = ["Help!", "Wham", "Help (live)"]
    frames = [{"intent": "play", "slots": [("song", value)]} for value in values]
    parser = tk.FrameParser().fit(texts * 3, frames * 3)
    assert [frame["slots"][0]["value"] for frame in parser.predict(texts)] == values
    assert parser.score(texts, frames) == 1


def test_a_value_may_be_part_of_a_word():
    texts = ["play Adele's album", "weather in Paris,France", "set it to 21.5"]
    slots = [[("artist", "Adele")], [("city", "Paris"), ("land", "France")], [("n", "21.5")]]
    frames = [{"intent": "a", "slots": pairs} for pairs in slots]
    parser = tk.FrameParser(probability=False).fit(texts * 3, frames * 3)
    found = parser.predict(texts)
    assert [[(s["name"], s["value"]) for s in frame["slots"]] for frame in found] == slots
    assert parser.score(texts, found) == 1
    assert parser.score(texts[:1], [{"intent": "a", "slots": [("artist", "Adele's")]}]) == 0
    with pytest.raises(ValueError, match="not in the utterance"):
        parser.fit(texts[2:], [{"intent": "a", "slots": [("n", "5")]}])


def test_rare_marks_count_where_training_gave_them_a_meaning():
    rare = {
        "?": ("help", []),
        "👍": ("yes", []),
        "rate it 👎": ("rate", ["👎"]),
        "play Help!": ("play", ["Help!"]),
    }
    rows = [
        *rare.items(),
        *[("play jazz", ("play", ["jazz"])), ("rate it ok", ("rate", ["ok"]))] * 300,
    ]
    frames = [
        {"intent": intent, "slots": [("x", v) for v in values]} for _, (intent, values) in rows
    ]
    parser = tk.FrameParser(probability=False).fit([text for text, _ in rows], frames)
    for text, expected in [*rare.items(), ("play jazz!", ("play", ["jazz"]))]:
        frame = parser.parse(text)
        assert (frame["intent"], [slot["value"] for slot in frame["slots"]]) == expected


def test_an_active_learner_asks_for_the_unfamiliar():
    learner = tk.ActiveLearner(tk.FrameParser(tk.PerceptronTagger())).teach(X[:20], FRAMES[:20])
    assert learner.query([TEXT, "cancel my card", X[0]], 1).tolist() == [1]


def test_an_order_asks_for_the_generative_first_pass():
    tagger = tk.FrameParser().set_params(tagger__C=1).set_params(tagger__base__order=2).tagger
    assert (tagger.C, tagger.base.order) == (1, 2)


def test_tokens_keep_their_numbers_and_columns():
    tokens = [[(word, str(len(word))) for word in words] for words in X]
    parser = tk.FrameParser(probability=False).fit(tokens, FRAMES)
    typed = [("-", "1"), *((word.upper(), cell) for word, cell in tokens[0]), (".", "1")]
    starts = [
        [slot["start"] for slot in parser.parse(given)["slots"]] for given in (tokens[0], typed)
    ]
    assert starts[1] == [start + 1 for start in starts[0]] != []
    assert parser.parse(typed, details=True)["confidence"] is None


def test_slots_fit_the_intent():
    names = [f"name{number}" for number in range(30)]
    kinds = {"play": "song", "watch": "film"}
    texts = [f"{verb} please could you now just get {name}" for verb in kinds for name in names]
    frames = [
        {"intent": t[:5].strip(), "slots": [(kinds[t[:5].strip()], t.split()[-1])]} for t in texts
    ]
    parser = tk.FrameParser(probability=False).fit(texts, frames)
    queries = [text.replace("name", "new") for text in texts] + ["get name1", "play watch name2"]
    for frame in parser.predict(queries):
        assert {slot["name"] for slot in frame["slots"]} <= {kinds[frame["intent"]]}
    assert parser.score(texts, frames) == 1


def test_its_parts_work_alone(parser):
    assert parser.tagger_.predict(X[:9]) == parser.tagger_.base_.predict(X[:9]) == Y[:9]
    assert parser.intent_.predict(X[:9]).tolist() == INTENTS[:9]
    [best] = parser.tagger_.nbest(X[:1], 3)
    assert len({tuple(tags) for tags, _ in best}) == len(best) > 1
    assert len(parser.parse(TEXT.split() * 30, details=True)["slots"]) > 60


@pytest.mark.parametrize("tagger", [None, tk.SVMTagger(), tk.GenerativeTagger()], ids=repr)
def test_confidence_follows_the_share_of_right_frames(tagger):
    X, y, intents = flight_requests(300)
    # Nobody can tell which way the annotator will go with a fare.
    coins = np.random.default_rng(0).choice(["cheap", "dear"], len(X))
    intents = [
        coin if intent == "fares" else intent for intent, coin in zip(intents, coins, strict=True)
    ]
    frames = [{"intent": intent, "slots": tags} for intent, tags in zip(intents, y, strict=True)]
    parser = tk.FrameParser(tagger).fit(X[:150], frames[:150])
    found = parser.predict(X[150:], details=True)
    confidence = np.array([frame["confidence"] for frame in found])
    assert confidence.mean() == pytest.approx(parser.score(X[150:], frames[150:]), abs=0.12)
    is_toss = np.isin(intents[150:], coins)
    assert confidence[is_toss].mean() < confidence[~is_toss].mean()


def test_files_give_the_same_details(parser, tmp_path):
    tk.save(parser, tmp_path / "m.tkm")
    loaded = tk.load(tmp_path / "m.tkm")
    assert loaded.parse(f"{TEXT}!", details=True) == parser.parse(f"{TEXT}!", details=True)
    assert clone(loaded).get_params() == parser.get_params()


@pytest.mark.parametrize(("version", "has_confidence"), [(1, False), (2, True)])
def test_details_from_each_format_version(version, has_confidence):
    parser = tk.load(Path(__file__).parents[1] / "models" / f"frames-v{version}.tkm")
    assert parser.score(X[:6], FRAMES[:6]) == 1
    frame = parser.parse(X[0], details=True)
    assert (frame["confidence"] is not None) == has_confidence
    assert frame["slots"][0]["char_end"] > frame["slots"][0]["char_start"] > 0


def test_the_commands_give_details_and_select_by_them(cli, write, parser, tmp_path):
    tk.save(parser, model := tmp_path / "m.tkm")
    texts = [f"  {TEXT.title()}.", "cancel my card"]
    data = write("new.txt", "\r\n".join(texts))
    lines = list(map(json.loads, cli(f"tagger tag {model} {data} --details").splitlines()))
    assert lines == [{"text": text, **parser.parse(text, details=True)} for text in texts]
    chosen = cli(f"tagger select {model} {data} --format text --strategy confidence -n 1")
    assert chosen.split() == texts[1].split()


def test_a_parser_that_never_errs_still_doubts_nonsense():
    X, y = [], []
    for start, end in permutations(["oslo", "rome", "paris", "lima", "cairo"], 2):
        X += [f"show me flights from {start} to {end}", f"how much is a ticket to {end}"]
        y.append({"intent": "flight", "slots": [("from", start), ("to", end)]})
        y.append({"intent": "fare", "slots": [("to", end)]})
    texts = ["How much is a ticket to Rome?", "How much is a ticket to Bern?", "play some jazz"]
    known, new, nonsense = tk.FrameParser().fit(X, y).predict(texts, details=True)
    assert known["confidence"] > new["confidence"] > 0.7
    assert nonsense["confidence"] < 0.4
