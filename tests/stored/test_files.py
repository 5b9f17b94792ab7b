"""`save` and `load`."""

import datetime
import decimal
import io
import json
import pickle
import uuid
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from marks import reads_released_pickles
from stored_cases import CASES, METRICS, ROWS, answers, new_rows

import cymedoids as cm

SAVED = [name for name in (*METRICS, "exact", "sfc") if not name.startswith("function")]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.zip"


def rewritten(path, change, renew_checksums=True):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(members["state.json"])
    change(index, members)
    members["state.json"] = json.dumps(index).encode()
    if renew_checksums:
        del members["checksums.json"]
        checksums = {name: zlib.crc32(content) for name, content in members.items()}
        members["checksums.json"] = json.dumps(checksums)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def fitted(name):
    return CASES[name][0]()


def released(name):
    return pickle.loads((Path(__file__).parent / "0.1.0" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("make", [fitted, pytest.param(released, marks=reads_released_pickles)])
@pytest.mark.parametrize("name", SAVED)
def test_a_loaded_result_answers_as_the_saved_one(name, make, path):
    result = make(name)
    result.save(path)
    assert answers(cm.load(path), new_rows(name)) == answers(result, new_rows(name))


def test_a_file_of_the_first_format_loads():
    result = cm.load(Path(__file__).parent / "format-1.zip")
    assert result.predict(METRICS["gower"][0][:30]).tolist() == result.labels.tolist()


def test_scales_and_weights_are_kept(path):
    result = cm.kmedoids(ROWS * [1, 1000, 1, 1], 3, scale=True, sample_weight=ROWS[:, 0])
    result.save(str(path))
    loaded = cm.load(str(path))
    assert loaded.predict(ROWS * [1, 1000, 1, 1]).tolist() == result.labels.tolist()
    assert loaded.describe(ROWS * [1, 1000, 1, 1]).weights.sum() == pytest.approx(ROWS[:, 0].sum())


@pytest.mark.parametrize(
    "categories",
    [
        pd.cut([1, 5, 9], 3),
        pd.Categorical(pd.date_range("2020", periods=3, tz="Europe/Oslo")),
        pd.Categorical(pd.to_timedelta([1, 2, 3], "h")),
        [b"a", b"\xff", b""],
        ["\ud800", "1", "\0"],
        [decimal.Decimal("0.1"), "x", 2**70],
        [uuid.UUID(int=1), datetime.date(2020, 1, 1), ("a", 1)],
    ],
)
def test_categories_of_any_type(categories, path):
    if isinstance(categories, list):
        table = {"kind": categories * 3}
    else:
        table = pd.DataFrame({"kind": categories.take([0, 1, 2] * 3)})
    result = cm.kmedoids(table, 3, metric="gower", metric_params={"types": {"kind": "nominal"}})
    result.save(path)
    assert cm.load(path).predict(table).tolist() == result.labels.tolist()


def test_what_cannot_be_saved_leaves_the_old_file(path):
    path.write_text("old")
    for name in ("function", "compiled"):
        with pytest.raises(TypeError, match="metric is a function cannot be saved"):
            CASES[name][0]().save(path)
    with pytest.raises(TypeError, match="no form for a frozenset"):
        cm.kmedoids({frozenset(): [1, 2]}, 1).save(path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_a_damaged_file_is_refused_or_harmless(path):
    result = CASES["frame"][0]()
    result.save(path)
    whole, expected = path.read_bytes(), answers(result, new_rows("frame"))
    for end in (0, 10, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:end])
        with pytest.raises(ValueError, match="is damaged"):
            cm.load(path)
    errors = []
    for position in range(0, len(whole), 7):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 16]) + whole[position + 1 :])
        try:
            assert answers(cm.load(path), new_rows("frame")) == expected
        except ValueError as error:
            errors.append(str(error))
    assert errors
    assert all("is damaged" in error for error in errors)


@pytest.mark.parametrize(
    "change",
    [
        lambda index, _: index["state"]["fields"]["metric"]["fields"].pop("types"),
        lambda index, _: index["state"]["fields"].update(loss=0.5),
        lambda _, members: members.update({"2.npy": members["2.npy"][:-8] + bytes(7) + b"?"}),
        lambda _, members: members.pop("2.npy"),
    ],
)
def test_an_edited_file_is_refused(change, path):
    fitted("gower").save(path)
    with pytest.raises(ValueError, match="have changed since it was saved"):
        cm.load(rewritten(path, change, renew_checksums=False))


@pytest.mark.parametrize("renew_checksums", [False, True])
def test_a_file_that_was_only_packed_again_loads(renew_checksums, path):
    result = fitted("gower")
    result.save(path)
    loaded = cm.load(rewritten(path, lambda *_: None, renew_checksums))
    assert answers(loaded, new_rows("gower")) == answers(result, new_rows("gower"))


def test_other_files_are_refused(path):
    result, objects = CASES["euclidean"][0](), io.BytesIO()
    np.save(objects, np.array([{}]), allow_pickle=True)
    for change, message in [
        (lambda index, _: index.update(version=2), "newer cymedoids"),
        (lambda index, _: index["state"].update(kind="os.getcwd"), "newer cymedoids"),
        (lambda index, _: index["state"]["fields"].pop("metric"), "is damaged"),
        (lambda _, members: members.update({"0.npy": objects.getvalue()}), "is damaged"),
    ]:
        result.save(path)
        with pytest.raises(ValueError, match=message):
            cm.load(rewritten(path, change))
    path.write_bytes(pickle.dumps(result))
    with pytest.raises(ValueError, match="not written by save"):
        cm.load(path)
    with pytest.raises(FileNotFoundError):
        cm.load(path.with_name("absent"))


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
def test_medoids_of_another_width_are_never_read(path, metric):
    X = np.arange(12.0).reshape(6, 2)
    result = cm.kmedoids(X, 2, metric=metric)
    result._medoid_rows = result._medoid_rows[:, :0]
    result.save(path)
    with pytest.raises(ValueError, match="have 0 features"):
        cm.load(path).predict(X)


@pytest.mark.parametrize("column", [-1, 4])
def test_a_medoid_outside_its_matrix_is_refused(path, column):
    result = cm.kmedoids(cm.pairwise([0, 1, 5, 6]), 2, metric="precomputed")
    result._medoid_rows[0] = column
    result.save(path)
    with pytest.raises(ValueError, match="damaged"):
        cm.load(path)


def test_sparse_medoids_with_rows_out_of_order_are_refused(path):
    result = fitted("sparse")
    result._medoid_rows.indptr[-1] = 0
    result.save(path)
    with pytest.raises(ValueError, match="out of order"):
        cm.load(path)
