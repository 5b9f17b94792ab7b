"""`cymedoids predict`."""

from __future__ import annotations

import sys
from argparse import Namespace
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import Clustering, load
from .._describe.columns import format_number
from .._display import TextTable, count
from .._table import Table, TableError, read_batches
from .._table.totals import without_totals
from . import job
from .new_rows import NewRows
from .saving import Batch, save_rows
from .terminal import align_facts, list_names, progress_bar

BATCH_ROWS = 20_000


def run(arguments: Namespace) -> None:
    job.check_outputs(arguments, arguments.model)
    model = load(arguments.model)
    with progress_bar() as progress:
        options = job.reading_options(arguments, progress)
        options["missing"] = [*options["missing"], *(model.reading or {}).get("missing", [])]
        tables = read_batches(arguments.file, BATCH_ROWS, **options)
        if (first := next(tables, None)) is None:
            raise TableError(f"{arguments.file} has no rows")
        if not (second := list(islice(tables, 1))):  # only a whole table shows a row to be a total
            first = without_totals(first)
        prediction = _Prediction(model, first, arguments)
        batches = map(prediction.add, chain([first], second, tables))
        if arguments.output:
            save_rows(arguments.output, batches)
        for _ in batches:  # without -o, nothing has asked for them yet
            pass
    job.print_result(arguments, prediction.fields, prediction.report)


class _Prediction:
    """Labels batches of rows, and keeps count. Only --json keeps anything for each row."""

    def __init__(self, model: Clustering, first: Table, arguments: Namespace) -> None:
        self.model, self.arguments, self.source_name = model, arguments, first.source_name
        self.rows = NewRows(model, first)
        self.sizes, self.totals = (
            np.zeros(len(model.medoids), np.intp),
            np.zeros(len(model.medoids)),
        )
        self.n_outliers, self.n_unusable, self.first_unusable = 0, 0, ""
        self.notes: dict[str, None] = {}
        self.kept: list[tuple[NDArray[np.intp], NDArray[np.float64]]] = []

    def add(self, table: Table) -> Batch:
        data, is_usable = self.rows.read(table)
        n_rows, usable = table.whole.n_rows, table.positions[is_usable]
        labels, distances = np.full(n_rows, -1, np.intp), np.full(n_rows, -1.0)
        if is_usable.any():
            found, costs = self.model._predictor.nearest(data, self.arguments.threads)
            labels[usable], distances[usable] = found, np.maximum(costs, 0)
            self.sizes += self._by_cluster(found, None)
            self.totals += self._by_cluster(found, costs)
            self.n_outliers += int((found < 0).sum())
        if not is_usable.all():
            self.n_unusable += int((~is_usable).sum())
            self.first_unusable = self.first_unusable or table.locate(int(is_usable.argmin()))
        self.notes |= dict.fromkeys(table.notes)
        if self.arguments.json:
            self.kept.append((labels, distances))
        return table, {"cluster": labels, "distance": distances}

    def _by_cluster(self, labels: NDArray[np.intp], values: Any) -> Any:
        """Sums without the outliers, whose label is -1."""
        return np.bincount(labels + 1, values, len(self.sizes) + 1)[1:]

    def fields(self) -> dict[str, Any]:
        labels, distances = map(np.concatenate, zip(*self.kept, strict=True))
        return {
            "sizes": self.sizes,
            "unseen": self.rows.unseen,
            "notes": self._notes(),
            "labels": labels,
            "distances": np.ma.masked_outside(distances, 0, sys.float_info.max),
        }

    def _notes(self) -> list[str]:
        if not self.n_unusable:
            return list(self.notes)
        rows, first = count(self.n_unusable, "row"), self.first_unusable
        return [*self.notes, f"no cluster for {rows} with too few values (first: {first})"]

    def report(self) -> list[str]:
        model, n_rows = self.model, int(self.sizes.sum()) + self.n_outliers
        facts = [("Read", f"{count(n_rows + self.n_unusable, 'row')} from {self.source_name}")]
        facts += [("Note", note) for note in self._notes()]
        facts.append(("Model", f"{count(len(self.sizes), 'cluster')}, by {model._metric.name}"))
        facts.append(("Columns", list_names(list(self.rows.columns.values()))))
        if self.n_outliers:
            facts.append(("Outliers", count(self.n_outliers, "row")))
        for name, words in self.rows.unseen.items():
            listed = [f"{word!r:.40} ({count(n, 'row')})" for word, n in words.most_common()]
            facts.append(("Unseen", f"in {name}: {list_names(listed)}"))
        fitted = np.full(len(self.sizes), np.nan)
        if model.distances is not None:
            fitted = self._by_cluster(model.labels, model.distances)
        columns = [
            map(str, range(len(self.sizes))),
            map("{:,}".format, self.sizes),
            *(map("{:.0%}".format, each / (each.sum() or 1)) for each in (self.sizes, model.sizes)),
            map(_mean, self.totals, self.sizes),
            map(_mean, fitted, model.sizes),
        ]
        header = ["cluster", "size", "share", "in the fit", "mean distance", "in the fit"]
        table = TextTable.of_rows(header, list(zip(*columns, strict=True)))
        return [*align_facts(facts), "", *table.text().split("\n")]


def _mean(total: Any, size: Any) -> str:
    return format_number(total / size) if size and not np.isnan(total) else ""
