"""`cymedoids summarize`."""

from __future__ import annotations

import textwrap
from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import Patterns, Summary, Transactions, plot, summarize
from .._display import count, printable
from .._table import Table
from ..patterns._files import from_table, rows_as_lines
from ..patterns._intervals import interval_columns
from ..patterns._miner import TooManyPatterns
from ..patterns._patterns import PAGE_WIDTH, describe_rounding
from ..patterns._readings import reason_in_name, time_columns
from ..plot._ranges import figure_size
from . import job
from .arguments import DEFAULT_MIN_SUPPORT
from .features import find_columns
from .pictures import picture
from .saving import save_columns
from .sentinels import refuse_sentinels
from .terminal import list_names, list_reasons, progress_bar

_MINING_OPTIONS = ("min_support", "resolution", "density", "max_patterns", "max_attributes")
_READABLE_ATTRIBUTES = 3  # in one pattern


def run(arguments: Namespace) -> None:
    with progress_bar() as progress:
        table = job.start(arguments, progress)
        found = _find_patterns(table, arguments)
        summary = summarize(
            found.patterns,
            arguments.k,
            w=arguments.w,
            xi=arguments.xi,
            delta=arguments.delta,
            method=arguments.method,
            random_state=arguments.seed,
            n_threads=arguments.threads,
            progress=progress,
        )
    if arguments.plot:
        with picture(arguments.plot, figure_size(summary)) as figure:
            plot.ranges(summary, ax=figure.subplots())
    if arguments.output:
        save_columns(arguments.output, summary.to_dict())
    job.print_result(
        arguments,
        lambda: _fields(summary, found) | {"notes": table.notes},
        lambda: _report(summary, found, table.notes),
    )


@dataclass
class Found:
    """The patterns, and where they came from."""

    patterns: Patterns
    origin: str
    left_out: Mapping[str, str]
    min_support: float | None = None
    max_attributes: int | None = None
    period: str | None = None


def _find_patterns(table: Table, arguments: Namespace) -> Found:
    mining = {
        name: value for name in _MINING_OPTIONS if (value := vars(arguments)[name]) is not None
    }
    paired = interval_columns(table.names)
    if arguments.by or arguments.period or not any(name != "support" for name in paired.values()):
        transactions, by = _group_readings(table, arguments)
        return _mine(transactions, mining, transactions.left_out, by)
    if arguments.columns:
        raise ValueError("--columns chooses among readings, so it needs --by")
    left_out = {name: "not NAME_min or NAME_max" for name in table.names if name not in paired}
    if "support" not in paired.values():
        return _mine(from_table(table, Transactions.from_frame), mining, left_out, by=[])
    if mining:
        raise ValueError(
            f"{table.source_name} has a support column, so it holds patterns already; "
            f"leave out --{next(iter(mining)).replace('_', '-')}"
        )
    patterns = from_table(table, Patterns.from_frame)
    origin = f"Read {count(len(patterns), 'pattern')} of {list_names(patterns.attributes)}"
    return Found(patterns, origin, left_out)


def _group_readings(table: Table, arguments: Namespace) -> tuple[Transactions, list[str]]:
    """Return the transactions, and the columns that group them."""
    chosen = find_columns(table, arguments.columns or [], "--columns")
    if arguments.by:
        by = find_columns(table, [arguments.by], "--by")
    elif not (by := time_columns(table.first_cells)):
        raise ValueError(
            f"{table.source_name} has no NAME_min, NAME_max pair of columns, and no single column "
            "of timestamps. If its rows are readings, name what groups them with --by"
        )
    names = [name for name in chosen or table.names if name not in by]
    if not names:
        raise ValueError(f"{table.source_name} has no readings besides --by; see --columns")
    numeric = (
        names
        if chosen
        else [name for name in names if table.kind(name) == "number" and not reason_in_name(name)]
    )
    refuse_sentinels(table, numeric)
    texts = table.texts([name for name in (*by, *names) if name not in numeric])
    columns = {
        name: texts[name].tolist() if name in texts else table.numbers(name)
        for name in table.names
        if name in texts or name in numeric
    }
    period = None if arguments.period == "none" else arguments.period or "day"
    with rows_as_lines(table):
        transactions = Transactions.from_readings(
            columns, by, names if chosen else None, period=period
        )
    if len(transactions) == table.n_rows and arguments.resolution in (None, "auto", "none"):
        advice = "a longer --period" if transactions.period else "another --by"
        raise ValueError(
            f"no two rows have the same {transactions.period or list_names(by)}, so the readings "
            f"span no intervals; give {advice}"
        )
    return transactions, by


