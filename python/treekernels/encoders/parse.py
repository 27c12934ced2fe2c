"""Texts as dependency trees, through spaCy."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from weakref import ref

from treekernels import _core, checks
from treekernels._core import Tree
from treekernels.batches import Batch, is_instance, items
from treekernels.encoders.base import Encoder, Origin, UnreadableError, not_a_text
from treekernels.encoders.outside import KEPT_OUTPUTS, NameInFile, check_fingerprint
from treekernels.parameters import option, parameters
from treekernels.sentences.parsing import ENTITY_FINGERPRINT, FINGERPRINT, SureText, parse_numbered
from treekernels.sentences.pipelines import fingerprint_of, load_pipeline, name_of
from treekernels.sentences.sentence import Sentence
from treekernels.sentences.styles import STYLES

if TYPE_CHECKING:
    from spacy.language import Language

# A text may be in brackets, but does not begin with two.
_TREE_START = re.compile(r"\s*\((LEX##|[^\s()]*\s*\()")


@parameters
class Parse(Encoder):
    """Parses a text, as `parse_text` does. A `Sentence` or a tree passes through.

    It keeps a fingerprint of the pipeline, and refuses any other, and sentences that another made.

    Parameters
    ----------
    nlp : the name or folder of a spaCy model, or a loaded one
        It needs the `text` extra.
    style : "grct", "lct" or "loct"
        As in `read_conllu`. With "grct" it gives a `Sentence`, which string kernels read too.
    entities : bool
        Fill each `Sentence`'s `.entities`, for an encoder after this one. No kernel reads them.
    """

    nlp: Any = option("en_core_web_sm", "parse texts with this spaCy MODEL", flag="parse")
    _: KW_ONLY
    style: str = option("grct", "")
    entities: bool = option(False, "")

    name, takes, gives, state, outside = "parse", "texts", "sentences", ("fingerprint_",), "nlp"

    def learn_and_encode(
        self, examples: Batch, numbers: Sequence[int], run: _core.Run, verbose: bool
    ) -> Batch:
        """Sentences that `parse_text` made tell their pipeline, which then need not be loaded."""
        examples = items(examples)
        found = {self._fingerprint_in(example) for example in examples} - {None}
        if any(map(_is_text, examples)) or not isinstance(self.nlp, str | Path):
            found = {self._fingerprint_of(self._pipeline(), is_fresh=True)}
        elif not found:
            with suppress(ImportError, ValueError):  # Trees alone need no parser.
                found = {self._fingerprint_of(self._pipeline())}
        self.fingerprint_: str | None = found.pop() if found else None
        return self._styled(self._parsed(examples, numbers, keeps=True, verbose=verbose))

    def encode(self, examples: Batch, numbers: Sequence[int], run: _core.Run) -> Batch:
        """A text that comes twice is parsed once."""
        return self._styled(self._parsed(items(examples), numbers))

    def symbols(self, example: Any) -> Sequence[str]:
        """The sentence's words."""
        return tuple(self._parsed([example], [0])[0].words)

    def origins(self, example: Any) -> Iterable[Origin] | None:
        """The nodes of a word's relation, tag and lemma are from that word."""
        [sentence] = self._parsed([example], [0])
        if not isinstance(sentence, Sentence):
            return None
        _, words = _core.dependency_tree(sentence, self.style, "all")
        return [(node, word, word + 1) for node, word in enumerate(words) if word is not None]

    def language_of(self, examples: list[Any]) -> str:
        """That of its pipeline; but of `Sentence`s alone, that of the one that they name."""
        if any(map(_is_text, examples)) or not isinstance(self.nlp, str | Path):
            return str(self._pipeline().lang)
        name = examples[0].metadata.get("spacy_model", self.nlp) if examples else self.nlp
        return str(self._pipeline().lang if Path(name).is_dir() else name).partition("_")[0]

    def outside_name(self) -> str:
        """A loaded pipeline goes by its language and name."""
        return name_of(self.nlp)

    def check_state(self) -> None:
        """A pipeline that the user names is checked at once, and any other at its first text."""
        if not isinstance(self.nlp, NameInFile):
            self._checked_pipeline()

    def _pipeline(self) -> "Language":
        if isinstance(self.nlp, str | Path):
            return load_pipeline(str(self.nlp), not isinstance(self.nlp, NameInFile))
        if not is_instance(self.nlp, "spacy.language", "Language"):
            raise TypeError(f"nlp must be a spaCy model, or its name or folder, not {self.nlp!r}")
        return cast("Language", self.nlp)

    def _checked_pipeline(self) -> "Language":
        subject = f"the spaCy model {name_of(pipeline := self._pipeline())!r}"
        check_fingerprint(subject, self.fingerprint_, self._fingerprint_of(pipeline))
        return pipeline

    def _fingerprint_of(self, pipeline: "Language", is_fresh: bool = False) -> str:
        return fingerprint_of(pipeline, is_fresh, checks.flag("entities", self.entities))

    def _fingerprint_in(self, example: object) -> str | None:
        key = ENTITY_FINGERPRINT if self.entities else FINGERPRINT
        return example.metadata.get(key) if isinstance(example, Sentence) else None

    def _parsed(
        self,
        examples: list[Any],
        numbers: Sequence[int],
        keeps: bool = False,
        verbose: bool = False,
    ) -> list[Any]:
        number_of: dict[str, int] = {}
        for example, number in zip(examples, numbers, strict=True):
            if _is_text(example):
                number_of.setdefault(example, number)
            elif isinstance(example, Sentence):
                subject = f"the spaCy model that parsed example {number}"
                check_fingerprint(
                    subject, self.fingerprint_, found := self._fingerprint_in(example)
                )
                if found is None and FINGERPRINT in example.metadata:
                    raise ValueError(f"example {number} needs parsing with entities=True")
            elif not isinstance(example, Tree | str) and not is_instance(example, "nltk", "Tree"):
                raise not_a_text(example, number)
        if not number_of:
            return examples
        if not all(map(str.strip, number_of)):
            pairs = zip(examples, numbers, strict=True)
            raise UnreadableError(
                "no words", [n for x, n in pairs if _is_text(x) and not x.strip()]
            )
        pipeline = self._checked_pipeline()

        def parse(texts: list[str]) -> list[Sentence]:
            numbered = [(number_of[text], text) for text in texts]
            return parse_numbered(numbered, pipeline, verbose, self.entities)

        # No fingerprint sees into a component that is only code, so the pipeline itself counts too.
        are_sure = any(type(text) is SureText for text in number_of)
        maker = self._fingerprint_of(pipeline), self.entities, are_sure, ref(pipeline)
        parsed = KEPT_OUTPUTS.get(maker, list(number_of), parse, keeps)
        sentence_of = dict(zip(number_of, parsed, strict=True))
        return [sentence_of[example] if _is_text(example) else example for example in examples]

    def _styled(self, parsed: list[Any]) -> list[Any]:
        if checks.choice("style", self.style, STYLES) == "grct":
            return parsed
        return [x.tree(self.style) if isinstance(x, Sentence) else x for x in parsed]


def _is_text(example: object) -> bool:
    """A string is a text, unless it is the brackets of a tree."""
    if isinstance(example, str) and type(example) is not SureText and _TREE_START.match(example):
        with suppress(ValueError):
            Tree.parse(example)
            return False
    return isinstance(example, str)
