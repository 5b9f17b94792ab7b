"""The steps that the commands take around their own work."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from .._display import printable
from .._progress import ProgressLike, make_reporter
from .._table import Table, read_table
from .destination import check_destinations
from .pictures import check_picture
from .saving import check_format


def start(arguments: Namespace, progress: ProgressLike) -> Table:
    check_outputs(arguments)
    return read_table(arguments.file, **reading_options(arguments, progress))


def check_outputs(arguments: Namespace, *other_inputs: str) -> None:
    """Check everything that could make finished work unsaveable."""
    plot, model = getattr(arguments, "plot", None), getattr(arguments, "save", None)
    if arguments.json and arguments.output == "-":
        raise ValueError("--json and -o - both print to standard output; give -o a file")
    if model == "-":
        raise ValueError("--save needs the name of a file")
    for source in (arguments.file, *other_inputs):
        check_destinations(source, {"-o": arguments.output, "--plot": plot, "--save": model})
    if arguments.output:
        check_format(arguments.output)
    if plot:
        check_picture(plot)


def reading_options(arguments: Namespace, progress: ProgressLike) -> dict[str, Any]:
    names = ("delimiter", "decimal", "header", "skip", "encoding", "sheet")
    options = {name: getattr(arguments, name) for name in names}
    return options | {"missing": arguments.missing or (), "reporter": make_reporter(progress)}


def print_result(
    arguments: Namespace, fields: Callable[[], dict[str, Any]], report: Callable[[], list[str]]
) -> None:
    if arguments.json:
        import json

        print(json.dumps(fields(), allow_nan=False, default=lambda array: array.tolist()))
    else:
        stream = sys.stderr if arguments.output == "-" else sys.stdout
        print("\n".join(map(printable, report())), file=stream)
