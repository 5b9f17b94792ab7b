"""The example C extension beside `cymedoids.kmedoids`. It needs setuptools and a C compiler."""

import importlib
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import blobs, duration, header, row, timed

import cymedoids as cm

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "c_extension"
JOBS = [(60, 4, 3), (1_000, 8, 10), (10_000, 16, 10), (10_000, 16, 100), (200_000, 16, 20)]


def main(folder: str) -> None:
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    subprocess.run([sys.executable, "setup.py", "-q", "build_ext", "-i"], cwd=folder, check=True)
    sys.path.insert(0, folder)
    choose = importlib.import_module("representatives").choose

    header("Rows × features", "k", "From Python", "From C", "Python / C", "Same result")
    for n, n_features, k in JOBS:
        X, repeats = blobs(n, n_features), max(5, 100_000 // n)
        python, expected = timed(partial(cm.kmedoids, X, k), repeats)
        compiled, found = timed(partial(choose, X, k), repeats)
        same = found == (expected.medoids.tolist(), expected.loss)
        times = duration(python), duration(compiled), f"{python / compiled:.2f}"
        row(f"{n:,} × {n_features}", k, *times, "yes" if same else "NO")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        main(scratch)
