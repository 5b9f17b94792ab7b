"""Integers beyond 2**53 keep their differences, or are refused."""

import json
import pickle

import numpy as np
import pytest

import cymedoids as cm
from cymedoids.cli import main

START = 1_700_000_000_000_000_001  # nanoseconds since 1970
SMALL = np.array([[0, 5], [1, 3], [2, 4], [100, 0], [101, 9], [103, 2]])
WIDE = SMALL + np.array([START, 0])


def frame(library):
    return pytest.importorskip(library).DataFrame({"t": WIDE[:, 0], "v": WIDE[:, 1] * 1.0})


FORMS = {
    "int64": lambda: WIDE,
    "negative": lambda: -WIDE,
    "uint64": lambda: WIDE.astype(np.uint64) + np.array([2**63, 0], np.uint64),
    "objects": lambda: WIDE.astype(object),
    "lists with floats": lambda: [[t, float(v)] for t, v in WIDE.tolist()],
    "dict": lambda: {"t": [t + 2**63 for t in WIDE[:, 0].tolist()], "v": WIDE[:, 1] * 1.0},
    "pandas": lambda: frame("pandas"),
    "polars": lambda: frame("polars"),
}


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
@pytest.mark.parametrize("form", FORMS)
def test_differences_are_kept(form, metric):
    expected = cm.pairwise(SMALL, metric=metric)
    np.testing.assert_allclose(cm.pairwise(FORMS[form](), metric=metric), expected, rtol=1e-12)


def test_new_rows_are_measured_from_the_same_origin():
    result = pickle.loads(pickle.dumps(cm.kmedoids(WIDE, 2)))
    assert result.loss == cm.kmedoids(SMALL, 2).loss
    assert [result.predict(row[None])[0] for row in WIDE] == result.labels.tolist()
    assert result.predict([[START + 1e4, 0.0]]) == result.labels[-1]
    np.testing.assert_array_equal(
        cm.pairwise(WIDE[:2], WIDE[3:]), cm.pairwise(SMALL[:2], SMALL[3:])
    )


@pytest.mark.parametrize("kind", ["numeric", "rank"])
@pytest.mark.parametrize("dtype", ["i8", "M8[ns]", "m8[ns]"])
def test_gower_tells_nanoseconds_apart(dtype, kind):
    options = {"metric": "gower", "metric_params": {"types": [kind]}}
    found = cm.pairwise({"t": WIDE[:, 0].astype(dtype)}, **options)
    np.testing.assert_allclose(found, cm.pairwise(SMALL[:, :1], **options), rtol=1e-12)


def test_a_long_span_is_refused_only_where_values_would_merge():
    years = START + np.array([0, 1, 10**17, 10**17 + 1000])
    np.testing.assert_allclose(cm.pairwise(years)[0], years - START, rtol=1e-15)
    with pytest.raises(ValueError, match=r"row 2, column 0 of X .* cannot tell"):
        cm.pairwise(years - [0, 0, 0, 999])


@pytest.mark.parametrize("metric", ["cosine", "correlation", "canberra", "hamming", "dtw"])
def test_other_metrics_refuse_to_round(metric):
    for data in (WIDE, WIDE.tolist(), {"t": WIDE[:, 0], "v": WIDE[:, 1]}):
        with pytest.raises(ValueError, match=r"beyond 2\*\*53"):
            cm.pairwise(data, metric=metric)
    assert cm.pairwise([[2**60, 0], [0, 2**61]], metric=metric)[0, 1] > 0  # these are exact


def test_sparse_rows_and_mixed_columns_refuse_to_round():
    with pytest.raises(ValueError, match=f"{START} would be rounded"):
        cm.pairwise({"t": [START, 0.5]})
    rows = pytest.importorskip("scipy.sparse").csr_array(WIDE)
    with pytest.raises(ValueError, match=r"row 0 of X .* beyond 2\*\*53"):
        cm.pairwise(rows)
    assert cm.pairwise(rows, metric="jaccard")[0, 3] == 0.5


def test_a_function_gets_the_integers():
    table = {"t": WIDE[:, 0], "v": WIDE[:, 1] * 1.0}
    assert cm.pairwise(table, metric=lambda a, b: abs(a[0] - b[0]))[0, 1] == 1


@pytest.mark.parametrize("options", ["", "--scale", "--metric gower"])
@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_the_command_keeps_differences(tmp_path, capsys, ending, options):
    pandas = pytest.importorskip("pandas")
    losses = []
    for rows in (SMALL, WIDE):
        path = str(tmp_path / f"t.{ending}")
        getattr(pandas.DataFrame(rows, columns=["t", "v"]), f"to_{ending}")(path, index=False)
        assert main(["cluster", path, "-k", "2", "--json", *options.split()]) == 0
        losses.append(json.loads(capsys.readouterr().out)["loss"])
    assert losses[1] == pytest.approx(losses[0])
    assert main(["cluster", path, "-k", "2", "--metric", "cosine"]) == 1
    assert "'t' of data holds an integer beyond 2**53" in capsys.readouterr().err
