"""Dask arrays and data frames: on a real cluster, and on Dask's threads where that is enough."""

import os
import pickle

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist

import cymedoids as cm

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
pd = pytest.importorskip("pandas")

from cymedoids._dask import partitions  # noqa: E402

CHUNKS = (0, 30_000, 7, 0, 9_993, 1, 14_999, 5_000, 0)


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        # AddressSanitizer holds on to memory.
        memory_limit=None if "asan" in os.environ.get("LD_PRELOAD", "") else "400MB",
    ) as local:
        yield local


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as connected:
        yield connected


@pytest.fixture(scope="module")
def X():
    rng = np.random.default_rng(0)
    n = sum(CHUNKS)
    rows = rng.normal(size=(12, 3))[rng.integers(12, size=n)] * 4 + rng.normal(size=(n, 3))
    return rows[rows[:, 0].argsort()]


@pytest.fixture
def lazy(X):
    return da.from_array(X, (CHUNKS, 2))


@pytest.fixture(params=["gathered", "in place"])
def either_way(request, monkeypatch):
    """Small data is gathered, unless it counts as large."""
    if request.param == "in place":
        monkeypatch.setattr(partitions, "MOST_VALUES_GATHERED", 0)


@pytest.fixture
def passes():
    """A list that gets an item for each round trip to the scheduler."""
    seen = []

    def get(graph, keys, **options):
        seen.append(keys)
        return dask.get(graph, keys, **options)

    with dask.config.set(scheduler=get):
        yield seen


def assert_exact(result, X, weights=1.0, metric="euclidean"):
    assert isinstance(result.labels, da.Array)
    labels, to_medoids = result.labels.compute(), cdist(X, X[result.medoids], metric)
    np.testing.assert_allclose(to_medoids[np.arange(len(X)), labels], to_medoids.min(1), atol=1e-9)
    assert labels[result.medoids].tolist() == list(range(len(result.medoids)))
    assert result.loss == pytest.approx((to_medoids.min(1) * weights).sum())


def test_sorted_uneven_and_empty_partitions(client, X, lazy):
    k = 40
    result = cm.kmedoids(lazy, k)
    assert (result.method, result.converged, result.labels.chunks) == ("sample", True, (CHUNKS,))
    assert_exact(result, X)
    assert result.loss < 1.01 * cm.kmedoids(X, k).loss


def test_data_larger_than_the_workers_memory(client):
    rng = da.random.default_rng(0)
    data = rng.random((1_700_000, 1), chunks=(40_000, 1)) * np.ones(64)
    assert data.nbytes > 2 * 400e6
    result = cm.kmedoids(data, 2, max_iter=1)
    assert result.loss == pytest.approx(len(data), rel=0.005)  # √64 × 1/8 a row


def test_a_lost_worker_changes_nothing(client, lazy):
    expected = cm.kmedoids(lazy, 12)
    before, lost = set(client.nthreads()), []

    def lose_a_worker(report):
        if report.stage == "refine" and not lost:  # the workers hold the sample now
            lost.append(max(before, key=lambda worker: len(client.has_what()[worker])))
            client.restart_workers(lost)

    result = cm.kmedoids(lazy, 12, progress=lose_a_worker)
    assert lost[0] not in client.nthreads()
    assert (result.medoids.tolist(), result.loss) == (expected.medoids.tolist(), expected.loss)


def test_a_bad_value_names_its_row_in_the_whole_data(client, X):
    bad = X.copy()
    bad[41_234, 2] = np.nan
    with pytest.raises(ValueError, match=r"row 41234 of the data.*, 2\] is NaN"):
        cm.kmedoids(da.from_array(bad, (CHUNKS, 3)), 3)
    frame = dd.from_pandas(pd.DataFrame(bad, columns=list("abc")), npartitions=4)
    with pytest.raises(ValueError, match=r"row 41234 of the data.*column 'c'"):
        cm.kmedoids(frame, 3)


def test_filtered_frame_with_a_column_of_weights(client, X):
    table = pd.DataFrame(X, columns=list("abc")).assign(w=np.where(X[:, 1] > 0, 5.0, 0.0))
    frame = dd.from_pandas(table, npartitions=6)
    frame, table = frame[frame.a > -1], table[table.a > -1]
    result = cm.kmedoids(frame[list("abc")], 5, sample_weight=frame.w)
    rows, weights = table[list("abc")].to_numpy(), table.w.to_numpy()
    assert_exact(result, rows, weights)
    assert result.loss < 1.01 * cm.kmedoids(rows, 5, sample_weight=weights).loss
    predicted = result.predict(frame[list("cba")])
    np.testing.assert_array_equal(predicted.compute(), result.labels.compute())


