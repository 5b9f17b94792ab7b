"""Each way of holding the same data gives the plain array's answer, or says why it cannot."""

from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import cymedoids as cm

X = np.random.default_rng(0).normal(size=(30, 3)) + np.arange(30)[:, None] % 3 * 10
FRAME = pd.DataFrame(X, columns=list("abc"))


def city_blocks(a, b):
    return float(np.abs(a - b).sum())


FITS = {
    "function": lambda data, **given: cm.kmedoids(data, 3, **given),
    "estimator": lambda data, **given: cm.KMedoids(3, **given).fit(data),
}
any_fit = pytest.mark.parametrize("fit", FITS.values(), ids=FITS)


@any_fit
@pytest.mark.parametrize("metric", ["euclidean", "gower", city_blocks])
def test_columns_are_found_by_name_in_any_form_of_new_rows(fit, metric):
    model = fit(FRAME, metric=metric)
    expected = model.predict(FRAME).tolist()
    assert len(set(expected[:3])) == 3
    shuffled = FRAME.assign(note="text")[["c", "note", "a", "b"]]
    for new in (shuffled, shuffled.to_dict("records"), pa.RecordBatch.from_pandas(shuffled)):
        assert model.predict(new).tolist() == expected
    for row in range(3):
        one = shuffled.iloc[row]
        for new in (one, one.to_dict(), [one.to_dict()]):
            assert model.predict(new).tolist() == [expected[row]]
    for new in (FRAME[["a", "b"]], {"a": 1, "b": 2}, FRAME.iloc[0][["a", "b"]]):
        with pytest.raises(ValueError, match=r"lacks the columns \['c'\]"):
            model.predict(new)


@any_fit
def test_a_series_is_a_column_after_a_fit_on_one(fit):
    model = fit(FRAME[["a"]])
    assert model.predict(FRAME[["a"]].iloc[1]) == model.predict(FRAME)[1]
    assert cm.kmedoids(FRAME["a"], 3).predict(FRAME["a"]).shape == (30,)


def test_one_new_object_that_is_a_dict():
    result = cm.kmedoids([{"x": 0}, {"x": 9}], 2, metric=lambda a, b: abs(a["x"] - b["x"]))
    assert result.predict({"x": 8}) == result.labels[1]


FORMS = {
    "records": FRAME.to_dict("records"),
    "record batch": pa.RecordBatch.from_pandas(FRAME),
    "arrow lists": pa.array(X.tolist()),
    "arrow chunks": pa.chunked_array([X[:9].tolist(), X[9:].tolist()]),
    "arrow fixed lists": pa.FixedSizeListArray.from_arrays(X.ravel(), 3),
    "arrow table": pa.table({"e": X.tolist()}),
    "pandas lists": pd.DataFrame({"e": X.tolist()}),
    "pandas arrays and a number": pd.DataFrame({"e": list(X[:, :2]), "f": X[:, 2]}),
    "pandas series": pd.Series(list(X)),
    "polars lists": pl.DataFrame({"e": X.tolist()}),
    "polars arrays": pl.DataFrame({"e": X}),
    "dict": {"e": X},
    "dict of arrow": {"e": pa.array(X.tolist())},
}


@any_fit
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metric", ["cosine", "dtw"])
def test_forms_of_the_same_rows(fit, form, metric):
    if metric == "dtw" and "a number" in form:
        return
    model, expected = fit(FORMS[form], metric=metric), fit(X, metric=metric)
    np.testing.assert_array_equal(model.predict(FORMS[form]), expected.predict(X))
    assert getattr(model, "result_", model).loss == getattr(expected, "result_", expected).loss
    if metric == "cosine" and hasattr(model, "cluster_centers_"):
        np.testing.assert_array_equal(model.cluster_centers_, expected.cluster_centers_)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_bad_embedding_is_named(make):
    with pytest.raises(ValueError, match="row 1, column 'e'"):
        cm.pairwise(make({"e": [[1.0, 2.0], None]}))
    with pytest.raises(ValueError, match=r"column 'e'.*equal length"):
        cm.pairwise(make({"e": [[1.0, 2.0], [1.0]]}))


def test_one_weight_for_all_rows():
    assert cm.kmedoids(X, 3, sample_weight=2).loss == 2 * cm.kmedoids(X, 3).loss
    model = cm.KMedoids(3).fit(X, sample_weight=np.float32(2))
    assert model.score(X, sample_weight=2) == pytest.approx(-model.inertia_)
    with pytest.raises(ValueError, match="sample_weight"):
        cm.kmedoids(X, 3, sample_weight=-1)


@any_fit
def test_a_list_of_masked_rows_is_the_masked_array(fit):
    masked = np.ma.masked_equal(np.where(np.eye(30, 3), -999, X), -999)
    for data in (masked, list(masked), tuple(masked)):
        for metric in ("euclidean", "dtw", "costs"):
            with pytest.raises(ValueError, match="masked"):
                fit(data, metric=metric)
        expected = cm.pairwise(masked.filled(np.nan), metric="gower")
        np.testing.assert_array_equal(cm.pairwise(data, metric="gower"), expected)
    with pytest.raises(ValueError, match="labels has masked"):
        cm.silhouette(X, np.ma.masked_equal(np.arange(30) % 3, 2))


