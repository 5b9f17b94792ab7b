import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from cymedoids.patterns import Patterns, Transactions

NAN = np.nan
GOOD = {
    "low": [[0, 0], [20, NAN], [NAN, 0.1]],
    "high": [[60, 5], [80, NAN], [NAN, 1 / 3]],
    "support": [12.5, 7, 2 / 3],
    "attributes": ["O3", "SO2"],
}
PATTERNS = Patterns(**GOOD)


def test_indexing_and_printing():
    assert str(PATTERNS[0]) == "[O3: [0, 60], SO2: [0, 5]]"
    assert PATTERNS[np.int8(-2)].intervals == {"O3": (20, 80)}
    assert PATTERNS[1:] == PATTERNS[[1, 2]] == PATTERNS[PATTERNS.support < 10] != PATTERNS
    assert len(PATTERNS[[]]) == len(PATTERNS[[]].maximal()) == 0
    assert [pattern.support for pattern in PATTERNS] == GOOD["support"]
    assert PATTERNS[1] in PATTERNS
    copy = pickle.loads(pickle.dumps(PATTERNS))
    assert copy == PATTERNS
    assert not copy.low.flags.writeable
    assert "12.5  [O3: [0, 60], SO2: [0, 5]]" in str(PATTERNS)
    assert len(str(PATTERNS[[0] * 500]).splitlines()) == 23
    with pytest.raises(IndexError):
        PATTERNS[3]
    with pytest.raises(TypeError, match="row number"):
        PATTERNS[0, 1]


def test_patterns_keep_their_own_read_only_copy():
    low = np.zeros((1, 1))
    patterns = Patterns(low, [[1]], [1])
    low += 5
    assert str(patterns[0]) == "[A1: [0, 1]]"
    with pytest.raises(ValueError, match="read-only"):
        patterns.low[0] = 5


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_round_trip(library):
    frame = PATTERNS.to_frame(library)
    assert list(frame.columns) == ["O3_min", "O3_max", "SO2_min", "SO2_max", "support"]
    assert Patterns.from_frame(frame) == PATTERNS


def test_nullable_columns():
    assert Patterns.from_frame(PATTERNS.to_frame().convert_dtypes()) == PATTERNS
    assert Patterns.from_frame(PATTERNS.to_frame("polars").to_arrow()) == PATTERNS


def test_csv_round_trips_and_never_overwrites(tmp_path):
    path = tmp_path / "patterns.csv"
    PATTERNS.to_csv(path)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        PATTERNS[:1].to_csv(path)
    assert Patterns.from_csv(path) == PATTERNS
    PATTERNS[:1].to_csv(path, overwrite=True)
    assert Patterns.from_csv(path) == PATTERNS[:1]


def test_a_pair_that_is_spelt_otherwise_is_read_too(tmp_path):
    path = tmp_path / "p.csv"
    path.write_text("O3_min,O3_max,PM min,PM Max,time in min,Support\n1,2,3,4,5,6\n")
    expected = Patterns([[1, 3]], [[2, 4]], [6], ["O3", "PM"])
    assert Patterns.from_csv(path) == Patterns.from_frame(pd.read_csv(path)) == expected


def test_names_stay_text(tmp_path):
    patterns = Patterns(**{**GOOD, "attributes": ["=1+1", '<b>µ,"']})
    patterns.to_csv(tmp_path / "p.csv")
    assert (tmp_path / "p.csv").read_bytes().startswith(b"'=1+1_min")
    assert Patterns.from_csv(tmp_path / "p.csv") == patterns
    assert "<b>" not in patterns._repr_html_()


