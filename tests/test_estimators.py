"""The estimators under scikit-learn's own checks and tools."""

import inspect
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference
import sklearn
from packaging.version import Version
from scipy import sparse
from scipy.spatial.distance import squareform
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import cymedoids as cm

# These checks want a fit with weights to equal one on the rows repeated and in another order.
WHY_WEIGHTS_DIFFER = {
    cm.KMedoids: "the random start, and so the clusters' numbers, follow the rows' order",
    cm.KCenter: "the first cover, and so the clusters' numbers, follow the rows' order",
    cm.SFC: "it starts from a share of the rows as medoids, and each repeated row counts",
}
both = pytest.mark.parametrize("estimator", [cm.KMedoids, cm.SFC])


@pytest.fixture
def X(rng):
    return rng.normal(size=(60, 3)) + np.arange(60)[:, None] % 3 * 10


def expected_failures(estimator):
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": WHY_WEIGHTS_DIFFER[type(estimator)]
        for kind in ("dense", "sparse")
    }


@estimator_checks.parametrize_with_checks(
    [cm.KMedoids(3), cm.KCenter(3), cm.SFC()], expected_failed_checks=expected_failures
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@both
@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_scikit_learns_checks_on_frames(estimator, check):
    getattr(estimator_checks, check)(estimator.__name__, estimator())


@pytest.mark.parametrize(("estimator", "function"), [(cm.KMedoids, cm.kmedoids), (cm.SFC, cm.sfc)])
def test_the_parameters_are_the_functions(estimator, function):
    expected = {name: p.default for name, p in inspect.signature(function).parameters.items()}
    del expected["data"], expected["sample_weight"]
    if "n_clusters" in expected:
        expected["n_clusters"] = 8
    assert estimator().get_params() == expected


@pytest.mark.parametrize(
    ("estimator", "function", "given"),
    [
        (cm.KMedoids, cm.kmedoids, {"n_clusters": 7, "method": "alternate", "fixed": [4]}),
        (cm.SFC, cm.sfc, {"xi": 0.2, "delta": 3, "method": "swap"}),
    ],
)
def test_a_fit_is_the_functions(X, rng, estimator, function, given):
    given = {**given, "metric": "manhattan", "random_state": 5}
    weights, new = rng.random(60), rng.normal(size=(9, 3)) * 10
    model = estimator(**given).fit(X, sample_weight=weights)
    model, result = pickle.loads(pickle.dumps(model)), function(X, sample_weight=weights, **given)
    assert model.inertia_ == result.loss
    np.testing.assert_array_equal(model.labels_, result.labels)
    np.testing.assert_array_equal(model.medoid_indices_, result.medoids)
    np.testing.assert_array_equal(model.cluster_centers_, X[result.medoids])
    D = reference.distances(new, model.cluster_centers_, "manhattan")
    np.testing.assert_allclose(model.transform(new), D)
    np.testing.assert_array_equal(model.predict(new), D.argmin(axis=1))
    assert model.score(new, sample_weight=weights[:9]) == pytest.approx(-weights[:9] @ D.min(1))
    assert not hasattr(clone(model), "labels_")


def test_sfc_attributes(X):
    model, result = cm.SFC().fit(X), cm.sfc(X)
    assert (model.n_clusters_, model.quality_index_) == (len(result.medoids), result.quality_index)
    np.testing.assert_array_equal(model.unsatisfied_, result.unsatisfied)


def test_pipeline_with_frames_out(X):
    frame = pd.DataFrame(X, columns=list("abc"), index=np.arange(60) + 100)
    pipeline = make_pipeline(StandardScaler(), cm.KMedoids(3)).set_output(transform="pandas")
    out = pipeline.fit_transform(frame)
    assert out.columns.tolist() == ["kmedoids0", "kmedoids1", "kmedoids2"]
    assert out.index.equals(frame.index)
    np.testing.assert_array_equal(pipeline.fit_predict(frame), out.to_numpy().argmin(axis=1))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_centres_of_a_frame_of_numbers_are_an_array(X, make):
    model = cm.KMedoids(3).fit(make(dict(zip("abc", X.T, strict=True))))
    np.testing.assert_array_equal(model.cluster_centers_[:, 0], X[model.medoid_indices_, 0])


@pytest.mark.parametrize(
    ("estimator", "grid"), [(cm.KMedoids, {"n_clusters": [1, 3]}), (cm.SFC, {"xi": [0.01, 0.2]})]
)
def test_grid_search_scores_a_matrix_as_its_features(X, estimator, grid):
    on_features = GridSearchCV(estimator(), grid, cv=3, error_score="raise").fit(X)
    on_matrix = GridSearchCV(estimator(metric="precomputed"), grid, cv=3).fit(cm.pairwise(X))
    assert on_features.best_index_ == 1
    np.testing.assert_allclose(
        on_matrix.cv_results_["mean_test_score"], on_features.cv_results_["mean_test_score"]
    )


@pytest.mark.parametrize("k", [3, 60])
@pytest.mark.parametrize("form", ["square", "condensed", "costs"])
def test_matrices(X, k, form):
    D = cm.pairwise(X)
    model = cm.KMedoids(k, metric="costs" if form == "costs" else "precomputed")
    model.fit(squareform(D) if form == "condensed" else D)
    assert model.cluster_centers_ is None
    np.testing.assert_array_equal(model.transform(D[:5]), D[:5, model.medoid_indices_])
    np.testing.assert_array_equal(model.predict(D), model.labels_)


def test_rounding_noise_in_a_matrix_is_accepted(X):
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    D = 1 - unit @ unit.T
    assert D.min() < 0
    expected = cm.KMedoids(3, metric="cosine").fit(X).inertia_
    assert cm.KMedoids(3, metric="precomputed").fit(D).inertia_ == pytest.approx(expected)


@both
@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_mixed_columns_under_gower(X, estimator, make):
    columns = {"size": [None, *X[1:, 0]], "kind": list("abc") * 20, "flag": X[:, 1] > 9}
    table, D = make(columns), cm.pairwise(columns, metric="gower")
    model = pickle.loads(pickle.dumps(estimator(metric="gower").fit(table)))
    assert type(model.cluster_centers_) is type(table)
    np.testing.assert_array_equal(model.transform(table), D[:, model.medoid_indices_])
    assert model.predict(model.cluster_centers_).tolist() == list(range(len(model.medoid_indices_)))
    if make is dict:
        return
    assert model.feature_names_in_.tolist() == list(columns)
    with pytest.raises((TypeError, ValueError), match="gower"):
        estimator().fit(table)
    # Before 1.7, scikit-learn cannot split an Arrow table for any estimator.
    if make is not pa.table or Version(sklearn.__version__) >= Version("1.7"):
        search = GridSearchCV(model, {"random_state": [0, 1]}, cv=2, error_score="raise")
        assert search.fit(table).best_score_ < 0


@both
@pytest.mark.parametrize("make", [sparse.csr_matrix, sparse.coo_array])
def test_sparse_rows_stay_sparse(X, estimator, make):
    X[X < 0.5] = 0
    model, dense = estimator().fit(make(X)), estimator().fit(X)
    np.testing.assert_array_equal(model.cluster_centers_.toarray(), X[model.medoid_indices_])
    assert model.inertia_ == pytest.approx(dense.inertia_)
    expected = reference.distances(X, X[model.medoid_indices_])
    np.testing.assert_allclose(model.transform(make(X)), expected, atol=1e-9)
    np.testing.assert_allclose(model.transform(X), expected, atol=1e-9)


def length_difference(a, b):
    return abs(len(a) - len(b))


@both
@pytest.mark.parametrize(
    ("make", "metric"),
    [
        (lambda n: "x" * n, length_difference),
        (lambda n: set(range(n)), length_difference),
        (lambda n: list(range(n)), length_difference),
        (lambda n: np.arange(float(n)), "dtw"),
    ],
)
def test_lists_of_objects(X, estimator, make, metric):
    objects, new = [make(n) for n in range(1, 25)], [make(30), make(2)]
    model = estimator().fit(X).set_params(metric=metric).fit(objects)
    assert not hasattr(model, "n_features_in_")
    assert [id(row) for row in model.cluster_centers_] == [
        id(objects[row]) for row in model.medoid_indices_
    ]
    expected = cm.pairwise(new, model.cluster_centers_, metric=metric)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).transform(new), expected)
    search = GridSearchCV(model, {"random_state": [0, 1]}, cv=2, error_score="raise")
    assert search.fit(objects).best_score_ < 0


