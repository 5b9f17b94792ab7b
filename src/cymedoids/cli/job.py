"""The steps that both commands take around their own work."""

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
    """Check everything that could make finished work unsaveable, then read the table."""
    if arguments.json and arguments.output == "-":
        raise ValueError("--json and -o - both print to standard output; give -o a file")
    check_destinations(arguments.file, arguments.output, arguments.plot)
    if arguments.output:
        check_format(arguments.output)
    if arguments.plot:
        check_picture(arguments.plot)
    return read_table(
        arguments.file,
        delimiter=arguments.delimiter,
        decimal=arguments.decimal,
        header=arguments.header,
        skip=arguments.skip,
        encoding=arguments.encoding,
        missing=arguments.missing or (),
        sheet=arguments.sheet,
        reporter=make_reporter(progress),
    )


def print_result(
    arguments: Namespace, fields: Callable[[], dict[str, Any]], report: Callable[[], list[str]]
) -> None:
    if arguments.json:
        import json

        print(json.dumps(fields(), allow_nan=False, default=lambda array: array.tolist()))
    else:
        stream = sys.stderr if arguments.output == "-" else sys.stdout
        print("\n".join(map(printable, report())), file=stream)
