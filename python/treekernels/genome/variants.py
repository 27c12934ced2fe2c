"""What the variants of a VCF file do to the scores of models."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, compress, islice
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treekernels.batches import Floats, items, size
from treekernels.formats.text import FilePath, TextFile
from treekernels.genome.omissions import Omissions, Reason
from treekernels.genome.reference import Genome, open_genome
from treekernels.inspection.outputs import kernel_scorer
from treekernels.kernels.alphabets import is_dna
from treekernels.kernels.windows import WindowKernel
from treekernels.scoring.classes import ClassScorer
from treekernels.scoring.kernel import NumberScorer, OutlierScorer

# The number of its line, and then chrom, pos, id, ref and alt.
Variant: TypeAlias = tuple[int, str, int, str, str, str]

COLUMNS = {"chrom": str, "pos": int, "id": str, "ref": str, "alt": str}
_BLOCK = 4096
_MAX_FLANK = _MAX_ALLELE = 10_000
_OTHER_THAN_LETTERS = re.compile("[^ACGTNRYKMSWBDHV]")


class Scored(NamedTuple):
    variants: list[Variant]
    deltas: Floats  # Variants × all models' outputs, with NaN for no number.
    reasons: list[Reason | None]


def variant_scores(
    model: object, vcf: FilePath, genome: FilePath, flank: int = 50
) -> dict[str, NDArray[Any]]:
    """A row for each alternative allele, as columns that a data frame can be made of.

    They are "chrom", "pos", "id", "ref", "alt", "delta" and "reason". `delta` is the score of the
    alternative allele with `flank` bases on each side, less that of the reference allele with the
    same. It is NaN where `reason` is not empty, and a warning counts those. If most variants do not
    fit the genome, it raises `ValueError`. It needs the `genome` extra.

    Parameters
    ----------
    model : fitted model of DNA, or a list of them
        With a list, or with more than two classes, `delta` has a column for each.
    vcf : path
        It may be gzipped. Only its first five columns are read.
    genome : path
        FASTA, plain or compressed by bgzip.
    flank : int
        Up to 10,000. It stops at a chromosome's ends.
    """
    is_list = isinstance(model, list | tuple)
    models = [DnaModel(one) for one in (model if isinstance(model, list | tuple) else [model])]
    with TextFile(vcf) as file:
        blocks = list(scored_variants(models, file, genome, flank))
    variants = [variant for block in blocks for variant in block.variants]
    columns = {
        name: np.array([variant[at] for variant in variants], object if kind is str else np.int64)
        for at, (name, kind) in enumerate(COLUMNS.items(), 1)
    }
    deltas = np.concatenate([block.deltas for block in blocks])
    reasons = [str(reason or "") for block in blocks for reason in block.reasons]
    columns["delta"] = deltas if is_list or deltas.shape[1] > 1 else deltas[:, 0]
    return columns | {"reason": np.array(reasons, object)}


class DnaModel:
    """A model that is known to read one sequence of DNA, and nothing else."""

    def __init__(self, model: object, name: str = "the model") -> None:
        if not isinstance(
            scorer := kernel_scorer(model), ClassScorer | NumberScorer | OutlierScorer
        ):
            raise ValueError(f"{name} scores lists of candidates, not single sequences")
        self._scorer = scorer
        kernel, examples = scorer.expansion.kernel, scorer.expansion.examples
        self._views = (kernel and kernel._views()) or []
        leaves = kernel._leaves(examples, range(size(examples))) if kernel else []
        # The bases in a row that it needs to find anything.
        self.word_length, reads_dna = 1, kernel is not None and len(self._views) < 2
        self.reads_both_strands = True
        for leaf, sequences, _ in leaves:
            self.reads_both_strands &= getattr(leaf, "both_strands", False)
            if isinstance(leaf, WindowKernel):
                reads_dna &= leaf._alphabet().symbols == "ACGT"
                self.word_length = max(self.word_length, leaf.length)
            else:
                texts = items(sequences)
                reads_dna &= {*map(type, texts)} == {str} and is_dna(texts)
        if not reads_dna:
            raise ValueError(f"{name} must read one sequence of DNA, but its kernel is {kernel}")
        # Those of its outputs, if it has several.
        self.classes: list[object] = [None]
        if isinstance(scorer, ClassScorer) and scorer.decision_function([]).ndim > 1:
            self.classes = scorer.classes_.tolist()

    def scores(self, sequences: list[str]) -> Floats:
        X = [dict.fromkeys(self._views, x) for x in sequences] if self._views else sequences
        return np.reshape(self._scorer.decision_function(X), (-1, len(self.classes)))


def scored_variants(
    models: Sequence[DnaModel], file: TextFile, genome_path: FilePath, flank: int
) -> Iterator[Scored]:
    """At least one block. Each has been checked, with all before it, to fit the genome."""
    if not models:
        raise ValueError("give at least one model")
    least = max(model.word_length for model in models) // 2
    if not isinstance(flank, Integral) or not least <= flank <= _MAX_FLANK:
        raise ValueError(f"flank must be from {least} to {_MAX_FLANK:,} here, not {flank!r}")
    with open_genome(genome_path) as genome:
        omissions, variants = Omissions(file.name, genome, "variants"), _variants(file)
        while True:
            block = _scored(models, list(islice(variants, _BLOCK)), genome, int(flank))
            omissions.total += len(block.variants)
            for variant, reason in compress(
                zip(block.variants, block.reasons, strict=True), block.reasons
            ):
                assert reason is not None
                omissions.add(reason, *variant[:2])
            omissions.check(is_whole := len(block.variants) < _BLOCK)
            yield block
            if is_whole:
                break
    omissions.warn("got no number")


def _variants(file: TextFile) -> Iterator[Variant]:
    if file.suffix == ".bcf":
        raise ValueError(f"{file.name} is BCF: convert it with `bcftools view`")
    if next(file.peek(), None) is None:
        raise ValueError(f"{file.name} holds no variants: it is empty")
    for number, line in chain.from_iterable(file.numbered_lines(comment="#")):
        try:
            cells = line.split("\t", 5) if "\t" in line else line.split(maxsplit=5)
            chromosome, text, name, ref, alts = map(str.strip, cells[:5])
            if not 0 <= (position := int(text)) < 2**62:
                raise ValueError
        except ValueError:
            if line.upper().split()[:5] == ["CHROM", "POS", "ID", "REF", "ALT"]:
                continue
            message = f"expected VCF's CHROM, POS, ID, REF and ALT between tabs, not {line!r:.60}"
            raise file.error(number, message) from None
        for alt in alts.split(","):
            yield number, chromosome, position, name, ref, alt


def _scored(
    models: Sequence[DnaModel], variants: list[Variant], genome: Genome, flank: int
) -> Scored:
    found = [_alleles(variant, genome, flank) for variant in variants]
    reasons = [one if isinstance(one, Reason) else None for one in found]
    alleles = [("", "", 0) if isinstance(one, Reason) else one for one in found]
    runs, columns = np.array([run for _, _, run in alleles]), []
    for model in models:
        has_word = runs >= model.word_length
        kept = list(compress(alleles, has_word.tolist()))
        scores = model.scores([ref for ref, _, _ in kept] + [alt for _, alt, _ in kept])
        columns.append(np.full((len(variants), len(model.classes)), np.nan))
        columns[-1][has_word] = scores[len(kept) :] - scores[: len(kept)]
        for row in np.flatnonzero(~has_word).tolist():
            reasons[row] = reasons[row] or Reason.WINDOW_OF_N
    return Scored(variants, np.hstack(columns), reasons)


def _alleles(variant: Variant, genome: Genome, flank: int) -> tuple[str, str, int] | Reason:
    """Both with their flanks, and the length of the shorter run of bases around the change."""
    _, chromosome, position, _, ref, alt = variant
    start, ref, alt = position - 1, ref.upper(), alt.upper()
    if (length := genome.lengths.get(chromosome)) is None:
        return Reason.UNKNOWN_CHROMOSOME
    if not 0 <= start <= length - len(ref):
        return Reason.OUTSIDE
    are_bases = not (ref + alt).strip("ACGT")
    if not (ref and alt) or (not are_bases and _OTHER_THAN_LETTERS.search(ref + alt)):
        return Reason.SYMBOLIC
    if len(ref) > _MAX_ALLELE or len(alt) > _MAX_ALLELE:
        return Reason.TOO_LONG
    window = genome.bases(chromosome, start - flank, start + len(ref) + flank).upper()
    at = min(start, flank)
    left, there, right = window[:at], window[at : at + len(ref)], window[at + len(ref) :]
    if there != ref:
        return Reason.WINDOW_OF_N if "N" in there else Reason.OTHER_REF
    if not are_bases:
        return Reason.WINDOW_OF_N
    run = len(window) - len(ref) - len(left.rstrip("ACGT")) - len(right.lstrip("ACGT"))
    return window, left + alt + right, run + min(len(ref), len(alt))
