"""The command, as a user runs it."""

import csv
import gzip
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import cymedoids as cm
from cymedoids.cli import cluster, main, terminal

ROOT = Path(__file__).resolve().parents[2]
rng = np.random.default_rng(0)
POINTS = (rng.normal(size=(60, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], 20, axis=0)).round(3)
COLOURS = rng.choice(["red", "green", "blue"], 60)


def write(name, **columns):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return name


def write_points(name, **more):
    return write(name, **more, a=POINTS[:, 0], b=POINTS[:, 1])


def read(name, **dialect):
    with open(name, newline="", encoding="utf-8") as file:
        return list(csv.reader(file, **dialect))


@pytest.fixture(autouse=True)
def points_file(command):
    write_points("points.csv")


def assert_same(fields, result):
    assert fields["medoids"] == result.medoids.tolist()
    assert fields["labels"] == result.labels.tolist()
    assert fields["loss"] == pytest.approx(result.loss)


@pytest.mark.parametrize(
    ("options", "parameters"),
    [
        ("", {}),
        ("--metric cityblock", {"metric": "manhattan"}),
        (
            "--metric minkowski --metric-param p=3",
            {"metric": "minkowski", "metric_params": {"p": 3}},
        ),
        ("--method pam --threads 1", {"method": "pam"}),
        ("--method sample", {"method": "sample"}),
        ("--method alternate --seed 4", {"method": "alternate", "random_state": 4}),
        ("--method alternate --n-init 9", {"method": "alternate", "n_init": 9}),
        ("--no-scale", {"scale": False}),
        ("--metric euclidean", {"metric": "euclidean"}),
        ("--metric manhattan --scale", {"metric": "manhattan", "scale": True}),
        ("--n-init 1", {"n_init": 1}),
        ("--n-init auto", {}),
        ("--candidates 0-5,20,21,59", {"candidates": [0, 1, 2, 3, 4, 5, 20, 21, 59]}),
        ("--fixed 0,1", {"fixed": [0, 1]}),
        ("--time-limit 0", {"time_limit": 0}),
    ],
)
def test_options_reach_the_solver(command, options, parameters):
    result = cm.kmedoids(POINTS, 7, **{"scale": "metric" not in parameters} | parameters)
    fields = command.json(f"cluster points.csv -k 7 {options}")
    assert_same(fields, result)
    assert (fields["method"], fields["converged"]) == (result.method, result.converged)


def test_the_report_shows_representatives_as_written(command):
    Path("t.csv").write_text("town,v\nA,0.00\nB\x1b[2J,1.00\nC,2.00\nD,50\n")
    assert command.text("cluster t.csv -k 2 --method pam --no-scale") == (
        "Read      4 rows from t.csv\n"
        "Numbers   v\n"
        "Left out  town (names)\n"
        "Metric    euclidean\n"
        "Clusters  2\n"
        "Loss      2 (method pam)\n"
        "\n"
        "cluster  size  row  town         v\n"
        "      0     3    1  B\\x1b[2J  1.00\n"
        "      1     1    3  D           50\n"
    )


def test_k_is_chosen(command):
    assert_same(command.json("cluster points.csv"), cm.choose_k(POINTS, scale=True).best)
    assert command.json("cluster points.csv -k 4-6")["k_choice"]["ks"] == [4, 5, 6]
    assert "3, the best of 2 to 20 (silhouette" in command.text("cluster points.csv")
    assert "--min-size=40" in command.error("cluster points.csv --min-size 40")


def test_bounds(command):
    optimum = cm.kmedoids(POINTS, 7, method="exact", scale=True).loss
    proven = command.json("cluster points.csv -k 7 --method exact --time-limit 20")
    assert proven["converged"]
    assert proven["lower_bound"] == pytest.approx(optimum)
    rough = command.json("cluster points.csv -k 7 --method exact --gap 50%")
    assert 1e-6 < rough["gap"] <= 0.5
    other = command.json("cluster points.csv -k 7 --method alternate --bound")
    assert other["lower_bound"] <= optimum < other["loss"]
    assert "proven to be the optimum" in command.text("cluster points.csv --method exact")


