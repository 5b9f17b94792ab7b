"""`cymedoids summarize`."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from .. import Patterns, Summary, Transactions, plot, summarize
from .._display import count
from .._table import Table
from ..patterns._files import from_table, is_interval_column, rows_as_lines
from ..plot._ranges import figure_size
from . import job
from .arguments import DEFAULT_MIN_SUPPORT
from .features import find_columns
from .left_out import reasons_against_readings
from .pictures import picture
from .saving import save_columns
from .terminal import list_names, list_reasons, progress_bar

_MINING_OPTIONS = ("min_support", "resolution", "density", "max_patterns")


def run(arguments: Namespace) -> None:
    if arguments.columns and not arguments.by:
        raise ValueError("--columns chooses among readings, so it needs --by")
    with progress_bar() as progress:
        patterns, origin, left_out = _find_patterns(job.start(arguments, progress), arguments)
        summary = summarize(
            patterns,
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
    heading = [origin, f"Left out {list_reasons(left_out)}"] if left_out else [origin]
    job.print_result(
        arguments,
        lambda: _fields(summary) | {"left_out": left_out},
        lambda: [*heading, *summary.to_text().split("\n")],
    )


def _find_patterns(table: Table, arguments: Namespace) -> tuple[Patterns, str, dict[str, str]]:
    """Return the patterns, a line that says where they came from, and the columns left out."""
    unpaired = [name for name in table.names if not is_interval_column(name)]
    left_out = dict.fromkeys(unpaired, "not NAME_min or NAME_max")
    mining = {
        name: value for name in _MINING_OPTIONS if (value := vars(arguments)[name]) is not None
    }
    if arguments.by:
        transactions, left_out = _group_readings(table, arguments)
    elif any(name.lower() == "support" for name in table.names):
        if mining:
            raise ValueError(
                f"{table.source_name} has a support column, so it holds patterns already; "
                f"leave out --{next(iter(mining)).replace('_', '-')}"
            )
        patterns = from_table(table, Patterns.from_frame)
        origin = f"Read {count(len(patterns), 'pattern')} of {list_names(patterns.attributes)}"
        return patterns, origin, left_out
    else:
        transactions = from_table(table, Transactions.from_frame)
    mining.setdefault("min_support", DEFAULT_MIN_SUPPORT)
    patterns = transactions.mine(**mining)
    origin = (
        f"Mined {count(len(transactions), 'transaction')} of {list_names(patterns.attributes)} "
        f"at a support above {mining['min_support']:g}"
    )
    return patterns, origin, left_out


def _group_readings(table: Table, arguments: Namespace) -> tuple[Transactions, dict[str, str]]:
    by = find_columns(table, [arguments.by], "--by")
    chosen = find_columns(table, arguments.columns or [], "--columns")
    names = [name for name in chosen or table.names if name not in by]
    left_out = {} if chosen else reasons_against_readings(table, names)
    names = [name for name in names if name not in left_out]
    if not names:
        raise ValueError(f"{table.source_name} has no readings besides --by; see --columns")
    keys = {name: words.tolist() for name, words in table.texts(by).items()}
    columns = {name: table.numbers(name) for name in names} | keys
    with rows_as_lines(table):
        return Transactions.from_readings(columns, by), left_out


def _fields(summary: Summary) -> dict[str, Any]:
    columns = {name: values.tolist() for name, values in summary.to_dict().items()}
    return {
        "n_patterns": len(summary.patterns),
        "attributes": summary.attributes,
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
