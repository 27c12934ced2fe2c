"""A reference genome in FASTA, read through its index."""

import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from treekernels.formats.text import FilePath

if TYPE_CHECKING:
    from pysam import FastaFile


class Genome:
    def __init__(self, name: str, file: "FastaFile") -> None:
        self.name, self._file = name, file
        self.lengths = dict(zip(file.references, file.lengths, strict=True))

    def bases(self, chromosome: str, start: int, end: int) -> str:
        """From 0, without `end`, and only as far as the chromosome goes. Repeats are lower case."""
        try:
            return self._file.fetch(chromosome, max(0, start), end)
        except (ValueError, OSError):
            raise ValueError(
                f"cannot read {chromosome} from {self.name}: it is cut short, or has changed since "
                "it was indexed. Delete its .fai file"
            ) from None

    def other_name(self, chromosome: str) -> str | None:
        """That of a chromosome which it has, but not under this name."""
        names = (name for name in self.lengths if _bare(name) == _bare(chromosome))
        return next(names, None)


def _bare(chromosome: str) -> str:
    name = chromosome.lower().removeprefix("chr")
    return "m" if name == "mt" else name


@contextmanager
def open_genome(path: FilePath) -> Iterator[Genome]:
    """It writes the index beside the file, as samtools does, unless it is there or cannot be."""
    try:
        import pysam
    except ImportError:
        if os.name == "nt":
            raise ImportError("reading a genome does not work on Windows: use WSL") from None
        raise ImportError("reading a genome needs: pip install 'treekernels[genome]'") from None
    name = os.fspath(path)
    changed = Path(path).stat().st_mtime
    fasta = Path(path).absolute()  # So that htslib never takes it for an address.
    index = Path(f"{fasta}.fai")
    is_stale = index.exists() and index.stat().st_mtime < changed
    if is_stale:
        message = f"{name}.fai is older than its genome, and is not used: delete it to save time"
        warnings.warn(message, stacklevel=1)
    with ExitStack() as stack:
        if is_stale or not (index.exists() or os.access(fasta.parent, os.W_OK)):
            link = Path(stack.enter_context(TemporaryDirectory()), fasta.name)
            link.symlink_to(fasta)
            fasta = link
        verbosity = pysam.set_verbosity(0)
        try:
            file = stack.enter_context(pysam.FastaFile(str(fasta)))
        except (OSError, ValueError):
            raise ValueError(
                f"cannot index {name}: a genome must be FASTA that begins with '>', with lines of "
                "one length and one kind of end, and plain or compressed by bgzip, not by gzip. "
                "If it has a .fai file, delete that"
            ) from None
        finally:
            pysam.set_verbosity(verbosity)
        yield Genome(name, file)
