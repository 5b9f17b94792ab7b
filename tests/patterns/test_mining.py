import itertools
import math
import signal
import time

import numpy as np
import pytest

from cymedoids.patterns import Patterns, Transactions, mine, summarize

NAN = np.nan


def probability(start, end, low, high, density):
    if density == "uniform":
        return (end - start) / (high - low)
    cdf = lambda x: math.erf((x - (low + high) / 2) / ((high - low) / 6) / math.sqrt(2))  # noqa: E731
    return (cdf(end) - cdf(start)) / (cdf(high) - cdf(low))


def brute_force(low, high, min_support, density):
    choices = []
    for lows, highs in zip(low.T, high.T, strict=True):
        ends = sorted({end for end in (*lows, *highs) if not np.isnan(end)})
        choices.append({None: np.ones(len(low))})
        for start, end in itertools.combinations(ends, 2):
            choices[-1][start, end] = np.array([
                probability(start, end, a, b, density) if a <= start and end <= b else 0
                for a, b in zip(lows, highs, strict=True)
            ])  # fmt: skip
    found = {}
    for pattern in itertools.product(*choices):
        support = math.prod(c[i] for c, i in zip(choices, pattern, strict=True)).sum()
        if any(pattern) and support > min_support * len(low) * (1 + 1e-12):
            found[pattern] = support
    return found


def supports(patterns):
    return {tuple(map(p.intervals.get, p.attributes)): p.support for p in patterns}


def random_database(seed, n, n_attributes, n_values):
    rng = np.random.default_rng(seed)
    low, high = np.sort(rng.integers(n_values, size=(2, n, n_attributes)), axis=0) ** 1.5
    missing = rng.random(low.shape) < 0.15
    low[missing] = high[missing] = NAN
    return low, high


@pytest.mark.parametrize("density", ["uniform", "normal"])
@pytest.mark.parametrize("seed", range(12))
def test_equals_brute_force(seed, density):
    low, high = random_database(seed, 6 + 3 * seed, 1 + seed % 4, 4 + seed % 2)
    min_support = [0, 0.02, 0.1][seed % 3]
    mined = mine(low, high, min_support, density=density)
    expected = brute_force(low, high, min_support, density)
    assert len(mined) == len(expected)
    assert supports(mined) == pytest.approx(expected, rel=1e-9)
    assert (np.diff(mined.support) <= 0).all()


@pytest.mark.parametrize("density", ["uniform", "normal"])
@pytest.mark.parametrize("min_support", [0.05, 0.15])
def test_unrounded_readings_equal_brute_force(min_support, density):
    rng = np.random.default_rng(1)
    low = np.column_stack([rng.random(22), rng.integers(2, size=22)])
    high = low + np.column_stack([1 + rng.random(22), rng.integers(1, 3, size=22)])
    assert supports(mine(low, high, min_support, density=density)) == pytest.approx(
        brute_force(low, high, min_support, density), rel=1e-9
    )


def test_worked_example():
    found = supports(mine([15, 13, 15], [30, 31, 30], 0.01))
    assert found[((13, 30),)] == pytest.approx(17 / 18)


def test_a_support_equal_to_the_threshold_is_not_frequent():
    assert len(mine([0] * 7 + [1] * 3, [0.7] * 7 + [1.1] * 3, 0.3)) == 1


def test_beijing(shared_data):
    days = Transactions.from_csv(shared_data / "beijing_daily_ranges.csv")
    mined = [days.mine(share) for share in (0.1, 0.05, 0.03, 0.02)]
    assert [len(patterns) for patterns in mined] == [321, 3447, 13639, 41723]
    assert str(mined[0][0]) == "[O3: [0, 60]]"
    assert mined[0][0].support == pytest.approx(546.6996, abs=1e-4)
    assert len(mined[1].maximal()) == 157


@pytest.mark.parametrize("seed", range(4))
def test_maximal_patterns_have_no_superset(seed):
    mined = mine(*random_database(seed, 20, 3, 5), 0.03)
    some = mined[np.random.default_rng(seed).integers(len(mined), size=60)]
    intervals = [pattern.intervals for pattern in some]

    def covers(outer, inner):
        return outer != inner and all(
            name in outer and outer[name][0] <= low and high <= outer[name][1]
            for name, (low, high) in inner.items()
        )

    expected = [not any(covers(outer, inner) for outer in intervals) for inner in intervals]
    assert some.is_maximal().tolist() == expected
    assert some.maximal() == some[expected]


@pytest.mark.parametrize(
    ("resolution", "expected"),
    [
        (0.1, "[x: [0.3, 0.7], y: [-1.3, 0]]"),
        ([0.25, 5], "[x: [0.25, 0.75], y: [-5, 0]]"),
        ({"y": 1}, "[x: [0.3, 0.7], y: [-2, 0]]"),
    ],
)
def test_resolution_rounds_outward(resolution, expected):
    low, high = np.array([[0.3, -1.21]]), np.array([[0.7, -0.01]])
    mined = mine(low, high, 0.5, attributes=["x", "y"], resolution=resolution)
    assert str(mined.maximal()[0]) == expected
    assert low.tolist() == [[0.3, -1.21]]


