"""Dask arrays and data frames. This package is imported only once such data has been given."""
