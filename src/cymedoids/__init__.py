"""Fast k-medoids: real, representative objects from any data with a dissimilarity."""

from typing import TYPE_CHECKING

from cymedoids._cover import Cover, cover
from cymedoids._include import get_include
from cymedoids._kmedoids import kmedoids
from cymedoids._pairwise import pairwise
from cymedoids._progress import Progress
from cymedoids._result import Clustering, load
from cymedoids._silhouette import silhouette

if TYPE_CHECKING:
    from cymedoids import patterns as patterns
    from cymedoids import plot
    from cymedoids._certify import Certificate, certify
    from cymedoids._choose_k import KChoice, choose_k
    from cymedoids._describe.description import Description
    from cymedoids._estimators import SFC as SFC
    from cymedoids._estimators import KCenter as KCenter
    from cymedoids._estimators import KMedoids as KMedoids
    from cymedoids._sfc import SFCClustering, sfc
    from cymedoids._stability import stability
    from cymedoids.patterns import (
        Patterns,
        Summary,
        Transactions,
        mine,
        search_summaries,
        summarize,
    )
else:
    from cymedoids._lazy import list_names as __dir__  # noqa: F401
    from cymedoids._lazy import load_name as __getattr__  # noqa: F401

__version__ = "0.2.0"
__all__ = [
    "Certificate",
    "Clustering",
    "Cover",
    "Description",
    "KChoice",
    "Patterns",
    "Progress",
    "SFCClustering",
    "Summary",
    "Transactions",
    "certify",
    "choose_k",
    "cover",
    "get_include",
    "kmedoids",
    "load",
    "mine",
    "pairwise",
    "plot",
    "search_summaries",
    "sfc",
    "silhouette",
    "stability",
    "summarize",
]
