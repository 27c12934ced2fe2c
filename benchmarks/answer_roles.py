"""Answer selection on TrecQA with the shallow semantic kernel on predicate-argument trees.

The role labeller of `examples/semantic_roles.py` reads phrases, and TrecQA has none. So they are
projected from spaCy's dependencies, which the labeller has not learned from.
"""

import sys
from pathlib import Path

import treekernels as tk
from harness import data_path, print_header, print_row
from pair_corpora import trecqa
from pairs import parsed

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from semantic_roles import Predicate, RoleLabeller, frame, read

PHRASES = {"IN": "PP", "TO": "PP", "JJ": "ADJP", "RB": "ADVP", "WR": "WHADVP", "WP": "WHNP"}
PHRASES |= dict.fromkeys(["NN", "PR", "CD", "$"], "NP") | {"RP": "PRT"}
# These are bare words within their head's phrase.
MODIFIERS = {"compound", "amod", "nummod", "poss", "aux", "auxpass", "mark", "neg", "quantmod"}


def phrases(sentence: tk.Sentence) -> tk.Tree:
    """A phrase for each head. A verb's holds what follows it, under a clause with the rest."""

    def project(at: int) -> tk.Tree:
        below = [other for other, head in enumerate(sentence.heads) if head == at]
        left, right = ([project(o) for o in below if (o < at) == side] for side in (True, False))
        word = tk.Tree(tag := sentence.tags[at], [sentence.words[at]])
        if not below and (sentence.relations[at] in MODIFIERS or tag[:2] not in (*PHRASES, "VB")):
            return word
        if tag.startswith("VB"):
            verbs = tk.Tree("VP", [word, *right])
            return tk.Tree("S", [*left, verbs]) if left else verbs
        if (label := PHRASES.get(tag[:2], "NP")) == "NP" and right:
            return tk.Tree("NP", [tk.Tree("NP", [*left, word]), *right])
        return tk.Tree(label, [*left, word, *right])

    return tk.Tree("TOP", [project(at) for at, head in enumerate(sentence.heads) if head is None])


def frames(labeller: RoleLabeller, sentences: set[tk.Sentence]) -> dict[tk.Sentence, list[tk.Tree]]:
    owned = []
    for sentence in sentences:
        lemma_of = dict(zip(sentence.words, sentence.lemmas, strict=True))
        words, tags = (tree := phrases(sentence)).leaves(), tree.tags()
        for at in (at for at, tag in enumerate(tags) if tag.startswith("VB")):
            owned.append((sentence, Predicate(tree, at, lemma_of[words[at]].lower(), {})))
    found: dict[tk.Sentence, list[tk.Tree]] = {sentence: [] for sentence in sentences}
    all_roles = labeller.predict([predicate for _, predicate in owned])
    for (sentence, predicate), roles in zip(owned, all_roles, strict=True):
        found[sentence] += [frame(predicate, roles)] if roles else []
    return found


def linked(trees: list[tk.Tree], sentence: tk.Sentence, other: tk.Sentence) -> list[tk.Tree]:
    """A word of the other text becomes `*`, and any other name its entity type."""
    names = {w.lower(): kind for w, kind in zip(sentence.words, sentence.entities, strict=True)}
    names |= dict.fromkeys(map(str.lower, (*other.words, *other.lemmas)), "*")

    def renamed(slot: tk.Tree) -> tk.Tree:
        return tk.Tree(slot.label, [names.get(word) or word for word in slot.leaves()])

    return [tk.Tree("PAS", map(renamed, tree.children)) for tree in trees]


def main() -> None:
    labeller = RoleLabeller(read(str(data_path("propbank/train.jsonl.gz"))))
    parts = train, dev, test = [trecqa(part) for part in ("train", "dev", "test")]
    pairs = list(map(parsed, parts))
    found = frames(labeller, {sentence for part in pairs for pair in part for sentence in pair})
    X, X_dev, X_test = (
        [{"pair": (q, a), "plain": found[a], "linked": linked(found[a], a, q)} for q, a in part]
        for part in pairs
    )
    roles = tk.ForestKernel(tk.ShallowSemanticTreeKernel(), mode="all").normalized()
    whole, weights = tk.PairKernel().on("pair"), (0.01, 0.1, 1)
    choices = {
        "The answer's predicate-argument trees": [w * roles.on("plain") for w in weights],
        "The same with links": [w * roles.on("linked") for w in weights],
        "`PairKernel`": [whole],
        "`PairKernel` plus the linked ones": [whole + w * roles.on("linked") for w in (0.1, 0.5)],
    }
    print_header("", "Kernel on TrecQA", "MAP", "MRR")
    for name, kernels in choices.items():
        models = (tk.RankSVM(kernel).fit(X, train.y, train.qid) for kernel in kernels)
        best = max(models, key=lambda m: tk.ranking_scores(dev.y, m.predict(X_dev), dev.qid).map)
        scores = tk.ranking_scores(test.y, best.predict(X_test), test.qid)
        print_row(name, f"{scores.map:.3f}", f"{scores.mrr:.3f}")


if __name__ == "__main__":
    main()
