"""`cymedoids summarize`."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from .. import Patterns, Summary, Transactions, plot, summarize
from .._table import Table, TableError
from ..patterns._files import from_table
from ..plot._ranges import figure_size
from . import job
from .arguments import DEFAULT_MIN_SUPPORT
from .features import choose_features, find_columns
from .pictures import picture
from .saving import save_columns
from .terminal import count, list_names, progress_bar

_MINING_OPTIONS = ("min_support", "resolution", "density", "max_patterns")


def run(arguments: Namespace) -> None:
    if arguments.columns and not arguments.by:
        raise ValueError("--columns chooses among readings, so it needs --by")
    with progress_bar() as progress:
        patterns, origin = _find_patterns(job.start(arguments, progress), arguments)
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
    job.print_result(
        arguments, lambda: _fields(summary), lambda: [origin, *summary.to_text().split("\n")]
    )


def _find_patterns(table: Table, arguments: Namespace) -> tuple[Patterns, str]:
    """Return the patterns, and a line that says where they came from."""
    mining = {
        name: value for name in _MINING_OPTIONS if (value := vars(arguments)[name]) is not None
    }
    if arguments.by:
        transactions = _group_readings(table, arguments)
    elif any(name.lower() == "support" for name in table.names):
        if mining:
            raise ValueError(
                f"{table.source_name} has a support column, so it holds patterns already; "
                f"leave out --{next(iter(mining)).replace('_', '-')}"
            )
        patterns = from_table(table, Patterns.from_frame)
        return patterns, f"Read {count(len(patterns), 'pattern')} of {_attributes(patterns)}"
    else:
        transactions = from_table(table, Transactions.from_frame)
    mining.setdefault("min_support", DEFAULT_MIN_SUPPORT)
    patterns = transactions.mine(**mining)
    return patterns, (
        f"Mined {count(len(transactions), 'transaction')} of {_attributes(patterns)} "
        f"at a support above {mining['min_support']:g}"
    )


def _group_readings(table: Table, arguments: Namespace) -> Transactions:
    by = find_columns(table, [arguments.by], "--by")
    if len(by) > 1:
        raise ValueError(f"--by takes one column, not {arguments.by!r}")
    keys = table.text(by[0])
    if None in keys:
        raise TableError(f"{table.describe(keys.tolist().index(None), by[0])} is missing")
    names = find_columns(table, arguments.columns or [], "--columns")
    if not names:
        types = choose_features(table, [], {by[0]: "--by"}, []).types
        names = [name for name, kind in types.items() if kind == "number"]
    readings = {name: table.numbers(name) for name in names}
    return Transactions.from_readings({**readings, by[0]: keys}, by[0])


def _attributes(patterns: Patterns) -> str:
    return list_names(patterns.attributes)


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
