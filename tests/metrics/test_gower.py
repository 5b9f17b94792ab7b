import datetime
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import cymedoids as cm

SIZES = ["S", "M", "L", "XL"]
LIBRARIES = {"pandas": lambda frame: frame, "polars": pl.from_pandas, "arrow": pa.table}


def gower(X, Y=None, **params):
    return cm.pairwise(X, Y, metric="gower", metric_params=params)


def plain_gower(numbers, kinds, weights):
    ranges = np.nanmax(numbers, axis=0) - np.nanmin(numbers, axis=0)
    result = np.empty((len(numbers), len(numbers)))
    for i, j in np.ndindex(result.shape):
        total = counted = 0
        for x, y, kind, weight, span in zip(
            numbers[i], numbers[j], kinds, weights, ranges, strict=True
        ):
            if np.isnan(x + y) or (kind == "A" and x == y == 0):
                continue
            total += weight * (abs(x - y) / span if kind == "I" else x != y)
            counted += weight
        result[i, j] = total / counted
    return result


@pytest.fixture
def mixed(rng):
    """A frame of every dtype, with gaps; the same as numbers; and their types."""
    n = 41
    numbers = np.column_stack(
        [rng.normal(size=n)] + [rng.integers(0, top, n) for top in (90, 3, 4, 4, 2, 500)]
    )
    numbers[:, 1:][rng.random((n, 6)) < 0.15] = np.nan
    codes = np.nan_to_num(numbers, nan=-1).astype(int)
    frame = pd.DataFrame(
        {
            "height": numbers[:, 0],
            "age": pd.array(numbers[:, 1], "Int64"),
            "town": np.array(["Oslo", "Rome", "Lima", None])[codes[:, 2]],
            "colour": pd.Categorical.from_codes(codes[:, 3], list("rgby")),
            "size": pd.Categorical.from_codes(codes[:, 4], SIZES, ordered=True),
            "smoker": pd.array(numbers[:, 5], "boolean"),
            "seen": pd.to_datetime(numbers[:, 6], unit="D"),
        }
    )
    return frame, numbers, "IINNIAI"


@pytest.mark.parametrize("case", ["flower", "flower_asymm"])
def test_agrees_with_daisy(shared_data, kernel_level, case):
    folder = shared_data / "r_cluster"
    answer = json.loads((folder / "answers.json").read_text())["daisy"][case]
    flower, params = pd.read_csv(folder / "flower.csv"), {"types": answer["types"]}
    expected = np.loadtxt(folder / answer["matrix_file"], delimiter=",")
    for data in (flower, flower.to_numpy(), flower.astype(str)):
        np.testing.assert_allclose(gower(data, **params), expected, atol=1e-15)
    result = cm.kmedoids(flower, 3, metric="gower", metric_params=params, method="pam")
    assert sorted(result.medoids) == sorted(answer["pam"]["medoids"])
    assert result.loss == pytest.approx(answer["pam"]["objective"])


@pytest.mark.parametrize("library", LIBRARIES)
def test_types_come_from_dtypes(mixed, kernel_level, library):
    frame, numbers, kinds = mixed
    table = LIBRARIES[library](frame)
    if library == "polars":
        table = table.with_columns(pl.col("size").cast(pl.String).cast(pl.Enum(SIZES)))
    weights = [1, 2, 0.5, 1, 3, 1, 0.1]
    matrix = gower(table, weights=weights)
    np.testing.assert_allclose(matrix, plain_gower(numbers, kinds, weights), atol=1e-15)
    assert (matrix == matrix.T).all()
    assert not matrix.diagonal().any()


