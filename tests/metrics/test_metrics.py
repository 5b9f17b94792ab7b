import pickle
from functools import partial

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

import cymedoids as cm
from cymedoids._core.runtime.call import Call
from cymedoids._core.source.declarations import DECLARATIONS
from cymedoids._core.source.handle import Distances

SCIPY_METRICS = [
    ("euclidean", {}),
    ("sqeuclidean", {}),
    ("cityblock", {}),
    ("chebyshev", {}),
    ("cosine", {}),
    ("correlation", {}),
    ("canberra", {}),
    ("hamming", {}),
    ("jaccard", {}),
    ("minkowski", {}),
    *[("minkowski", {"p": p}) for p in (0.3, 1, 1.5, 3, 8, 20, np.inf)],
]
ALL_METRICS = [
    *SCIPY_METRICS,
    ("dtw", {}),
    ("dtw", {"window": 2}),
    ("gower", {}),
    ("dice", {}),
    ("nan_euclidean", {}),
    ("msm", {}),
    ("msm", {"window": 3}),
    ("twe", {}),
    ("twe", {"window": 3}),
]


def distances(X, Y=None, *, metric, **params):
    return cm.pairwise(X, Y, metric=metric, metric_params=params)


def features(rng, n, width):
    """Real values, with enough zeros and ties for every metric to see."""
    values = rng.normal(size=(n, width))
    values[:, 2:] = np.where(rng.random((n, width - 2)) < 0.5, values[:, 2:].round(), values[:, 2:])
    return values


@pytest.mark.parametrize(("metric", "params"), SCIPY_METRICS)
@pytest.mark.parametrize("width", [3, 70])
def test_agrees_with_scipy(rng, kernel_level, metric, params, width):
    X, Y = features(rng, 45, width), features(rng, 37, width)
    expected = cdist(X, Y, metric, **params)
    np.testing.assert_allclose(distances(X, Y, metric=metric, **params), expected, 1e-12, 1e-15)
    X, Y = X.astype(np.float32), Y.astype(np.float32)
    np.testing.assert_allclose(distances(X, Y, metric=metric, **params), expected, 1e-4, 1e-6)


@pytest.mark.parametrize(("metric", "params"), [*ALL_METRICS, ("haversine", {})])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_distance_does_not_depend_on_its_tile(rng, kernel_level, metric, params, dtype):
    X = (9 * features(rng, 301, 2 if metric == "haversine" else 41)).astype(dtype)
    whole = distances(X, metric=metric, **params)
    assert not whole.diagonal().any()
    assert (whole == whole.T).all()
    order = rng.permutation(len(X))
    for rows in (order[:1], order[:13]):
        part = distances(np.asfortranarray(X[rows]), X[order], metric=metric, **params)
        assert (part == whole[rows][:, order]).all()


@pytest.mark.parametrize(("metric", "params"), [*ALL_METRICS, ("haversine", {})])
def test_clusters_like_its_matrix_and_predicts_after_pickling(rng, metric, params):
    X = 9 * features(rng, 90, 2 if metric == "haversine" else 12)
    matrix = distances(X, metric=metric, **params)
    for method in ("swap", "alternate"):
        result = cm.kmedoids(X, 4, metric=metric, metric_params=params, method=method)
        assert result.loss == pytest.approx(
            cm.kmedoids(matrix, 4, metric="precomputed", method=method).loss
        )
    predicted = pickle.loads(pickle.dumps(result)).predict(X)
    assert (predicted == matrix[:, result.medoids].argmin(axis=1)).all()


