"""Outside models, such as a parser: how they are named, and the outputs that a search shares."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

# About 40,000 short sentences, whose parses take 100 MB.
_MAX_KEPT_CHARACTERS = 2_000_000


class NameInFile(str):
    """The name of an outside model as a file gave it, which is never taken for a folder's."""

    __slots__ = ()


def check_fingerprint(subject: str, expected: str | None, found: str | None) -> None:
    if None not in (expected, found) and expected != found:
        raise ValueError(
            f"{subject} is not the one that training used: its fingerprint is {found}, not "
            f"{expected}. Use that one, which load takes as models={{name: folder or object}}, "
            "or train again"
        )


class KeptOutputs:
    """What outside models gave for the texts of the latest fits. Scoring only reads it."""

    def __init__(self) -> None:
        self._outputs: dict[tuple[Hashable, str], Any] = {}

    def get(
        self,
        fingerprint: Hashable,
        texts: Sequence[str],
        compute: Callable[[list[str]], Sequence[Any]],
        keeps: bool,
    ) -> list[Any]:
        """An output for each text. `compute` gets the new texts, each once."""
        # The table is replaced and never changed, so threads need no lock.
        kept = self._outputs
        found = {key: kept.get(key) for key in ((fingerprint, text) for text in texts)}
        new = [key for key, output in found.items() if output is None]
        found.update(zip(new, compute([text for _, text in new]) if new else [], strict=True))
        if keeps and new:
            latest, characters = {}, 0
            for key, output in (found | kept).items():
                if (characters := characters + len(key[1])) > _MAX_KEPT_CHARACTERS:
                    break
                latest[key] = output
            self._outputs = latest
        return [found[fingerprint, text] for text in texts]


KEPT_OUTPUTS = KeptOutputs()