def test_the_steps_share_one_time_limit(command, monkeypatch):
    limits = []

    def certify(*arguments, time_limit, **options):
        limits.append(time_limit)
        return cm.certify(*arguments, time_limit=time_limit, **options)

    monkeypatch.setattr(cluster, "certify", certify)
    monkeypatch.setattr(cluster, "time", SimpleNamespace(monotonic=iter([0, 0, 7] * 2).__next__))
    for limit in (10, 5):
        fields = command.json(f"cluster points.csv --bound --time-limit {limit}")
        assert fields["lower_bound"] <= fields["loss"]
    assert limits == [3, 0]


def test_scale_and_weights(command):
    write("t.csv", a=POINTS[:, 0] * 1e9, b=POINTS[:, 1])
    assert "a outweighs the rest" in command.text("cluster t.csv -k 3 --no-scale")
    assert_same(command.json("cluster t.csv -k 3"), cm.kmedoids(POINTS / POINTS.std(0), 3))
    write("t.csv", a=POINTS[:, 0] * 1e200, b=POINTS[:, 1])
    assert_same(command.json("cluster t.csv -k 3"), cm.kmedoids(POINTS / POINTS.std(0), 3))
    weights = np.arange(60) % 7
    write_points("w.csv", w=weights)
    expected = cm.kmedoids(POINTS, 3, sample_weight=weights, scale=True)
    assert_same(command.json("cluster w.csv -k 3 --weights w"), expected)
    assert "column 'a' is missing or negative" in command.error("cluster w.csv --weights a")


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("", np.arange(60) * 7, "row names"),
        ("n", range(1, 61), "row numbers"),
        ("customer_id", rng.permutation(60) * 1000, "identifiers"),
        ("Patient No.", np.arange(60) * 13, "identifiers"),
        ("order_number", np.arange(60) * 13, "identifiers"),
        ("card_number", 2**60 + np.arange(60) * 3, "identifiers"),
        ("Jahr", range(1961, 2021), "steps of one"),
        ("joined", 45_292 + np.arange(60) * 3, "spreadsheet dates"),
        ("CUSTOMERID", np.arange(60) * 13, "identifiers"),
        ("at", [f"{i % 12}:30" for i in range(60)], "dates"),
        ("vip", ["x", ""] * 30, "one word or empty"),
        ("userId", rng.permutation(60), "identifiers"),
        ("area", [f"{i * 997:05}" for i in range(60)], "identifiers"),
        ("who", [f"person {i % 55}" for i in range(60)], "names"),
        ("when", np.datetime64("2020-01-01") + np.arange(60), "dates"),
        ("site", ["Oslo"] * 60, "constant"),
        ("notes", [""] * 60, "empty"),
    ],
)
def test_columns_that_only_label_a_row_are_left_out(command, name, cells, reason):
    fields = command.json(f"cluster {write_points('t.csv', **{name: cells})} -k 3")
    assert fields["left_out"] == {name or "column1": reason}
    assert_same(fields, cm.kmedoids(POINTS, 3, scale=True))


@pytest.mark.parametrize(
    "name", ["NO", "humid", "acid", "uv_index", "LIPID", "index", "sales_to_date"]
)
def test_measurements_that_resemble_identifiers_are_used(command, name):
    write_points("t.csv", **{name: POINTS[:, 0]})
    assert command.json("cluster t.csv -k 2")["left_out"] == {}


@pytest.mark.parametrize("name", ["HUMID", "REL_HUMID", "URIC ACID", "PAID"])
def test_distinct_whole_measurements_in_capitals_are_used(command, name):
    write_points("t.csv", **{name: np.arange(60) * 13 % 97})
    assert command.json("cluster t.csv -k 2")["left_out"] == {}


@pytest.mark.parametrize("name", ["no", "phone", "row", "copy_number"])
def test_counts_that_repeat_are_not_identifiers(command, name):
    write_points("t.csv", **{name: np.arange(60) % 3})
    assert command.json("cluster t.csv -k 2")["left_out"] == {}


@pytest.mark.parametrize(("name", "start"), [("age", 0), ("Year", 1961), ("depth_m", 1), ("x", 0)])
def test_a_quantity_in_steps_of_one_is_not_taken_for_row_numbers(command, name, start):
    write_points("t.csv", **{name: range(start, start + 60)})
    assert command.json("cluster t.csv -k 2")["left_out"] == {}


