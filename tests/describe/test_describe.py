"""`distances`, `describe` and the reprs, against plain computations."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from stored_cases import CASES, METRICS

import cymedoids as cm


@pytest.fixture
def table(rng):
    old = np.arange(120) % 2
    return pd.DataFrame(
        {
            "age": np.where(rng.random(120) < 0.1, np.nan, rng.normal(30 + 40 * old, 3)),
            "region": np.where(old, "north", rng.choice(["south", "west"], 120)),
            "joined": np.datetime64("2020-01-01") + old * 366,
            "noise": rng.random(120),
        }
    )


@pytest.mark.parametrize("name", METRICS)
def test_distances_and_descriptions_under_every_metric(name):
    (data, metric, parameters), result = METRICS[name], CASES[name][0]()
    data = data[:30]
    given = {"metric": metric, "metric_params": parameters}
    D = data if metric in ("precomputed", "costs") else cm.pairwise(data, **given)
    expected = D[np.arange(30), result.medoids[result.labels]]
    np.testing.assert_allclose(result.distances, expected, atol=1e-12)
    described = pickle.loads(pickle.dumps(result.describe(data)))
    by_cluster = [expected[result.labels == cluster] for cluster in range(3)]
    np.testing.assert_allclose(described.mean_distances, list(map(np.mean, by_cluster)), atol=1e-7)
    np.testing.assert_allclose(described.max_distances, list(map(np.max, by_cluster)), atol=1e-12)
    assert sum(described.importance.values()) == pytest.approx(1 if described.importance else 0)
    assert "30 rows in 3 clusters" in repr(described)


def test_every_source_of_a_result_gives_distances(rng, method):
    X, weights = rng.random((300, 2)), rng.integers(0, 4, 300)
    D = cm.pairwise(X) * rng.uniform(1, 1.2, (300, 300))
    given = {"metric": "precomputed", "sample_weight": weights}
    for result in (
        cm.kmedoids(D, 7, method=method, **given),
        cm.kmedoids(np.asfortranarray(D), 7, method=method, time_limit=0, **given),
        cm.choose_k(D, [3, 4], **given).best,
        cm.certify(D, [0, 1], max_iter=1, **given).best,
        cm.sfc(D, **given),
    ):
        assert result.distances.tolist() == D[range(300), result.medoids[result.labels]].tolist()
        assert result.distances @ weights == pytest.approx(result.loss)
        assert result.describe(D).weights.tolist() == np.bincount(result.labels, weights).tolist()


@pytest.mark.parametrize("n_rows", [100, 40_000])
def test_distances_on_dask_are_lazy(rng, n_rows):
    array, X = pytest.importorskip("dask.array"), rng.random((n_rows, 2))
    result = cm.kmedoids(array.from_array(X, (n_rows // 2, 2)), 3)
    assert result.distances.compute().sum() == pytest.approx(result.loss)
    assert "on Dask" in repr(result)
    assert result.describe(X).sizes.sum() == n_rows


def test_a_mixed_table(table):
    result = cm.kmedoids(table, 2, metric="gower")
    described, old = result.describe(table), result.labels[1]
    assert list(described.importance)[-1] == "noise"
    assert described.importance["noise"] < 0.02
    assert described.traits[old] == {
        "joined": "2021-01-01 (all 2020-01-01)",
        "age": f"{table.age[1::2].mean():.3g} (all {table.age.mean():.3g})",
        "region": "north 100% (all 50%)",
    }
    assert described.to_frame()["medoid"].tolist() == result.medoids.tolist()
    assert max(map(len, repr(described).splitlines())) <= 100


def test_shares_under_gower_are_those_of_the_mean_distance(table):
    table, weights = table.dropna(), {"age": 3, "region": 1, "joined": 0.5, "noise": 9}
    result = cm.kmedoids(table, 3, metric="gower", metric_params={"weights": weights})
    same, drops = result.labels[:, None] == result.labels, {}
    for name, weight in weights.items():
        D = cm.pairwise(table[[name]], metric="gower")
        drops[name] = weight * (D.mean() - np.mean((D * same).sum(axis=1) / same.sum(axis=1)))
    expected = {name: drop / sum(drops.values()) for name, drop in drops.items()}
    assert result.describe(table).importance == pytest.approx(expected)


def test_shares_of_numbers_follow_their_units(rng):
    X = (rng.normal(size=(200, 3)) + np.arange(200)[:, None] % 2 * [9, 0, 0]) * [1, 1000, 0] + 1e6
    cases = [*itertools.product((np.array, csr_matrix), (False, True), ["euclidean"])]
    for form, scale, metric in [*cases, (np.array, True, "seuclidean")]:
        result = cm.kmedoids(form(X), 2, scale=scale, metric=metric)
        described, deciding = result.describe(form(X)), 0 if scale else 1
        assert described.importance[deciding] > 0.9
        assert described.importance[2] == pytest.approx(0, abs=1e-6)
        mean = float(described.traits[0][deciding].split()[0].replace(",", ""))
        assert mean == pytest.approx(X[result.labels == 0, deciding].mean(), abs=0.5)


def test_weights_equal_copies(table, rng):
    weights = rng.integers(0, 4, len(table))
    weights[table.age.argmin()] = weights[table.age.argmax()] = weights[0] = weights[1] = 1
    table = table.drop(columns="noise")
    copied = table.iloc[np.repeat(np.arange(120), weights)]
    first = cm.kmedoids(table, 2, metric="gower", sample_weight=weights).describe(table)
    second = cm.kmedoids(copied, 2, metric="gower").describe(copied)
    assert first.importance == pytest.approx(second.importance)
    assert sorted(first.weights) == sorted(second.sizes)
    plain = cm.kmedoids(table, 2, metric="gower").describe(table, sample_weight=weights)
    assert sorted(plain.weights) == sorted(second.sizes)


def test_names_stay_text(table):
    table = table.rename(columns={"age": "<b>age"}).set_axis([f"<i>\x1b{n}" for n in range(120)])
    result = cm.kmedoids(table, 2, metric="gower")
    described = result.describe(table)
    assert described.names == list(table.index[result.medoids])
    assert "\x1b" not in repr(described)
    assert not any(tag in described._repr_html_() for tag in ("<b>", "<i>"))
    assert result.describe(table, names="AB").to_dict()["name"].tolist() == ["A", "B"]


def test_other_data_is_refused(table):
    result = cm.kmedoids(table, 2, metric="gower")
    with pytest.raises(ValueError, match="data has 119 rows"):
        result.describe(table[1:])
    with pytest.raises(ValueError, match="in the same order"):
        result.describe(table[::-1])


def test_reprs_are_short(rng):
    line = [0, 1, 2, 10, 11, 12, 20, 21, 22, 1000]
    assert repr(cm.kmedoids(line[:6], 2)) == (
        "Clustering(k=2, rows=6, medoids=[1, 4], sizes=[3, 3], loss=4, metric='euclidean', "
        "method='swap')"
    )
    assert repr(cm.choose_k(line)).startswith("KChoice(k=4 (1 for outliers) of 2 to 5, silhouette=")
    assert len(repr(cm.sfc(rng.random((500, 2))))) < 100


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("customer", [f"c{n}" for n in range(120)], "names"),
        ("customer_id", np.arange(120)[::-1] * 7 + 1000, "identifiers"),
        ("n", np.arange(1, 121), "row numbers"),
    ],
)
def test_a_column_that_only_labels_the_rows_is_left_out(table, name, values, reason):
    labelled, plain = table.assign(**{name: values}), cm.kmedoids(table, 2, metric="gower")
    with pytest.warns(UserWarning, match=name) as caught:
        result = cm.kmedoids(labelled, 2, metric="gower")
    assert caught[0].filename == __file__
    assert result.loss == plain.loss
    assert result.predict(table).tolist() == plain.labels.tolist()
    described = result.describe(labelled)
    assert described.left_out == {name: reason}
    if reason != "row numbers":
        assert described.names == [str(values[medoid]) for medoid in result.medoids]
    kept = cm.kmedoids(labelled, 2, metric="gower", metric_params={"weights": {name: 1}})
    assert name in kept.describe(labelled).importance


@pytest.mark.filterwarnings("error")
def test_measurements_are_not_taken_for_labels(table):
    table = table.assign(day=range(120), store_id=["a", "b", "c"] * 40, price_index=table.noise)
    assert cm.kmedoids(table, 2, metric="gower").describe(table).left_out == {}


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_extreme_units(rng, unit):
    X = rng.normal(size=(60, 2)) + np.arange(60)[:, None] % 2 * [20, 5]
    plain, choice = cm.choose_k(X).best.describe(X), cm.choose_k(X * unit)
    assert choice.has_groups
    assert choice.best.describe(X * unit).importance == pytest.approx(plain.importance)


def test_hamming_judges_a_table_of_categories_as_gower_does(table):
    words = table[["region"]].assign(plan=np.where(np.arange(120) % 2, "basic", "plus"))
    hamming, gower = (cm.kmedoids(words, 2, metric=name) for name in ("hamming", "gower"))
    assert str(hamming.describe(words)) == str(gower.describe(words))
    assert cm.choose_k(words, metric="hamming").has_groups is True


def test_the_title_counts_the_outliers():
    line = [0, 1, 2, 10, 11, 99]
    title = str(cm.kmedoids(line, 2, outlier_distance=3).describe(line))
    assert title.startswith("5 rows in 2 clusters and 1 outlier,")


@pytest.mark.parametrize("excuse", [{"outlier_distance": 9}, {"sample_weight": [1, 1, 0]}])
def test_a_row_that_no_medoid_may_serve_leaves_the_mean_alone(excuse):
    costs = [[1, np.inf], [3, np.inf], [np.inf, 5]]
    result = cm.kmedoids(costs, 1, metric="costs", **excuse)
    assert result.describe(costs).mean_distances.tolist() == [2]
