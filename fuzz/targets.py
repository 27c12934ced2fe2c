"""Each target takes any bytes, and says whether they were accepted.

It may refuse them with a clear error, and nothing else.
"""

import hashlib
import json
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

import treekernels as tk
from treekernels.batches import size

MODELS = sorted((Path(__file__).parents[1] / "tests" / "models").glob("*.tkm"))
_REFUSALS = (ValueError, TypeError, OverflowError)
_SENTENCES = [[("the", "D"), ("cat", "N")], [("naps", "V")]]
_TAGS = [["B-NP", "I-NP"], ["O"]]
_TREES = ["(Q (WH who) (VP (V v1) (NP (D a) (N n2))))", "(A b)"]
_VIEWS = {"trees": _TREES, "text": "b", "pair": ([0, 1], [3, 1])}
_ODD_VALUES: list[Any] = [
    *(None, True, -1, 0, 1, 2, 3, 1000, 2**31, 2**63, 0.5, 1e308, float("nan")),
    *("", "x", "float32", "int64", "uint32", "uint8", "bool"),
    *([], [0], [[]], {"tuple": []}, {"dict": [[], []]}, {"tree": 0}),
]

SEEDS: dict[str, list[bytes]] = {
    "brackets": [
        b"( (S (A b\\) c)\n (D (e f)))) (G)\n",
        b"(A (b c)\n(D\n  (e f))\n(G ())\n(H i)\n",
        "(NP-SBJ-1 (-NONE- *) (N=2 é))".encode(),
    ],
    "svmlight": [
        b"1 |BT| (A (b)) |BT| |ET| 1:2 |BV| 3:1e3 |EV|\n-1 |BT| (A (()) |ET|",
        b"2 qid:1 1:0.5 7:1 # note\n0 qid:1 2:1\n",
        b"SVM-light Version V5.00\n5 # kernel type\n3 # -F\n.4 # -L\n.4 # -M\n1 # -T\n+ # -C\n"
        b"S # -W\nR # -V\n1 # -S\n3 # -d\n1 # -s\n1 # -r\n3 # -N\n"
        b"2 # number of support vectors plus 1\n0.5 # threshold b\n1 |BT| (A (b)) |ET| 1:1 |EV|\n",
        b"SVM-light\n5 # kernel type\n1 # -F\n1 # -D\n1 # -L\n* # -C\nA # -W\nS # -V\n0 # -S\n"
        b"0 # -N\n2 # number of support\n0 # threshold\n-2 |BT| (A b) |BT| (A b) |ET| 1:1 |EV|\n",
        b"SVM-light\n0 # kernel type\n3 # number of support\n1 # threshold\n1 1:2 #\n-1 2:1\n",
    ],
    "kelp": [
        b"a b |BT:t| (A (b)) |ET| |BV:v| x:1 y:2 |EV| |BDV:d| 1,2 |EDV| |BS:s| hi |ES|\n",
        b"a |BT| (A (b c)) |ET|\nb |BT| (D e) |ET| |BV:v| |EV|\n",
    ],
    "columns": [
        b"-DOCSTART- x O\n\nthe D B-NP\ncat N I-NP\n\n# # O\n",
        b"BOS to oslo EOS\tO O B-city flight\n",
        b"# text\n1\tCats\tcat\tN\tNNS\t_\t2\tnsubj\t_\t_\n2\tpurr\t_\tV\t_\t_\t0\troot\t_\t_\n",
        b'label,tree\nx,"(A b)"\ny,(A c)\n',
        b'x\t(A b)\t\ny\t"(A ""c"")"\t\n',
        b'qid;text;class\n1;"a;\nb";x\n1;c;y\n',
    ],
    "fasta": [b">a b\nACGT\nacgN\n\n>\n; note\n>a\nMKV*\n", b">1\r\nAC GT\r\n>0\r\nTT"],
    "lsgkm": [
        b"svm_type c_svc\nkernel_type wgkmrbf\nL 4\nk 2\nd 1\ngamma 2\nM 50\nH 5\nnr_class 2\n"
        b"total_sv 2\nrho 0.5\nlabel 1 -1\nnr_sv 1 1\nSV\n1 ACGTNA\n-1 CCCC\n",
        b"kernel_type gkm_estfull\nL 11\nk 7\nd 3\nnr_class 2\ntotal_sv 1\nrho 0\nSV\n"
        b"1 ACGTACGTACGT\n",
    ],
    "templates": [b"F:-2..2:0.. T:-2,-1", b"F:0:0:lower:suffix3/F:-1,1:1:shape F:0:0:prefix2"],
    "spans": [
        b'{"text": "ran 20km.", "spans": [{"label": "n", "start": 4, "end": 6}]}\n',
        '{"text": "明天北京 un’é", "label": [[2, 4, "c"], [8, 9, "x"]]}\n{"text": ""}'.encode(),
    ],
    "models": [bytes([model]) for model in range(len(MODELS))],
}


