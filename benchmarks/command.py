"""The command from start to exit, on small and large files.

Run: python benchmarks/command.py [ROWS [JOB ...]], where a job is a row's number in the second
table. The peak memory needs Linux.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import blobs, duration, header, row, timed

from cymedoids._table import read_table

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
PEER = """
import sys, pandas, kmedoids
from scipy.spatial.distance import cdist
rows = pandas.read_csv(sys.argv[1]).select_dtypes("number").to_numpy()
print(kmedoids.fasterpam(cdist(rows, rows), 5, random_state=0).medoids)
"""
WITH_PEAK = """
import re, sys, cymedoids.cli
assert cymedoids.cli.main() == 0
print(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
"""


def python(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def small_files(folder: Path) -> None:
    weather, mixed = EXAMPLES / "seattle-weather.csv", folder / "mixed.csv"
    days = pl.read_csv(weather).head(200)
    days.with_columns(wet=pl.col("precipitation") > 0).write_csv(mixed)
    imports = timed(partial(python, "-c", "import numpy"), 7)[0]
    header("Small file", "Time", "Against importing NumPy")
    row("`import numpy`", duration(imports), "1.0×")
    cluster = ("-m", "cymedoids", "cluster")
    for job, arguments in {
        "1,461 rows, k = 5": (*cluster, weather, "-k", 5),
        "1,461 rows, k chosen": (*cluster, weather),
        "200 mixed rows, k chosen, `-o`": (*cluster, mixed, "-o", folder / "out.csv"),
        "1,461 rows, k = 5, by pandas, SciPy and `kmedoids`": ("-c", PEER, weather),
    }.items():
        seconds = timed(partial(python, *arguments), 7, budget=10)[0]
        row(job, duration(seconds), f"{seconds / imports:.1f}×")


def large_files(folder: Path, n: int, chosen: list[int]) -> None:
    numbers = pl.DataFrame(blobs(n, 16))
    numbers.write_csv(folder / "numbers.csv", float_precision=4)
    numbers.write_parquet(folder / "numbers.parquet")
    colours = np.random.default_rng(0).choice(["red", "green", "blue"], n)
    numbers.with_columns(
        column_0=pl.when(pl.col("column_1") > -4).then("column_0"), column_2=pl.Series(colours)
    ).write_csv(folder / "mixed.csv", float_precision=4)
    numbers.write_csv(folder / "digits.csv")
    names = pl.format("person {}", pl.int_range(n))
    numbers.with_columns(column_0=names).write_csv(folder / "names.csv", float_precision=4)
    del numbers

    header(f"{n:,} × 16", "Whole command", "Peak memory", "Reading alone", "Reading by pandas")
    jobs = (
        ("CSV, k = 100", "numbers.csv", ["-k", 100]),
        ("CSV, k = 100, `-o`", "numbers.csv", ["-k", 100, "-o", folder / "out.csv"]),
        ("CSV with all 17 digits, k = 100", "digits.csv", ["-k", 100]),
        ("CSV with a name for each row, k = 100", "names.csv", ["-k", 100]),
        ("Parquet, k = 100", "numbers.parquet", ["-k", 100]),
        ("Parquet, k chosen", "numbers.parquet", []),
        ("CSV with categories and gaps, k = 10", "mixed.csv", ["-k", 10]),
    )
    for job, name, options in [jobs[number] for number in chosen] or jobs:
        path = folder / name
        seconds, printed = timed(partial(python, "-c", WITH_PEAK, "cluster", path, *options), 2, 5)
        by_pandas = pd.read_csv if path.suffix == ".csv" else pd.read_parquet
        readers = (read_table, partial(by_pandas, engine="pyarrow"))
        readings = [duration(timed(partial(read, path), 3, 1)[0]) for read in readers]
        row(job, duration(seconds), f"{int(printed.split()[-1]) * 1024 / 1e6:.0f} MB", *readings)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # An installed package has its bytecode, and so does NumPy.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=scratch)
        n, *chosen = map(int, sys.argv[1:] or [1_000_000])
        if not chosen:
            small_files(Path(scratch))
        large_files(Path(scratch), n, chosen)
