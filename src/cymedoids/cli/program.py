"""Runs a subcommand, and turns its errors into messages and an exit status."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module

from .._display import printable
from .._table import TableError
from .arguments import ADVICE_IN_OPTIONS, OPTION_OF_PARAMETER, build_parser, spell_option


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status: 0, or 1 after an error that it has printed."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a cell must not fail a finished job
    arguments = build_parser().parse_args(argv)
    try:
        import_module(f".{arguments.command}", __package__).run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        print(f"cymedoids: error: {printable(_explain(error))}", file=sys.stderr)
        return 1
    return 0


def _explain(error: Exception) -> str:
    if isinstance(error, TableError) and error.option:
        return f"{error.cause} {spell_option(*error.option)}"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"this computer has too little memory for the job. {error}".strip()
    message = str(error) or type(error).__name__
    message = re.sub(r"\bmetric='(\w+)'", r"--metric \1", message)
    for advice, reworded in ADVICE_IN_OPTIONS.items():
        message = message.replace(advice, reworded)
    # A quoted word is the user's own, such as the name of a column.
    return re.sub(r"'[^']*'|\w+", lambda word: OPTION_OF_PARAMETER.get(word[0], word[0]), message)