def test_candidates_may_be_a_column_and_hold_for_every_step(command):
    allowed = np.arange(60) % 7 == 0
    write_points("t.csv", site=np.where(allowed, "yes", "no"))
    fields = command.json("cluster t.csv --candidates SITE --bound")
    assert_same(fields, cm.choose_k(POINTS, candidates=allowed, scale=True).best)
    assert fields["left_out"] == {"site": "candidates"}
    assert fields["gap"] < 1e-6
    assert "needs yes or no" in command.error("cluster t.csv --candidates a")


def test_rows_are_counted_in_the_file_though_some_have_no_cluster(command):
    write("t.csv", who=list("pqrstu"), a=["", 1, 2, 3, 50, 51])
    fields = command.json("cluster t.csv -k 2 --fixed 1 --candidates 5 -o out.csv")
    assert (fields["medoids"], fields["labels"]) == ([1, 5], [-1, 0, 0, 0, 1, 1])
    assert read("out.csv")[1:3] == [["p", "", "", "0", ""], ["q", "1", "0", "1", "0.0"]]
    assert "row 0 is not among" in command.error("cluster t.csv -k 2 --fixed 0")


def test_two_spellings_stay_apart_on_request_or_where_they_are_all_there_is(command):
    write("t.csv", c=["red", "blue", "red", "Red.", "blue"], gene=["AA", "Aa", "aa", "Aa", "AA"])
    assert command.json("cluster t.csv -k 2 --columns c")["loss"] == 0
    assert command.json("cluster t.csv -k 2 --columns c --categorical c")["loss"] == 1
    assert command.json("cluster t.csv -k 2 --columns gene")["loss"] == 1


def test_booleans_count_as_in_the_function(command):
    columns = {"p": POINTS[:, 0] > 1, "q": POINTS[:, 1] > 0, "a": POINTS[:, 0]}
    expected = cm.kmedoids(columns, 3, metric="gower")
    assert_same(command.json(f"cluster {write('t.csv', **columns)} -k 3"), expected)


def test_categorical_booleans_are_two_equal_categories(command):
    columns = {"p": POINTS[:, 0] > 1, "q": POINTS[:, 1] > 0, "a": POINTS[:, 0]}
    expected = cm.kmedoids(columns, 3, metric="gower", metric_params={"types": {"p": "nominal"}})
    fields = command.json(f"cluster {write('t.csv', **columns)} -k 3 --categorical p --save m")
    assert_same(fields, expected)
    assert command.json("predict m t.csv")["distances"] == pytest.approx(expected.distances)
    assert cm.load("m").predict(columns).tolist() == fields["labels"]


def test_a_chosen_column_of_ticks_tells_rows_apart(command):
    write_points("t.csv", vip=["x", "", ""] * 20)
    assert sorted(command.json("cluster t.csv -k 2 --columns vip")["sizes"]) == [20, 40]


def test_options_without_effect_do_not_pass_in_silence(command):
    fields = command.json("cluster points.csv -k 2 --columns a --categorical b")
    assert fields["left_out"] == {"b": "not in --columns"}
    assert "--categorical" in command.error("cluster points.csv --metric-param types=nominal")


def test_output_keeps_a_byte_order_mark_and_adds_none(command):
    Path("marked.csv").write_text(Path("points.csv").read_text(), "utf-8-sig")
    for name, start in (("points.csv", b"a,b"), ("marked.csv", b"\xef\xbb\xbfa,b")):
        command.text(f"cluster {name} -k 2 -o out.csv")
        assert Path("out.csv").read_bytes().startswith(start)


def test_choice_of_columns(command):
    write_points("t.csv", id=range(60), day=np.datetime64("2020-01-01") + np.arange(60))
    for options, columns in {
        "--columns ID B": {"id": "number", "b": "number"},
        "--columns day,a": {"day": "date", "a": "number"},
        "--columns ?": {"a": "number", "b": "number"},
        "--ignore a": {"b": "number"},
        "--categorical a": {"a": "category", "b": "number"},
    }.items():
        assert command.json(f"cluster t.csv -k 2 {options}")["columns"] == columns


