"""Thirty rows in three groups, saved in the ways that people and tools save them."""

import bz2
import json
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pytest

import cymedoids as cm

rng = np.random.default_rng(1)
POINTS = (rng.normal(size=(30, 2)) / 2 + [[1.5, 4], [5, 1.5], [9, 9]] * 10).round(2)
ROWS = [f"{length},{width}" for length, width in POINTS]
SPECIES = ["setosa", "versicolor", "virginica"] * 10
AMOUNTS = rng.uniform(1000, 90_000, 30).round(2)
RECORDS = [{"length": length, "width": width} for length, width in POINTS.tolist()]


def lines(*parts):
    return "".join(
        f"{line}\n" for part in parts for line in ([part] if isinstance(part, str) else part)
    )


def with_column(name, cells):
    return lines(f"length,width,{name}", map("{},{}".format, ROWS, cells))


def with_cell(cell):
    return lines("length,width", ROWS[:7], f"{cell},{POINTS[7, 1]}", ROWS[8:])


CLEAN = lines("length,width", ROWS)


def cluster(command, text, options=""):
    Path("t.csv").write_text(text, "utf-8")
    return command.json(f"cluster t.csv -k 3 {options}")


def assert_three_groups(labels):
    assert len(set(labels)) == 3
    assert labels == labels[:3] * 10


# The file, and what its report says.
AS_CLEAN = {
    "no header": (lines(ROWS), "with no header"),
    "years, descending": (lines("2023,2022", ROWS), "2023, 2022"),
    "pandas' numbers": (lines("0,1", ROWS), "0, 1"),
    "R's write.table": (
        lines('"length" "width"', (f'"{i}" {a} {b}' for i, (a, b) in enumerate(POINTS, 1))),
        "column1 (row names)",
    ),
    "title": (lines("Measurements 2024,", ",") + CLEAN, "skipped line 1"),
    "comments": (lines("# source: lab 3", "# units: cm") + CLEAN, "skipped lines 1, 2"),
    "footnote": (CLEAN + "\nSource: our lab\n", "skipped line 33"),
    "decimal commas": (CLEAN.replace(",", ";").replace(".", ","), "comma is a decimal mark"),
    "separators after the rows": (lines("length,width", (row + "," for row in ROWS)), "30 rows"),
    "one name twice": (lines("x,x", ROWS), "called 'x_2'"),
    "codes": (
        with_column("Ticket", (f"A/5 {i}" if i % 4 == 0 else 977 * i for i in range(30))),
        "Ticket (names)",
    ),
    "compact dates": (
        with_column("day", (20240101 + i % 9 * 101 for i in range(30))),
        "day (dates)",
    ),
    "a count from 1970": (
        lines("iyear,length,width", map("{},{}".format, range(1970, 2000), ROWS)),
        "iyear (steps of one)",
    ),
}


@pytest.mark.parametrize("form", AS_CLEAN)
def test_files_that_give_the_clean_result_and_say_why(command, form):
    text, remark = AS_CLEAN[form]
    fields, expected = cluster(command, text), cm.kmedoids(POINTS, 3, scale=True)
    assert fields["labels"] == expected.labels.tolist()
    assert fields["loss"] == pytest.approx(expected.loss)
    assert remark in command.text("cluster t.csv -k 3")


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        (lines(map("{},{}".format, ROWS, SPECIES)), "with no header"),
        (
            lines(f"P{i:<5}{a:7.2f}{b:7.2f}  {SPECIES[i]}" for i, (a, b) in enumerate(POINTS)),
            "no header",
        ),
        (with_column("Cylinders", [4, 6, 8] * 9 + ["rotary", 6, 8]), "Cylinders is categories"),
        (with_column("plan", [*SPECIES[:-1], "Virginica"]), "'Virginica' as 'virginica'"),
    ],
)
def test_files_with_categories(command, text, remark):
    fields = cluster(command, text)
    assert_three_groups(fields["labels"])
    assert list(fields["columns"].values()) == ["number", "number", "category"]
    assert remark in command.text("cluster t.csv -k 3")


