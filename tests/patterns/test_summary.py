import numpy as np
import pytest
from plain_sfc import PlainSFC, assert_agrees, pattern_distances

import cymedoids as cm

NAN = np.nan


@pytest.fixture(scope="module")
def patterns():
    rng = np.random.default_rng(0)
    low = rng.integers(4, size=(60, 3))
    return cm.mine(low, low + rng.integers(1, 5, size=(60, 3)), 0.045, attributes=list("xyz"))


@pytest.fixture(scope="module")
def summary(patterns):
    return cm.summarize(patterns)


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


def test_the_default_summarizes_beijing_best(shared_data):
    patterns = cm.Transactions.from_csv(shared_data / "beijing_daily_ranges.csv").mine(0.05)
    published = cm.summarize(patterns, xi=0.01, method="alternate").quality_index
    to_maximal = distances(patterns, patterns.maximal())
    baseline = to_maximal.min(axis=1).sum() * to_maximal.shape[1]
    assert published == pytest.approx(43_940, abs=1)
    assert baseline == pytest.approx(44_233, abs=1)
    assert cm.summarize(patterns, xi=0.01).quality_index <= min(published / 2, baseline)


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


def test_support_estimates():
    low = [[0, NAN], [0, NAN], [2, NAN], [2, NAN], [NAN, 0], [NAN, 0]]
    high = [[9, NAN], [9, NAN], [4, NAN], [4, NAN], [NAN, 1], [NAN, 1]]
    patterns = cm.Patterns(low, high, [10, 11, 50, 51, 20, 21], ["x", "y"])
    summary = cm.summarize(patterns, xi=0.5)
    assert summary.estimate_support({"y": (0, 2)}) == (20, 21)
    assert summary.estimate_support({"x": (2, 5)}) == (50, 51)
    assert summary.estimate_support({"x": (1, 9)}) == (10, 11)
    assert summary.estimate_support(patterns[0]) == (10, 11)
    assert summary.estimate_support(patterns[::2]).tolist() == [[10, 11], [50, 51], [20, 21]]
    np.testing.assert_array_equal(summary.predict(patterns), summary.labels)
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
    assert search.best.quality_index == search.to_frame().quality_index.min()
    assert str(search).count("best") == 1
    assert len(cm.search_summaries(patterns, delta=2)) == 4


@pytest.mark.parametrize("function", [cm.summarize, cm.search_summaries])
@pytest.mark.parametrize("options", [{"w": 1.1}, {"w": NAN}, {"xi": -1}, {"delta": 0.5}])
def test_bad_settings(patterns, function, options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must be"):
        function(patterns, **options)


def test_no_patterns(patterns):
    with pytest.raises(ValueError, match="no rows"):
        cm.summarize(patterns[:0])
