"""Fast k-medoids: real, representative objects from any data with a dissimilarity."""

from typing import TYPE_CHECKING

from cymedoids import plot
from cymedoids._certify import Certificate, certify
from cymedoids._choose_k import KChoice, choose_k
from cymedoids._extras import require as _require
from cymedoids._kmedoids import kmedoids
from cymedoids._pairwise import pairwise
from cymedoids._progress import Progress
from cymedoids._result import Clustering
from cymedoids._sfc import SFCClustering, sfc
from cymedoids._silhouette import silhouette
from cymedoids.patterns import Patterns, Summary, Transactions, mine, search_summaries, summarize

if TYPE_CHECKING:
    from cymedoids._estimators import SFC as SFC
    from cymedoids._estimators import KMedoids as KMedoids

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
    "kmedoids",
    "mine",
    "pairwise",
    "plot",
    "search_summaries",
    "sfc",
    "silhouette",
    "summarize",
]


def __getattr__(name: str) -> object:
    """The estimators load scikit-learn, so they wait for their first use and are not in __all__."""
    if name not in ("KMedoids", "SFC"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_require("cymedoids._estimators", extra="sklearn", purpose=name), name)
