"""What a relation classifier sees of a marked sentence, and the kernel that compares it."""

from dataclasses import replace
from typing import Any

from treekernels.kernels.base import Kernel
from treekernels.kernels.combinations import ViewKernel
from treekernels.kernels.similarity import WordSimilarity
from treekernels.kernels.string import LexicalKernel, SpectrumKernel
from treekernels.kernels.tree import PartialTreeKernel, SmoothedPartialTreeKernel
from treekernels.kernels.vector import LinearKernel
from treekernels.sentences.sentence import Sentence

_WORD_LABEL = r"LEX##(?P<word>.+)::(?P<group>.)"


def views_of(sentence: Sentence) -> dict[str, Any]:
    """Saved models hold these, so a view may be added but never changed."""
    lemmas = [lemma.lower() for lemma in sentence.lemmas]
    (left, (_, gap_start)), (right, (gap_stop, _)) = sorted(
        sentence.marks.items(), key=lambda mark: (mark[1], mark[0])
    )
    entities, spelling, context, heads = [], [], [], []
    for name, (start, stop) in sorted(sentence.marks.items()):
        head = sentence.head_of(name)
        lemma, governor = lemmas[head], sentence.heads[head]
        above = "" if governor is None else lemmas[governor]
        heads.append([lemma])
        entities.append(f"{name} is {lemma}")
        padded = f"<{lemma}>"
        pieces = [padded[at : at + 4] for at in range(max(1, len(padded) - 3))]
        spelling += [f"{name} has {own}" for own in (*pieces, padded[-3:], sentence.tags[head])]
        context += [
            f"{name} follows {lemmas[start - 1] if start else ''}",
            f"{name} precedes {''.join(lemmas[stop : stop + 1])}",
            f"{name} is {sentence.relations[head]} of {above}",
        ]
    bags = {"entities": entities, "spelling": spelling, "context": context, "words": lemmas}
    return {
        "path": sentence.tree(keep="path"),
        "between": [f"<{left}>", *lemmas[gap_start:gap_stop], f"<{right}>"],
        "first": heads[0],
        "second": heads[1],
    } | {view: dict.fromkeys(features, 1) for view, features in bags.items()}


def relation_kernel(on_path: Kernel | None, similarity: WordSimilarity | None) -> Kernel:
    """The weights were chosen on splits of SemEval-2010's training set."""
    tree: Any = on_path or PartialTreeKernel(0.8, leaf_weight=3)
    if on_path is None and similarity is not None:
        of_labels = replace(similarity, pattern=_WORD_LABEL)
        tree = SmoothedPartialTreeKernel(of_labels, lam=0.8, leaf_weight=3)
    between = SpectrumKernel(3, min_length=1).on("between")
    kernel = 2 * ViewKernel(tree, view="path") + between
    for view, weight in {"entities": 0.5, "spelling": 0.5, "context": 0.2, "words": 0.3}.items():
        kernel += weight * LinearKernel(normalize=True).on(view)
    if similarity is not None:
        of_words = LexicalKernel(replace(similarity, pattern=None), normalize=True)
        kernel += of_words.on("first") + of_words.on("second") + 0.5 * of_words.on("between")
    # The square pairs the views up, since what "in" means depends on the entities.
    return kernel + 0.2 * kernel**2  # type: ignore[no-any-return]
