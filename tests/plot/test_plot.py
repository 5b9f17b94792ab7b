"""The pictures hold the result's own numbers."""

import io
import math
import subprocess
import sys

import numpy as np
import pytest

import cymedoids as cm
from cymedoids import plot

Figure = pytest.importorskip("matplotlib.figure").Figure
NOT_MATHEMATICS = r"$\frac$ a_b"


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def flat(rng):
    return rng.normal(size=(60, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], 20, axis=0)


def offsets(ax, layer):
    return np.asarray(ax.collections[layer].get_offsets())


def test_two_features_are_drawn_as_they_are(ax, flat):
    result = cm.kmedoids(flat, 3)
    assert plot.clusters(flat, result, ax=ax) is ax
    np.testing.assert_array_equal(offsets(ax, 1), flat[result.medoids])
    rows = cm.pairwise(offsets(ax, 0), flat).argmin(axis=1)
    assert sorted(rows) == list(range(60))
    points, medoids = (layer.get_facecolors()[:, :3] for layer in ax.collections)
    np.testing.assert_array_equal(points, medoids[result.labels[rows]])
    assert [text.get_text() for text in ax.texts] == ["0", "1", "2"]


def test_places_are_drawn_as_on_a_map(ax, flat):
    places = {"latitude": flat[:, 0], "longitude": flat[:, 1]}
    result = cm.kmedoids(places, 3, metric="haversine")
    plot.clusters(places, result, ax=ax)
    np.testing.assert_allclose(offsets(ax, 1), flat[result.medoids, ::-1])
    assert ax.get_xlabel() == "longitude"


@pytest.mark.parametrize("form", ["euclidean", "sqeuclidean", "square", "condensed"])
def test_the_projection_recovers_a_plane(ax, flat, rng, form):
    data = flat @ np.linalg.qr(rng.normal(size=(5, 5)))[0][:2]
    matrix = cm.pairwise(data)
    given = {"square": matrix, "condensed": matrix[np.triu_indices(60, 1)]}
    data, metric = (given[form], "precomputed") if form in given else (data, form)
    result = cm.kmedoids(data, 4, metric=metric)
    plot.clusters(data, result, ax=ax)
    drawn, true = cm.pairwise(offsets(ax, 1)), cm.pairwise(flat[result.medoids])
    np.testing.assert_allclose(drawn / drawn.max(), true / true.max(), atol=1e-6)


@pytest.mark.parametrize("data", [[[1.0, 2, 3]], np.ones((5, 3)), [0, 1, 5, 6]])
def test_degenerate_data_has_finite_positions(ax, data):
    plot.clusters(data, cm.kmedoids(data, 1), ax=ax)
    assert np.isfinite(offsets(ax, 0)).all()


def test_positions_and_names_are_the_users_and_stay_text(ax, flat):
    result = cm.kmedoids(flat, 3)
    names = [f"{NOT_MATHEMATICS} {row}" for row in range(60)]
    xy = {NOT_MATHEMATICS: np.arange(60), "y": -np.arange(60)}
    plot.clusters(flat, result, xy=xy, names=names, ax=ax)
    ax.figure.savefig(io.BytesIO())
    assert offsets(ax, 1)[:, 0].tolist() == result.medoids.tolist()
    assert [text.get_text() for text in ax.texts] == [
        f"{c}: {names[row]}" for c, row in enumerate(result.medoids)
    ]
    assert ax.get_xlabel() == NOT_MATHEMATICS


@pytest.mark.parametrize("metric", ["cosine", "jaccard", "gower", math.dist])
def test_every_kind_of_metric_is_projected(ax, rng, metric):
    data = (rng.random((30, 8)) < 0.5).astype(float)
    plot.clusters(data, cm.kmedoids(data, 3, metric=metric), ax=ax)
    assert (offsets(ax, 0).std(axis=0) > 0).all()


def test_a_sample_keeps_small_clusters(ax, rng):
    data = np.concatenate([rng.normal(size=(3000, 2)), rng.normal(size=(5, 2)) + 1e4])
    plot.clusters(data, cm.kmedoids(data, 2), max_points=100, ax=ax)
    assert len(offsets(ax, 0)) < 150
    assert (offsets(ax, 0)[:, 0] > 100).sum() == 5


