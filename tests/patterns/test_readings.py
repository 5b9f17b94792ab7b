import numpy as np
import pandas as pd
import polars as pl
import pytest

from cymedoids.patterns import Transactions

TIMES = pd.date_range("2024-01-29", "2024-02-05 23:59", freq="30min")
TEMP = np.random.default_rng(0).random(len(TIMES))
DAILY = pd.Series(TEMP, TIMES).resample("D").max().to_numpy()


def spelt(layout):
    return {"when": TIMES.strftime(layout).tolist(), "temp": TEMP}


@pytest.mark.parametrize(
    "readings",
    [
        {"when": TIMES.to_numpy(), "temp": TEMP},
        {"when": list(TIMES.to_pydatetime()), "temp": TEMP},
        pd.DataFrame({"when": TIMES.tz_localize("Asia/Shanghai"), "temp": TEMP}),
        pd.DataFrame({"temp": TEMP}, TIMES.tz_localize("America/New_York").rename("when")),
        pl.DataFrame({"when": TIMES.to_numpy(), "temp": TEMP}),
        spelt("%Y-%m-%dT%H:%M:%S+08:00"),
        spelt("%Y/%m/%d %I:%M %p"),
        spelt("%d.%m.%Y %H:%M"),
        spelt("%m/%d/%y %H:%M"),
        spelt("%d-%b-%Y %H:%M:%S"),
    ],
)
@pytest.mark.parametrize("by", ["when", None])
def test_timestamps_are_grouped_by_their_local_day(readings, by):
    days = Transactions.from_readings(readings, by)
    np.testing.assert_array_equal(days.high[:, 0], DAILY)
    assert days.period == "day"


@pytest.mark.parametrize(
    ("period", "count"),
    [("minute", 384), ("hour", 192), ("week", 2), ("month", 2), ("year", 1), (None, 384)],
)
def test_other_periods(period, count):
    for readings in ({"when": TIMES.to_numpy(), "temp": TEMP}, spelt("%Y-%m-%d %H:%M")):
        assert len(Transactions.from_readings(readings, period=period)) == count


@pytest.mark.parametrize(
    ("when", "options", "message"),
    [
        (["01/02/2024 10:00"] * 2, {"period": "month"}, "row 0.*write timestamps such as"),
        (["2024-01-01 10:00", "Total"], {}, "row 1.*'Total'"),
        (["2024-01-01", "2024-02-30"], {}, "row 1.*not a date"),
        (np.array(["2024-01-01", "NaT"], "datetime64[s]"), {}, "row 1.*missing"),
        (["2024-01-01"] * 2, {"period": "fortnight"}, "period must be one of"),
        (["a", "b"], {"by": "when", "period": "week"}, "needs timestamps"),
        (["a", "b"], {}, "by must name"),
    ],
)
def test_bad_timestamps(when, options, message):
    with pytest.raises(ValueError, match=message):
        Transactions.from_readings({"when": when, "temp": [1, 2]}, **options)


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame])
def test_only_columns_that_measure_something_are_attributes(make):
    n = len(TIMES)
    readings = {
        "n": np.arange(n),
        **{part: getattr(TIMES, part).to_numpy() for part in ("year", "month", "day", "hour")},
        "sensor_id": np.arange(n) % 3,
        "NO": TEMP,
        "sky": ["clear", "dull", None] * (n // 3),
        "wet": TEMP > 0.5,
        "latitude": np.full(n, 52.5),
        "broken": np.full(n, np.nan),
    }
    days = Transactions.from_readings(make(readings))
    assert (len(days), days.attributes) == (8, ("NO",))
    assert list(days.left_out) == ["n", "hour", "sensor_id", "sky", "wet", "latitude", "broken"]
    assert Transactions.from_readings(make(readings), attributes="hour").high.max() == 23


def test_a_stray_word_does_not_cost_its_column():
    with pytest.raises(ValueError, match=r"row 2.*'rain'.*'trace'"):
        Transactions.from_readings({"d": [1] * 3, "t": [1, 2, 3], "rain": ["1", "2", "trace"]}, "d")
