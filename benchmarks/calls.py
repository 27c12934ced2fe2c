"""One example a call, as a web service asks, beside the same examples in one batch."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import treekernels as tk
from frames import snips
from harness import cpu_time, data_path, print_header, print_row

REPEATS = 15


def models() -> Iterator[tuple[str, Any, list[Any]]]:
    """Each with its name and some unseen examples."""
    train, test = (tk.read_examples(data_path(f"trec/const.{p}.tsv")) for p in ("train", "test"))
    for name, kernel in {"SST": tk.SubsetTreeKernel(), "PTK": tk.PartialTreeKernel()}.items():
        model = tk.SVC(kernel, C=10).fit(train.X, train.y)
        yield f"A TREC tree, from brackets, under {name}", model, list(map(str, test.X))
    train, test = (tk.read_examples(data_path(f"trec/text.{p}.tsv")) for p in ("train", "test"))
    model = tk.SVC(tk.SpectrumKernel(2, min_length=1, tokens="words"), C=10).fit(train.X, train.y)
    yield "A TREC question, under the spectrum of words", model, test.X
    atis, unseen = (
        tk.read_utterances(data_path(f"atis/atis.{p}.w-intent.iob")) for p in ("train", "test")
    )
    yield "An ATIS sentence, by `CRFTagger`", tk.CRFTagger().fit(atis.X, atis.tags), unseen.X[:500]
    parser = tk.FrameParser(probability=False).fit(*snips("train"))
    yield "A SNIPS frame", parser, snips("test")[0][:500]


def microseconds(model: Any, X: list[Any], batch: int) -> float:
    """CPU time for each example, in the quickest pass."""
    batches = [X[start : start + batch] for start in range(0, len(X), batch)]
    passes = [cpu_time(lambda: list(map(model.predict, batches))) for _ in range(REPEATS)]
    assert [answer for part in passes[0][1] for answer in part] == list(model.predict(X))
    return 1e6 * min(seconds for seconds, _ in passes) / len(X)


def main() -> None:
    os.environ.pop("OMP_NUM_THREADS", None)
    print_header("", "µs for each", "By the estimator", "By `load_scorer`", "In a batch")
    with tempfile.TemporaryDirectory() as folder:
        for name, model, X in models():
            tk.save(model, path := Path(folder, "model.tkm"))
            scorer = tk.load_scorer(path)
            alone = [microseconds(answerer, X, 1) for answerer in (model, scorer)]
            print_row(name, *alone, microseconds(scorer.using(1), X, len(X)))


if __name__ == "__main__":
    main()
