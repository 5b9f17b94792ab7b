"""Distances and costs as tools write them: with names, as a triangle, or as a list of pairs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .._metrics.frames import side_by_side
from .._metrics.naming import counts_by_one
from .._table import Table, TableError, Words
from .._table.blocks import Heading, text_blocks
from .._table.cells import is_number, normalize
from .left_out import is_earlier_result, is_named_as_identifier, is_row_names

Floats = NDArray[np.float64]

_FEWEST_SUSPECT_POINTS = 4
_ROWS_TO_JUDGE_BY = 64
_MOST_CELLS_FOR_SOME_PAIRS = 2**27  # 1 GiB


@dataclass
class Matrix:
    table: Table  # with one row for each row of `values`; a table of names if the file has no such
    values: Floats
    names: list[str] | None  # of the columns of `values`
    left_out: dict[str, str]
    notes: list[str] = field(default_factory=list)


def read_costs(table: Table, chosen: Sequence[str], ignored: dict[str, str]) -> Matrix:
    columns, left_out = _split_labels(table, chosen, ignored)
    pairs = None if chosen else _list_of_pairs(table, ignored)
    if pairs and _are_customers_and_sites(*pairs[:2], are_names=len(columns) == 1):
        customers, sites, costs = pairs
        shape = len(customers.distinct), len(sites.distinct)
        if shape[0] * shape[1] > max(table.n_rows, _MOST_CELLS_FOR_SOME_PAIRS):
            raise TableError(
                f"{table.source_name} lists some pairs of {shape[0]:,} customers and {shape[1]:,} "
                "sites, which is too many for the command; pass kmedoids a sparse matrix"
            )
        values = np.full(shape, np.inf)
        values[customers.codes, sites.codes] = _complete(table, costs)
        notes = ["the rows are pairs of a customer and a site"]
        if table.n_rows < values.size:
            notes.append("a pair that is not listed is forbidden")
        return _with_own_rows(table, values, customers.distinct, sites.distinct, notes)
    for name in [] if chosen else columns[:]:
        if table.kind(name) == "empty" or _labels_customers(table, name):
            left_out[name] = "empty" if table.kind(name) == "empty" else "identifiers"
            columns.remove(name)
    if not columns:
        raise TableError(f"{table.source_name} has no column of costs")
    return Matrix(table, side_by_side([_complete(table, n) for n in columns]), columns, left_out)


def read_distances(table: Table, chosen: Sequence[str], ignored: dict[str, str]) -> Matrix:
    pairs = None if chosen else _list_of_pairs(table, ignored)
    matrix = _from_pairs(table, *pairs) if pairs else _from_square(table, chosen, ignored)
    values = matrix.values
    np.fill_diagonal(values, np.nan_to_num(values.diagonal()))
    for side in (values, values.T):
        is_half = not side[0, 1:].any() and not np.triu(side, 1).any()
        if is_half and len(values) >= _FEWEST_SUSPECT_POINTS and np.tril(side, -1).any():
            side[np.triu_indices(len(side), 1)] = np.nan  # zeros stand for the other half
    if (gaps := np.isnan(values)).any():
        values[gaps] = values.T[gaps]
        matrix.notes.append("a distance that is given one way holds both ways")
    if (gaps := np.isnan(values)).any():
        ends = np.unravel_index(gaps.argmax(), gaps.shape)
        a, b = (repr(matrix.names[end]) if matrix.names else f"row {end}" for end in ends)
        raise TableError(f"{table.source_name} has no distance between {a} and {b}")
    return matrix


def refuse_distances_as_features(table: Table, ignored: dict[str, str]) -> None:
    """Such a table could also hold flows or counts, so it is not simply taken for distances."""
    # Labels and remarks may stand beside a square.
    is_square = 0 <= len(table.names) - table.n_rows <= 3 + len(ignored)
    matrix = None
    with suppress(TableError):
        if is_square or _list_of_pairs(table, ignored):
            matrix = read_distances(table, [], ignored)
    if matrix is None or len(values := matrix.values) < _FEWEST_SUSPECT_POINTS:
        return
    noise = 1e-6 * values.max(initial=0, where=values < np.inf)
    # A graph's adjacency matrix, whose rows are fair features, is binary or mostly zeros.
    is_graph = (values > noise).mean() <= 0.5 or np.isin(values, (0, 1)).all()
    if values.min() >= -noise and values.diagonal().max() <= noise and not is_graph:
        raise TableError(
            f"{table.source_name} looks like distances among {len(values):,} points. If it is, "
            "pass --metric precomputed; to take its rows as features, pass --columns '*'"
        )


def _split_labels(
    table: Table, chosen: Sequence[str], ignored: dict[str, str]
) -> tuple[list[str], dict[str, str]]:
    """Return the columns of numbers, and the others with what they are. Names play no part."""
    left_out = dict(ignored)
    for name in table.names:
        column = table.columns[name]
        if name in ignored or name in chosen:
            continue
        if is_row_names(table, name):
            left_out[name] = "row names"
        elif is_earlier_result(table, name):
            left_out[name] = "an earlier result"
        elif isinstance(column, Words) and table.kind(name) != "empty":
            words = column.distinct[:_ROWS_TO_JUDGE_BY]
            is_text = name == table.names[0] and table.kind(name) != "number"
            if is_text or 2 * sum(map(is_number, words)) < len(words):
                left_out[name] = "names"
    return [name for name in chosen or table.names if name not in left_out], left_out


def _labels_customers(table: Table, name: str) -> bool:
    """Whether a column of numbers is no site. Raises where it could be either."""
    # R and pandas put the rows' numbers before the first column.
    first = table.columns[table.names[0]]
    is_numbered = (
        is_row_names(table, table.names[0])
        and not isinstance(first, Words)
        and counts_by_one(first)
    )
    is_first = name == table.names[is_numbered]
    if len(table.names) == 1 or not (is_first or re.fullmatch(r".+[ _.-]id", name, re.IGNORECASE)):
        return False
    values = _costs(table, name)
    if np.isinf(values).any():
        return False
    if (values % 1 != 0).any() or len(np.unique(values)) < len(values) or len(values) < 3:
        return False
    if is_first and (counts_by_one(values) or is_named_as_identifier(name)):
        return True
    if (is_numbered or not table.heading.header) and not (np.diff(values) > 0).all():
        return False
    raise TableError(
        f"{table.source_name}: column {name!r} holds different whole numbers, so it may label the "
        "customers or be a site. Leave it out with --ignore, or name the sites with --columns"
    )


def _costs(table: Table, name: str) -> Floats:
    """Infinity forbids a pair."""
    return table.numbers(name, may_be_infinite=True)


def _complete(table: Table, name: str) -> Floats:
    values = _costs(table, name)
    if np.isnan(values).any():
        place = table.describe(int(np.isnan(values).argmax()), name)
        raise TableError(f"{place} is missing; write inf for a pair that is not allowed")
    return values


def _list_of_pairs(table: Table, ignored: dict[str, str]) -> tuple[Words, Words, str] | None:
    """Return the two columns of names, and the name of the column of values."""
    names = [name for name in table.names if name not in ignored]
    if len(names) == 4 and is_row_names(table, names[0]):
        names = names[1:]
    if len(names) != 3 or table.kind(names[2]) != "number":
        return None
    for name in names[:2]:
        column = table.columns[name]
        if not isinstance(column, Words):
            if table.n_rows <= 3 or column.dtype.kind != "f" or (column != np.floor(column)).any():
                return None  # three rows of numbers are a square
            if len(np.unique(column)) ** 2 > 4 * table.n_rows and name == names[1]:
                return None
    first, second = table.texts(names[:2]).values()
    return first, second, names[2]


def _are_customers_and_sites(first: Words, second: Words, are_names: bool) -> bool:
    """Columns of numbers could be sites themselves, so they must list every pair."""
    shape = len(first.distinct), len(second.distinct)
    n_pairs = len(np.unique(first.codes * shape[1] + second.codes))
    is_enough = n_pairs == shape[0] * shape[1] or (are_names and n_pairs > shape[0])
    return min(shape) > 1 and n_pairs == len(first.codes) and is_enough


def _from_pairs(table: Table, first: Words, second: Words, column: str) -> Matrix:
    both = Words.of(first.distinct + second.distinct)
    n, distances = len(both.distinct), _costs(table, column)
    if table.n_rows < n * (n - 1) // 4:  # and a few lines must not ask for a huge matrix
        raise TableError(
            f"{table.source_name} lists {table.n_rows:,} pairs, but its {n:,} names need "
            f"{n * (n - 1) // 2:,} distances"
        )
    ends = both.codes[first.codes], both.codes[len(first.distinct) + second.codes]
    values = np.full((n, n), np.nan)
    values[ends] = distances
    if (differs := (values[ends] != distances) & ~np.isnan(distances)).any():
        row = int(differs.argmax())
        raise TableError(
            f"{table.locate(row)}: a later row gives another distance from {first[row]!r} to "
            f"{second[row]!r}"
        )
    notes = [f"the rows are pairs among {n:,} points"]
    return _with_own_rows(table, values, both.distinct, both.distinct, notes)


def _from_square(table: Table, chosen: Sequence[str], ignored: dict[str, str]) -> Matrix:
    columns, left_out = _split_labels(table, chosen, ignored)
    n, header = table.n_rows, table.heading.header
    while (
        len(columns) > n
        and columns[-1] == f"column{len(table.names)}"
        and table.kind(columns[-1]) == "empty"
    ):
        columns.pop()  # a separator at the end of each line
    if not chosen and len(columns) == n + 1 and not np.nan_to_num(_costs(table, columns[1])[0]):
        label = columns.pop(0)
        left_out[label] = "empty" if table.kind(label) == "empty" else "names"
    n_condensed = round((2 * n) ** 0.5 + 0.5)
    if len(table.names) == 1 and n_condensed * (n_condensed - 1) == 2 * n:
        values = np.full((n_condensed, n_condensed), np.nan)
        values[np.triu_indices(n_condensed, 1)] = _costs(table, table.names[0])
        names = list(map(str, range(n_condensed)))
        return _with_own_rows(table, values, names, names, ["the column is as SciPy's pdist gives"])
    if len(columns) != n:
        raise TableError(
            f"{table.source_name} has {n:,} rows and {len(columns):,} columns of numbers, but "
            "distances are a square, a triangle or a list of pairs. Check --header and --ignore, "
            "or pass --metric costs for customers and sites"
        )
    values = side_by_side([_costs(table, name) for name in columns])
    rows = _names_of_rows(table, left_out)
    is_cut = np.nan_to_num(values.diagonal()).any()  # R prints no diagonal, nor a row or column
    for is_lower, side in ((True, values), (False, values.T)):
        if (
            is_cut
            and n > 1
            and np.isnan(side[0, -1])
            and np.isnan(side[np.triu_indices(n, 1)]).all()
        ):
            if rows and not header:
                raise TableError(f"{table.source_name} lacks a row for its first or last point")
            values = np.pad(side, ((1, 0), (0, 1)), constant_values=np.nan)
            names = list(map(str, range(n + 1)))
            if rows:
                names = [columns[0], *rows] if is_lower else [*rows, columns[-1]]
            return _with_own_rows(table, values, names, names, ["the triangle has no diagonal"])
    if rows and header:
        values = _in_order_of_rows(values, rows, columns, table.source_name)
    return Matrix(table, values, rows or (columns if header else None), left_out)


def _names_of_rows(table: Table, left_out: dict[str, str]) -> list[str] | None:
    """The labels that tell the most rows apart, as written, since NA may be a name."""
    labels = [name for name, reason in left_out.items() if reason.endswith("names")]
    words = [
        c if isinstance(c := table.columns[name], Words) else table.text(name) for name in labels
    ]
    columns = [[normalize(cell or "") for cell in column.tolist()] for column in words]
    return max(columns, key=lambda cells: (len(set(cells)), not is_number(cells[0])), default=None)


def _in_order_of_rows(values: Floats, rows: list[str], columns: list[str], source: str) -> Floats:
    """Columns may be sorted otherwise than rows, and R spells New York as New.York above them."""
    position_of = {re.sub(r"[\W_]", "", name).casefold(): i for i, name in enumerate(columns)}
    order = [position_of.get(re.sub(r"[\W_]", "", name).casefold()) for name in rows]
    if rows == columns or all(found in (None, row) for row, found in enumerate(order)):
        return values
    if len(set(order) - {None}) == len(rows):
        return values[:, order]  # type: ignore[index]
    if np.nan_to_num(values.diagonal()).any():
        raise TableError(f"{source} has other names for its rows than for its columns")
    return values  # such as rows from 1 and columns from 0


def _with_own_rows(
    table: Table, values: Floats, rows: list[str], columns: list[str], notes: list[str]
) -> Matrix:
    heading = Heading(table.source_name, notes=table.notes, levels={"name": None})
    heading.name_columns(["name"], 1)
    names = Table(heading, text_blocks((row, [name], "") for row, name in enumerate(rows)), ())
    return Matrix(names, values, columns, {"name": "names"}, notes)
