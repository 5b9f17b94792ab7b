"""The kernels on rows that are rounded to bytes, compiled once for each kind of dot product."""
