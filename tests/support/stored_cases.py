"""Objects that users store, and everything that can be asked of them.

`write(folder)` pickles them with their answers. A release's folder in tests/stored is written
once, by that release, and never again.
"""

import ctypes
import datetime
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import LowLevelCallable
from scipy.sparse import csr_matrix

import cymedoids as cm

# Fixed by a formula, since NumPy may change its generators' streams.
NOISE = (np.arange(1, 193).reshape(48, 4) ** 2 * 0.6180339887) % 1
ROWS = NOISE + np.arange(48)[:, None] % 3 * [2, -1, 0.5, 3]
FRAME = pd.DataFrame(ROWS, columns=["a", "b", 3, ("d", 1)])
BITS = NOISE > 0.4
STAMPS = np.column_stack([2**60 + (ROWS[:, 0] * 99).astype(np.int64), np.arange(48) % 3])
PLACES = pd.DataFrame({"lon": ROWS[:, 0] * 20, "lat": ROWS[:, 1] * 20})
SERIES = [np.tile(row, 2)[: 4 + number % 5] for number, row in enumerate(ROWS)]
MATRIX = np.abs(ROWS[:, None] - ROWS).sum(axis=2)
WORDS = ["x" * int(10 * row[0] + 1) for row in ROWS]
TABLE = pd.DataFrame(
    {
        "age": np.where(NOISE[:, 1] < 0.1, np.nan, ROWS[:, 0] * 10),
        "income": np.exp(ROWS[:, 3]),
        "region": [("north", "süd", "east", None)[int(4 * value)] for value in NOISE[:, 2]],
        "grade": pd.Categorical.from_codes(np.arange(48) % 3, ["low", "mid", "high"], ordered=True),
        "tier": pd.Categorical.from_codes(np.arange(48) // 20, ["c", "b", "a"], ordered=True),
        "place": (NOISE[:, 3] * 9).astype(int) ** 2,
        "size": [("S", "M", "L")[int(3 * value)] for value in NOISE[:, 0]],
        "member": BITS[:, 0],
        "smokes": BITS[:, 1],
        "joined": np.datetime64("2020-01-01") + (ROWS[:, 2] * 400).astype("timedelta64[D]"),
        "opened": [datetime.date(2024, 1, 1 + number % 2) for number in range(48)],
        "stamp": STAMPS[:, 0],
        "note": WORDS,
    }
)
GOWER = {
    "types": {
        "income": "log",
        "tier": "rank",
        "place": "rank",
        "size": ["S", "M", "L"],
        "smokes": "symmetric",
        "opened": "nominal",
    },
    "weights": {"age": 3, "note": 0},
}
LOW = np.where(NOISE[:, :3] < [0, 0.2, 0.4], np.nan, (ROWS[:, :3] * 5).round())
PATTERNS = cm.Patterns(LOW, LOW + 4, 1 + NOISE[:, 3] * 9, ["O3", "SO2", "CO"])


def length_gap(a, b, unit=1):
    return abs(len(a) - len(b)) * unit


def row_gap(a, b):
    return float(np.abs(a - b).sum())


# By name: the data, the metric and its parameters. The first 30 rows are fitted.
METRICS = {
    **{
        name: (ROWS, name, None)
        for name in ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "canberra")
    },
    **{name: (BITS, name, None) for name in ("hamming", "jaccard")},
    "correlation": (ROWS.astype(np.float32), "correlation", None),
    "tanimoto": ((ROWS > 1) * (NOISE * 9).astype(int), "tanimoto", None),
    "bytes": ((NOISE * 4).astype(np.uint8) * 85, "hamming", None),
    "minkowski": (ROWS, "minkowski", {"p": 3}),
    "frame": (FRAME, "euclidean", None),
    "wide_integers": (STAMPS, "manhattan", None),
    "sparse": (csr_matrix(ROWS * BITS), "cosine", None),
    "haversine": (PLACES, "haversine", {"radius": 3959}),
    "radians": (ROWS[:, :2] / 5, "haversine", {"units": "radians"}),
    "dtw": (SERIES, "dtw", {"window": 3}),
    "dtw_channels": (np.stack([ROWS, NOISE], axis=2), "dtw", None),
    "gower": (TABLE, "gower", GOWER),
    "gower_array": (ROWS, "gower", None),
    "pattern": (PATTERNS, "pattern", {"w": 0.3}),
    "precomputed": (MATRIX[:, :30], "precomputed", None),
    "costs": (MATRIX[:, :7], "costs", None),
    "function": (WORDS, length_gap, {"unit": 2}),
    "function_on_frame": (FRAME, row_gap, None),
}


