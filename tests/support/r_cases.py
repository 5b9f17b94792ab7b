"""The data on which R's answers were recorded. RandomState's streams never change."""

import numpy as np

N_MIXED = 24


def draw_points():
    """Name: (rows, the values of k)."""
    random = np.random.RandomState(0)
    uneven = np.repeat(random.uniform(0, 30, (5, 3)), [120, 50, 20, 7, 3], axis=0)
    sets = {
        "uneven groups": (uneven + random.normal(size=uneven.shape), [1, 2, 5, 8]),
        "no groups": (random.uniform(size=(301, 2)), [3, 10, 30]),
        "heavy tails": (random.standard_t(2, size=(150, 5)), [4, 12]),
        "many columns": (random.normal(size=(130, 40)), [2, 7]),
    }
    # The last bits of a draw may depend on the platform's logarithm.
    return {name: (rows.round(6), ks) for name, (rows, ks) in sets.items()}


def draw_mixed():
    """Name: (rows, the columns' types in daisy's letters, their weights)."""
    random = np.random.RandomState(1)
    whole = np.column_stack(
        [random.normal(size=N_MIXED).round(6), random.lognormal(size=(N_MIXED, 2)).round(6)]
        + [random.randint(0, levels, N_MIXED) for levels in (4, 5, 2, 2, 2)]
    )
    gaps = whole.copy()
    gaps[:, 1:][random.uniform(size=(N_MIXED, 7)) < 0.2] = np.nan
    types = ["I", "log", "T", "N", "O", "S", "A", "A"]
    return {
        "whole": (whole, types, [1] * 8),
        "gaps": (gaps, types, [1] * 8),
        "gaps and weights": (gaps, types, [3, 1, 0.5, 2, 1, 0, 1, 4]),
    }


POINTS, MIXED = draw_points(), draw_mixed()
METRICS = ("euclidean", "manhattan")
K_MIXED = 3