def _mine(
    transactions: Transactions, mining: dict[str, Any], left_out: Mapping[str, str], by: list[str]
) -> Found:
    options: dict[str, Any] = {"min_support": DEFAULT_MIN_SUPPORT, "resolution": "auto"} | mining
    if options["resolution"] == "none":
        options["resolution"] = None
    has_own_limit = "max_patterns" in mining or "max_attributes" in mining
    if options["resolution"] == "auto" and not has_own_limit:
        patterns, longest = _mine_readable(transactions, options)
    else:
        patterns, longest = transactions.mine(**options), mining.get("max_attributes")
    share = options["min_support"]
    grouping = f" (by {list_names(by)})" if by else ""
    if transactions.period:
        grouping = f" (one a {transactions.period}, by {list_names(by)})"
    origin = (
        f"Mined {count(len(transactions), 'transaction')}{grouping} of "
        f"{list_names(patterns.attributes)} at a support above {share * len(transactions):,.6g}, "
        f"which is {100 * share:g}% of them"
    )
    if longest:
        origin += f", for patterns of at most {count(longest, 'attribute')}"
    return Found(patterns, origin, left_out, share, longest, transactions.period)


def _mine_readable(
    transactions: Transactions, options: dict[str, Any]
) -> tuple[Patterns, int | None]:
    """Return the patterns, and the limit on their attributes if they needed one.

    Many attributes that move together make countless long patterns, at any resolution.
    """
    with suppress(TooManyPatterns):
        patterns = transactions.mine(**options)
        if np.median(patterns.n_attributes) <= _READABLE_ATTRIBUTES:
            return patterns, None
        return patterns[patterns.n_attributes <= _READABLE_ATTRIBUTES], _READABLE_ATTRIBUTES
    for longest in range(_READABLE_ATTRIBUTES, 1, -1):
        with suppress(TooManyPatterns):
            return transactions.mine(**options, max_attributes=longest), longest
    return transactions.mine(**options, max_attributes=1), 1


def _report(summary: Summary, found: Found, notes: list[str]) -> list[str]:
    sentences = [
        found.origin,
        *(f"Note: {note}" for note in notes),
        *describe_rounding(found.patterns),
    ]
    if found.left_out:
        sentences.append(f"Left out {list_reasons(found.left_out)}")
    in_none = np.isnan(summary.low).all(axis=0)
    if rare := [name for name, absent in zip(summary.attributes, in_none, strict=True) if absent]:
        sentences.append(f"No frequent pattern has {list_names(rare)}")
    lines = [
        line
        for sentence in sentences
        for line in textwrap.wrap(printable(sentence), PAGE_WIDTH, subsequent_indent="  ")
    ]
    return [*lines, "", *summary.to_text().split("\n")]


def _fields(summary: Summary, found: Found) -> dict[str, Any]:
    columns = {name: values.tolist() for name, values in summary.to_dict().items()}
    return {
        "n_patterns": len(summary.patterns),
        "attributes": summary.attributes,
        "left_out": dict(found.left_out),
        "period": found.period,
        "min_support": found.min_support,
        "max_attributes": found.max_attributes,
        "resolution": found.patterns.resolution,
        "coarsened": found.patterns.coarsened,
        "w": summary.w,
        "xi": summary.xi,
        "delta": summary.delta,
        "method": summary.method,
        "medoids": summary.medoids,
        "loss": summary.loss,
        "quality_index": summary.quality_index,
        "unsatisfied": summary.unsatisfied,
        "clusters": [
            {name: None if cell != cell else cell for name, cell in zip(columns, row, strict=True)}
            for row in zip(*columns.values(), strict=True)
        ],
        "labels": summary.labels,
    }
