"""The core's readers of lines against plain definitions, on sound and on faulty lines."""

import math
import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from treekernels import Tree, _core
from treekernels.formats.text import LineError, TextFile

FILE, RUN = TextFile("a"), _core.Run(1)


def joined(*pieces, separator="", most=6):
    return st.lists(st.sampled_from(pieces), max_size=most).map(separator.join)


def numbered(lines):
    return list(enumerate(lines, 1))


def require(condition):
    if not condition:
        raise ValueError


def finite(text):
    require(math.isfinite(float(text)))
    return float(text)


def assert_agree(read, naive):
    """Both give the same, or both refuse."""
    try:
        expected = naive()
    except ValueError:
        expected = "refused"
    try:
        found = read()
    except LineError:
        found = "refused"
    assert repr(found) == repr(expected)


def naive_vector(text):
    pairs = [pair.split(":") for pair in text.split()]
    vector = dict(sorted((int(index), finite(value)) for index, value in pairs))
    require(len(vector) == len(pairs))
    return vector


def naive_svmlight(line):
    label = r"(?!(?:\d+|qid):|\()[^\s|,]+"
    head = re.match(rf"\s*({label}(?:\s*,\s*(?:{label})?)*)?\s*(?:qid:(\S*))?\s*", line)
    texts, rest, trees = (head[1] or "").replace(",", " ").split(), line[head.end() :], []
    require(texts and (head[2] is None or re.fullmatch("[-+]?[0-9]+", head[2])))
    try:
        float(texts[0])
    except ValueError:
        labels = texts
    else:
        labels = [int(x) if x.is_integer() and abs(x) < 2**53 else x for x in map(finite, texts)]
        labels = [
            int(a) if re.fullmatch("[-+]?[0-9]+", a) else b
            for a, b in zip(texts, labels, strict=True)
        ]
    if rest.startswith(("|BT|", "|ET|")):
        forest, rest = rest.split("|ET|", 1)
        escaped = re.sub(r"(?<!\\)\(([()])\)", r"(\\\1)", forest).split("|BT|")[1:]
        trees = [Tree.parse(text) if text.strip() else None for text in escaped]
    vectors, closing, after = rest.partition("#")[0].partition("|EV|")
    require(not after.strip())
    vectors = list(map(naive_vector, vectors.split("|BV|"))) if closing or vectors.strip() else []
    y = tuple(labels) if "," in head[1] else labels[0]
    return [{"trees": trees, "vectors": vectors}], [y], [int(head[2])] if head[2] else []


LABELS = ["1", "-2.0", "0.5", "1_0", "٣", "1e30", "9007199254740993", "nan", "é", ",", ", ", "_"]


@given(
    st.sampled_from(LABELS) | joined(*LABELS, most=3),
    st.sampled_from(["", " ", " qid:7 ", " qid:x ", "\xa0"]),
    joined("|BT|", "|BT| (a b)", "|BT| (a (()) ", "|BT|(a ()))", "|BT| (é", most=2),
    st.sampled_from(["|ET|", "|ET| ", "|ET|", ""]),
    joined(" 3:0.5", " 1:2", "|BV|", " |EV|", " # é", " x", most=3),
)
def test_svmlight_equals_its_definition(labels, qid, forest, end, vectors):
    line, reader = labels + qid + forest + end + vectors, _core.SvmlightReader(has_trees=True)
    assert_agree(lambda: reader.read(FILE, [(1, line)], RUN), lambda: naive_svmlight(line))


def naive_kelp(line):
    opening, views = r"\s*\|B([A-Z]+)(?::([^|]*))?\|", {}
    require(first := re.search(opening, line))
    rest = line[first.start() :].rstrip()
    while rest:
        require((view := re.match(opening + r"(.*?)\|E\1\|", rest)) and view[1] != "X")
        kind, name, text, rest = view[1], view[2] or str(len(views)), view[3], rest[view.end() :]
        require(name not in views)
        if kind == "V":
            pairs = [pair.rsplit(":", 1) for pair in text.split()]
            views[name] = {key: finite(value) for key, value in pairs}
        elif kind == "DV":
            views[name] = np.array(list(map(finite, text.replace(",", " ").split())))
        else:
            views[name] = Tree.parse(text) if kind == "T" else text.strip()
    return [(tuple(re.findall(r"[^\s,](?:\S*[^\s,])?", line[: first.start()])), views)]


VIEWS = st.builds(
    "|B{0}{1}|{2}|E{0}| ".format,
    st.sampled_from(["T", "V", "DV", "S", "X"]),
    st.sampled_from(["", ":", ":é", ":1"]),
    joined("(a b)", "1", "a:b:2", "é:1e3", ",", "inf", "|", separator=" ", most=2),
)


@given(
    joined("a", "é", ",", " ", "|B"),
    st.lists(VIEWS, min_size=1, max_size=2),
    joined(" ", "", "x", most=1),
)
def test_kelp_equals_its_definition(labels, views, end):
    line = labels + "".join(views) + end
    assert_agree(
        lambda: _core.kelp_examples(FILE, [(1, line)], False, RUN), lambda: naive_kelp(line)
    )


