import pickle
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plain_sfc import PlainSFC, assert_agrees, pattern_distances

import cymedoids as cm
from cymedoids.patterns import _summarize

NAN = np.nan


@pytest.fixture(scope="module")
def patterns():
    rng = np.random.default_rng(0)
    low = rng.integers(4, size=(60, 3))
    return cm.mine(low, low + rng.integers(1, 5, size=(60, 3)), 0.045, attributes=list("xyz"))


@pytest.fixture(scope="module")
def summary(patterns):
    return cm.summarize(patterns)


@pytest.fixture(scope="module")
def days():
    readings = pd.read_csv(Path(__file__).parents[2] / "examples" / "jfk-hourly.csv")
    return cm.Transactions.from_readings(readings)


@pytest.fixture(scope="module")
def weather(days):
    return days.mine(0.05, resolution=2)


def distances(first, second=None, w=0.5):
    return cm.pairwise(first, second, metric="pattern", metric_params={"w": w})


@pytest.mark.parametrize("w", [0, 0.3, 1])
@pytest.mark.usefixtures("kernel_level")
def test_distance_equals_the_formula(patterns, w):
    matrix = distances(patterns, w=w)
    np.testing.assert_allclose(matrix, pattern_distances(patterns, patterns, w), atol=1e-15)
    np.testing.assert_array_equal(matrix, matrix.T)
    assert not matrix.diagonal().any()
    assert matrix.min() >= 0


def test_attributes_are_matched_by_name():
    first = cm.Patterns([[0, 0]], [[4, 1]], [1], ["a", "b"])
    second = cm.Patterns([[5, 3]], [[6, 5]], [1], ["c", "a"])
    assert distances(first, second, w=0)[0, 0] == pytest.approx((0.5 + 1 + 1) / 3)
    with pytest.raises(ValueError, match="none of"):
        distances(first, cm.Patterns([0], [1], [1]))


def test_the_papers_example(shared_data):
    table = cm.Patterns.from_csv(shared_data / "liu2017_table6.csv")
    assert distances(table, w=0.1)[3, 5] == pytest.approx(0.0333, abs=5e-5)
    assert distances(table, w=0.9)[3, 5] == pytest.approx(0.300, abs=5e-4)


def test_the_other_functions_take_the_metric(patterns):
    matrix = distances(patterns)
    result = cm.kmedoids(patterns, 5, metric="pattern", method="pam")
    assert result.loss == pytest.approx(
        cm.kmedoids(matrix, 5, metric="precomputed", method="pam").loss
    )
    np.testing.assert_array_equal(result.predict(patterns[result.medoids]), range(5))
    np.testing.assert_allclose(
        cm.silhouette(patterns.to_frame(), result.labels, metric="pattern"),
        cm.silhouette(matrix, result.labels, metric="precomputed"),
        atol=1e-12,
    )
    with pytest.raises(TypeError, match="metric='pattern'"):
        cm.kmedoids(patterns, 5)
    with pytest.raises(TypeError, match="must be Patterns"):
        cm.kmedoids(matrix, 5, metric="pattern")


@pytest.mark.parametrize(("w", "xi", "delta"), [(0, 0.03, 1.5), (0.5, 0.06, 3), (1, 0.04, 2)])
def test_alternate_is_the_plain_algorithm(patterns, w, xi, delta):
    summary = cm.summarize(patterns, w=w, xi=xi, delta=delta, method="alternate")
    assert_agrees(summary.clustering, PlainSFC(distances(patterns, w=w), xi, delta))


def test_swap_summarizes_beijing_best_at_an_equal_number_of_clusters(shared_data):
    patterns = cm.Transactions.from_csv(shared_data / "beijing_daily_ranges.csv").mine(0.05)
    published = cm.summarize(patterns, xi=0.01, method="alternate")
    assert published.quality_index == pytest.approx(43_940, abs=1)
    assert cm.summarize(patterns, len(published), w=0.5).loss < published.loss / 2
    to_maximal = distances(patterns, patterns.maximal())
    baseline = to_maximal.min(axis=1).sum()
    assert baseline * to_maximal.shape[1] == pytest.approx(44_233, abs=1)
    assert cm.summarize(patterns, to_maximal.shape[1], w=0.5).loss < baseline / 2