def test_bad_arguments(ax, flat):
    result = cm.kmedoids(flat, 3)
    with pytest.raises(ValueError, match="data has 10 rows"):
        plot.clusters(flat[:10], result, ax=ax)
    with pytest.raises(ValueError, match="xy must have shape"):
        plot.clusters(flat, result, xy=flat[:5], ax=ax)
    with pytest.raises(ValueError, match="names has 2 items"):
        plot.clusters(flat, result, names=["a", "b"], ax=ax)
    with pytest.raises(ValueError, match="costs"):
        plot.clusters(flat**2, cm.kmedoids(flat**2, 1, metric="costs"), ax=ax)
    with pytest.raises(ValueError, match="one item a row"):
        plot.silhouettes(flat, result.labels, ax=ax)
    for draw in (plot.k_curve, plot.ranges):
        with pytest.raises(TypeError, match="must come from"):
            draw(result, ax=ax)


def test_estimators_and_column_names(ax, flat):
    table = {"a": flat[:, 0], "kind": ["x", "y"] * 30, "b": flat[:, 1]}
    model = cm.KMedoids("auto", metric="gower").fit(table)
    plot.clusters(table, model, xy=("b", "a"), ax=ax)
    np.testing.assert_array_equal(offsets(ax, 1), flat[model.medoid_indices_, ::-1])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("b", "a")
    plot.silhouettes(cm.silhouette(table, model), model, ax=ax)
    assert plot.k_curve(model, ax=ax).lines[-1].get_xdata().tolist() == model.choice_.ks.tolist()


def test_scaled_features_keep_their_units(ax, flat):
    result = cm.kmedoids(flat, 3, scale=True)
    plot.clusters(flat, result, ax=ax)
    np.testing.assert_allclose(offsets(ax, 1), flat[result.medoids])
    by_hand = cm.kmedoids(flat / 7, 3)
    ax = plot.clusters(flat, by_hand, ax=Figure().subplots())
    np.testing.assert_allclose(offsets(ax, 1), flat[by_hand.medoids])


def test_the_curve_says_that_noise_has_no_groups(ax, rng):
    assert "No sign" in plot.k_curve(cm.choose_k(rng.random((200, 2))), ax=ax).get_title("left")


def test_labels_do_not_cover_each_other(ax, rng):
    data = rng.standard_t(2, (400, 2))
    plot.clusters(data, cm.kmedoids(data, 20), names=[f"place {n}" for n in range(400)], ax=ax)
    for size in ((8, 6), (6, 5)):
        ax.figure.set_size_inches(size)
        ax.figure.draw_without_rendering()
        boxes = [text.get_window_extent() for text in ax.texts]
        assert [box.count_overlaps(boxes) for box in boxes] == [1] * 20


def test_customers_and_sites(flat):
    sites = flat[::6] + 0.1
    costs = cm.pairwise(flat, sites)
    result = cm.kmedoids(costs, 3, metric="costs")
    for given in ({"xy": flat, "sites": sites}, {"xy": (flat, sites)}):
        ax = plot.clusters(costs, result, names="ABCDEFGHIJ", ax=Figure().subplots(), **given)
        np.testing.assert_array_equal(offsets(ax, 1), sites[result.medoids])
        assert (len(offsets(ax, 0)), len(offsets(ax, 3))) == (60, 7)
        assert ax.texts[0].get_text() == f"0: {'ABCDEFGHIJ'[result.medoids[0]]}"


def test_series_are_drawn_as_series(ax, rng):
    data = [rng.random((10 + n, 2)) + n % 2 * 5 for n in range(8)]
    result = cm.kmedoids(data, 2, metric="dtw")
    assert len(plot.clusters(data, result, ax=ax).lines) == 8 + 2
    ax = plot.series(data, result, channel=1, max_series=2, ax=Figure().subplots())
    medoid = data[result.medoids[-1]][:, 1]
    assert np.corrcoef(ax.lines[-1].get_ydata()[: len(medoid)], medoid)[0, 1] == pytest.approx(1)
    assert len(ax.lines) < 8 + 2


