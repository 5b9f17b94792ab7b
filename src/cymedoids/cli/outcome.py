"""What `cymedoids cluster` found, for a person and for a program."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import Clustering, Cover, KChoice
from .._describe.description import Description
from .._display import TextTable, count, shorten
from .._result import relative_gap
from ..plot._clusters import IN_OWN_UNITS
from .problem import MATRICES, Problem
from .terminal import align_facts, list_names, list_reasons, table_width

_PLURAL = {"number": "Numbers", "category": "Categories", "date": "Dates", "text": "Text"}
# What may stand for a row, the best first.
_NAMING = ("names", "row names", "identifiers", "dates", "row numbers", "steps of one")
_DOMINANT_SHARE = 0.9  # of the variance


@dataclass
class Outcome:
    problem: Problem
    result: Clustering
    choice: KChoice | None
    lower_bound: float | None
    optimal: bool

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        """One for each row of the file; -1 for a row that was left out."""
        labels = np.full(self.problem.table.whole.n_rows, -1, np.intp)
        labels[self.problem.table.positions] = self.result.labels
        return labels

    @cached_property
    def distances(self) -> NDArray[np.float64]:
        """As `labels`."""
        distances = np.full(len(self.labels), -1.0)
        distances[self.problem.table.positions] = self.result.distances
        return distances

    @cached_property
    def description(self) -> Description:
        return self.result.describe(self.problem.data)

    @property
    def medoids(self) -> NDArray[np.intp]:
        """As rows of the file; under "costs", as sites."""
        medoids = self.result.medoids
        return medoids if self.problem.metric == "costs" else self.problem.table.positions[medoids]

    @cached_property
    def representatives(self) -> list[dict[str, str]]:
        """The medoids' cells as they were written; under "costs", the sites' names."""
        table, medoids, names = self.problem.table, self.result.medoids, self.problem.names
        if names and not self._naming_columns():
            key = "site" if self.problem.metric == "costs" else "name"
            return [{key: names[medoid]} for medoid in medoids]
        return [dict(zip(table.names, row, strict=True)) for row in table.cells(medoids)]

    @property
    def gap(self) -> float | None:
        bound = self.lower_bound
        return None if bound is None else relative_gap(self.result.loss, bound)

    def names(self) -> list[str]:
        """What a person would call each medoid."""
        if names := self.problem.names:
            return [shorten(names[medoid]) for medoid in self.result.medoids]
        if naming := self._naming_columns():
            return [shorten(row[naming[0]]) for row in self.representatives]
        return [f"row {medoid}" for medoid in self.medoids]

    def _naming_columns(self) -> list[str]:
        left_out = {} if self.problem.metric == "costs" else self.problem.features.left_out
        return [name for reason in _NAMING for name in left_out if left_out[name] == reason]

    def fields(self) -> dict[str, Any]:
        problem, result, choice = self.problem, self.result, self.choice
        curve = choice and {
            "criterion": choice.criterion,
            "has_groups": choice.has_groups,
            "ks": choice.ks,
            "scores": [None if np.isnan(score) else score for score in choice.scores.tolist()],
            "losses": choice.losses,
        }
        return {
            "k": len(result.medoids),
            "medoids": self.medoids,
            "sizes": result.sizes,
            **({} if result.loads is None else {"loads": result.loads}),
            "loss": result.loss,
            "radius": getattr(result, "radius", None),
            "method": result.method,
            "converged": result.converged,
            "lower_bound": self.lower_bound,
            "gap": self.gap,
            "metric": problem.metric,
            "scaled": problem.scaled,
            "columns": problem.features.types,
            "importance": self.description.importance,
            "left_out": problem.features.left_out,
            "notes": problem.table.notes + problem.features.notes,
            "k_choice": curve,
            "representatives": self.representatives,
            "labels": self.labels,
            "distances": np.ma.masked_outside(self.distances, 0, sys.float_info.max),
        }

    def report(self) -> list[str]:
        return [*align_facts(self._input_facts() + self._result_facts()), "", *self._table()]

    def _input_facts(self) -> list[tuple[str, str]]:
        problem = self.problem
        table, features = problem.table, problem.features
        is_headless = not table.heading.header and table.heading.delimiter
        read = f"{count(table.n_rows, 'row')} from {table.source_name}"
        facts = [("Read", read + (", with no header" if is_headless else ""))]
        facts += [("Note", note) for note in table.notes + features.notes]
        if problem.metric in MATRICES:
            topic = "Sites" if problem.metric == "costs" else "Points"
            facts += [(topic, list_names(problem.names))] if problem.names else []
        else:
            for kind, topic in _PLURAL.items():
                facts += [(topic, list_names(names))] if (names := features.of_type(kind)) else []
        if features.left_out:
            facts.append(("Left out", list_reasons(features.left_out)))
        facts.append(("Metric", problem.metric + self._metric_remark()))
        if problem.has_gaps and problem.metric in ("euclidean", "gower"):
            facts.append(("Gaps", "two rows are compared on the columns that both have"))
        return facts

    def _metric_remark(self) -> str:
        problem = self.problem
        if problem.why_metric:
            return f", since {problem.why_metric}"
        if problem.scaled:
            return ", on standardized columns"
        if problem.metric not in IN_OWN_UNITS or len(problem.features.values) < 2:
            return ""
        with np.errstate(all="ignore"):
            variances = {
                name: np.nanvar(np.asarray(values, float))
                for name, values in problem.features.values.items()
            }
        widest = max(variances, key=variances.__getitem__)
        if variances[widest] > _DOMINANT_SHARE * sum(variances.values()):
            return f", in the file's units: {widest} outweighs the rest (see --scale)"
        return ", in the file's units"

    def _result_facts(self) -> list[tuple[str, str]]:
        result, choice = self.result, self.choice
        clusters = f"{len(result.medoids):,}"
        if choice:
            score = f"{choice.criterion.replace('_', ' ')} {choice.score:.2f}"
            clusters += f", the best of {choice.ks[0]} to {choice.ks[-1]} ({score})"
        stopped = "" if result.converged or result.method == "exact" else ", stopped early"
        facts = [("Clusters", clusters)]
        if isinstance(result, Cover):
            facts.append(("Radius", f"every row is within {result.radius:,.10g} of its medoid"))
        if result.outlier_distance is not None:
            rows = count(int((result.labels < 0).sum()), "row")
            facts.append(("Outliers", f"{rows} beyond {result.outlier_distance:g} of every medoid"))
        if result.opening_costs is not None:
            opening = result.opening_costs[result.medoids].sum()
            facts.append(("Opening", f"{opening:,.10g}, which is part of the loss"))
        if choice and choice.verdict():
            facts.append(("Verdict", choice.verdict()))
        if len(shares := self.description.importance) > 1 and any(shares.values()):
            facts.append(("Deciding", self.description.deciding()))
        facts.append(("Loss", f"{result.loss:,.10g} (method {result.method}{stopped})"))
        if self.optimal:
            facts.append(("Bound", "this loss is proven to be the optimum"))
        elif self.lower_bound is not None:
            facts.append(("Bound", f"{self.lower_bound:,.10g} (gap {100 * (self.gap or 0):.3g}%)"))
        return facts

    def _table(self) -> list[str]:
        """If not all columns fit, the medoids' names come first, and then what decides most."""
        naming, used = self._naming_columns(), list(self.problem.features.values)
        if self.problem.names and not naming:
            return self._lines(list(self.representatives[0]), 1)
        in_order = [name for name in self.problem.table.names if name in naming] + used
        lines = self._lines(in_order, 0)
        if len(lines) == 1 + len(self.medoids):
            return lines
        shares = self.description.importance
        used.sort(key=lambda name: -shares.get(name, 0))
        return self._lines(naming[:1] + used + naming[1:], len(naming[:1]) + 1)

    def _lines(self, shown: list[str], n_kept: int) -> list[str]:
        index = "column" if self.problem.metric == "costs" else "row"
        rows = [
            [str(cluster), f"{size:,}", str(medoid), *(shorten(cells[name]) for name in shown)]
            for cluster, (size, medoid, cells) in enumerate(
                zip(self.result.sizes, self.medoids, self.representatives, strict=True)
            )
        ]
        header, loads = ["cluster", "size", index], self.result.loads
        if loads is not None and "demand" in self.problem.row_options:
            header.insert(2, "load")
            for row, load in zip(rows, loads, strict=True):
                row.insert(2, f"{load:,.10g}")
        types = (getattr(self.problem.table.columns.get(name), "dtype", None) for name in shown)
        left_aligned = [at for at, kind in enumerate(types, len(header)) if kind != np.float64]
        table = TextTable.of_rows([*header, *map(shorten, shown)], rows, left_aligned)
        n_kept += len(header)
        return table.text(width=table_width(), rest="--json and -o", n_kept=n_kept).split("\n")
