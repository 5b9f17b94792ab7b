"""Fast k-medoids: real, representative objects from any data with a dissimilarity."""

from cymedoids._certify import Certificate, certify
from cymedoids._kmedoids import kmedoids
from cymedoids._pairwise import pairwise
from cymedoids._progress import Progress
from cymedoids._result import Clustering
from cymedoids._sfc import SFCClustering, sfc
from cymedoids._silhouette import silhouette
from cymedoids.patterns import Patterns, Summary, Transactions, mine, search_summaries, summarize

__version__ = "0.1.0"
__all__ = [
    "Certificate",
    "Clustering",
    "Patterns",
    "Progress",
    "SFCClustering",
    "Summary",
    "Transactions",
    "certify",
    "kmedoids",
    "mine",
    "pairwise",
    "search_summaries",
    "sfc",
    "silhouette",
    "summarize",
]