def test_dicts_and_lists_of_python_objects(mixed):
    frame = mixed[0]
    lists = {name: column.tolist() for name, column in frame.items()}
    expected = gower(frame)
    np.testing.assert_allclose(gower(lists, types={"size": SIZES}), expected)
    np.testing.assert_allclose(gower(dict(frame.items())), expected)
    rows = list(zip(*lists.values(), strict=True))
    np.testing.assert_allclose(gower(rows, types={4: SIZES}), expected)
    days = [datetime.date(2020, 1, day) for day in (1, 2, 5)]
    np.testing.assert_allclose(gower({"day": days})[0], [0, 0.25, 1])
    masked = np.ma.masked_equal([[0, 0], [1, -9], [2, 4]], -9)
    np.testing.assert_allclose(gower(masked)[0], [0, 0.5, 1])


def test_structured_arrays_times_and_periods():
    records = np.array([(1, "a"), (2, "a"), (5, "b")], [("x", float), ("word", "U1")])
    assert gower(records)[0].tolist() == [0, 0.125, 1]
    times = pl.DataFrame({"at": [datetime.time(hour) for hour in (1, 2, 5)]})
    periods = pd.DataFrame({"on": pd.period_range("2020", periods=5, freq="D")[[0, 1, 4]]})
    assert gower(times)[0].tolist() == gower(periods)[0].tolist() == [0, 0.25, 1]
    with pytest.raises(ValueError, match="cannot be compared"):
        gower(periods, {"on": [2020]})
    with pytest.raises(TypeError, match="complex"):
        gower({"z": np.array([1j, 2])})


