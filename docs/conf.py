"""The manual as a site: sphinx-build --fail-on-warning docs build/site

The pages are plain Markdown that also reads well in the repository, so the navigation is kept here.
"""

import dataclasses
from pathlib import Path

import cymedoids

DOCS = Path(__file__).parent
# A page that is not named here is listed under "More".
NAVIGATION = {
    "Start": {"installing": "Installing", "methods": "Getting started"},
    "Jobs": {
        "results": "Segment a table",
        "embeddings": "Pick from embeddings",
        "typical-days": "Find typical days",
        "strings": "Group strings",
        "depots": "Place depots",
        "patterns": "Summarize readings",
    },
    "Topics": {
        "metrics": "Metrics",
        "choosing-k": "Choosing k",
        "large-data": "Large data",
        "exact": "Exact solutions",
        "sizes": "Limits on sizes",
        "cover": "Covers",
        "sfc": "SFC",
        "saving": "Saved results",
        "plots": "Plots",
    },
    "Interfaces": {
        "command": "The command",
        "estimators": "scikit-learn",
        "c-interface": "C, C++ and Cython",
        "migrating": "From other packages",
    },
    "Reference": {
        "api": "The API at a glance",
        "reference": "Functions and classes",
        "benchmarks": "Benchmarks",
        "architecture": "Architecture",
        "changelog": "Changelog",
        "example-data": "Example data",
    },
}
# Pages whose text is a file outside this folder.
BORROWED = {"changelog": "../CHANGELOG.md", "example-data": "../examples/README.md"}

project = "cymedoids"
release = cymedoids.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 4
default_role = "literal"  # the docstrings' `name`
smartquotes = False  # "swap" in a docstring is code to copy
autodoc_typehints = "none"
autodoc_member_order = "bysource"
# These two let one entry describe several names.
napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"
html_theme = "furo"
html_title = f"cymedoids {release}"
html_theme_options = {"light_css_variables": {"code-font-size": "72%"}}  # 100 columns fit
html_show_copyright = False
html_copy_source = False


def navigation(pages: set[str]) -> str:
    unlisted = pages.difference(["index"], *NAVIGATION.values())
    groups = {
        caption: [f"{title} <{page}>" for page, title in titles.items() if page in pages]
        for caption, titles in NAVIGATION.items()
    } | {"More": sorted(unlisted)}
    return "".join(
        "\n".join(["\n```{toctree}", ":hidden:", f":caption: {caption}", *entries, "```\n"])
        for caption, entries in groups.items()
        if entries
    )


def adapt_page(app, page: str, source: list[str]) -> None:
    text = source[0]
    if page in BORROWED:
        text = (DOCS / BORROWED[page]).read_text("utf-8")
        text = text.replace("](docs/", "](").replace("](README.md)", "](index.md)")
    for name, path in BORROWED.items():
        text = text.replace(f"]({path}", f"]({name}.md")
    source[0] = text + navigation(app.env.found_docs) if page == "index" else text


def is_scikit_learns(app, what, name, member, *_) -> bool | None:
    """Skips the methods that every estimator has. None leaves the choice to Sphinx."""
    return str(getattr(member, "__module__", "")).startswith("sklearn") or None


def hide_constructor_of_results(app, what, name, member, *_) -> tuple[str, None] | None:
    return ("", None) if dataclasses.is_dataclass(member) else None


def setup(app) -> None:
    app.connect("autodoc-process-signature", hide_constructor_of_results)
    app.connect("autodoc-skip-member", is_scikit_learns)
    app.connect("source-read", adapt_page)
    app.connect("env-get-outdated", lambda *_: ["index", *BORROWED])
