import json

import pytest

import treekernels as tk
from samples import flight_requests
from treekernels.cli import main

ATIS = "BOS to new york EOS\t O O B-city I-city flight\nBOS EOS\tO hello\n"
PARALLEL = {"seq.in": "to new york\n\n", "seq.out": "O B-city I-city\n\n", "label": "flight\nhello"}
SAVED_AS = [
    str,
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: "\n" + text.replace("\t", "    ") + "\n\n",
]


@pytest.mark.parametrize("saved", SAVED_AS)
def test_both_layouts(saved, write, tmp_path):
    for name, text in PARALLEL.items():
        write(name, saved(text))
    for path in (write("a.iob", saved(ATIS)), tmp_path):
        data = tk.read_utterances(path)
        assert data.X == [["to", "new", "york"], []]
        assert data.tags == [["O", "B-city", "I-city"], []]
        city = {"name": "city", "value": "new york", "start": 1, "end": 3}
        assert data.frames == [
            {"intent": "flight", "slots": [city]},
            {"intent": "hello", "slots": []},
        ]


def test_labels_are_optional_and_stray_blank_lines_shift_nothing(write, tmp_path):
    write("seq.in", "a\n\nb c\n")
    write("seq.out", "O\nO B-x\n")
    data = tk.read_utterances(tmp_path)
    assert (data.X, data.intents) == ([["a"], ["b", "c"]], [None, None])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.iob": ATIS + "\nBOS a EOS\tO x"}, "a.iob, line 4: it has 3 words .* but 2 tags"),
        ({"a.iob": "a b\tO O"}, "line 1: expected BOS"),
        ({"a.iob": "\n"}, "empty"),
        ({"seq.in": "a\nb c", "seq.out": "O\nO"}, "seq.in, line 2: it has 2 words, but 1 tags"),
        ({"seq.in": "a", "seq.out": "O\nO"}, "seq.in, line 2: it has 0 words, but 1 tags"),
        ({"seq.in": "a\nb", "seq.out": "O\nO", "label": "x"}, "label, line 2: the intent is"),
        ({"seq.in": "\na\nb", "seq.out": "\nO\nO", "label": "x\n\ny"}, "line 2: the intent is"),
        ({"seq.in": "a", "seq.out": "O", "label": "x\ny"}, "label, line 2: .*no such line"),
    ],
)
def test_errors_name_the_line(files, message, write, tmp_path):
    paths = [write(name, text) for name, text in files.items()]
    with pytest.raises(ValueError, match=message):
        tk.read_utterances(paths[0] if len(paths) == 1 else tmp_path)


def test_the_command_line(cli, write, tmp_path, capsys):
    rows = zip(*flight_requests(80), strict=True)
    lines = [f"BOS {' '.join(X)} EOS\tO {' '.join(y)} {intent}\n" for X, y, intent in rows]
    data, model = write("train.iob", "".join(lines)), tmp_path / "m.tkm"
    cities = write("cities.txt", "oslo\nrome\nnew york\nlima\nla paz\n")
    text = write("text.txt", "show fares from la paz to oslo landing at about 3\n\nhm\n")

    cli(f"tagger train {data} -o {model} --tagger frames --n-best 5 --classes city={cities}")
    first, blank, second = map(json.loads, cli(f"tagger tag {model} {text}").splitlines())
    assert (first["intent"], first["slots"][0]["value"], second["text"]) == (
        "fares",
        "la paz",
        "hm",
    )
    assert (blank["text"], blank["slots"]) == ("", [])
    write("seq.in", text.read_text())
    assert cli(f"tagger tag {model} {tmp_path}") == cli(f"tagger tag {model} {text}")
    assert (
        main(f"tagger train {data} -o {cities} --tagger frames --classes c={cities}".split()) == 1
    )
    assert "also the input" in capsys.readouterr().err
    report = " ".join(cli(f"tagger score {model} {data}").split())
    assert "concept error rate: 0.00%" in report
    assert "frame accuracy: 100.00%" in report

    cli(f"tagger train {data} -o {model} --tagger generative --order 2")
    assert "to O\noslo B-to\n" in cli(f"tagger tag {model} {text} --format text")
    tagged = write("tagged.txt", cli(f"tagger tag {model} {data}"))
    assert cli(f"tagger score {tagged} --concepts") == cli(f"tagger score {model} {data}")


def test_atis(data):
    train, test = (
        tk.read_utterances(data / f"atis/atis.{p}.w-intent.iob") for p in ("train", "test")
    )
    assert (len(train.X), len(test.X)) == (4978, 893)
    tags = tk.GenerativeTagger().fit(train.X, train.tags).predict(test.X)
    assert tk.concept_error_rate(test.tags, tags) <= 0.085