@pytest.mark.parametrize("spelling", ['"{:,.2f}"', "${:.2f}", "{} €"])
def test_amounts_are_numbers_and_their_unit_decides_nothing(command, spelling):
    fields = cluster(command, with_column("amount", map(spelling.format, AMOUNTS)))
    expected = cm.kmedoids(np.column_stack([POINTS, AMOUNTS / 1e4]), 3, scale=True)
    assert fields["loss"] == pytest.approx(expected.loss)
    assert "in amount" in fields["notes"][0]


@pytest.mark.parametrize(
    ("mark", "options"), [("", ""), ("?", ""), ("None", ""), (-999, "--missing -999")]
)
def test_one_gap_changes_neither_metric_nor_scaling(command, mark, options):
    fields = cluster(command, with_cell(mark), options)
    assert_three_groups(fields["labels"])
    assert 7 not in fields["medoids"]
    assert (fields["metric"], fields["scaled"]) == ("euclidean", True)
    points = POINTS.copy()
    points[7, 0] = np.nan
    expected = cm.kmedoids(points, 3, metric="nan_euclidean", scale=True)
    assert fields["loss"] == pytest.approx(expected.loss)


def test_a_sentinel_is_not_a_cluster_of_one(command):
    assert 1 in cluster(command, with_cell(-999), "--missing=")["sizes"]
    error = command.error("cluster t.csv -k 3")
    assert "line 9, column 'length' holds -999" in error
    assert error.endswith("--missing -999\n")


def test_a_row_without_measurements_is_no_medoid(command):
    fields = cluster(command, with_column("species", SPECIES) + ",,setosa\n")
    assert len(fields["labels"]) == 31
    assert 30 not in fields["medoids"]


@pytest.mark.parametrize("position", [0, 30])
@pytest.mark.parametrize(
    ("row", "remark"),
    [("Total,{:.2f},{:.2f}".format(*POINTS.sum(0)), "a total"), ("Ann,,", "without any value")],
)
def test_rows_that_get_no_cluster(command, position, row, remark):
    rows = [f"Zoë {i},{cells}" for i, cells in enumerate(ROWS)]
    fields = cluster(command, lines("name,length,width", rows[:position], row, rows[position:]))
    assert fields["labels"].pop(position) == -1
    assert_three_groups(fields["labels"])
    assert remark in fields["notes"][0]
    assert f"line {position + 2}" in fields["notes"][0]


def write_workbook(path):
    pytest.importorskip("python_calamine")
    workbook = pytest.importorskip("openpyxl").Workbook()
    for row in [["length", "width"], *POINTS.tolist()]:
        workbook.active.append(row)
    workbook.save(path)


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("table.csv", CLEAN)


WRITERS = {
    "t.xlsx": write_workbook,
    "t.json": lambda path: path.write_text(json.dumps(RECORDS)),
    "t.jsonl": lambda path: path.write_text(lines(map(json.dumps, RECORDS))),
    "t.npy": lambda path: np.save(path, POINTS),
    "t.feather": lambda path: pytest.importorskip("pandas").DataFrame(RECORDS).to_feather(path),
    "t.arrow": lambda path: pytest.importorskip("polars").DataFrame(RECORDS).write_ipc(path),
    "t.csv.bz2": lambda path: path.write_bytes(bz2.compress(CLEAN.encode())),
    "t.csv.xz": lambda path: path.write_bytes(lzma.compress(CLEAN.encode())),
    "t.csv.zip": write_zip,
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats(command, name):
    pytest.importorskip("pyarrow")
    WRITERS[name](Path(name))
    fields = command.json(f"cluster {name} -k 3 -o out.csv")
    assert fields["loss"] == cluster(command, CLEAN)["loss"]
    saved = np.loadtxt("out.csv", delimiter=",", skiprows=1)
    np.testing.assert_array_equal(saved[:, :3], np.column_stack([POINTS, fields["labels"]]))
    assert command.json(f"cluster {name} -k 3 -o out.parquet")["loss"] == fields["loss"]
    assert command.json("cluster out.parquet -k 3")["loss"] == fields["loss"]


def test_a_format_that_is_not_read_is_named(command):
    Path("t.arff").write_text(lines("% lab", "@relation t", "@attribute a numeric", "@data", ROWS))
    assert "is an ARFF file" in command.error("cluster t.arff -k 3")
