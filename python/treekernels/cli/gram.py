"""Compute the matrix of kernel values within one file, or between two."""

import sys
from argparse import ArgumentParser, Namespace

from numpy.lib import format as npy
from scipy import sparse

from treekernels.cli.inputs import add_input_arguments, open_input, reading_for, shows_progress
from treekernels.cli.kernel_flags import add_kernel_arguments, blank_kernel, build_kernel
from treekernels.cli.outputs import check_output, number_rows
from treekernels.formats.output import whole_file
from treekernels.formats.records import widen_alike


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", help="the examples of the rows; - is standard input")
    parser.add_argument("columns", nargs="?", help="those of the columns (default: the same)")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="NumPy's format if it ends in .npy, else TSV"
    )
    add_kernel_arguments(parser)
    add_input_arguments(parser)


def run(arguments: Namespace) -> None:
    paths = [path for path in (arguments.data, arguments.columns) if path is not None]
    if arguments.output is not None:
        check_output(arguments.output, paths)
    reading = reading_for(blank_kernel(arguments), arguments, needs_labels=False)
    files = [reading.whole(open_input(path, arguments)) for path in paths]
    batches = [own.X for own in files]
    if all(map(sparse.issparse, batches)):
        widen_alike(batches)
    kernel = build_kernel(arguments, batches[0], is_fasta=files[0].names is not None)
    matrix = kernel(batches[0], batches[-1], arguments.jobs, verbose=shows_progress())

    lines = (row + "\n" for row in number_rows(matrix))
    if arguments.output is None:
        sys.stdout.writelines(lines)
        return
    with whole_file(arguments.output) as file:
        if arguments.output.endswith(".npy"):
            # Not np.save, which cannot write to a pipe, and does not say why a write failed.
            npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(matrix))
            file.write(matrix.data)
        else:
            file.writelines(map(str.encode, lines))