def are_twins(first, second):
    return first.intervals.keys() == second.intervals.keys() and all(
        min(a[1], b[1]) - max(a[0], b[0]) > 0.8 * (max(a[1], b[1]) - min(a[0], b[0]))
        for a, b in zip(first.intervals.values(), second.intervals.values(), strict=True)
    )


def assert_consistent(summary):
    to_representatives = distances(summary.patterns, summary.representatives, summary.w)
    own = to_representatives[range(len(summary.patterns)), summary.labels]
    np.testing.assert_allclose(own, to_representatives.min(axis=1))
    assert summary.loss == pytest.approx(own.sum())
    np.testing.assert_array_equal(summary.labels[summary.medoids], range(len(summary)))
    assert (np.diff(summary.representatives.support) <= 0).all()
    assert not any(are_twins(*pair) for pair in combinations(summary.representatives, 2))


@pytest.mark.parametrize(
    ("options", "n_rows"),
    [({}, 20), ({"w": 0.5}, 20), ({"n_clusters": 45}, 45), ({"n_clusters": 1}, 1)],
)
def test_a_summary_is_short_and_has_no_twins(weather, options, n_rows):
    summary = cm.summarize(weather, **options)
    assert len(summary) == n_rows
    assert_consistent(summary)


def test_both_methods_take_a_number_of_clusters(weather):
    swap, alternate = (cm.summarize(weather, 12, method=name) for name in ("swap", "alternate"))
    assert_consistent(alternate)
    assert (len(alternate), alternate.method) == (12, "alternate")
    assert swap.loss < alternate.loss


def test_twins_only_make_up_a_given_number():
    twins = cm.Patterns([0] * 9, range(100, 109), range(1, 10))
    assert cm.summarize(twins).medoids.tolist() == [8]
    assert len(cm.summarize(twins, 3)) == 3


