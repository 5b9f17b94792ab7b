"""Check an installation that has NumPy alone: every compiled module loads, and the jobs run."""

import importlib
import sys
from pathlib import Path

import numpy as np

before = set(sys.modules)
import cymedoids as cm  # noqa: E402

loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
others = loaded - sys.stdlib_module_names - {"cymedoids", "numpy"}
assert not [name for name in others if "cython" not in name], f"the import loads {others}"

package = Path(cm.__file__).parent
for_builds = ("include/cymedoids.h", "cmake/cymedoidsConfig.cmake", "capi.pxd")
for name in (*for_builds, "py.typed", "_core/solvers/solve.pyi"):
    assert (package / name).is_file(), f"{name} is not installed"
importlib.import_module("cymedoids._capi")

rng = np.random.default_rng(0)
groups = np.arange(600) % 3
rows = rng.normal(size=(600, 4)) + 30 * groups[:, None]
distances = np.linalg.norm(rows[:, None] - rows, axis=2)
best = sum(distances[groups == g][:, groups == g].sum(axis=0).min() for g in range(3))
for method in ("auto", "pam", "alternate", "sample", "exact"):
    assert np.isclose(cm.kmedoids(rows, 3, method=method).loss, best), method
assert cm.silhouette(rows, groups).min() > 0.8

low = rng.integers(0, 6, (60, 2))
patterns = cm.mine(low, low + 3, 0.2)
assert 0 < len(cm.summarize(patterns).medoids) < len(patterns)

kernels = importlib.import_module("cymedoids._core.simd.dispatch").level
print(f"cymedoids {cm.__version__} works: {package}, NumPy {np.__version__}, {kernels} kernels")
