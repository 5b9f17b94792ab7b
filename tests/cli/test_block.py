"""The compiled reader agrees with Python's `csv` and `float`."""

import csv
import io
import random

import numpy as np
import pytest

from cymedoids._core.runtime.call import Call
from cymedoids._table import TableError, delimited, read_table
from cymedoids._table.block import Block, Vocabulary


def parsed(cells, n_threads=1):
    block = Block("".join(f"{cell};x\n" for cell in cells).encode(), ";")
    numbers = np.empty((2, len(block)))
    block.parse(Call(n_threads), ".", numbers)
    return numbers[0]


def assert_as_python(cells, n_threads=1):
    expected = np.array(list(map(float, cells)))
    np.testing.assert_array_equal(parsed(cells, n_threads).view("u8"), expected.view("u8"))


@pytest.mark.parametrize("form", ["{:.4f}", "{!r}", "{:.18e}", "{:+.15G}", "{:.0f}."])
def test_numbers_are_right_to_the_last_bit(form):
    rng = np.random.default_rng(0)
    values = rng.normal(size=50_000) * 10.0 ** rng.integers(-12, 13, 50_000)
    assert_as_python(list(map(form.format, values.tolist())), n_threads=2)


def test_ties_and_extremes():
    ties = [f"{2**52 + i}.5" for i in range(99)] + [str(2**53 + i) for i in range(99)]
    ties += [f"{2**51 + i}.{end}" for i in range(99) for end in (249, 25, 251, 749, 75, 751)]
    extremes = "-0 .5 1e22 1e23 5e-324 2e-324 1.7976931348623157e308 1e999 0e999"
    assert_as_python([*ties, *extremes.split(), "9" * 19, "0." + "0" * 30 + "123"])


def test_all_else_is_left_to_python():
    others = ["-", ".", "e5", "1e", "1e+", "1.2.3", "1,5", "0x10", "1_0", "NA", "1 2", '"1"2']
    assert np.isposinf(parsed([*others, "1" * 20, "1e99999999999999999999"])).all()
    np.testing.assert_array_equal(parsed(["", '"2.5"', "  7 "]), [np.nan, 2.5, 7])


def test_quoted_decimal_commas_between_commas(tmp_path):
    (tmp_path / "t.csv").write_text('a,b,c\n1,2,"3,5"\n"4,25",5,6\n')
    table = read_table(tmp_path / "t.csv", decimal=",")
    assert [table.numbers(name).tolist() for name in "abc"] == [[1, 4.25], [2, 5], [3.5, 6]]


@pytest.mark.parametrize("delimiter", [",", "\t", "§"])
def test_random_text_is_cut_as_csv_cuts_it(delimiter):
    rng = random.Random(0)
    pieces = [delimiter] * 4 + ['"', '"', " ", "\n", "\r\n", "\r", "a", "1", "¢", "\0"]
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=rng.randrange(16)))
        block = Block(text.encode(), delimiter)
        whole = io.StringIO(text.removesuffix(block.rest.decode()), newline="")
        rows = csv.reader(whole, delimiter=delimiter, skipinitialspace=True)
        expected = [row for row in rows if "".join(row).strip(f' \t\r\n"{delimiter}')]
        assert list(map(block.cells, range(len(block)))) == expected
        assert not block.rest or b'"' in block.rest
        if expected:
            block.parse(Call(1), ".", np.empty((2, len(block))))
            assert block.widths.tolist() == list(map(len, expected))
            vocabulary = Vocabulary()
            codes = block.codes(0, np.arange(len(block)), vocabulary)
            words = [row[0].strip() for row in expected]
            assert vocabulary.words == list(dict.fromkeys(words))
            assert [vocabulary.words[code] for code in codes] == words


def test_many_distinct_words(tmp_path):
    numbers = np.random.default_rng(0).integers(200_000, size=300_000).tolist()
    words = [f"{'aü'[number % 2]} {number}" for number in numbers]
    (tmp_path / "t.csv").write_text("\n".join(["name", *words]), "utf-8")
    column = read_table(tmp_path / "t.csv").columns["name"]
    assert column.distinct == list(dict.fromkeys(words))
    assert column.tolist() == words


def test_a_stray_quote_does_not_swallow_rows(tmp_path):
    (tmp_path / "t.csv").write_text('size,x\nsmall,1\n"5 wide,2\nsmall,3\n"7 wide,4\n')
    with pytest.raises(TableError, match="line 3 opens a quote"):
        read_table(tmp_path / "t.csv")


def test_more_rows_than_the_first_block_suggests(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 64)
    (tmp_path / "t.csv").write_text("x\n" + "0" * 60 + "\n" + "\n".join(map(str, range(1, 999))))
    assert read_table(tmp_path / "t.csv").numbers("x").tolist() == list(range(999))


def test_added_cells():
    added = np.array([[0, 2**32 - 1], [10, 7]], np.uint32)
    block = Block('"a\r\nb"§ 1\r\n\nü§2'.encode(), "§")
    assert block.extended(added) == '"a\r\nb"§ 1§0§4294967295\nü§2§10§7\n'