def test_a_files_error_names_the_line(tmp_path):
    path = tmp_path / "p.csv"
    path.write_text("x_min;x_max;support\n0;1,5;2\n\n3;2;1\n")
    with pytest.raises(ValueError, match=r"line 4: x = \[3, 2\] has its low end above"):
        Patterns.from_csv(path, decimal=",")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"low": [[0, 0], [90, NAN], [NAN, 0]]}, r"row 1.*O3 = \[90, 80\].*above"),
        ({"low": [[0, 0], [80, NAN], [NAN, 0]]}, "row 1.*no length"),
        ({"low": [[0, 0], [20, 1], [NAN, 0]]}, "row 1.*SO2.*one end missing"),
        ({"support": [1, 1, 0]}, "row 2.*positive"),
        ({"support": [1, NAN, 1]}, "row 1.*positive"),
        ({"support": [1, 1]}, "one value for each"),
        ({"low": [[NAN, NAN]], "high": [[NAN, NAN]], "support": [1]}, "row 0.*empty pattern"),
        ({"attributes": ["O3"]}, "1 names for 2"),
        ({"attributes": ["O3", "O3"]}, "twice"),
    ],
)
def test_bad_patterns(change, message):
    with pytest.raises(ValueError, match=message):
        Patterns(**{**GOOD, **change})


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["x_min", "support"], "'x_max' is missing"),
        (["x", "support"], "no NAME_min"),
        (["x_min", "x_max"], "no 'support'"),
    ],
)
def test_bad_columns(columns, message):
    with pytest.raises(ValueError, match=message):
        Patterns.from_frame(dict.fromkeys(columns, (1,)))


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame])
def test_transactions_from_readings(make, tmp_path):
    readings = {"day": ["b", "a", "b", "a"], "x": [3, 1, 2, None], "y": [None, 4, None, 6]}
    days = Transactions.from_readings(make(readings), by="day")
    np.testing.assert_array_equal(days.low, [[2, NAN], [1, 4]])
    np.testing.assert_array_equal(days.high, [[3, NAN], [1, 6]])
    assert Transactions.from_readings(make(readings), "day", ["y"]).attributes == ("y",)
    days.to_csv(tmp_path / "days.csv")
    assert Transactions.from_csv(tmp_path / "days.csv").to_frame().equals(days.to_frame())
    with pytest.raises(ValueError, match=r"row 2.*'day' is missing"):
        Transactions.from_readings(make({**readings, "day": ["a", "a", None, "b"]}), "day")
    with pytest.raises(ValueError, match="no column 'date'"):
        Transactions.from_readings(make(readings), "date")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "patterns.csv"
    path.write_text("precious")
    with pytest.raises(UnicodeError):
        Patterns([0], [1], [1], ["\udc80"]).to_csv(path, overwrite=True)
    assert path.read_text() == "precious"
    assert list(tmp_path.iterdir()) == [path]


def test_readings_are_grouped_by_several_exact_keys():
    pandas = pytest.importorskip("pandas")
    readings = {"id": [2**60, 2**60 + 1] * 2, "day": ["a", "a", "a", "b"], "temp": [1, 2, 3, 4]}
    frame = pandas.DataFrame(readings)
    assert Transactions.from_readings(frame, "id", "temp").high.tolist() == [[3], [4]]
    assert Transactions.from_readings(frame, ["id", "day"]).high.tolist() == [[3], [2], [4]]
    with pytest.raises(ValueError, match=r"row 1.*'day' is missing"):
        Transactions.from_readings({"day": ["a", NAN], "temp": [1, 2]}, "day")


def test_a_word_among_numbers_is_named_with_its_row():
    with pytest.raises(ValueError, match=r"row 1.*'x_max'.*'oops'"):
        Transactions.from_frame({"x_min": [0, 1], "x_max": [2, "oops"]})


def test_two_frames_give_their_names_and_must_agree():
    pandas = pytest.importorskip("pandas")
    low = pandas.DataFrame({"a": [0, 1], "b": [1, 0]})
    assert Transactions(low, low + 5).attributes == ("a", "b")
    assert Transactions(low, low.add_suffix("_max")).attributes == ("A1", "A2")
    with pytest.raises(ValueError, match="put them in one order"):
        Transactions(low, (low + 5)[["b", "a"]])
