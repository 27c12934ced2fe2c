"""Score each allele of a VCF file: how it changes the scores of models of DNA."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from treekernels.cli.inputs import add_jobs_argument, shows_progress
from treekernels.cli.models import load_any_scorer
from treekernels.cli.outputs import check_output, output_stream
from treekernels.cli.predict import TABLES, table_format
from treekernels.formats.records import Row, Table
from treekernels.formats.table_writers import Block, write_table
from treekernels.formats.text import TextFile
from treekernels.genome.variants import COLUMNS, DnaModel, Scored, scored_variants
from treekernels.running import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("models", nargs="+", metavar="MODEL", help="model files: ours or LS-GKM's")
    add("vcf", help="the variants, perhaps gzipped; - is standard input")
    add("--genome", required=True, metavar="FASTA", help="the reference that the VCF is of")
    add("--flank", type=int, default=50, metavar="N", help="bases on each side (default: 50)")
    add("-o", "--output", metavar="FILE", help="a .tsv, .csv, .jsonl or .parquet (default: print)")
    add("--output-format", choices=TABLES, help="default: by that suffix, or else tsv")
    add_jobs_argument(parser)


def run(arguments: Namespace) -> None:
    path, names = None if arguments.output == "-" else arguments.output, arguments.models
    check_output(path, [*names, arguments.vcf, arguments.genome], [".parquet", ".xlsx"])
    if TextFile(path).suffix == ".vcf":
        raise ValueError(f"cannot write {path}: the scores are a table, so name a .tsv file")
    format = arguments.output_format or table_format(path) or "tsv"
    models = [DnaModel(load_any_scorer(name, {}).using(arguments.jobs), name) for name in names]
    columns: dict[str, list[object]] = {name: [kind()] for name, kind in COLUMNS.items()}
    for model, ending in zip(models, _endings(names), strict=True):
        labels = ("" if label is None else f"_{label}" for label in model.classes)
        columns |= {f"delta{ending}{label}": [0.0] for label in labels}
    file = TextFile(None if arguments.vcf == "-" else arguments.vcf)
    scored = scored_variants(models, file, arguments.genome, arguments.flank)
    scored = chain([next(scored)], scored)  # A fault of the input must not name the output.
    with output_stream(path) as stream:
        blocks = _blocks(scored, progress=shows_progress() and not stream.isatty())
        write_table(stream, format, blocks, columns | {"reason": [""]})


def _endings(paths: list[str]) -> list[str]:
    """Those of the models' columns: their files' names or, if two are equal, their paths."""
    if len(set(paths)) < len(paths):
        raise ValueError("a model is named twice")
    names = [Path(path.removesuffix(".gz")).stem.removesuffix(".model") for path in paths]
    distinct = names if len(set(names)) == len(names) else paths
    return [f"_{name}" for name in distinct] if paths[1:] else [""]


def _blocks(scored: Iterable[Scored], progress: bool) -> Iterator[Block]:
    empty = Row(0, [])
    with progress_bar(progress, desc="scoring", unit=" variants") as advance:
        for variants, deltas, reasons in scored:
            cells = deltas.astype(object)
            cells[np.isnan(deltas)] = None
            rows: list[Sequence[object]] = [
                (*variant[1:], *numbers, reason and reason.value)
                for variant, numbers, reason in zip(variants, cells.tolist(), reasons, strict=True)
            ]
            yield Block(Table(None, "text", "", empty, [], [empty] * len(rows), []), rows)
            advance(len(rows))
