"""--min-size, --max-size and --demand."""

from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def files(command):
    Path("towns.csv").write_text("x,need,room\n0.5,3,9\n1,1,2\n2,1,2\n3,1,2\n10,1,2\n11,1,2\n")
    Path("sites.csv").write_text(
        "shop,north,south,need\nAda,1,5,2\nBel,2,5,2\nCox,3,4,1\nDax,9,1,1\nroom,2,4,\n"
    )


@pytest.mark.parametrize("limit", ["--min-size 3", "--max-size 3"])
def test_equal_sizes(command, limit):
    assert sorted(command.json("cluster towns.csv -k 2 --columns x")["sizes"]) == [2, 4]
    assert command.json(f"cluster towns.csv -k 2 --columns x {limit}")["sizes"] == [3, 3]


def test_columns_of_demands_and_of_limits(command):
    line = "cluster towns.csv -k 2 --demand need --max-size room"
    found = command.json(line)
    assert list(found["columns"]) == ["x"]
    assert (found["medoids"][0], found["loads"]) == (0, [6, 2])
    assert "size  load  row" in command.text(line)


def test_a_row_of_a_matrix_of_costs(command):
    found = command.json("cluster sites.csv --metric costs -k 2 --demand need --max-size room")
    assert (found["loss"], sorted(found["loads"])) == (11, [2, 4])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--max-size 3", "need one number as -k"),
        ("-k 2-3 --min-size 3 --demand need", "need one number as -k"),
        ("-k 2 --demand need", "demand needs"),
        ("-k 2 --max-size 2", "hold at most 4"),
        ("-k 2 --min-size 2 --bound", "--bound and --gap cannot"),
        ("-k 2 --max-size 3 --method exact", "'exact' cannot serve"),
        ("--opening-cost 1 --min-size 2", "--opening-cost cannot go with"),
    ],
)
def test_refusals(command, options, message):
    assert message in command.error(f"cluster towns.csv {options}")
