"""Who did what to whom: semantic roles for the predicates of parsed sentences.

python examples/semantic_roles.py propbank/train.jsonl.gz propbank/dev.jsonl.gz

Each line of a file is a sentence: its `tree`, and `predicates` with `at`, `sense` and `arguments`
as `[role, start, stop]`. The parse, and each predicate's place and lemma, are taken as given.
"""

import argparse
import gzip
import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from sklearn.pipeline import make_pipeline

import treekernels as tk

Span = tuple[int, int]
Roles = dict[Span, str]

CORE_ROLES = ["ARG0", "ARG1", "ARG2", "ARG3", "ARG4"]
SLOTS = [*CORE_ROLES, "ARGM-LOC", "ARGM-TMP"]
AUXILIARIES = {"be", "am", "is", "are", "was", "were", "been", "being", "'s", "'re", "get", "got"}
COMPLEMENTS = {"NP", "S", "SBAR", "ADJP", "PRT"}


class Predicate:
    """One word of a parsed sentence, whose arguments are wanted."""

    def __init__(self, tree: tk.Tree, at: int, lemma: str, gold: Roles) -> None:
        self.tree, self.at, self.lemma, self.gold = tree, at, lemma, gold
        self.words, self.tags = [word.lower() for word in tree.leaves()], tree.tags()

    @cached_property
    def sisters(self) -> list[tuple[tk.Tree, int, int]]:
        """The phrases that hang from the path between the root and the predicate."""
        found, end = [], 0
        for node, start, stop in self.tree.spans():
            if start >= end and not start <= self.at < stop:
                found.append((node, start, end := stop))
        return found

    @cached_property
    def candidates(self) -> list[Span]:
        """Nearly all arguments are sisters (Xue & Palmer 2004). Most others are parts of an NP."""
        found = []
        for node, start, stop in self.sisters:
            found.append((start, stop))
            for child in node.children if node.label == "NP" else ():
                found.append((start, start := start + len(child.leaves())))
        return list(dict.fromkeys(found))

    def head(self, start: int, stop: int) -> int:
        """The last noun of the span's first run of nouns, or else its last word."""
        head = None
        for at in range(start, stop):
            if self.tags[at].startswith(("NN", "CD")) or self.tags[at] == "PRP":
                head = at
            elif head is not None and self.tags[at] not in ("POS", "HYPH"):
                break
        return stop - 1 if head is None else head

    def examples(self, spans: Iterable[Span]) -> Iterator[tk.Tree]:
        """A tree per span. Under the lemma, each feature counts both alone and with that lemma."""
        at, words, nodes = self.at, self.words, self.tree.spans()
        labels = {(start, stop): node.label for node, start, stop in reversed(nodes)}
        spine = [(node.label, start, stop) for node, start, stop in nodes if start <= at < stop]
        phrase_end = min((stop for _, start, stop in spine if stop - start > 1), default=at)
        after = [(node.label, start) for node, start, _ in self.sisters if at < start < phrase_end]
        voice = self.tags[at][0]
        if self.tags[at] == "VBN":
            voice = "passive" if AUXILIARIES & set(words[max(0, at - 3) : at]) else "participle"

        def kind(label: str, start: int) -> str:
            return f"{label}-{words[start]}" if label in ("PP", "PRT", "SBAR") else label

        for start, stop in spans:
            label, head = labels.get((start, stop), "none"), self.head(start, stop)
            side = f"{'before' if start < at else 'after'} {voice}"
            path = [own for own, first, last in spine[:-1] if start < first or last < stop]
            between = [
                own.label
                for own, first, _ in self.sisters
                if stop <= first < at or at < first < start
            ]
            features = {
                "side": side,
                "kind": (kind(label, start), side),
                "path": (label, side, spine[-2 - len(path)][0], *path),
                "between": (label, side, *between),
                "frame": (
                    side,
                    *("*" if first == start else kind(own, first) for own, first in after),
                ),
                "complements": (
                    label,
                    side,
                    *(
                        "*" if first == start else own
                        for own, first in after
                        if own in COMPLEMENTS or first == start
                    ),
                ),
                "predicate": (words[at], label, side),
                "head": words[head],
                "head and side": (words[head], side),
                "head and kind": (words[head], kind(label, start)),
                "head tag": (self.tags[head], kind(label, start)),
                "first": words[start],
                "last": words[stop - 1],
                "previous": (label, *words[:start][-1:]),
                "next": (label, *words[stop : stop + 1]),
            }
            cut = tk.focus_tree(self.tree, {"PRED": (at, at + 1), "ARG": (start, stop)}, "minimal")
            yield tk.Tree(self.lemma, [*map(str, features.items()), cut])


