"""Fast k-medoids: real, representative objects from any data with a dissimilarity."""

from cymedoids._kmedoids import kmedoids
from cymedoids._pairwise import pairwise
from cymedoids._progress import Progress
from cymedoids._result import Clustering
from cymedoids._silhouette import silhouette

__version__ = "0.1.0"
__all__ = [
    "Clustering",
    "Progress",
    "kmedoids",
    "pairwise",
    "silhouette",
]
