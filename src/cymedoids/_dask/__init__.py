"""Dask arrays and data frames. This package is imported only once such data has been given."""

from cymedoids._dask.clustering import kmedoids
from cymedoids._dask.partitions import take_rows
from cymedoids._dask.predictions import lazy_distances, lazy_labels, total_loss

__all__ = ["kmedoids", "lazy_distances", "lazy_labels", "take_rows", "total_loss"]