def test_typical_days_are_drawn_by_channel(ax, rng):
    days = rng.random((12, 24, 2)) * [1, 100]
    result = cm.kmedoids(days, 2, scale=True)
    drawn = plot.series(days, result, channel=1, ax=ax).lines[-1].get_ydata()
    assert np.corrcoef(drawn, days[result.medoids[-1], :, 1])[0, 1] == pytest.approx(1)


def test_profile(ax, flat):
    table = {"noise": flat[:, 0] % 0.1, NOT_MATHEMATICS: np.repeat([NOT_MATHEMATICS, "b"], 30)}
    result = cm.kmedoids(table, 2, metric="gower")
    plot.profile(table, result, max_columns=1, ax=ax)
    ax.figure.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.texts] == [f"{NOT_MATHEMATICS} 100%", "b 100%"]
    assert ax.images[0].get_array().tolist() == [[1, 1]]
    with pytest.raises(ValueError, match="no columns"):
        plot.profile(flat, cm.kmedoids(flat, 2, metric="dtw"), ax=ax)


def test_silhouettes(ax):
    plot.silhouettes([0.2, -0.3, 0.8, 0.5], ["b", NOT_MATHEMATICS, "b", "b"], ax=ax)
    ax.figure.savefig(io.BytesIO())
    widths = [set(layer.get_paths()[0].vertices[:, 0]) for layer in ax.collections]
    assert widths == [{0, -0.3}, {0, 0.2, 0.5, 0.8}]
    assert ax.lines[0].get_xdata()[0] == pytest.approx(0.3)


@pytest.mark.parametrize("loss", [False, True])
def test_k_curve(ax, flat, loss):
    choice = cm.choose_k(flat, range(2, 6))
    plot.k_curve(choice, loss=loss, ax=ax)
    curve = choice.losses if loss else choice.scores
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), curve)
    assert offsets(ax, 0).tolist() == [[3, curve[1]]]


def test_ranges(ax):
    low, high = [[0], [1], [2], [50], [51]], [[9], [8], [7], [60], [62]]
    summary = cm.summarize(cm.Patterns(low, high, [9, 8, 7, 2, 2], [NOT_MATHEMATICS]), xi=0.4)
    plot.ranges(summary, max_clusters=1, ax=ax)
    ax.figure.savefig(io.BytesIO())
    attribute, support = (
        [(bar.get_x(), bar.get_x() + bar.get_width()) for bars in panel.containers for bar in bars]
        for panel in ax.child_axes
    )
    assert attribute == [(0, 9), (1, 8)]
    assert support == [(7, 9)]


def test_ranges_has_no_twin_rows_and_no_bars_for_absent_attributes(ax):
    gap = np.nan
    low, high = [[0, gap], [0, gap], [gap, 0], [0, 0]], [[100, gap], [99, gap], [gap, 5], [50, 5]]
    patterns = cm.Patterns(low, high, [90, 40, 5, 5])
    summary = cm.summarize(patterns, xi=0.75, delta=1, w=0.9)
    assert (summary.medoids.tolist(), summary.labels[3]) == ([0, 1, 2], 2)
    plot.ranges(summary, ax=ax)
    assert len(ax.child_axes[0].get_yticks()) == 2
    assert [len(bars) for bars in ax.child_axes[0].containers] == [1, 1]


def test_the_labels_of_ranges_do_not_collide():
    names = [f"a long name for reading {number}" for number in range(8)]
    patterns = cm.Patterns([[101_000] * 8], [[103_500] * 8], [123_456], names)
    ax = plot.ranges(cm.summarize(patterns))
    ax.figure.draw_without_rendering()
    boxes = [
        text.get_window_extent()
        for panel in ax.child_axes
        for text in (panel.xaxis.label, *panel.get_xticklabels())
    ]
    pytest.importorskip("matplotlib.pyplot").close(ax.figure)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_matplotlib_is_needed_only_to_draw():
    program = """
import sys, cymedoids as cm
assert "matplotlib" not in sys.modules
sys.modules["matplotlib"] = None
cm.plot.silhouettes([1], [0])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install 'cymedoids[plot]'" in done.stderr
