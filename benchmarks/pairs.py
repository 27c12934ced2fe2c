"""`PairKernel` on answer selection, entailment and relatedness, beside models without trees."""

from collections.abc import Callable
from functools import cache

import numpy as np

import treekernels as tk
from harness import cpu_time, in_fresh_process, print_header, print_row, ratio, run_named_job
from pair_corpora import Pairs, sick, trecqa, wikiqa
from treekernels import _core
from treekernels.encoders import Embedding
from treekernels.kernels.pair import BagKernel

MINILM = "Xenova/all-MiniLM-L6-v2"
ONE_THREAD = _core.Run(1)
TASKS = {
    "wikiqa": "WikiQA, MAP",
    "trecqa": "TrecQA, MAP",
    "entailment": "SICK entailment, %",
    "relatedness": "SICK relatedness, Pearson",
}
_PARSED: dict[str, tk.Sentence] = {}


def distinct(pairs: Pairs) -> list[str]:
    return list(dict.fromkeys(text for pair in pairs.X for text in pair))


def parsed(pairs: Pairs) -> list[tuple[tk.Sentence, tk.Sentence]]:
    new = [text for text in distinct(pairs) if text not in _PARSED]
    _PARSED.update(zip(new, tk.parse_text(new), strict=True))
    return [(_PARSED[first], _PARSED[second]) for first, second in pairs.X]


def ranking(kernel, train: Pairs, X, test: Pairs, new) -> str:
    scores = tk.RankSVM(kernel, n_jobs=1).fit(X, train.y, train.qid).predict(new)
    found = tk.ranking_scores(test.y, scores, test.qid)
    return f"{found.map:.3f} (MRR {found.mrr:.3f})"


def classifying(kernel, train: Pairs, X, test: Pairs, new) -> str:
    return f"{100 * tk.SVC(kernel, n_jobs=1).fit(X, train.y).score(new, test.y):.1f}"


def correlating(kernel, train: Pairs, X, test: Pairs, new) -> str:
    predicted = tk.SVR(kernel, n_jobs=1).fit(X, train.y).predict(new)
    return f"{np.corrcoef(predicted, test.y)[0, 1]:.3f}"


@cache
def task(name: str) -> tuple[Pairs, Pairs, Callable[..., str]]:
    if name == "wikiqa":
        return wikiqa("train").answered(), wikiqa("test"), ranking
    if name == "trecqa":
        return trecqa("train"), trecqa("test"), ranking
    measure = classifying if name == "entailment" else correlating
    return sick("train", name), sick("test", name), measure


def without_trees(has_embedding: bool):
    """All of `PairKernel` but its two tree kernels."""
    patterns, words = (
        BagKernel().on(f"first {bag}") * BagKernel().on(f"second {bag}")
        for bag in ("patterns", "unlinked words")
    )
    kernel = 0.5 * patterns + words + tk.RBFKernel(0.3).on("overlaps")
    if has_embedding:
        kernel += 4 * tk.LinearKernel().on("cosines") + 0.7 * tk.RBFKernel().on("difference")
    return kernel


def accuracy() -> None:
    columns = "`PairKernel`", "Without its trees", "Overlaps alone", "`fragments=True`"
    print_header("", "Test set", "Embedding", *columns)
    for name, embedding in ((name, model) for name in TASKS for model in (None, MINILM)):
        train, test, measure = task(name)
        pairs, cells = parsed(train) + parsed(test), []
        # On the larger corpora, fragments would have every text embedded again.
        for fragments in [False] if embedding and measure is ranking else [False, True]:
            # The links learn nothing from pairs, so one pass serves both sets and all kernels.
            whole = tk.PairKernel(embedding=embedding, fragments=fragments)._build()
            views = whole.encoder.learn_and_encode(pairs, range(len(pairs)), ONE_THREAD, False)
            others = [without_trees(bool(embedding)), tk.RBFKernel(0.3).on("overlaps")]
            X, new = views[: len(train.X)], views[len(train.X) :]
            for kernel in [whole.base, *([] if fragments else others)]:
                cells.append(measure(kernel, train, X, test, new))
        print_row(TASKS[name], "MiniLM" if embedding else "None", *[*cells, ""][: len(columns)])


def fit_on_wikiqa() -> float:
    train, ranker = wikiqa("train"), tk.RankSVM(tk.PairKernel(embedding=MINILM), n_jobs=1)
    return cpu_time(lambda: ranker.fit(train.X, train.y))[0]


def fit_cost() -> None:
    """Parsing and embedding are timed on every tenth text."""
    texts, encoder = distinct(wikiqa("train"))[::10], Embedding(MINILM)
    encoder.learn(tk.parse_text(texts[:1]))
    parsing, _ = cpu_time(lambda: tk.parse_text(texts))
    embedding, _ = cpu_time(lambda: encoder.encode(texts, range(len(texts)), ONE_THREAD))
    seconds, megabytes = in_fresh_process(fit_on_wikiqa)
    print_header("A fit on all of WikiQA", "Fit, s", "Parsing, s", "Embedding, s", "Ratio", "MB")
    print_row(
        seconds, 10 * parsing, 10 * embedding, ratio(seconds, 10 * (parsing + embedding)), megabytes
    )


def scoring_cost() -> None:
    print_header("", "Scoring 1,500 pairs", "From raw text, s", "Parsing alone, s", "Ratio")
    for name, corpus in {"wikiqa": "WikiQA", "entailment": "SICK"}.items():
        train, test, measure = task(name)
        learner = tk.RankSVM if measure is ranking else tk.SVC
        model = learner(tk.PairKernel(), n_jobs=1).fit(parsed(train), train.y)
        some = Pairs(test.X[:1500], [])
        model.predict(some.X[:1])
        scoring, _ = cpu_time(lambda model=model, some=some: model.predict(some.X))
        # With entities only where the model finds them too.
        entities = measure is ranking
        parsing, _ = cpu_time(
            lambda some=some, e=entities: tk.parse_text(distinct(some), entities=e)
        )
        print_row(corpus, scoring, parsing, ratio(scoring, parsing))


if __name__ == "__main__":
    run_named_job(accuracy, scoring_cost, fit_cost)
