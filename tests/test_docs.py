"""The manual's examples run, and those in public docstrings print what they say."""

import doctest
import inspect
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import cymedoids as cm

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
PUBLIC = {name: getattr(cm, name) for name in [*cm.__all__, "KMedoids", "SFC"]}


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_a_pages_examples_run(page):
    text, names = page.read_text("utf-8"), {"__name__": "example"}
    blocks = list(BLOCK.finditer(text))
    assert len(blocks) == text.count("```python")
    for block in blocks:
        code = re.sub(f"(?m)^{block[1]}", "", block[2])
        padding = "\n" * text.count("\n", 0, block.start(2))  # a traceback names the page's line
        exec(compile(padding + code, page, "exec"), names)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstrings_examples_hold(name):
    public = PUBLIC[name]
    assert inspect.getdoc(public)
    names = {**vars(inspect.getmodule(public)), **PUBLIC, "cm": cm, "np": np}
    runner, report = (
        doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE),
        [],
    )
    for test in doctest.DocTestFinder().find(public, name, globs=names):
        runner.run(test, out=report.append)
    assert not runner.failures, "".join(report)