@pytest.mark.parametrize(
    ("metric", "params", "degree"),
    [
        ("euclidean", {}, 1),
        ("chebyshev", {}, 1),
        ("minkowski", {"p": 7}, 1),
        ("minkowski", {"p": 50.5}, 1),
        ("dtw", {}, 1),
        ("correlation", {}, 0),
        ("canberra", {}, 0),
    ],
)
def test_extreme_scales_and_offsets(rng, metric, params, degree):
    X = rng.integers(-99, 99, (20, 300)).astype(float)
    expected = distances(X, metric=metric, **params)
    for scale in (1e-250, 1e-8, 1e30, 1e250 if degree else 1e306):
        scaled = distances(X * scale, metric=metric, **params)
        np.testing.assert_allclose(scaled, expected * scale**degree, 1e-12)
    if metric != "canberra":
        np.testing.assert_allclose(distances(X + 1e8, metric=metric, **params), expected, 1e-12)


def test_zero_vectors_and_constant_rows():
    expected = [[0, 0, 1], [0, 0, 1], [1, 1, 0]]
    for metric in ("cosine", "jaccard"):
        np.testing.assert_allclose(distances([[0, 0], [0, 0], [3, 4]], metric=metric), expected)
    constant = [[0.1] * 3, [7] * 3, [1, 2, 4]]
    np.testing.assert_allclose(distances(constant, metric="correlation"), expected)
    assert distances([[0, 0], [0, 1e-320]], metric="canberra")[0, 1] == 1


@pytest.mark.parametrize("metric", ["jaccard", "hamming", "dice"])
@pytest.mark.parametrize("width", [1, 63, 64, 65, 167, 2048, 4100])
def test_fingerprints(rng, kernel_level, metric, width):
    X = rng.random((35, width)) < np.linspace(0, 1, 35)[:, None]
    expected = np.nan_to_num(cdist(X, X, metric))
    assert (distances(X, metric=metric) == expected).all()
    assert (distances(np.asfortranarray(X), X, metric=metric) == expected).all()
    assert (distances(X, X.astype(float), metric=metric) == expected).all()


@pytest.mark.parametrize("metric", ["jaccard", "hamming", "tanimoto", "dice"])
@pytest.mark.parametrize(("width", "density"), [(64, 0.5), (168, 0.3), (2048, 0.02)])
def test_packed_bits(rng, kernel_level, metric, width, density):
    X = rng.random((35, width)) < density
    packed, expected = np.packbits(X, axis=1), distances(X, metric=metric)
    for rows in (packed, np.asfortranarray(packed), packed.tolist()):
        assert (distances(rows, metric=metric, packed=True) == expected).all()
    for others in (None, packed[:20]):
        with pytest.raises(ValueError, match="'packed': True"):
            distances(packed, others, metric=metric)
    as_values = distances(packed.astype(float), metric=metric)
    assert (distances(packed, metric=metric, packed=False) == as_values).all()
    result = cm.kmedoids(packed, 3, metric=metric, metric_params={"packed": True})
    assert (pickle.loads(pickle.dumps(result)).predict(packed) == result.labels).all()
    with pytest.raises(ValueError, match=r"X\[0, 1\] is 256"):
        distances([[1, 256]], metric=metric, packed=True)


@pytest.mark.parametrize("width", [7, 200, 2048, 20_000])
def test_rows_of_bits_of_every_density(rng, kernel_level, width):
    counts = [0, 1, 2, 5, 40, 191, 192, 193, 254, 255, 256, 1000, width] * 5
    X = np.array([rng.permutation(width) < count for count in counts])
    X[-1], X[-2] = np.arange(width) % 64 == 0, np.arange(width) < 255  # no word fits another
    shared, sizes = X.astype(float) @ X.T, X.sum(axis=1)
    differing = sizes[:, None] + sizes - 2 * shared
    for metric, whole in [
        ("hamming", width),
        ("jaccard", differing + shared),
        ("dice", differing + 2 * shared),
    ]:
        assert (distances(X, metric=metric) == differing / np.maximum(whole, 1)).all()


