"""Small generated examples."""

import random
import re

import numpy as np

from treekernels import Sentence, Tree

MINILM = "Xenova/all-MiniLM-L6-v2"
# The line in which a command says how it read a table.
COLUMNS_TAKEN = "treekernels: reading .*: inputs from column.*\n"
OPENERS = {"HUM": "who", "LOC": "where", "NUM": "when"}


def _phrase(rng, depth):
    noun = f"(NP (D {rng.choice(['a', 'the'])}) (N n{rng.randrange(30)}))"
    if depth == 0 or rng.random() < 0.5:
        return noun
    return f"(NP {noun} (PP (P {rng.choice(['of', 'in'])}) {_phrase(rng, depth - 1)}))"


def labelled_trees(count, seed=0):
    """Questions whose first word gives their class."""
    rng = random.Random(seed)
    labels = [list(OPENERS)[number % 3] for number in range(count)]
    texts = [
        f"(Q (WH {OPENERS[label]}) (VP (V v{rng.randrange(8)}) {_phrase(rng, 3)}))"
        for label in labels
    ]
    return [Tree.parse(text) for text in texts], labels


def marked_sentences(count, seed=0):
    """Three nouns, of which two are marked. The verb and the marks' order give the relation."""
    rng, X, y = random.Random(seed), [], []
    for number in range(count):
        verb, order = ("causes", "holds")[number % 2], ("e1", "e2")[:: 1 if number % 4 < 2 else -1]
        words = [f"n{rng.randrange(20)}", verb, *(f"n{rng.randrange(20)}" for _ in "ab")]
        marks = dict(zip(order, [(0, 1), (2, 3)], strict=True))
        relations = ["nsubj", "root", "obj", "obl"]
        X.append(Sentence(words, words, "NVNN", [1, None, 1, 1], relations, marks=marks))
        y.append(f"{verb}({','.join(order)})")
    return X, y


def dna_with_motif(count, length):
    """Every other sequence holds GATTACAGG, and has the label 1."""
    rng, X = random.Random(0), []
    for number in range(count):
        bases, at = rng.choices("ACGT", k=length), rng.randrange(length - 9)
        bases[at : at + 9] = bases[at : at + 9] if number % 2 else "GATTACAGG"
        X.append("".join(bases))
    return X, np.resize([1, -1], count)


def chain(depth, label="A"):
    """`depth` inner nodes over one leaf."""
    return Tree.parse(f"({label} " * depth + "x" + ")" * depth)


def full_binary(depth, leaf="x"):
    tree = Tree(leaf)
    for _ in range(depth):
        tree = Tree("A", [tree, tree])
    return tree


def chunked_sentences(count, seed=0):
    """Tokens of a word and a part of speech, with IOB2 tags. Noun phrases can touch."""
    rng = random.Random(seed)
    phrases = [
        ("NP", "DN"),
        ("NP", "DJN"),
        ("NP", "R"),
        ("VP", "V"),
        ("ARGM-LOC", "PL"),
        (None, ","),
    ]
    X, y = [], []
    for _ in range(count):
        chosen = rng.choices(phrases, k=rng.randint(1, 5))
        X.append([(f"{tag.lower()}{rng.randrange(9)}", tag) for _, tags in chosen for tag in tags])
        y.append(
            [
                f"{'I' if place else 'B'}-{kind}" if kind else "O"
                for kind, tags in chosen
                for place in range(len(tags))
            ]
        )
    return X, y


def flight_requests(count, seed=0):
    """Words, tags and intents. A time's concept follows from a verb beyond any trigram's reach."""
    random = np.random.default_rng(seed)
    cities = [["oslo"], ["rome"], ["new", "york"], ["lima"]]
    X, y, intents = [], [], []
    for _ in range(count):
        intent, verb = random.choice(["flights", "fares"]), random.choice(["leaving", "landing"])
        words, tags = ["show", str(intent)], ["O", "O"]
        for role in ("from", "to"):
            city = cities[random.integers(len(cities))]
            words += [role, *city]
            tags += ["O", f"B-{role}", *[f"I-{role}"] * (len(city) - 1)]
        X.append([*words, str(verb), "at", "about", str(random.integers(1, 10))])
        y.append([*tags, "O", "O", "O", f"B-{verb}_time"])
        intents.append(str(intent))
    return X, y, intents


LSGKM_MODEL = (
    "svm_type c_svc\nkernel_type gkm_cnt\nL 3\nk 2\nd 1\nnr_class 2\ntotal_sv 2\nrho 0.5\n"
    "label 1 -1\nnr_sv 1 1\nSV\n2 ANA\n-2 CCC\n"
)
SVMLIGHT_SUPPORT = ["2 |BT| (A (B c)) |ET| 1:1 |EV|", "-1 |BT| (A (B d)) |ET| 2:1 |EV|"]


def svmlight_model(kind=5, support=SVMLIGHT_SUPPORT, **changes):
    flags = {"-d": 2, "-s": 1, "-r": 1, "-L": 1, "-T": 0.5, "-C": "+", "-F": 1, "-S": 0, "-M": 1}
    flags |= {"-N": 0, "-V": "S", "-W": "S", "-U": 0}
    flags |= {f"-{name}": value for name, value in changes.items()}
    header = [f"{value} # kernel parameter {flag} " for flag, value in flags.items()]
    counts = ["3 # number of support vectors plus 1", "0.25 # threshold b, each following line"]
    return "\n".join(
        ["SVM-light Version V5.01-TK-1.5", f"{kind} # kernel type", *header, *counts, *support]
    )


def annotated(marked):
    """The texts and spans of lines such as "to [Oslo:city]"."""
    texts, lists = [], []
    for line in marked:
        text, spans = "", []
        for plain, value, name in re.findall(r"(?s)([^[]*)(?:\[(.*?):(\w+)\]|$)", line):
            start, text = len(text + plain), text + plain + value
            span = {"name": name, "value": value, "char_start": start, "char_end": len(text)}
            spans += [span] * bool(name)
        texts.append(text)
        lists.append(spans)
    return texts, lists


def rare_entities(count, seed=0):
    """A new word after "met" is an entity three times in ten, so "none" is always likelier."""
    random, X, y = np.random.default_rng(seed), [], []
    for row in range(count):
        verb = random.choice(["met", "saw"])
        X.append(["we", str(verb), f"w{seed}x{row}x", "there"])
        y.append(["O", "O", "B-x" if verb == "met" and random.random() < 0.3 else "O", "O"])
    return X, y


ANSWERS = [
    ("Who wrote Hamlet?", "Hamlet was written by William Shakespeare.", 1),
    ("Who wrote Hamlet?", "Hamlet is a long play.", 0),
    ("When did Troy fall?", "Troy had high walls.", 0),
    ("When did Troy fall?", "Troy fell in 1184 BC.", 1),
    ("Who painted Guernica?", "Guernica was painted by Pablo Picasso.", 1),
    ("Who painted Guernica?", "Guernica is a small town.", 0),
    ("Where was Ibsen born?", "Ibsen was born in Norway.", 1),
    ("Where was Ibsen born?", "Ibsen had a white beard.", 0),
    ("Who discovered radium?", "Radium is a heavy metal.", 0),
    ("Who discovered radium?", "Radium was discovered by Marie Curie.", 1),
    ("How many moons has Mars?", "Mars has two moons.", 1),
    ("How many moons has Mars?", "Mars is a red planet.", 0),
]