def read(path: str) -> list[Predicate]:
    predicates = []
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for sentence in map(json.loads, file):
            tree = tk.Tree.parse(sentence["tree"])
            for own in sentence["predicates"]:
                gold = {(start, stop): role for role, start, stop in own["arguments"]}
                predicates.append(Predicate(tree, own["at"], own["sense"].split(".")[0], gold))
    return predicates


def all_candidates(predicates: list[Predicate]) -> Iterator[tk.Tree]:
    return (tree for own in predicates for tree in own.examples(own.candidates))


def all_arguments(predicates: list[Predicate]) -> tuple[list[tk.Tree], list[str]]:
    trees = [tree for own in predicates for tree in own.examples(own.gold)]
    return trees, [role for own in predicates for role in own.gold.values()]


def classifier(C: float) -> Any:
    learner = tk.SVC(tk.LinearKernel(), C=C, loss="squared_hinge")
    return make_pipeline(tk.FragmentVectorizer(), learner)


class RoleLabeller:
    """One classifier finds the arguments among the candidates, and another gives them roles."""

    def __init__(self, training: list[Predicate]) -> None:
        are_arguments = [span in own.gold for own in training for span in own.candidates]
        self.finder = classifier(C=3).fit(all_candidates(training), are_arguments)
        self.labeller = classifier(C=3).fit(*all_arguments(training))

    def predict(self, predicates: list[Predicate]) -> list[Roles]:
        scores = iter(self.finder.decision_function(all_candidates(predicates)))
        found = [apart({span: next(scores) for span in own.candidates}) for own in predicates]
        trees = (
            tree
            for own, spans in zip(predicates, found, strict=True)
            for tree in own.examples(spans)
        )
        roles = iter(self.labeller.predict(trees).tolist())
        return [{span: next(roles) for span in spans} for spans in found]


def apart(scores: dict[Span, float]) -> list[Span]:
    """The spans that score above 0. Of two that overlap, the surer one stays."""
    kept: list[Span] = []
    for start, stop in sorted(scores, key=scores.__getitem__, reverse=True):
        if scores[start, stop] > 0 and all(stop <= first or last <= start for first, last in kept):
            kept.append((start, stop))
    return sorted(kept)


def f1(predicates: list[Predicate], predicted: list[Roles]) -> float:
    """An argument is right if both its span and its role are."""
    pairs = list(zip((own.gold for own in predicates), predicted, strict=True))
    right = sum(len(gold.items() & found.items()) for gold, found in pairs)
    return 2 * right / sum(len(gold) + len(found) for gold, found in pairs)


def frame(predicate: Predicate, roles: Roles) -> tk.Tree:
    """A predicate-argument tree: the same slots for every predicate, each a head word or "null"."""
    heads = {role: predicate.words[predicate.head(*span)] for span, role in roles.items()}
    slots = [tk.Tree(role, [heads.get(role, "null")]) for role in SLOTS]
    return tk.Tree("PAS", [tk.Tree("rel", [predicate.lemma]), *slots])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("training")
    parser.add_argument("held_out")
    arguments = parser.parse_args()
    model, held_out = RoleLabeller(read(arguments.training)), read(arguments.held_out)

    predicted = model.predict(held_out)
    print(f"roles right on gold spans: {model.labeller.score(*all_arguments(held_out)):.2%}")
    print(f"F1 from end to end: {f1(held_out, predicted):.2%}")

    index = tk.KernelIndex(tk.ShallowSemanticTreeKernel()).fit(
        list(map(frame, held_out, predicted))
    )
    question = Predicate(
        tk.Tree.parse("(S (PRP I) (VBP recommend) (NN place))"), 1, "recommend", {}
    )
    query = frame(question, {(0, 1): "ARG0", (2, 3): "ARG1"})
    print(f"\nnearest to {query}")
    similarities, rows = index.query([query], k=5)
    for similarity, row in zip(similarities[0], rows[0], strict=True):
        print(f"{similarity:.2f}  {' '.join(held_out[row].tree.leaves())}")


if __name__ == "__main__":
    main()
