"""Texts as dense vectors, from a pretrained model."""

from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from treekernels import _core
from treekernels.batches import Batch, items
from treekernels.encoders.base import Encoder, as_text, not_a_text
from treekernels.encoders.outside import KEPT_OUTPUTS, KeptOutputs, NameInFile, check_fingerprint
from treekernels.lazy import Lazy
from treekernels.parameters import REQUIRED, option, parameters
from treekernels.running import progress_bar

if TYPE_CHECKING:
    from treekernels.transformer.alignment import Alignment, Words
    from treekernels.transformer.network import Network

Given = TypeVar("Given")

_MAX_CHARACTERS = 1_000_000
# Apart from the parses of the same pairs, which they would crowd out.
_KEPT_ALIGNMENTS = KeptOutputs()


@parameters
class Embedding(Encoder):
    """Turns a text, or a `Sentence`, into the vector that a sentence embedding model gives it.

    It pools and normalises as the model's configuration says. Without one, a vector is the mean of
    the tokens, scaled to length 1. A text past the model's window is embedded in pieces, and has
    their mean. It keeps the model's revision and fingerprint, and refuses any other.

    Parameters
    ----------
    model : a name on the Hugging Face hub, or a folder
        A model in ONNX, such as "Xenova/all-MiniLM-L6-v2". It needs the `embed` extra.

    Examples
    --------
    >>> kernel = tk.LinearKernel().of(tk.encoders.Embedding("Xenova/all-MiniLM-L6-v2"))
    >>> [[synonym, unrelated]] = kernel(["a car"], ["an automobile", "a carrot"])
    >>> bool(synonym > unrelated)
    True
    """

    model: str | PathLike[str] = option(
        REQUIRED, "embed texts with this MODEL: a hub name or a folder", flag="embedding"
    )

    name, takes, gives, outside = "embedding", "texts", "vectors", "model"
    state = ("revision_", "fingerprint_")

    def learn(self, examples: list[Any]) -> None:
        """Notes which model this is. It learns nothing from the examples."""
        folder, self.revision_ = self._find(None)
        self._loaded = Lazy(network := _load(folder, str(self.model)))
        self.fingerprint_: str = network.fingerprint

    def learn_and_encode(
        self, examples: Batch, numbers: Sequence[int], run: _core.Run, verbose: bool
    ) -> Batch:
        """The vectors are kept for the next fits of a search."""
        texts = _texts_of(examples, numbers)
        self.learn(texts)
        return self._vectors(texts, run, keeps=True, verbose=verbose)

    def encode(self, examples: Batch, numbers: Sequence[int], run: _core.Run) -> Batch:
        """A matrix of float32. A text that comes twice is embedded once."""
        return self._vectors(_texts_of(examples, numbers), run)

    def word_vectors(
        self, sentences: Sequence[Sequence[str]], run: _core.Run, verbose: bool = False
    ) -> NDArray[np.float32]:
        """A row for each word of each sentence: the mean of its tokens in the last layer."""
        network, composed = self._network(), partial(normalize, "NFC")
        given = [tuple(map(composed, words)) for words in sentences]
        for number, words in enumerate(given):
            _checked(" ".join(words), number)
        distinct = list(dict.fromkeys(given))
        with progress_bar(verbose, total=len(distinct), desc="embedding") as advance:
            _, found = network.sentence_vectors(distinct, run.threads, advance)
        vectors_of = dict(zip(distinct, found, strict=True))
        none = np.empty((0, network.width), np.float32)
        return np.concatenate([none, *map(vectors_of.__getitem__, given)])

    def alignments(
        self, pairs: "list[tuple[Words, Words]]", run: _core.Run, keeps: bool, verbose: bool
    ) -> "list[Alignment]":
        """How near the two sentences of each pair are. `keeps` is for a fit."""
        from treekernels.transformer.alignment import align

        network, keys = self._network(), list(map(repr, pairs))
        pair_of = dict(zip(keys, pairs, strict=True))

        def compute(new: list[str]) -> "list[Alignment]":
            total = len({text for key in new for text in pair_of[key]})
            with progress_bar(verbose, total=total, desc="embedding", unit=" texts") as advance:
                return align(network, [pair_of[key] for key in new], run.threads, advance)

        return _KEPT_ALIGNMENTS.get(network.fingerprint, keys, compute, keeps)

    def feature_name(self, feature: int) -> str:
        """A dimension has no meaning of its own."""
        return f"embedding[{feature}]"

    def check_state(self) -> None:
        """A model that the user names is checked at once, and any other at its first text."""
        from treekernels.transformer.files import is_revision

        if not isinstance(self.fingerprint_, str) or not (
            self.revision_ is None or is_revision(self.revision_)
        ):
            raise ValueError("an embedding's revision or fingerprint is damaged")
        if not isinstance(self.model, NameInFile):
            self._network()

    def _vectors(
        self, texts: list[str], run: _core.Run, keeps: bool = False, verbose: bool = False
    ) -> NDArray[np.float32]:
        network = self._network()

        def embed(new: list[str]) -> list[NDArray[np.float32]]:
            with progress_bar(verbose, total=len(new), desc="embedding", unit=" texts") as advance:
                # Copies, so that a row that is kept does not hold on to all the others.
                return list(map(np.copy, network.text_vectors(new, run.threads, advance)))

        rows = KEPT_OUTPUTS.get(network.fingerprint, texts, embed, keeps)
        return np.array(rows, np.float32).reshape(len(texts), network.text_width)

    def _network(self) -> "Network":
        def load() -> "Network":
            # The revision is that of the name in the file, and not of a model given in its place.
            revision = self.revision_ if self._name_in_file() == str(self.model) else None
            network = _load(self._find(revision)[0], name := str(self.model))
            subject = f"the embedding model {name!r}"
            check_fingerprint(subject, self.fingerprint_, network.fingerprint)
            return network

        loaded: Lazy[Network] = vars(self).setdefault("_loaded", Lazy())
        return loaded.get(load)

    def _find(self, revision: str | None) -> tuple[Path, str | None]:
        """The model's folder, and its revision if it is from the hub."""
        from treekernels.transformer.files import snapshot

        if not isinstance(self.model, str | PathLike) or not str(self.model):
            raise TypeError(
                "an embedding model must be a name on the hub or a folder, such as "
                f"'Xenova/all-MiniLM-L6-v2', not {self.model!r}"
            )
        is_named = not isinstance(self.model, NameInFile)
        if is_named and (folder := Path(self.model).expanduser()).is_dir():
            return folder.resolve(), None
        if is_named and folder.is_file():
            raise ValueError(
                f"the embedding model {self.model} is a file: give the folder that holds its "
                "tokenizer.json"
            )
        if is_named and (isinstance(self.model, PathLike) or str(self.model)[0] in "./~"):
            raise ValueError(f"the embedding model's folder {self.model} is missing")
        folder = snapshot(str(self.model), revision, is_named)
        return folder, folder.name


def model_of(embedding: Given | Embedding) -> Given | str | PathLike[str]:
    """The name or folder in an `embedding=` argument, which may also be the encoder."""
    return embedding.model if isinstance(embedding, Embedding) else embedding


def _load(folder: Path, name: str) -> "Network":
    from treekernels.transformer.network import load_network

    return load_network(folder, name)


def _texts_of(examples: Batch, numbers: Sequence[int]) -> list[str]:
    texts = []
    for example, number in zip(map(as_text, items(examples)), numbers, strict=True):
        if not isinstance(example, str):
            raise not_a_text(example, number)
        texts.append(normalize("NFC", _checked(example, number)))
    return texts


def _checked(text: str, number: int) -> str:
    if len(text) > _MAX_CHARACTERS:
        raise ValueError(
            f"example {number} has {len(text):,} characters, and an embedding takes at most "
            f"{_MAX_CHARACTERS:,}: split it"
        )
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(f"example {number} is not valid text: {error}") from None
    return text
