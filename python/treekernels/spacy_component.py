"""A component of spaCy's pipelines: `nlp.add_pipe("treekernels", config={"model": path})`.

spaCy imports this module for every pipeline that it makes, so all else is imported when used.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import filter_spans, minibatch

if TYPE_CHECKING:
    from treekernels.formats.spans import Span
    from treekernels.scoring.classes import ClassScorer
    from treekernels.tagging.scorers.base import SentenceScorer

_FILE = "model.tkm"


class Component:
    """Runs a saved tagger, which sets `doc.ents`, or a classifier, which sets `doc.cats`."""

    def __init__(self, name: str, model: str, models: dict[str, str]) -> None:
        self.name, self._path, self._models = name, model, models
        self._data: bytes | None = None
        self._scorer: ClassScorer | SentenceScorer | None = None
        # A saved pipeline is made like a new one, and only then given its copy of the file.
        with suppress(OSError):
            self._data = Path(model).read_bytes()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        from treekernels.scoring.classes import ClassScorer

        scorer = self._loaded()
        for batch in minibatch(docs, batch_size):
            if isinstance(scorer, ClassScorer):
                _set_categories(batch, scorer)
            else:
                for doc, spans in zip(batch, scorer.spans([x.text for x in batch]), strict=True):
                    _set_entities(doc, spans)
                    doc.user_data[self.name] = spans
            yield from batch

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        if self._data is None:
            self._data = Path(self._path).read_bytes()
        return self._data

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self._data, self._scorer = data, None
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        Path(path, _FILE).write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._path = str(Path(path, _FILE))
        return self.from_bytes(Path(self._path).read_bytes())

    def _loaded(self) -> "ClassScorer | SentenceScorer":
        if self._scorer is None:
            self._scorer = _scorer_of_texts(self.to_bytes(), self._path, self._models)
        return self._scorer


@Language.factory("treekernels", default_config={"models": {}}, assigns=["doc.ents", "doc.cats"])
def make_component(nlp: Language, name: str, model: str, models: dict[str, str]) -> Component:
    """`models` maps the names of outside models to folders, as in `load_scorer`."""
    return Component(name, model, models)


def _scorer_of_texts(
    data: bytes, path: str, models: dict[str, str]
) -> "ClassScorer | SentenceScorer":
    from treekernels.model_file.loading import scorer_in
    from treekernels.scoring.classes import ClassScorer
    from treekernels.tagging.scorers.base import SentenceScorer

    scorer = scorer_in(data, path, models)
    if isinstance(scorer, SentenceScorer):
        return scorer
    if not isinstance(scorer, ClassScorer):
        raise ValueError(f"{path} holds no tagger or classifier: score texts with load_scorer")
    kernel = scorer.expansion.kernel
    if kernel is None or kernel._takes() in ("trees", "sentences", "vectors") or kernel._views():
        raise ValueError(
            f"the classifier in {path} does not take one raw text: train one that does, with "
            "TextKernel() or kernel.of(encoders.Parse())"
        )
    return scorer


def _set_entities(doc: Doc, spans: list["Span"]) -> None:
    """An entity covers whole tokens. Earlier ones stay, unless a new one overlaps them."""
    found = (
        doc.char_span(span["char_start"], span["char_end"], span["name"], alignment_mode="expand")
        for span in spans
    )
    entities = filter_spans(entity for entity in found if entity)
    taken = {token.i for entity in entities for token in entity}
    earlier = [entity for entity in doc.ents if taken.isdisjoint(range(entity.start, entity.end))]
    doc.set_ents(earlier + entities)


def _set_categories(docs: list[Doc], scorer: "ClassScorer") -> None:
    """Without probabilities, a predicted class has 1 and any other 0."""
    from treekernels.encoders.base import UnreadableError
    from treekernels.scoring.calibration import against_zero

    try:
        decisions = scorer.decision_function([doc.text for doc in docs])
    except UnreadableError:
        are_scored = scorer.can_score([doc.text for doc in docs])
        docs = [doc for doc, is_scored in zip(docs, are_scored, strict=True) if is_scored]
        decisions = scorer.decision_function([doc.text for doc in docs])
    if scorer.calibration is not None:
        rows = scorer.calibration.probabilities(decisions).tolist()
    elif scorer.labels != "one":
        rows = (decisions > 0).tolist()
    else:
        best = (against_zero(decisions) if decisions.ndim == 1 else decisions).argmax(axis=1)
        rows = [[at == chosen for at in range(len(scorer.classes_))] for chosen in best]
    names = list(map(str, scorer.classes_.tolist()))
    for doc, row in zip(docs, rows, strict=True):
        doc.cats.update(zip(names, map(float, row), strict=True))