@pytest.mark.parametrize("metric", ["hamming", "tanimoto"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_searches_on_rows_of_bits_equal_those_on_their_matrix(rng, metric, order):
    X = np.array(rng.random((900, 301)) < 0.1, order=order)
    D = distances(X, metric=metric)
    for search in (partial(cm.kmedoids, method="alternate"), cm.cover):
        found, expected = search(X, 9, metric=metric), search(D, 9, metric="precomputed")
        assert found.medoids.tolist() == expected.medoids.tolist()
        assert found.distances.tolist() == expected.distances.tolist()


@pytest.mark.parametrize(("width", "largest"), [(32, 2), (64, 255), (200, 8)])
def test_hamming_on_long_rows_of_bytes(rng, kernel_level, width, largest):
    X = rng.integers(0, largest, (35, width), np.uint8, endpoint=True)
    found = distances(X, np.asfortranarray(X), metric="hamming", packed=False)
    assert (found == cdist(X, X, "hamming")).all()


def test_letters_counts_and_masks_are_not_taken_for_packed_bits(rng):
    letters = rng.choice(np.frombuffer(b"ACGTacgtwxyz", np.uint8), (30, 40))
    for X in (letters, rng.poisson(9, (30, 40)), 255 * (letters > 90)):
        assert (distances(X.astype("u1"), metric="hamming") == cdist(X, X, "hamming")).all()
    result = cm.kmedoids(letters, 2, metric="hamming")
    assert len(result.predict(rng.integers(0, 256, (9, 40), np.uint8))) == 9


def test_tanimoto_weighs_counts(rng, kernel_level):
    assert distances([[5, 1, 0], [1, 5, 0]], metric="tanimoto")[0, 1] == 0.8
    assert distances([[5, 1, 0], [1, 5, 0]], metric="jaccard")[0, 1] == 0
    X = rng.poisson(1, (45, 30)) * rng.random(30)
    X[:2], X[3] = 0, X[4]
    union = np.maximum(X[:, None], X).sum(axis=2)
    expected = (union - np.minimum(X[:, None], X).sum(axis=2)) / np.where(union, union, 1)
    for rows in (X, X * 1e300, csr_array(X), csr_array(X * 1e300)):
        np.testing.assert_allclose(distances(rows, metric="tanimoto"), expected, 1e-12)
    assert (distances(np.sign(X), metric="tanimoto") == distances(X, metric="jaccard")).all()
    for rows in ([[1, 2], [3, -1]], csr_array([[1, 2], [3, -1]])):
        with pytest.raises(ValueError, match=r"\[1, 1\] is -1: counts cannot be negative"):
            distances(rows, metric="tanimoto")


def test_a_root_of_rounding_on_the_diagonal_is_accepted(rng, method):
    E = rng.normal(size=(40, 50)).astype("f4")
    E /= np.linalg.norm(E, axis=1, keepdims=True)
    angles = np.arccos(np.clip(E @ E.T, -1, 1))
    assert angles.diagonal().max() > 3e-4
    clean = cm.kmedoids(angles * (1 - np.eye(40)), 4, metric="precomputed", method=method)
    for D in (angles, 30 * (angles + 1e-3 * np.eye(40, dtype="f4"))):
        result = cm.kmedoids(D, 4, metric="precomputed", method=method)
        assert result.loss / D[0, 1] == pytest.approx(clean.loss / angles[0, 1], 1e-3)
        assert (result.lower_bound or 0) <= result.loss
    by_function = cm.kmedoids(range(40), 4, metric=lambda i, j: angles[i, j], method=method)
    assert by_function.loss == pytest.approx(clean.loss)
    with pytest.raises(ValueError, match="like a matrix of distances"):
        cm.kmedoids(angles, 4)
    with pytest.raises(ValueError, match="similarity"):
        cm.kmedoids(np.exp(-angles), 4, metric="precomputed")
    with pytest.raises(ValueError, match="clip"):
        cm.kmedoids(angles + np.diag([np.nan] * 40), 4, metric="precomputed")


def test_hamming_compares_whole_values():
    assert distances(np.array([[1, 2], [1, 3]], np.uint8), metric="hamming")[0, 1] == 0.5
    with pytest.raises(ValueError, match=r"2\*\*53"):
        distances([[2**60], [2**60 + 1]], metric="hamming")


def test_haversine_agrees_with_scikit_learn(rng, kernel_level):
    places = rng.uniform([-90, -180], [90, 180], (200, 2))
    expected = pytest.importorskip("sklearn.metrics.pairwise").haversine_distances(
        np.radians(places)
    )
    np.testing.assert_allclose(distances(places, metric="haversine"), 6371.0088 * expected, 1e-12)
    in_radians = distances(np.radians(places), metric="haversine", units="radians", radius=1)
    np.testing.assert_allclose(in_radians, expected, 1e-12)


def test_haversine_across_the_date_line_at_antipodes_and_close_by():
    places = [[0, 179], [0, -179], [0, -1], [1e-7, 179]]
    degrees = distances(places, metric="haversine", radius=180 / np.pi)[0]
    np.testing.assert_allclose(degrees, [0, 2, 180, 1e-7], 1e-12)


@pytest.mark.parametrize("names", [("X", "Y"), ("LON_y", "LAT_x"), ("decimalLongitude", "north")])
def test_haversine_finds_longitude_by_name(names):
    oslo_rome = np.array([[59.9, 10.8], [41.9, 12.5]])
    frame = pytest.importorskip("pandas").DataFrame(oslo_rome[:, ::-1], columns=names)
    expected = distances(oslo_rome, metric="haversine")
    assert (distances(frame, metric="haversine") == expected).all()
    assert (distances(oslo_rome, frame, metric="haversine") == expected).all()


def test_haversine_settles_its_units_at_the_fit():
    small = [[0.5, 0.5], [1, 1]]
    with pytest.raises(ValueError, match="may be radians"):
        distances(small, metric="haversine")
    assert distances(small, metric="haversine", units="degrees")[0, 1] == pytest.approx(78.6, 1e-3)
    result = cm.kmedoids([[60, 10], [5, 5]], 2, metric="haversine", init=[0, 1])
    assert result.predict(small).tolist() == [1, 1]


def plain_dtw(a, b, window):
    table = np.full((len(a) + 1, len(b) + 1), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(len(a), len(b)):
        if -window - max(0, len(a) - len(b)) < j - i < window + max(0, len(b) - len(a)):
            before = min(table[i, j], table[i, j + 1], table[i + 1, j])
            table[i + 1, j + 1] = before + np.sum((a[i] - b[j]) ** 2)
    return np.sqrt(table[-1, -1])


@pytest.mark.parametrize("window", [None, 1, 3])
@pytest.mark.parametrize(("ragged", "channels"), [(False, ()), (True, ()), (True, (2,))])
def test_dtw_agrees_with_the_plain_table(rng, kernel_level, window, ragged, channels):
    X = [rng.normal(size=(rng.integers(1, 9) if ragged else 8, *channels)) for _ in range(35)]
    expected = [[plain_dtw(a, b, window or 99) for b in X] for a in X[:4]]
    np.testing.assert_allclose(distances(X[:4], X, metric="dtw", window=window), expected, 1e-13)
    single = distances([x.astype(np.float32) for x in X], metric="dtw", window=window)
    assert single.dtype == np.float32
    assert (single == single.T).all()
    np.testing.assert_allclose(single[:4], expected, 1e-4)


def test_flat_rows_may_hold_several_channels(rng):
    X = rng.normal(size=(5, 7, 2))
    flat = distances(X.reshape(5, 14), metric="dtw", channels=2)
    assert (flat == distances(X, metric="dtw")).all()
    with pytest.raises(ValueError, match="channels must divide"):
        distances(X.reshape(5, 14), metric="dtw", channels=3)


@pytest.mark.parametrize(
    "name",
    [name for name, each in DECLARATIONS.items() if each.triangle and each.reader != "strings"],
)
def test_a_declared_triangle_inequality_holds(rng, name):
    D = distances(rng.poisson(3, (30, 2 if name == "haversine" else 6)), metric=name)
    assert (D[:, :, None] <= (D[:, None] + D) * (1 + 1e-12)).all()


def test_dtw_agrees_with_dtaidistance(rng):
    dtw = pytest.importorskip("dtaidistance.dtw")
    X = [rng.normal(size=rng.integers(10, 20)) for _ in range(8)]
    for window in (None, 4):
        expected = dtw.distance_matrix(X, window=window)
        np.testing.assert_allclose(distances(X, metric="dtw", window=window), expected, 1e-13)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_series_with_a_list_in_each_cell(library):
    series = pytest.importorskip(library).Series
    assert cm.pairwise(series([[0, 0], [3, 4]]))[0, 1] == 5
    assert distances(series([[1, 2], [1, 2, 4]]), metric="dtw")[0, 1] == 2


def test_one_long_pair_of_series_can_be_stopped():
    def give_up(progress):
        reports.append(progress)
        if len(reports) == 2:
            raise KeyboardInterrupt

    reports = []
    with pytest.raises(KeyboardInterrupt):  # it would otherwise take minutes
        cm.kmedoids(np.ones((2, 100_000), "f4"), 1, metric="dtw", progress=give_up)


def test_dtw_reads_padded_frames_and_predicts_other_lengths():
    frame = pytest.importorskip("pandas").DataFrame([[0, 1, 2], [9, 8, None]])
    result = cm.kmedoids(frame, 2, metric="dtw", init=[0, 1])
    assert result.predict([[9], [0, 0, 1, 1, 2, 2]]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("data", "metric", "params", "message"),
    [
        ([[1, 2]], "minkowski", {"p": 0}, "p must be positive"),
        ([[1, 2]], "minkowski", {"p": np.nan}, "p must be"),
        ([[0] * 9, [1] * 9], "minkowski", {"p": 1e-3}, "must be finite"),
        ([[10, 20], [139, 35]], "haversine", {}, r"\[1, 0\] is 139.*latitude first"),
        ([[10, 400]], "haversine", {}, r"\[0, 1\] is 400"),
        ([[10, 20]], "haversine", {"units": "radians"}, "latitude in radians"),
        ([[10, 20]], "haversine", {"units": "km"}, "units must be"),
        ([[10, 20]], "haversine", {"radius": 0}, "radius must be"),
        ([[10, 20, 30]], "haversine", {}, "2 columns"),
        ([[1, np.nan, 2]], "dtw", {}, r"\[0, 1\] is NaN.*pad the end"),
        ([[1, 2], []], "dtw", {}, r"\[1, 0\]"),
        ([[1, np.inf]], "dtw", {}, "infinite"),
        ([1, 2], "dtw", {}, "list of series"),
        (np.ones(3), "dtw", {}, r"shape \(3,\)"),
        ([[1, 2]], "dtw", {"window": 0}, "window must be at least 1"),
        ([[1, np.nan]], "jaccard", {}, r"\[0, 1\] is NaN"),
    ],
)
def test_bad_input(data, metric, params, message):
    with pytest.raises(ValueError, match=message):
        distances(data, metric=metric, **params)


@pytest.mark.parametrize(
    ("metric", "parameters", "message"),
    [
        ("euclidean", [1], "fewer parameters"),
        ("minkowski", [np.nan], "p must be positive"),
        ("haversine", [1, 2], "1 for radians"),
        ("dtw", [1.5], "whole number"),
        ("dtw", [0, 3], "channels"),
        ("dtw", [0, 0], "channels"),
        ("gower", [0, 1], "two parameters"),
        ("gower", [0, 1, 3, 1], "type must be"),
        ("gower", [0, 1, 0, -1], "weight must be"),
    ],
)
def test_the_core_checks_parameters_for_c_callers(metric, parameters, message):
    with pytest.raises(ValueError, match=message):
        Distances.of_features(Call(1), np.ones((2, 2)), None, metric, np.array(parameters, float))
