"""Tables as people save them give the clean table's values, or an error that names the cause."""

import csv
import gzip
import io
import sys
import zipfile

import numpy as np
import pytest

from cymedoids._table import TableError, blocks, errors, read_batches, read_table

CLEAN = 'name,x,y\n"Oslo, NO",1.5,-2\nZürich,,3e2\nLima,0.25,7\n'


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


def assert_clean(table):
    assert table.names[:3] == ["name", "x", "y"]
    assert table.text("name").tolist() == ["Oslo, NO", "Zürich", "Lima"]
    np.testing.assert_array_equal(table.numbers("x"), [1.5, np.nan, 0.25])
    np.testing.assert_array_equal(table.numbers("y"), [-2, 300, 7])


def separated(by):
    return CLEAN.replace(",", by).replace(f"Oslo{by}", "Oslo,")


SAVED = {
    "clean": CLEAN,
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "bars": separated("|"),
    "spaces after separators": separated(", "),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "no last line end": CLEAN.rstrip(),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "missing as NA": CLEAN.replace(",,", ",NA,"),
    "typeset minus": CLEAN.replace("-", "−"),
    "title": "Cities\n\n" + CLEAN,
    "title in a sheet": "Cities,,\nYear,2024,\n,,\n" + CLEAN,
    "comments": "# by me, here, today\n" + CLEAN.replace("Lima", "# checked\nLima"),
    "long preamble": "# a line; of prose\n" * 400 + CLEAN,
    "notes below": CLEAN + "\nSource: atlas, page 7\n* estimated,,\n",
    "units": CLEAN.replace("y\n", "y\n,(km),(km)\n"),
    "a rule": CLEAN.replace("y\n", "y\n---,-,-\n"),
    "full-width digits": CLEAN.replace("1.5", "１．５"),
    "declared separator": "sep=:\n" + separated(":"),
    "header again": CLEAN.replace("Lima", "\ufeffname,x,y\nLima"),
    "decimal commas": separated(";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("0.25", '"0,25"'),
    "accounting": CLEAN.replace("-2", "($2.00)").replace("3e2", "$300"),
    "percent": CLEAN.replace("1.5", "1.5%").replace("0.25", "0.25 %"),
    "aligned": 'name      x     y\n"Oslo, NO" 1.5\t-2 \n Zürich  .  3e2\nLima 0.25 7\n',
    **{f"missing as {mark}": CLEAN.replace(",,", f",{mark},") for mark in ("?", ".", "-", "None")},
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_clean_table(read, form):
    assert_clean(read(SAVED[form]))


@pytest.mark.parametrize(
    ("content", "cause", "option"),
    [
        (
            CLEAN.replace(",,", ",unknown,"),
            "line 3, column 'x' holds 'unknown'",
            ("missing", "unknown"),
        ),
        (CLEAN.encode("cp1252"), "not utf-8", ("encoding", "cp1252")),
    ],
)
def test_an_error_names_the_option_that_reads_the_file(read, content, cause, option):
    with pytest.raises(TableError, match=cause) as caught:
        read(content).numbers("x")
    assert caught.value.option == option
    assert_clean(read(content, **dict([option])))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n\n3\n", "line 4 has 1 cell"),
        ("x,y\n1,2\nPart two\n3,4\n", "line 3 has 1 cell"),
        ("n,x\nAl,oops\nBo,1\nCy,2\nDi,4\n", "line 2, column 'x' holds 'oops'"),
        ("n,x\nAl,1,5\nBo,2,5\n", "decimal commas"),
        ("x age\n9 12 years\n11 16 years\n", "line 2 has 3 cells, but the header has 2"),
        ("x,y\n5%,1\n0.07,2\n9%,3\n", "other cells are in %"),
        ("x,y\n$5,1\n€7,2\n$9,3\n", "one unit"),
        ("x;y\n1.5;1\n2,5;2\n", "the decimal mark is '.'"),
        ('x,y\n"5 inch,1\n7,2\n"big" one,3\n', "line 2 has a lone quote"),
        ('{"x": {"0": 1, "1": 2}}', "not records"),
        ('{"x": 1}\n{"x": 2\n{"x": 3}\n', "cannot be read as JSON"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"\x93NUMPY and no more", "as an array"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "decimal commas"),
        ('x,y\n1,2\n3,"a\n4,b\n', "line 3 opens a quote"),
        ("x,y\n1,2\n\noops,3\n4,5\n", "line 4, column 'x' holds 'oops'"),
        ("x,y\n1,2\ninf,3\n", "line 3, column 'x' is infinite"),
        ("x,y\n2020_01,2\n", "holds '2020_01'"),
        ("x;y\n375;2\n1.309;3\n", "may separate thousands"),
        ("x\ty\n375\t2\n1.309\t3\n", "may separate thousands"),
        (b"PK\x03\x04", "cannot be unpacked as zip"),
        (b"PAR1 and no more", "Parquet"),
    ],
)
def test_faults_are_named(read, content, cause):
    with pytest.raises((TableError, ImportError), match=cause):
        read(content).numbers("x")