def test_a_bad_value_in_small_data(either_way):
    bad = np.ones((50, 2))
    bad[37, 1] = np.inf
    with pytest.raises(ValueError, match=r"(\[37|row 37 of the data.*), 1\] is infinite"):
        cm.kmedoids(da.from_array(bad, 10), 3)


@pytest.mark.parametrize("kind", ["array", "weighted array", "frame"])
def test_small_data_takes_one_pass_and_gets_the_result_of_one_machine(X, passes, kind):
    rows, chunks = X[::100], (0, 100, 0, 499, 1)
    weights = np.arange(600) % 3 if kind == "weighted array" else None
    data = da.from_array(rows, (chunks, 2))
    if kind == "frame":
        data, chunks = dd.from_pandas(pd.DataFrame(rows), npartitions=3), (200,) * 3
    result = cm.kmedoids(data, 7, sample_weight=None if weights is None else da.asarray(weights))
    assert len(passes) == 1
    expected = cm.kmedoids(rows, 7, sample_weight=weights)
    assert (result.loss, result.labels.chunks) == (expected.loss, (chunks,))
    np.testing.assert_array_equal(result.labels.compute(), expected.labels)


def test_small_data_on_a_cluster(client, X):
    rows = X[::100]
    frame = dd.from_pandas(pd.DataFrame(rows), npartitions=3)
    for data in (da.from_array(rows, (250, 3)), da.from_array(rows, (250, 3)) + 0, frame):
        for given in (data, data.persist()):
            model = cm.KMedoids(4).fit(given)
            assert_exact(model.result_, rows)
            np.testing.assert_array_equal(model.cluster_centers_, rows[model.medoid_indices_])
            np.testing.assert_array_equal(model.predict(given).compute(), model.labels_.compute())


def test_a_small_frame_with_one_long_partition():
    frame = dd.from_pandas(pd.DataFrame({"x": np.arange(40_000.0)}), npartitions=8)
    result = cm.kmedoids(frame[frame.x < 4500], 2)
    assert_exact(result, np.arange(4500.0)[:, None])


def test_wrong_chunks_are_refused(either_way):
    shortened = da.arange(100, chunks=50).map_blocks(lambda block: block[block != 70])
    with pytest.raises(ValueError, match="from row 50 on has 49 rows, but 50 are expected"):
        cm.kmedoids(shortened, 2)


def test_other_functions_do_not_gather(lazy, passes):
    for call in (lambda: cm.pairwise(lazy), lambda: cm.pairwise([[0, 0, 0]], lazy)):
        with pytest.raises(TypeError, match=r"[XY] is on Dask.*[XY].compute\(\)"):
            call()
    with pytest.raises(TypeError, match="data is on Dask"):
        cm.plot.clusters(lazy, cm.kmedoids([0, 1, 2], 2))
    assert not passes


def test_remote_groups(rng):
    X = rng.normal(size=(150_000, 2))
    X[70_000:70_036] += np.repeat([[1e4, 0], [0, -1e6], [1e9, 1e9]], 12, axis=0)
    assert sorted(cm.kmedoids(da.from_array(X, (20_000, 2)), 6).sizes)[:3] == [12, 12, 12]


@pytest.mark.parametrize(
    ("values", "k", "loss"),
    [([0, 1, 2, 100, 101, 102], 2, 4), ([0, 0, 0, 1, 1, 1], 3, 0), ([5], 1, 0), ([1, 2, 4], 3, 0)],
)
def test_tiny_data(either_way, values, k, loss):
    result = cm.kmedoids(da.from_array(np.array(values), 2), k)
    assert result.loss == loss
    assert_exact(result, np.array(values)[:, None])


def test_gower_learns_its_scales_from_all_the_rows(either_way, rng):
    n = 9000
    table = pd.DataFrame({"x": rng.random(n), "kind": rng.choice(["a", "b"], n)})
    table.loc[8000, "x"], table.loc[[17, 18], "kind"], table.loc[99, "x"] = 50, ["c", "d"], np.nan
    result = cm.kmedoids(dd.from_pandas(table, npartitions=3), 4, metric="gower")
    same = cm.kmedoids(table, 4, metric="gower", init=result.medoids, max_iter=0)
    assert result.loss == pytest.approx(same.loss)
    np.testing.assert_array_equal(result.labels.compute(), same.labels)


