"""The `treekernels` command. Results go to standard output, everything else to standard error."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

import treekernels

# Each is a module of this package, which is imported only if it is the one to run.
_COMMANDS = {
    "demo": "try it on the functions of Python's standard library",
    "train": "train a model, and save it",
    "predict": "print a label or a number for each example",
    "evaluate": "measure a model on labelled examples",
    "compile": "make a classifier of trees score faster",
    "gram": "compute a matrix of kernel values",
    "search": "find the nearest trees, texts or functions",
    "similar": "find copied and similar code",
    "explain": "show what led to a model's decisions",
    "variants": "score the variants of a VCF file with models of DNA",
    "export": "write a model of DNA for LS-GKM or deltaSVM",
    "info": "describe a model file",
    "tagger": "train and run chunkers, concept taggers and frame parsers",
}


def _parser(argv: Sequence[str] | None = None) -> argparse.ArgumentParser:
    """With the flags that these arguments can need, or else with all."""
    # No abbreviations: a new flag would break the scripts that use them.
    parser = argparse.ArgumentParser(
        prog="treekernels", description="Kernel learning on trees.", allow_abbrev=False
    )
    version = treekernels.__version__ if argv is None or "--version" in argv else ""
    parser.add_argument("--version", action="version", version=f"%(prog)s {version}")
    commands = parser.add_subparsers(required=True, metavar="command")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, allow_abbrev=False)
        if argv is None or name in argv[:1]:
            module = import_module(f"{__name__}.{name}")
            command.description = module.__doc__
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _tell(kind: str, message: object) -> None:
    print(f"treekernels: {kind}: {message}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        arguments = _parser(argv).parse_args(argv)
        from treekernels.cli.outputs import checked_standard_output

        with checked_standard_output(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _tell("warning", message)
            status = arguments.run(arguments)
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        return 141
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        _tell("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 1
    except (ValueError, TypeError, OverflowError, ImportError) as error:
        _tell("error", error)
        return 1
    return status or 0
