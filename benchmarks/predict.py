"""`predict` on embeddings, beside a BLAS product and FAISS; hard data; and narrow types.

python benchmarks/predict.py peers FILE.npy...    # float32 embeddings; needs faiss-cpu
python benchmarks/predict.py hard
python benchmarks/predict.py types FILE.npy       # needs ml_dtypes
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import blobs, duration, extra_megabytes, header, row, timed

import cymedoids as cm
from cymedoids._core.assignment import nearest_medoids
from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

N_ROWS = 20_000
BLAS_ROWS = 512  # their products stay in the cache
# Our kernels, the like ones of OpenBLAS, which FAISS uses too, and the threads.
SETTINGS = [
    ("avx512", "SkylakeX", 1),
    ("avx512", "SkylakeX", 2),
    ("avx2", "Haswell", 1),
    ("baseline", "Nehalem", 1),
]


def with_random_medoids(X: np.ndarray, k: int, metric: str = "cosine") -> cm.Clustering:
    return cm.kmedoids(X[-k:], k, metric=metric, method="alternate", init=np.arange(k), max_iter=0)


def by_blas(X: np.ndarray, unit_medoids: np.ndarray) -> np.ndarray:
    starts = range(0, len(X), BLAS_ROWS)
    return np.concatenate([(X[s : s + BLAS_ROWS] @ unit_medoids.T).argmax(axis=1) for s in starts])


def one_setting(label: str, paths: list[str]) -> None:
    import faiss

    for path in paths:
        rows = np.load(path, mmap_mode="r")
        X = np.array(rows[:N_ROWS])
        for k in (100, 1000, 5000):
            result, medoids = with_random_medoids(rows, k), np.array(rows[-k:])
            faiss.normalize_L2(medoids)
            index = faiss.IndexFlatIP(X.shape[1])
            index.add(medoids)
            ours, labels = timed(partial(result.predict, X), 5, budget=0.3)
            blas, their_labels = timed(partial(by_blas, X, medoids), 5, budget=0.3)
            theirs = timed(partial(index.search, X, 1), 5, budget=0.3)[0]
            assert np.mean(labels == their_labels) > 0.99
            ratios = (f"{seconds / ours:.1f}×" for seconds in (blas, theirs))
            row(label, X.shape[1], f"{k:,}", duration(ours), *ratios)


def peers(paths: list[str]) -> None:
    header("Kernels, threads", "Features", "k", "`predict`", "BLAS", "FAISS")
    for level, blas, threads in SETTINGS:
        environment = os.environ | {
            "CYMEDOIDS_KERNELS": level,
            "OPENBLAS_CORETYPE": blas,
            "OMP_NUM_THREADS": str(threads),
            "OPENBLAS_NUM_THREADS": str(threads),
        }
        environment.pop("OPENBLAS_L2_SIZE", None)
        command = [sys.executable, __file__, "setting", f"{level}, {threads}", *paths]
        subprocess.run(command, env=environment, check=True)


def hard() -> None:
    """The time of measuring every pair, over ours, with k = 1,000 on one thread."""
    rng, k, batches = np.random.default_rng(0), 1000, (1, 100, 2000, N_ROWS)
    X = blobs(N_ROWS + k, 256, n_centres=2000).astype(np.float32)
    shapes = {
        "groups": X,
        "far from the origin": X + 1e4,
        "1% are outliers": X * np.where(rng.random((len(X), 1)) < 0.01, 1e6, 1),
        "ties: a few ones a row": X > 7.5,
        "copies of 10 rows": X[rng.integers(10, size=len(X))],
        "one huge feature": X * np.r_[1e4, np.ones(255)],
        "two far clumps": X + rng.choice([-1e3, 1e3], (len(X), 1)),
    }
    header("Rows", *(f"{n:,}" for n in batches))
    for name, rows in shapes.items():
        rows, ratios = rows.astype(np.float32), []
        for n in batches:
            distances = Distances.of_features(Call(1), rows[:n], rows[-k:], "euclidean")
            arguments = distances, np.arange(k), np.empty(n, np.intp), np.empty(n)
            seconds = [
                timed(lambda a=arguments, e=every: nearest_medoids(Call(1), *a, e), 30, 0.15)[0]
                for every in (True, False)
            ]
            ratios.append(f"{seconds[0] / seconds[1]:.2f}×")
        row(name, *ratios)


def types(path: str) -> None:
    """Memory-mapped files, with k = 1,000. The memory is what is used beyond the file's pages."""
    import ml_dtypes

    X, k = np.load(path), 1000
    forms = {
        "float32": lambda: X,
        "float16": lambda: X.astype(np.float16),
        "bfloat16": lambda: X.astype(ml_dtypes.bfloat16),
        "int8": lambda: np.rint(X * (127 / np.abs(X).max(axis=1, keepdims=True))).astype(np.int8),
        "packed bits": lambda: np.packbits(X > 0, axis=1),
    }
    header(f"{len(X):,} × {X.shape[1]}", "File", "`kmedoids`", "`predict`")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows")
        for name, make in forms.items():
            rows = make()
            rows.tofile(file)
            options = {"metric": "cosine"}
            if name == "packed bits":
                options = {"metric": "hamming", "metric_params": {"packed": True}}
            setup = (
                f"import ml_dtypes; X = np.memmap({str(file)!r}, {rows.dtype.name!r}, 'r', "
                f"shape={rows.shape}); X.view('u1').max(); options = {options}\n"
                f"small = cm.kmedoids(X[:{k}], {k}, **options)"
            )
            fit = extra_megabytes(setup, f"cm.kmedoids(X, {k}, **options)")
            predict = extra_megabytes(setup, "small.predict(X)")
            sizes = (f"{megabytes:.0f} MB" for megabytes in (rows.nbytes / 1e6, fit, predict))
            row(name, *sizes)


if __name__ == "__main__":
    part, *rest = sys.argv[1:]
    if part == "setting":
        one_setting(rest[0], rest[1:])
    elif part == "peers":
        peers(rest)
    else:
        {"hard": hard, "types": types}[part](*rest)