def test_many_patterns_are_summarized_from_a_sample(weather, monkeypatch):
    whole = cm.summarize(weather)
    monkeypatch.setattr(_summarize, "MOST_SEARCHED", len(weather) // 3)
    sampled = cm.summarize(weather)
    assert_consistent(sampled)
    assert whole.loss != sampled.loss < 1.2 * whole.loss


@pytest.mark.parametrize(
    "options", [{"xi": 0.05}, {"delta": 1.5}, {"method": "alternate"}, {"xi": 0.05, "w": 0.2}]
)
def test_any_of_its_settings_runs_sfc(patterns, options):
    settings = {"method": "swap", "w": 0.5} | options
    w = settings.pop("w")
    expected = cm.sfc(patterns, metric="pattern", metric_params={"w": w}, **settings)
    np.testing.assert_array_equal(cm.summarize(patterns, **options).labels, expected.labels)


def test_long_patterns_wrap_between_their_intervals():
    names = [f"the reading of sensor {number}" for number in range(6)]
    lines = str(cm.summarize(cm.Patterns([[-10] * 6], [[10] * 6], [5], names))).splitlines()
    assert max(map(len, lines)) <= 100
    assert all(any(f"{name}: [-10, 10]" in line for line in lines) for name in names)


def test_the_table_describes_each_cluster(patterns, summary, tmp_path):
    frame = summary.to_frame()
    assert len(frame) == len(summary) > 2
    for cluster, row in frame.iterrows():
        members = summary.members(cluster)
        assert row.representative == str(patterns[row.medoid])
        assert patterns[row.medoid] in members
        assert row["size"] == len(members)
        assert (row.min_support, row.max_support) == (members.support.min(), members.support.max())
        assert row.max_attributes == max(len(pattern.intervals) for pattern in members)
        columns = members.to_frame()
        np.testing.assert_equal([row.y_min, row.y_max], [columns.y_min.min(), columns.y_max.max()])
        assert row.representative in str(summary).splitlines()[2 + cluster]
    assert summary._repr_html_().count("<tr>") == len(summary) + 1
    assert len(summary.to_text(max_rows=2).splitlines()) == 5
    summary.to_csv(tmp_path / "summary.csv")
    assert len((tmp_path / "summary.csv").read_text().splitlines()) == len(summary) + 1


@pytest.mark.parametrize("density", ["uniform", "normal"])
@pytest.mark.parametrize("share", [0.3, 0.8])
def test_estimates_hold_the_supports_of_unseen_patterns(days, density, share):
    patterns = days.mine(0.04, resolution="auto", density=density)
    seen = np.random.default_rng(0).random(len(patterns)) < share
    summary = cm.summarize(patterns[seen], 2)
    least, most = summary.estimate_support(patterns).T
    np.testing.assert_array_equal([least[seen], most[seen]], [patterns.support[seen]] * 2)
    least, most, support = least[~seen], most[~seen], patterns.support[~seen]
    assert np.mean((least <= support) & (support <= most)) >= 0.9
    assert np.median(most - least) < np.ptp(support) / 3


def test_support_estimates():
    patterns = cm.Patterns([[0, 0]] * 2, [[8, 1], [2, 1]], [40, 20], ["x", "y"])
    summary = cm.summarize(patterns)
    assert summary.estimate_support(patterns[0]) == (40, 40)
    least, most = summary.estimate_support({"y": (0, 1), "x": (0, 4)})
    assert (least, most) == pytest.approx((20, 40))
    assert summary.estimate_support({"x": (90, 99), "y": (0, 1)})[0] == 0
    assert summary.estimate_support(patterns[:0]).shape == (0, 2)
    assert pickle.loads(pickle.dumps(summary)).estimate_support(patterns[1]) == (20, 20)
    for bad, message in [
        ({"q": (0, 1)}, "no attribute 'q'"),
        ({"x": (2, 1)}, "above"),
        ({}, "one"),
    ]:
        with pytest.raises(ValueError, match=message):
            summary.estimate_support(bad)


@pytest.mark.parametrize("method", ["alternate", "swap"])
def test_the_search_equals_single_runs(patterns, method):
    search = cm.search_summaries(patterns, w=0.7, xi=[0.03, 0.2], delta=[1, 3], method=method)
    assert [setting[:2] for setting in search.settings] == [
        (0.03, 1),
        (0.03, 3),
        (0.2, 1),
        (0.2, 3),
    ]
    for setting, found in zip(search.settings, search, strict=True):
        alone = cm.summarize(patterns, w=0.7, xi=setting.xi, delta=setting.delta, method=method)
        np.testing.assert_array_equal(found.labels, alone.labels)
        assert setting[2:] == (len(alone), alone.loss, alone.quality_index)
    assert search.settings[2].n_clusters > search.settings[3].n_clusters
    assert search.best_index == search.to_frame().score.argmax()
    assert str(search).count("best") == 1
    assert len(cm.search_summaries(patterns, delta=2)) == 4


def test_a_trivial_summary_is_never_the_best(patterns):
    search = cm.search_summaries(patterns, xi=[0, 0.02, 0.1, 1], delta=1)
    assert search.to_frame().quality_index.nsmallest(2).index.tolist() == [3, 0]
    assert [search.scores[0], search.scores[3]] == pytest.approx([0, 0], abs=0.05)
    assert search.best.xi == 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 0}, "n_clusters must be"),
        ({"n_clusters": 999}, "only 194 patterns"),
        ({"n_clusters": 5, "xi": 0.1}, "leave out n_clusters"),
        ({"method": "sample"}, "method must be"),
    ],
)
def test_bad_requests(patterns, options, message):
    with pytest.raises(ValueError, match=message):
        cm.summarize(patterns, **options)


@pytest.mark.parametrize("function", [cm.summarize, cm.search_summaries])
@pytest.mark.parametrize("options", [{"w": 1.1}, {"w": NAN}, {"xi": -1}, {"delta": 0.5}])
def test_bad_settings(patterns, function, options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must be"):
        function(patterns, **options)


def test_no_patterns(patterns):
    with pytest.raises(ValueError, match="no rows"):
        cm.summarize(patterns[:0])