@pytest.mark.parametrize("layout", ["coo", "csr", "csc"])
def test_duplicates_of_small_integers_are_summed_wide(layout):
    values, zeros = np.array([200, 200], np.uint8), [0, 0]
    rows = {
        "coo": lambda: sparse.coo_array((values, (zeros, zeros)), shape=(2, 1)),
        "csr": lambda: sparse.csr_array((values, zeros, [0, 2, 2]), shape=(2, 1)),
        "csc": lambda: sparse.csc_array((values, zeros, [0, 2]), shape=(2, 1)),
    }[layout]()
    assert cm.pairwise(rows)[0, 1] == cm.KMedoids(1).fit(rows).inertia_ == 400
    assert cm.pairwise(rows, metric=lambda a, b: abs(a - b).sum())[0, 1] == 400
    assert rows.data.tolist() == [200, 200]


def test_numbers_that_became_text_with_their_table_are_named():
    rows = [[21, "Oslo"], [23, "Oslo"], [70, "Rome"]]
    text = np.array(rows)
    for data in (text, text.astype("S"), text.tolist(), pd.DataFrame(text)):
        with pytest.raises(ValueError, match=r"column 0, a number as text.*'numeric'"):
            cm.pairwise(data, metric="gower")
        told = cm.pairwise(data, metric="gower", metric_params={"types": {0: "numeric"}})
        np.testing.assert_array_equal(told, cm.pairwise(rows, metric="gower"))
    codes = np.array([["0150", "a"], ["5003", "a"], ["7010", "a"]])
    assert cm.pairwise(codes, metric="gower")[0].tolist() == [0, 0.5, 0.5]


def test_series_with_their_channels_first(rng):
    def warped(data, **params):
        return cm.pairwise(data, metric="dtw", metric_params=params)

    series = rng.normal(size=(6, 9, 2))
    first = series.swapaxes(1, 2)
    for form in (np.asarray, list):
        assert (warped(form(first[:, :1])) == warped(series[:, :, 0])).all()
        assert (warped(form(first), channels_first=True) == warped(series)).all()
        with pytest.raises(ValueError, match="channels_first"):
            warped(form(first))
    flat = warped(first[:, :1], channels_first=False)
    np.testing.assert_allclose(flat, cm.pairwise(series[:, :, 0]))
    ragged = [one[: 4 + row] for row, one in enumerate(series)]
    assert (warped([one.T for one in ragged], channels_first=True) == warped(ragged)).all()
    nested = {channel: [one[:, channel] for one in ragged] for channel in (0, 1)}
    assert (warped(pd.DataFrame(nested)) == warped(ragged)).all()
    with pytest.raises(ValueError, match="channels_first"):
        warped([one.T for one in ragged])
    assert cm.KMedoids(2, metric="dtw").fit(series[:, :, 0]).predict(first[:, :1, :5]).shape == (6,)
    assert cm.kmedoids(series, 2, metric="dtw").predict(series[:, :1]).shape == (6,)


@any_fit
def test_the_silhouette_of_a_result_is_under_its_metric(fit):
    given = {"metric": "minkowski", "metric_params": {"p": 0.5}}
    model = fit(FRAME, **given)
    labels = model.predict(FRAME)
    expected = cm.silhouette(X, labels, **given)
    np.testing.assert_array_equal(cm.silhouette(FRAME[["c", "a", "b"]], model), expected)
    assert (cm.silhouette(X, model, metric="l2") == cm.silhouette(X, labels)).all()
    with pytest.raises(ValueError, match="needs a metric"):
        cm.silhouette(X, model, metric_params={"p": 1})


@any_fit
def test_the_columns_of_a_labelled_matrix_are_found_by_name(fit):
    names = [f"p{row}" for row in range(30)]
    matrix = pd.DataFrame(cm.pairwise(X), names, names)
    model = fit(matrix[names[::-1]], metric="precomputed")
    expected = fit(X).predict(X)
    for new in (matrix, matrix[names[::-1]]):
        np.testing.assert_array_equal(model.predict(new), expected)


def test_a_series_keeps_its_categories_under_gower():
    ordered = pd.Series(pd.Categorical(["low", "mid", "high"], ["low", "mid", "high"], True))
    assert cm.pairwise(ordered, metric="gower")[0].tolist() == [0, 0.5, 1]
    assert cm.pairwise(pd.Series([1, 2, 3], dtype="category"), metric="gower")[0, 1] == 1


@pytest.mark.parametrize(
    "cells",
    [["$12", "$1,300"], ["12%", "9.5 %"], ["2020-01-01", "2021-05-06 10:00"], [1, "2"]],
)
def test_quantities_as_text_are_not_taken_for_categories(cells):
    with pytest.raises(ValueError, match=r"column 'x', a number or a date as text"):
        cm.pairwise({"x": cells, "y": [0, 1]}, metric="gower")


def test_times_in_several_zones_are_compared_as_instants():
    texts = ["2020-01-01T00:00Z", "2020-01-01T01:00+01:00", "2020-01-02T00:00Z"]
    times = list(map(datetime.fromisoformat, texts))
    assert cm.pairwise({"time": times}, metric="gower")[0].tolist() == [0, 0, 1]


def test_the_channels_of_series_in_frames_are_found_by_name():
    assert cm.pairwise([FRAME, FRAME[["c", "a", "b"]]], metric="dtw")[0, 1] == 0
