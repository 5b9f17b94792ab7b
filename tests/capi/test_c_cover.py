"""`cover` from C gives Python's results."""

import ctypes as ct

import c_caller as c
import numpy as np
import pytest

import cymedoids as cm

X = np.random.default_rng(1).normal(size=(90, 3))


def cover(k, radius, options=None):
    medoids, labels = np.empty((2, len(X)), np.intp)
    result, radius = c.CountedResult(), np.array([radius], float)
    result.first.size = ct.sizeof(result)
    c.run("cover", c.data(X), k, radius, options, medoids, labels, result)
    return medoids[: result.n_clusters].tolist(), labels.tolist(), radius[0], result.first.loss


@pytest.mark.parametrize(("k", "radius"), [(6, None), (None, 1.9)])
def test_it_is_as_in_python(k, radius):
    candidates = list(range(80))
    options = c.with_candidates(c.options(fixed=[85], random_state=3), candidates)
    found = cm.cover(X, k, radius=radius, fixed=[85], candidates=candidates, random_state=3)
    expected = found.medoids.tolist(), found.labels.tolist(), found.radius, found.loss
    assert cover(k or 0, radius or np.nan, options) == expected


@pytest.mark.parametrize(
    ("k", "radius", "options", "message"),
    [
        (0, -1, None, "radius must be at least 0"),
        (0, np.nan, None, "radius must be at least 0"),
        (91, 0, None, "only 90 candidates"),
        (3, 0, c.options(method="pam"), "cover takes only"),
        (0, 0.1, c.with_candidates(c.options(), [0]), "no candidate lies within the radius of row"),
    ],
)
def test_what_cannot_be_done_is_refused(k, radius, options, message):
    with pytest.raises(c.Failure, match=message):
        cover(k, radius, options)
