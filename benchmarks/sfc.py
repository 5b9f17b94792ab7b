"""`sfc` in units of one `silhouette` call on the same data, and its memory."""

from __future__ import annotations

from functools import partial

import numpy as np
from harness import blobs, duration, extra_megabytes, header, letter, row, timed

import cymedoids as cm

N = 20_000


def compare(
    name: str, data: np.ndarray, metric: str = "euclidean", xi: float | None = None
) -> None:
    one_read = duration(timed(data.max)[0]) if metric == "precomputed" else ""
    for method in ("alternate", "swap"):
        seconds, result = timed(partial(cm.sfc, data, xi=xi, metric=metric, method=method))
        unit, _ = timed(partial(cm.silhouette, data, result.labels, metric=metric))
        times = duration(seconds), duration(unit), f"{seconds / unit:.1f}"
        row(name, method, len(result.medoids), *times, one_read)


def main() -> None:
    header("Data", "Method", "Clusters", "sfc", "silhouette", "Ratio (limit 10)", "One read")
    shapes = {"letter": letter(N), "blobs, 2 features": blobs(N, 2)}
    for name, points in shapes.items():
        compare(name, points)
        for dtype in ("float32", "float64"):
            compare(f"{name}, {dtype} matrix", cm.pairwise(points.astype(dtype)), "precomputed")
    compare("blobs, 32 features", blobs(N, 32))
    rng = np.random.default_rng(0)
    compare("uniform, 1 feature", rng.random((N, 1)))
    compare("lognormal, 1 feature", rng.lognormal(size=(N, 1)))
    compare("evenly spaced, 1 feature", np.arange(N, dtype=float))
    compare("6 binary features", rng.integers(2, size=(N, 6)).astype(float))
    for xi in (0.3, 1):
        compare(f"blobs, 2 features, ξ = {xi}", blobs(N, 2), xi=xi)

    header("50,000 × 16 features, 100 first medoids", "Extra memory (limit 1,000 MB)")
    for method in ("alternate", "swap"):
        work = f"cm.sfc(points, xi=0.002, method={method!r})"
        row(method, f"{extra_megabytes('points = blobs(50_000, 16)', work):.0f} MB")


if __name__ == "__main__":
    main()
