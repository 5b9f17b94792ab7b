"""Kinds of input that k-medoids packages have got wrong, for every method and input form."""

import itertools
import tracemalloc

import numpy as np
import pytest
import reference
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

import cymedoids as cm

T = [0, 1, 2, 100, 101, 102, 200, 201, 202]
STARTS = ["auto", "build", "distsum", "k-medoids++", "random"]


def line_matrix(points):
    return np.abs(np.subtract.outer(points, points)).astype(float)


FORMS = {
    "list": lambda points: (list(points), "euclidean"),
    "float32 features": lambda points: (np.float32(points)[:, None], "manhattan"),
    "table": lambda points: ({"x": list(points)}, "chebyshev"),
    "sparse": lambda points: (csr_array(np.float64(points)[:, None]), "euclidean"),
    "function": lambda points: (list(points), lambda a, b: float(np.abs(a - b).sum())),
    "matrix": lambda points: (line_matrix(points), "precomputed"),
    "condensed": lambda points: (squareform(line_matrix(points)), "precomputed"),
}


@pytest.fixture(params=FORMS)
def fit(request, method):
    """`kmedoids` on points on a line, by one method and in one form."""

    def fit(points, k, **given):
        data, metric = FORMS[request.param](points)
        return cm.kmedoids(data, k, metric=metric, method=method, **given)

    return fit


def test_equal_points_give_distinct_medoids_and_no_empty_cluster(fit):
    for points, init in itertools.product([[0, 0, 0, 1, 1, 1], [7] * 6], STARTS):
        result = fit(points, 3, init=init)
        reference.assert_valid(result, line_matrix(points))
        assert result.sizes.min() >= 1
        assert result.loss == 0


def test_one_medoid_from_any_start(fit):
    for init in [*STARTS, *([row] for row in range(9))]:
        result = fit(T, 1, init=init)
        assert (result.medoids.tolist(), result.loss) == ([4], 602)


def test_exchanges_leave_a_bad_start(fit, method):
    assert fit(T, 3, init=[0, 1, 4]).loss == (301 if method == "alternate" else 6)


def test_extreme_numbers_of_clusters(fit):
    for init in STARTS:
        result = fit(T, np.uint8(9), init=init)
        assert (sorted(result.medoids), result.loss, result.converged) == (list(range(9)), 0, True)
        result = fit([5], np.int64(1), init=init)
        assert (result.medoids.tolist(), result.labels.tolist(), result.loss) == ([0], [0], 0)


def test_bad_arguments_are_named(fit):
    for k in (0, -1, 10, 2.5, "2", True, None, 2**70):
        with pytest.raises((ValueError, TypeError), match="n_clusters"):
            fit(T, k)
    for init in ([0, 0], [-1, 2], [0, 9], [0, 1, 2], "kmeans"):
        with pytest.raises(ValueError, match="init"):
            fit(T, 2, init=init)
    for weights in ([1, -1, 1], [1, np.nan, 1], [1, np.inf, 1], [0, 0, 0], [1, 1], [[1, 1, 1]]):
        with pytest.raises(ValueError, match="sample_weight"):
            fit([0, 1, 10], 1, sample_weight=weights)


@pytest.mark.parametrize(
    ("data", "metric"),
    [
        ([], "euclidean"),
        (np.empty((0, 3)), "euclidean"),
        (np.empty((3, 0)), "cosine"),
        (np.empty((0, 0)), "precomputed"),
        (np.empty((3, 0)), "costs"),
        (np.zeros((2, 2, 2)), "cosine"),
        (np.zeros(4), "precomputed"),
        (np.zeros((2, 3)), "precomputed"),
        ([[1, 2], [3]], "euclidean"),
        ([1j, 2], "euclidean"),
        (["a", "b"], "euclidean"),
        (np.ma.masked_equal([1, 2, 3], 2), "euclidean"),
        (None, "euclidean"),
    ],
)
def test_bad_shapes_and_types_are_named(data, metric):
    with pytest.raises((ValueError, TypeError), match="data"):
        cm.kmedoids(data, 1, metric=metric)


def test_a_weight_moves_the_medoid(fit):
    result = fit([0, 1, 10], 1, sample_weight=[1, 1, 10])
    assert (result.medoids.tolist(), result.loss) == ([2], 19)


@pytest.mark.parametrize("metric", ["precomputed", "costs"])
@pytest.mark.parametrize("order", "CF")
def test_rows_are_points(method, metric, order):
    D = np.array([[0, 1, 1], [9, 0, 5], [9, 5, 0]], float, order=order)
    for init in STARTS:
        assert cm.kmedoids(D, 1, metric=metric, method=method, init=init).loss == 6


