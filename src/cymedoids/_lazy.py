"""The package's names that load at their first use, which keeps the import quick."""

from __future__ import annotations

import sys
from importlib import import_module

from cymedoids._extras import require

SUBMODULES = ("patterns", "plot")
ESTIMATORS = ("KMedoids", "KCenter", "SFC")  # they need scikit-learn, so they are not in __all__
NAMES = {
    "_certify": ("Certificate", "certify"),
    "_choose_k": ("KChoice", "choose_k"),
    "_describe.description": ("Description",),
    "_stability": ("stability",),
    "_sfc": ("SFCClustering", "sfc"),
    "patterns": ("Patterns", "Summary", "Transactions", "mine", "search_summaries", "summarize"),
}


def load_name(name: str) -> object:
    if name in SUBMODULES:
        return import_module(f"cymedoids.{name}")
    if name in ESTIMATORS:
        return getattr(require("cymedoids._estimators", extra="sklearn", purpose=name), name)
    for module, names in NAMES.items():
        if name in names:
            value = getattr(import_module(f"cymedoids.{module}"), name)
            return vars(sys.modules["cymedoids"]).setdefault(name, value)
    raise AttributeError(f"module 'cymedoids' has no attribute {name!r}")


def list_names() -> list[str]:
    package = sys.modules["cymedoids"]
    return sorted({*vars(package), *package.__all__})