def _fitted(function, name, *arguments, **options):
    data, metric, parameters = METRICS[name]
    return function(data[:30], *arguments, metric=metric, metric_params=parameters, **options)


def _estimator(kind, name, *arguments):
    data, metric, parameters = METRICS[name]
    return kind(*arguments, metric=metric, metric_params=parameters).fit(data[:30])


def _compiled():
    signature = ctypes.CFUNCTYPE(
        ctypes.c_double, ctypes.c_ssize_t, ctypes.c_ssize_t, ctypes.c_void_p
    )
    function = LowLevelCallable(signature(lambda a, b, _: abs(a - b)))
    return cm.kmedoids(np.arange(9), 3, metric=function)


# By name: how to make the object, and the key in METRICS of the data that it is asked about.
CASES = {
    **{name: (lambda name=name: _fitted(cm.kmedoids, name, 3), name) for name in METRICS},
    "compiled": (_compiled, None),
    "exact": (lambda: _fitted(cm.kmedoids, "euclidean", 4, method="exact"), "euclidean"),
    "sfc": (lambda: _fitted(cm.sfc, "gower"), "gower"),
    "certificate": (lambda: _fitted(cm.certify, "frame", [0, 1, 2]), "frame"),
    "choice": (lambda: _fitted(cm.choose_k, "gower", range(2, 6)), "gower"),
    "estimator": (lambda: _estimator(cm.KMedoids, "euclidean", 3), "euclidean"),
    "estimator_gower": (lambda: _estimator(cm.KMedoids, "gower", 3), "gower"),
    "estimator_unfitted": (lambda: cm.KMedoids(5, method="pam"), None),
    "estimator_sfc": (lambda: _estimator(cm.SFC, "cosine"), "cosine"),
    "patterns": (lambda: PATTERNS, None),
    "one_pattern": (lambda: PATTERNS[4], None),
    "transactions": (lambda: cm.Transactions(LOW, LOW + 4, ["O3", "SO2", "CO"]), None),
    "summary": (lambda: cm.summarize(PATTERNS[:30]), "pattern"),
    "search": (lambda: cm.search_summaries(PATTERNS[:30], xi=[0.1, 0.2], delta=[2]), "pattern"),
    "progress": (lambda: cm.Progress("swap", 1, None, 2.5), None),
}
QUESTIONS = ("predict", "transform", "score", "estimate_support")


def answers(stored, new):
    """Every public attribute, and what each method says of new rows, as JSON's types."""
    if isinstance(stored, pd.DataFrame):
        return stored.astype(object).map(str).to_numpy().tolist()
    if isinstance(stored, np.ndarray | np.generic):
        return stored.tolist()
    if isinstance(stored, dict):
        return {str(key): answers(value, new) for key, value in stored.items()}
    if isinstance(stored, list | tuple):
        return [answers(value, new) for value in stored]
    if not type(stored).__module__.startswith("cymedoids"):
        return stored
    found = {"class": type(stored).__name__}
    for name in dir(stored):
        if not name.startswith("_") and not callable(value := getattr(stored, name)):
            found[name] = answers(value, new)
    for name in QUESTIONS:
        if new is not None and callable(getattr(stored, name, None)):
            found[f"{name}()"] = answers(getattr(stored, name)(new), new)
    if isinstance(stored, cm.patterns.SummarySearch):
        found["list()"] = answers(list(stored), new)
    return found


def new_rows(name):
    key = CASES[name][1]
    return None if key is None else METRICS[key][0][30:]


def write(folder):
    folder, lines = Path(folder), []
    for name, (make, _) in CASES.items():
        made = make()
        if name == "estimator_gower":  # a pickled frame would tie the test to pandas' version
            made.cluster_centers_ = made.cluster_centers_.astype(object).map(str).to_dict("list")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(made))
        lines.append(f'"{name}": {json.dumps(answers(made, new_rows(name)))}')
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