def test_gower_keeps_a_chosen_column_that_it_would_leave_out(command):
    write("t.csv", id=range(60), colour=["red"] * 59 + ["blue"])
    assert command.json("cluster t.csv -k 1 --columns id colour")["loss"] > 7


def test_chosen_dates_count_in_days(command):
    write("t.csv", a=["1970-01-02", "1970/01/03 12:00", "19700104"], b=["01/02/1970"] * 3)
    assert command.json("cluster t.csv -k 1 --columns a --no-scale")["loss"] == 2
    assert "line 2, column 'b' holds '01/02/1970'" in command.error("cluster t.csv --columns b")


def test_categories_and_gaps_bring_gower(command):
    write_points("t.csv", colour=COLOURS)
    columns = {"colour": COLOURS.astype(object), "a": POINTS[:, 0], "b": POINTS[:, 1]}
    assert_same(command.json("cluster t.csv -k 4"), cm.kmedoids(columns, 4, metric="gower"))
    assert "gower, since column 'colour' holds categories" in command.text("cluster t.csv -k 4")
    assert "Pass --metric gower" in command.error("cluster t.csv --metric cosine")
    assert command.json("cluster t.csv -k 3 --metric hamming --columns colour")["loss"] == 0
    write_points("gap.csv", c=["", *POINTS[1:, 0]])
    assert "column 'c' is missing" in command.error("cluster gap.csv --metric cosine")


def test_series_of_unequal_length(command):
    Path("t.csv").write_text("a,b,c,d\n0,5,9,\n0,5,5,9\n7,1,,\n7,7,1,1\n")
    assert command.json("cluster t.csv -k 2 --metric dtw")["loss"] == 0


def test_sequences_and_strings(command):
    Path("t.csv").write_text("id,a,b,c\n1,school,job,job\n2,school,job,\n3,school,job,job\n")
    fields = command.json("cluster t.csv -k 1 --metric optimal_matching")
    assert (fields["loss"], list(fields["columns"])) == (1, ["a", "b", "c"])
    write("t.csv", a=["x", "y", "y"], b=["y", "y", "y"])
    line = "cluster t.csv -k 1 --metric optimal_matching --metric-param "
    assert command.json(line + 'substitution={"x":{"y":0.25}}')["loss"] == 0.25
    write("t.csv", id=["s1", "s2", "s3"], dna=["ACGT", "ACGA", "TCGT"])
    assert command.json("cluster t.csv -k 1 --metric hamming --save model")["loss"] == 0.5
    assert command.json("predict model t.csv")["distances"] == [0, 0.25, 0.25]
    pytest.importorskip("rapidfuzz")
    assert command.json("cluster t.csv -k 1 --metric levenshtein")["loss"] == 2
    write("t.csv", word=["kitten", "mitten", "mittens"], n=[1, 5, 2])
    assert command.json("cluster t.csv -k 1 --metric levenshtein")["loss"] == 2


def test_places_are_known_by_their_names(command):
    write("t.csv", lon=[179, -179], lat=[0, 0])
    line = "cluster t.csv -k 1 --metric haversine --metric-param units=degrees"
    assert command.json(line)["loss"] == pytest.approx(222.4, abs=0.1)
    write("t.csv", Latitude=[10, 10], size=[3, 4], Longitude=[179, -179])
    assert "--metric haversine compares places" in command.text("cluster t.csv -k 1")
    assert command.json("cluster t.csv -k 1 --metric haversine")["loss"] == pytest.approx(
        219, abs=1
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("absent.csv", "absent.csv: No such file"),
        ("points.csv -k 61", "-k is 61, but there are only 60 rows"),
        ("points.csv --columns c", "has no column 'c'. Its columns are a, b"),
        ("points.csv --ignore a b", "no column to cluster by"),
        ("points.csv --metric taxi", "'taxi'"),
        ("points.csv --metric costs --scale", "--scale would distort"),
        ("points.csv --encoding hex", "encoding 'hex' is unknown"),
        ("points.csv --skip 58 --no-header", "too few to choose k"),
        ("points.csv -o no/out.csv", "does not exist"),
        (f"dirty.csv -o {'n' * 300}.csv", "nnn.csv: "),
        ("points.csv -o .", "is a folder"),
        ("points.csv -o out.xlsx", "not .xlsx"),
        ("points.csv --plot out.csv", ".png"),
        ("points.csv --plot a.png -o a.png", "both name"),
        ("points.csv -o - --json", "both print"),
        ("dirty.csv -o out.csv", "dirty.csv, line 5, column 'c' holds 'oops'"),
    ],
)
def test_errors_name_the_cause_and_write_nothing(command, line, message):
    write_points("dirty.csv", c=[4, 1, 3, "oops", *range(56)])
    assert message in command.error(f"cluster {line}")
    assert sorted(os.listdir()) == ["dirty.csv", "points.csv"]