def test_a_point_is_decimal_when_said_or_shown(read):
    assert read("x;y\n375;2\n1.309;3\n", decimal=".").numbers("x")[1] == 1.309
    assert read("x;y\n375;2.5\n1.309;3\n").numbers("x")[1] == 1.309


def test_one_column_with_decimal_commas_is_not_two_of_integers(read):
    for header in ("x\n", ""):
        table = read(header + "8,5\n1,25\n", decimal=",")
        assert [table.numbers(name).tolist() for name in table.names] == [[8.5, 1.25]]
    assert read("x\n8,5\n1,25\n").numbers("x").tolist() == [8.5, 1.25]
    assert read("x,y\n8,5\n1,25\n", decimal=",").names == ["x", "y"]


def test_headers(read):
    assert read("5,2\n3,4\n").columns["column1"].tolist() == [5, 3]
    assert read("land,2019,2020\nPeru,1,2\n").names == ["land", "2019", "2020"]
    assert read(",x\n0,1\n").names == ["column1", "x"]
    assert read("1.5,oops,2\n2.5,3,4\n3.5,4,5\n").n_rows == 3
    assert read("x y\n201 108\n307 999\n").names == ["x", "y"]
    assert read("colour,x\n#f00,1\n#0f0,\n#00f,2\n").n_rows == 3
    assert read("n,1h,2h\nAl,1,2\n").names == ["n", "1h", "2h"]
    assert read("n,x,c\nAl,?,b\nBo,2,a\nCy,3,b\n").n_rows == 3
    assert read("Oslo,1.5\nLima,2\n").n_rows == 2
    assert read("# x y\n1.5 2\n3.5 4\n").names == ["x", "y"]
    assert read("400.5,401,401.5\n" + "0.3,0.1,0.2\n0.4,0.3,0.1\n" * 3).n_rows == 6
    for unclear in ("400,410\n" + "3,1\n2,2\n" * 3, "red,big\nblue,big\n"):
        with pytest.raises(TableError, match="header may be missing"):
            read(unclear)
        assert read(unclear, header=True).n_rows == read(unclear, header=False).n_rows - 1


def test_the_header_of_an_unnamed_series_is_not_a_row(read):
    assert read(",0\n0,1.5\n1,2.5\n").numbers("0").tolist() == [1.5, 2.5]
    assert read(",0,1\n0,1.5,7\n1,2.5,8\n").numbers("1").tolist() == [7, 8]
    assert read("0\n" + "1.5\n2.0\n" * 3).n_rows == 6
    assert read("0\n1\n2.5\n").n_rows == 3


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("row", ["{},1,2", "1,{},2", "1,2,{}"])
@pytest.mark.parametrize("between", [[], ["Lima"]])
def test_ditto_marks_do_not_swallow_rows(read, row, between, end):
    rows = map(row.format, ["Oslo", '"', *between, '"', "Rome"])
    with pytest.raises(TableError, match="line 3 has a lone quote"):
        read(end.join(["a,b,c", *rows]))


