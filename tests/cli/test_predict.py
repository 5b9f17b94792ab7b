"""--save and `cymedoids predict`, and what the report says of a result."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cymedoids as cm
from cymedoids.cli import predict, terminal

NUMBERS = ["age", "income"]


def customers(n, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "customer": [f"c{seed}-{number}" for number in range(n)],
            "age": rng.integers(18, 80, n),
            "income": rng.lognormal(10, 0.5, n).round(),
            "debt": np.where(rng.random(n) < 0.2, np.nan, rng.random(n).round(2)),
            "town": rng.choice(np.array(["Bern", "Zürich", "Basel", None]), n),
            "member": rng.random(n) < 0.3,
            "plan": rng.choice([1, 2, 7], n),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 999, n), "D"),
        }
    )


OLD, NEW = customers(200, 1), customers(80, 2)


@pytest.fixture(autouse=True)
def files(command):
    OLD.to_csv("old.csv", index=False)
    NEW.iloc[:, ::-1].assign(remark="x").to_csv("new.csv", index=False)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--columns age income",
        "--columns age debt",
        "--columns age income --metric manhattan",
        "--columns age plan --metric hamming",
        "--columns age income plan --metric dtw",
        "--categorical plan",
        "--columns joined town age",
    ],
)
def test_the_commands_model_predicts_alike_in_python(command, options):
    fitted = command.json(f"cluster old.csv -k 5 --save model {options}")
    again, model = command.json("predict model old.csv"), cm.load("model")
    np.testing.assert_allclose(again["distances"], fitted["distances"], atol=1e-9)
    assert model.labels.tolist() == fitted["labels"]
    new = NEW[list(fitted["columns"])] if "dtw" in options else NEW
    assert command.json("predict model new.csv")["labels"] == model.predict(new).tolist()


def test_a_table_is_typed_as_in_python(command):
    fitted = command.json("cluster old.csv -k 5")
    with pytest.warns(UserWarning, match="customer"):
        result = cm.kmedoids(OLD.drop(columns="joined"), 5, metric="gower")
    assert fitted["loss"] == pytest.approx(result.loss)


@pytest.mark.filterwarnings("ignore:metric='gower' leaves out")
@pytest.mark.parametrize(
    "given",
    [
        {"metric": "gower"},
        {"metric": "gower", "metric_params": {"types": {"plan": "nominal", "member": "symmetric"}}},
        {"metric": "gower", "metric_params": {"types": {"plan": [7, 1, 2], "age": "rank"}}},
        {"scale": True, "columns": [*NUMBERS, "member"]},
        {"columns": NUMBERS, "outlier_distance": 2000},
    ],
)
def test_pythons_model_predicts_alike_in_the_command(command, given):
    result = cm.kmedoids(OLD[given.pop("columns", OLD.columns)], 5, **given)
    result.save("model")
    NEW.to_parquet("new.parquet")
    for name in ("new.csv", "new.parquet"):
        assert command.json(f"predict model {name}")["labels"] == result.predict(NEW).tolist()
    assert "80 rows" in command.text("predict model new.csv")


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
def test_a_model_without_names_takes_columns_in_order(command, metric):
    result = cm.kmedoids(OLD[NUMBERS].to_numpy(), 4, metric=metric)
    result.save("model")
    NEW[["customer", *NUMBERS]].to_csv("named.csv", index=False)
    expected = result.predict(NEW[NUMBERS].to_numpy()).tolist()
    assert command.json("predict model named.csv")["labels"] == expected
    assert "2 columns without names" in command.error("predict model new.csv")


def test_sites_are_found_by_name(command, rng):
    costs = pd.DataFrame(rng.random((30, 6)).round(3), columns=list("ABCDEF"))
    costs.to_csv("costs.csv", index=False)
    costs.iloc[:, ::-1].to_csv("turned.csv", index=False)
    labels = command.json("cluster costs.csv --metric costs -k 3 --save model")["labels"]
    assert command.json("predict model turned.csv")["labels"] == labels
    assert cm.load("model").predict(costs.iloc[:, ::-1]).tolist() == labels


def test_unseen_categories_and_blank_rows(command):
    OLD.assign(town=OLD.town.mask(OLD.index < 5, "bern")).to_csv("old.csv", index=False)
    command.text("cluster old.csv -k 3 --columns age town --missing=-1 --save model")
    Path("few.csv").write_text("town,age,id\nGenf,30,1\nBERN,30,2\nBern,30,3\n,-1,4\nGenf,,5\n")
    fields = command.json("predict model few.csv -o out.csv")
    assert fields["unseen"] == {"town": {"Genf": 2}}
    assert fields["distances"][1] == fields["distances"][2] < fields["distances"][0]
    assert (fields["labels"][3], fields["distances"][3]) == (-1, None)
    assert Path("out.csv").read_text().splitlines()[::4] == [
        "town,age,id,cluster,distance",
        ",-1,4,,",
    ]
    report = command.text("predict model few.csv")
    assert "in town: 'Genf' (2 rows)" in report
    assert "no cluster for 1 row with too few values (first: few.csv, line 5)" in report
    spelt = cm.load("model")._predictor.nearest({"age": [30, 30], "town": ["bern", "Bern"]}, 1)[1]
    assert spelt[0] == spelt[1]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_batches_give_the_same_rows(command, monkeypatch, name):
    many = customers(30_000, 3)
    many.to_csv("many.csv", index=False)
    command.text("cluster old.csv -k 4 --save model")
    sizes, add = [], predict._Prediction.add
    monkeypatch.setattr(predict, "BATCH_ROWS", 1)
    monkeypatch.setattr(
        predict._Prediction, "add", lambda self, rows: sizes.append(rows.n_rows) or add(self, rows)
    )
    command.text(f"predict model many.csv -o {name}")
    written = (pd.read_csv if name == "out.csv" else pd.read_parquet)(name)
    assert len(sizes) > 1
    assert written["customer"].tolist() == many["customer"].tolist()
    assert written["cluster"].tolist() == cm.load("model").predict(many).tolist()


def test_errors_lose_nothing(command):
    command.text("cluster old.csv -k 3 --save model")
    model = Path("model").read_bytes()
    NEW.drop(columns="age").to_csv("short.csv", index=False)
    NEW.assign(member="perhaps").to_csv("odd.csv", index=False)
    for line, message in [
        ("predict model short.csv -o out.csv", "lacks columns that the model needs: age"),
        ("predict model odd.csv -o out.csv", "line 2, column 'member' holds 'perhaps'"),
        ("predict new.csv model", "new.csv is damaged, or was not written by"),
        ("predict model new.csv -o model", "is the input file"),
        ("cluster old.csv --save old.csv", "is the input file"),
        ("cluster old.csv --save out.csv -o out.csv", "both name"),
        ("cluster old.csv --save model --metric hamming", "--save cannot keep"),
    ]:
        assert message in command.error(line)
    assert Path("model").read_bytes() == model
    assert not os.path.exists("out.csv")


def test_an_output_can_be_clustered_again(command):
    OLD.assign(distance=OLD.age).to_csv("old.csv", index=False)
    first = command.json("cluster old.csv -k 3 --save model -o clustered.csv")
    assert pd.read_csv("clustered.csv")["distance_2"].tolist() == pytest.approx(first["distances"])
    command.text("predict model old.csv -o predicted.csv")
    for name in ("clustered.csv", "predicted.csv"):
        assert command.json(f"cluster {name} -k 3")["columns"] == first["columns"]


def test_the_report_names_what_decides(command, rng, monkeypatch):
    wide = pd.DataFrame(rng.normal(size=(200, 30)).round(4)).add_prefix("measurement_")
    wide["decisive"], wide["name"] = np.arange(200) % 2 * 50 + wide.iloc[:, 0], OLD.customer
    wide.to_csv("wide.csv", index=False)
    monkeypatch.setattr(terminal, "_WIDEST_TABLE", 20)
    report = command.text("cluster wide.csv --no-scale")
    assert "Deciding  decisive 100%" in report
    assert "the groups are real" in report
    assert report.split("\n\n")[1].split()[:5] == ["cluster", "size", "row", "name", "decisive"]
    assert "no sign of real groups" in command.text("cluster wide.csv --ignore decisive")


def test_distances_have_the_files_decimal_mark(command):
    Path("comma.csv").write_text("a;b\n1,5;1\n2,0;1\n3,5;1\n")
    command.text("cluster comma.csv -k 1 --no-scale -o out.csv")
    assert Path("out.csv").read_text().splitlines()[1] == "1,5;1;0;0;0,5"


@pytest.mark.parametrize(
    "options",
    ["--metric levenshtein --columns customer", "--metric optimal_matching --columns a b"],
)
def test_strings_and_states(command, options):
    table = OLD.assign(a=OLD.plan, b=OLD.town.fillna("none of them"))[["customer", "a", "b"]]
    table.to_csv("old.csv", index=False)
    table.iloc[:, ::-1].to_csv("new.csv", index=False)
    fitted = command.json(f"cluster old.csv -k 4 --save model {options}")
    assert command.json("predict model new.csv")["distances"] == fitted["distances"]


def test_retyped_headers_and_a_total(command):
    command.text("cluster old.csv -k 3 --columns age income --save model")
    rows = NEW[["customer", *NUMBERS]].set_axis(["who", "Age", "In Come"], axis=1)
    rows.loc[len(rows)] = ["Total", NEW.age.sum(), NEW.income.sum()]
    rows.to_csv("retyped.csv", index=False)
    expected = [*cm.load("model").predict(NEW).tolist(), -1]
    assert command.json("predict model retyped.csv -o out.csv")["labels"] == expected