def test_the_options_that_errors_name_read_the_file(command):
    text = Path("points.csv").read_text().replace(",", ";").replace(".", ",")
    Path("t.csv").write_text("Größen\n" + text, "cp1252")
    assert command.error("cluster t.csv -k 3").endswith(" --encoding cp1252\n")
    expected = cm.kmedoids(POINTS, 3, scale=True)
    assert_same(command.json("cluster t.csv -k 3 --encoding cp1252"), expected)
    Path("u.csv").write_text("yes:no\nyes:yes\nno:yes\n")
    assert "--no-header" in command.error("cluster u.csv -k 1 --delimiter :")
    assert len(command.json("cluster u.csv -k 1 --delimiter : --no-header")["labels"]) == 3


TEXT = ["007", "=1+1", 'say "hi", twice', "two\r\nlines", "tab\there", "Zürich", "1.50", "NA"]


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.tsv", "\t")])
def test_output_keeps_every_cell(command, name, delimiter):
    write("t.csv", note=TEXT, cluster=[f"{v:.2f}" for v in POINTS[:8, 0]])
    fields = command.json(f"cluster t.csv -k 2 --columns cluster -o {name}")
    header, *rows = read(name, delimiter=delimiter)
    assert header == ["note", "cluster", "cluster_2", "is_medoid", "distance"]
    assert [row[:2] for row in rows] == read("t.csv")[1:]
    assert [int(row[2]) for row in rows] == fields["labels"]
    assert [i for i, row in enumerate(rows) if row[3] == "1"] == sorted(fields["medoids"])


def test_output_can_be_clustered_again(command):
    first = command.json("cluster points.csv -k 3 -o out.csv.gz")
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).startswith(b"a,b,cluster,is_medoid,")
    assert command.json("cluster out.csv.gz -k 3")["loss"] == first["loss"]


def test_parquet_in_and_out(command):
    parquet = pytest.importorskip("pyarrow.parquet")
    codes = [f"{i:05}" for i in range(8)]
    write("t.csv", note=TEXT, code=codes, n=[3, 1] * 4, a=POINTS[:8, 0])
    fields = command.json("cluster t.csv -k 2 --columns a -o t.parquet")
    saved = parquet.read_table("t.parquet")
    assert (saved["note"].to_pylist(), saved["code"].to_pylist()) == (TEXT, codes)
    assert list(map(str, saved.schema.types[2:4])) == ["int64", "double"]
    assert saved["cluster"].to_pylist() == fields["labels"]
    assert command.json("cluster t.parquet -k 2 --columns a -o u.parquet")["loss"] == fields["loss"]
    assert parquet.read_table("u.parquet").select(range(7)).equals(saved)
    command.text("cluster t.parquet -k 2 --columns a -o u.csv")
    assert [row[0] for row in read("u.csv")[1:]] == [TEXT[0], "'=1+1", *TEXT[2:]]


def test_parquets_categories_keep_their_order(command):
    pandas = pytest.importorskip("pandas")
    sizes = pandas.Categorical(["S", "M", "L", "S", "L"], ["S", "M", "L"], ordered=True)
    codes = pandas.Categorical(["1", "2", "9", "1", "9"])
    pandas.DataFrame({"size": sizes, "code": codes}).to_parquet("t.parquet")
    assert command.json("cluster t.parquet -k 1 --columns size")["loss"] == 4 * 0.5
    assert command.json("cluster t.parquet -k 1 --columns code")["loss"] == 3