def test_delimiter(read):
    assert read("x:y\n1:2\n", delimiter=":").names == ["x", "y"]
    assert read("5.0 2.0\n3.0 4.0\n").columns["column2"].tolist() == [2, 4]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "2", "oops"], "number"),
        (["$5", "$7", "$1,200"], "number"),
        (["5 kg", "7 kg", "12%"], "number"),
        (["1", "2", "2", "1", "1", "many"], "text"),
        (["17", "A/5 21", "35", "PC 17", "C 3", "99", "12"], "text"),
        (["-", "-", "-", "-", "1", "2", "3"], "number"),
        (["5min", "12min", "2h"], "number"),
        (["8:30", "23:59:01", "7:15 PM"], "date"),
        (["1st", "2nd", "3rd"], "text"),
        (["red", "blue", "7"], "text"),
        (["2020-01-31", "3/4/2020", "4 March 2020"], "date"),
        (["", "NA"], "empty"),
    ],
)
def test_kinds(read, cells, kind):
    assert read("a;b\n" + "".join(f"{cell};1\n" for cell in cells)).kind("a") == kind


def test_na_is_a_word_among_country_codes(read):
    table = read("land,colour\nNA,NA\nZA,red\n")
    assert table.text("land").tolist() == ["NA", "ZA"]
    assert table.text("colour").tolist() == [None, "red"]


@pytest.mark.parametrize("block", [1, 70, 500])
def test_random_tables_equal_what_was_written(read, monkeypatch, block):
    rng = np.random.default_rng(block)
    words = ["a", "b, c", 'say "hi"', "two\nlines", "x\n\ny", "#", "007", "=1+1", ""]
    rows = [[repr(rng.normal()), str(rng.choice(words)), "007"] for _ in range(200)]
    rows[90][0], rows[150][2] = "", "late word"
    text = io.StringIO()
    csv.writer(text).writerows([["x", "word", "code"], *rows])
    monkeypatch.setattr(blocks, "ROWS_IN_A_BLOCK", block)
    table = read(text.getvalue(), delimiter=",")
    assert table.cells(range(200)) == rows
    assert table.cells([150, 3]) == [rows[150], rows[3]]
    np.testing.assert_array_equal(table.numbers("x"), [float(row[0] or "nan") for row in rows])
    assert table.text("word").tolist() == [row[1] or None for row in rows]
    assert table.text("code").tolist() == [row[2] for row in rows]
    line = 2 + sum(1 + row[1].count("\n") for row in rows[:150])
    with pytest.raises(TableError, match=f"line {line}, column 'code'"):
        table.numbers("code")


def test_gzip(read):
    assert_clean(read(gzip.compress(CLEAN.encode()), "table.csv.gz"))


def test_damaged_gzip_is_named(read):
    whole = gzip.compress(CLEAN.encode())
    for content in (whole[:12], whole[:-9], whole[:10] + b"\xff" * 30):
        with pytest.raises(TableError, match=r"t\.csv\.gz cannot be unpacked as gzip"):
            read(content, "t.csv.gz")


def test_an_encoding_is_named_and_never_guessed(read):
    with pytest.raises(TableError, match=r"not utf-8.*utf-16"):
        read(CLEAN.encode("utf-16"))
    assert_clean(read(CLEAN.encode("utf-16"), encoding="utf-16"))


def test_codes_that_are_equal_as_numbers_stay_apart(read, tmp_path):
    codes = ["1.1", "1.10", "007", "7", str(2**60), str(2**60 + 1)]
    table = read("code,x\n" + "".join(f"{code},1\n" for code in [*codes, "NA"]))
    assert table.text("code").tolist() == [*codes, None]
    pandas = pytest.importorskip("pandas")
    pandas.DataFrame({"code": [2**60, 2**60 + 1]}).to_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet").text("code").tolist() == codes[-2:]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,309", "375", "2,000.5"], [1309, 375, 2000.5]),
        (["1.309", "375", "2.000,5"], [1309, 375, 2000.5]),
        (["1 309,5", "−3,25", "1\u202f000"], [1309.5, -3.25, 1000]),
        (["1'309.50", "CHF 12"], [1309.5, 12]),
        (["12,34,567", "₹5"], [1234567, 5]),
        (["-$1,200.00", "$-3", "(4.5)", "6-"], [-1200, -3, -4.5, -6]),
        (["1,309", "2,100"], [1.309, 2.1]),
        (["7 kg", "0", "8.5kg"], [7, 0, 8.5]),
    ],
)
def test_numbers_as_people_write_them(read, cells, values):
    table = read("x;y\n" + "".join(f"{cell};1\n" for cell in cells))
    assert table.numbers("x").tolist() == values
    assert table.notes


