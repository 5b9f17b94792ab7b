"""Tables as people save them give the clean table's values, or an error that names the cause."""

import csv
import gzip
import io
import sys

import numpy as np
import pytest

from cymedoids._table import TableError, delimited, read_table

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
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_clean_table(read, form):
    assert_clean(read(SAVED[form]))


@pytest.mark.parametrize(
    ("content", "cause", "option"),
    [
        ("Cities\n\n" + CLEAN, "title above the header", ("skip", 2)),
        ("Cities,,\n" + CLEAN, "title above the header", ("skip", 1)),
        (separated(";").replace(".", ","), "line 2, column 'x' holds '1,5'", ("decimal", ",")),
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
        ("x,x\n1,2\n", "2 columns of the header are named 'x'"),
        ("x,y\n1,2\n\n3\n", "line 4 has 1 cell"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "decimal commas"),
        ("# x y\n1.5 2\n3.5 4\n", "line 2 has 2 cells, but the header has 3. Remove notes"),
        ('x,y\n1,2\n3,"a\n4,b\n', "line 3 opens a quote"),
        ("x,y\n1,2\n\noops,3\n4,5\n", "line 4, column 'x' holds 'oops'"),
        ("x,y\n1,2\ninf,3\n", "line 3, column 'x' is infinite"),
        ("x,y\n2020_01,2\n", "holds '2020_01'"),
        ("x;y\n375;2\n1.309;3\n", "may separate thousands"),
        ("x\ty\n375\t2\n1.309\t3\n", "may separate thousands"),
        ("n,x\na,1\nb,2\nc,4\nTotal,7\n", "line 5 is a total"),
        (b"PK\x03\x04", "workbook"),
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
    with pytest.raises(TableError, match="line 2, column 'x' holds '8,5'") as caught:
        read("x\n8,5\n1,25\n").numbers("x")
    assert caught.value.option == ("decimal", ",")
    assert read("x,y\n8,5\n1,25\n", decimal=",").names == ["x", "y"]


def test_headers(read):
    assert read("5,2\n3,4\n").columns["column1"].tolist() == [5, 3]
    assert read("land,2019,2020\nPeru,1,2\n").names == ["land", "2019", "2020"]
    assert read(",x\n0,1\n").names == ["column1", "x"]
    for unclear in ("Oslo,1.5\nLima,2\n", "400,410\n3,1\n", "red,big\nblue,big\n"):
        with pytest.raises(TableError, match="header may be missing"):
            read(unclear)
        assert read(unclear, header=True).n_rows == 1
        assert read(unclear, header=False).n_rows == 2


def test_the_header_of_an_unnamed_series_is_not_a_row(read):
    assert read(",0\n0,1.5\n1,2.5\n").numbers("0").tolist() == [1.5, 2.5]
    assert read(",0,1\n0,1.5,7\n1,2.5,8\n").numbers("1").tolist() == [7, 8]
    with pytest.raises(TableError, match="header may be missing"):
        read("0\n1.5\n2.0\n")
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


def test_dates(read):
    table = read("a,b\n1970-01-02,01/02/1970\n1970/01/03 12:00,\n")
    assert table.dates("a").tolist() == [1, 2.5]
    with pytest.raises(TableError, match="line 2, column 'b'"):
        table.dates("b")


def test_na_is_a_word_among_country_codes(read):
    table = read("land,colour\nNA,NA\nZA,red\n")
    assert table.text("land").tolist() == ["NA", "ZA"]
    assert table.text("colour").tolist() == [None, "red"]


@pytest.mark.parametrize("block", [1, 70, 1 << 18])
def test_random_tables_equal_what_was_written(read, monkeypatch, block):
    rng = np.random.default_rng(block)
    words = ["a", "b, c", 'say "hi"', "two\nlines", "x\n\ny", "#", "007", "=1+1", ""]
    rows = [[repr(rng.normal()), str(rng.choice(words)), "007"] for _ in range(200)]
    rows[90][0], rows[150][2] = "", "late word"
    text = io.StringIO()
    csv.writer(text).writerows([["x", "word", "code"], *rows])
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", block)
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
    for content in (CLEAN, whole[:12], whole[:-9], whole[:10] + b"\xff" * 30):
        with pytest.raises(TableError, match=r"t\.csv\.gz is not a whole gzip file"):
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


def test_large_floats_are_not_read_again_for_their_digits(read, monkeypatch):
    table = read(f"mass,t\n2e30,{2**60}\n5,{2**60 + 3}\n")
    assert table.rounding("t").tolist() == [0, 3]
    monkeypatch.setattr(table, "blocks", None)
    assert table.rounding("mass") is None


def test_a_file_that_changes_is_not_mixed_with_its_past(read, tmp_path):
    table = read(CLEAN)
    (tmp_path / "table.csv").write_text("x\n1\n")
    with pytest.raises(TableError, match="changed"):
        table.cells([0])


def test_parquet(tmp_path):
    pyarrow = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    columns = {
        "name": pyarrow.array(["Oslo, NO", "Zürich", "Lima"]).dictionary_encode(),
        "x": [1.5, None, 0.25],
        "y": [-2, 300, 7],
        "day": np.array([0, 1, 2], "datetime64[D]"),
        "flag": [True, None, False],
        "dirty": ["1", "oops", "3"],
    }
    parquet.write_table(pyarrow.table(columns), tmp_path / "table")
    table = read_table(tmp_path / "table")
    assert_clean(table)
    assert table.dates("day").tolist() == [0, 1, 2]
    assert table.text("flag").tolist() == ["True", None, "False"]
    assert table.kind("dirty") == "number"
    with pytest.raises(TableError, match="row 1, column 'dirty' holds 'oops'"):
        table.numbers("dirty")


def test_a_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ImportError, match=r"pip install 'cymedoids\[cli\]'"):
        read(b"PAR1")
