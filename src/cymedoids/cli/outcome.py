"""What `cymedoids cluster` found, for a person and for a program."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import Clustering, KChoice
from .._display import TextTable, count, shorten
from .._result import relative_gap
from ..plot._clusters import IN_OWN_UNITS
from .problem import MATRICES, Problem
from .terminal import list_names, list_reasons, table_width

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
            "ks": choice.ks,
            "scores": [None if np.isnan(score) else score for score in choice.scores.tolist()],
            "losses": choice.losses,
        }
        return {
            "k": len(result.medoids),
            "medoids": self.medoids,
            "sizes": result.sizes,
            "loss": result.loss,
            "method": result.method,
            "converged": result.converged,
            "lower_bound": self.lower_bound,
            "gap": self.gap,
            "metric": problem.metric,
            "scaled": problem.scaled,
            "columns": problem.features.types,
            "left_out": problem.features.left_out,
            "notes": problem.table.notes + problem.features.notes,
            "k_choice": curve,
            "representatives": self.representatives,
            "labels": self.labels,
        }

    def report(self) -> list[str]:
        facts = self._input_facts() + self._result_facts()
        width = max(len(topic) for topic, _ in facts) + 2
        return [*(f"{topic:<{width}}{fact}" for topic, fact in facts), "", *self._table()]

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
        facts = [
            ("Clusters", clusters),
            ("Loss", f"{result.loss:,.10g} (method {result.method}{stopped})"),
        ]
        if self.optimal:
            facts.append(("Bound", "this loss is proven to be the optimum"))
        elif self.lower_bound is not None:
            facts.append(("Bound", f"{self.lower_bound:,.10g} (gap {100 * (self.gap or 0):.3g}%)"))
        return facts

    def _table(self) -> list[str]:
        table, features, result = self.problem.table, self.problem.features, self.result
        index = "column" if self.problem.metric == "costs" else "row"
        naming = set(self._naming_columns())
        if self.problem.names and not naming:
            shown, left = list(self.representatives[0]), [True]
        else:
            shown = [name for name in table.names if name in naming] + list(features.values)
            left = [getattr(table.columns[name], "dtype", None) != np.float64 for name in shown]
        rows = [
            [str(cluster), f"{size:,}", str(medoid), *(shorten(cells[name]) for name in shown)]
            for cluster, (size, medoid, cells) in enumerate(
                zip(result.sizes, self.medoids, self.representatives, strict=True)
            )
        ]
        header = ["cluster", "size", index, *map(shorten, shown)]
        left_aligned = [position for position, is_left in enumerate(left, 3) if is_left]
        text = TextTable.of_rows(header, rows, left_aligned).text(
            width=table_width(), rest="--json and -o"
        )
        return text.split("\n")
