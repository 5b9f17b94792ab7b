"""Isotonic regression, by pooling adjacent violators."""

import numpy as np

from cymedoids._core.runtime.platform cimport intp


def make_rising(double[:] values):
    """Replace the values by the rising sequence that is nearest to them in squared distance."""
    cdef double[::1] totals = np.empty(values.shape[0])
    cdef intp[::1] counts = np.empty(values.shape[0], np.intp)
    cdef intp n_pools = 0, position, pool, count
    cdef double total
    for position in range(values.shape[0]):
        total, count = values[position], 1
        while n_pools and totals[n_pools - 1] * count > total * counts[n_pools - 1]:
            n_pools -= 1
            total, count = total + totals[n_pools], count + counts[n_pools]
        totals[n_pools], counts[n_pools] = total, count
        n_pools += 1
    position = 0
    for pool in range(n_pools):
        values[position:position + counts[pool]] = totals[pool] / counts[pool]
        position += counts[pool]