def test_the_exact_method(X):
    proven = cm.KMedoids(9, method="exact").fit(X)
    assert proven.lower_bound_ == pytest.approx(proven.inertia_)
    assert proven.set_params(method="swap").fit(X).lower_bound_ is None
    assert 1e-9 < cm.KMedoids(9, method="exact", max_gap=0.5).fit(X).result_.gap <= 0.5


@both
def test_patterns(rng, estimator):
    low = rng.integers(0, 9, (40, 2))
    patterns = cm.Patterns(low, low + rng.integers(1, 4, (40, 2)), rng.uniform(1, 9, 40))
    given = {"metric": "pattern", "metric_params": {"w": 0.2}}
    model = estimator(**given).fit(patterns)
    D = cm.pairwise(patterns, **given)[:, model.medoid_indices_]
    np.testing.assert_array_equal(model.transform(patterns), D)
    np.testing.assert_array_equal(cm.pairwise(patterns, model.cluster_centers_, **given), D)
    search = GridSearchCV(model, {"metric_params": [{"w": 0}, {"w": 1}]}, error_score="raise")
    assert search.fit(patterns).best_score_ <= 0


def test_scikit_learn_is_loaded_on_first_use_or_named():
    program = """
import sys, cymedoids
from cymedoids import *
assert "sklearn" not in sys.modules and not hasattr(cymedoids, "KMeans")
sys.modules["sklearn"] = None
from cymedoids import KMedoids
"""
    error = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "ImportError: KMedoids needs sklearn" in error
    assert "pip install 'cymedoids[sklearn]'" in error


