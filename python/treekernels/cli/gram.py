"""Compute the matrix of kernel values within one file, or between two."""

from argparse import ArgumentParser, Namespace

from numpy.lib import format as npy

from treekernels.cli.inputs import add_input_arguments, read_whole, shows_progress
from treekernels.cli.kernel_flags import KernelFlags, add_kernel_arguments
from treekernels.cli.outputs import check_output, number_rows, write_text
from treekernels.formats.output import whole_file
from treekernels.formats.records import widen_alike
from treekernels.sparse_rows import is_sparse


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", help="the examples of the rows; - is standard input")
    parser.add_argument("columns", nargs="?", help="those of the columns (default: the same)")
    parser.add_argument("-o", "--output", metavar="FILE", help="NumPy's format if .npy, else TSV")
    add_kernel_arguments(parser)
    add_input_arguments(parser)


def run(arguments: Namespace) -> None:
    check_output(output := arguments.output, [arguments.data, arguments.columns], [".npy"])
    flags = KernelFlags(arguments)
    rows = columns = read_whole(arguments.data, flags.outline(), arguments, needs_labels=False)
    kernel = flags.kernel_for(rows)
    if arguments.columns is not None:
        columns = read_whole(arguments.columns, kernel, arguments, needs_labels=False)
    if is_sparse(rows.X) and is_sparse(columns.X):
        widen_alike([rows.X, columns.X])
    matrix = kernel(rows.X, columns.X, arguments.jobs, verbose=shows_progress())
    if output is None or not output.lower().endswith(".npy"):
        write_text(output, (row + "\n" for row in number_rows(matrix)))
        return
    # Not np.save, which cannot write to a pipe, and does not say why a write failed.
    with whole_file(output) as file:
        npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(matrix))
        file.write(matrix.data)