@given(st.lists(joined(">", ">", "AC", "g", " ", "-", "é", most=3), max_size=6), st.integers(1, 6))
def test_fasta_equals_its_definition(lines, block):
    def naive():
        records = []
        for line in map(str.strip, [">first", *lines]):
            require(re.fullmatch(">.*|[A-Za-z*. -]*", line))
            if line.startswith(">"):
                records.append((line[1:].strip(), ""))
            else:
                records[-1] = records[-1][0], records[-1][1] + line.replace(" ", "")
        return records

    reader, every = _core.FastaReader(has_labels=False), numbered([">first", *lines])
    blocks = [every[start : start + block] for start in range(0, len(every), block)]
    assert_agree(lambda: [x for part in [*blocks, []] for x in reader.read(FILE, part)], naive)


def merged(texts, separator):
    pairs = [text.partition("=")[::2] for text in texts]
    return {name: separator.join(b for a, b in pairs if a == name) for name, _ in pairs}


@given(
    st.lists(joined("a", "b", "=", most=3), max_size=3),
    st.lists(
        st.tuples(
            st.sampled_from(["_", "é"]),
            joined("Entity=a", "Entity=b,é", "Entity=(a", "b", "b=c=d", separator="|", most=2),
            st.sampled_from(["_", "x", "x|_|y"]),
        ),
        min_size=1,
        max_size=5,
    ),
)
def test_conllu_equals_its_definition(comments, words):
    columns = ["FORM", "LEMMA", "HEAD", "MISC", "NE"]
    rows = [f"w\t{lemma}\t{at}\t{misc or '_'}\t{ne}" for at, (lemma, misc, ne) in enumerate(words)]
    found = _core.conllu_sentence(FILE, numbered([f"# {x} " for x in comments] + rows), columns)
    assert found["metadata"] == merged(comments, "\n")
    assert found["lemmas"] == tuple(lemma.replace("_", "w") for lemma, _, _ in words)
    assert found["heads"] == [None, *range(len(words) - 1)]
    others = [[f"NE={part}" for part in ne.split("|") if part != "_"] for _, _, ne in words]
    misc = [
        merged(filter(None, x[1].split("|") + ne), ",") for x, ne in zip(words, others, strict=True)
    ]
    assert found["misc"] == [tuple(notes.items()) for notes in misc]
    entities = [notes.get("Entity", "(") for notes in misc]
    runs = {x: "".join("01"[x in text and "(" not in text] for text in entities) for x in "abé"}
    spans = {name: re.fullmatch("0*(1+)0*", run) for name, run in runs.items()}
    assert found["marks"] == {name: span.span(1) for name, span in spans.items() if span}


@given(st.text("a'\"\\\x00\x85\xa0\u200b\U000e0001é😀1", max_size=4))
def test_a_message_quotes_as_python_does(head):
    try:
        _core.conllu_sentence(FILE, [(1, f"x{head}\tw")], ["HEAD", "FORM"])
        message = None
    except LineError as error:
        message = str(error)
    assert message == f"a, line 1: the head must be from 0 to 1, not {'x' + head!r}"


NUMBERS = st.sampled_from(["1", "-.5", "2.5e-1", "1_0", " 3", "x", ""])
WORDS = st.sampled_from(["a", "é b", "1", "a 0.5", ""])


@given(st.lists(st.tuples(WORDS, NUMBERS, NUMBERS).map(" ".join).filter(str.strip), max_size=2))
def test_word_vectors_equal_their_definition(lines):
    def naive():
        vectors = []
        for line in lines:
            fields = [" "] * (line[0] == " " and len(line.split()) == 2) + line.split()
            require(len(fields) == 3 or (len(fields) > 3 and "." not in fields[-3]))
            vectors.append((" ".join(fields[:-2]), np.array(list(map(float, fields[-2:])))))
        return vectors

    assert_agree(lambda: _core.WordVectorReader().read(FILE, numbered(["9 2", *lines])), naive)


@given(joined("a", " ", " ", "\n", "\0\0\x80?", "a a@", "\xff\xff", most=9), st.integers(0, 2))
def test_binary_word_vectors_equal_their_definition(text, count):
    def oddness(end):
        vector = np.frombuffer(data, "<f4", 1, end + 1)[0]
        return abs(math.frexp(vector)[1]) + 2 * end if np.isfinite(vector) else math.inf

    data, at, expected = text.encode("latin-1"), 0, []
    for _ in range(count):
        if words := re.compile(rb"\n?+(.[^ ]* )(?:[^\0- ]* )*+", re.DOTALL).match(data, at):
            ends = range(words.end(1) - 1, min(words.end(), len(data) - 4))
            if ends := [end for end in ends if data[end] == ord(" ")]:
                expected.append((words.start(1), min(ends, key=oddness)))
                at = expected[-1][1] + 5
    try:
        found = _core.word2vec_words(data, count, 1)
    except ValueError:
        found = None
    assert found == (expected if len(expected) == count and not data[at:].strip(b"\n") else None)
