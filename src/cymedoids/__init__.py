"""Fast k-medoids: real, representative objects from any data with a dissimilarity."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from cymedoids._extras import require as _require
from cymedoids._include import get_include
from cymedoids._kmedoids import kmedoids
from cymedoids._pairwise import pairwise
from cymedoids._progress import Progress
from cymedoids._result import Clustering
from cymedoids._silhouette import silhouette

if TYPE_CHECKING:
    from cymedoids import patterns as patterns
    from cymedoids import plot
    from cymedoids._certify import Certificate, certify
    from cymedoids._choose_k import KChoice, choose_k
    from cymedoids._estimators import SFC as SFC
    from cymedoids._estimators import KMedoids as KMedoids
    from cymedoids._sfc import SFCClustering, sfc
    from cymedoids.patterns import (
        Patterns,
        Summary,
        Transactions,
        mine,
        search_summaries,
        summarize,
    )

__version__ = "0.1.0"
__all__ = [
    "Certificate",
    "Clustering",
    "KChoice",
    "Patterns",
    "Progress",
    "SFCClustering",
    "Summary",
    "Transactions",
    "certify",
    "choose_k",
    "get_include",
    "kmedoids",
    "mine",
    "pairwise",
    "plot",
    "search_summaries",
    "sfc",
    "silhouette",
    "summarize",
]
# These load at their first use, which keeps the import quick.
_LATER = {
    "_certify": ("Certificate", "certify"),
    "_choose_k": ("KChoice", "choose_k"),
    "_sfc": ("SFCClustering", "sfc"),
    "patterns": ("Patterns", "Summary", "Transactions", "mine", "search_summaries", "summarize"),
}


def __getattr__(name: str) -> object:
    if name in ("KMedoids", "SFC"):  # they need scikit-learn, so they are not in __all__
        return getattr(_require("cymedoids._estimators", extra="sklearn", purpose=name), name)
    if name in ("patterns", "plot"):
        return _import_module(f"cymedoids.{name}")
    for module, names in _LATER.items():
        if name in names:
            return globals().setdefault(name, getattr(_import_module(f"cymedoids.{module}"), name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