def test_marks_for_gaps_hold_for_numbers_however_spelt_and_for_words(read):
    table = read("x,c\n-999.0,void\n2,None\n", missing=["-999", "void"])
    np.testing.assert_array_equal(table.numbers("x"), [np.nan, 2])
    assert table.text("c").tolist() == [None, "None"]


def test_totals_are_left_out_only_if_they_add_up(read):
    rows = "n,x\n11,$1\n12,$2\n14,$4\n"
    table = read(rows + "Total,$7\n")
    assert (table.numbers("n").tolist(), table.whole.n_rows) == ([11, 12, 14], 4)
    assert read(rows + "Total,$9\n").n_rows == 4


def test_batches_hold_the_rows_of_the_whole_table(read, tmp_path):
    table = read("x;c\n1,5;a\n" + "".join(f"{i}.000;b\n" for i in range(1, 1000)) * 2)
    batches = list(read_batches(tmp_path / "table.csv", 1000))
    assert [batch.n_rows for batch in batches] == [1000, 999]
    assert [v for batch in batches for v in batch.numbers("x")] == table.numbers("x").tolist()
    assert batches[1].locate(0).endswith("line 1002")


def test_limits(read, monkeypatch):
    with pytest.raises(TableError, match="a line beyond the limit of 20,000,000"):
        read("x\n" + "1" * (errors.LONGEST_LINE + 1))
    monkeypatch.setattr(errors, "ALWAYS_UNPACKED", 10_000)
    content, archive = b"x,y\n" + b"1,2\n" * 50_000, io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("t.csv", content)
    for packed in (gzip.compress(content), archive.getvalue()):
        with pytest.raises(TableError, match="over 100 times its size"):
            read(packed)
    for limit in ("MOST_CELLS", "MOST_COLUMNS"):
        monkeypatch.setattr(errors, limit, 2)
        with pytest.raises(TableError, match=r"limit (is|of) 2$"):
            read(CLEAN)


@pytest.mark.parametrize("name", ["PAR1", "FEA1", "[[1", "{a}", "# of x", "sep=", "a;b;c"])
def test_a_first_name_that_resembles_a_format_is_a_name(read, name):
    table = read(f"{name}_min,{name}_max,support\n,,1\n-999,1.309,2\n")
    assert (table.names[0], table.n_rows) == (f"{name}_min", 2)


def test_json_records_may_be_wrapped_and_lack_keys(read):
    table = read('{"n": 2, "rows": [{"x": 1.5, "tags": [1]}, {"y": true, "x": null}]}')
    np.testing.assert_array_equal(table.numbers("x"), [1.5, np.nan])
    assert (table.text("y").tolist(), table.heading.nested) == ([None, "True"], ["tags"])


def test_a_workbook_names_its_sheets_and_rows(tmp_path):
    pytest.importorskip("python_calamine")
    workbook = pytest.importorskip("openpyxl").Workbook()
    workbook.active.append(["about", "this"])
    sheet = workbook.create_sheet("Data")
    for row in ([], ["Title"], ["x", "y"], [1.309, 1], [375, "oops"], [2, 2.5], [2, 3.5]):
        sheet.append(row)
    workbook.save(path := tmp_path / "t.xlsx")
    table = read_table(path, sheet="data")
    assert table.numbers("x").tolist() == [1.309, 375, 2, 2]
    with pytest.raises(TableError, match="row 5, column 'y' holds 'oops'"):
        table.numbers("y")
    with pytest.raises(TableError, match="no sheet 'other'"):
        read_table(path, sheet="other")