def every_function(method):
    return [
        lambda data, **given: cm.kmedoids(data, 3, method=method, **given),
        lambda data, **given: cm.kmedoids(data, 3, method=method, max_iter=0, **given),
        lambda data, **given: cm.kmedoids(data, 3, method=method, time_limit=0, **given),
        lambda data, **given: cm.choose_k(data, [2, 3], method=method, **given),
        lambda data, **given: cm.silhouette(data, np.arange(150) % 2, **given),
        lambda data, **given: cm.silhouette(
            data, np.arange(150) % 2, sample_weight=np.arange(150) < 9, **given
        ),
        cm.sfc,
        cm.pairwise,
    ]


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_bad_feature_is_named(rng, method, value, dtype):
    X = rng.random((150, 3)).astype(dtype)
    X[131, 2] = value
    for function in every_function(method):
        with pytest.raises(ValueError, match=r"\[131, 2\]"):
            function(X)


@pytest.mark.parametrize("value", [np.nan, -np.inf, -0.5])
@pytest.mark.parametrize("form", ["f4", "f8", "fortran", "condensed"])
def test_a_bad_distance_is_named(rng, method, value, form):
    D = line_matrix(rng.random(150))
    D[17, 131] = value
    if form == "condensed":
        data, cell = squareform(D, checks=False), r"\[(17, 131|131, 17)\]"
    else:
        data, cell = np.asfortranarray(D) if form == "fortran" else D.astype(form), r"\[17, 131\]"
    for function, weights in itertools.product(every_function(method), [None, np.arange(150) < 9]):
        with pytest.raises(ValueError, match=cell):
            function(data, metric="precomputed")
        with pytest.raises(ValueError, match=cell):
            cm.kmedoids(data, 2, metric="precomputed", method=method, sample_weight=weights)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_similarities_are_refused_and_rounding_noise_is_not(rng, method, dtype):
    X = np.repeat(rng.normal(size=(20, 50)), 2, axis=0).astype(dtype)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    similarities = X @ X.T
    with pytest.raises(ValueError, match="similarity"):
        cm.kmedoids(similarities, 2, metric="precomputed", method=method)
    D = 1 - similarities
    assert D.min() < 0 < D.diagonal().max()
    for k in (2, 20, 30):
        result = cm.kmedoids(D, k, metric="precomputed", method=method)
        assert result.loss >= 0
        assert result.loss == pytest.approx(reference.loss(D, result.medoids), abs=1e-4)


@pytest.mark.parametrize("k", [2, 4, 9])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_grid_of_near_ties_ends(method, k, dtype):
    X = (np.array(list(np.ndindex(7, 7))) * 0.1).astype(dtype)
    result = cm.kmedoids(X, k, metric="manhattan", method=method)
    assert result.converged
    if method != "alternate":
        reference.assert_no_exchange_helps(result, cm.pairwise(X, metric="manhattan"))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan"])
@pytest.mark.parametrize("n_features", [2, 300])
def test_offset_and_scale_change_nothing(rng, method, metric, n_features):
    X = rng.normal(size=(41, n_features)).astype("f4").astype("f8")
    expected = cm.kmedoids(X, 3, metric=metric, method=method)
    changed = [X + 1e8, X * 1e-8, X * 1e30, X * 1e-120, X * 1e120]
    for data in [*changed, np.float32(X * 1e-25), np.float32(X * 1e30)]:
        result = cm.kmedoids(data, 3, metric=metric, method=method)
        np.testing.assert_array_equal(result.labels, expected.labels)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i4", "u4", "i8", "u8"])