def test_a_function_as_the_metric(either_way, rng):
    X = rng.random((60, 2))
    result = cm.kmedoids(da.from_array(X, 25), 3, metric=lambda a, b: abs(a - b).sum())
    assert_exact(result, X, metric="cityblock")


def test_parameters(X, lazy):
    assert cm.kmedoids(lazy, 2, init=[59_999, 0], max_iter=0).medoids.tolist() == [59_999, 0]
    result = cm.kmedoids(lazy, 4, fixed=[30_007, 3], metric="manhattan")
    assert result.medoids[:2].tolist() == [30_007, 3]
    assert_exact(result, X, metric="cityblock")
    start = cm.kmedoids(lazy, 12, max_iter=0)
    assert (start.n_iter, start.converged) == (0, False)
    assert cm.kmedoids(lazy, 12, max_iter=0, n_init=5).loss < start.loss
    assert cm.kmedoids(lazy, 12, max_iter=0, init="build").loss < start.loss
    assert cm.kmedoids(lazy, 12, max_iter=0, random_state=1).loss != start.loss
    hurried = cm.kmedoids(lazy, 12, time_limit=0)
    assert not hurried.converged
    assert_exact(hurried, X)


@pytest.mark.parametrize("step", [3, 2000])
def test_candidates(X, lazy, step):
    candidates = np.arange(1, len(X), step)
    result = cm.kmedoids(lazy, 8, candidates=candidates, fixed=[0])
    assert result.medoids[0] == 0
    assert np.isin(result.medoids[1:], candidates).all()
    assert result.loss < 1.02 * cm.kmedoids(X, 8, candidates=candidates, fixed=[0]).loss


def test_rows_with_gaps_are_no_medoids(X):
    gappy = X.copy()
    gappy[:30_000:50, 1:] = np.nan
    result = cm.kmedoids(da.from_array(gappy, (CHUNKS, 3)), 4, metric="gower")
    assert np.isfinite(gappy[result.medoids]).all()
    everybody = cm.kmedoids(gappy, 4, metric="gower", candidates=np.ones(len(X), bool))
    assert np.isnan(gappy[everybody.medoids]).any()


@pytest.mark.parametrize("init", [[45_000, 0, 20_000], [45_000, 0]])
def test_clusters_descend_from_the_given_medoids(rng, init):
    X = rng.normal(size=(60_000, 2)) + 100 * (np.arange(60_000) // 20_000)[:, None]
    result = cm.kmedoids(da.from_array(X, (25_000, 2)), 3, init=init)
    assert (result.medoids // 20_000).tolist() == [2, 0, 1]
    assert result.loss < 1.01 * cm.kmedoids(X, 3).loss


def test_most_of_the_weight_on_fewer_rows_than_medoids(X, lazy):
    weights = np.ones(len(X))
    weights[[5, 50_000]] = 1e12
    result = cm.kmedoids(lazy, 8, sample_weight=weights)
    assert_exact(result, X, weights)
    assert result.loss < 1.01 * cm.kmedoids(X, 8, sample_weight=weights).loss


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"method": "pam"}, r"method='pam'.*data.compute\(\)"),
        ({"metric": "precomputed"}, "metric='precomputed'"),
        ({"n_clusters": 60_001}, "only 60000 rows"),
        ({"fixed": [60_000]}, "outside 0 to 59999"),
        ({"sample_weight": da.ones(5)}, "each of the 60000 rows"),
        ({"sample_weight": da.zeros(60_000)}, "all zero"),
        ({"sample_weight": 1 - 2 * (da.arange(60_000) == 45_678)}, "row 45678 of .* is -1"),
    ],
)
def test_refusals(lazy, parameters, message):
    with pytest.raises(ValueError, match=message):
        cm.kmedoids(lazy, **{"n_clusters": 3} | parameters)


@pytest.mark.parametrize(
    ("shape", "message"),
    [((0, 3), "no rows"), ((9, 0), "no columns"), ((9000, 2, 2, 2), "9000, 2, 2, 2")],
)
def test_bad_shapes(shape, message):
    with pytest.raises(ValueError, match=message):
        cm.kmedoids(da.zeros(shape), 1)


def test_sparse_blocks(either_way, rng):
    X = rng.random((300, 4))
    assert_exact(cm.kmedoids(da.from_array(X, (70, 4)).map_blocks(csr_matrix), 3), X)