@pytest.mark.parametrize("step", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "W", "W-WED", "D", "h", "min"])
def test_periods_are_dates_and_durations_are_numbers(tmp_path, step):
    pandas = pytest.importorskip("pandas")
    periods = pandas.period_range("2020-02-03", periods=3, freq=step)
    took = pandas.to_timedelta([1, None, 90], "s")
    pandas.DataFrame({"period": periods, "took": took}).to_parquet(tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    np.testing.assert_array_equal(table.columns["period"], periods.start_time.to_numpy())
    np.testing.assert_array_equal(table.numbers("took"), [1, np.nan, 90])


def test_a_folder_is_read_in_the_order_of_its_parts(tmp_path):
    pyarrow = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    (tmp_path / "land=NO").mkdir()
    (tmp_path / "_SUCCESS").touch()
    for part in range(12):
        columns = {"x": [part]} | ({"y": [0.5]} if part == 5 else {})
        parquet.write_table(pyarrow.table(columns), tmp_path / "land=NO" / f"part.{part}.parquet")
    table = read_table(tmp_path)
    assert table.numbers("x").tolist() == list(range(12))
    assert (table.numbers("y")[5], table.text("land")[0]) == (0.5, "NO")


def test_parquet(tmp_path):
    pyarrow = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    can_write_views = int(pyarrow.__version__.partition(".")[0]) >= 21  # to Parquet
    columns = {
        "name": pyarrow.array(["Oslo, NO", "Zürich", "Lima"]).dictionary_encode(),
        "x": [1.5, None, 0.25],
        "y": [-2, 300, 7],
        "day": np.array([0, 1, 2], "datetime64[D]"),
        "flag": [True, None, False],
        "view": pyarrow.array(["a", None, "a"], pyarrow.string_view() if can_write_views else None),
        "dirty": ["1", "oops", "3"],
    }
    parquet.write_table(pyarrow.table(columns), tmp_path / "table")
    table = read_table(tmp_path / "table")
    assert_clean(table)
    assert table.columns["day"].astype(int).tolist() == [0, 1, 2]
    assert table.text("flag").tolist() == ["True", None, "False"]
    assert table.text("view").tolist() == ["a", None, "a"]
    assert table.cells([2])[0][5] == "a"
    assert table.kind("dirty") == "number"
    with pytest.raises(TableError, match="row 1, column 'dirty' holds 'oops'"):
        table.numbers("dirty")


@pytest.mark.parametrize(
    ("whole", "damaged"),
    [
        (np.int32([0, 3, 7]).tobytes(), np.int32([0, 2**30, 7]).tobytes()),  # where the texts start
        (b'"index_columns"', b'"index_columns '),
    ],
)
def test_a_damaged_feather_file_is_named(read, whole, damaged):
    pandas, stream = pytest.importorskip("pandas"), io.BytesIO()
    texts = pandas.array(["one", "four"], pandas.ArrowDtype(pytest.importorskip("pyarrow").utf8()))
    pandas.DataFrame({"text": texts}).to_feather(stream, compression="uncompressed")
    with pytest.raises(TableError, match="cannot be read as Feather"):
        read(stream.getvalue().replace(whole, damaged))


def test_a_damaged_array_is_named(read):
    np.save(stream := io.BytesIO(), np.eye(3))
    with pytest.raises(TableError, match="cannot be read as an array"):
        read(stream.getvalue().replace(b"}", b" "))


def test_a_date_past_the_year_9999_is_spelt(tmp_path):
    pyarrow = pytest.importorskip("pyarrow")
    days = pyarrow.table({"until": np.array(["2020-01-01", "10000-01-01"], "datetime64[D]")})
    pytest.importorskip("pyarrow.parquet").write_table(days, tmp_path / "table")
    assert read_table(tmp_path / "table").cells([1])[0][0] == "10000-01-01"


def test_a_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ImportError, match=r"pip install 'cymedoids\[cli\]'"):
        read(b"PAR1")


@pytest.mark.parametrize("n_before", [1, 1500])
def test_empty_rows_among_the_others_are_noted(read, n_before):
    table = read(",\nx,y\n" + "1.5,2\n" * n_before + ",\n\n3,4\n,\n,\n")
    assert table.notes == [f"skipped line {n_before + 3} (only empty cells)"]