def test_integers_do_not_wrap_around(rng, method, dtype):
    limits = np.iinfo(dtype)
    X = rng.integers(limits.min, limits.max, (30, 4), dtype, endpoint=True)
    expected = reference.distances(X).astype(np.float32 if dtype == "i1" else np.float64)
    reference.assert_valid(cm.kmedoids(X, 3, method=method), expected.astype(np.float64))
    D = rng.integers(limits.max // 2, limits.max, (30, 30), dtype, endpoint=True)
    np.fill_diagonal(D, 0)
    reference.assert_valid(cm.kmedoids(D, 3, metric="precomputed", method=method), D.astype(float))


def layouts(array, folder):
    read_only = array.copy()
    read_only.flags.writeable = False
    np.save(folder / "array.npy", array)
    unaligned = np.ndarray(array.shape, array.dtype, bytearray(array.nbytes + 1), offset=1)
    unaligned[...] = array
    return [
        np.asfortranarray(array),
        np.repeat(array, 3, axis=-1)[..., ::3],
        np.repeat(array, 2, axis=0)[::2],
        np.flip(np.flip(array).copy()),
        array.astype(array.dtype.newbyteorder()),
        read_only,
        unaligned,
        np.load(folder / "array.npy", mmap_mode="r"),
        *([array.tolist(), array.astype(object)] if array.dtype == "f8" else []),
    ]


@pytest.mark.parametrize("form", ["features", "matrix", "condensed"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_layout_changes_nothing(rng, method, form, dtype, tmp_path):
    X = rng.integers(0, 6, (70, 3)).astype(dtype)
    D = cm.pairwise(X)
    array = {"features": X, "matrix": D + np.triu(D), "condensed": squareform(D)}[form]
    given = {"metric": "euclidean" if form == "features" else "precomputed", "method": method}
    original, expected = array.copy(), cm.kmedoids(array, 4, **given)
    for data in [array, *layouts(array, tmp_path)]:
        result = cm.kmedoids(data, 4, **given)
        assert (result.medoids.tolist(), result.loss) == (expected.medoids.tolist(), expected.loss)
        np.testing.assert_array_equal(result.labels, expected.labels)
        np.testing.assert_array_equal(data, original)


@pytest.mark.parametrize("form", ["C", "F", "condensed"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_matrix_is_not_copied(rng, method, form, dtype):
    D = line_matrix(rng.random(600)).astype(dtype)
    data = squareform(D) if form == "condensed" else np.asarray(D, order=form)
    tracemalloc.start()
    try:
        cm.kmedoids(data, 3, metric="precomputed", method=method, max_iter=1)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < data.nbytes / 10


def test_more_pairs_than_32_bits_count():
    n = 46_401
    # A view of 2n values: row i starts i values earlier, so the matrix is |i - j|.
    ramp = np.abs(np.arange(1 - n, n, dtype="f4"))
    D = np.lib.stride_tricks.sliding_window_view(ramp, n)[::-1]
    result = cm.kmedoids(D, 1, metric="precomputed", method="swap")
    assert (result.medoids.tolist(), result.loss) == ([n // 2], n // 2 * (n // 2 + 1))
    thirds = [n // 6, n // 2, n - 1 - n // 6]
    result = cm.kmedoids(np.arange(n, dtype="f4"), 3, method="swap", init=np.add(thirds, [0, 0, 1]))
    assert (sorted(result.medoids), result.sizes.tolist()) == (thirds, [n // 3] * 3)


def test_offsets_beyond_32_bits():
    # Untouched zeros take no memory, and only one row and one column are written and read.
    n = 66_000
    try:
        costs = np.zeros((n, n), np.uint8)
    except MemoryError:
        pytest.skip("this system does not lend 4 GB of address space")
    costs[-1, -2:] = 3, 1
    model = cm.kmedoids(costs[-1:], 2, metric="costs", init=[n - 2, n - 1], max_iter=0)
    labels = model.predict(costs[:, -2:])
    assert (labels.sum(), labels[-1]) == (1, 1)


@pytest.mark.parametrize("form", FORMS)
def test_silhouette_by_hand(form):
    data, metric = FORMS[form]([0, 1, 10])
    for labels in ([0, 0, 1], ["b", "b", "a"], [-1, -1, 70]):
        np.testing.assert_allclose(cm.silhouette(data, labels, metric=metric), [0.9, 8 / 9, 0])
    for labels in ([0, 0, 0], [0, 1], [0, 1, np.nan]):
        with pytest.raises(ValueError, match="labels"):
            cm.silhouette(data, labels, metric=metric)


def test_predict_gives_cluster_numbers_whatever_the_batch(method):
    result = cm.kmedoids(T, 3, method=method, init=[1, 4, 7])
    new = [199, -5, 120, 1e30]
    assert result.predict(new)[:3].tolist() == [2, 0, 1]
    assert [result.predict([point])[0] for point in new] == result.predict(new).tolist()


@pytest.mark.parametrize(("dtype", "huge"), [("f4", 1e35), ("f8", 1e250)])
def test_a_huge_row_does_not_change_its_batch(dtype, huge):
    result = cm.kmedoids(np.array(T, dtype), 3, init=[1, 4, 7])
    assert result.predict(np.array([199, -5, 120, huge], dtype))[:3].tolist() == [2, 0, 1]


def test_a_zero_vector_under_cosine(method):
    X = [[0, 0], [0, 0], [1, 0], [2, 0]]
    np.testing.assert_allclose(cm.pairwise(X, metric="cosine")[0], [0, 0, 1, 1])
    assert cm.kmedoids(X, 2, metric="cosine", method=method).loss == 0


def test_one_round_is_not_convergence(rng, fit):
    points = rng.random(80) ** 3
    result = fit(points, 12, init=np.argsort(points)[:12], max_iter=1)
    assert result.n_iter == 1
    assert not result.converged or (result.method == "exact" and result.gap < 1e-9)
