"""The command's options."""

from __future__ import annotations

import argparse
import json
import re
import shlex
from pathlib import Path

from .. import __version__, get_include
from .._core.solvers.solve import METHODS
from .._core.source.declarations import DECLARATIONS

DEFAULT_MIN_SUPPORT = 0.05

# What the library's messages call the options.
OPTION_OF_PARAMETER = {
    "ks": "-k",
    "max_attributes": "--max-attributes",
    "max_gap": "--gap",
    "max_patterns": "--max-patterns",
    "metric_params": "--metric-param",
    "min_cluster_size": "--min-size",
    "min_support": "--min-support",
    "n_clusters": "-k",
    "n_init": "--n-init",
    "n_threads": "--threads",
    "opening_cost": "--opening-cost",
    "outlier_distance": "--outlier-distance",
    "random_state": "--seed",
    "sample_weight": "--weights",
    "time_limit": "--time-limit",
}
# The library's advice about its functions, in terms of the options.
ADVICE_IN_OPTIONS = {
    "cover(..., radius=math.inf)": "--radius inf",
    "only kmedoids and cover take": "only -k with one number, --opening-cost and --radius take",
}


class _PrintFolder(argparse.Action):
    """Like the action "version", which would break a long path into lines."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(self.const)
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cymedoids", description="Find the rows that represent a table best."
    )
    parser.add_argument("--version", action="version", version=f"cymedoids {__version__}")
    for option, folder, content in (
        ("--include-dir", get_include(), "the C header"),
        ("--cmake-dir", Path(get_include()).with_name("cmake"), "the CMake package"),
    ):
        purpose = f"print the folder of {content} and exit"
        parser.add_argument(option, action=_PrintFolder, nargs=0, const=folder, help=purpose)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose, add_options in (
        ("cluster", "group the rows of a table around representative rows", _add_cluster_options),
        ("predict", "assign new rows to the clusters of a saved model", None),
        ("summarize", "summarize interval patterns, mined or given", _add_summarize_options),
    ):
        command = commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose.capitalize()}.",
            usage=f"%(prog)s {'' if add_options else 'MODEL '}FILE [options]",
        )
        if add_options is None:
            command.add_argument(
                "model", metavar="MODEL", help="from cluster --save, or from save in Python"
            )
        command.add_argument(
            "file",
            metavar="FILE",
            help="CSV, a workbook, Parquet, Feather, JSON or .npy; - is standard input",
        )
        if add_options is not None:
            add_options(command)
        _add_shared_options(command, searches=add_options is not None)
    return parser


def spell_option(name: str, value: object) -> str:
    """Write an argument of the table reader as it is typed."""
    if name == "header":
        return "--no-header or --header"
    words = list(map(str, value)) if isinstance(value, list) else [str(value)]
    is_like_option = re.fullmatch(r"-\D.*", words[0])
    return f"--{name}{'=' if is_like_option else ' '}{shlex.join(words)}"


def _add_cluster_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-k", type=_k, help="the number of clusters, or a range to choose from (default: 2 on)")
    add(
        "--min-size",
        type=float,
        metavar="N",
        help="with one k, the least size of a cluster; in choosing k, smaller ones are outliers",
    )
    add(
        "--max-size",
        metavar="N",
        help="the largest size of a cluster: a number, or one for each medoid as in --opening-cost",
    )
    add("--demand", metavar="NAME", help="the column that says what a row adds to a cluster's size")
    add("--save", metavar="MODEL", help="keep the result in this file, for cymedoids predict")

    add = parser.add_argument_group("columns (names, lists such as a,b or wildcards)").add_argument
    for option, purpose in (
        ("--columns", "use these (default: all but names, identifiers, row numbers and dates)"),
        ("--ignore", "leave these out"),
        ("--categorical", "take these as categories, though they hold numbers"),
    ):
        add(option, nargs="+", action="extend", default=[], metavar="NAME", help=purpose)
    add("--weights", metavar="NAME", help="the column that says how much each row counts")

    add = parser.add_argument_group("distance").add_argument
    add(
        "--metric",
        help=", ".join(DECLARATIONS) + " (default: euclidean; gower with categories)",
    )
    add(
        "--metric-param",
        type=_parameter,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="such as p=3 for minkowski or window=5 for dtw",
    )
    add(
        "--scale",
        action=argparse.BooleanOptionalAction,
        help="give each column a standard deviation of 1 (default: unless --metric is given)",
    )

    add = parser.add_argument_group("search").add_argument
    add(
        "--method",
        choices=list(METHODS),
        default="auto",
        help="(default: swap, or sample if large)",
    )
    add(
        "--n-init",
        type=_starts,
        default="auto",
        metavar="N",
        help="take the best of N runs (default: auto, several for a small job)",
    )
    add("--fixed", type=_rows, metavar="ROWS", help="rows that must be medoids, such as 0,17")
    add(
        "--candidates",
        type=_rows,
        metavar="ROWS",
        help="rows that may be medoids, such as 0,17,40-49, or a column of yes and no",
    )
    add(
        "--opening-cost",
        metavar="COST",
        help="what a medoid adds to the loss, so that -k is not needed: a number, a list with one "
        "for each site, a column, or under --metric costs a row",
    )
    add("--outlier-distance", type=float, metavar="D", help="a row that is farther has no cluster")
    add(
        "--cover", action="store_true", help="with -k, make the largest distance small, not the sum"
    )
    add("--radius", type=float, metavar="D", help="the fewest medoids that leave no row beyond D")
    add("--time-limit", type=float, metavar="SECONDS", help="stop with the best medoids so far")
    add("--bound", action="store_true", help="prove how far the loss is from the optimum")
    add("--gap", type=_share, help="end a proof within this gap, such as 0.01 or 1%%")


def _add_summarize_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The file has a NAME_min and a NAME_max column for each attribute. Its rows are patterns "
        "if there is a support column, and otherwise transactions. With --by, or with "
        "timestamps and no such columns, they are single readings."
    )
    add = parser.add_argument_group("mining").add_argument
    add("--by", metavar="NAMES", help="group readings into transactions, such as by site,date")
    add(
        "--period",
        choices=["minute", "hour", "day", "week", "month", "year", "none"],
        metavar="UNIT",
        help="group timestamps by %(choices)s (default: day)",
    )
    add("--columns", nargs="+", action="extend", metavar="NAME", help="the readings to use")
    add(
        "--min-support",
        type=_share,
        metavar="S",
        help=f"a share of the transactions (default: {DEFAULT_MIN_SUPPORT})",
    )
    add(
        "--resolution",
        type=_resolution,
        metavar="STEP",
        help="round intervals outward: auto (the default), none, a step, or such as O3=20,SO2=5",
    )
    add("--density", choices=["uniform", "normal"], help="inside an interval (default: uniform)")
    add("--max-patterns", type=int, metavar="N", help="give up if more are frequent")
    add("--max-attributes", type=int, metavar="N", help="in one pattern (default: as are readable)")

    add = parser.add_argument_group("summary").add_argument
    add("-k", type=int, metavar="ROWS", help="the number of representatives (default: at most 20)")
    add("-w", type=float, help="weight of support against intervals (default: 0.1; SFC: 0.5)")
    add("--xi", type=float, help="run SFC, from this share of the patterns as first medoids")
    add("--delta", type=float, help="run SFC, and let a merge spread this much (default: 1.5)")
    add(
        "--method",
        choices=["swap", "alternate"],
        default="swap",
        help="alternate is the published algorithm (default: swap)",
    )


def _add_shared_options(parser: argparse.ArgumentParser, searches: bool) -> None:
    add = parser.add_argument
    if searches:
        add("--seed", type=int, default=0, help="(default: 0, so a run repeats)")
    add("--threads", type=int, metavar="N", help="(default: every core)")

    add = parser.add_argument_group("output").add_argument
    add(
        "-o",
        "--output",
        type=_output,
        metavar="OUT",
        help="write a .csv, .tsv or .parquet file; - prints CSV",
    )
    add("--json", action="store_true", help="print one JSON object in place of the report")
    if searches:
        add("--plot", metavar="IMAGE", help="draw the result into a .png, .svg or .pdf file")

    add = parser.add_argument_group("reading").add_argument
    add(
        "--delimiter", type=_delimiter, metavar="CHAR", help="(default: comma, tab, ;, | or spaces)"
    )
    add(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="a point or a comma (default: as the cells show)",
    )
    add("--header", action=argparse.BooleanOptionalAction, help="whether line 1 names the columns")
    add("--skip", type=int, default=0, metavar="N", help="pass over the first N lines")
    add(
        "--missing",
        nargs="+",
        action="extend",
        metavar="MARK",
        help="more marks for a gap, such as -999",
    )
    add("--sheet", metavar="NAME", help="of a workbook (default: the first)")
    add("--encoding", default="utf-8", help="(default: utf-8)")


def _k(text: str) -> int | range:
    match = re.fullmatch(r"(\d+)(?:(?:-|:|\.\.)(\d+))?", text)
    if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
        raise argparse.ArgumentTypeError(f"give a number such as 5 or a range such as 2-10: {text}")
    return range(int(match[1]), int(match[2]) + 1) if match[2] else int(match[1])


def _rows(text: str) -> list[int] | str:
    """Row numbers, or else names."""
    if not re.fullmatch(r"\d+(-\d{1,8})?(, ?\d+(-\d{1,8})?)*", text):
        return text
    spans = [span.split("-") for span in text.split(",")]
    return [row for span in spans for row in range(int(span[0]), int(span[-1]) + 1)] or text


def _starts(text: str) -> int | str:
    if text != "auto" and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"give a number of runs, or auto: {text}")
    return text if text == "auto" else int(text)


def _number(text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number") from None


def _share(text: str) -> float:
    return _number(text[:-1]) / 100 if text.endswith("%") else _number(text)


def _named_number(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"give NAME=VALUE: {text}")
    return name.strip(), _number(value)


def _parameter(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    if value.lower() in ("true", "false"):
        return name, value.lower() == "true"
    if value.startswith(("[", "{")):
        try:
            return name, json.loads(value)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"the value of {name} is not JSON: {error}") from None
    return (name, value) if value.isalpha() and value != "inf" else _named_number(text)


def _resolution(text: str) -> str | float | dict[str, float]:
    if text in ("auto", "none"):
        return text
    return dict(map(_named_number, text.split(","))) if "=" in text else _number(text)


def _delimiter(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def _output(path: str) -> str:
    # Replacing the file behind /dev/stdout would lose a log that the shell appends to.
    return "-" if path in ("/dev/stdout", "/dev/fd/1") else path