def test_parquets_index_and_lists_are_no_features(command):
    pandas = pytest.importorskip("pandas")
    columns = {"a": POINTS[:, 0], "b": POINTS[:, 1], "vector": list(POINTS)}
    pandas.DataFrame(columns, pandas.Index(np.arange(60) ** 2, name="shop")).to_parquet("t.parquet")
    fields = command.json("cluster t.parquet -k 3")
    assert fields["left_out"] == {"vector": "lists or records", "shop": "row names"}
    assert_same(fields, cm.kmedoids(POINTS, 3, scale=True))
    assert "holds lists" in command.error("cluster t.parquet --columns vector")


def test_the_input_is_never_replaced(command):
    before = Path("points.csv").read_bytes()
    os.link("points.csv", "alias.csv")
    for name in ("points.csv", "./points.csv", "alias.csv"):
        assert "is the input file" in command.error(f"cluster points.csv -k 2 -o {name}")
    assert Path("points.csv").read_bytes() == before


def test_a_failed_write_leaves_the_old_file(command, monkeypatch):
    def fail(*_):
        raise OSError("disk full")

    Path("out.csv").write_text("precious")
    monkeypatch.setattr(os, "fsync", fail)  # after the rows have been written
    assert "out.csv: disk full" in command.error("cluster points.csv -k 2 -o out.csv")
    assert Path("out.csv").read_text() == "precious"
    assert sorted(os.listdir()) == ["out.csv", "points.csv"]


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_request_to_end_leaves_no_draft(command):
    program = (
        "import os, signal, cymedoids.cli;"
        "os.fsync = lambda _: os.kill(os.getpid(), signal.SIGTERM);"
        "cymedoids.cli.main('cluster points.csv -k 2 -o out.csv'.split())"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(cm.__file__).parents[1])}
    assert subprocess.run([sys.executable, "-c", program], env=environment).returncode == 143
    assert os.listdir() == ["points.csv"]


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz"])
def test_output_is_packed_as_its_name_says(command, ending):
    command.text(f"cluster points.csv -k 2 -o out.csv.{ending}")
    assert b".tmp" not in Path(f"out.csv.{ending}").read_bytes()
    assert not Path(f"out.csv.{ending}").read_bytes().startswith(b"a,b")
    assert len(command.json(f"cluster out.csv.{ending} -k 2")["labels"]) == 60


def test_output_keeps_quotes_spaces_and_totals(command):
    lines = ["who,a", '"007",1.0', '"Al" Y, $2', "Bo,3 ", "Cy,50", "Total,56"]
    Path("t.csv").write_text("\n".join(lines))
    command.text("cluster t.csv -k 2 -o out.csv")
    written = Path("out.csv").read_text().splitlines()
    assert [line.rsplit(",", 3)[0] for line in written] == lines
    assert written[-1] == "Total,56,,0,"


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_output_goes_through_a_link_and_keeps_the_mode(command):
    Path("private.csv").touch(0o600)
    os.symlink("private.csv", "link.csv")
    command.text("cluster points.csv -k 2 -o link.csv")
    assert len(read("private.csv")) == 61
    assert os.stat("private.csv").st_mode & 0o777 == 0o600


def test_a_pipeline_needs_numpy_alone(command):
    program = (
        "import runpy, sys;"
        "sys.modules.update(dict.fromkeys('pandas pyarrow narwhals scipy matplotlib'.split()));"
        "runpy.run_module('cymedoids', run_name='__main__')"
    )
    root = str(Path(cm.__file__).parents[1])
    done = subprocess.run(
        [sys.executable, "-c", program, "cluster", "-", "-k", "3", "-o", "-"],
        input=Path(write_points("t.csv", colour=COLOURS)).read_text(),
        env=os.environ | {"PYTHONPATH": root},
        capture_output=True,
        text=True,
    )
    assert "60 rows from standard input" in done.stderr
    assert done.stdout.startswith("colour,a,b,cluster,is_medoid,distance\n")
    assert done.stdout.count("\n") == 61