@contextmanager
def _file(data: bytes) -> Iterator[Path]:
    # Not a NamedTemporaryFile, which Windows would not open a second time.
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        (path := Path(folder, "input")).write_bytes(data)
        yield path


def _attempt(call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    try:
        with suppress(*_REFUSALS):
            return call(*arguments, **options)
    except ImportError as error:  # Only a missing extra is a refusal.
        if "pip install 'treekernels[" not in str(error):
            raise
    return None


def _read(reader: Callable[..., Any], path: Path, *arguments: Any, **options: Any) -> Any:
    """Only a ValueError that names the file is a refusal. Any other has slipped past the checks."""
    try:
        return reader(path, *arguments, **options)
    except ValueError as error:
        if str(path) not in str(error):
            raise
    return None


def _read_examples(path: Path, name: str | None, **options: Any) -> bool:
    if examples := _read(tk.read_examples, path, name, **options):
        assert len(examples.y) == size(examples.X) > 0
        assert examples.qid is None or len(examples.qid) == len(examples.y)
    return examples is not None


def brackets(data: bytes) -> bool:
    with _file(data) as path:
        salvaged = _read(tk.read_trees, path, on_error="skip")
        trees = _read(tk.read_trees, path)
        _read(tk.read_trees, path, on_error="skip", strip_tags=True, strip_traces=True)
    assert trees is None or trees == salvaged
    for tree in salvaged or []:
        # Brackets cannot hold every tree with empty labels.
        if "( " not in str(tree) and "()" not in str(tree):
            assert tk.Tree.parse(str(tree)) == tree
    return bool(salvaged)


def svmlight(data: bytes) -> bool:
    with _file(data) as path:
        found = [
            _read_examples(path, "svmlight"),
            _read_examples(path, "svmlight", zero_based=True, n_features=3),
            _read_examples(path, "svmlight-tk"),
        ]
        if model := _read(tk.load_svmlight_model, path):
            with suppress(OverflowError):
                scores = model.decision_function([{"trees": _TREES, "vectors": [{1: 2.0}] * 2}])
                assert np.isfinite(scores).all()
    return any(found) or model is not None


def kelp(data: bytes) -> bool:
    with _file(data) as path:
        return _read_examples(path, "kelp")


def fasta(data: bytes) -> bool:
    with _file(data) as path:
        _read_examples(path, "fasta")
        if found := _read(tk.read_fasta, path):
            assert len(found.X) == len(found.names) > 0
            for kernel in (tk.GappedKmerKernel(3, informative=2), tk.MismatchKernel(2)):
                matrix = _attempt(kernel, found.X[:20])
                assert matrix is None or np.isfinite(matrix).all()
    return found is not None


def lsgkm(data: bytes) -> bool:
    with _file(data) as path:
        if model := _read(tk.load_lsgkm_model, path):
            with suppress(OverflowError):
                assert not np.isnan(model.decision_function(["ACGTN" + "ACCCCGT" * 5])).any()
    return model is not None


def columns(data: bytes) -> bool:
    """And the other formats of rows and cells."""
    with _file(data) as path:
        others = [
            _read(tk.read_utterances, path),
            _read(tk.read_conllu, path, ("grct", "lct", "loct")[len(data) % 3]),
            _read_examples(path, None),
        ]
        if found := _read(tk.read_columns, path):
            assert tk.chunk_scores(found[1], found[1]).accuracy == 1
            assert tk.concept_error_rate(found[1], found[1]) == 0
    return any([found, *others])


def spans(data: bytes) -> bool:
    with _file(data) as path:
        found = _attempt(tk.read_spans, path)
    if found and (tagger := _attempt(tk.PerceptronTagger(epochs=1).fit, *found)):
        assert 0 <= tagger.score(*found) <= 1
    return bool(found)


def templates(data: bytes) -> bool:
    text = data.decode(errors="replace")
    taggers = tk.PerceptronTagger(text, epochs=1), tk.SVMTagger(text)
    fitted = [tagger for tagger in taggers if _attempt(tagger.fit, _SENTENCES, _TAGS)]
    for tagger in fitted:
        assert list(map(len, tagger.predict(_SENTENCES))) == [2, 1]
    return bool(fitted)


@cache
def _parts(path: Path) -> tuple[dict[str, Any], dict[str, str]]:
    with safetensors.safe_open(path, "np") as file:
        return safetensors.numpy.load(path.read_bytes()), file.metadata()


def _slots(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _slots(value[key])


def damaged_model(data: bytes) -> bytes:
    """The first byte picks a sound file, and each four more an edit. The checksum is made right."""
    sound, metadata = _parts(MODELS[data[0] % len(MODELS)])
    tensors = {name: tensor.copy() for name, tensor in sound.items()}
    structure = json.loads(tensors.pop("structure").tobytes())
    slots, arrays = list(_slots(structure)), [t for _, t in sorted(tensors.items()) if t.size]
    for high, low, kind, choice in list(zip(*[iter(data[1:])] * 4, strict=False))[:4]:
        holder, key = slots[(256 * high + low) % len(slots)]
        if kind % 4 == 0:
            array = arrays[kind // 4 % len(arrays)]
            odd = np.array([-1, 0, 1, 2, 5, 255, 2**31, np.nan, 1e308])[choice % 9]
            with np.errstate(all="ignore"):
                array[(256 * high + low) % array.size] = odd.astype(array.dtype)
        elif kind % 4 == 1:
            holder[key] = _ODD_VALUES[choice % len(_ODD_VALUES)]
        elif kind % 4 == 2:
            other, place = slots[(256 * (kind // 4) + choice) % len(slots)]
            holder[key] = json.loads(json.dumps(other[place]))
        elif isinstance(holder[key], dict | list) and holder[key]:
            kept = list(holder[key].items() if isinstance(holder[key], dict) else holder[key])
            del kept[choice % len(kept)]
            holder[key] = type(holder[key])(kept)
    tensors["structure"] = np.frombuffer(json.dumps(structure).encode(), np.uint8)
    unsigned = safetensors.numpy.save(tensors, metadata | {"checksum": "0" * 64})
    return unsigned.replace(b"0" * 64, hashlib.sha256(unsigned).hexdigest().encode(), 1)


def models(data: bytes) -> bool:
    with _file(damaged_model(data or b"\0")) as path:
        try:
            model = tk.load(path)
        except ValueError:
            return False
        use = next(
            filter(None, (getattr(model, n, None) for n in ("predict", "query", "transform"))),
            model,
        )
        model.verbose = False
        for examples in (_TREES, [_TREES], _SENTENCES, ["fares to oslo"], [_VIEWS]):
            with suppress(FileNotFoundError):  # An index of source code takes paths.
                _attempt(use, examples)
            _attempt(lambda X: tk.load_scorer(path).predict(X), examples)
    return True


TARGETS = {
    t.__name__: t
    for t in (brackets, svmlight, kelp, fasta, lsgkm, columns, spans, templates, models)
}
