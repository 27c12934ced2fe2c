"""Compute the matrix of kernel values within one file, or between two."""

import sys
from argparse import ArgumentParser, Namespace

from numpy.lib import format as npy
from scipy import sparse

from treekernels.cli.inputs import add_input_arguments, read_whole, reading_for, shows_progress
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
    if arguments.output is not None:
        check_output(arguments.output, [arguments.data, arguments.columns])
    reading = reading_for(blank_kernel(arguments), arguments, needs_labels=False)
    rows = read_whole(arguments.data, reading, arguments)
    kernel, batches = build_kernel(arguments, rows.X, rows.names is not None), [rows.X]
    if arguments.columns is not None:
        reading = reading_for(kernel, arguments, needs_labels=False)
        batches.append(read_whole(arguments.columns, reading, arguments).X)
    if all(map(sparse.issparse, batches)):
        widen_alike(batches)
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
