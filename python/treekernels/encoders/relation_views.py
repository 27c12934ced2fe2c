"""What a relation classifier sees of a marked sentence."""

from typing import Any
from unicodedata import normalize

from treekernels.encoders.base import Encoder
from treekernels.sentences.sentence import Sentence


class RelationViews(Encoder):
    """Gives the views of a `Sentence` that has the two marks of the training examples."""

    takes, state = "sentences", ("marks_", "decomposes_")
    # Whether its runs of letters are cut from words in NFD, as an earlier file's may be.
    decomposes_ = False

    def learn(self, examples: list[Any]) -> None:
        self.marks_ = sorted(examples[0].marks) if isinstance(examples[0], Sentence) else []
        self.decomposes_ = False

    def encode_one(self, example: Any) -> dict[str, Any]:
        if not isinstance(example, Sentence):
            raise TypeError(
                f"expected a Sentence, from read_sentences or parse_text, not "
                f"{type(example).__name__}. For marked texts, pass encoder=encoders.Parse(), or "
                "on the command line --parse en_core_web_sm"
            )
        if len(self.marks_) != 2 or sorted(example.marks) != self.marks_:
            wanted = f"the marks {self.marks_}" if len(self.marks_) == 2 else "two marks"
            raise ValueError(f"it needs {wanted}, but has {sorted(example.marks)}")
        return _views_of(example, self.decomposes_)


def _views_of(sentence: Sentence, decomposes: bool) -> dict[str, Any]:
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
        padded = f"<{normalize('NFD', lemma) if decomposes else lemma}>"
        pieces = [padded[at : at + 4] for at in range(max(1, len(padded) - 3))]
        spelling += [f"{name} has {piece}" for piece in (*pieces, padded[-3:], sentence.tags[head])]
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
