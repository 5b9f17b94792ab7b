"""`search_summaries`: summaries for a grid of settings."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._display import ShownAsTable, TextTable
from .._exports import Exportable
from .._kmedoids import kmedoids
from .._progress import ProgressLike
from .._sfc import SFCClustering, default_xi, sfc_grid
from ..state import Stored
from ._patterns import Patterns, as_patterns
from ._summarize import SFC_W
from ._summary import Summary


class Setting(NamedTuple):
    xi: float
    delta: float
    n_clusters: int
    loss: float
    quality_index: float


class SummarySearch(Exportable, ShownAsTable, Stored):
    """What `search_summaries` returns: a sequence of `Summary` that prints as a table.

    `settings` holds the table's rows, and `best` has the highest of the `scores`. A score is the
    share of a single cluster's loss that a summary saves, less the share of the other patterns
    that it lists to do so. One cluster scores 0, and so does a cluster for each pattern.
    """

    _stored_names: ClassVar = {"_clusterings": "clusterings"}

    scores: list[float] | None = None  # 0.1.0 stored none

    def __init__(
        self, patterns: Patterns, clusterings: list[SFCClustering], w: float, loss_of_one: float
    ) -> None:
        self.patterns, self.w, self._clusterings = patterns, w, clusterings
        self.settings = [
            Setting(c.xi, c.delta, len(c.medoids), c.loss, c.quality_index) for c in clusterings
        ]
        self.scores = scores = [
            _score(setting, len(patterns), loss_of_one) for setting in self.settings
        ]
        self.best_index = max(
            range(len(self)),
            key=lambda row: (1 < self.settings[row].n_clusters < len(patterns), scores[row]),
        )
        self.best = self[self.best_index]

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"settings": list(map(tuple, self.settings))}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        super().__setstate__(fields | {"settings": [Setting(*row) for row in fields["settings"]]})

    def __len__(self) -> int:
        return len(self.settings)

    def __getitem__(self, index: int) -> Summary:
        return Summary(self.patterns, self._clusterings[operator.index(index)], self.w)

    def __iter__(self) -> Iterator[Summary]:
        return map(self.__getitem__, range(len(self)))

    def to_dict(self) -> dict[str, NDArray[Any]]:
        """The columns `xi`, `delta`, `n_clusters`, `loss`, `quality_index` and `score`."""
        columns = map(np.array, zip(*self.settings, strict=True))
        scores = {"score": np.array(self.scores)} if self.scores else {}
        return dict(zip(Setting._fields, columns, strict=True)) | scores

    def _row(self, index: int) -> list[str]:
        xi, delta, n_clusters, loss, quality_index = self.settings[index]
        figures = [
            f"{xi:.3g}",
            f"{delta:g}",
            str(n_clusters),
            f"{loss:.6g}",
            f"{quality_index:.7g}",
            f"{self.scores[index]:.3f}" if self.scores else "",
        ]
        return [str(index), *figures, "best" if index == self.best_index else ""]

    def _table(self) -> TextTable:
        return TextTable(
            title=f"{len(self.patterns):,} patterns at w={self.w:g}, method={self.best.method}",
            header=["row", "xi", "delta", "clusters", "loss", "quality index", "score", ""],
            n_rows=len(self),
            row=self._row,
        )


def search_summaries(
    patterns: Patterns,
    *,
    w: float = SFC_W,
    xi: float | Iterable[float] | None = None,
    delta: float | Iterable[float] = (1, 1.5, 2, 3),
    method: str = "swap",
    random_state: Any = 0,
    n_threads: int | None = None,
    progress: ProgressLike = None,
) -> SummarySearch:
    """Return SFC's summaries for every pair of `xi` and `delta`, and the best of them.

    Each is what `summarize` gives. The values of `delta` share everything but the merges, and
    those of `xi` share the DistSum pass. By default `xi` is ½, 1, 2 and 4 times 1/√(2n).

    >>> patterns = Patterns([[0], [0], [50]], [[9], [8], [60]], [20, 19, 5], attributes=["O3"])
    >>> search_summaries(patterns, xi=[0.1, 0.5], delta=[1, 2]).best.xi
    0.5
    """
    patterns = as_patterns(patterns, "patterns")
    if xi is None:
        xi = dict.fromkeys(min(1, times * default_xi(len(patterns))) for times in (0.5, 1, 2, 4))
    xis, deltas = _as_list("xi", xi), _as_list("delta", delta)
    options: dict[str, Any] = {
        "metric": "pattern",
        "metric_params": {"w": w},
        "random_state": random_state,
        "n_threads": n_threads,
    }
    clusterings = sfc_grid(patterns, xis, deltas, method=method, progress=progress, **options)
    return SummarySearch(patterns, clusterings, float(w), kmedoids(patterns, 1, **options).loss)


def _score(setting: Setting, n_patterns: int, loss_of_one: float) -> float:
    saved = 1 - setting.loss / loss_of_one if loss_of_one else 0
    return saved - (setting.n_clusters - 1) / max(n_patterns - 1, 1)


def _as_list(name: str, values: float | Iterable[float]) -> list[float]:
    listed = list(values) if isinstance(values, Iterable) else [values]
    if not listed:
        raise ValueError(f"{name} is empty; give at least one value")
    return listed