def test_labels_can_become_a_column_of_a_frame_with_empty_partitions(either_way):
    frame = dd.from_pandas(pd.DataFrame({"x": np.arange(100.0) // 10}), npartitions=4)
    frame = frame[frame.x >= 8]
    labelled = frame.assign(cluster=cm.kmedoids(frame, 2).labels).compute()
    assert labelled.groupby("cluster").x.nunique().tolist() == [1, 1]


def test_predict_is_lazy(X, lazy):
    result = cm.kmedoids(X[::100], 5)
    labels = result.predict(lazy)
    assert labels.chunks == (CHUNKS,)
    np.testing.assert_array_equal(labels.compute(), result.predict(X))
    broken = result.predict(da.where(da.arange(len(X))[:, None] == 50_000, np.nan, lazy))
    with pytest.raises(ValueError, match=r"row 50000 of the data.*, 0\] is NaN"):
        broken.compute()


def test_predict_on_a_small_array_in_memory(X, passes):
    rows, chunks = X[:100], (0, 99, 0, 1)
    model = cm.KMedoids(5).fit(X[::100])
    for data in (da.from_array(rows, (chunks, 3)), da.from_array(rows, (chunks, 2))):
        passes.clear()
        labels, distances = model.predict(data), model.transform(data)
        assert not passes
        assert (labels.chunks, distances.chunks) == ((chunks,), (chunks, (5,)))
        np.testing.assert_array_equal(labels.compute(), model.predict(rows))
        np.testing.assert_array_equal(distances.compute(), model.transform(rows))


@pytest.mark.parametrize("as_frame", [False, True])
def test_estimator(X, lazy, as_frame):
    pytest.importorskip("sklearn")
    data = dd.from_pandas(pd.DataFrame(X, columns=list("abc")), npartitions=3) if as_frame else lazy
    model = cm.KMedoids(4).fit(data)
    assert model.n_features_in_ == 3
    np.testing.assert_array_equal(model.cluster_centers_, X[model.medoid_indices_])
    model = pickle.loads(pickle.dumps(model))
    for answer in (model.labels_, model.predict(data), model.transform(data)):
        assert isinstance(answer, da.Array)
    np.testing.assert_array_equal(model.predict(data).compute(), model.labels_.compute())
    np.testing.assert_allclose(model.transform(data).compute(), cdist(X, model.cluster_centers_))
    assert model.score(data) == pytest.approx(-model.inertia_)
    assert model.score(data, sample_weight=np.full(len(X), 2)) == pytest.approx(-2 * model.inertia_)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_spreads_are_those_of_all_the_rows(X, lazy, either_way, metric):
    result = cm.kmedoids(lazy, 4, metric=metric)
    given = {"V": X.var(axis=0, ddof=1)}
    if metric == "mahalanobis":
        given = {"VI": np.linalg.inv(np.cov(X.T))}
    assert result.loss == pytest.approx(cdist(X, X[result.medoids], metric, **given).min(1).sum())


@pytest.mark.parametrize(
    "metric", ["levenshtein", "optimal_matching", "hamming", "nan_euclidean", "manhattan"]
)
def test_rows_that_are_not_plain_vectors(X, either_way, metric):
    data = np.array(list("abcdefgh"))[(X[::3] // 3).astype(int) % 8]
    data[-1] = "z"  # a state that no sample holds
    if metric == "nan_euclidean":
        data = np.where((data == "a") & [0, 1, 1], np.nan, X[::3])
    elif metric == "manhattan":
        data = X.reshape(-1, 3, 3)
    lazy = da.from_array(data, (7000, *data.shape[1:]))
    if metric == "levenshtein":
        data = pd.DataFrame({"word": list(map("".join, data))})
        lazy = dd.from_pandas(data, npartitions=3)
    result = cm.kmedoids(lazy, 4, metric=metric)
    medoids = data.iloc[result.medoids] if metric == "levenshtein" else data[result.medoids]
    assert result.loss == pytest.approx(cm.pairwise(data, medoids, metric=metric).min(1).sum())


def test_a_fit_on_bfloat16_can_be_saved(X, either_way, tmp_path):
    rows = X.astype(pytest.importorskip("ml_dtypes").bfloat16)
    result = cm.kmedoids(da.from_array(rows, (20_000, -1)), 3)
    result.save(tmp_path / "model")
    assert (cm.load(tmp_path / "model").predict(rows) == result.labels.compute()).all()