@pytest.mark.filterwarnings("error")
def test_auto_chooses_a_round_step_for_each_attribute():
    low = np.random.default_rng(0).random((200, 4)) * [20, 0.003, 1000, 1]
    high = low + np.array([40, 0.008, 4, 0])  # the third wanders, and the last has no length
    low[0] = high[0] = NAN
    mined = mine(low, high, 0.03, resolution="auto")
    assert mined.resolution == mined[:5].resolution == {"A1": 10, "A2": 0.002, "A3": 50}
    assert "A1=10, A2=0.002, A3=50" in str(mined)
    assert not mined.coarsened
    assert mined == mine(low, high, 0.03, resolution=mined.resolution)
    assert mine([0, 0], [1, 2], 0.1, resolution="auto").resolution == {"A1": 1}
    assert mine([0, 0], [1, 2], 0.1).resolution is None


def test_auto_coarsens_when_there_are_too_many_patterns_or_none():
    low = np.random.default_rng(0).random((200, 2)) * 20
    first = mine(low, low + 40, 0.05, resolution="auto")
    fewer = mine(low, low + 40, 0.05, resolution="auto", max_patterns=len(first) - 1)
    assert (fewer.resolution["A1"], fewer.coarsened) == (20, True)
    assert "coarsened" in str(fewer)
    assert mine(low, low + 40, 0.9, resolution="auto").coarsened
    with pytest.raises(ValueError, match="lower max_attributes"):
        mine(low, low + 40, 0.05, resolution="auto", max_patterns=1)


@pytest.mark.parametrize("most", [1, 2, 3])
def test_max_attributes_leaves_out_the_longer_patterns(most):
    low, high = random_database(0, 20, 4, 4)
    everything = mine(low, high, 0.02)
    assert everything.n_attributes.max() == 4
    assert mine(low, high, 0.02, max_attributes=most) == everything[everything.n_attributes <= most]


def test_an_attribute_may_be_missing_throughout():
    mined = mine([[0, NAN]], [[1, NAN]], 0.5, resolution=1)
    assert mined == Patterns([[0, NAN]], [[1, NAN]], [1])


def test_the_limit_is_exact_and_names_the_ways_out():
    low, high = random_database(0, 20, 3, 5)
    count = len(mine(low, high, 0.02, max_patterns=None))
    assert len(mine(low, high, 0.02, max_patterns=count)) == count
    with pytest.raises(ValueError, match=r"min_support.*resolution.*max_patterns"):
        mine(low, high, 0.02, max_patterns=count - 1)
    with pytest.raises(ValueError, match="more than 1,000,000"):
        mine(np.zeros((2, 500)), np.ones((2, 500)), 0.5)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
def test_ctrl_c_stops_the_search():
    low = np.random.default_rng(0).random((30_000, 2))
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    started = time.process_time()
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            mine(low, low + 1, 0.7, density="normal")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert time.process_time() - started < 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"low": [0, 3]}, "row 1.*low end above"),
        ({"high": [1, NAN]}, "row 1.*one end missing"),
        ({"high": [np.inf, 2]}, "row 0.*infinite"),
        ({"high": [5e-324, 2]}, "row 0.*too short"),
        ({"low": np.array([0, 1], "datetime64[D]")}, "low must hold real numbers"),
        ({"high": [1]}, "same shape"),
        ({"low": [], "high": []}, "no rows"),
        ({"low": ["a", "b"]}, "low must hold real numbers"),
        ({"low": [1, 2]}, "no frequent pattern.*no interval has any length"),
        ({"min_support": 0.9}, "no frequent pattern.*lower min_support"),
        ({"min_support": 5}, "min_support is a share"),
        ({"min_support": NAN}, "min_support is a share"),
        ({"density": "flat"}, "density"),
        ({"max_patterns": 0}, "max_patterns"),
        ({"max_attributes": 0}, "max_attributes"),
        ({"resolution": "fine"}, "'auto' or hold numbers"),
        ({"low": [1, 2], "resolution": "auto"}, "no interval has any length"),
        ({"resolution": 0}, "resolution must be positive"),
        ({"resolution": 1e-30}, "finer than"),
        ({"resolution": [1, 2]}, "one for each"),
        ({"resolution": {"B": 1}}, "resolution names 'B'"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        mine(**{"low": [0, 1], "high": [1, 2], "min_support": 0.1, **change})


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_the_columns_changes_nothing(seed):
    low, high = random_database(seed, 40, 3, 5)
    names, order = np.array(["a", "b", "c"]), [2, 0, 1]
    straight = mine(low, high, 0.02, attributes=names)
    shuffled = mine(low[:, order], high[:, order], 0.02, attributes=names[order])
    assert shuffled.attributes == ("c", "a", "b")
    assert list(shuffled) == list(straight)
    np.testing.assert_array_equal(summarize(shuffled).labels, summarize(straight).labels)
