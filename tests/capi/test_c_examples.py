"""The header and the example extensions compile against the cymedoids that is imported here."""

import ctypes as ct
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import c_caller
import numpy as np
import pytest

import cymedoids as cm
from cymedoids.cli import main

TESTS = Path(__file__).resolve().parent
EXAMPLES = TESTS.parents[1] / "examples"


def build(project, name, tmp_path_factory):
    folder = tmp_path_factory.mktemp("build") / name
    shutil.copytree(project, folder)
    command = [sys.executable, "setup.py", "build_ext", "--inplace"]
    done = subprocess.run(
        command, cwd=folder, env={**os.environ, "CFLAGS": "-O0"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return importlib.util.spec_from_file_location(name, folder / (name + EXTENSION_SUFFIXES[0]))


def load(spec):
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def c_example(tmp_path_factory):
    return build(EXAMPLES / "c_extension", "representatives", tmp_path_factory)


def test_the_c_example(c_example, rng):
    choose, rows = load(c_example).choose, rng.normal(size=(300, 6))[::-1, ::2]
    expected = cm.kmedoids(rows, 7)
    assert choose(rows, 7) == (expected.medoids.tolist(), expected.loss)
    with pytest.raises(ValueError, match="only 300 candidates"):
        choose(rows, 301)


def test_the_cython_example(tmp_path_factory, rng):
    cluster = load(build(EXAMPLES / "cython_extension", "headings", tmp_path_factory)).cluster
    degrees = rng.integers(0, 360, 80).astype(float)
    turns = np.abs((degrees[:, None] - degrees + 180) % 360 - 180)
    expected = cm.kmedoids(turns, 4, metric="precomputed", method="exact")
    medoids, labels, loss, lower_bound = cluster(degrees, 4)
    assert loss == lower_bound == expected.loss == turns[np.arange(80), medoids[labels]].sum()
    degrees[17] = np.nan
    with pytest.raises(ValueError, match="nan"):
        cluster(degrees, 4)


@pytest.mark.filterwarnings("ignore:The global interpreter lock")
def test_an_extension_built_against_the_first_release_still_works(tmp_path_factory, rng):
    rows = rng.normal(size=(60, 3))
    old_caller = load(build(TESTS / "released" / "0.1.0", "old_caller", tmp_path_factory))
    written = old_caller.run(rows.tobytes())
    matrix, distances, widths = map(np.frombuffer, written["floats"])
    start, medoids, updated, labels, assigned = (
        np.frombuffer(each, np.intp).tolist() for each in written["indices"]
    )
    best = cm.kmedoids(rows, 4, metric="manhattan", method="exact")
    greedy = cm.kmedoids(rows, 4, metric="manhattan", method="pam", max_iter=0)
    assert sorted(start) == sorted(greedy.medoids)
    assert medoids == updated
    assert labels == assigned
    assert np.take(medoids, labels).tolist() == best.medoids[best.labels].tolist()
    assert written["result"] == pytest.approx((best.loss, best.loss, 1))
    np.testing.assert_allclose(matrix, cm.pairwise(rows, metric="manhattan").ravel())
    np.testing.assert_allclose(distances, best.distances)
    np.testing.assert_allclose(widths, cm.silhouette(rows, best.labels, metric="manhattan"))
    assert set(b"".join(written["fillers"])) == {0x5A}


def printed_folder(option, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([option])
    return capsys.readouterr().out.removesuffix("\n")


def test_the_command_prints_the_headers_folder(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    assert printed_folder("--include-dir", capsys) == cm.get_include()


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")
@pytest.mark.parametrize(
    ("version", "is_found"),
    [("", True), ("0.2", True), ("0.1...99", True), ("99", False), ("0.0.1...<0.1", False)],
)
def test_cmake_finds_the_package(version, is_found, tmp_path, capsys):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.19)\n"
        "project(caller NONE)\n"
        f"find_package(cymedoids {version} CONFIG REQUIRED)\n"
        "get_target_property(folder cymedoids::cymedoids INTERFACE_INCLUDE_DIRECTORIES)\n"
        'file(COPY "${folder}/cymedoids.h" DESTINATION .)\n'
    )
    hint = f"-Dcymedoids_DIR={printed_folder('--cmake-dir', capsys)}"
    done = subprocess.run(["cmake", hint, "."], cwd=tmp_path, capture_output=True, text=True)
    assert (tmp_path / "cymedoids.h").exists() == is_found, done.stderr


@pytest.mark.parametrize(
    ("field", "change", "message"),
    [
        ("version", 1, "built for version 1 .* has version 2: rebuild the extension"),
        ("size", -8, "upgrade cymedoids, or rebuild the extension"),
        ("size", 8, None),
    ],
)
def test_the_import_checks_the_installed_table(c_example, monkeypatch, field, change, message):
    table = c_caller.Table.from_buffer_copy(c_caller.table)
    setattr(table, field, getattr(table, field) + change)
    make = ct.PYFUNCTYPE(ct.py_object, ct.c_void_p, ct.c_char_p, ct.c_void_p)
    capsule = make(("PyCapsule_New", ct.pythonapi))(ct.byref(table), c_caller.CAPSULE_NAME, None)
    monkeypatch.setattr("cymedoids._capi.capsule", capsule)
    if message is None:
        assert load(c_example).choose(np.eye(1), 1) == ([0], 0)
    else:
        with pytest.raises(ImportError, match=message):
            load(c_example)


@pytest.mark.parametrize(("compiler", "standard"), [("cc", "c99"), ("c++", "c++11")])
def test_the_header_is_strict(compiler, standard, tmp_path):
    if sys.platform == "win32" or not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    source = shutil.copy(TESTS / "header_check.c", tmp_path / f"check.{standard[:-2]}")
    flags = [f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror"]
    folders = ["-I", cm.get_include(), "-isystem", sysconfig.get_path("include")]
    subprocess.run([compiler, *flags, *folders, source, "-o", tmp_path / "check"], check=True)
    assert subprocess.run([tmp_path / "check"]).returncode == 0


def test_the_pxd_declares_every_name_in_the_header():
    def names(path):
        return set(re.findall(r"(?i)\bcymedoids_\w*[a-z0-9]\b", path.read_text("utf-8")))

    include = Path(cm.get_include())
    assert names(include / "cymedoids.h") - {"CYMEDOIDS_H"} == names(include.parent / "capi.pxd")


@pytest.mark.parametrize(
    "callback",
    [
        "double f(Py_ssize_t, Py_ssize_t, void *) %s; cymedoids_distance taken = f;",
        "int f(const cymedoids_progress *, void *) %s; cymedoids_poll taken = f;",
    ],
)
def test_a_callback_that_may_throw_does_not_compile(callback):
    if sys.platform == "win32" or not shutil.which("c++"):
        pytest.skip("needs c++")
    folders = ["-I", cm.get_include(), "-isystem", sysconfig.get_path("include")]
    command = ["c++", "-std=c++17", "-fsyntax-only", *folders, "-x", "c++", "-"]
    for promise, compiles in (("noexcept", True), ("", False)):
        source = f"#include <cymedoids.h>\n{callback % promise}"
        done = subprocess.run(command, input=source, capture_output=True, text=True)
        assert (done.returncode == 0) == compiles, done.stderr