def test_a_terminal_gets_a_bar_that_is_wiped(command, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(terminal, "BAR_DELAY", 0)
    assert main(["cluster", "points.csv"]) == 0
    bar = capsys.readouterr().err
    assert "\rreading" in bar
    assert "\rchoose k" in bar
    assert bar.endswith(" \r")


def test_plots(command):
    pytest.importorskip("matplotlib")
    command.text(f"cluster {write_points('t.csv', colour=COLOURS)} --plot t.svg")
    assert "principal coordinate 1 (gower)" in Path("t.svg").read_text()
    assert "number of clusters" in Path("t.svg").read_text()
    command.text("cluster points.csv -k 3 --scale --plot t.png")
    assert Path("t.png").read_bytes().startswith(b"\x89PNG")
    command.text(f"summarize {write_transactions()} --plot s.svg")
    assert "expected support" in Path("s.svg").read_text()


LOW = rng.integers(0, 4, (40, 2)).astype(float)
HIGH = LOW + rng.integers(1, 5, (40, 2))


def write_transactions():
    return write("days.csv", p_min=LOW[:, 0], p_max=HIGH[:, 0], q_min=LOW[:, 1], q_max=HIGH[:, 1])


@pytest.mark.parametrize(
    ("options", "mining", "settings"),
    [
        ("", {}, {}),
        ("--min-support 2% --density normal", {"min_support": 0.02, "density": "normal"}, {}),
        ("--resolution p=2", {"resolution": {"p": 2}}, {}),
        ("-w 0.9 --xi 0.3 --delta 3", {}, {"w": 0.9, "xi": 0.3, "delta": 3}),
        ("--method alternate", {}, {"method": "alternate"}),
        ("--resolution none --max-attributes 1", {"resolution": None, "max_attributes": 1}, {}),
        ("-k 3", {}, {"n_clusters": 3}),
    ],
)
def test_summarize_transactions(command, options, mining, settings):
    patterns = cm.mine(
        LOW, HIGH, attributes=["p", "q"], **{"min_support": 0.05, "resolution": "auto"} | mining
    )
    summary = cm.summarize(patterns, **settings)
    line = f"summarize {write_transactions()} {options}"
    assert_same(command.json(line), summary)
    assert command.text(line).endswith(f"\n{summary}\n")


def test_summarize_says_which_columns_it_left_out(command):
    write("t.csv", p_min=LOW[:, 0], p_max=HIGH[:, 0], min_q=LOW[:, 1], max_q=HIGH[:, 1])
    assert "Left out min_q (not NAME_min or NAME_max), max_q" in command.text("summarize t.csv")
    assert list(command.json("summarize t.csv")["left_out"]) == ["min_q", "max_q"]


def test_readings_are_grouped_by_several_columns_and_not_mined_for_the_hour(command):
    p, q = np.concatenate([LOW, HIGH]).T
    month, day = np.divmod([*range(40)] * 2, 10)
    hour, sky = [0] * 40 + [12] * 40, ["clear", "dull"] * 40
    write("t.csv", month=month, day=day, hour=hour, sky=sky, p=p, q=q)
    fields = command.json("summarize t.csv --by month,day")
    assert_same(fields, cm.summarize(cm.mine(LOW, HIGH, 0.05, attributes=["p", "q"])))
    assert fields["left_out"] == {"hour": "time", "sky": "categories"}
    assert "no readings" in command.error("summarize t.csv --by day --columns day")


def test_summarize_patterns_and_readings(command):
    patterns = cm.mine(LOW, HIGH, 0.05, attributes=["p", "q"])
    patterns.to_csv("patterns.csv")
    summary = cm.summarize(patterns)
    assert_same(command.json("summarize patterns.csv -o out.csv"), summary)
    Path("upper.csv").write_text(Path("patterns.csv").read_text().upper())
    assert_same(command.json("summarize upper.csv"), summary)
    summary.to_csv("expected.csv")
    assert read("out.csv") == read("expected.csv")
    p, q = np.concatenate([LOW, HIGH]).T
    write("readings.csv", day=[*range(40)] * 2, p=p, q=q)
    assert_same(command.json("summarize readings.csv --by day"), summary)
    assert command.json("summarize readings.csv --by day --columns q")["attributes"] == ["q"]


def test_raw_readings_give_one_page_and_what_python_gives(command):
    pandas = pytest.importorskip("pandas")
    shutil.copy(ROOT / "examples" / "jfk-hourly.csv", "jfk.csv")
    days = cm.Transactions.from_readings(pandas.read_csv("jfk.csv"), "date")
    patterns = days.mine(0.05, resolution="auto")
    fields = command.json("summarize jfk.csv --by date")
    assert_same(fields, cm.summarize(patterns))
    assert (fields["resolution"], fields["left_out"]) == (patterns.resolution, days.left_out)
    lines = command.text("summarize jfk.csv").splitlines()
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 100


def test_timestamps_are_grouped_by_period(command):
    hours = np.arange("2024-01-01", "2024-01-15", 6, dtype="datetime64[h]").astype("datetime64[m]")
    write("t.csv", when=list(map(str, hours)), temp=rng.random(56))
    assert "14 transactions (one a day, by when)" in command.text("summarize t.csv --by when")
    assert "2 transactions (one a week, by when)" in command.text("summarize t.csv --period week")
    assert "longer --period" in command.error("summarize t.csv --period hour")
    assert "no two rows have the same when" in command.error("summarize t.csv --period none")


def test_attributes_that_move_together_give_short_patterns(command):
    ends = {"min": [0] * 4, "max": [1] * 4}
    write("t.csv", **{f"p{number}_{end}": ends[end] for number in range(9) for end in ends})
    assert "at most 3 attributes" in command.text("summarize t.csv")
    assert command.json("summarize t.csv --max-attributes 9")["n_patterns"] == 2**9 - 1


def test_summarize_errors(command):
    write("bad.csv", p_min=[0, 5], p_max=[1, 2], support=[1, 1])
    assert "bad.csv, line 3" in command.error("summarize bad.csv")
    assert "leave out --min-support" in command.error("summarize bad.csv --min-support 0.1")
    assert "NAME_min" in command.error("summarize points.csv")
    too_many = command.error(f"summarize {write_transactions()} --max-patterns 2")
    assert "raise --min-support" in too_many


def test_the_manuals_commands_run(command, capsys):
    pytest.importorskip("matplotlib")
    shutil.copytree(ROOT / "examples", "examples")
    manual = (ROOT / "docs" / "command.md").read_text("utf-8")
    lines = re.findall(r"(?m)^(?:\$ )?cymedoids (.*)", manual)
    assert len(lines) > 3
    assert f"{lines[0]}\n{command.text(lines[0])}```" in manual
    for line in lines[1:]:
        assert main(shlex.split(line)) == 0, capsys.readouterr().err


def test_outliers_and_opening_costs(command):
    fields = command.json(
        "cluster points.csv -k 2 --no-scale --outlier-distance 4 -o out.csv --bound"
    )
    assert_same(fields, cm.kmedoids(POINTS, 2, outlier_distance=4))
    assert [row[2] for row in read("out.csv")].count("") == 20
    assert "20 rows beyond 4" in command.text(
        "cluster points.csv -k 2 --no-scale --outlier-distance 4"
    )
    prices = np.arange(60) % 7 + 20
    write_points("priced.csv", rent=prices)
    for line, cost in (
        ("points.csv --opening-cost 30", 30),
        ("priced.csv --opening-cost rent", prices),
    ):
        fields = command.json(f"cluster {line} --no-scale --bound")
        assert_same(fields, cm.kmedoids(POINTS, None, opening_cost=cost))
    write(
        "sites.csv", town=["p", "fixed", "q", "r"], A=[1, 9, 5, 4], B=[4, 1, 1, 2], C=[2, 1, 9, 9]
    )
    fields = command.json("cluster sites.csv --metric costs --opening-cost fixed")
    assert (fields["medoids"], fields["loss"], fields["labels"]) == ([1, 2], 7, [1, -1, 0, 0])
    assert "Opening   3," in command.text("cluster sites.csv --metric costs --opening-cost 99,3,99")
    assert "settles k" in command.error("cluster points.csv -k 2-4 --opening-cost 3")
    assert "needs one number" in command.error("cluster points.csv --outlier-distance 3")
