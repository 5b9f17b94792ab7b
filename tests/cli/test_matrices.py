"""Distances and costs as tools write them."""

from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest

import cymedoids as cm

DISTANCES = cm.pairwise(np.random.default_rng(2).uniform(0, 9, (12, 2))).round(3)
BEST = cm.kmedoids(DISTANCES, 3, metric="precomputed")
N = range(12)
NAMINGS = {
    "words": ["id", "index", "NA", "date", *(f"s{letter}" for letter in "EFGHIJKL")],
    "numbers": [str(4011 + 7 * i * i) for i in N],
}


def grid(names, keep=lambda i, j: True, other="", corner="", order=N, separator=","):
    """`other` stands for the cells that are not kept; None leaves them out."""
    rows = [[corner, *(names[j] for j in order)]] if corner is not None else []
    for i in N:
        cells = [str(DISTANCES[i, j]) if keep(i, j) else other for j in order]
        rows.append([names[i], *(cell for cell in cells if cell is not None)])
    return "".join(separator.join(row) + "\n" for row in rows)


def pairs(names, ends):
    return "from,to,km\n" + "".join(f"{names[i]},{names[j]},{DISTANCES[i, j]}\n" for i, j in ends)


def phylip(names, keep=lambda i, j: True):
    return "   12\n" + grid(names, keep, None, None, separator=" ")


def wrapped(text):
    rows = map(str.split, text.splitlines())
    return "".join(
        " ".join(row[:8]) + "\n  " * bool(row[8:]) + " ".join(row[8:]) + "\n" for row in rows
    )


def as_r_prints(names):
    rows = [names[:-1], *([names[i], *map(str, DISTANCES[i, :i])] for i in N[1:])]
    return "   " + "".join("  ".join(row) + "\n" for row in rows)


FORMS = {
    "named": grid,
    "pivot": lambda names: grid(names, corner="origin"),
    "columns in another order": lambda names: grid(names, order=N[::-1]),
    "with remarks": lambda names: grid(names).replace("\n", ",checked\n"),
    "no header": lambda names: grid(names, corner=None),
    "no row names": lambda names: "".join(
        row.split(",", 1)[1] + "\n" for row in grid(names).split()
    ),
    "lower": lambda names: grid(names, lambda i, j: j <= i),
    "upper": lambda names: grid(names, lambda i, j: j >= i),
    "lower, no diagonal": lambda names: grid(names, lambda i, j: j < i),
    "upper, above zeros": lambda names: grid(names, lambda i, j: j > i, "0"),
    "ragged lower": lambda names: grid(names, lambda i, j: j <= i, None),
    "ragged upper": lambda names: grid(names, lambda i, j: j >= i, None),
    "blank diagonal": lambda names: grid(names, lambda i, j: j != i),
    "dashes on the diagonal": lambda names: grid(names, lambda i, j: j != i, "-"),
    "R's print": as_r_prints,
    "PHYLIP": phylip,
    "PHYLIP, lower": lambda names: phylip(names, lambda i, j: j < i),
    "PHYLIP, wrapped": lambda names: wrapped(phylip(names)),
    "all pairs": lambda names: pairs(names, product(N, N)),
    "each pair once": lambda names: pairs(names, combinations(N, 2)),
}


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize("form", FORMS)
def test_distances(command, form, naming):
    names = NAMINGS[naming]
    Path("m.txt").write_text(FORMS[form](names))
    fields = command.json("cluster m.txt -k 3 --metric precomputed")
    assert fields["labels"] == BEST.labels.tolist()
    assert fields["loss"] == pytest.approx(BEST.loss)
    report = command.text("cluster m.txt -k 3 --metric precomputed").splitlines()
    assert [line.split()[3] for line in report[-3:]] == [names[i] for i in BEST.medoids]
    assert "pass --metric precomputed" in command.error("cluster m.txt -k 3")


def test_bare_numbers(command):
    np.savetxt("square.txt", DISTANCES)
    Path("half.csv").write_text("".join(",".join(map(str, DISTANCES[i, :i])) + "\n" for i in N))
    np.save("condensed.npy", DISTANCES[np.triu_indices(12, 1)])
    for name in ("square.txt", "half.csv", "condensed.npy"):
        fields = command.json(f"cluster {name} -k 3 --metric precomputed")
        assert fields["loss"] == pytest.approx(BEST.loss)
    as_features = cm.kmedoids(DISTANCES, 3, metric="l2", scale=True)
    assert command.json("cluster square.txt -k 3 --columns *")["loss"] == pytest.approx(
        as_features.loss
    )


def test_a_list_of_pairs_is_saved_as_its_points(command):
    Path("m.csv").write_text(FORMS["each pair once"](NAMINGS["words"]))
    command.text("cluster m.csv -k 1 --metric precomputed --candidates index -o out.csv")
    assert Path("out.csv").read_text().startswith("name,cluster,is_medoid,distance\nid,0,0,5.31\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to,km\na,b,1\na,c,2\na,d,2\nb,c,3\nb,d,4\n", "no distance between 'c' and 'd'"),
        ("from,to,km\na,b,1\na,c,2\nb,c,3\na,b,5\n", "line 2: a later row gives another"),
        ("x,y\n1.5,2\n3,4\n5,6\n7,8\n", "4 rows and 2 columns"),
        (",a,b,c\nb,1,0,2\nx,0,1,3\ny,3,2,0\n", "other names for its rows"),
    ],
)
def test_faulty_distances(command, text, message):
    Path("m.csv").write_text(text)
    assert message in command.error("cluster m.csv -k 2 --metric precomputed")


@pytest.mark.parametrize("site", ["MADRID", "ID", "date", "zip", "28001"])
def test_a_site_is_never_dropped_for_its_name(command, site):
    rows = "Toledo,72,470\nSegovia,92,355\nAvila,115,400\nCuenca,168,560\n"
    Path("c.csv").write_text(f"town,{site},BILBAO\n{rows}")
    fields = command.json("cluster c.csv -k 1 --metric costs -o out.csv")
    assert (fields["representatives"], fields["loss"]) == ([{"site": site}], 447)
    assert Path("out.csv").read_text().startswith(f"town,{site},BILBAO,cluster,distance\n")


def test_a_label_is_never_a_site(command):
    rows = "2,20,55\n4,25,50\n7,60,15\n9,65,22\n"
    Path("c.csv").write_text("pupil,north,south\n" + rows)
    assert "'pupil'" in command.error("cluster c.csv -k 2 --metric costs")
    assert command.json("cluster c.csv -k 2 --metric costs --ignore pupil")["loss"] == 82
    for label in ("pupil_id", ""):
        Path("c.csv").write_text(f"{label},north,south\n{rows}")
        assert command.json("cluster c.csv -k 2 --metric costs")["loss"] == 82
    assert command.json("cluster c.csv -k 1 --metric costs --candidates north")["loss"] == 170


def test_costs_as_a_list_of_pairs(command):
    Path("c.csv").write_text("pupil,school,km\n7,1,20\n7,2,55\n9,1,60\n9,2,15\n")
    fields = command.json("cluster c.csv -k 1 --metric costs")
    assert (fields["representatives"], fields["loss"]) == ([{"site": "2"}], 70)