def test_a_dict_needs_numpy_alone_and_a_frame_names_its_extra():
    program = """
import sys, numpy as np, cymedoids as cm
sys.modules["narwhals"] = None
table = {"a": np.array([1, 2, 9.0]), "b": np.array(["x", "x", "y"])}
assert cm.kmedoids(table, 2, metric="gower").predict(table).shape == (3,)
class Frame:
    columns = ["a"]
cm.pairwise(Frame(), metric="gower")
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install 'cymedoids[frames]'" in run.stderr


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("numeric", [0, 1 / 11, 1]),
        ("log", [0, 0.5, 1]),
        ("rank", [0, 0.5, 1]),
        ("ordinal", [0, 0.5, 1]),
        ("nominal", [0, 1, 1]),
        ([1, 5, 10, 100], [0, 2 / 3, 1]),
    ],
)
def test_each_type(kind, expected):
    np.testing.assert_allclose(gower({"x": [1, 10, 100]}, types={"x": kind})[0], expected)


def test_columns_that_do_not_tell_rows_apart():
    assert gower({"x": [0, 1], "constant": [5, 5]})[0, 1] == 0.5
    assert gower({"x": [0, 1], "empty": [None, None]})[0, 1] == 1
    flags = {"a": [False, False, True], "b": [False, False, False]}
    assert gower(flags)[0].tolist() == [0, 0, 1]
    assert gower(flags, types=["symmetric"] * 2)[0].tolist() == [0, 0, 0.5]
    assert gower([[1, None], [None, 1]]).tolist() == [[0, 1], [1, 0]]
    assert gower([-1e308, 0, 1e308])[0].tolist() == [0, 0.5, 1]


def test_pairwise_takes_ranges_from_both_sides(mixed):
    frame = mixed[0]
    assert (gower(frame[:1], frame) == gower(frame)[:1]).all()


@pytest.mark.parametrize("library", LIBRARIES)
def test_predict_uses_the_ranges_and_names_of_the_fit(mixed, library):
    frame, convert = mixed[0], LIBRARIES[library]
    result = pickle.loads(pickle.dumps(cm.kmedoids(frame, 4, metric="gower")))
    shuffled = frame[frame.columns[::-1]].assign(note=0)
    assert (result.predict(convert(shuffled)) == result.labels).all()
    for row in range(12):
        assert result.predict(convert(frame[row : row + 1])) == result.labels[row]
    with pytest.raises(ValueError, match=r"lacks the columns \['age'\]"):
        result.predict(convert(frame.drop(columns="age")))


def test_predict_on_values_that_the_fit_did_not_see():
    result = cm.kmedoids({"x": [0, 10], "town": ["a", "b"]}, 2, metric="gower", init=[0, 1])
    assert result.predict({"x": [-50, 50], "town": ["c", "c"]}).tolist() == [0, 1]
    with pytest.raises(ValueError, match="categories are of another type"):
        result.predict({"x": [1], "town": [7]})
    with pytest.raises(ValueError, match="has 3 features, but 2"):
        result.predict([[1, "a", 2]])


def test_a_column_without_weight_is_not_read():
    table = {"id": ["1", "2", "x"], "x": [0, 1, 4]}
    result = cm.kmedoids(table, 1, metric="gower", metric_params={"weights": {"id": 0}})
    assert result.loss == 1
    assert result.predict({"x": [3]}) == [0]


@pytest.mark.parametrize(
    ("table", "params", "message"),
    [
        ({"x": ["1.5", "2", "n/a"]}, {}, "'n/a' in row 2, column 'x', which is mostly numbers"),
        ({"x": [1.5, "?", 2]}, {}, r"'\?' in row 1"),
        ({"x": ["1,5", "2,5"]}, {}, "a date as text"),
        ({"x": [1, np.inf]}, {}, "inf in row 1, column 'x'"),
        ({"x": [1, None], "y": ["a", None]}, {}, "row 1 of X has only missing values"),
        ({"x": [1, 2], "y": [1]}, {}, "column 'y' has shape"),
        ({"x": [[1], [2]]}, {}, "a single value"),
        ({}, {}, "no rows"),
        ({"x": [0, 2]}, {"types": {"x": "asymmetric"}}, "holds 2 in row 1"),
        ({"x": [0, 2]}, {"types": {"x": "log"}}, "must be positive"),
        ({"x": ["a", "b"]}, {"types": {"x": "ordinal"}}, "list of levels"),
        ({"x": ["a", "b"]}, {"types": {"x": ["a"]}}, "not among its levels"),
        ({"x": [0, 2]}, {"types": {"x": "ratio"}}, "must be one of"),
        ({"x": [0, 2]}, {"types": {"y": "nominal"}}, "names the column 'y'"),
        ({"x": [0, 2]}, {"weights": [1, 1]}, "each of the 1 columns"),
        ({"x": [0, 2]}, {"weights": [-1]}, r"weights\['x'\] must be"),
        ({"x": [0, 2]}, {"weights": [0]}, "all zero"),
    ],
)
def test_bad_input(table, params, message):
    with pytest.raises(ValueError, match=message):
        gower(table, **params)


def test_whole_numbers_as_text_are_categories():
    assert gower({"zip": ["02134", "02135", "90210"]})[0].tolist() == [0, 1, 1]


@pytest.mark.parametrize("library", [*LIBRARIES, "dict"])
def test_numeric_frames_under_other_metrics(rng, library):
    convert = LIBRARIES.get(library, lambda frame: frame.to_dict("list"))
    frame = pd.DataFrame({"a": rng.normal(size=30), "b": rng.integers(0, 9, 30)})
    assert (cm.pairwise(convert(frame)) == cm.pairwise(frame.to_numpy())).all()
    result = cm.kmedoids(convert(frame), 3)
    assert (result.predict(convert(frame[["b", "a"]].assign(note="x"))) == result.labels).all()
    assert (result.predict(frame.to_numpy()) == result.labels).all()
    with pytest.raises(ValueError, match="lacks the columns"):
        result.predict(convert(frame.rename(columns={"a": "c"})))
    with pytest.raises(TypeError, match=r"column 'town'.*'Oslo'.*gower"):
        cm.pairwise(convert(frame.assign(town="Oslo")))
    frame.loc[4, "a"] = np.nan
    with pytest.raises(ValueError, match="row 4, column 'a'"):
        cm.pairwise(convert(frame))


def test_lazy_frames_and_repeated_names_are_refused():
    with pytest.raises(TypeError, match="collect"):
        gower(pl.LazyFrame({"x": [1, 2]}))
    for metric in ("euclidean", "gower"):
        with pytest.raises(ValueError, match="'a'"):
            cm.pairwise(pd.DataFrame([[1, 2]], columns=["a", "a"]), metric=metric)
