"""One quick check of each job on real data, with the defaults.

Each learns from a training set or a small part of one, and is scored on no test set. Each floor
lies one to three points under the measured figure, so that it catches a fault and not noise.
Classifying trees is checked against its peer in `learners/test_svc.py`.
"""

import ast
import gzip
import math
import random
import sysconfig
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

import treekernels as tk

MODULES = (
    "base64 calendar cmd csv difflib fnmatch getopt gzip heapq netrc sched shlex textwrap wave"
)


def rows_of(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [line.rstrip("\r\n").split("\t") for line in file]


def split(X, y, learned, scored):
    order = random.Random(0).sample(range(len(X)), learned + scored)
    parts = order[:learned], order[learned:]
    return [([X[row] for row in part], [y[row] for row in part]) for part in parts]


def test_texts_on_banking77(data):
    examples = tk.read_examples(data / "banking77/train.csv.gz")
    train, held_out = split(examples.X, examples.y, 2000, 2000)
    assert tk.SVC(tk.TextKernel()).fit(*train).score(*held_out) > 0.82


def test_pairs_on_sick(data):
    pytest.importorskip("en_core_web_sm", reason="spaCy's English model is absent")
    rows = rows_of(data / "sick/train.tsv.gz")[1:]
    train, held_out = split([(row[1], row[2]) for row in rows], [row[4] for row in rows], 400, 300)
    assert tk.SVC(tk.PairKernel()).fit(*train).score(*held_out) > 0.79


def test_ranking_on_mq2008(data):
    train, held_out = (tk.read_examples(data / f"mq2008/{part}.txt") for part in ("train", "vali"))
    scores = tk.RankSVM(tk.LinearKernel()).fit(train.X, train.y, train.qid).predict(held_out.X)
    assert tk.ranking_scores(held_out.y, scores, held_out.qid).map > 0.66


def test_relations_on_semeval(data):
    examples = tk.read_examples(data / "semeval/train.conllu.gz")
    train, (X, y) = split(examples.X, examples.y, 1200, 800)
    assert tk.relation_f1(y, tk.RelationClassifier().fit(*train).predict(X)) > 0.67


def test_rare_entities_on_wnut(data):
    train, held_out = (tk.read_columns(data / f"wnut17/{p}.conll.gz") for p in ("train", "dev"))
    assert tk.CRFTagger().fit(*train).score(*held_out) > 0.34


def test_chunks_on_conll2000(data):
    train, held_out = split(*tk.read_columns(data / "conll2000/train.txt"), 1000, 1000)
    assert tk.CRFTagger().fit(*train).score(*held_out) > 0.91


def test_frames_on_snips(data):
    rows = rows_of(data / "snips/train.tsv.gz")
    frames = [{"intent": intent.strip(), "slots": tags.split()} for _, tags, intent in rows]
    train, held_out = split([words.split() for words, _, _ in rows], frames, 1000, 500)
    assert tk.FrameParser(probability=False).fit(*train).score(*held_out) > 0.66


def test_dna_on_ep300(data):
    examples = tk.read_examples(data / "strings/EP300.train.fasta")
    train, (X, y) = split(examples.X, examples.y, 600, 600)
    scores = tk.SVC(tk.GappedKmerKernel()).fit(*train).decision_function(X)
    assert roc_auc_score(y, scores) > 0.96


def test_copies_among_the_standard_librarys_functions(tmp_path):
    """Real code that every Python has. The copy has other names, and dead code throughout."""
    functions = list(map(largest_function, MODULES.split()))
    for number, function in enumerate(functions):
        (tmp_path / f"{number:02}.py").write_text(ast.unparse(function), "utf-8")
    copied = max(functions, key=lambda function: len(function.body))
    original = f"{functions.index(copied):02}.py"
    (tmp_path / "copy.py").write_text(ast.unparse(disguised(copied)), "utf-8")
    found = tk.SourceIndex().fit(tmp_path).compare()
    flagged = [{Path(p.first.name).name, Path(p.second.name).name} for p in found.pairs if p.flags]
    assert {original, "copy.py"} in flagged
    assert len(flagged) - 1 < 0.02 * math.comb(len(functions), 2)


def largest_function(module):
    nodes = ast.walk(ast.parse(Path(sysconfig.get_path("stdlib"), f"{module}.py").read_bytes()))
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
    return max(functions, key=lambda function: len(list(ast.walk(function))))


def disguised(function):
    names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    for name in (name for name in names if name.id in own):
        name.id = f"my_{name.id}"
    dead = ast.parse("unused = 0").body
    function.body = [statement for real in function.body for statement in (real, *dead)]
    return function
