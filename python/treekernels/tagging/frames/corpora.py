"""A corpus of spoken-language utterances, ready for taggers and for `FrameParser`."""

from dataclasses import dataclass
from pathlib import Path

from treekernels.formats.text import FilePath, TextFile
from treekernels.formats.utterances import atis_blocks, read_parallel
from treekernels.tagging.frames.slots import Frame, frames_of


@dataclass(frozen=True, repr=False)
class Utterances:
    """`X` holds each utterance's words. An intent is None where the files give none."""

    X: list[list[str]]
    tags: list[list[str]]
    intents: list[str | None]

    @property
    def frames(self) -> list[Frame]:
        """The intents and tags as `FrameParser` takes and gives them."""
        return frames_of(self.X, self.tags, self.intents)

    def __repr__(self) -> str:
        return f"<{len(self.X)} utterances: .X, .tags, .intents, .frames>"


def read_utterances(path: FilePath, *, encoding: str = "utf-8") -> Utterances:
    """A file in the ATIS layout, or a folder with `seq.in`, `seq.out` and perhaps `label`.

    The result has `.X` (lists of words), `.tags`, `.intents` and `.frames`.
    """
    if Path(path).is_dir():
        rows = read_parallel(Path(path), encoding)
    else:
        with TextFile(path, encoding) as file:
            rows = [row for block in atis_blocks(file) for row in block]
    return Utterances([r.words for r in rows], [r.tags for r in rows], [r.intent for r in rows])