def test_an_alias_of_a_sparse_metric_is_tagged_sparse():
    assert cm.KMedoids(metric="l1").__sklearn_tags__().input_tags.sparse


def test_only_fit_takes_a_condensed_matrix():
    with pytest.raises(ValueError, match="squareform"):
        cm.KMedoids(2, metric="precomputed").fit_transform(np.ones(6))


def test_the_number_of_clusters_can_be_chosen(X):
    model = cm.KMedoids("auto", metric="manhattan", scale=True).fit(X)
    assert (model.n_clusters, model.n_clusters_, model.choice_.has_groups) == ("auto", 3, True)
    assert model.inertia_ == cm.choose_k(X, metric="manhattan", scale=True).best.loss
    assert model.transform(X).shape == (60, 3)
    assert model.set_params(n_clusters=2).fit(X).choice_ is None
    with pytest.raises(ValueError, match="max_iter needs a number of clusters"):
        cm.KMedoids("auto", max_iter=3).fit(X)
    with pytest.raises(ValueError, match="an integer or 'auto'"):
        cm.KMedoids("best").fit(X)


def test_kcenter_is_cover(X):
    model, result = cm.KCenter(radius=2, fixed=[4]).fit(X), cm.cover(X, radius=2, fixed=[4])
    assert model.medoid_indices_.tolist() == result.medoids.tolist()
    assert model.radius_ == result.radius == -model.score(X)
    assert model.score(X, sample_weight=result.distances < 1) > -1
    assert cm.KCenter().fit(X).n_clusters_ == 8


def test_certify_takes_a_fitted_estimator(rng):
    X = rng.random((40, 2))
    model = cm.KMedoids(3).fit(X)
    assert cm.certify(X, model).loss == pytest.approx(model.inertia_)
    with pytest.raises(ValueError, match="Pass the data, metric, scale"):
        cm.certify(X, model, metric="manhattan")
