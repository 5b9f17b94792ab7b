"""Rows of features that are hard for shortcuts: each function takes (rng, n, d)."""

import numpy as np


def groups(rng, n, d):
    return rng.normal(size=(n // 8, d))[rng.integers(n // 8, size=n)] + rng.normal(size=(n, d)) / 2


def with_rows(rng, X, share, factor):
    X[rng.random(len(X)) < share] *= factor
    return X


def near_ties(rng, n, d):
    """Pairs of rows that differ by a few roundings of float32."""
    return groups(rng, n // 2 + 1, d).repeat(2, axis=0)[:n] * (1 + 2e-7 * rng.normal(size=(n, d)))


def rounded_away(rng, n, d):
    """The first feature sets the step, and all the others hide below half of it, along a line."""
    return np.c_[rng.choice([-127.0, 127], n), rng.uniform(-3, 3, (n, 1)) * np.ones(d - 1)]


SHAPES = {
    "groups": groups,
    "ties": lambda rng, n, d: (rng.random((n, d)) < 3 / d) * 1.0,
    "near ties": near_ties,
    "rounded away": rounded_away,
    "duplicates": lambda rng, n, d: rng.normal(size=(n // 4, d))[rng.integers(n // 4, size=n)],
    "all equal": lambda rng, n, d: np.ones((n, d)),
    "signs": lambda rng, n, d: rng.choice([-1.0, 1], (n, d)),
    "outliers": lambda rng, n, d: with_rows(rng, groups(rng, n, d), 0.02, 1e6),
    "beyond float32's squares": lambda rng, n, d: with_rows(rng, groups(rng, n, d), 0.02, 1e30),
    "zero rows": lambda rng, n, d: with_rows(rng, groups(rng, n, d), 0.05, 0),
    "vanishing rows": lambda rng, n, d: with_rows(rng, groups(rng, n, d), 0.05, 1e-22),
    "tiny": lambda rng, n, d: groups(rng, n, d) * 1e-20,
    "one huge feature": lambda rng, n, d: groups(rng, n, d) * np.r_[1e3, np.ones(d - 1)],
    "off centre": lambda rng, n, d: groups(rng, n, d) + 1e4,
    "two far clumps": lambda rng, n, d: groups(rng, n, d) + rng.choice([-30, 30], (n, 1)),
}
