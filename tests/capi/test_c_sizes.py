import ctypes as ct

import c_caller as c
import numpy as np
import pytest

import cymedoids as cm

X = np.random.default_rng(0).exponential(size=(30, 2))
ONE_TO_THREE = np.arange(30.0) % 3 + 1


def cluster(min_size=0, max_size=0, max_sizes=None, demands=None, method="auto"):
    options = c.OptionsWithLimits(
        c.OptionsWithTerms(c.GrownOptions(c.options(method, max_iter=50))),
        min_size,
        max_size,
        *(None if values is None else values.ctypes.data for values in (max_sizes, demands)),
    )
    options.first.first.first.size = ct.sizeof(options)
    medoids, labels, result = np.empty(3, np.intp), np.empty(30, np.intp), c.new(c.Result)
    c.run("cluster", c.data(X), 3, options, medoids, labels, result)
    return medoids.tolist(), labels.tolist(), result.loss


@pytest.mark.parametrize(
    "limits",
    [
        {"min_size": 9},
        {"max_size": 10},
        {"max_sizes": ONE_TO_THREE + 8},
        {"max_size": 21, "demands": ONE_TO_THREE},
    ],
)
def test_limits_are_pythons(limits):
    named = {name.removesuffix("s"): value for name, value in limits.items()}
    expected = cm.kmedoids(X, 3, max_iter=50, **named)
    assert cluster(**limits) == (expected.medoids.tolist(), expected.labels.tolist(), expected.loss)
    assert expected.loss > cm.kmedoids(X, 3).loss


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"max_size": 9}, "hold at most 27"),
        ({"max_size": -1}, "max_size must be at least 0"),
        ({"min_size": np.nan}, "min_size must be finite"),
        ({"max_size": 10, "max_sizes": ONE_TO_THREE}, "not both"),
        ({"demands": ONE_TO_THREE}, "demands needs"),
        ({"max_size": 10, "method": "exact"}, "cannot serve"),
    ],
)
def test_bad_limits_are_refused(limits, message):
    with pytest.raises(Exception, match=message):
        cluster(**limits)
