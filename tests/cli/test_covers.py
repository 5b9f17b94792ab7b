"""Covers and forbidden pairs in the command."""

from pathlib import Path

import pytest


@pytest.fixture
def line(command):
    Path("line.csv").write_text("x\n0.5\n1.5\n1.5\n1.5\n4.5\n10.5\n")
    return "cluster line.csv --no-scale"


def test_cover_lowers_the_largest_distance(command, line):
    assert command.json(f"{line} -k 1")["radius"] is None
    found = command.json(f"{line} -k 1 --cover")
    assert (found["medoids"], found["radius"]) == ([4], 6)


def test_radius_takes_the_fewest_rows_and_its_model_predicts(command, line):
    assert "every row is within 3 " in command.text(f"{line} --radius 3.5 --save model")
    found = command.json(f"{line} --radius 3.5")
    assert found["k"] == 2
    assert command.json("predict model line.csv")["labels"] == found["labels"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cover", "one number as -k"),
        ("--radius 1 -k 2", "--radius alone"),
        ("--radius 1 --method pam", "--method cannot go with --radius"),
        ("--cover -k 2 --gap 0", "--gap cannot go with --cover"),
        ("--cover -k 2 --max-size 3", "--max-size cannot go with --cover"),
    ],
)
def test_other_options_are_refused(command, line, options, message):
    assert message in command.error(f"{line} {options}")


@pytest.mark.parametrize(
    "text",
    [
        "town,north,south,east\nA,1,inf,5\nB,1,9,Inf\nC,inf,2,inf\nD,inf,inf,7\n",
        "town,site,km\nA,north,1\nB,south,9\nA,east,5\nB,north,1\nC,south,2\nD,east,7\n",
    ],
)
def test_infinite_and_unlisted_pairs_are_forbidden(command, text):
    Path("km.csv").write_text(text)
    found = command.json("cluster km.csv --metric costs -k 2")
    assert ({*found["medoids"]}, found["loss"]) == ({1, 2}, 23)
    message = command.error("cluster km.csv --metric costs -k 1")
    assert "leaves out row" in message
    assert "--radius inf finds" in message
    assert "only -k with one number" in command.error("cluster km.csv --metric costs")
    found = command.json("cluster km.csv --metric costs -k 1 --outlier-distance 8")
    assert found["distances"] == [1, 1, None, None]


def test_a_model_predicts_from_distances_with_forbidden_pairs(command):
    Path("d.csv").write_text(",a,b,c\na,0,1,inf\nb,1,0,inf\nc,inf,inf,0\n")
    found = command.json("cluster d.csv --metric precomputed -k 2 --save model")
    assert found["loss"] == 1
    assert command.json("predict model d.csv")["labels"] == found["labels"]
