"""The `treekernels` command. Results go to standard output, everything else to standard error."""

import argparse
import sys
import warnings
from collections.abc import Sequence

from treekernels import __version__
from treekernels.cli import (
    demo,
    evaluate,
    explain,
    gram,
    info,
    predict,
    search,
    similar,
    tagger,
    train,
)
from treekernels.cli.outputs import checked_standard_output

_COMMANDS = {
    "demo": demo,
    "train": train,
    "predict": predict,
    "evaluate": evaluate,
    "gram": gram,
    "search": search,
    "similar": similar,
    "explain": explain,
    "info": info,
    "tagger": tagger,
}


def _parser() -> argparse.ArgumentParser:
    # No abbreviations: a new flag would break the scripts that use them.
    parser = argparse.ArgumentParser(
        prog="treekernels", description="Kernel learning on trees.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="command")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _tell(kind: str, message: object) -> None:
    print(f"treekernels: {kind}: {message}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        with checked_standard_output(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _tell("warning", message)
            arguments.run(arguments)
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
    return 0
