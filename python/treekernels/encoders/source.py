"""Program text as its normalised syntax tree."""

from collections.abc import Iterable

from treekernels._core import Tree
from treekernels.encoders.base import Encoder, Origin
from treekernels.parameters import REQUIRED, option, parameters


@parameters
class Source(Encoder):
    """Gives the tree of `parse_source`: without comments, layout and the author's own names.

    Parameters
    ----------
    language : str
        As in `parse_source`. It needs the `code` extra.
    """

    language: str = option(REQUIRED, "read texts as programs in this LANGUAGE", flag="source")

    name, takes, gives = "source", "programs", "trees"

    def encode_one(self, example: str) -> Tree:
        """Code with syntax errors gives a tree too."""
        from treekernels.source import reading  # Other models start without it.

        return reading.parse_source(example, self.language)

    def origins(self, example: str) -> Iterable[Origin]:
        """A node is from the characters that it spans."""
        from treekernels.source import reading

        _, spans = reading.parse_source_with_spans(example, self.language)
        return [(node, start, stop) for node, (start, stop) in enumerate(spans)]
